"""From the text of a model to its parameter table."""
