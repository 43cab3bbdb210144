"""One module for each export format, listed in `registry.EXPORTERS`."""
