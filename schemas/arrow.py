"""The Parquet columns of corpora and datasets, and conversions between records and Arrow tables."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np
import pyarrow as pa

from schemas.actions import encode_token_ids, list_token_names
from schemas.appearance import APPEARANCE_TYPE
from schemas.arrow_arrays import (
    build_coordinate_array,
    build_list_array,
    build_struct_array,
    concatenate_lists,
    stack_tuples,
)
from schemas.boxes import Array, Box
from schemas.document_kind import infer_document_kind
from schemas.layout import Layout, Region
from schemas.page import Page, PageIdentity, Table, Words
from schemas.text_statistics import TextStatistics
from schemas.visibility import DIRECTIONS, find_visible_pairs

_TEXT = pa.string()
_INT = pa.int32()
_BOOL = pa.bool_()
_FLOATS = pa.list_(pa.float32())
_DOUBLES = pa.list_(pa.float64())
_FILL = pa.struct(dict.fromkeys(TextStatistics._fields, pa.float64()))
_REGION = {"label": _TEXT, "role": _TEXT, "box": _DOUBLES, "fill": _FILL}
_SPAN = {"row": _INT, "column": _INT, "row_span": _INT, "column_span": _INT, "header": _BOOL}
_DOCUMENT = {"kind": _TEXT, "document": _TEXT, "page": _INT}
_CORNER_VALUE_COUNT = 8
_MAX_REGION_PAIRS = 2_000_000  # per vectorised call; bounds the memory of pairwise comparisons


def _define_records(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields))


_ORIGIN = {"split_key": _TEXT, "model_index": _INT}
CORPUS = pa.schema(
    {
        "id": _TEXT,
        "width": pa.float64(),
        "height": pa.float64(),
        "regions": _define_records(**_REGION),
        **_DOCUMENT,
        "duplicate_of": _TEXT,
        "edges": _define_records(source=_INT, target=_INT, direction=_TEXT),
        "actions": pa.list_(_TEXT),
        "appearance": APPEARANCE_TYPE,
    }
)
LAYOUTS = pa.schema(
    {
        "id": _TEXT,
        "width": _INT,
        "height": _INT,
        "regions": _define_records(**_REGION),
        **_DOCUMENT,
        **_ORIGIN,
    }
)
DATASET = pa.schema(
    {
        "id": _TEXT,
        "width": _INT,
        "height": _INT,
        "regions": _define_records(**_REGION, ink_box=_DOUBLES, corners=_FLOATS, parent=_INT),
        **_DOCUMENT,
        **_ORIGIN,
        "locale": _TEXT,
        "image": pa.struct({"bytes": pa.binary(), "path": _TEXT}),
        "scanned": _BOOL,
        "photographed": _BOOL,
        "pdf": _TEXT,
        "pdf_page": _INT,
        "pdf_to_image": _DOUBLES,
        "words": _define_records(text=_TEXT, box=_FLOATS, line=_INT, region=_INT, field=_INT),
        "lines": _define_records(text=_TEXT, box=_FLOATS, region=_INT, ending=_TEXT),
        "tables": _define_records(
            region=_INT,
            table_id=_TEXT,
            corners=_FLOATS,
            rows=pa.list_(_FLOATS),
            columns=pa.list_(_FLOATS),
            cells=_define_records(**_SPAN, text=_TEXT, value=_TEXT, total=_BOOL, box=_FLOATS, corners=_FLOATS),
        ),
        "fields": _define_records(name=_TEXT, text=_TEXT, value=_TEXT, box=_FLOATS, row=_INT),
    },
    {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})},
)
# The columns that `table_to_layouts` reads. Format 1 files have no `kind`.
LAYOUT_COLUMNS = ["width", "height", "regions", "kind"]


def layouts_to_table(identities: Sequence[PageIdentity], layouts: Sequence[Layout]) -> pa.Table:
    """Return rows of the LAYOUTS schema."""
    return pa.table(_build_layout_columns(identities, layouts) | _build_origin_columns(identities)).cast(LAYOUTS)


def corpus_to_table(
    ids: Sequence[str], documents: Sequence[str], page_indices: Sequence[int], layouts: Sequence[Layout]
) -> pa.Table:
    """Return rows of the CORPUS schema, with edges and actions. `duplicate_of` and `appearance` are null."""
    token_names = list_token_names(max(len(layout.regions) for layout in layouts))
    labels = list(dict.fromkeys(region.label for layout in layouts for region in layout.regions))
    label_tokens = {label: token for token, label in enumerate(labels, len(token_names))}
    edges: dict[int, Array] = {}
    actions: dict[int, Array] = {}
    for rows in _group_by_region_count(layouts):
        group_edges, group_actions = _encode_group([layouts[row] for row in rows], label_tokens)
        edges.update(zip(rows, group_edges, strict=True))
        actions.update(zip(rows, group_actions, strict=True))
    page_edges = [edges[row] for row in range(len(layouts))]
    page_actions = [actions[row] for row in range(len(layouts))]
    _, source, target, direction = np.concatenate(page_edges).T
    edge_records = build_struct_array(source=source, target=target, direction=pa.array(DIRECTIONS).take(direction))
    tokens = pa.array(token_names + labels).take(np.concatenate(page_actions))
    identities = list(map(PageIdentity, ids, documents, page_indices, strict=True))
    columns = _build_layout_columns(identities, layouts) | {
        "duplicate_of": pa.nulls(len(ids), _TEXT),
        "edges": build_list_array(map(len, page_edges), edge_records),
        "actions": build_list_array(map(len, page_actions), tokens),
        "appearance": pa.nulls(len(ids), APPEARANCE_TYPE),
    }
    return pa.table(columns).cast(CORPUS)


def pages_to_table(
    identities: Sequence[PageIdentity], pages: Sequence[Page], pdf_name: str, first_pdf_page: int = 0
) -> pa.Table:
    """Return rows of the DATASET schema for consecutive pages of the file `pdf_name`, from `first_pdf_page`."""
    layout_columns = _build_layout_columns(
        identities,
        [page.layout for page in pages],
        ink_box=build_coordinate_array((page.ink_boxes for page in pages), dtype=float),
        corners=build_coordinate_array((page.region_corners for page in pages), _CORNER_VALUE_COUNT),
        parent=concatenate_lists((page.parents for page in pages), _INT),
    )
    words = [page.words for page in pages]
    image_paths = [f"{identity.id}.png" for identity in identities]
    columns = layout_columns | {
        **_build_origin_columns(identities),
        "locale": [page.locale for page in pages],
        "image": build_struct_array(bytes=[page.png for page in pages], path=image_paths),
        "scanned": [page.scanned for page in pages],
        "photographed": [page.photographed for page in pages],
        "pdf": [pdf_name] * len(pages),
        "pdf_page": range(first_pdf_page, first_pdf_page + len(pages)),
        "pdf_to_image": [page.pdf_to_image.ravel() for page in pages],
        "words": _build_word_column(words),
        "lines": _build_line_column(words),
        "tables": _build_table_column(identities, pages),
        "fields": pa.array([list(map(tuple, page.fields)) for page in pages], DATASET.field("fields").type),
    }
    return pa.table(columns).cast(DATASET)


def build_region_array(labels: pa.Array, roles: pa.Array, boxes: Array, fills: Array, **fields: pa.Array) -> pa.Array:
    """Return region records from [regions, 4] `boxes` and [regions, 10] `fills`, whose rows of NaN become null."""
    lacks_fill = np.isnan(fills[:, 0])
    fill_columns = list(np.where(lacks_fill, 0.0, fills.T))
    return build_struct_array(
        label=labels,
        role=roles,
        box=build_coordinate_array([boxes], dtype=float),
        fill=pa.StructArray.from_arrays(fill_columns, TextStatistics._fields, mask=pa.array(lacks_fill)),
        **fields,
    )


def table_to_layouts(table: pa.Table) -> list[Layout]:
    """Return the layouts of corpus or dataset rows. The kind of a format 1 row is inferred from its roles."""
    layouts = []
    for row in table.select([name for name in LAYOUT_COLUMNS if name in table.column_names]).to_pylist():
        regions = tuple(map(_parse_region, row["regions"]))
        kind = row.get("kind") or infer_document_kind(region.role for region in regions)
        layouts.append(Layout(row["width"], row["height"], regions, kind))
    return layouts


def _parse_region(record: dict[str, Any]) -> Region:
    fill = TextStatistics(**record["fill"]) if record.get("fill") else None
    return Region(record["label"], record["role"], Box(*record["box"]), fill)


def _group_by_region_count(layouts: Sequence[Layout]) -> Iterator[tuple[int, ...]]:
    """Yield groups of row indices whose layouts have equally many regions, and so stack into one array."""
    rows_by_count = defaultdict(list)
    for row, layout in enumerate(layouts):
        rows_by_count[len(layout.regions)].append(row)
    for region_count, rows in rows_by_count.items():
        yield from batched(rows, max(1, _MAX_REGION_PAIRS // max(1, region_count**2)), strict=False)


def _encode_group(layouts: Sequence[Layout], label_tokens: dict[str, int]) -> tuple[list[Array], Array]:
    """Return each layout's [edges, 4] visible pairs, and the [layouts, tokens] action sequences."""
    shape = len(layouts), len(layouts[0].regions)
    regions = [region for layout in layouts for region in layout.regions]
    boxes = stack_tuples((region.box for region in regions), 4).reshape(*shape, 4)
    labels = np.array([label_tokens[region.label] for region in regions], int).reshape(shape)
    sizes = np.array([(layout.width, layout.height) * 2 for layout in layouts], float)
    pairs = find_visible_pairs(boxes, sizes[:, 1])
    page_starts = np.searchsorted(pairs[:, 0], np.arange(1, len(layouts)))
    return np.split(pairs, page_starts), encode_token_ids(labels, boxes / sizes[:, None])


def _build_origin_columns(identities: Sequence[PageIdentity]) -> dict[str, list]:
    return {name: [getattr(identity, name) for identity in identities] for name in _ORIGIN}


def _build_layout_columns(
    identities: Sequence[PageIdentity], layouts: Sequence[Layout], **region_fields: pa.Array
) -> dict[str, Any]:
    """Return the columns that all schemas start with. `region_fields` are further fields of each region."""
    regions = [region for layout in layouts for region in layout.regions]
    has_fill = np.array([region.fill is not None for region in regions], bool)
    fills = np.full((len(regions), len(TextStatistics._fields)), np.nan)
    fills[has_fill] = stack_tuples((region.fill for region in regions if region.fill), fills.shape[1])
    labels = pa.array([region.label for region in regions], _TEXT)
    roles = pa.array([region.role for region in regions], _TEXT)
    boxes = stack_tuples((region.box for region in regions), 4)
    records = build_region_array(labels, roles, boxes, fills, **region_fields)
    return {
        "id": [identity.id for identity in identities],
        "width": [float(layout.width) for layout in layouts],
        "height": [float(layout.height) for layout in layouts],
        "regions": build_list_array((len(layout.regions) for layout in layouts), records),
        "kind": [layout.kind for layout in layouts],
        "document": [identity.document for identity in identities],
        "page": [identity.page for identity in identities],
    }


def _build_word_column(page_words: Sequence[Words]) -> pa.Array:
    fields = np.concatenate([words.fields for words in page_words])
    records = build_struct_array(
        text=concatenate_lists((words.texts for words in page_words), _TEXT),
        box=build_coordinate_array(words.boxes for words in page_words),
        line=np.concatenate([words.lines for words in page_words]),
        region=np.concatenate([words.line_regions[words.lines] for words in page_words]),
        field=pa.array(fields, mask=fields < 0),
    )
    return build_list_array((len(words.texts) for words in page_words), records)


def _build_line_column(page_words: Sequence[Words]) -> pa.Array:
    records = build_struct_array(
        text=concatenate_lists((words.line_texts for words in page_words), _TEXT),
        box=build_coordinate_array(words.line_boxes for words in page_words),
        region=np.concatenate([words.line_regions for words in page_words]),
        ending=concatenate_lists((words.line_endings for words in page_words), _TEXT),
    )
    return build_list_array((len(words.line_texts) for words in page_words), records)


def _build_table_column(identities: Sequence[PageIdentity], pages: Sequence[Page]) -> pa.Array:
    tables = [table for page in pages for table in page.tables]
    table_ids = [
        f"{identity.document}-t{table.key}"
        for identity, page in zip(identities, pages, strict=True)
        for table in page.tables
    ]
    records = build_struct_array(
        region=pa.array([table.region for table in tables], _INT),
        table_id=pa.array(table_ids, _TEXT),
        corners=build_coordinate_array((table.corners[None] for table in tables), _CORNER_VALUE_COUNT),
        rows=_build_box_lists([table.rows for table in tables]),
        columns=_build_box_lists([table.columns for table in tables]),
        cells=_build_cell_lists(tables),
    )
    return build_list_array((len(page.tables) for page in pages), records)


def _build_box_lists(box_arrays: Sequence[Array]) -> pa.Array:
    return build_list_array(map(len, box_arrays), build_coordinate_array(box_arrays))


def _build_cell_lists(tables: Sequence[Table]) -> pa.Array:
    spans = np.concatenate([np.zeros((0, len(_SPAN)), int), *(table.spans for table in tables)])
    records = build_struct_array(
        **dict(zip(_SPAN, spans.T, strict=True)),
        text=concatenate_lists((table.texts for table in tables), _TEXT),
        value=concatenate_lists((table.values for table in tables), _TEXT),
        total=concatenate_lists((table.totals for table in tables), _BOOL),
        box=build_coordinate_array(table.boxes for table in tables),
        corners=build_coordinate_array((table.cell_corners for table in tables), _CORNER_VALUE_COUNT),
    )
    return build_list_array((len(table.texts) for table in tables), records)
