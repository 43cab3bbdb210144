"""Fonts, shaping, bidirectional ordering and line breaking."""
