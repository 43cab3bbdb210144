"""The style of one document. Each record is a table of a theme file, and each field is a key; see docs/themes.md."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from render.text.fonts import FontFamily
from render.text.style import Colour, TextStyle
from render.theme.business import BusinessStyle
from render.theme.table_style import TableStyle
from render.theme.value_types import Alignment, Bounds, Em, Emphasis, FontSize, Leading, RelativeFontSize, Share

Margin = Annotated[float, Bounds(0.02, 0.3)]  # share of the page's shorter side


@dataclass(frozen=True)
class Palette:
    text: Colour
    accent: Colour


@dataclass(frozen=True)
class BlockStyle:
    """The type of one kind of text block."""

    font: FontFamily
    size: RelativeFontSize
    emphasis: Emphasis
    colour: Colour
    leading: Leading
    alignment: Alignment
    is_uppercase: bool

    @cached_property
    def text_style(self) -> TextStyle:
        return self.build_text_style(self.emphasis)

    @cached_property
    def line_pitch(self) -> float:
        """The distance between baselines in points."""
        return max(self.size * self.leading, self.text_style.height)

    def build_text_style(self, emphasis: Emphasis) -> TextStyle:
        return TextStyle(getattr(self.font, emphasis), self.size, self.colour)


@dataclass(frozen=True)
class BodyStyle(BlockStyle):
    size: FontSize
    is_hyphenated: bool
    first_indent: Em
    paragraph_spacing: Em
    list_marker: Literal["bullet", "dash", "number", "letter", "roman"]
    list_indent: Em


@dataclass(frozen=True)
class HeadingStyle(BlockStyle):
    numbering: Literal["none", "decimal", "note", "roman", "section"]
    subheading_emphasis: Emphasis
    rule: Literal["none", "below", "above"]
    space_before: Em
    space_after: Em


@dataclass(frozen=True)
class CaptionStyle(BlockStyle):
    table_share: Share
    table_position: Literal["above", "below"]
    numbering: Literal["arabic", "chapter", "roman", "none"]
    label_emphasis: Emphasis
    label_colour: Colour
    separator: Literal["full_stop", "colon", "dash", "space", "line_break"]
    long_share: Share
    gap: Em


@dataclass(frozen=True)
class NoteStyle(BlockStyle):
    table_share: Share
    footnote_share: Share


@dataclass(frozen=True)
class RunningHeadStyle(BlockStyle):
    header: Literal["none", "outer", "centre", "split", "left"]
    header_rule: Literal["none", "thin", "thick", "both", "band", "tab"]
    has_section_title: bool
    footer: Literal["number", "text"]
    has_footer_rule: bool
    number_position: Literal["header", "centre", "outer"]
    number_format: Literal["plain", "dashes", "page_of"]
    has_side_tab: bool
    decoration: Literal["none", "gradient", "edge_bar"]


@dataclass(frozen=True)
class PageStyle:
    """Geometry and flow of pages whose frames are fitted to their content."""

    aspect_ratio: Annotated[float, Bounds(0, 2)]  # width over height, where no paper is set; 0 keeps the layout's
    side_margin: Margin
    top_margin: Margin
    bottom_margin: Margin
    layout_weight: Share  # of the layout's own side and top margins against the theme's
    column_gap: Em
    min_column_count: Annotated[int, Bounds(1, 3)]
    max_column_count: Annotated[int, Bounds(1, 3)]
    max_line_width: Annotated[float, Bounds(20, 200)]  # em; the margins of a one-column page grow to keep to it
    text_indent: Annotated[float, Bounds(0, 0.3)]  # share of the text width that one-column pages leave empty
    float_spacing: Em
    short_page_share: Share
    sideways_share: Share


@dataclass(frozen=True)
class ContentStyle:
    """What articles and reports in this style are about, and how dense their tables are."""

    domain: Literal["any", "finance", "medicine", "engineering", "environment", "law", "manual"]
    label_column_width: Annotated[float, Bounds(0, 60)]  # em
    data_column_width: Annotated[float, Bounds(3, 20)]  # em


@dataclass(frozen=True)
class DocumentStyle:
    """Sampled once a document, in the order of these fields."""

    colours: Palette
    body: BodyStyle
    heading: HeadingStyle
    title: BlockStyle
    caption: CaptionStyle
    note: NoteStyle
    running_head: RunningHeadStyle
    page: PageStyle
    content: ContentStyle
    table: TableStyle
    business: BusinessStyle
