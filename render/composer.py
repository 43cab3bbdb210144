"""Samples a document's locale, theme and way of capture, and typesets its pages."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from pathlib import PurePath
from random import Random
from typing import NamedTuple

import numpy as np

from render.backend.canvas import RecordingCanvas
from render.content.locale import Locale, load_locale
from render.content.weighted_choice import sample_weighted_key
from render.degradation.capture import CaptureMode
from render.document_plan import DocumentPlan, UserContent, resolve_defaults
from render.frame_padding import pad_table_frames
from render.labels import PageRecord
from render.page_geometry import choose_page_size, mirror_layout, scale_layout
from render.required_regions import typeset_required_regions
from render.settings import RenderSettings, split_locale_names
from render.text.fonts import FontLibrary
from render.theme.loading import Theme, load_theme
from render.theme.sampling import sample_document_style
from render.typesetting.context import DocumentContext
from render.typesetting.registry import TYPESETTERS
from schemas.generation_defaults import GenerationDefaults
from schemas.layout import Layout
from schemas.reading_order import compute_reading_order

_CONTENT_STREAM = 0
_MIN_INVOICE_HEIGHT = 48  # em of the body type; on a shorter page the head leaves no room for the items
_ARCHIVE_SCAN_SHARE = 0.2  # of the scanned documents whose theme is not an archive theme


class ComposedPage(NamedTuple):
    """A typeset page, without its drawing operations.

    Attributes:
        layout: The final regions in points, in reading order.
        source_indices: If frames were kept, each region's index in the given layout; otherwise empty.
        seed: The seed of the page's capture effects.
    """

    record: PageRecord
    layout: Layout
    parents: list[int | None]
    source_indices: list[int]
    locale: str
    colour: bool
    capture_mode: CaptureMode
    seed: Sequence[int]


class _Language(NamedTuple):
    locale: Locale
    second_locale: Locale | None
    fonts: FontLibrary


class DocumentComposer:
    """Raises InputError on construction if `settings` name an unknown locale or theme, or fonts are missing."""

    def __init__(self, settings: RenderSettings, fonts: Mapping[str, bytes], content: UserContent) -> None:
        self.settings = settings
        self._user_fonts = fonts
        self._content = content
        self._languages: dict[str, _Language] = {}
        for name in settings.locale_weights:
            self.load_language(name)
        for name in settings.theme_weights:
            self.load_theme(name)

    def compose_document(self, plan: DocumentPlan) -> Iterator[tuple[RecordingCanvas, ComposedPage]]:
        """Yield one page for each of `plan.layouts`."""
        rng, _ = create_generators([*plan.seed, _CONTENT_STREAM])
        kind = plan.layouts[0].kind
        defaults = resolve_defaults(self.settings, plan.defaults, kind)
        locale, second_locale, fonts = self.load_language(sample_weighted_key(defaults.locales, rng))
        model_theme = None if self.settings.theme else plan.theme
        theme = model_theme or self.load_theme(sample_weighted_key(defaults.themes, rng))
        style_rng = copy(rng)
        style = sample_document_style(theme, fonts, rng, locale.name)
        layouts = _scale_layouts(plan, defaults, style.page.aspect_ratio, locale)
        max_body_size = round(layouts[0].height / _MIN_INVOICE_HEIGHT, 1)
        if kind == "invoice" and plan.fit_frames and style.body.size > max_body_size:
            style = sample_document_style(theme, fonts, style_rng, locale.name, max_body_size)
        is_archive = kind == "invoice" and style.business.era == "archive"
        if locale.is_right_to_left and not plan.fit_frames:  # typesetters work from left to right
            layouts = list(map(mirror_layout, layouts))
        layouts, orders = _sort_regions(layouts)
        context = DocumentContext(
            layouts,
            style,
            locale,
            fonts,
            rng,
            fit_frames=plan.fit_frames,
            keep_labels=bool(plan.required_counts),
            keep_frames=bool(defaults.keep_frames),
            keep_tables=defaults.table_share is not None,
            second_locale=second_locale,
            catalog=self._content.catalog,
            user_text=self._content.text,
            roles=plan.roles,
        )
        pages = typeset_required_regions(TYPESETTERS[kind], context, Counter(plan.required_counts))
        capture_mode = self._sample_capture_mode(defaults.scan or 0.0, is_archive, rng)
        for index, ((canvas, layout, parents), order) in enumerate(zip(pages, orders, strict=True)):
            record = PageRecord(canvas, len(layout.regions))
            shown = mirror_layout(layout) if canvas.mirrored else layout
            if defaults.table_padding and plan.fit_frames and not defaults.keep_frames:
                shown = pad_table_frames(shown, record, defaults.table_padding)
            colour = bool(defaults.colour)
            source_indices = [] if plan.fit_frames else order
            seed = [*plan.seed, index]
            yield canvas, ComposedPage(record, shown, parents, source_indices, locale.name, colour, capture_mode, seed)

    def load_language(self, name: str) -> _Language:
        """Return the locales and fonts of a key of `RenderSettings.locale_weights`."""
        if name not in self._languages:
            locale, *others = map(self._load_locale, split_locale_names(name))
            fonts = FontLibrary(locale.script, locale.required_characters, self._user_fonts)
            self._languages[name] = _Language(locale, others[0] if others else None, fonts)
        return self._languages[name]

    def load_theme(self, name: str) -> Theme:
        return self._content.themes.get(name) or load_theme(name)

    def _load_locale(self, name: str) -> Locale:
        if name in self._content.locales:
            # The name is stored in each row, so it is the CLDR identifier and not the name of the user's file.
            override = self._content.locales[name]
            return load_locale(load_locale(PurePath(name).stem, override).data["formats"]["cldr"], override)
        return load_locale(name)

    def _sample_capture_mode(self, scan_share: float, is_archive: bool, rng: Random) -> CaptureMode:
        if rng.random() < self.settings.camera:
            return "camera"
        if rng.random() >= scan_share:
            return "digital"
        return "archive_scan" if is_archive or rng.random() < _ARCHIVE_SCAN_SHARE else "office_scan"


def create_generators(seed: Sequence[int]) -> tuple[Random, np.random.Generator]:
    """Return two generators: Python's is faster for single values, and NumPy's for arrays."""
    numpy_rng = np.random.default_rng(seed)
    return Random(int(numpy_rng.integers(2**63))), numpy_rng


def _scale_layouts(
    plan: DocumentPlan, defaults: GenerationDefaults, aspect_ratio: float, locale: Locale
) -> list[Layout]:
    """Return the layouts in points. Unless a paper is set, fitted pages have `aspect_ratio`, or the locale's A4."""
    shape, paper = plan.layouts[0], defaults.paper
    if aspect_ratio and plan.fit_frames and not defaults.keep_frames:
        shape = Layout(aspect_ratio, 1, ())
    elif paper is None and plan.fit_frames and locale.paper == "a4":
        paper = "a4"
    size = choose_page_size(shape, paper or "source")
    return [scale_layout(layout, size) for layout in plan.layouts]


def _sort_regions(layouts: list[Layout]) -> tuple[list[Layout], list[list[int]]]:
    """Return the layouts with their regions in reading order, and each of those regions' former index."""
    orders = [compute_reading_order([region.box for region in layout.regions]) for layout in layouts]
    ordered = [
        layout.replace_regions(layout.regions[index] for index in order)
        for layout, order in zip(layouts, orders, strict=True)
    ]
    return ordered, orders
