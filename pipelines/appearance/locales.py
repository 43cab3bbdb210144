"""Assigns a shipped locale to each measured document of a corpus."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle

from pipelines.appearance.language import SCRIPTS_BY_LANGUAGE
from render.content.locale_files import list_locale_names
from schemas.appearance import PageAppearance

_MIN_LANGUAGE_COUNT = 2  # documents; one outlier in a small sample must not stand for many documents
_MIN_SCRIPT_SHARE = 0.05  # of the documents; a rarer script that only pixels suggest is probably an error


def assign_locales(
    documents: Sequence[Sequence[PageAppearance]], base_locales: Mapping[str, float], paper: str
) -> list[str]:
    """Return one locale a document. Documents of unknown language take turns at the known ones of their script.

    English is `en_GB` on A4 `paper` and otherwise `en_US`. `base_locales` apply where no Latin language is known.
    """
    locales = {name.partition("_")[0]: name for name in list_locale_names()}
    locales["en"] = "en_GB" if paper == "a4" else "en_US"
    languages = [_find_commonest([page.language for page in pages if page.language in locales]) for pages in documents]
    scripts = [_find_commonest([page.script for page in pages]) or "Latn" for pages in documents]
    candidates = defaultdict(list)
    language_counts = Counter(filter(None, languages))
    min_count = min(_MIN_LANGUAGE_COUNT, max(language_counts.values(), default=0))
    for language in filter(None, languages):
        if language_counts[language] >= min_count:
            candidates[SCRIPTS_BY_LANGUAGE.get(language, "Latn")].append(locales[language])
    script_counts = Counter(scripts)
    for language, script in SCRIPTS_BY_LANGUAGE.items():
        if (
            script not in candidates
            and language in locales
            and script_counts[script] >= _MIN_SCRIPT_SHARE * len(scripts)
        ):
            candidates[script] = [locales[language]]
    candidates.setdefault("Latn", list(base_locales) or [locales["en"]])
    turns = {script: cycle(names) for script, names in candidates.items()}
    return [
        locales[language] if language else next(turns.get(script, turns["Latn"]))
        for language, script in zip(languages, scripts, strict=True)
    ]


def _find_commonest[Value](values: Sequence[Value | None]) -> Value | None:
    counts = Counter(value for value in values if value is not None)
    return max(counts, key=counts.__getitem__, default=None)
