"""From a table that is read in chunks to the results."""
