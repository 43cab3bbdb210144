"""Resolve the image names in an annotation file to files."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from pipelines.readers.listing import Entry
from pipelines.readers.registry import KNOWN_SUFFIXES

# Additions of labelling tools to an image's stem: Label Studio's upload prefix, a ground-truth marker, and a second
# suffix as in `scan.png.json`.
_STEM_DECORATION = re.compile(r"^[0-9a-f]{8}-|_gt$|\.(pdf|tiff?|png|jpe?g|bmp|webp)$")
_SHARD_SUFFIX = re.compile(r"-\d+\.json$", re.IGNORECASE)  # Document AI writes `scan-0.json` for `scan.pdf`
_WORD = re.compile(r"[^\W_]+")


def normalise_stem(name: str) -> str:
    """Return the base name without its suffix, in a form that ignores case, Unicode composition and spaces."""
    base_name = posixpath.basename(name.replace("\\", "/"))
    stem, suffix = posixpath.splitext(unicodedata.normalize("NFC", base_name).lower())
    return (stem if suffix in KNOWN_SUFFIXES else stem + suffix).replace(" ", "_")


class ImageIndex:
    """Image files by their stems."""

    def __init__(self, images: Iterable[Entry]) -> None:
        self._directories_by_stem: dict[str, dict[str, list[Entry]]] = defaultdict(dict)
        for image in images:
            directories = self._directories_by_stem[normalise_stem(image.name)]
            directories.setdefault(posixpath.dirname(image.name), []).append(image)

    def __bool__(self) -> bool:
        return bool(self._directories_by_stem)

    def find_matches(self, image_name: str, annotation: Entry) -> list[Entry]:
        """Return the images that best match `image_name` as written in `annotation`; several only if they tie."""
        directories = self._find_directories(image_name)
        image_name = image_name.replace("\\", "/")
        stated_directory = posixpath.join(posixpath.dirname(annotation.name), posixpath.dirname(image_name))
        candidates = directories.get(stated_directory.rstrip("/"))
        candidates = candidates or [image for images in directories.values() for image in images]
        if len(candidates) < 2:
            return candidates
        scores = [_score_match(image.name, image_name, annotation.name) for image in candidates]
        best_score = max(scores)
        return [image for image, score in zip(candidates, scores, strict=True) if score == best_score]

    def _find_directories(self, image_name: str) -> dict[str, list[Entry]]:
        if directories := self._directories_by_stem.get(normalise_stem(image_name)):
            return directories
        # Label Studio writes URLs such as `/data/local-files/?d=scan%201.png` and `https://host/scan.png?token`.
        url_path = unquote(image_name.rpartition("?d=")[2].partition("?")[0])
        stem = normalise_stem(_SHARD_SUFFIX.sub("", url_path))
        return self._directories_by_stem.get(stem) or self._directories_by_stem.get(_STEM_DECORATION.sub("", stem), {})


def _score_match(image_path: str, image_name: str, annotation_path: str) -> tuple[int, ...]:
    """Rank by common parent directories, then by agreement with `image_name`, then by shared words such as `train`."""
    image_parts = image_path.lower().split("/")
    annotation_parts = annotation_path.lower().split("/")
    common_depth = _count_common_prefix(image_parts[:-1], annotation_parts[:-1])
    name_depth = _count_common_prefix(image_parts[-2::-1], image_name.lower().split("/")[-2::-1])
    image_words = set(_WORD.findall("/".join(image_parts[common_depth:-1])))
    annotation_words = set(_WORD.findall("/".join(annotation_parts[common_depth:])))
    has_stated_suffix = image_name.lower().endswith(posixpath.splitext(image_parts[-1])[1])
    return common_depth, name_depth, len(image_words & annotation_words), has_stated_suffix


def _count_common_prefix(first: list[str], second: list[str]) -> int:
    mismatches = (index for index, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(mismatches, min(len(first), len(second)))
