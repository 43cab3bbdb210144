"""Writes pictures/lookalikes.jpg from made-up invoices that ReportLab draws: python docs/make_lookalikes.py"""

import tempfile
from pathlib import Path
from random import Random
from typing import NamedTuple

import pypdfium2
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

from generators.learn import Recipe
from pipelines.stages.ingest import ingest
from pipelines.stages.train import train
from pipelines.torch_dataset import GenerateSettings, PageDataset
from render.backend.raster import encode_png
from render.preview import build_contact_sheet, draw_overlay
from render.renderer import encode_page
from schemas.layout import Layout

DOCUMENT_COUNT = 30
COLUMN_COUNT = 6
TILE_SIZE = (260, 370)  # pixels
MARGIN = 56  # points
ITEMS = ("Kabelkanal, 2 m", "Wartung der Anlage", "Dichtungssatz", "Anfahrt", "Montage vor Ort", "Filtereinsatz")


class Supplier(NamedTuple):
    name: str
    fonts: tuple[str, str]  # regular and bold
    size: float
    colour: str
    padding: float
    table_style: list


SUPPLIERS = (
    Supplier(
        "Beispiel Technik GmbH",
        ("Helvetica", "Helvetica-Bold"),
        10,
        "#117766",
        7,
        [
            ("BACKGROUND", (0, 0), (-1, 0), "#117766"),
            ("TEXTCOLOR", (0, 0), (-1, 0), "white"),
            ("ROWBACKGROUNDS", (0, 1), (-1, -1), ["white", "#ddeeee"]),
        ],
    ),
    Supplier(
        "Muster Werkstatt KG",
        ("Times-Roman", "Times-Bold"),
        12,
        "black",
        4,
        [("GRID", (0, 0), (-1, -1), 0.7, "black"), ("BACKGROUND", (0, 0), (-1, 0), "#dddddd")],
    ),
    Supplier(
        "Probe Handel OHG",
        ("Courier", "Courier-Bold"),
        9.5,
        "black",
        2,
        [("LINEBELOW", (0, 0), (-1, 0), 0.7, "black"), ("LINEBELOW", (0, -1), (-1, -1), 0.7, "black")],
    ),
)


def format_amount(cents):
    return f"{cents / 100:.2f} EUR".replace(".", ",")


def draw_invoice(path, supplier, rng):
    canvas = Canvas(str(path), A4, invariant=True)
    regular, bold = supplier.fonts
    right = A4[0] - MARGIN

    def draw_lines(x, y, lines, font=regular, size=supplier.size, colour="black"):
        canvas.setFont(font, size)
        canvas.setFillColor(colour)
        draw_string = canvas.drawRightString if x == right else canvas.drawString
        for index, line in enumerate(lines):
            draw_string(x, y - 1.35 * size * index, line)

    draw_lines(MARGIN, 775, [supplier.name], bold, 1.6 * supplier.size, supplier.colour)
    draw_lines(MARGIN, 755, ["Musterweg 12", "12345 Musterstadt", "Tel. 01234 567890"])
    draw_lines(MARGIN, 670, ["Kunde Beispiel AG", f"Beispielstraße {rng.randint(1, 90)}", "54321 Beispielort"])
    draw_lines(right, 670, [f"Rechnung Nr.: {rng.randint(1000, 9999)}", f"Datum: {rng.randint(10, 28)}.03.2024"])
    draw_lines(MARGIN, 590, ["Rechnung"], bold, 1.8 * supplier.size, supplier.colour)
    items = [(rng.choice(ITEMS), rng.randint(1, 12), rng.randint(300, 20_000)) for _ in range(rng.randint(5, 11))]
    rows = [("Bezeichnung", "Menge", "Preis", "Betrag")]
    rows += [(name, count, format_amount(price), format_amount(count * price)) for name, count, price in items]
    style = [("FONT", (0, 0), (-1, -1), regular, supplier.size), ("FONT", (0, 0), (-1, 0), bold, supplier.size)]
    style += [(side, (0, 0), (-1, -1), supplier.padding) for side in ("TOPPADDING", "BOTTOMPADDING")]
    style += [("ALIGN", (1, 0), (-1, -1), "RIGHT"), *supplier.table_style]
    table = Table(rows, [right - MARGIN - 260, 60, 100, 100], style=style)
    bottom = 565 - table.wrapOn(canvas, *A4)[1]
    table.drawOn(canvas, MARGIN, bottom)
    net = sum(count * price for _, count, price in items)
    totals = {"Summe netto": net, "MwSt. 19 %": round(0.19 * net), "Gesamtbetrag": net + round(0.19 * net)}
    draw_lines(350, bottom - 25, totals)
    draw_lines(right, bottom - 25, map(format_amount, totals.values()))
    draw_lines(
        MARGIN, bottom - 100, ["Bitte zahlen Sie den Betrag bis zum Ende des Monats.", "Wir danken für den Auftrag."]
    )
    draw_lines(MARGIN, 55, [f"{supplier.name}, 12345 Musterstadt, www.beispiel.example"], size=8)
    canvas.save()


def main():
    rng = Random(0)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        paths = [directory / f"{index}.pdf" for index in range(DOCUMENT_COUNT)]
        for index, path in enumerate(paths):
            draw_invoice(path, SUPPLIERS[index % len(SUPPLIERS)], rng)
        ingest(paths, directory / "corpus")
        train(directory / "corpus", directory / "model", Recipe(steps=60))
        dataset = PageDataset(GenerateSettings(2 * COLUMN_COUNT, {str(directory / "model"): 1}))
        sources = (pypdfium2.PdfDocument(path)[0].render(scale=1.4).to_numpy().copy() for path in paths[:COLUMN_COUNT])
        images = [*map(encode_png, sources), *(encode_page(page).png for _, page in dataset.iterate_pages())]
    tiles = [draw_overlay(Layout(*A4, ()), image, TILE_SIZE) for image in images]
    path = Path(__file__).with_name("pictures") / "lookalikes.jpg"
    path.write_bytes(build_contact_sheet(tiles, COLUMN_COUNT, ".jpg"))


if __name__ == "__main__":
    main()
