"""TEDS from docling-metrics-table, between HTML and a stored table that the scorer's own code converts."""

import lxml.html
from docling_metrics_table.docling_metrics_table import TableMetric, TableMetricHTMLInputSample, TableMetricKind
from docling_metrics_table.utils.grits import GriTSMetric


def compute_teds(html, table):
    """The scorer's HTML has one `<tbody>` and no `<thead>`, so both sides lose their section tags."""
    cells = [
        {
            "cell_text": cell["text"],
            "row_nums": range(cell["row"], cell["row"] + cell["row_span"]),
            "column_nums": range(cell["column"], cell["column"] + cell["column_span"]),
        }
        for cell in table["cells"]
    ]
    html_a, html_b = map(_remove_sections, (html, GriTSMetric.cells_to_html(cells)))
    sample = TableMetricHTMLInputSample(id="table", html_a=html_a, html_b=html_b)
    return TableMetric([TableMetricKind.TEDS]).evaluate_sample(sample).teds.teds


def _remove_sections(html):
    table = lxml.html.fromstring(html)
    lxml.etree.strip_tags(table, "thead", "tbody")
    return lxml.html.tostring(table, encoding="unicode")
