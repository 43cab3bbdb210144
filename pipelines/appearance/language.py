"""Detects a page's language from its script and its most frequent words."""

from collections import Counter
from collections.abc import Iterable

import regex

from schemas.appearance import Language, Script

_MIN_SCRIPT_LETTER_COUNT = 12
_MIN_NON_LATIN_SHARE = 0.2  # of the letters; pages in other scripts also have Latin codes and translations
_MIN_KANA_SHARE = 0.1  # of the Han and kana characters
_MIN_SCORE = 2.5  # a distinct word counts 1, divided by the number of languages that have it
_MIN_SCORE_RATIO = 1.3  # to the second language

SCRIPTS_BY_LANGUAGE: dict[Language, Script] = {
    "ru": "Cyrl",
    "zh": "Hani",
    "ja": "Hani",
    "ar": "Arab",
    "he": "Hebr",
    "hi": "Deva",
}
_LETTER_PATTERNS: dict[Language, regex.Pattern[str]] = {
    "ru": regex.compile(r"\p{Cyrillic}"),
    "zh": regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]"),
    "ar": regex.compile(r"\p{Arabic}"),
    "he": regex.compile(r"\p{Hebrew}"),
    "hi": regex.compile(r"\p{Devanagari}"),
}
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_WORD = regex.compile(r"\p{L}+")
# Function words, and the captions of business documents, which have few sentences.
_WORDS: dict[Language, str] = {
    "en": "the of and to in for is with by on at from this that are be or as your you we our please thank invoice "
    "date amount due total description quantity price number payment tax bill page account balance year",
    "de": "der die das und von mit für ist den dem des im in zu zum zur auf wir sie ihre bitte nicht bis vom bei "
    "rechnung datum betrag summe menge preis nummer seite netto brutto mwst ust steuer straße gesamt",
    "fr": "le la les de des du et en un une pour par sur au aux est dans que vous nous votre avec facture date "
    "montant total quantité prix numéro paiement tva ht ttc page désignation description échéance",
    "es": "el la los las de del y en un una para por con que es se su al factura fecha importe total cantidad "
    "precio número pago iva página descripción cliente",
    "it": "il la le gli di del della dei delle e in un una per con che è sono al alla fattura data importo totale "
    "quantità prezzo numero pagamento iva pagina descrizione cliente",
    "pt": "os as de do da dos das e em um uma para por com que não ao na fatura nota data valor total quantidade "
    "preço número pagamento página descrição cliente",
    "nl": "de het een van en in voor met op te is zijn wij uw aan bij niet dat factuur datum bedrag totaal aantal "
    "prijs nummer betaling btw pagina omschrijving",
    "pl": "na do nie się jest oraz od dla że przez po za faktura data kwota razem ilość cena numer płatności "
    "netto brutto strona nazwa sprzedawca nabywca wartość",
}
_VOCABULARIES = {language: frozenset(words.split()) for language, words in _WORDS.items()}
_LANGUAGE_COUNTS = Counter(word for vocabulary in _VOCABULARIES.values() for word in vocabulary)


def detect_language(words: Iterable[str]) -> Language | None:
    """Return the ISO 639-1 code of the language of `words`, or None if they are too few or in another language.

    A script other than Latin stands for its one supported language, so Ukrainian is reported as `ru`.
    """
    text = " ".join(words).lower()
    tokens = _WORD.findall(text)
    letter_counts = {language: len(pattern.findall(text)) for language, pattern in _LETTER_PATTERNS.items()}
    language = max(letter_counts, key=letter_counts.__getitem__)
    letter_count = letter_counts[language]
    if letter_count >= max(_MIN_SCRIPT_LETTER_COUNT, _MIN_NON_LATIN_SHARE * sum(map(len, tokens))):
        return "ja" if len(_KANA.findall(text)) >= _MIN_KANA_SHARE * letter_count else language
    scores = {
        language: sum(1 / _LANGUAGE_COUNTS[word] for word in sorted(vocabulary.intersection(tokens)))
        for language, vocabulary in _VOCABULARIES.items()
    }
    language, runner_up = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    return language if scores[language] >= max(_MIN_SCORE, _MIN_SCORE_RATIO * scores[runner_up]) else None
