"""Measures content and positions it in the regions of a layout."""
