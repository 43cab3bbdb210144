"""CPU time a page, beside the floor and genalog in the same run.

python -m benchmarks.speed [--genalog PYTHON] [--only pages dataset options layouts start-up] [--models MODEL ...]

The cost of `generate` is the difference between a large and a small run in this process, after a run that loads the
model. It includes sampling, Beam and the files. The floor is pdfium's raster and OpenCV's quickest PNG of our own PDF.

genalog needs an environment of its own: `pip install --no-deps genalog`, then `weasyprint==51 numpy==1.26.4
opencv-python-headless==4.10.0.84 jinja2 cairocffi`, and the system's Cairo and Pango.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import numpy as np
import pyarrow.parquet as pq
import pypdfium2
import torch

from benchmarks.common import measure_command, measure_process
from benchmarks.rendering import measure_rendering
from generators.layout_arrays import LayoutArrays
from generators.sampler import SampleBatch
from pipelines.generation.layout_rows import LayoutRowSampler
from pipelines.generation.plan import CPU_BATCH_SIZE, PagePlan, resolve_settings
from pipelines.generation.sampled_documents import FIRST_BATCH_SIZE, ModelPages, SampledDocuments
from pipelines.runners import DEFAULT_GPU_TYPE
from pipelines.runners.worker import configure_memory_management
from pipelines.stages.generate import GenerateSettings, generate
from pipelines.storage.parquet import encode_table
from pipelines.torch_dataset import PageDataset
from render.content.locale_files import list_locale_names
from render.settings import RenderSettings

MODELS = ("invoice-actions", "invoice-graph", "invoice-modern", "statement", "article", "report")
SCANNED = RenderSettings(dpi=150, scan=1)
FLOOR_PAGE_COUNT = 128
OPTION_PAGE_COUNT = 32
GENALOG_PAGE_COUNT = 20
_PNG_COLOUR_TYPE_OFFSET = 25
_QUICKEST_PNG = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
)


class PageCost(NamedTuple):
    milliseconds: float
    floor_milliseconds: float
    kilobytes: float


def measure_milliseconds(function: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.process_time()
    function(*arguments, **keywords)
    return 1000 * (time.process_time() - start)


def measure_generate(settings: GenerateSettings, directory: Path) -> float:
    """Return milliseconds a page, and leave the largest dataset in `directory / "large"`."""
    counts = {"warm-up": FIRST_BATCH_SIZE, "small": FIRST_BATCH_SIZE, "large": CPU_BATCH_SIZE}
    flags = ["--direct_num_workers=1"]
    _, small, large = (
        measure_milliseconds(generate, replace(settings, count=count), directory / name, beam_flags=flags)
        for name, count in counts.items()
    )
    return (large - small) / (counts["large"] - counts["small"])


def measure_floor(dataset: Path, dpi: int) -> float:
    """Return milliseconds a page. The floor is in colour if the dataset is."""
    first_image = pq.read_table(next(dataset.glob("data/*")), columns=["image"])["image"][0]["bytes"].as_py()
    is_grey = first_image[_PNG_COLOUR_TYPE_OFFSET] == 0
    document = pypdfium2.PdfDocument(min(dataset.glob("pdf/*")))

    def encode_pages() -> None:
        for page in islice(document, FLOOR_PAGE_COUNT):
            cv2.imencode(".png", page.render(dpi / 72, grayscale=is_grey).to_numpy(), _QUICKEST_PNG)
            page.close()

    return measure_milliseconds(encode_pages) / min(len(document), FLOOR_PAGE_COUNT)


def measure_page_cost(model: str, render: RenderSettings) -> PageCost:
    with TemporaryDirectory() as directory:
        milliseconds = measure_generate(GenerateSettings(models={model: 1}, render=render), Path(directory))
        dataset = Path(directory, "large")
        byte_count = sum(path.stat().st_size for path in dataset.glob("*/*") if path.is_file())
        return PageCost(milliseconds, measure_floor(dataset, render.dpi), byte_count / 1000 / CPU_BATCH_SIZE)


def measure_genalog(python: str) -> float:
    """Return milliseconds a page at 150 dpi."""
    with TemporaryDirectory() as directory:
        result = Path(directory, "milliseconds.txt")
        measure_process(python, Path(__file__).with_name("genalog_pages.py"), GENALOG_PAGE_COUNT, result)
        return float(result.read_text())


def report_pages(arguments: argparse.Namespace) -> None:
    for model in arguments.models:
        for render in (RenderSettings(), SCANNED):
            cost, floor, kilobytes = measure_page_cost(model, render)
            line = f"{model}, {render.dpi} dpi: {cost:.1f} ms, {cost / floor:.2f}x the floor of {floor:.1f} ms"
            if arguments.genalog and render is SCANNED:
                # Measured beside each model, since the load on a shared machine changes.
                genalog_cost = measure_genalog(arguments.genalog)
                line += f", {genalog_cost / cost:.1f}x the rate of genalog at {genalog_cost:.0f} ms"
            print(f"{line}, {kilobytes:.0f} kB", flush=True)


def report_dataset(arguments: argparse.Namespace) -> None:
    """`PageDataset` against `generate`, for the same pages of all the models."""
    settings = GenerateSettings(CPU_BATCH_SIZE, dict.fromkeys(arguments.models, 1))
    with TemporaryDirectory() as directory:
        generate_cost = measure_generate(settings, Path(directory))
    items = iter(PageDataset(replace(settings, count=None)))
    for _ in islice(items, FIRST_BATCH_SIZE):
        pass
    page_count = CPU_BATCH_SIZE - FIRST_BATCH_SIZE
    cost = measure_milliseconds(sum, (1 for _ in islice(items, page_count))) / page_count
    print(f"PageDataset: {cost:.1f} ms, {generate_cost / cost:.2f}x the rate of generate at {generate_cost:.1f} ms")


def report_options(arguments: argparse.Namespace) -> None:
    """From a layout to a PNG, in the second of two passes over a few pages of all the models."""
    changes = [{}, {"camera": 1}, {"dpi": 300}, *({"locale": name} for name in list_locale_names())]
    for change in changes:
        cost = measure_rendering(arguments.models, OPTION_PAGE_COUNT, RenderSettings(**change))
        print(f"rendering with {change or 'defaults'}: {cost:.1f} ms", flush=True)


class _RepeatedSamples(SampledDocuments):
    """Fills any batch with copies of the first one's layouts, so that only the work after sampling takes time."""

    def __init__(self, plan: PagePlan) -> None:
        super().__init__(plan)
        [pages] = super().sample_model_pages(range(CPU_BATCH_SIZE))
        self._layouts = LayoutArrays.from_layouts(pages.samples.layouts)

    def sample_model_pages(self, batch: range) -> list[ModelPages]:
        indices = np.array(batch)
        return [ModelPages(0, indices, indices, SampleBatch(self._layouts.select_pages(indices % CPU_BATCH_SIZE), {}))]


def report_layouts(arguments: argparse.Namespace) -> None:
    """What `--layouts-only --gpu` leaves to the host after sampling: one batch as Arrow rows and Parquet bytes."""
    for model in arguments.models:
        plan = resolve_settings(GenerateSettings(models={model: 1}, gpu=DEFAULT_GPU_TYPE)).plan
        sampler = LayoutRowSampler(_RepeatedSamples(replace(plan, device="cpu")))
        start = time.process_time()
        table = sampler.sample_rows(range(plan.batch_size, 2 * plan.batch_size)).table
        encode_table(table, len(table))
        print(f"{model}: {len(table) / (time.process_time() - start):,.0f} layouts a second to Parquet", flush=True)


def report_start_up(arguments: argparse.Namespace) -> None:
    program = "import torch, apache_beam as beam\nwith beam.Pipeline('FnApiRunner') as p: p | beam.Create([0])"
    floor = measure_process(sys.executable, "-c", program).cpu_seconds
    with TemporaryDirectory() as directory:
        cost = measure_command("generate", "--model", "invoice", "--count", 10, "--output", directory).cpu_seconds
    print(f"--count 10: {cost:.1f} s, {cost / floor:.2f}x the {floor:.1f} s of torch and an empty pipeline")
    print(f"--help: {measure_command('generate', '--help').cpu_seconds:.2f} s")


REPORTS = {
    "pages": report_pages,
    "dataset": report_dataset,
    "options": report_options,
    "layouts": report_layouts,
    "start-up": report_start_up,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--genalog", metavar="PYTHON", help="the interpreter of an environment that has genalog")
    parser.add_argument("--only", nargs="+", choices=REPORTS, default=list(REPORTS))
    parser.add_argument("--models", nargs="+", default=MODELS)
    arguments = parser.parse_args()
    configure_memory_management()  # as the commands do
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for name in arguments.only:
        REPORTS[name](arguments)


if __name__ == "__main__":
    main()
