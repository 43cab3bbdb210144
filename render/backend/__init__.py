"""Drawing operations to PDF, pixels and PNG."""
