"""Typesetters of invoices and statements."""
