"""Growing a network of the predictors, term by term, for as long as its evidence rises."""
