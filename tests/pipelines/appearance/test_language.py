from random import Random

import pytest

from pipelines.appearance.language import detect_language
from render.content.invoice import InvoiceSource
from render.content.locale import load_locale
from render.content.locale_files import list_locale_names
from render.content.prose import ProseSource


@pytest.mark.parametrize("name", list_locale_names())
def test_detect_language_recognises_the_prose_and_invoices_of_every_locale(name):
    locale = load_locale(name)
    runs = ProseSource(locale, "report", Random(0)).sample_paragraph(600)
    invoice = InvoiceSource(locale, Random(0))
    captions = [entry.caption for entry in invoice.references + invoice.bank_details]
    assert detect_language(run.text for run in runs) == name[:2]
    assert detect_language([invoice.title, *captions, invoice.payment_terms, *invoice.notes]) == name[:2]


@pytest.mark.parametrize("text", ["", "12 345,00 2021-03-04", "Laskun eräpäivä ja viitenumero", "Total"])
def test_detect_language_returns_none_without_evidence(text):
    assert detect_language(text.split()) is None
