"""Train the `invoice-modern` and `statement` models on the procedural priors in `layout_priors.py`.

python -m benchmarks.train_prior_models invoice-modern --output generators/pretrained/invoice-modern
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.layout_priors import sample_invoice_layout, sample_statement_layout
from generators.checkpoint import network_to_bytes
from generators.learn import Recipe, TrainingSession
from pipelines.models import CONFIG, WEIGHTS, read_model
from schemas.generation_defaults import GenerationDefaults
from schemas.layout import Layout

PAGE_COUNT = 12_000


class Prior(NamedTuple):
    sample_layout: Callable[[Random], Layout]
    base_model: str
    step_count: int
    defaults: GenerationDefaults


_INVOICE_DEFAULTS = GenerationDefaults(
    themes={
        "business": 0.2,
        "minimal": 0.21,
        "banded": 0.19,
        "spreadsheet": 0.19,
        "tax-grid": 0.14,
        "din-letter": 0.07,
    },
    scan=0.1,
    colour=True,
    page_count_weights=[0.92, 0.06, 0.02],
)
_STATEMENT_DEFAULTS = GenerationDefaults(
    themes={"bank": 1.0}, scan=0.15, colour=True, page_count_weights=[0.4, 0.35, 0.17, 0.08]
)
PRIORS = {
    "invoice-modern": Prior(sample_invoice_layout, "report", 1200, _INVOICE_DEFAULTS),
    "statement": Prior(sample_statement_layout, "invoice-modern", 400, _STATEMENT_DEFAULTS),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=PRIORS)
    parser.add_argument("--base", help="model to fine-tune; the default depends on the prior")
    parser.add_argument("--output", type=Path, required=True, help="output directory")
    arguments = parser.parse_args()
    prior = PRIORS[arguments.model]
    rng = Random(0)
    documents = {str(index): [prior.sample_layout(rng)] for index in range(PAGE_COUNT)}
    base = read_model(arguments.base or prior.base_model).network()
    # Samples may equal pages of the prior, which are not confidential.
    session = TrainingSession(documents, Recipe(steps=prior.step_count, augment=0, allow_copies=True), base)
    for progress, is_validated in session.trainer.run_steps():
        if is_validated:
            print(f"step {progress.step}: best validation loss {progress.best_validation_loss:.1f}", flush=True)
    network = session.select_network()
    # A prior labels every region, so the model inherits none from its base.
    network.layout_bank = None
    config = replace(network.config, layout_bank_roles=[], inherited_roles=[], defaults=prior.defaults)
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / WEIGHTS).write_bytes(network_to_bytes(network))
    (arguments.output / CONFIG).write_bytes(config.to_json())


if __name__ == "__main__":
    main()
