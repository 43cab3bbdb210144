"""Train a layout model on a corpus. Running the same command again resumes an interrupted run."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING

from generators.networks.registry import GENERATORS
from pipelines.cli import Parser, parse_non_negative_int, parse_positive_int, run_command

if TYPE_CHECKING:
    from generators.learn import Recipe


def build_parser() -> Parser:
    parser = Parser("pagefoundry train", __doc__)
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a corpus, or a dataset of sampled layouts to pre-train on")
    parser.add_output("MODEL")
    add("--generator", choices=tuple(GENERATORS), help="network family (default: that of --from, or actions)")
    add(
        "--from",
        dest="base",
        metavar="MODEL",
        help="fine-tune this model, or none; its labels may differ from the corpus's "
        "(default: the nearest shipped model for a small corpus)",
    )
    add(
        "--preset",
        choices=("fast", "paper"),
        help="paper is the published network and schedule (default: that of --from, or fast)",
    )
    add("--minutes", type=float, metavar="M", help="time limit (default: that of the preset's schedule)")
    add("--steps", type=parse_positive_int, metavar="N", help="step limit (default: that of the preset's schedule)")
    add("--device", default="auto", help="auto (CUDA when present), cpu, cuda, ...")
    add(
        "--threads",
        type=parse_positive_int,
        default=1,
        metavar="N",
        help="CPU threads; the fast preset is too small to gain from more than one",
    )
    add("--seed", type=parse_non_negative_int, default=0, help="random seed")
    add("--augment", type=float, metavar="STRENGTH", help="augmentation, 0 to 1 (default: stronger for fewer pages)")
    add("--generate-only", action="store_true", help="no copy or margin actions: the LayoutTransformer baseline")
    add("--allow-copies", action="store_true", help="keep the best checkpoint even if it copies training pages")
    parser.add_pairs("--role", "LABEL=ROLE", str, "render a label as another role")
    return parser


def _build_recipe(arguments: argparse.Namespace) -> Recipe:
    """Each field of a recipe has the flag of the same name, except `roles`."""
    from generators.learn import Recipe

    values = {field.name: getattr(arguments, field.name, None) for field in fields(Recipe)}
    values["roles"] = dict(arguments.role)
    return Recipe(**{name: value for name, value in values.items() if value is not None})


def main(argv: Sequence[str] | None = None) -> None:
    arguments, storage_flags = build_parser().parse_with_storage(argv)

    import torch

    from pipelines.stages.train import train
    from pipelines.stages.training_summary import format_training_summary

    torch.set_num_threads(arguments.threads)
    config = train(
        arguments.corpus,
        arguments.output,
        _build_recipe(arguments),
        base=arguments.base,
        overwrite=arguments.overwrite,
        storage_flags=storage_flags,
    )
    print(format_training_summary(config, arguments.output, arguments.base))


if __name__ == "__main__":
    run_command(main)
