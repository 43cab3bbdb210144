"""Generate labelled pages. Beam's own flags, such as --runner and --direct_num_workers, are accepted too."""

import argparse
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pipelines.cli import (
    JOB_NOT_RUN_MESSAGE,
    Parser,
    parse_non_negative_int,
    parse_positive_int,
    parse_weights,
    run_command,
)
from pipelines.runners import DEFAULT_GPU_TYPE
from render.settings import PAPERS, RenderSettings

if TYPE_CHECKING:
    from generators.request import Request
    from pipelines.generation.settings import GenerateSettings

MAX_PARTIAL_LAYOUTS = 10_000  # they are serialised in the job graph
_SAMPLING_FLAGS = (
    "--sampling",
    "--temperature",
    "--top-k",
    "--top-p",
    "--table-share",
    "--complete",
    "--no-steering",
    "--require",
    "--exactly",
    "--gpu",
)
_RENDERING_FLAGS = (
    "--scan",
    "--locale",
    "--colour",
    "--fonts",
    "--theme",
    "--camera",
    "--catalog",
    "--text",
    "--max-document-pages",
)


def build_parser() -> Parser:
    parser = Parser("pagefoundry generate", __doc__)
    add = parser.add_argument
    add(
        "--model",
        action="append",
        default=[],
        metavar="MODEL[:WEIGHT]",
        help="invoice, invoice-modern, statement, article, report or a model directory; repeat to mix",
    )
    add("--layouts", metavar="CORPUS", help="render these stored layouts instead of sampling a model")
    add(
        "--count",
        type=parse_positive_int,
        help="number of pages; a larger count extends a dataset (default with --layouts: all; otherwise required)",
    )
    parser.add_output("DATASET")
    add("--seed", type=parse_non_negative_int, default=0, help="random seed")
    add(
        "--shard-size",
        type=parse_positive_int,
        metavar="N",
        help="pages in a shard (default: 512, or 128 with --colour or above 150 dpi)",
    )
    parser.add_pairs(
        "--splits", "SPLIT=SHARE", float, "such as train=0.9,validation=0.05,test=0.05 (default: all train)"
    )
    add("--layouts-only", action="store_true", help="write regions and render no pages")
    add("--dry-run", action="store_true", help="estimate CPU time and bytes from a few pages, and write nothing")
    _add_rendering_flags(parser)
    _add_sampling_flags(parser)
    return parser


def _add_rendering_flags(parser: Parser) -> None:
    add = parser.add_argument_group("rendering").add_argument
    add("--dpi", type=parse_positive_int, default=100, help="image resolution")
    add(
        "--scan",
        type=float,
        metavar="SHARE",
        help="share of documents that look scanned (default: the model's)",
    )
    add("--camera", type=float, default=0.0, metavar="SHARE", help="share of documents that look photographed")
    add(
        "--locale",
        action="append",
        default=[],
        metavar="LOCALE[:WEIGHT]",
        help="a shipped locale such as de_DE, a TOML file, or a bilingual pair such as zh_CN+en_US; repeat to mix "
        "(default: the model's, or en_US)",
    )
    add(
        "--theme",
        action="append",
        default=[],
        metavar="THEME[:WEIGHT]",
        help="a shipped theme or a TOML file; repeat to mix (default: the model's mixture)",
    )
    add("--catalog", metavar="FILE.csv", help="your own item descriptions, units and prices")
    add("--text", metavar="FILE", help="your own prose")
    add("--max-document-pages", type=parse_positive_int, default=8, metavar="N", help="1 gives single pages only")
    add("--paper", choices=PAPERS, help="source keeps the sampled aspect ratio (default: the model's or the locale's)")
    add("--colour", "--color", action="switch", help="colour images (default: the model's)")
    add("--fonts", metavar="DIR", help="set text in these TrueType fonts (default: the shipped fonts)")


def _add_sampling_flags(parser: Parser) -> None:
    group = parser.add_argument_group("sampling")
    add = group.add_argument
    add(
        "--sampling",
        choices=("varied", "faithful"),
        default="varied",
        help="varied post-processes layouts, which trains better detectors; faithful keeps the model's samples",
    )
    add("--temperature", type=float, default=1.0, help="softmax temperature")
    add("--top-k", type=parse_non_negative_int, default=0, metavar="K", help="sample the K likeliest values; 0 is all")
    add("--top-p", type=float, default=1.0, metavar="P", help="probability mass of nucleus sampling")
    add("--table-share", type=float, metavar="SHARE", help="share of the pages with a table (default: the model's)")
    add("--complete", metavar="CORPUS", help="start each page from one of these partial layouts")
    add("--no-steering", action="store_true", help="let boxes overlap")
    parser.add_pairs("--require", "LABEL=COUNT", int, "at least these labels or roles on a page, as in table=2", group)
    parser.add_pairs("--exactly", "LABEL=COUNT", int, "these labels or roles and no others", group)
    add(
        "--gpu",
        nargs="?",
        const=DEFAULT_GPU_TYPE,
        metavar="TYPE",
        help=f"sample with CUDA; on Dataflow, request this GPU type, or {DEFAULT_GPU_TYPE} (default: CPU)",
    )


def parse_arguments(argv: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
    """Return the arguments and Beam's flags. Exit if a flag would have no effect."""
    parser = build_parser()
    arguments, beam_flags = parser.parse_with_beam(argv)
    if arguments.layouts:
        parser.reject_flags(arguments, _SAMPLING_FLAGS, "with --layouts")
    if arguments.layouts_only:
        parser.reject_flags(arguments, _RENDERING_FLAGS, "with --layouts-only")
    if arguments.require and arguments.exactly:
        parser.error("give either --require or --exactly")
    return arguments, beam_flags


def _build_request(arguments: argparse.Namespace) -> Request:
    from generators.request import Request
    from pipelines.folders import Stored

    partial_layouts = []
    if arguments.complete:
        partial_layouts = Stored(arguments.complete, "corpus", "dataset").layouts(MAX_PARTIAL_LAYOUTS)
    return Request(
        table_share=arguments.table_share,
        varied=arguments.sampling == "varied",
        temperature=arguments.temperature,
        top_k=arguments.top_k,
        top_p=arguments.top_p,
        labels=dict(arguments.require or arguments.exactly),
        exact=bool(arguments.exactly),
        start=tuple(partial_layouts),
        steer=not arguments.no_steering,
    )


def _build_settings(arguments: argparse.Namespace) -> GenerateSettings:
    render = RenderSettings(
        dpi=arguments.dpi,
        scan=arguments.scan,
        locale=parse_weights(arguments.locale),
        paper=arguments.paper,
        colour=arguments.colour,
        theme=parse_weights(arguments.theme),
        camera=arguments.camera,
    )

    from pipelines.generation.settings import GenerateSettings

    shares = arguments.splits or [("train", 1.0)]
    return GenerateSettings(
        count=arguments.count,
        models=parse_weights(arguments.model),
        layouts=arguments.layouts,
        request=_build_request(arguments),
        render=render,
        fonts=arguments.fonts,
        seed=arguments.seed,
        shard_size=arguments.shard_size,
        splits={name: share for name, share in shares if share},
        layouts_only=arguments.layouts_only,
        gpu=arguments.gpu,
        catalog=arguments.catalog,
        text=arguments.text,
        max_document_pages=arguments.max_document_pages,
    )


def main(argv: Sequence[str] | None = None) -> None:
    start_time = time.monotonic()
    arguments, beam_flags = parse_arguments(argv)

    from pipelines import storage
    from pipelines.storage.output_directory import check_inputs_outside

    storage.configure_object_stores(beam_flags)
    if arguments.complete:  # the settings hold its layouts, not its path
        check_inputs_outside(arguments.output, [arguments.complete])
    settings = _build_settings(arguments)

    from pipelines.stages.generate import estimate, generate

    if arguments.dry_run:
        cost = estimate(settings, beam_flags)
        print(
            f"{cost.pages:,} pages would take about {cost.cpu_hours:,.3g} CPU-hours on this processor and "
            f"{cost.bytes / 1e9:,.3g} GB."
        )
        return
    manifest = generate(settings, arguments.output, overwrite=arguments.overwrite, beam_flags=beam_flags)
    if manifest is None:
        print(JOB_NOT_RUN_MESSAGE.format(arguments.output))
        return
    counts = manifest.counts
    print(
        f"{arguments.output} holds {counts['pages']:,} pages ({counts['pages_with_tables']:,} with tables, "
        f"{counts['bytes'] / 1e6:,.1f} MB) after {time.monotonic() - start_time:.0f} s; "
        f"see {arguments.output.rstrip('/')}/preview.png"
    )


if __name__ == "__main__":
    run_command(main)
