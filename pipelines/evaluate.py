"""Score layouts and graphs against real ones, test whether a dataset helps a detector, or write a report on it."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pipelines.cli import Parser, parse_names, parse_non_negative_int, parse_positive_int, run_command
from pipelines.downstream.arms import ARMS, DEFAULT_ARMS
from pipelines.runners import supervision
from schemas.errors import InputError

if TYPE_CHECKING:
    from schemas.layout import Layout

Scores = dict[str, dict[str, float]]
DEFAULT_FID_STEPS = 400
_BASELINE_ROWS = ("real", "random")
_INPUT_ARGUMENTS = ("dataset", "corpus", "real", "train", "test", "backbone")
_DEVICE_HELP = "auto (CUDA when present), cpu, cuda, ..."


class _ComparedLayouts(NamedTuple):
    """`generated` holds each dataset's layouts by row name."""

    generated: dict[str, list[Layout]]
    real: list[Layout]
    train: list[Layout] | None


def build_parser() -> Parser:
    parser = Parser("pagefoundry evaluate", __doc__)
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, subcommand in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=subcommand.summary, description=subcommand.summary)
        subcommand.add_flags(subparser)
        subparser.add_argument("--overwrite", action="store_true", help="replace output files that exist")
    return parser


def _add_score_flags(parser: Parser) -> None:
    parser.add_argument("--seed", type=parse_non_negative_int, default=0, help="random seed")
    parser.add_argument("--output", metavar="JSON", help="also write the scores to this file")


def _add_comparison_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("datasets", nargs="+", metavar="DATASET", help="best generated with --sampling faithful --layouts-only")
    add("--real", required=True, metavar="CORPUS", help="real pages that the model was not trained on")
    add("--train", metavar="CORPUS", help="the model's training pages, for novelty and the real-against-real row")
    _add_score_flags(parser)


def _add_layout_flags(parser: Parser) -> None:
    _add_comparison_flags(parser)
    add = parser.add_argument
    add(
        "--fid",
        nargs="?",
        type=parse_positive_int,
        const=DEFAULT_FID_STEPS,
        default=0,
        metavar="STEPS",
        help=f"add FID, training its feature extractor for STEPS or {DEFAULT_FID_STEPS} steps (default: off)",
    )
    add("--fid-size", type=parse_positive_int, default=256, metavar="PIXELS", help="input size of the FID extractor")
    add("--device", default="auto", help=_DEVICE_HELP)


def _add_graph_flags(parser: Parser) -> None:
    _add_comparison_flags(parser)
    parser.add_argument("--picture", metavar="PNG", help="draw real graphs above those of the first dataset")


def _add_detector_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("datasets", nargs="*", metavar="DATASET", help="synthetic training pages")
    add("--real", metavar="COCO", help="real training pages")
    add("--test", required=True, metavar="COCO", help="real pages to score on")
    optional_arms = ", ".join(arm for arm in ARMS if arm not in DEFAULT_ARMS)
    add(
        "--arms",
        type=parse_names,
        action="extend",
        default=[],
        metavar="ARM,...",
        help=f"training schedules to compare, of {', '.join(ARMS)} (default: all but {optional_arms})",
    )
    add("--steps", type=parse_positive_int, default=900, help="training steps in each arm")
    add(
        "--backbone",
        default="imagenet",
        help="imagenet (15 MB, downloaded once from huggingface.co), none, or a safetensors file",
    )
    add("--device", default="auto", help=_DEVICE_HELP)
    _add_score_flags(parser)


def _add_coverage_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("dataset", metavar="DATASET", help="a directory that generate wrote")
    add(
        "--real",
        dest="real_inputs",
        nargs="+",
        required=True,
        metavar="INPUT",
        help="real pages: PDFs, images, directories, archives, or annotation files beside their images",
    )
    add("--pages", type=parse_positive_int, default=300, help="the most real pages to compare")
    add("--picture", metavar="PNG", help="draw the least covered real pages, each left of its nearest generated page")
    _add_score_flags(parser)


def _add_report_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("dataset", metavar="DATASET", help="a directory that generate wrote")
    add("--corpus", "--real", metavar="CORPUS", help="show these real pages' statistics beside the dataset's")
    add("--pages", type=parse_positive_int, default=24, help="number of pages to show")
    add("--output", required=True, metavar="HTML", help="the file to write")


def format_table(scores: Scores) -> str:
    """Return aligned text with a row for each key of `scores`. A missing score is blank."""
    columns = list(dict.fromkeys(column for row in scores.values() for column in row))
    rows = [["", *columns]]
    for name, row in scores.items():
        rows.append([name, *(_format_score(row.get(column)) for column in columns)])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = []
    for name, *cells in rows:
        aligned_cells = map(str.rjust, cells, widths[1:], strict=True)
        lines.append("  ".join([name.ljust(widths[0]), *aligned_cells]).rstrip())
    return "\n".join(lines)


def _format_score(score: float | None) -> str:
    if score is None:
        return ""
    return str(score) if isinstance(score, int) else f"{score:.3g}"


def _write_output(path: str, data: bytes) -> None:
    from pipelines import storage

    storage.write_bytes(storage.resolve_path(path), data)


def _report_scores(scores: Scores, output: str | None) -> None:
    print(format_table(scores))
    if output:
        _write_output(output, json.dumps(scores, indent=2).encode())


def _read_compared_layouts(arguments: argparse.Namespace) -> _ComparedLayouts:
    from pipelines.folders import Stored

    generated = {}
    for path in arguments.datasets:
        row_name = f"./{path}" if path in _BASELINE_ROWS else path
        generated[row_name] = Stored(path, "dataset", "corpus").layouts()
    real = Stored(arguments.real, "corpus", "dataset").layouts()
    train = Stored(arguments.train, "corpus").layouts() if arguments.train else None
    return _ComparedLayouts(generated, real, train)


def _evaluate_layouts(arguments: argparse.Namespace) -> None:
    from pipelines.stages.evaluate import score_layouts

    scores = score_layouts(
        *_read_compared_layouts(arguments),
        fid_steps=arguments.fid,
        fid_size=arguments.fid_size,
        seed=arguments.seed,
        device=arguments.device,
    )
    _report_scores(scores, arguments.output)


def _evaluate_graphs(arguments: argparse.Namespace) -> None:
    from pipelines.stages.evaluate import draw_graph_comparison, score_graphs

    layouts = _read_compared_layouts(arguments)
    _report_scores(score_graphs(*layouts, arguments.seed), arguments.output)
    if arguments.picture:
        first_dataset = next(iter(layouts.generated.values()))
        _write_output(arguments.picture, draw_graph_comparison(first_dataset, layouts.real))


def _evaluate_detector(arguments: argparse.Namespace) -> None:
    from pipelines.downstream.trial import Trial, run_trial

    trial = Trial(
        test=arguments.test,
        datasets=tuple(arguments.datasets),
        real=arguments.real,
        arms=tuple(arguments.arms),
        steps=arguments.steps,
        seed=arguments.seed,
        backbone=arguments.backbone,
        device=arguments.device,
    )
    _report_scores(run_trial(trial, partial(print, file=sys.stderr)), arguments.output)


def _evaluate_coverage(arguments: argparse.Namespace) -> None:
    from pipelines.downstream.coverage import GENERATED_PAGES_PER_REAL_PAGE, measure_coverage
    from pipelines.downstream.coverage_pages import read_dataset_pages, read_real_pages

    generated = read_dataset_pages(arguments.dataset, GENERATED_PAGES_PER_REAL_PAGE * arguments.pages)
    real = read_real_pages(arguments.real_inputs, arguments.pages, arguments.seed)
    for skipped in real.skipped:
        print(f"skipped {skipped.file!r}: {skipped.reason}", file=sys.stderr)
    coverage = measure_coverage(real, generated)
    _report_scores(coverage.scores, arguments.output)
    if arguments.picture:
        _write_output(arguments.picture, coverage.picture)
    else:
        print("--picture FILE.png shows the least covered real pages.", file=sys.stderr)


def _write_report(arguments: argparse.Namespace) -> None:
    from pipelines.downstream.report import build_report

    _write_output(arguments.output, build_report(arguments.dataset, arguments.corpus, arguments.pages).encode())
    print(f"Wrote {arguments.output}")


class _Subcommand(NamedTuple):
    summary: str
    add_flags: Callable[[Parser], None]
    run: Callable[[argparse.Namespace], None]


_SUBCOMMANDS = {
    "layouts": _Subcommand(
        "Max IoU, Alignment, Overlap, action rates, novelty and FID", _add_layout_flags, _evaluate_layouts
    ),
    "graphs": _Subcommand(
        "degree, clustering and orbit MMD of the visibility graphs", _add_graph_flags, _evaluate_graphs
    ),
    "detector": _Subcommand(
        "train a table detector with and without the dataset, and score it on real pages",
        _add_detector_flags,
        _evaluate_detector,
    ),
    "coverage": _Subcommand(
        "how many real pages have a look-alike in the dataset", _add_coverage_flags, _evaluate_coverage
    ),
    "report": _Subcommand("one HTML file with pages, label overlays and statistics", _add_report_flags, _write_report),
}


def parse_arguments(argv: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
    """Return the arguments and the storage flags. Exit if a flag would have no effect."""
    parser = build_parser()
    arguments, storage_flags = parser.parse_with_storage(argv)
    if arguments.command == "layouts" and not arguments.fid:
        parser.reject_flags(arguments, ["--fid-size", "--device"], "without --fid")
    if arguments.command == "detector" and arguments.arms and set(arguments.arms) <= ARMS.keys():
        sources = {source for arm in arguments.arms for phase in ARMS[arm] for source in phase.sources}
        if "real" not in sources:
            parser.reject_flags(arguments, ["--real"], "with these --arms")
        if "synthetic" not in sources and arguments.datasets:
            parser.error("DATASET has no effect with these --arms; remove it")
    if not _list_given_paths(arguments, ("output", "picture")):
        parser.reject_flags(arguments, ["--overwrite"], "without an output file")
    return arguments, storage_flags


def _list_given_paths(arguments: argparse.Namespace, names: Iterable[str]) -> list[str]:
    return [path for name in names if (path := getattr(arguments, name, None))]


def _check_outputs(arguments: argparse.Namespace) -> None:
    from pipelines.storage.output_file import check_output_file

    input_paths = [*getattr(arguments, "datasets", []), *_list_given_paths(arguments, _INPUT_ARGUMENTS)]
    if arguments.command == "coverage" and arguments.picture:  # only an image can be one of the real pages
        from pipelines.readers.page_images import list_image_files

        input_paths += {entry.path for entry in list_image_files(arguments.real_inputs).entries}
    input_paths += getattr(arguments, "real_inputs", [])
    output_paths = [
        check_output_file(path, arguments.overwrite, input_paths)
        for path in _list_given_paths(arguments, ("output", "picture"))
    ]
    if len(set(output_paths)) < len(output_paths):
        raise InputError(f"--output and --picture both name {arguments.output}")


def main(argv: Sequence[str] | None = None) -> None:
    arguments, storage_flags = parse_arguments(argv)
    supervision.set_interrupt_hint("the same command starts from the beginning")

    from pipelines import storage

    storage.configure_object_stores(storage_flags)
    _check_outputs(arguments)
    _SUBCOMMANDS[arguments.command].run(arguments)


if __name__ == "__main__":
    run_command(main)
