"""The public estimators, one a file, and their saved form."""
