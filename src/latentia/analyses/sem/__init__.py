"""Confirmatory and structural models, and what validation and mediation share with them."""
