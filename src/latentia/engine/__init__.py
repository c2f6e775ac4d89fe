"""Batched EM, the search over starts, and the protocols that every model meets."""
