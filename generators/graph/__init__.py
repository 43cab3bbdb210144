"""The graph RNN, over the visibility graphs of pages and over graphs without features."""
