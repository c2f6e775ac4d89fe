"""Gaussian basis functions, and the learners of RBF networks."""
