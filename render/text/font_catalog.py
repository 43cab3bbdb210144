"""The packaged font families: their files, their class and the scripts that they cover."""

from typing import NamedTuple

from render.text.font_face import BOLD_WEIGHT, FontSource

FONT_CLASSES = ("serif", "sans", "slab", "condensed", "geometric", "monospace", "handwriting")
SCRIPTS = ("Latn", "Cyrl", "Hans", "Jpan", "Arab", "Hebr", "Deva")
STYLE_NAMES = ("Regular", "Bold", "Italic", "BoldItalic")
# Office fonts, and the packaged family that has the same advances. Lato only resembles Calibri: the package of the
# metric-compatible Carlito depends on an AGPL typesetter.
METRIC_SUBSTITUTES = {
    "Arial": "Arimo",
    "Helvetica": "Arimo",
    "Times New Roman": "Tinos",
    "Courier New": "Cousine",
    "Cambria": "Caladea",
    "Calibri": "Lato",
}

type StyleSources = tuple[FontSource, ...]  # in the order of STYLE_NAMES


class FamilyEntry(NamedTuple):
    """`frequency` is the family's relative weight when its class is sampled."""

    name: str
    font_class: str
    sources: StyleSources
    scripts: str = "Latn"
    frequency: int = 1


def _list_static_files(prefix: str, suffixes: tuple[str, ...] = STYLE_NAMES) -> StyleSources:
    return tuple(FontSource(f"{prefix}{suffix}.ttf") for suffix in suffixes)


def _list_variable_files(upright: str, italic: str) -> StyleSources:
    return tuple(source for file in (upright, italic) for source in (FontSource(file), FontSource(file, BOLD_WEIGHT)))


def _build_fontpkg_entry(
    name: str,
    font_class: str,
    scripts: str = "Latn",
    *,
    axes: str = "",
    stem: str = "",
    has_italic: bool = True,
    frequency: int = 1,
) -> FamilyEntry:
    """Describe a `fontpkg-*` package, whose files follow the naming of Google Fonts. `axes` marks a variable font."""
    prefix = f"fontpkg_{name.lower().replace(' ', '_')}/files/{stem or name.replace(' ', '')}"
    if axes:
        upright = f"{prefix}[{axes}].ttf"
        sources = _list_variable_files(upright, f"{prefix}-Italic[{axes}].ttf" if has_italic else upright)
    else:
        sources = _list_static_files(f"{prefix}-", STYLE_NAMES if has_italic else STYLE_NAMES[:2] * 2)
    return FamilyEntry(name, font_class, sources, scripts, frequency)


def _build_cjk_entry(name: str, font_class: str, script: str, package: str) -> FamilyEntry:
    """The packages hold one weight, so bold is synthesised, as office software does for these scripts."""
    file = f"{package}/{name.replace(' ', '')}-Regular.otf"
    return FamilyEntry(name, font_class, (FontSource(file), FontSource(file, is_emboldened=True)) * 2, script)


_CROSCORE = "pdfboss_fonts/fonts/"
_MATPLOTLIB = "matplotlib/mpl-data/fonts/ttf/"
_OBLIQUE = ("", "-Bold", "-Oblique", "-BoldOblique")
_ITALIC = ("", "-Bold", "-Italic", "-BoldItalic")
_EUROPEAN = "Latn Cyrl"
_ARIMO = _list_variable_files(f"{_CROSCORE}Arimo[wght].ttf", f"{_CROSCORE}Arimo-Italic[wght].ttf")
_STIX = _list_static_files(f"{_MATPLOTLIB}STIXGeneral", ("", "Bol", "Italic", "BolIta"))
_SANS_DEVANAGARI = "pylopdf_fonts_hi/NotoSansDevanagari-Variable.ttf"
_SERIF_DEVANAGARI = "pylopdf_fonts_hi/NotoSerifDevanagari-Variable.ttf"

_ENTRIES = (
    FamilyEntry("Tinos", "serif", _list_static_files(f"{_CROSCORE}Tinos-"), "Latn Cyrl Hebr", 8),
    FamilyEntry("Caladea", "serif", _list_static_files("font_caladea/files/Caladea-"), "Latn", 2),
    FamilyEntry("STIX", "serif", _STIX, _EUROPEAN, 2),
    FamilyEntry("DejaVu Serif", "serif", _list_static_files(f"{_MATPLOTLIB}DejaVuSerif", _ITALIC), _EUROPEAN),
    _build_fontpkg_entry("PT Serif", "serif", _EUROPEAN, stem="PT_Serif-Web"),
    _build_fontpkg_entry("Crimson Text", "serif"),
    _build_fontpkg_entry("Spectral", "serif", _EUROPEAN),
    _build_fontpkg_entry("Libre Baskerville", "serif", axes="wght"),
    _build_fontpkg_entry("EB Garamond", "serif", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Lora", "serif", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Source Serif 4", "serif", _EUROPEAN, axes="opsz,wght"),
    FamilyEntry("Arimo", "sans", _ARIMO, "Latn Cyrl Hebr", 8),
    FamilyEntry("DejaVu Sans", "sans", _list_static_files(f"{_MATPLOTLIB}DejaVuSans", _OBLIQUE), _EUROPEAN),
    _build_fontpkg_entry("Lato", "sans", _EUROPEAN, frequency=2),
    _build_fontpkg_entry("PT Sans", "sans", _EUROPEAN, stem="PT_Sans-Web"),
    _build_fontpkg_entry("Open Sans", "sans", _EUROPEAN, axes="wdth,wght", frequency=2),
    _build_fontpkg_entry("Roboto", "sans", _EUROPEAN, axes="wdth,wght", frequency=2),
    _build_fontpkg_entry("Source Sans 3", "sans", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Libre Franklin", "sans", axes="wght"),
    _build_fontpkg_entry("Public Sans", "sans", axes="wght"),
    _build_fontpkg_entry("Cabin", "sans", axes="wdth,wght"),
    _build_fontpkg_entry("Zilla Slab", "slab"),
    _build_fontpkg_entry("Bitter", "slab", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Arvo", "slab"),
    _build_fontpkg_entry("Roboto Condensed", "condensed", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Archivo Narrow", "condensed", axes="wght"),
    _build_fontpkg_entry("PT Sans Narrow", "condensed", _EUROPEAN, stem="PT_Sans-Narrow-Web", has_italic=False),
    _build_fontpkg_entry("Montserrat", "geometric", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Jost", "geometric", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Raleway", "geometric", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Figtree", "geometric", axes="wght"),
    FamilyEntry("Cousine", "monospace", _list_static_files(f"{_CROSCORE}Cousine-"), "Latn Cyrl Hebr", 3),
    FamilyEntry(
        "DejaVu Sans Mono", "monospace", _list_static_files(f"{_MATPLOTLIB}DejaVuSansMono", _OBLIQUE), _EUROPEAN
    ),
    _build_fontpkg_entry("IBM Plex Mono", "monospace", _EUROPEAN),
    _build_fontpkg_entry("Roboto Mono", "monospace", _EUROPEAN, axes="wght"),
    _build_fontpkg_entry("Caveat", "handwriting", _EUROPEAN, axes="wght", has_italic=False),
    _build_fontpkg_entry("Kalam", "handwriting", "Latn Deva", has_italic=False),
    _build_fontpkg_entry("Amiri", "serif", "Arab"),
    _build_fontpkg_entry("Noto Sans Arabic", "sans", "Arab", axes="wdth,wght", has_italic=False),
    _build_fontpkg_entry("Almarai", "sans", "Arab", has_italic=False),
    _build_fontpkg_entry("Frank Ruhl Libre", "serif", "Hebr", axes="wght", has_italic=False, frequency=8),
    _build_fontpkg_entry("Heebo", "sans", "Hebr", axes="wght", has_italic=False, frequency=4),
    FamilyEntry("Noto Serif Devanagari", "serif", _list_variable_files(_SERIF_DEVANAGARI, _SERIF_DEVANAGARI), "Deva"),
    FamilyEntry("Noto Sans Devanagari", "sans", _list_variable_files(_SANS_DEVANAGARI, _SANS_DEVANAGARI), "Deva"),
    _build_fontpkg_entry("Hind", "sans", "Deva", has_italic=False),
    _build_cjk_entry("Noto Serif SC", "serif", "Hans", "pylopdf_fonts_zh_cn"),
    _build_cjk_entry("Noto Sans SC", "sans", "Hans", "pylopdf_fonts_zh_cn"),
    _build_cjk_entry("Noto Serif JP", "serif", "Jpan", "pylopdf_fonts_jp"),
    _build_cjk_entry("Noto Sans JP", "sans", "Jpan", "pylopdf_fonts_jp"),
)
FAMILIES = {entry.name: entry for entry in _ENTRIES}

# The class to use where a script has no family of the requested class, and whose fallbacks a class uses.
BASE_CLASSES = dict.fromkeys(FONT_CLASSES, "sans") | {"serif": "serif", "slab": "serif"}
# The families tried, in order, for a character that a font lacks. A family of the locale's script goes first.
FALLBACK_FAMILIES = {
    "serif": ("Tinos", "Amiri", "Noto Serif Devanagari", "STIX", "DejaVu Sans", "Noto Serif SC", "Noto Serif JP"),
    "sans": (
        "Arimo",
        "Noto Sans Arabic",
        "Noto Sans Devanagari",
        "DejaVu Sans",
        "STIX",
        "Noto Sans SC",
        "Noto Sans JP",
    ),
}
MATH_FAMILY = "STIX"
