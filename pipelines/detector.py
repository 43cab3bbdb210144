"""Train a table detector, run it on real pages, or export it to ONNX."""

import argparse
import sys
from collections.abc import Sequence

from pipelines.cli import (
    JOB_NOT_RUN_MESSAGE,
    Parser,
    parse_names,
    parse_non_negative_int,
    parse_positive_int,
    parse_weights,
    run_command,
)
from pipelines.downstream.detection.config import DEFAULT_MINUTES, DEFAULT_THRESHOLD, SHIPPED_DETECTOR
from schemas.errors import InputError

_DETECTOR_METAVAR = f"{SHIPPED_DETECTOR}|DETECTOR"
_MAX_LISTED_FILES = 20


def build_parser() -> Parser:
    parser = Parser("pagefoundry detector", __doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    _add_train_flags(commands.add_parser("train", help="train a detector, or adapt one to real pages"))
    _add_predict_flags(commands.add_parser("predict", help="detect tables in PDFs and images; takes Beam's flags"))
    export = commands.add_parser("export", help="write a detector as an ONNX file")
    export.add_argument("detector", metavar=_DETECTOR_METAVAR, help="the shipped detector or a detector directory")
    export.add_argument("--output", required=True, metavar="FILE.onnx", help="the file to write")
    export.add_argument("--overwrite", action="store_true", help="replace the file if it exists")
    return parser


def _add_train_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("datasets", nargs="*", metavar="DATASET", help="directories that generate wrote")
    parser.add_output("DETECTOR")
    add(
        "--generate",
        action="append",
        default=[],
        metavar="MODEL[:WEIGHT]",
        help="render pages of this layout model while training; repeat to mix",
    )
    add("--real", metavar="COCO", help="real pages, which get an equal share of each batch")
    add("--from", dest="base", metavar=_DETECTOR_METAVAR, help="fine-tune this detector")
    add("--minutes", type=float, metavar="M", help=f"time limit (default: {DEFAULT_MINUTES:g}, or none with --steps)")
    add("--steps", type=parse_positive_int, metavar="N", help="step limit")
    add("--batch-size", type=parse_positive_int, metavar="N", help="pages a step (default: 4 on a CPU, 64 on a GPU)")
    add("--totals-in-table", action="store_true", help="synthetic tables take in their totals, as your real boxes do")
    add("--backbone", default="imagenet", help="imagenet (downloaded once from huggingface.co), none, or a file")
    add("--device", default="auto", help="auto (CUDA when present), cpu, cuda, ...")
    add("--seed", type=parse_non_negative_int, default=0, help="the random seed")


def _add_predict_flags(parser: Parser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="PDFs, images, directories, globs or zip archives")
    parser.add_output("DIR")
    add("--model", default=SHIPPED_DETECTOR, metavar=_DETECTOR_METAVAR, help="the detector to run")
    add("--threshold", type=float, default=DEFAULT_THRESHOLD, metavar="T", help="the lowest score to keep, 0 to 1")
    add("--totals-in-table", action="store_true", help="a table's box takes in the totals that adjoin it")
    add(
        "--classes",
        type=parse_names,
        action="extend",
        default=[],
        metavar="ROLE,...",
        help="the roles to detect, or all (default: table)",
    )


def _train(arguments: argparse.Namespace, storage_flags: Sequence[str]) -> None:
    from pipelines.stages.detector_training import DetectorRecipe, train_detector
    from pipelines.torch_dataset import GenerateSettings

    recipe = DetectorRecipe(
        datasets=tuple(arguments.datasets),
        generate=GenerateSettings(models=parse_weights(arguments.generate)) if arguments.generate else None,
        real=arguments.real,
        base=arguments.base,
        minutes=arguments.minutes,
        steps=arguments.steps,
        batch_size=arguments.batch_size,
        totals_in_table=arguments.totals_in_table,
        backbone=arguments.backbone,
        device=arguments.device,
        seed=arguments.seed,
    )
    report = train_detector(
        recipe, arguments.output, overwrite=arguments.overwrite, storage_flags=storage_flags
    ).training
    print(f"{arguments.output} was trained for {report['steps']:,} steps of {report['batch_size']} pages.")
    if validation := report.get("validation"):
        start = f", from {validation['initial_AP']:.1f} before training" if "initial_AP" in validation else ""
        print(f"Table AP on {validation['pages']} held-out {validation['source']} pages: {validation['AP']:.1f}{start}")


def _predict(arguments: argparse.Namespace, beam_flags: Sequence[str]) -> None:
    from pipelines.stages.predict import PredictSettings, predict

    classes = tuple(arguments.classes or ["table"])
    settings = PredictSettings(arguments.model, arguments.threshold, arguments.totals_in_table, classes)
    manifest = predict(
        arguments.inputs, arguments.output, settings, overwrite=arguments.overwrite, beam_flags=beam_flags
    )
    if manifest is None:
        print(JOB_NOT_RUN_MESSAGE.format(arguments.output))
        return
    for skipped in manifest.skipped[:_MAX_LISTED_FILES]:
        print(f"skipped {skipped['file']!r}: {skipped['reason']}", file=sys.stderr)
    directory, counts = arguments.output.rstrip("/"), manifest.counts
    print(
        f"{directory}/predictions.json holds {counts.get('regions/table', 0):,} tables on {counts['pages']:,} pages "
        f"({len(manifest.skipped):,} files skipped); see {directory}/preview.png"
    )


def _export(arguments: argparse.Namespace, storage_flags: Sequence[str]) -> None:
    from pipelines import storage
    from pipelines.downstream.detection.onnx_export import export_onnx
    from pipelines.storage.output_file import check_output_file

    storage.configure_object_stores(storage_flags)
    if not arguments.output.lower().endswith(".onnx"):
        raise InputError(f"--output must end in .onnx; got {arguments.output}")
    path = check_output_file(arguments.output, arguments.overwrite)
    storage.write_bytes(path, export_onnx(arguments.detector))
    print(f"Wrote {arguments.output}")


def main(argv: Sequence[str] | None = None) -> None:
    parser = build_parser()
    arguments, beam_flags = parser.parse_with_beam(argv)
    if arguments.command != "predict":
        parser.parse_with_storage(argv)
    if arguments.command == "train" and arguments.base:
        parser.reject_flags(arguments, ["--backbone"], "with --from")
    {"train": _train, "predict": _predict, "export": _export}[arguments.command](arguments, beam_flags)


if __name__ == "__main__":
    run_command(main)
