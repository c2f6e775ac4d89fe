"""A whole validation study of a questionnaire, from its scales."""
