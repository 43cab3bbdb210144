"""One module an input format. Each has `read_pages(source)` and a line in `pipelines.readers.registry.READERS`.

A reader reports boxes as the file states them; `normalisation` repairs them later. Its error messages must not quote
the file's content, because the corpus manifest stores them.
"""
