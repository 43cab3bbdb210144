"""Trains the shipped detector `tables` on generated pages alone.

python -m benchmarks.train_tables_detector OUTPUT --minutes 120 [--continue-from tables]
"""

import argparse

from pipelines.downstream.detection.config import DEFAULT_INPUT_SIZE
from pipelines.stages.detector_training import DetectorRecipe, train_detector
from pipelines.torch_dataset import GenerateSettings
from render.content.locale_files import list_locale_names
from render.settings import RenderSettings

MODEL_WEIGHTS = {"report": 2.5, "article": 3.0, "invoice-modern": 3.5, "invoice": 4.5, "statement": 0.3}
# Every other locale has weight 1.
LOCALE_WEIGHTS = {"en_US": 14.0, "en_GB": 5.0, "de_DE": 2.0, "zh_CN": 4.0}
BILINGUAL_WEIGHTS = {"zh_CN": 3.0, "ar_SA": 0.5}


def build_settings():
    locales = {name: LOCALE_WEIGHTS.get(name, 1.0) for name in list_locale_names()}
    locales |= {f"{name}+en_US": weight for name, weight in BILINGUAL_WEIGHTS.items() if name in locales}
    render = RenderSettings(dpi=80, locale=locales, colour=False, camera=0.05)
    return GenerateSettings(models=MODEL_WEIGHTS, render=render, max_document_pages=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--continue-from", metavar="DETECTOR")
    parser.add_argument("--backbone", default="imagenet")
    parser.add_argument("--input-size", type=int, nargs=2, default=DEFAULT_INPUT_SIZE, metavar=("WIDTH", "HEIGHT"))
    arguments = parser.parse_args()
    recipe = DetectorRecipe(
        generate=build_settings(),
        base=arguments.continue_from,
        continues_base=True,
        minutes=arguments.minutes,
        batch_size=arguments.batch_size,
        input_size=tuple(arguments.input_size),
        backbone=arguments.backbone,
    )
    print(train_detector(recipe, arguments.output).training)


if __name__ == "__main__":
    main()
