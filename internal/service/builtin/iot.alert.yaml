name: iot.alert
version: "1.0"
description: Urgent alerts, which stand until they are cleared.
methods:
  - name: trigger
    description: Raise an alert, such as for smoke. It sounds through sleep and mute until it is cleared. Rooms in not_reached get it as soon as they can.
    input:
      message: {type: string, required: true, description: Up to 200 characters.}
      room: {type: string, default: all, description: "A room, or all."}
      id: {type: string, description: "A name for the alert, such as smoke. The same id replaces its message. By default it is made from the message."}
    output:
      success: {type: bool, description: Every room has it.}
      id: {type: string}
      reached:
        type: list
        items:
          room: {type: string, required: true}
      not_reached:
        type: list
        items:
          room: {type: string, required: true}
          why: {type: string, required: true}
      dropped:
        type: list
        description: Old alerts that were ended to make room.
        items:
          id: {type: string, required: true}
          message: {type: string, required: true}
          room: {type: string, required: true}
    idempotent: true
    priority: P0
    timeout_ms: 5000
    retry: {max_attempts: 3, backoff_ms: 200}
  - name: clear
    description: End an alert, or with no id, every alert.
    input:
      id: {type: string, description: From trigger or list.}
      room: {type: string, default: all, description: "A room, or all."}
    output:
      success: {type: bool, description: Every room has been told.}
      cleared: {type: int, description: How many alerts it ended.}
      reached:
        type: list
        items:
          room: {type: string, required: true}
      not_reached:
        type: list
        items:
          room: {type: string, required: true}
          why: {type: string, required: true}
    idempotent: true
    priority: P0
    timeout_ms: 5000
    retry: {max_attempts: 3, backoff_ms: 200}
  - name: list
    description: List the alerts that stand, newest first.
    output:
      alerts:
        type: list
        required: true
        items:
          id: {type: string, required: true}
          message: {type: string, required: true}
          room: {type: string, required: true}
          since: {type: string, required: true}
          cleared_in:
            type: list
            items:
              room: {type: string, required: true}
    side_effect: false
