"""Stored rows built by hand, for the serializers and exporters."""

import numpy as np

from render.page_mapping import compute_outline_hulls, get_corners, project_points

CELL_WIDTH = 60
CELL_HEIGHT = 20
TABLE_ORIGIN = 100


def build_table_row(texts, *, header_row_count=1, totals=(), region=0, table_id="t0", mirrored=False, matrix=None):
    """`texts` are rows of cell texts, in which None extends the cell before. `totals` are the texts that are sums."""
    row_count, column_count = len(texts), len(texts[0])

    def locate(row, column, row_span, column_span):
        left = column_count - column - column_span if mirrored else column
        box = np.array([[left, row, left + column_span, row + row_span]]) * ([CELL_WIDTH, CELL_HEIGHT] * 2)
        corners = project_points(get_corners(box + TABLE_ORIGIN), np.eye(3) if matrix is None else matrix)
        return {"box": compute_outline_hulls(corners)[0].tolist(), "corners": corners.ravel().tolist()}

    cells = []
    for row, row_texts in enumerate(texts):
        starts = [column for column, text in enumerate(row_texts) if text is not None]
        for column, stop in zip(starts, [*starts[1:], column_count], strict=True):
            text = row_texts[column]
            span = {"row": row, "column": column, "row_span": 1, "column_span": stop - column}
            content = {"header": row < header_row_count, "text": text, "value": text, "total": text in totals}
            cells.append(span | content | locate(**span))
    return {
        "region": region,
        "table_id": table_id,
        "corners": locate(0, 0, row_count, column_count)["corners"],
        "rows": [locate(row, 0, 1, column_count)["box"] for row in range(row_count)],
        "columns": [locate(0, column, row_count, 1)["box"] for column in range(column_count)],
        "cells": cells,
    }


def build_page_row(*regions, page=0, parents=None):
    """Each region is a role and either a table or its lines, which are texts or (text, ending) pairs."""
    row = {"kind": "report", "page": page, "pdf_to_image": np.eye(3).ravel().tolist()}
    row |= {"regions": [], "lines": [], "tables": []}
    for index, (role, content) in enumerate(regions):
        row["regions"].append({"role": role, "parent": (parents or {}).get(index)})
        if role == "table":
            row["tables"].append(content | {"region": index})
            continue
        for line in content:
            text, ending = (line, "break") if isinstance(line, str) else line
            top = CELL_HEIGHT * len(row["lines"])
            row["lines"].append({"text": text, "ending": ending, "region": index, "box": [0, top, 100, top + 10]})
    return row


def list_cell_texts(grid):
    return [[cell["text"] for cell in row] for row in grid.rows]
