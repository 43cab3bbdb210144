"""The data types of pages and layouts, and their serialisation. Nothing here imports torch, Beam or pdfium."""
