"""Trajectories: classes of people who change alike over the waves."""
