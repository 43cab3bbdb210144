"""The `README.md` of a dataset, which Hugging Face `datasets` parses, of a model and of a detector."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from generators.config import ModelConfig
from schemas.manifest import Manifest

# It names no data file that exists, so `datasets` refuses the directory instead of loading a partial dataset.
UNFINISHED_CARD = b"""---
configs:
- config_name: default
  data_files: this-dataset-is-unfinished.parquet
---
This dataset is unfinished. Run the same `generate` command again to complete it.
"""


def _format_code_block(value: object) -> str:
    """Return indented JSON, so that no label can end the block or become markup."""
    return "\n".join("    " + line for line in json.dumps(value, indent=2).splitlines())


def build_dataset_card(manifest: Manifest) -> bytes:
    splits = [name.removeprefix("pages/") for name in manifest.counts if name.startswith("pages/")]
    data_files = "".join(f"  - split: {split}\n    path: data/{split}-*.parquet\n" for split in splits)
    return f"""---
configs:
- config_name: default
  data_files:
{data_files}task_categories:
- object-detection
tags:
- synthetic
- document-layout
---
# {manifest.counts["pages"]:,} synthetic pages

Made by pagefoundry. Names, addresses and amounts are invented, and the labels record what was drawn.
Boxes are `[x0, y0, x1, y1]` in pixels from the top left.

![Pages with their regions](preview.png)

## Counts

{_format_code_block(manifest.counts)}

## Settings

{_format_code_block(manifest.settings)}
""".encode()


def build_model_card(config: ModelConfig) -> bytes:
    return f"""# A pagefoundry layout model ({config.generator}, {config.preset})

It holds box geometry, text statistics and measurements of style, and no text or pixels. Use it with
`pagefoundry generate --model DIRECTORY`. If it has a `theme.toml`, edit that to change how its pages look.

## Labels and their roles

{_format_code_block(config.roles)}

## Training

`samples` and `held_out` give the mean similarity to the nearest training page, and the share of copies.

{_format_code_block(config.training)}
""".encode()


def build_detector_card(classes: Sequence[str], training: Mapping[str, Any]) -> bytes:
    return f"""# A pagefoundry detector

Use it with `pagefoundry detector predict INPUT --model DIRECTORY --output DIR`.

## Classes

{_format_code_block(classes)}

## Training

{_format_code_block(training)}
""".encode()
