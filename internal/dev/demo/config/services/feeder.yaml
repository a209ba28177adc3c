name: feeder
version: "1.0"
methods:
  - name: feed
    description: Drop food into a simulated bowl. This feeder never answers, so the outcome is always UNKNOWN.
    input:
      grams: {type: int, range: [1, 500], required: true}
    side_effect: true
    idempotent: false
