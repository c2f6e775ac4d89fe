"""Validated settings become a whole analysis, and that becomes plain results."""
