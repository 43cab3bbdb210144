"""What the prose, tables and charts of one document agree on."""

import datetime
from random import Random
from typing import NamedTuple

from render.content.data_files import read_data_file
from render.content.locale import Locale
from render.content.parties import sample_company_name
from render.content.weighted_choice import sample_weighted_key

_YEAR_RANGE = (2005, 2025)
_YEAR_ENDS = ((12, 31), (12, 31), (12, 31), (3, 31), (6, 30), (9, 30))  # month, day
_AMOUNT_FORMATS = (("thousands", 0), ("thousands", 0), ("thousands", 0), ("millions", 0), ("millions", 1))
_SCALE_EXPONENTS = {"thousands": (2.8, 5.3), "millions": (1.3, 3.4)}


class DocumentFacts(NamedTuple):
    """`amount_scale` is one percent of revenue, in the unit that the label `amount_unit` names."""

    domain: str
    organisation: str
    year_end: datetime.date
    amount_unit: str
    amount_decimals: int
    amount_scale: float
    has_negative_parentheses: bool


def sample_document_facts(locale: Locale, kind: str, rng: Random, domain: str | None = None) -> DocumentFacts:
    amount_unit, amount_decimals = rng.choice(_AMOUNT_FORMATS)
    return DocumentFacts(
        domain=domain or sample_weighted_key(read_data_file("prose")["domain_weights"][kind], rng),
        organisation=sample_company_name(locale, rng),
        year_end=datetime.date(rng.randint(*_YEAR_RANGE), *rng.choice(_YEAR_ENDS)),
        amount_unit=amount_unit,
        amount_decimals=amount_decimals,
        amount_scale=10 ** rng.uniform(*_SCALE_EXPONENTS[amount_unit]),
        has_negative_parentheses=locale.sample_term("tables.negative_styles", rng) == "parentheses",
    )
