"""Fictional people, companies, addresses, and phone, tax and bank numbers."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from random import Random
from typing import Literal, NamedTuple

from render.content.business_wording import BusinessWording, load_business_wording, sample_element
from render.content.locale import Locale
from render.content.records import FieldValue
from schemas.errors import InputError

PartyRole = Literal["supplier", "customer", "bank", "consignee"]

MAX_IDENTIFIER_ATTEMPT_COUNT = 50
_DOMAIN_WORD = re.compile("[a-z]{3,}")
_DOMAIN_SYLLABLES = "al an da el ha ka lin ma mi na no ra ri sa shi ta to ya".split()
_MAILBOXES = ("info", "info", "office", "mail", "contact")


class Party(NamedTuple):
    """`person` is a company's contact, and empty for an individual. `email` and `website` are empty in archives."""

    name: str
    address_lines: tuple[str, ...]
    person: str
    phone: str
    fax: str
    email: str
    website: str
    role: PartyRole = "supplier"

    @property
    def name_field(self) -> FieldValue | None:
        if self.role == "consignee":
            return None
        return FieldValue("customer_name" if self.role == "customer" else "supplier_name", self.name, self.name)

    @property
    def address_field(self) -> FieldValue | None:
        """One field over all of `address_lines`."""
        if self.role == "consignee":
            return None
        name = "customer_address" if self.role == "customer" else "supplier_address"
        return FieldValue(name, " ".join(self.address_lines), ", ".join(self.address_lines))


def sample_person_name(locale: Locale, rng: Random) -> str:
    return load_business_wording(locale).sample_text("words.person", rng)


def sample_surname(locale: Locale, rng: Random) -> str:
    return load_business_wording(locale).sample_text("words.family_name", rng)


def sample_company_name(locale: Locale, rng: Random) -> str:
    return load_business_wording(locale).sample_text("words.company", rng)


def sample_city(locale: Locale, rng: Random) -> str:
    return sample_location(load_business_wording(locale), rng)["city"]


def sample_location(wording: BusinessWording, rng: Random) -> dict[str, str]:
    """Return a `city` with its `region` and a `postcode` in it."""
    entry = wording.sample_text("cities", rng)
    if entry.count(":") != 2:
        raise InputError(f"locale {wording.locale.name}: business.cities has {entry!r}, expected city:region:postcode")
    city, region, postcode = entry.split(":")
    return {"city": city, "region": region, "postcode": postcode}


def sample_address(wording: BusinessWording, rng: Random, is_company: bool = True) -> tuple[str, ...]:
    """Return the lines of a postal address, in the locale's order. Individuals have the locale's first template."""
    templates = wording.get_terms("address")
    template = sample_element(templates, rng) if is_company else templates[0]
    return tuple(wording.expand_template(template, rng, sample_location(wording, rng)).split(";"))


def build_party(wording: BusinessWording, name: str, role: PartyRole, rng: Random, is_company: bool = True) -> Party:
    """Return the party called `name`, with a sampled address and contact details."""
    email = website = ""
    if wording.era == "modern":
        domain = _build_domain(name, rng)
        email = f"{sample_element(_MAILBOXES, rng)}@{domain}"
        website = f"www.{domain}"
    phone_template = sample_element(wording.get_terms("phone"), rng)
    return Party(
        name=name,
        address_lines=sample_address(wording, rng, is_company),
        person=wording.sample_text("words.person", rng) if is_company else "",
        phone=wording.expand_template(phone_template, rng),
        fax=wording.expand_template(phone_template, rng),
        email=email,
        website=website,
        role=role,
    )


def sample_identifier(wording: BusinessWording, key: str, rng: Random) -> str:
    """Return a number of `identifiers.key` that fails its check, or an empty string if the locale has no pattern.

    Raises:
        InputError: the pattern yields only valid numbers, or its check is no module of python-stdnum.
    """
    check = wording.table["identifiers"][key]["check"]
    for _ in range(MAX_IDENTIFIER_ATTEMPT_COUNT):
        identifier = wording.sample_text(f"identifiers.{key}.pattern", rng)
        if not identifier or not check or not _load_validator(check)(identifier):
            return identifier
    raise InputError(f"locale {wording.locale.name}: business.identifiers.{key}.pattern yields only valid numbers")


@cache
def _load_validator(check: str) -> Callable[[str], bool]:
    try:
        is_valid = import_module(f"stdnum.{check}").is_valid
    except (ImportError, AttributeError) as error:
        raise InputError(f"business.identifiers: check {check!r} is not a number format of python-stdnum") from error
    # An IBAN must fail the international checksum, whatever its national check says.
    return partial(is_valid, check_country=False) if check == "iban" else is_valid


def _build_domain(name: str, rng: Random) -> str:
    """Derive a host under the reserved top-level domain from `name`, or invent one if it has no Latin letters."""
    ascii_name = unicodedata.normalize("NFKD", name.casefold().replace("ł", "l")).encode("ascii", "ignore").decode()
    words = _DOMAIN_WORD.findall(ascii_name)[:2]
    if not words:
        words = ["".join(rng.choices(_DOMAIN_SYLLABLES, k=3))]
    return sample_element(("", "-"), rng).join(words[: 1 if len(words[0]) > 8 else 2]) + ".example"
