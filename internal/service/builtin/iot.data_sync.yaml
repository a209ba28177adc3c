name: iot.data_sync
version: "1.0"
description: A durable queue of records, uploaded in batches in the background.
methods:
  - name: enqueue
    description: Queue a record for upload. It is on disk when this answers.
    input:
      record: {type: string, required: true, description: "A JSON object or array, or any text; up to 64 KiB."}
    output:
      success: {type: bool}
      id: {type: string, description: The record's id in its batch.}
  - name: flush
    description: Upload what is queued now. After a failure the rest stays queued.
    output:
      success: {type: bool}
      uploaded: {type: int, description: Records uploaded since this call last started or resumed.}
      queued: {type: int, description: Records that have come since.}
    idempotent: true
    priority: P2
    timeout_ms: 600000
  - name: status
    description: Report the backlog, and how the last upload went.
    output:
      queued: {type: int, required: true}
      queued_bytes: {type: int, required: true}
      uploaded: {type: int, required: true, description: Records uploaded in all.}
      last_upload: {type: string}
      problem: {type: string, description: Why the last upload failed.}
    side_effect: false
