"""Write a dataset in another tool's format. Beam's own flags are accepted too."""

from collections.abc import Sequence

from pipelines.cli import JOB_NOT_RUN_MESSAGE, Parser, parse_names, run_command
from pipelines.exporters.registry import BOX_KINDS, CELL_CLASS, EXPORTERS
from pipelines.exporters.settings import ExportSettings
from schemas.manifest import Manifest


def build_parser() -> Parser:
    parser = Parser("pagefoundry export", __doc__)
    add = parser.add_argument
    add("dataset", metavar="DATASET", help="a directory that generate wrote")
    add("--format", required=True, choices=tuple(EXPORTERS), help="the format to write")
    parser.add_output("DIR")
    add("--by", choices=("role", "label"), default="role", help="name classes by role, or by the source's own labels")
    add(
        "--classes",
        type=parse_names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help=f"keep only these classes, such as table; {CELL_CLASS} adds the cells (default: all regions)",
    )
    add(
        "--boxes",
        choices=BOX_KINDS,
        default="frame",
        help="frame is the box as the source's annotators drew it; ink is tight around the content; "
        "oriented is the frame's four corners on a skewed page",
    )
    add(
        "--totals-in-table",
        action="switch",
        help="extend a table's box over the totals that adjoin it (default: as in the labels of the model's corpus)",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    arguments, beam_flags = build_parser().parse_with_beam(argv)
    classes = tuple(arguments.classes)
    settings = ExportSettings(arguments.format, arguments.by, classes, arguments.boxes, arguments.totals_in_table)

    from pipelines.stages.export import export

    output = arguments.output
    manifest = export(arguments.dataset, output, settings, overwrite=arguments.overwrite, beam_flags=beam_flags)
    print(JOB_NOT_RUN_MESSAGE.format(output) if manifest is None else f"{output} holds {_describe_export(manifest)}")


def _describe_export(manifest: Manifest) -> str:
    split_counts = [
        f"{count:,} {name.removeprefix('pages/')}" for name, count in manifest.counts.items() if name != "pages"
    ]
    description = f"{manifest.counts['pages']:,} pages as {manifest.settings['format']} ({', '.join(split_counts)})"
    classes = manifest.settings["classes"]
    return f"{description}; classes: {', '.join(classes)}" if classes else description


if __name__ == "__main__":
    run_command(main)
