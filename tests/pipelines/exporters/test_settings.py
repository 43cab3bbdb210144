import pytest

from pipelines.exporters.settings import ExportSettings
from schemas.errors import InputError


@pytest.mark.parametrize(
    ("format_name", "options", "flag"),
    [
        ("markdown", {"classes": ("table",)}, "--classes"),
        ("donut", {"by": "label"}, "--by"),
        ("pubtabnet", {"classes": ("figure",)}, "--classes"),
        ("layoutlm", {"boxes": "ink"}, "--boxes"),
        ("pubtables", {"boxes": "oriented"}, "--boxes"),
        ("coco", {"boxes": "ink", "classes": ("table_cell",)}, "--boxes"),
        ("docling", {"totals_in_table": True}, "--totals-in-table"),
        ("pubtabnet", {"totals_in_table": True}, "--totals-in-table"),
    ],
)
def test_export_settings_refuses_a_flag_that_the_format_would_ignore(format_name, options, flag):
    with pytest.raises(InputError, match=f"remove .*{flag}"):
        ExportSettings(format_name, **options)
