"""Generates the page at an index from a dataset's settings. Nothing here imports Beam."""
