"""Families whose means follow a curve over the waves."""
