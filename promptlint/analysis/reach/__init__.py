"""Where a value may come from, by any way through the project. It over-approximates, and evaluates nothing."""
