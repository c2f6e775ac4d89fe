"""The discrepancies between a model and the data, and their minimum."""
