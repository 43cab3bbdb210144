"""Recognise words with the Tesseract program, if it is installed."""

import os
import shutil
import subprocess
from typing import NamedTuple

import numpy as np

from schemas.boxes import Array
from schemas.errors import InputError

DEFAULT_PACK = "eng"
TIMEOUT_SECONDS = 180  # wall time for one page
_TSV_COLUMN_COUNT = 12
_TSV_CONFIDENCE_COLUMN = 10
_TSV_BOX_COLUMNS = slice(6, 10)  # left, top, width, height


class RecognisedWords(NamedTuple):
    """[words, 4] boxes in pixels and their texts. `legibility` is the mean confidence of the letters, from 0 to 1."""

    boxes: Array
    texts: list[str]
    legibility: float


def is_tesseract_installed() -> bool:
    return shutil.which("tesseract") is not None


def describe_tesseract() -> str:
    """Return Tesseract's version and installed languages, on which its output depends."""
    if not is_tesseract_installed():
        return "not installed"
    try:
        version = _run_tesseract(["--version"]).partition("\n")[0]
        return f"{version} ({', '.join(sorted(list_language_packs()))})"
    except InputError as error:
        return str(error)


def list_language_packs() -> frozenset[str]:
    return frozenset(_run_tesseract(["--list-langs"]).splitlines()[1:])


def recognise_words(image_file: bytes, dpi: int, pack: str = DEFAULT_PACK) -> RecognisedWords:
    """Recognise scattered text with the language pack `pack`. Raise InputError if Tesseract fails."""
    arguments = ["stdin", "stdout", "-l", pack, "--psm", "11", "--dpi", str(dpi), "-c", "tessedit_do_invert=0", "tsv"]
    lines = _run_tesseract(arguments, image_file).splitlines()
    if not lines or not lines[0].startswith("level\t"):
        raise InputError("OCR failed: Tesseract wrote no TSV output; check its tessdata directory")
    rows = [line.split("\t") for line in lines[1:]]
    rows = [row for row in rows if len(row) == _TSV_COLUMN_COUNT and row[-1].strip()]
    boxes = np.array([row[_TSV_BOX_COLUMNS] for row in rows], float).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    texts = [row[-1] for row in rows]
    letter_counts = np.array([sum(map(str.isalpha, text)) for text in texts])
    confidences = np.array([row[_TSV_CONFIDENCE_COLUMN] for row in rows], float) / 100
    return RecognisedWords(boxes, texts, float(confidences @ letter_counts / max(1, letter_counts.sum())))


def detect_script(image_file: bytes, dpi: int) -> tuple[str, bool]:
    """Return Tesseract's name of the page's script (empty for too little text), and whether it is upside down."""
    try:
        report = _run_tesseract(["stdin", "stdout", "--psm", "0", "--dpi", str(dpi)], image_file)
    except InputError:
        return "", False
    return report.partition("Script: ")[2].partition("\n")[0], "Rotate: 180" in report


def _run_tesseract(arguments: list[str], input_bytes: bytes = b"") -> str:
    try:
        result = subprocess.run(
            ["tesseract", *arguments],
            input=input_bytes,
            capture_output=True,
            check=True,
            timeout=TIMEOUT_SECONDS,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
    except subprocess.CalledProcessError as error:
        is_language_missing = b"Failed loading language" in error.stderr
        hint = "its language data is missing" if is_language_missing else "check its installation"
        raise InputError(f"OCR failed: Tesseract exited with status {error.returncode}; {hint}") from error
    except subprocess.TimeoutExpired as error:
        raise InputError(f"OCR failed: Tesseract exceeded its timeout of {TIMEOUT_SECONDS} seconds") from error
    except OSError as error:
        raise InputError(f"OCR failed: Tesseract could not be started ({error.strerror})") from error
    return result.stdout.decode(errors="replace")
