import re
from importlib import import_module
from random import Random

import pytest
from stdnum.iso7064 import mod_97_10

from render.content.business_wording import load_business_wording
from render.content.invoice import InvoiceSource
from render.content.locale import load_locale
from render.content.locale_files import list_locale_names
from render.content.parties import sample_company_name, sample_identifier, sample_person_name
from schemas.errors import InputError

# Digits only: ranges that regulators reserve for fiction, by locale.
FICTIONAL_PHONES = {
    "en_US": r"1?\d{3}55501\d\d",
    "en_GB": r"(0|44)(2079460|(11[3-7]|1[2-6]1)4960|1632960)\d{3}",
    "de_DE": r"(0|49)(3023125|6990009|4066969|2214710|8999998)\d{3}",
    "fr_FR": r"(0|33)(19900|26191|35301|46571|53649)\d{4}",
}
UNASSIGNED_PHONE = r"(\+\d{1,3} \(?00|\(?000).*"

for_each_locale = pytest.mark.parametrize("locale_name", list_locale_names())
for_each_era = pytest.mark.parametrize("era", ["modern", "archive"])


@for_each_locale
@for_each_era
def test_contact_details_are_fictional(locale_name, era):
    for seed in range(100):
        source = InvoiceSource(load_locale(locale_name), Random(seed), era=era)
        for party in (source.supplier, source.customer):
            for phone in (party.phone, party.fax):
                is_reserved = re.fullmatch(FICTIONAL_PHONES.get(locale_name, "$^"), re.sub(r"\D", "", phone))
                assert is_reserved or re.fullmatch(UNASSIGNED_PHONE, phone)
            expected_pattern = r"[a-z]+@[a-z-]+\.example www\.[a-z-]+\.example" if era == "modern" else " "
            assert re.fullmatch(expected_pattern, f"{party.email} {party.website}")


@for_each_locale
@for_each_era
def test_sample_identifier_fails_its_check_or_is_unassigned(locale_name, era):
    wording = load_business_wording(load_locale(locale_name), era)
    rng = Random(0)
    for key, settings in wording.table["identifiers"].items():
        for _ in range(300 if settings["pattern"] else 0):
            identifier = sample_identifier(wording, key, rng)
            if key == "iban":
                compact = identifier.replace(" ", "")
                assert not mod_97_10.is_valid(compact[4:] + compact[:4])
            elif key == "bic":
                assert identifier[7] == "0"
            elif settings["check"]:
                assert not import_module(f"stdnum.{settings['check']}").is_valid(identifier)
            else:
                assert re.sub(r"\D", "", identifier).startswith("0" if key == "bank_code" else "00")


def test_sample_identifier_refuses_a_pattern_that_is_always_valid():
    identifiers = {"iban": {"pattern": "GB82 WEST 1234 5698 7654 32"}}
    locale = load_locale("custom", {"extends": "en_US", "business": {"identifiers": identifiers}})
    with pytest.raises(InputError, match=r"identifiers\.iban\.pattern yields only valid"):
        sample_identifier(load_business_wording(locale), "iban", Random(0))


@for_each_locale
@pytest.mark.parametrize("sample_name", [sample_company_name, sample_person_name])
def test_names_are_mostly_distinct(locale_name, sample_name):
    rng = Random(0)
    assert len({sample_name(load_locale(locale_name), rng) for _ in range(500)}) >= 450


def test_two_datasets_rarely_share_a_customer_or_invoice_number():
    datasets = [
        [InvoiceSource(load_locale("en_US"), Random(seed + start)) for seed in range(500)] for start in (0, 500)
    ]
    for get_value in (lambda source: source.customer.name, lambda source: source.references[0].text):
        first, second = ({get_value(source) for source in dataset} for dataset in datasets)
        assert len(first & second) <= 10
