"""Turns the measurements of a group of similar documents into the sections of a theme variant."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from pipelines.appearance.corpus import iterate_tables
from schemas.appearance import CoarseColour, PageAppearance, TableAppearance, expand_colour, quantise_colour

type Keys = dict[str, Any]  # the TOML values of one section; None leaves a key to the extended theme

_RANGE_QUANTILES = (0.2, 0.8)
_MIN_PROBABILITY = 0.03  # so that no choice is certain
_MAX_CHOICE_COUNT = 4
_TABLE_LEADING = 1.17
_LABEL_WIDTH_SHARE = 0.3  # of a table
_MIN_FULL_WIDTH_SHARE = 0.88
_MAX_REFERENCE_WIDTH_SHARE = 0.55
_ASPECT_RATIO_RANGE = (0.5, 2.0)
_MAX_SHORT_PAGE_BOTTOM = 0.75  # share of the page height
_MAX_ACCENT_LEVEL = 0.5  # luminance; themes set text in the accent colour
_MIN_LIGHT_FILL_LEVEL = 0.7
_MIN_BLACK_RULE_WEIGHT = 0.3  # points
_GREY_RULE_TINT = 0.3
_TEXT_WIDTH = 480  # points; that of a typical page
_GREY_ACCENTS = ["#222222", "#555555"]
_STANDARD_FAMILIES = {"serif": "Tinos", "sans": "Arimo", "monospace": "Cousine"}
# Pixels do not tell the family. These shares of reports are taken to use the standard one; invoices follow their brand.
_STANDARD_SHARES = {"serif": 0.8, "sans": 0.5, "monospace": 0.5}
_STATIONERY_FILLS = ("page_fill", "masthead_fill", "footer_fill", "caption_fill")


def build_sections(pages: Sequence[PageAppearance], is_business: bool, has_colour: bool) -> dict[str, Keys]:
    """Return the keys that `pages` determine, by section. `has_colour` is that of the whole corpus."""
    tables = list(iterate_tables(pages))
    accents = [_format_accent(page.accent) for page in pages if page.accent is not None]
    is_grey = len(accents) < len(pages) / 4
    sections = {
        "colours": {"accent": (_GREY_ACCENTS if has_colour else None) if is_grey else _fit_choice(accents)},
        "body": _fit_body(pages, is_business),
        "page": {"aspect_ratio": _fit_aspect_ratio(pages)},
        "table": _fit_table(pages, tables) if tables else {},
    }
    if is_business:
        title_sizes = (page.title_size / page.font_size for page in pages if page.title_size and page.font_size)
        sections["title"] = {"size": _fit_range(title_sizes, 0.1, 1.1, 3.5)}
        sections["table"].pop("highlight_fill", None)  # on an invoice, that is the fill of the totals
        sections["business"] = _fit_business(pages, tables) | _fit_stationery(pages)
    else:
        sections["page"] |= _fit_page(pages)
        sections["running_head"] = {"decoration": _fit_running_decoration(pages)}
        sections["content"] = _fit_content(tables)
    known = {name: {key: value for key, value in keys.items() if value is not None} for name, keys in sections.items()}
    return {name: keys for name, keys in known.items() if keys}


def _fit_body(pages: Sequence[PageAppearance], is_business: bool) -> Keys:
    alignments = ("justify" if page.is_justified else "left" for page in pages if page.is_justified is not None)
    return {
        "font": _fit_font(pages, is_business),
        "size": _fit_range((page.font_size for page in pages), 0.04, 6, 18),
        "emphasis": "bold" if fmean(bool(page.is_bold) for page in pages) > 0.75 else None,
        "leading": _fit_range((page.leading for page in pages), 0.03, 1.05, 1.7 if is_business else 2.2),
        "alignment": None if is_business else _fit_choice(alignments),
    }


def _fit_font(pages: Sequence[PageAppearance], is_business: bool) -> Any:
    """Divide the weight of each page between its font class and the standard family of that class."""
    weights: defaultdict[str, float] = defaultdict(float)
    for page in pages:
        if page.font_class:
            prior_share = 0.0 if is_business else _STANDARD_SHARES[page.font_class]
            share = prior_share if page.is_standard_font is None else float(page.is_standard_font)
            weights[_STANDARD_FAMILIES[page.font_class]] += share
            weights[page.font_class] += 1 - share
    return {name: round(weight, 1) for name, weight in weights.items() if weight} or None


def _fit_aspect_ratio(pages: Sequence[PageAppearance]) -> Any:
    """Return a few of the measured ratios, since a range would mix papers and orientations."""
    ratios = [page.aspect_ratio for page in pages if page.aspect_ratio]
    if not ratios:
        return None
    quantiles = np.quantile(ratios, np.linspace(0.1, 0.9, 5), method="nearest")
    return quantiles.clip(*_ASPECT_RATIO_RANGE).round(2).tolist()


def _fit_page(pages: Sequence[PageAppearance]) -> Keys:
    column_counts = [page.column_count for page in pages if page.column_count]
    column_count = round(fmean(column_counts)) if column_counts else None
    return {
        "side_margin": _fit_range((page.side_margin for page in pages), 0.06, 0.04, 0.25),
        "short_page_share": _fit_probability((page.body_bottom or 1) < _MAX_SHORT_PAGE_BOTTOM for page in pages),
        "layout_weight": 0.1,
        "max_line_width": 200,
        "text_indent": 0,
        "min_column_count": column_count,
        "max_column_count": column_count,
    }


def _fit_running_decoration(pages: Sequence[PageAppearance]) -> Any:
    """Of the marks that are measured, reports can imitate only a band without text along the bottom edge."""
    decorations = (page.stationery.decoration for page in pages if page.stationery)
    return _fit_choice("gradient" if decoration == "bottom_bar" else "none" for decoration in decorations)


def _fit_content(tables: Sequence[TableAppearance]) -> Keys:
    widths = [(table.width_share * _TEXT_WIDTH / table.font_size, len(table.column_types)) for table in tables]
    data_widths = ((1 - _LABEL_WIDTH_SHARE) * width / (count - 1) for width, count in widths if count > 1)
    return {
        "label_column_width": _fit_range((_LABEL_WIDTH_SHARE * width for width, _ in widths), 0.1, 0, 40),
        "data_column_width": _fit_range(data_widths, 0.1, 4, 16),
    }


def _fit_business(pages: Sequence[PageAppearance], tables: Sequence[TableAppearance]) -> Keys:
    reference_shares = [any(map(_is_reference_table, page.tables)) for page in pages if page.tables]
    tables = [table for table in tables if not _is_reference_table(table)]
    column_counts = [len(table.column_types) for table in tables]
    return {
        "side_margin": _fit_range((page.side_margin for page in pages), 0.08, 0.02, 0.15),
        "top_margin": _fit_range((page.top_margin for page in pages), 0.15, 0.02, 0.15),
        "band_spacing": _fit_range((page.block_spacing for page in pages), 0.15, 1, 5),
        "row_count": _fit_count_range([table.row_count - 2 for table in tables], 1, 40),
        "min_column_count": min(6, max(1, int(np.quantile(column_counts, 0.25)))) if tables else None,
        "max_column_count": min(14, max(4, int(np.quantile(column_counts, 0.75)) + 1)) if tables else None,
        "has_reference_table": round(fmean(reference_shares), 2) if any(reference_shares) else None,
        "table_filler": _fit_choice(table.filler for table in tables),
    }


def _fit_stationery(pages: Sequence[PageAppearance]) -> Keys:
    records = [page.stationery for page in pages if page.stationery]
    fills = {
        name: _fit_choice(_format_fill(getattr(record, name), name != "page_fill") for record in records)
        for name in _STATIONERY_FILLS
    }
    return fills | {"decoration": _fit_choice(record.decoration for record in records)}


def _is_reference_table(table: TableAppearance) -> bool:
    """Return whether `table` is an invoice's block of keys and values, such as its number and date."""
    is_pairs = len(table.column_types) <= 2 and table.totals_position != "inside"
    return is_pairs and table.width_share < _MAX_REFERENCE_WIDTH_SHARE


def _fit_table(pages: Sequence[PageAppearance], tables: Sequence[TableAppearance]) -> Keys:
    sizes = (table.font_size / page.font_size for page in pages if page.font_size for table in page.tables)
    paddings = ((table.row_height / table.font_size - _TABLE_LEADING) / 2 for table in tables)
    keys = {
        "size": _fit_range(sizes, 0.02, 0.7, 1.1),
        "leading": _TABLE_LEADING,
        "padding_y": _fit_range(paddings, 0.15, 0, 1.2),
        "full_width_share": _fit_probability(table.width_share >= _MIN_FULL_WIDTH_SHARE for table in tables),
        "border": _fit_choice(table.border for table in tables),
        "header_rule": _fit_choice("full" if table.has_header_rule else "none" for table in tables),
        "has_row_rules": _fit_probability(table.has_row_rules for table in tables),
        "column_rules": _fit_choice("all" if table.has_column_rules else "none" for table in tables),
        "header_emphasis": _fit_choice("bold" if table.is_header_bold else "regular" for table in tables),
    }
    keys |= _fit_rules([table.rule_weight for table in tables if table.rule_weight])
    if fmean(table.has_accounting_rules for table in tables) > 0.4:
        keys |= {"total_rules": "accounting", "header_rule": {"cells": 2, "full": 1}}
    for name in ("header_fill", "body_fill", "zebra_fill", "label_fill", "highlight_fill"):
        keys[name] = _fit_choice(_format_fill(getattr(table, name), name == "header_fill") for table in tables)
    return keys


def _fit_rules(weights: Sequence[float]) -> Keys:
    """Pixels do not tell a rule's weight from its tint, so rules with little ink are taken to be grey."""
    if not weights:
        return {}
    is_grey = np.median(weights) < _MIN_BLACK_RULE_WEIGHT
    colour = f"black {_GREY_RULE_TINT:.0%}" if is_grey else "text"
    weight = _fit_range((value / _GREY_RULE_TINT if is_grey else value for value in weights), 0.1, 0.25, 1.5)
    return {"rule_colour": colour, "rule_weight": weight, "border_colour": colour, "border_weight": weight}


def _format_colour(colour: CoarseColour) -> str:
    return "#" + "".join(2 * digit for digit in f"{colour:03x}")


def _format_accent(colour: CoarseColour) -> str:
    channels = np.array(expand_colour(colour))
    scale = min(1.0, _MAX_ACCENT_LEVEL / max(float(channels @ (0.3, 0.59, 0.11)), _MAX_ACCENT_LEVEL))
    return _format_colour(quantise_colour(scale * channels))


def _format_fill(colour: CoarseColour | None, allows_dark: bool) -> str:
    """Body text keeps its colour on a fill, so a dark fill becomes a tint unless `allows_dark`."""
    if colour is None:
        return "none"
    is_dark = fmean(expand_colour(colour)) < _MIN_LIGHT_FILL_LEVEL
    return _format_colour(colour) + (" 30%" if is_dark and not allows_dark else "")


def _fit_choice(values: Iterable[str]) -> str | dict[str, int] | None:
    """Return the commonest values with their counts. Of many different values, those kept share the rest's weight."""
    counts = Counter(values)
    if len(counts) < 2:
        return next(iter(counts), None)
    none_count = counts.pop("none", 0)
    kept = dict(counts.most_common(_MAX_CHOICE_COUNT))
    weights = {value: round(count * counts.total() / sum(kept.values())) for value, count in kept.items()}
    return {"none": none_count} | weights if none_count else weights


def _fit_probability(flags: Iterable[bool]) -> float:
    return round(min(max(fmean(flags), _MIN_PROBABILITY), 1 - _MIN_PROBABILITY), 2)


def _fit_range(values: Iterable[float | None], spread: float, low: float, high: float) -> dict[str, float] | None:
    """Return the central range of the known `values`, widened by the share `spread` and clipped to `low:high`."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    limits = np.quantile(known, _RANGE_QUANTILES) * (1 - spread, 1 + spread)
    minimum, maximum = sorted(float(f"{limit:.3g}") for limit in limits.clip(low, high))
    return {"min": minimum, "max": maximum}


def _fit_count_range(counts: Sequence[int], low: int, high: int) -> dict[str, int] | None:
    limits = _fit_range(counts, 0.25, low, high)
    return {key: round(value) for key, value in limits.items()} if limits else None
