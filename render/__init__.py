"""Renders layouts to PDFs and page images with exact labels, deterministically for a seed."""
