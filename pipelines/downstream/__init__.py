"""Consumers of a dataset: the table detector, training trials, coverage scores and the HTML report."""
