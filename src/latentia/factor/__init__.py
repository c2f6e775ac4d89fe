"""Rotations, sparse loadings and the other numerics of linear factor models."""
