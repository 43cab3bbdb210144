"""The table engine: `planning.plan_table` fits a table to frames, and `drawing.draw_table_part` draws each part."""
