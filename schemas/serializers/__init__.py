"""From stored dataset rows to markup: table grids, HTML, blocks of text, Markdown and nested fields."""
