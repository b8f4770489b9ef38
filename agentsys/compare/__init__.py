"""Comparing settings: a grid of runs under one cap, and what finished runs show."""
