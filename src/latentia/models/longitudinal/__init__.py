"""Models of the same people over time."""
