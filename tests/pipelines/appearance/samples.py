"""Pages of known appearance: drawn by ReportLab, which shares no code with the renderer, or built as records."""

import io
from dataclasses import replace

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

from pipelines.appearance.corpus import Corpus, CorpusPage
from schemas.appearance import PageAppearance, TableAppearance
from schemas.boxes import Box
from schemas.layout import Layout, Region

ROW_HEIGHT = 22
ROW_COUNT = 7
TABLE_BOX = Box(60, 300, 535, 300 + ROW_HEIGHT * ROW_COUNT)
GERMAN = "Wir danken für Ihren Auftrag und bitten Sie, den Betrag bis zum Ende des Monats zu zahlen."
_COLUMN_EDGES = (60, 300, 380, 460, 535)
_ITEMS = ("Schrauben verzinkt", "Montage vor Ort", "Kabel", "Anfahrt und Verpackung", "Dichtung", "Arbeitszeit")

TABLE = TableAppearance(
    font_size=10,
    row_count=6,
    row_height=18,
    column_types=("text", "number", "number", "number"),
    width_share=1,
    border="none",
    has_header_rule=True,
    has_row_rules=False,
    has_column_rules=False,
    has_accounting_rules=False,
    rule_weight=0.5,
    is_header_bold=True,
    header_fill=None,
    body_fill=None,
    zebra_fill=None,
    label_fill=None,
    highlight_fill=None,
    filler="none",
    padding_x=0,
    padding_y=0,
    totals_position=None,
)
PAGE = PageAppearance(
    "digital",
    script="Latn",
    language="de",
    font_class="sans",
    font_size=10,
    title_size=16,
    leading=1.3,
    prose_share=0.05,
    column_count=1,
    side_margin=0.1,
    top_margin=0.08,
    aspect_ratio=0.707,
    tables=(TABLE,),
)


def draw_pdf(font="Helvetica", size=10, is_grid=False, is_striped=False, has_totals=False, sentence=GERMAN):
    """Return an A4 page with a paragraph, and a table in TABLE_BOX."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, A4)
    top = A4[1] - TABLE_BOX.y0
    canvas.setFont(font, size)
    for line in range(6):
        canvas.drawString(60, 740 - 1.4 * size * line, sentence[: 62 - 3 * line])
    rows = [("Bezeichnung", "Menge", "Preis", "Betrag")]
    rows += [(item, str(3**index), f"{7**index},50", f"{5**index},00") for index, item in enumerate(_ITEMS)]
    if has_totals:
        rows[-1] = ("", "", "Summe", "1.234,00")
    for index, row in enumerate(rows):
        y = top - ROW_HEIGHT * (index + 1)
        if is_striped and index % 2 == 0:
            canvas.setFillColor("#dddddd" if index else "#2255aa")
            canvas.rect(TABLE_BOX.x0, y, TABLE_BOX.width, ROW_HEIGHT, stroke=0, fill=1)
        canvas.setFillColor("white" if is_striped and not index else "black")
        canvas.drawString(TABLE_BOX.x0 + 4, y + 7, row[0])
        for right, text in zip(_COLUMN_EDGES[2:], row[1:], strict=True):
            canvas.drawRightString(right - 4, y + 7, text)
    if is_grid:
        canvas.grid(list(_COLUMN_EDGES), [top - ROW_HEIGHT * index for index in range(ROW_COUNT + 1)])
    canvas.save()
    return buffer.getvalue()


def build_table_layout(box=TABLE_BOX, kind="invoice"):
    return Layout(*A4, (Region("table", "table", box),), kind)


def build_appearance(table=None, **fields):
    """Return PAGE with other `fields`, and with the fields `table` in its table."""
    return replace(PAGE, tables=(replace(TABLE, **table or {}),), **fields)


def build_corpus(appearances, kind="invoice"):
    """Return a corpus of one-page documents."""
    layout = build_table_layout(kind=kind)
    return Corpus({str(index): [CorpusPage(layout, appearance)] for index, appearance in enumerate(appearances)})
