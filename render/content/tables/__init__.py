"""Tables from typed schemas. `source.sample_table_source` selects a schema, and an engine builds its rows."""
