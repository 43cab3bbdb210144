"""A locale's grammar for one domain, with the numbers and names that its rules may refer to."""

import datetime
from collections.abc import Callable
from functools import cache
from random import Random

from render.content.data_files import read_data_file
from render.content.document_facts import DocumentFacts
from render.content.grammar import RuleExpander, Rules, compile_rules
from render.content.locale import Locale
from render.content.parties import sample_city, sample_company_name, sample_surname

START_RULES = ("sentence", "heading", "title", "item", "footnote", "introduction", "publication", "topic", "action")
BUILT_IN_NAMES = frozenset(
    "index count number section decimal low high percent p "
    "company other_company surname city currency year last_year year_end date".split()
)
_POOL_SIZE = 64


def list_domains() -> tuple[str, ...]:
    return tuple(read_data_file("prose")["layers"])


@cache
def compile_domain_rules(locale: Locale, domain: str) -> Rules:
    layer_names = [*read_data_file("prose")["layers"][domain], domain]
    layers = [locale.data["prose"][name] for name in layer_names]
    return compile_rules(layers) | _build_number_rules(locale)


@cache
def _build_number_rules(locale: Locale) -> dict[str, tuple[str, ...]]:
    """Format pools of numbers once. `count` is 5 to 20 and `number` ends in 0, so neither changes a noun's plural."""
    rng = Random(0)

    def format_decimals(low: float, high: float) -> tuple[str, ...]:
        return tuple(locale.format_number(rng.uniform(low, high), 1) for _ in range(_POOL_SIZE))

    return {
        "index": tuple(map(str, range(1, 5))),
        "count": tuple(map(str, range(5, 21))),
        "number": tuple(map(str, range(40, 700, 10))),
        "section": tuple(f"{chapter}.{section}" for chapter in range(2, 9) for section in range(1, 6)),
        "decimal": format_decimals(2, 90),
        "low": format_decimals(52, 70),
        "high": format_decimals(71, 96),
        "percent": tuple(locale.format_percent(rng.uniform(2, 38), 1) for _ in range(_POOL_SIZE)),
        "p": (locale.format_number(0.05, 2), locale.format_number(0.01, 2), locale.format_number(0.001, 3)),
    }


def build_variables(locale: Locale, facts: DocumentFacts, rng: Random) -> dict[str, Callable[[], str]]:
    """Return the placeholders whose values depend on the document."""
    year_end = facts.year_end
    return {
        "company": lambda: facts.organisation,
        "other_company": lambda: sample_company_name(locale, rng),
        "surname": lambda: sample_surname(locale, rng),
        "city": lambda: sample_city(locale, rng),
        "currency": lambda: locale.currency_symbol,
        "year": lambda: str(year_end.year),
        "last_year": lambda: str(year_end.year - 1),
        "year_end": lambda: locale.format_date(year_end, "long"),
        "date": lambda: locale.format_date(year_end - datetime.timedelta(rng.randrange(365)), "long"),
    }


def build_expander(locale: Locale, facts: DocumentFacts, rng: Random) -> RuleExpander:
    return RuleExpander(compile_domain_rules(locale, facts.domain), build_variables(locale, facts, rng), rng)
