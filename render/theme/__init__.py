"""Themes: distributions over the style of a document, read from TOML files."""
