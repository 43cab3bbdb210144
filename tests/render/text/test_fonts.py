import struct
from random import Random

import pytest

from render.text import font_face
from render.text.font_catalog import FAMILIES, FONT_CLASSES, SCRIPTS
from render.text.font_face import FontFace, FontSource, find_font_file
from render.text.fonts import FontLibrary, find_unsupported_characters
from render.text.style import TextStyle
from render.text.unicode import split_words
from schemas.errors import InputError
from tests.text_samples import SAMPLE_TEXTS, build_style, create_canvas, get_library, rasterise_canvases

ARVO_FILES = {
    f"{style}.ttf": find_font_file(f"fontpkg_arvo/files/Arvo-{style}.ttf").read_bytes()
    for style in ("Regular", "Bold", "Italic", "BoldItalic")
}


def get_clusters(font, text):
    return [font.clusters[ord(code)] for code in font.encode(text)]


def test_catalog_has_thirty_families_with_four_real_styles():
    entries = [entry for entry in FAMILIES.values() if len(set(entry.sources)) == 4]
    assert len(entries) >= 30
    for entry in entries:
        faces = map(FontFace, entry.sources)
        extents = {
            face.harfbuzz_font.get_glyph_extents(face.harfbuzz_font.get_nominal_glyph(ord("l"))) for face in faces
        }
        assert len(extents) == 4, entry.name


@pytest.mark.parametrize("script", SCRIPTS)
def test_sample_family_writes_script_without_fallback(script):
    names = set()
    letter = next(character for character in SAMPLE_TEXTS[script] if character.isalpha())
    for name in (*FONT_CLASSES, *FAMILIES):
        family = get_library(script).sample_family(name, Random(0))
        names.add(family.name)
        assert family.regular.find_face(letter).source == FAMILIES[family.name].sources[0]
    assert len(names) >= 2


@pytest.mark.parametrize("script", SCRIPTS)
def test_encode_never_gives_missing_glyph(script):
    text = " ".join(SAMPLE_TEXTS.values()) + " ₹ ₪ ∑ ✓ → e\u0301 q\u0323\u0307 \u0301"
    for font_class in ("serif", "handwriting"):
        for font in get_library(script).sample_family(font_class, Random(0))[1:]:
            clusters = get_clusters(font, text)
            assert "".join(cluster.text for cluster in clusters) == text
            assert all(glyph.glyph_id for cluster in clusters for glyph in cluster.glyphs)


@pytest.mark.parametrize(("name", "expected"), [("Arial", 2278), ("Times New Roman", 2222), ("Courier New", 3000)])
def test_sample_family_matches_advances_of_office_fonts(name, expected):
    assert build_style(family=name).font.measure("Hello") == pytest.approx(expected, abs=2)


def test_encode_joins_arabic_letters():
    clusters = get_clusters(build_style("Arab", "Almarai").font, "ععع ع")
    assert len({cluster.glyphs for cluster in clusters if cluster.text == "ع"}) == 4


def test_encode_puts_devanagari_vowel_sign_before_its_consonant():
    font = build_style("Deva", "Hind").font
    [consonant], [syllable] = get_clusters(font, "क"), get_clusters(font, "कि")
    assert syllable.glyphs[-1].glyph_id == consonant.glyphs[0].glyph_id
    assert syllable.glyphs[-1].x > 0


def test_encode_ignores_formatting_characters():
    font = build_style().font
    assert font.encode("\u200f1\u202f2\u00ad\x003\u200d\t4\ufe0f") == font.encode("1 23 4")


def test_encode_names_unsupported_character():
    with pytest.raises(InputError, match="U\\+1F9FE"):
        build_style().font.encode("a \U0001f9fe")


def test_find_unsupported_characters_lists_each_once():
    assert find_unsupported_characters(" ".join(SAMPLE_TEXTS.values()) + "\n\u200f") == ""
    assert find_unsupported_characters("a\U0001f9feก\U0001f9fe") == "\U0001f9feก"


def test_find_font_file_names_missing_extra(monkeypatch):
    monkeypatch.setattr(font_face, "find_spec", lambda package: None)
    with pytest.raises(InputError, match=r"pagefoundry\[cjk\]"):
        FontFace(FAMILIES["Noto Sans SC"].sources[0]).has_characters("国")


def test_sample_family_rejects_unknown_name():
    with pytest.raises(InputError, match="'Comic Sans'"):
        build_style(family="Comic Sans")


def test_split_words_makes_each_cjk_character_a_word():
    assert split_words("合计1,234万元。ABC Ltd") == ["合", "计", "1,234", "万", "元", "。", "ABC", "Ltd"]


def test_font_library_groups_user_fonts_by_style():
    library = FontLibrary("Latn", "abc", ARVO_FILES)
    family = library.sample_family("Arial", Random(0))
    assert [font.find_face("a").source.file for font in family[1:]] == list(ARVO_FILES.values())
    assert library.sample_family("handwriting", Random(0)).name in ("Caveat", "Kalam")


def test_font_library_rejects_user_fonts_without_the_script():
    with pytest.raises(InputError, match=r"Bold\.ttf lacks бв"):
        FontLibrary("Cyrl", "бв", ARVO_FILES)


def test_font_library_rejects_user_font_that_forbids_embedding():
    data = bytearray(ARVO_FILES["Regular.ttf"])
    [table_offset] = struct.unpack_from(">I", data, data.index(b"OS/2") + 8)
    struct.pack_into(">H", data, table_offset + 8, 2)
    with pytest.raises(InputError, match=r"restricted\.ttf .*licence"):
        FontLibrary("Latn", "a", {"restricted.ttf": bytes(data)})


@pytest.mark.parametrize("data", [b"", b"not a font", ARVO_FILES["Regular.ttf"][:300]], ids=len)
def test_font_library_names_file_that_is_not_a_font(data):
    with pytest.raises(InputError, match=r"broken\.ttf"):
        FontLibrary("Latn", "a", {"broken.ttf": data})


def test_font_library_rejects_truncated_user_font():
    data = find_font_file(FAMILIES["Tinos"].sources[0].file).read_bytes()
    with pytest.raises(InputError, match=r"cut\.ttf"):
        FontLibrary("Latn", "a", {"cut.ttf": data[: len(data) // 2]})


def test_font_face_opens_no_file_until_used():
    face = FontFace(FontSource("no_such_package/font.ttf"))
    assert not face.is_installed
    with pytest.raises(InputError, match="no_such_package"):
        face.has_characters("a")


def test_damaged_user_font_is_refused_or_drawn():
    rng = Random(0)
    drawn_count = 0
    for _ in range(150):
        data = bytearray(ARVO_FILES["Regular.ttf"])
        for _ in range(rng.choice((3, 300))):
            data[rng.randrange(rng.choice((400, len(data))))] = rng.randrange(256)
        try:
            library = FontLibrary("Latn", "abc", {"damaged.ttf": bytes(data)})
        except InputError as error:
            assert "damaged.ttf" in str(error)
            continue
        canvas = create_canvas()
        canvas.draw_text(SAMPLE_TEXTS["Latn"], 5, 50, TextStyle(library.sample_family("sans", rng).regular, 8))
        rasterise_canvases([canvas])
        drawn_count += 1
    assert 0 < drawn_count < 150
