"""Estimates the script, font class, weight and size of text from its pixels, with a small network in NumPy.

`python -m benchmarks.train_typeface_classifier` trains the weights on lines that the renderer draws.
"""

from functools import cache
from importlib import resources
from typing import NamedTuple, get_args

import cv2
import numpy as np
import safetensors.numpy
from scipy.special import softmax

from pipelines.appearance.page_layers import PageLayers, compute_weighted_median
from schemas.appearance import FontClass, Script
from schemas.boxes import Array

SCRIPTS: tuple[Script, ...] = get_args(Script)
FONT_CLASSES: tuple[FontClass, ...] = get_args(FontClass)
WEIGHTS_FILE = "typeface.safetensors"
# Columns of the network's output.
SCRIPT_LOGITS = slice(0, len(SCRIPTS))
CLASS_LOGITS = slice(len(SCRIPTS), len(SCRIPTS) + len(FONT_CLASSES))
BOLD_LOGIT = CLASS_LOGITS.stop
LOG_SIZE_RATIO = BOLD_LOGIT + 1  # of the font size to the phrase's height

MIN_PHRASE_ASPECT = 3
_MAX_PHRASE_ASPECT = 30  # longer phrases are cropped
_MAX_PHRASE_COUNT = 32
_LINE_HEIGHT = 16  # pixels, to which each phrase is scaled
_FREQUENCY_EDGES = np.geomspace(0.6, 8, 21)  # cycles in a width of one line height
_MIN_OTHER_SCRIPT_SHARE = 0.3  # of the text; pages in other scripts also have Latin digits and translations


class Typeface(NamedTuple):
    """`size` is in pixels. `bold_share` is the share of the text's length that is bold."""

    script: Script
    font_class: FontClass
    bold_share: float
    size: float


def estimate_typeface(layers: PageLayers, phrases: Array) -> Typeface | None:
    """Return the typeface of most of the [phrases, 4] boxes, or None if none is long enough."""
    phrases = select_longest_phrases(phrases)
    if not len(phrases):
        return None
    widths, heights = (phrases[:, 2:] - phrases[:, :2]).T
    weights = widths / widths.sum()
    outputs = _run_network(np.stack([compute_phrase_features(layers, phrase) for phrase in phrases]))
    script_shares = weights @ softmax(outputs[:, SCRIPT_LOGITS], axis=1)
    other_script = 1 + int(script_shares[1:].argmax())
    return Typeface(
        script=SCRIPTS[other_script] if script_shares[other_script] >= _MIN_OTHER_SCRIPT_SHARE else "Latn",
        font_class=FONT_CLASSES[(weights @ softmax(outputs[:, CLASS_LOGITS], axis=1)).argmax()],
        bold_share=float(weights @ (outputs[:, BOLD_LOGIT] > 0)),
        size=compute_weighted_median(heights * np.exp(outputs[:, LOG_SIZE_RATIO]), weights),
    )


def select_longest_phrases(phrases: Array, max_count: int = _MAX_PHRASE_COUNT) -> Array:
    """Return the phrases with the most characters, as far as their aspect ratio tells."""
    aspects = (phrases[:, 2] - phrases[:, 0]) / (phrases[:, 3] - phrases[:, 1])
    order = np.argsort(-aspects, kind="stable")[:max_count]
    return phrases[order[aspects[order] >= MIN_PHRASE_ASPECT]]


def compute_phrase_features(layers: PageLayers, phrase: Array) -> Array:
    """Return row profiles of the ink and its gradients, and the spectrum along the line."""
    x0, y0, x1, y1 = phrase.tolist()
    height = y1 - y0
    crop = layers.contrast[y0:y1, x0 : min(x1, x0 + _MAX_PHRASE_ASPECT * height)].astype(np.float32)
    peak = max(float(crop.max()), 1.0)
    width = round(crop.shape[1] * _LINE_HEIGHT / height)
    interpolation = cv2.INTER_AREA if height > _LINE_HEIGHT else cv2.INTER_CUBIC
    ink = cv2.resize(crop / peak, (width, _LINE_HEIGHT), interpolation=interpolation)
    dy, dx = np.gradient(ink)
    profiles = np.stack([ink, ink**2, abs(dx), abs(dy), dx**2, dx * dy, abs(dx * dy)]).mean(2)
    columns = ink.mean(0)
    power = np.square(abs(np.fft.rfft(columns - columns.mean(), 1024)))
    frequencies = np.fft.rfftfreq(1024, 1 / _LINE_HEIGHT)
    spectrum = np.histogram(frequencies, _FREQUENCY_EDGES, weights=power)[0] / max(power.sum(), 1e-6)
    column_quantiles = np.sort(columns)[np.linspace(0, width - 1, 10).astype(int)]
    scalars = [np.log(height), np.log(width), peak / 255, power.max() / max(power.sum(), 1e-6)]
    return np.concatenate([profiles.ravel(), np.sqrt(spectrum), column_quantiles, scalars])


@cache
def _load_weights() -> dict[str, Array]:
    return safetensors.numpy.load((resources.files(__package__) / WEIGHTS_FILE).read_bytes())


def _run_network(features: Array) -> Array:
    """Apply the layers `0`, `2` and `4` of a perceptron, with ReLU between them."""
    weights = _load_weights()
    hidden = (features - weights["mean"]) / weights["deviation"]
    for name in ("0", "2"):
        hidden = np.maximum(hidden @ weights[f"{name}.weight"].T + weights[f"{name}.bias"], 0)
    return hidden @ weights["4.weight"].T + weights["4.bias"]
