"""Procedural priors of the first pages of invoices and bank statements.

A prior stacks horizontal bands from the tables below, which were designed for this project. No real page is read.
"""

from random import Random

from schemas.boxes import Box
from schemas.document_kind import DocumentKind
from schemas.layout import Layout, Region

# A band is columns separated by "|". A column is its left and right edges, in percent of the text width, and the roles
# that it stacks. Values are weights.
type BandWeights = dict[str, float]
_MASTHEADS: BandWeights = {
    "0 50 letterhead | 60 100 title key_values": 14,
    "0 55 letterhead | 60 100 title": 8,
    "0 22 logo | 55 100 title key_values": 7,
    "0 22 logo | 55 100 letterhead": 9,
    "0 22 logo | 55 100 title letterhead": 6,
    "0 45 logo letterhead | 60 100 title key_values": 10,
    "0 14 logo | 17 58 letterhead | 64 100 title key_values": 8,
    "0 14 logo | 17 60 letterhead | 66 100 title": 5,
    "0 50 title letterhead | 80 100 logo": 9,
    "0 50 title key_values | 58 100 logo letterhead": 5,
    "0 55 letterhead | 76 100 logo": 8,
    "0 45 title | 55 100 letterhead": 5,
    "15 85 letterhead": 5,
    "15 85 logo letterhead": 2,
    "25 75 title / 0 50 letterhead party | 50 100 form": 9,
    "25 75 title / 0 55 letterhead | 60 100 key_values": 3,
    "0 50 letterhead | 58 100 title form": 5,
}
_PARTY_BANDS: BandWeights = {"0 48 party": 5, "0 46 party | 54 100 party": 5}
_PARTY_AND_REFERENCE_BANDS: BandWeights = {
    "0 48 party | 60 100 key_values": 10,
    "0 30 party | 33 63 party | 66 100 key_values": 4,
    "0 40 key_values | 56 100 party": 3,
    "0 48 party | 54 100 form": 3,
    "0 100 key_values / 0 46 party | 54 100 party": 2,
    "0 46 party | 54 100 party / 0 100 form": 3,
    "0 48 party / 0 100 key_values": 2,
}
_TOTALS_BANDS: BandWeights = {
    "60 100 totals": 10,
    "0 54 paragraph | 60 100 totals": 6,
    "0 100 totals": 3,
    "0 54 form | 60 100 totals": 1,
}
_CLOSING_BANDS: BandWeights = {
    "0 100 paragraph": 9,
    "0 60 paragraph": 5,
    "0 58 paragraph | 68 100 signature": 5,
    "0 46 paragraph | 54 100 paragraph": 2,
    "0 50 key_values | 68 100 signature": 2,
    "0 70 paragraph | 84 100 barcode": 2,
    "0 50 paragraph | 55 76 stamp": 1,
    "66 100 signature": 1.5,
    "0 100 form": 1,
}
_STATEMENT_SUMMARY_BANDS: BandWeights = {
    "0 48 party | 56 100 key_values / 0 100 totals": 4,
    "0 48 party key_values | 54 100 totals": 4,
    "0 48 party | 54 100 key_values totals": 4,
    "0 48 party | 56 100 key_values / 0 48 totals | 54 100 paragraph": 4,
    "0 48 party | 54 100 form / 50 100 totals": 1,
    "0 48 barcode party | 56 100 key_values / 0 55 totals": 2,
}
_HEIGHT_RANGES = {  # points
    "letterhead": (48, 84),
    "logo": (36, 64),
    "title": (20, 36),
    "party": (52, 84),
    "key_values": (36, 72),
    "form": (36, 96),
    "totals": (36, 84),
    "paragraph": (24, 64),
    "signature": (40, 60),
    "stamp": (44, 70),
    "barcode": (28, 60),
    "page_footer": (12, 44),
}
_PAGE_SIZES = {(612, 792): 42, (595, 842): 42, (612, 612): 6, (612, 700): 4, (792, 612): 6}  # points: weight
_MIN_TABLE_HEIGHT = 50  # points


class _PageBuilder:
    """Stacks bands between the margins of one page, in points."""

    def __init__(self, size: tuple[int, int], rng: Random) -> None:
        self.rng = rng
        self.page = Box(0, 0, *size)
        self.body = self.page.inset(rng.triangular(22, 80, 44), rng.triangular(20, 70, 38))
        self.gap = rng.uniform(10, 28)
        self.regions: list[Region] = []
        self.y = self.body.y0

    def has_role(self, *roles: str) -> bool:
        return any(region.role in roles for region in self.regions)

    def add_region(self, role: str, left: float, right: float, top: float, height: float) -> None:
        """`left` and `right` are percentages of the text width."""
        span = self.body.crop_fraction(left / 100, 0, right / 100, 1)
        self.regions.append(Region(role, role, Box(span.x0, top, span.x1, top + height)))

    def add_bands(self, weights: BandWeights) -> None:
        """Add one entry of `weights`, in which "/" separates consecutive bands."""
        [entry] = self.rng.choices(list(weights), list(weights.values()))
        for band in entry.split("/"):
            bottoms = [self._add_column(*column.split()) for column in band.split("|")]
            self.y = max(bottoms) + self.gap

    def _add_column(self, left: str, right: str, *roles: str) -> float:
        top = self.y
        for role in roles:
            height = self.rng.uniform(*_HEIGHT_RANGES[role])
            self.add_region(role, float(left), float(right), top, height)
            top += height + self.gap / 2
        return top - self.gap / 2

    def add_table(self, height: float, gap: float) -> None:
        self.add_region("table", 0, 100, self.y, height)
        self.y += height + gap

    def add_footer(self) -> None:
        height = self.rng.uniform(*_HEIGHT_RANGES["page_footer"])
        self.add_region("page_footer", 0, 100, self.body.y1 - height, height)
        self.body = self.body._replace(y1=self.body.y1 - height - self.gap)

    def build_layout(self, kind: DocumentKind) -> Layout:
        """Return a layout one unit high, without the regions that overflow the body."""
        regions = [
            region for region in self.regions if region.box.y1 <= self.body.y1 + 1 or region.role == "page_footer"
        ]
        regions.sort(key=lambda region: region.role == "page_footer")
        layout = Layout(self.page.width, self.page.height, tuple(regions), kind)
        return layout.resize(self.page.width / self.page.height, 1)


def sample_invoice_layout(rng: Random) -> Layout:
    [size] = rng.choices(list(_PAGE_SIZES), list(_PAGE_SIZES.values()))
    page = _PageBuilder(size, rng)
    if rng.random() < 0.6:
        page.add_footer()
    page.add_bands(_MASTHEADS)
    if not page.has_role("title") and rng.random() < 0.4:
        page.add_bands({"0 55 title": 2, "25 75 title": 1})
    if not page.has_role("letterhead"):
        page.add_bands({"0 46 letterhead | 54 100 party": 1})
    if not page.has_role("key_values", "form"):
        page.add_bands(_PARTY_AND_REFERENCE_BANDS)
    elif not page.has_role("party"):
        page.add_bands(_PARTY_BANDS)
    if not page.has_role("title"):
        page.add_bands({"0 55 title": 3, "0 55 title / 0 100 paragraph": 2})
    elif rng.random() < 0.22:
        page.add_bands({"0 100 form": 3, "0 100 paragraph": 2})
    free_height = page.body.y1 - page.y - 130
    table_height = max(_MIN_TABLE_HEIGHT, free_height * rng.triangular(0.1, 1.05, 0.55))
    has_second_table = rng.random() < 0.14 and free_height > 170
    if has_second_table:
        table_height = min(table_height, free_height - 80)
    if rng.random() < 0.04:
        page.add_bands({"0 100 paragraph / 0 100 paragraph": 1})
    else:
        page.add_table(table_height, 2)
    page.add_bands(_TOTALS_BANDS)
    if has_second_table:
        page.add_table(rng.uniform(36, 70), page.gap)
    for _ in range(rng.choice((0, 1, 1, 1, 2))):
        page.add_bands(_CLOSING_BANDS)
    return page.build_layout("invoice")


def sample_statement_layout(rng: Random) -> Layout:
    page = _PageBuilder(rng.choice(((612, 792), (595, 842))), rng)
    if rng.random() < 0.85:
        page.add_footer()
    page.add_bands({band: weight for band, weight in _MASTHEADS.items() if "form" not in band and "key" not in band})
    if not page.has_role("title"):
        page.add_bands({"0 60 title": 1})
    page.add_bands(_STATEMENT_SUMMARY_BANDS)
    has_notes = rng.random() < 0.4
    free_height = page.body.y1 - page.y - 70 * has_notes
    page.add_table(max(_MIN_TABLE_HEIGHT, free_height * rng.triangular(0.5, 1, 1)), page.gap)
    if has_notes:
        page.add_bands({"0 100 paragraph": 3, "0 46 paragraph | 54 100 paragraph": 1})
    return page.build_layout("statement")
