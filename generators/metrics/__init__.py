"""Scores for sets of layouts and graphs."""
