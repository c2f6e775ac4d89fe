"""Simple, parallel and serial mediation, without syntax."""
