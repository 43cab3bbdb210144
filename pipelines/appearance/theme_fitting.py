"""Fits a theme to a corpus: one variant for each group of similar documents, and a share of the shipped themes.

A group's variant extends the shipped themes that are nearest to it, which supply the keys that are not measured.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
import tomlkit
from scipy.cluster import hierarchy
from scipy.special import logsumexp, softmax

from pipelines.appearance.corpus import Corpus
from pipelines.appearance.style_features import average_features, compute_document_features, compute_style_features
from pipelines.appearance.theme_keys import build_sections
from render.content.locale import load_locale
from render.content.locale_files import REFERENCE_LOCALE
from render.text.fonts import FontLibrary
from render.theme.defaults import DEFAULT_THEMES
from render.theme.loading import load_theme
from render.theme.sampling import sample_document_style
from schemas.appearance import PageAppearance
from schemas.boxes import Array
from schemas.document_kind import DocumentKind

MAX_DOCUMENT_COUNT = 2000  # clustering takes quadratic time
MAX_GROUP_COUNT = 48
PRIOR_DOCUMENT_COUNT = 4  # the shipped themes count as this many documents
MIN_PRIOR_SHARE = 0.05
_MAX_GROUP_DISTANCE = 3.0  # Ward's linkage, in the units of `style_features`
_STYLE_SAMPLE_COUNT = 60  # of each shipped theme
_MAX_PARENT_COUNT = 3
_MIN_PARENT_WEIGHT = 0.1
_OTHER_THEME_SHARE = 0.2  # of the prior, for themes that the base model lacks
_ARCHIVE_THEMES = ("typewriter", "preprinted")
_MODERN_THEMES = ("business", "minimal", "banded", "spreadsheet", "tax-grid", "din-letter")
_HEADER = """\
# Fitted to {document_count:,} documents by `pagefoundry train`. Edit it freely: docs/themes.md describes the keys.
# Each document takes one variant of its locale, by weight. A section above the variants overrides them all.
"""


class FittedTheme(NamedTuple):
    """`text` is TOML. `parent_weights` are the shares of the shipped themes that it extends."""

    text: str
    parent_weights: dict[str, float]


def fit_theme(
    corpus: Corpus, locales: Sequence[str], kind: DocumentKind, base_themes: Mapping[str, float]
) -> FittedTheme:
    """`locales` has one name for each of `corpus.measured_documents`. `base_themes` may be empty."""
    is_business = kind in ("invoice", "statement")
    prior = _build_prior(kind, corpus.is_archive, base_themes)
    style_features = _sample_style_features(list(prior), is_business)
    step = 1 + (len(locales) - 1) // MAX_DOCUMENT_COUNT
    documents_by_locale = defaultdict(list)
    for locale, pages in zip(locales[::step], corpus.measured_documents[::step], strict=True):
        documents_by_locale[locale].append(pages)
    document_count = len(locales[::step])
    prior_ratio = max(MIN_PRIOR_SHARE, PRIOR_DOCUMENT_COUNT / document_count)
    variants: list[dict[str, Any]] = []
    for locale, documents in sorted(documents_by_locale.items(), key=lambda item: -len(item[1])):
        max_group_count = 1 + MAX_GROUP_COUNT * len(documents) // document_count
        for group, features in _group_documents(documents, max_group_count):
            sections = build_sections([page for pages in group for page in pages], is_business, corpus.has_colour)
            parents = _choose_parents(features, style_features, prior)
            variants.append({"weight": len(group), "locales": [locale], "extends": parents, **sections})
        prior_weight = float(f"{prior_ratio * len(documents):.2g}")
        variants.append({"weight": prior_weight, "locales": [locale], "extends": _round_shares(prior)})
    parent_weights: Counter[str] = Counter()
    for variant in variants:
        parent_weights.update({name: variant["weight"] * share for name, share in variant["extends"].items()})
    text = _HEADER.format(document_count=document_count) + "".join(map(_format_variant, variants))
    return FittedTheme(text, _round_shares(parent_weights))


def _build_prior(kind: DocumentKind, is_archive: bool, base_themes: Mapping[str, float]) -> dict[str, float]:
    """Return the shares of the shipped themes that suit the corpus, with most weight on those of the base model."""
    names: tuple[str, ...]
    if kind == "invoice":
        names = _ARCHIVE_THEMES if is_archive else _MODERN_THEMES
    else:
        names = (
            (*DEFAULT_THEMES[kind],) if kind == "statement" else (*DEFAULT_THEMES["report"], *DEFAULT_THEMES["article"])
        )
    weights = base_themes or DEFAULT_THEMES[kind]
    return {name: weights.get(name, 0) / sum(weights.values()) + _OTHER_THEME_SHARE / len(names) for name in names}


def _sample_style_features(names: Sequence[str], is_business: bool) -> Array:
    """Return [themes, samples, features]."""
    locale = load_locale(REFERENCE_LOCALE)
    fonts = FontLibrary(locale.script, locale.required_characters)
    rng = Random(0)
    styles = (sample_document_style(load_theme(name), fonts, rng) for name in names for _ in range(_STYLE_SAMPLE_COUNT))
    features = [compute_style_features(style, is_business) for style in styles]
    return np.reshape(features, (len(names), _STYLE_SAMPLE_COUNT, -1))


def _group_documents(
    documents: Sequence[list[PageAppearance]], max_count: int
) -> Iterator[tuple[list[list[PageAppearance]], Array]]:
    """Yield the documents of each group with their mean features, largest group first."""
    features = np.array([compute_document_features(pages) for pages in documents])
    labels = np.zeros(len(documents), int)
    if len(documents) > 1:
        tree = hierarchy.ward(np.nan_to_num(features - average_features(features)))
        labels = hierarchy.fcluster(tree, _MAX_GROUP_DISTANCE, "distance")
        if labels.max() > max_count:
            labels = hierarchy.fcluster(tree, max_count, "maxclust")
    for label, _ in Counter(labels.tolist()).most_common():
        indices = np.flatnonzero(labels == label)
        yield [documents[index] for index in indices.tolist()], average_features(features[indices])


def _choose_parents(features: Array, style_features: Array, prior: Mapping[str, float]) -> dict[str, float]:
    """Return the likeliest themes with their posterior shares, from a Gaussian kernel round each sampled style."""
    squared_distances = np.nansum(np.square(style_features - features), axis=2)
    posterior = softmax(logsumexp(-squared_distances, axis=1) + np.log(list(prior.values())))
    ranked = Counter(dict(zip(prior, posterior.tolist(), strict=True))).most_common(_MAX_PARENT_COUNT)
    return _round_shares({name: share for name, share in ranked if share >= _MIN_PARENT_WEIGHT * ranked[0][1]})


def _round_shares(weights: Mapping[str, float]) -> dict[str, float]:
    return {name: float(f"{weight / sum(weights.values()):.2g}") for name, weight in weights.items()}


def _format_variant(variant: Mapping[str, Any]) -> str:
    """Return one `[[variants]]` table with dotted keys, so that each line can be read and searched alone."""
    lines = ["", "[[variants]]"]
    for name, value in variant.items():
        is_section = name not in ("weight", "locales", "extends")
        pairs = {f"{name}.{key}": item for key, item in value.items()} if is_section else {name: value}
        lines += [f"{key} = {_format_value(item)}" for key, item in pairs.items()]
    return "\n".join(lines) + "\n"


def _format_value(value: Any) -> str:
    if not isinstance(value, dict):
        return tomlkit.item(value).as_string()
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()
