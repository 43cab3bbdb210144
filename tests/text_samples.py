"""Sample text in each script, and canvases that are filled with it."""

from functools import cache
from random import Random

import numpy as np

from render.backend.canvas import RecordingCanvas
from render.backend.pdf import PdfWriter
from render.backend.raster import PdfRasteriser
from render.text.fonts import FontLibrary
from render.text.line_breaking import Span, break_lines
from render.text.style import TextStyle

SAMPLE_TEXTS = {
    "Latn": "The office in Łódź reported qualifying revenue of € 1,234.50 (before tax), and margins of 12% or more.",
    "Cyrl": "Счёт на оплату № 15 от поставщика (без налога) должен быть оплачен в течение 30 дней после отгрузки.",
    "Arab": "بلغ إجمالي الإيرادات 1,234.50 ريال (قبل الضريبة) خلال السنة المالية ولا يشمل ذلك تكاليف الشحن والتأمين",
    "Hebr": "סך ההכנסות הגיע לסכום של 1,234.50 שקלים (לפני מס) במהלך שנת הכספים ואינו כולל הוצאות משלוח וביטוח",
    "Deva": "वित्तीय वर्ष में कंपनी की कुल आय ₹ 1,234 रही और आर्थिक क्षेत्र में शुद्ध लाभ की वृद्धि दर्ज की गई।",
    "Hans": "本公司2023年度营业收入为1,234万元，同比增长（约）5%。其中主要产品的销售数量与上年基本持平。",
    "Jpan": "請求書の合計金額は、1,234円です。「サービス」の利用料金を、期日までに指定の口座へお振り込みください。",
}
RIGHT_TO_LEFT_SCRIPTS = ("Arab", "Hebr")


@cache
def get_library(script):
    return FontLibrary(script, SAMPLE_TEXTS[script])


def build_style(script="Latn", family="sans", size=10, font_style="regular", seed=0):
    return TextStyle(getattr(get_library(script).sample_family(family, Random(seed)), font_style), size)


def create_canvas(width=400, height=100, mirrored=False):
    canvas = RecordingCanvas(width, height, mirrored)
    canvas.region = 0
    return canvas


def draw_paragraph(canvas, text, style, margin=20, justify=False, leading=1.0):
    """Draw as much of `text` as fits inside the margins."""
    width = canvas.width - 2 * margin
    pitch = style.height * leading
    lines = break_lines([Span(text, style)], width, max_line_count=int((canvas.height - 2 * margin) // pitch))
    for index, line in enumerate(lines):
        justify_width = width if justify and line.ending != "break" else None
        canvas.draw_line(line, margin, margin + style.ascent + index * pitch, justify_width=justify_width)


def write_pdf(*canvases):
    writer = PdfWriter()
    for canvas in canvases:
        writer.add_page(canvas)
    return writer.finish()


def rasterise_canvases(canvases, dpi=100, colour=False):
    with PdfRasteriser(write_pdf(*canvases)) as rasteriser:
        sizes = [(canvas.width, canvas.height) for canvas in canvases]
        return [
            rasteriser.rasterise(index, size, round(size[0] * dpi / 72), round(size[1] * dpi / 72), colour)
            for index, size in enumerate(sizes)
        ]


def build_box_mask(shape, boxes, tolerance=1):
    """Return which pixels lie within `tolerance` pixels of some box."""
    mask = np.zeros(shape[:2], bool)
    for x0, y0, x1, y1 in np.rint(boxes + np.array([-1, -1, 1, 1]) * tolerance).astype(int).clip(0):
        mask[y0:y1, x0:x1] = True
    return mask
