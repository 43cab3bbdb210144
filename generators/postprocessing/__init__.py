"""Steps that varied sampling applies to decoded layouts."""
