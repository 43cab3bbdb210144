"""The reader of `--catalog` files: CSV as spreadsheets save it."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from render.content.catalog_prices import infer_decimal_separator, is_currency, parse_price, resolve_price
from render.content.user_files import decode_user_file
from render.text.fonts import find_unsupported_characters
from schemas.errors import InputError

MAX_CATALOG_BYTES = 5_000_000
MAX_HEADER_ROW_NUMBER = 30
MAX_CELL_LENGTHS = {"description": 300, "unit": 30, "price": 40, "code": 40}  # characters

# A file of one column has no delimiter. It matches the first, which leaves commas and semicolons in its text.
_DELIMITERS = "\t;,|"
# Lower case, without accents or punctuation. Where a file has several columns of one kind, the earlier name wins.
_HEADER_NAMES = {
    "description": "description|item description|product description|desc|beschreibung|bezeichnung|artikelbezeichnung"
    "|designation|libelle|descripcion|concepto|descrizione|omschrijving|descricao|opis|nazwa|наименование|описание"
    "|名称|品名|商品名|الوصف|תיאור|item name|product name|name|title|product|service|item|article|artikel|leistung"
    "|produit|producto|prodotto|produto|товар",
    "unit": "unit|uom|u m|unit of measure|einheit|mengeneinheit|unite|unidad|unita|eenheid|unidade|jednostka|j m"
    "|ед изм|единица|单位|単位|الوحدة|יחידה",
    "price": "unit price|unitprice|price|einzelpreis|preis|prix|precio|prezzo|prijs|preco|cena|цена|单价|単価|价格|価格"
    "|السعر|מחיר|rate|unit cost|cost|amount|betrag",
    "code": "code|sku|item code|product code|item no|item number|part no|part number|artikelnummer|artikelnr|art nr"
    "|reference|ref|codigo|codice|kod|код|артикул|id",
}
_HEADER_RANKS = {
    name: (key, rank) for key, names in _HEADER_NAMES.items() for rank, name in enumerate(names.split("|"))
}
_PRICE_WORD = re.compile(r"\b(?:price|\w*preis|prix|precio|prezzo|\w*prijs|preco|cena|цена)\b")
_TOTAL_CAPTION = re.compile(r"(?:grand )?total|sum|summe|gesamt|totale|totaal|razem|итого|合计|合計")
_BRACKETED_TEXT = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_INVISIBLE_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff]")


class CatalogItem(NamedTuple):
    """What the file lacks is an empty string. `price` is a locale-free decimal, so a catalog serialises as JSON."""

    description: str
    unit: str = ""
    price: str = ""
    code: str = ""


Catalog = tuple[CatalogItem, ...]


class _Header(NamedTuple):
    """`columns` maps each field of `CatalogItem` that the file has to its column indices, the preferred one first."""

    delimiter: str
    row_number: int
    cells: list[str]
    columns: dict[str, list[int]]


def parse_catalog(data: bytes, source_name: str) -> Catalog:
    """Parse a UTF-8 CSV with a description column, and optionally unit, price and code columns.

    Raises:
        InputError: the message names `source_name`, the row as a spreadsheet numbers it, and the cause.
    """
    text = decode_user_file(data, source_name, MAX_CATALOG_BYTES)
    header = _find_header(text, source_name)
    items: dict[int, CatalogItem] = {}
    for row_number, cells in _iterate_rows(text, header, source_name):
        with _report_row_errors(source_name, row_number):
            if item := _build_item(cells, header):
                items[row_number] = item
    if not items:
        raise InputError(f"{source_name}: no items below the header in row {header.row_number}")
    _check_characters(items, source_name)
    return _normalise_prices(items, source_name)


@contextmanager
def _report_row_errors(source_name: str, row_number: int, subject: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise InputError(f"{source_name}: row {row_number}: {subject}{error}") from error


def _create_reader(text: str, delimiter: str, is_strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=is_strict)


def _normalise_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE_CHARACTER.sub("", text)).split())


def _normalise_header(cell: str) -> str:
    """Reduce `Unit_Price (net), EUR` to `unit price`."""
    text = _BRACKETED_TEXT.sub(" ", unicodedata.normalize("NFKD", cell.casefold()))
    words = re.findall(r"[^\W_]+", "".join(character for character in text if not unicodedata.combining(character)))
    return " ".join(words[:-1] if len(words) > 1 and is_currency(words[-1]) else words)


def _match_columns(cells: Sequence[str]) -> dict[str, list[int]]:
    matches = []
    for index, cell in enumerate(cells):
        name = _normalise_header(cell[: MAX_CELL_LENGTHS["description"]])
        if name in _HEADER_RANKS:
            matches.append((*_HEADER_RANKS[name], index))
        elif _PRICE_WORD.search(name):
            matches.append(("price", len(_HEADER_RANKS), index))
    columns: dict[str, list[int]] = {}
    for key, _, index in sorted(matches):
        columns.setdefault(key, []).append(index)
    return columns


def _find_header(text: str, source_name: str) -> _Header:
    """Return the delimiter and the earliest row that name a description column and the most other columns."""
    candidates = []
    for delimiter in _DELIMITERS:
        rows = itertools.islice(_create_reader(text, delimiter, is_strict=False), MAX_HEADER_ROW_NUMBER)
        # Under the wrong delimiter a field may exceed the csv module's limit. Real faults are reported per row later.
        with suppress(csv.Error):
            for row_number, cells in enumerate(rows, 1):
                if "description" in (columns := _match_columns(cells)):
                    candidates.append(_Header(delimiter, row_number, [*map(_normalise_text, cells)], columns))
    if not candidates:
        raise InputError(
            f"{source_name}: no header with a description column in the first {MAX_HEADER_ROW_NUMBER} rows; "
            'add a first row such as "description,unit,price"'
        )
    header = max(candidates, key=lambda candidate: (len(candidate.columns), -candidate.row_number))
    for indices in header.columns.values():
        names = [header.cells[index].casefold() for index in indices]
        if names.count(names[0]) > 1:
            raise InputError(f"{source_name}: row {header.row_number}: column {names[0]!r} occurs twice; rename one")
    return header


def _iterate_rows(text: str, header: _Header, source_name: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and cells of each row below the header that is neither blank nor a repeated header."""
    reader = _create_reader(text, header.delimiter, is_strict=True)
    for row_number in itertools.count(1):
        with _report_row_errors(source_name, row_number, "invalid CSV, check the quotation marks: "):
            raw_cells = next(reader, None)
        if raw_cells is None:
            return
        cells = [_normalise_text(cell) for cell in raw_cells]
        if row_number > header.row_number and any(cells) and cells != header.cells:
            yield row_number, cells


def _build_item(cells: list[str], header: _Header) -> CatalogItem | None:
    """Return the row's item with its price as written, or None for a row of totals. Raises ValueError."""
    if any(cells[len(header.cells) :]):
        raise ValueError(
            f"has {len(cells)} cells but the header has {len(header.cells)}; "
            f"put quotation marks round any value that contains {header.delimiter!r}"
        )
    values = {}
    for key, indices in header.columns.items():
        # An empty description falls back to the item's name. A second price column would be a different price.
        usable_indices = indices if key == "description" else indices[:1]
        values[key] = next((cells[index] for index in usable_indices if index < len(cells) and cells[index]), "")
        if len(values[key]) > MAX_CELL_LENGTHS[key]:
            raise ValueError(f"the {key} has {len(values[key])} characters; the limit is {MAX_CELL_LENGTHS[key]}")
    first_cell = next(filter(None, cells))
    if _TOTAL_CAPTION.fullmatch(first_cell.casefold().rstrip(":")) and not values.get("unit"):
        return None
    if not values["description"]:
        raise ValueError("the description is empty")
    return CatalogItem(**values)


def _check_characters(items: dict[int, CatalogItem], source_name: str) -> None:
    """Raise InputError for the first character that would be drawn but that no font has."""
    texts = {row_number: item.description + item.unit + item.code for row_number, item in items.items()}
    if unsupported := find_unsupported_characters("".join(texts.values())):
        character = unsupported[0]
        row_number = next(number for number, text in texts.items() if character in text)
        raise InputError(
            f"{source_name}: row {row_number}: no installed font has {character!r} (U+{ord(character):04X})"
        )


def _normalise_prices(items: dict[int, CatalogItem], source_name: str) -> Catalog:
    """Make prices locale-free. One such as `1,234` is read as the file's other prices show, or refused."""
    prices = {}
    for row_number, item in items.items():
        if item.price:
            with _report_row_errors(source_name, row_number, f"price {item.price!r} "):
                prices[row_number] = parse_price(item.price)
    decimal_separator = infer_decimal_separator(prices.values())
    for row_number, values in prices.items():
        with _report_row_errors(source_name, row_number, f"price {items[row_number].price!r} "):
            items[row_number] = items[row_number]._replace(price=resolve_price(values, decimal_separator))
    return tuple(items.values())
