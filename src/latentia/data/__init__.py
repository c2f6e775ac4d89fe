"""Files and frames become typed, checked columns."""
