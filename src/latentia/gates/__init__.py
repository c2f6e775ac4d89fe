"""How likely each component is, given the predictors, one kind a file."""
