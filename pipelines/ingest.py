"""Read real pages into a corpus of layouts, graphs and action sequences. Beam's own flags are accepted too."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pipelines.cli import JOB_NOT_RUN_MESSAGE, Parser, parse_names, parse_non_negative_int, run_command

if TYPE_CHECKING:
    from schemas.manifest import Manifest

MAX_LISTED_FILES = 20
_COUNTER_TITLES = {"skipped/": "Files skipped", "pages_left_out/": "Pages left out", "boxes/": "Boxes"}


def build_parser() -> Parser:
    parser = Parser("pagefoundry ingest", __doc__)
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="files, directories, globs or zip archives; formats are detected"
    )
    parser.add_output("CORPUS")
    parser.add_pairs("--rename", "OLD=NEW", str, "rename labels; labels with the same new name are merged")
    parser.add_pairs("--role", "LABEL=ROLE", str, "render a label as this role instead of the one its name suggests")
    parser.add_argument(
        "--drop", type=parse_names, action="extend", default=[], metavar="LABEL,...", help="leave out these labels"
    )
    parser.add_argument(
        "--min-regions", type=parse_non_negative_int, default=0, metavar="N", help="leave out pages with fewer regions"
    )
    parser.add_argument(
        "--max-regions", type=parse_non_negative_int, metavar="N", help="leave out pages with more regions"
    )
    parser.add_argument("--portrait-only", action="store_true", help="leave out landscape pages")
    parser.add_argument(
        "--preview", metavar="FILE", help="draw the regions over the first real pages, in a PNG or JPEG outside CORPUS"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    flags, beam_flags = build_parser().parse_with_beam(argv)

    from pipelines import storage
    from pipelines.readers.normalisation import Filters
    from pipelines.stages.ingest import ingest
    from pipelines.stages.source_preview import check_preview_path, write_source_preview

    filters = Filters(
        rename=dict(flags.rename),
        roles=dict(flags.role),
        drop=tuple(flags.drop),
        min_regions=flags.min_regions,
        max_regions=flags.max_regions,
        portrait_only=flags.portrait_only,
    )
    if flags.preview:
        storage.configure_object_stores(beam_flags)
        flags.preview = check_preview_path(flags.preview, flags.inputs, flags.output, flags.overwrite)
    manifest = ingest(flags.inputs, flags.output, filters, overwrite=flags.overwrite, beam_flags=beam_flags)
    if manifest is None:
        print(JOB_NOT_RUN_MESSAGE.format(flags.output))
        return
    print_warnings(manifest)
    print_summary(manifest, flags.output)
    if flags.preview:
        write_source_preview(flags.preview, flags.inputs, flags.output)
        print(f"{flags.preview} shows the regions over your own pages, so it is as confidential as they are")


def print_warnings(manifest: Manifest) -> None:
    """Print the first skipped files, and whether Tesseract or a language pack is missing, to standard error."""
    from pipelines.readers.ocr_language import MISSING_PACK_COUNTER

    for skipped in manifest.skipped[:MAX_LISTED_FILES]:
        print(f"skipped {skipped['file']!r}: {skipped['reason']}", file=sys.stderr)
    if len(manifest.skipped) > MAX_LISTED_FILES:
        print(f"the manifest lists {len(manifest.skipped) - MAX_LISTED_FILES:,} more skipped files", file=sys.stderr)
    if manifest.settings.get("ocr") == "not installed":
        print("Tesseract is not installed, so any scans have no text statistics", file=sys.stderr)
    for name, count in manifest.counts.items():
        if (pack := name.removeprefix(MISSING_PACK_COUNTER)) != name:
            print(f"Tesseract lacks the language pack {pack}, which {count:,} scanned files need", file=sys.stderr)


def print_summary(manifest: Manifest, output: str) -> None:
    counts = manifest.counts
    preview_path = f"{output.rstrip('/')}/preview.png"
    print(f"{output} holds {counts['pages']:,} pages ({counts['duplicates']:,} duplicates); see {preview_path}")
    labels = [f"{label!r} as {role} {counts[f'regions/{label}']:,}" for label, role in manifest.labels.items()]
    print(f"Labels: {', '.join(labels)}")
    if measured_count := counts.get("measured_pages"):
        print(f"Appearance: measured on {measured_count:,} pages")
    else:
        print("Appearance: not measured, since no page has a readable image or PDF")
    for prefix, title in _COUNTER_TITLES.items():
        parts = [f"{count:,} {name.removeprefix(prefix)}" for name, count in counts.items() if name.startswith(prefix)]
        if parts:
            print(f"{title}: {'; '.join(parts)}")


if __name__ == "__main__":
    run_command(main)
