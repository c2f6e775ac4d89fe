"""Latent structure analysis: from a questionnaire export to a report, in seconds."""

__version__ = "0.1.0"
