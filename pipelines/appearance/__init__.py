"""How a corpus looks: measured by `ingest` (`reading`), and turned into a theme and defaults by `train` (`fitting`)."""
