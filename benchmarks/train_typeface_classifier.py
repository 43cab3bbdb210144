"""Trains pipelines/appearance/typeface.safetensors on lines that the renderer draws, and scores held-out pages.

Usage: python -m benchmarks.train_typeface_classifier [--pages N]
"""

import argparse
from pathlib import Path
from random import Random

import cv2
import numpy as np
import safetensors.numpy
import torch
from torch import nn
from torch.nn import functional

from pipelines.appearance import typeface
from pipelines.appearance.page_layers import WORKING_SIZE, separate_layers
from render.backend.canvas import RecordingCanvas
from render.backend.pdf import PdfWriter
from render.backend.raster import PdfRasteriser
from render.composer import DocumentComposer
from render.content.invoice import InvoiceSource
from render.content.locale import Locale
from render.content.locale_files import list_locale_names
from render.content.prose import ProseSource
from render.document_plan import UserContent
from render.settings import RenderSettings
from render.text.font_catalog import BASE_CLASSES, FAMILIES
from render.text.fonts import FontLibrary
from render.text.style import TextStyle
from schemas.appearance import Script
from schemas.boxes import Array

PAGE_SIZE = (300.0, 792.0)  # points
LINE_COUNT = 30
STEP_COUNT = 6000
BATCH_SIZE = 256
HIDDEN_WIDTH = 96
HELD_OUT_SHARE = 0.1
FONT_CLASS_WEIGHTS = {"serif": 7, "sans": 6, "monospace": 3, "slab": 0.3, "condensed": 0.5, "geometric": 0.7}
SCRIPTS: dict[str, Script] = {"Hans": "Hani", "Jpan": "Hani"} | {script: script for script in typeface.SCRIPTS}


def sample_lines(locale: Locale, rng: Random) -> list[str]:
    """Return prose, headings, and the short mixed text of invoices."""
    prose = ProseSource(locale, "report", rng)
    invoice = InvoiceSource(locale, rng)
    lines = [" ".join(run.text for run in prose.sample_paragraph(200))[rng.randrange(30) :] for _ in range(14)]
    lines += [prose.sample_heading(40) for _ in range(4)]
    lines += [f"{entry.caption} {entry.text}" for entry in invoice.references + invoice.bank_details]
    lines += [cell.text for row in invoice.build_table(2, 4).rows for cell in row.cells]
    lines += invoice.supplier.address_lines
    return rng.choices([line.partition("\n")[0] for line in lines if len(line) > 3], k=LINE_COUNT)


def draw_page(locale: Locale, fonts: FontLibrary, rng: Random) -> tuple[Array, Array]:
    """Return grey pixels of LINE_COUNT lines, and each line's script, class, weight and size in points."""
    canvas = RecordingCanvas(*PAGE_SIZE)
    canvas.region = 0
    labels = []
    for index, line in enumerate(sample_lines(locale, rng)):
        if index % 6 == 0:
            [class_name] = rng.choices(list(FONT_CLASS_WEIGHTS), list(FONT_CLASS_WEIGHTS.values()))
            family = fonts.sample_family(class_name, rng)
            font_class = FAMILIES[family.name].font_class
            font_class = font_class if font_class == "monospace" else BASE_CLASSES[font_class]
            size = round(4 * 6.5 * 2.2 ** rng.random()) / 4
        is_bold = rng.random() < 0.25
        grey_level = rng.choice((0.0, 0.0, 0.15, 0.4))
        style = TextStyle(family.bold if is_bold else family.regular, size, (grey_level,) * 3)
        text = (line.upper() if rng.random() < 0.08 else line)[: round(7 * 10 ** rng.random())].strip()
        while style.measure(text) > PAGE_SIZE[0] - 20:
            text = text[:-3].strip()
        canvas.draw_text(text, 10, (index + 0.7) * PAGE_SIZE[1] / LINE_COUNT, style)
        has_own_script = sum(not character.isascii() for character in text) > 0.3 * len(text)
        script = SCRIPTS[locale.script] if has_own_script else "Latn"
        labels.append((typeface.SCRIPTS.index(script), typeface.FONT_CLASSES.index(font_class), is_bold, size))
    writer = PdfWriter()
    writer.add_page(canvas)
    height = rng.choice((WORKING_SIZE, 1000, 2000, rng.randint(600, 2200), rng.randint(400, 750)))
    with PdfRasteriser(writer.finish()) as rasteriser:
        pixels = rasteriser.rasterise(0, PAGE_SIZE, round(height * PAGE_SIZE[0] / PAGE_SIZE[1]), height)
    return pixels, np.array(labels, float)


def degrade_page(pixels: Array, rng: Random) -> Array:
    """Return `pixels` at WORKING_SIZE, as they may be after scanning, resizing and compression."""
    if len(pixels) > WORKING_SIZE and rng.random() < 0.2:
        pixels = np.where(pixels > rng.uniform(110, 190), 255, 0).astype(np.uint8)
    if rng.random() < 0.4:
        pixels = resize_to_height(pixels, 1000)
    pixels = (255 * (pixels / 255) ** rng.uniform(0.75, 1.4)).astype(np.uint8)
    if rng.random() < 0.5:
        data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(50, 95)])[1]
        pixels = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return resize_to_height(pixels, WORKING_SIZE)


def resize_to_height(pixels: Array, height: int) -> Array:
    scale = height / len(pixels)
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def build_examples(page_count: int) -> tuple[Array, Array]:
    """Return [phrases, features], and [phrases, 4] script, class, weight and log size ratio, in page order."""
    rng = Random(0)
    composer = DocumentComposer(RenderSettings(), {}, UserContent())
    names = [*list_locale_names(), *["en_US"] * 5, "zh_CN"]
    features, targets = [], []
    for _ in range(page_count):
        locale, _, fonts = composer.load_language(rng.choice(names))
        pixels, labels = draw_page(locale, fonts, rng)
        layers = separate_layers(cv2.cvtColor(degrade_page(pixels, rng), cv2.COLOR_GRAY2BGR))
        for phrase in typeface.select_longest_phrases(layers.phrases, 2 * LINE_COUNT):
            *classes, size = labels[int(phrase[1::2].mean() / WORKING_SIZE * LINE_COUNT)]
            features.append(typeface.compute_phrase_features(layers, phrase))
            targets.append([*classes, np.log(size * WORKING_SIZE / PAGE_SIZE[1] / (phrase[3] - phrase[1]))])
    return np.array(features, np.float32), np.array(targets, np.float32)


def train_network(features: torch.Tensor, targets: torch.Tensor) -> nn.Module:
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(features.shape[1], HIDDEN_WIDTH),
        nn.ReLU(),
        nn.Linear(HIDDEN_WIDTH, HIDDEN_WIDTH),
        nn.ReLU(),
        nn.Linear(HIDDEN_WIDTH, typeface.LOG_SIZE_RATIO + 1),
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEP_COUNT)
    for rows in torch.randint(len(features), (STEP_COUNT, BATCH_SIZE)):
        outputs = network(features[rows] + 0.15 * torch.randn(BATCH_SIZE, features.shape[1]))
        script, font_class, is_bold, log_size_ratio = targets[rows].T
        loss = functional.cross_entropy(outputs[:, typeface.SCRIPT_LOGITS], script.long())
        loss += functional.cross_entropy(outputs[:, typeface.CLASS_LOGITS], font_class.long())
        loss += functional.binary_cross_entropy_with_logits(outputs[:, typeface.BOLD_LOGIT], is_bold)
        loss += 4 * functional.l1_loss(outputs[:, typeface.LOG_SIZE_RATIO], log_size_ratio)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network


def print_scores(outputs: Array, targets: Array) -> None:
    script, font_class, is_bold, log_size_ratio = targets.T
    print(f"Of {len(targets):,} held-out phrases:")
    print(f"script {(outputs[:, typeface.SCRIPT_LOGITS].argmax(1) == script).mean():.1%}")
    print(f"font class {(outputs[:, typeface.CLASS_LOGITS].argmax(1) == font_class).mean():.1%}")
    print(f"weight {((outputs[:, typeface.BOLD_LOGIT] > 0) == is_bold).mean():.1%}")
    print(f"median size error {np.median(abs(outputs[:, typeface.LOG_SIZE_RATIO] - log_size_ratio)):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1200)
    features, targets = build_examples(parser.parse_args().pages)
    statistics = {"mean": features.mean(0), "deviation": features.std(0)}
    inputs = torch.from_numpy((features - statistics["mean"]) / statistics["deviation"])
    split = round(HELD_OUT_SHARE * len(inputs))
    network = train_network(inputs[split:], torch.from_numpy(targets[split:]))
    print_scores(network(inputs[:split]).detach().numpy(), targets[:split])
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    safetensors.numpy.save_file(weights | statistics, Path(typeface.__file__).with_name(typeface.WEIGHTS_FILE))


if __name__ == "__main__":
    main()
