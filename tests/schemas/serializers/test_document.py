from schemas.serializers.blocks import build_page_blocks
from schemas.serializers.document import join_pages
from tests.row_builders import build_page_row, build_table_row, list_cell_texts


def test_join_pages_continues_a_paragraph_past_running_heads_and_figures():
    first = build_page_row(("paragraph", [("It is propor-", "hyphen")]), ("page_footer", ["1"]))
    second = build_page_row(
        ("page_header", ["Journal"]), ("figure", []), ("paragraph", ["tional."]), ("paragraph", ["Next."]), page=1
    )
    blocks = join_pages(map(build_page_blocks, [first, second]), "article")
    assert [block.texts for block in blocks] == [["It is proportional."], [], ["Next."]]


def test_join_pages_does_not_continue_a_paragraph_past_a_heading():
    row = build_page_row(("paragraph", [("cut", "space")]), ("heading", ["Results"]), ("paragraph", ["New."]))
    assert len(join_pages([build_page_blocks(row)], "article")) == 3


def test_join_pages_keeps_one_caption_and_the_note_of_a_continued_table():
    first = build_page_row(("caption", ["Table 1"]), ("table", build_table_row([["H"], ["a"]])), parents={0: 1})
    second = build_page_row(
        ("caption", ["Table 1 (continued)"]),
        ("table", build_table_row([["H"], ["b"]])),
        ("footnote", ["Note"]),
        ("table", build_table_row([["H"], ["c"]], table_id="t1")),
        page=1,
        parents={0: 1, 2: 1},
    )
    caption, table, note, other_table = join_pages(map(build_page_blocks, [first, second]), "report")
    assert (caption.texts, note.texts) == (["Table 1"], ["Note"])
    assert list_cell_texts(table.grid) == [["H"], ["a"], ["b"]]
    assert list_cell_texts(other_table.grid) == [["H"], ["c"]]
