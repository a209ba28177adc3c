{name: feeder, methods: [{name: feed, description: Drop food into the bowl.}]}
