"""Engines for tables of additive amounts: financial statements, breakdowns and movements."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from render.content.records import RowKind
from render.content.tables.ledger_columns import LedgerColumns, Line, get_magnitudes
from render.content.tables.request import TableBody, TableRequest
from render.content.tables.sections import MIN_SECTION_ROW_COUNT, sample_sections
from render.content.wording import LabelList

Step = Mapping[str, Any]

_NAME_HEADINGS = {"people": "name", "companies": "company", "countries": "country"}
_MAX_YEAR_SECTION_COUNT = 5
_BOARD_SIZE = 10
_OPENING_MAGNITUDE = 60.0


def _sum_amounts(rows: Iterable[Sequence[int]]) -> list[int]:
    return [sum(column) for column in zip(*rows, strict=True)]


def _count_required_rows(step: Step) -> int:
    item_count = step.get("required_count", 1) if "list" in step else 0
    return item_count + step.get("has_heading", False) + 1


def _select_steps(request: TableRequest) -> Sequence[Step]:
    """Return the longest prefix of the schema's steps that fits, or none if too few do."""
    steps = request.schema["steps"]
    for step_count in range(len(steps), request.schema["min_step_count"] - 1, -1):
        prefix = steps[:step_count]
        if prefix[-1].get("can_end", True) and sum(map(_count_required_rows, prefix)) <= request.row_count:
            return prefix
    return ()


def _allocate_items(steps: Sequence[Step], row_count: int) -> list[int]:
    """Return each step's item count, sharing the spare rows in turn."""
    item_counts = [step.get("required_count", 1) if "list" in step else 0 for step in steps]
    optional_items = sorted(
        (item_index, step_index)
        for step_index, step in enumerate(steps)
        for item_index in range(item_counts[step_index], len(get_magnitudes(step.get("list", ""))))
    )
    spare_count = row_count - sum(map(_count_required_rows, steps))
    for _, step_index in optional_items[:spare_count]:
        item_counts[step_index] += 1
    return item_counts


def build_statement(request: TableRequest) -> TableBody:
    """Build a statement whose steps each end in a sum: of the step's own items, or of all items so far."""
    steps = _select_steps(request)
    if not steps:
        return build_breakdown(request)
    columns = LedgerColumns(request)
    wording = request.wording
    running_total = [0] * columns.amount_count
    lines = []
    for step, item_count in zip(steps, _allocate_items(steps, request.row_count), strict=True):
        items = [columns.sample_amounts(magnitude) for magnitude in get_magnitudes(step.get("list", ""))[:item_count]]
        if step.get("is_balancing"):
            other_items = _sum_amounts(items[1:])
            items[0] = [total - others for total, others in zip(running_total, other_items, strict=True)]
        else:
            running_total = _sum_amounts([running_total, *items])
        if items:
            heading, labels = wording.get_list(step["list"])
            indent = int(step.get("has_heading", False))
            if indent:
                lines.append(Line(heading, "section"))
            lines += [Line(label, "body", amounts, indent) for label, amounts in zip(labels, items, strict=False)]
        label = wording.get_label(step["total"]) if "total" in step else wording.get_term("subtotal")
        kind: RowKind = "total" if step is steps[-1] or not items else "subtotal"
        lines.append(Line(label, kind, running_total if step.get("is_running") else _sum_amounts(items)))
    return columns.build_body(lines)


def _sample_label_list(request: TableRequest, name: str) -> LabelList:
    if name not in _NAME_HEADINGS:
        return request.wording.get_list(name)
    count = min(request.row_count, _BOARD_SIZE if name == "people" else request.schema["rows"][1])
    names = request.sample_names(name, count, request.rng)
    return LabelList(request.wording.get_label(_NAME_HEADINGS[name]), tuple(dict.fromkeys(names)))


def _build_section(
    request: TableRequest, columns: LedgerColumns, name: str, labels: Sequence[str], row_count: int, indent: int
) -> list[Line]:
    """Return at most `row_count` lines: items, and their sum if there is room for two items and a sum."""
    magnitudes = get_magnitudes(name) or [40 / (rank + 1) ** 0.8 for rank in range(len(labels))]
    sign = request.schema.get("sign", 1)
    item_count = row_count - 1 if row_count > 2 else row_count
    entries = list(zip(labels, magnitudes, strict=False))
    entries = (
        entries[:item_count] if request.schema.get("is_ordinal") else request.sample_subsequence(entries, item_count)
    )
    labels = [label for label, _ in entries]
    items = [columns.sample_amounts(sign * magnitude) for _, magnitude in entries]
    totals = _sum_amounts(items)
    lines = [Line(label, "body", amounts, indent, totals) for label, amounts in zip(labels, items, strict=True)]
    if row_count > 2:
        lines.append(Line(request.wording.get_term("total"), "subtotal" if indent else "total", totals, 0, totals))
    return lines


def build_breakdown(request: TableRequest) -> TableBody:
    """Build items and their total. If rows remain, add sections: earlier years, parts of a list, or more lists."""
    schema = request.schema
    columns = LedgerColumns(request)
    names = request.rng.sample(schema["lists"], schema.get("max_section_count", len(schema["lists"])))
    label_list = _sample_label_list(request, names[0])
    if schema.get("has_year_sections"):
        years = [str(request.facts.year_end.year - index) for index in range(_MAX_YEAR_SECTION_COUNT)]
        section_count = min(len(years), round(request.row_count / (len(label_list.entries) + 2) + 0.3))
        section_count = min(section_count, request.row_count // MIN_SECTION_ROW_COUNT)
        entries = label_list.entries[: request.row_count // max(section_count, 1) - 2]
        sections = [(names[0], LabelList(year, entries)) for year in years[:section_count]]
    elif parts := sample_sections(request, min(request.row_count, len(label_list.entries))):
        labels = iter(label_list.entries)
        sections = [(names[0], LabelList(heading, tuple(islice(labels, count - 2)))) for heading, count in parts]
    else:
        sections = [(names[0], label_list), *((name, request.wording.get_list(name)) for name in names[1:])]
        if request.row_count < len(label_list.entries) + 2 + MIN_SECTION_ROW_COUNT:
            sections = sections[:1]

    title = (
        request.wording.format_breakdown_title(f"labels.{schema['measure']}", names[0]) if "measure" in schema else ""
    )
    is_named_by_list = len(schema["lists"]) > 1 or "steps" in schema
    if len(sections) <= 1:
        lines = _build_section(request, columns, names[0], label_list.entries, request.row_count, 0)
        if is_named_by_list and not title:
            return columns.build_body(lines, title=label_list.heading)
        return columns.build_body(lines, label_list.heading, title)

    lines = []
    for name, (heading, entries) in sections:
        remaining_count = request.row_count - len(lines)
        if remaining_count >= MIN_SECTION_ROW_COUNT:
            lines.append(Line(heading, "section"))
            lines += _build_section(request, columns, name, entries, remaining_count - 1, 1)
    return columns.build_body(lines, title=title)


def build_movements(request: TableRequest) -> TableBody:
    """Build an opening balance, then each year's movements and closing balance."""
    columns = LedgerColumns(request)
    list_name = request.schema["lists"][0]
    labels = request.wording.get_list(list_name).entries
    targets = request.schema.get("target_columns", [None] * len(labels))
    movements = [
        (label, magnitude, target)
        for label, magnitude, target in zip(labels, get_magnitudes(list_name), targets, strict=True)
        if target is None or target < columns.amount_count
    ]
    available_count = request.row_count - 1
    year_count = min(_MAX_YEAR_SECTION_COUNT, -(-available_count // (len(movements) + 1)))
    year_end = request.facts.year_end

    def format_balance_label(year_offset: int) -> str:
        return request.wording.format_dated_label("balance_at", year_end.replace(year=year_end.year - year_offset))

    if request.row_count < 3:
        offsets = range(request.row_count)
        return columns.build_body(
            [
                Line(format_balance_label(offset), "body", columns.sample_amounts(_OPENING_MAGNITUDE))
                for offset in offsets
            ]
        )

    lines = [Line(format_balance_label(year_count), "body", columns.sample_amounts(_OPENING_MAGNITUDE))]
    for year_offset in reversed(range(year_count)):
        opening_index = len(lines) - 1
        movement_count = (request.row_count - len(lines)) // (year_offset + 1) - 1
        for label, magnitude, target in movements[:movement_count]:
            amounts = columns.sample_amounts(magnitude)
            if target is not None:
                amounts = [sum(amounts) if index == target else 0 for index in range(len(amounts))]
            lines.append(Line(label, "body", amounts))
        balance = _sum_amounts(line.amounts for line in lines[opening_index:])
        lines.append(Line(format_balance_label(year_offset), "total", balance))
    return columns.build_body(lines)
