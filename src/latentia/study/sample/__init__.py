"""Who the rows of a table are: how they were sampled, and which of them are one person."""
