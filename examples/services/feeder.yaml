name: feeder
version: "1.0"
methods:
  - name: feed
    description: Drop food into the cat's bowl.
    input:
      grams: {type: int, range: [1, 5000], required: true}
    output:
      total: {type: int, description: Portions so far.}
    side_effect: true
    idempotent: false
    timeout_ms: 20000
    retry: {max_attempts: 3, backoff_ms: 200} # only while the device has not been reached
