"""Statistics about a fitted mixture, whatever its gate and family."""
