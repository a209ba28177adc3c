name: feeder
methods:
  - name: feed
    description: Drop food into the bowl.
    input:
      grams: {type: int, range: [1, 200], required: true}
    output:
      left: {type: int}
