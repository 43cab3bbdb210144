"""Typesets articles and reports."""
