"""Each suite is a function that takes a `Bench` and yields `Result`s."""
