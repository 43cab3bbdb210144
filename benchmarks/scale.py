"""Cost and memory of the real commands as runs grow. Start-up is measured by a minimal run, and subtracted.

python -m benchmarks.scale memory|workers|ingest [--pages N] [--model MODEL]
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import Cost, measure_command

BOXES_PER_PAGE = 10


def measure_generate(model: str, page_count: int, worker_count: int, *flags: object) -> Cost:
    with TemporaryDirectory() as directory:
        flags += ("--model", model, "--count", page_count, "--direct_num_workers", worker_count)
        return measure_command("generate", *flags, "--output", directory)


def report_memory(arguments: argparse.Namespace) -> None:
    """All pages in one shard, in a process that is both driver and worker. Start-up is included."""
    page_count = arguments.pages or 3000
    cost = measure_generate(arguments.model, page_count, 1, "--shard-size", page_count)
    print(f"one shard of {page_count} pages: {cost.cpu_seconds:.0f} s, peak {cost.peak_megabytes:.0f} MB")


def report_workers(arguments: argparse.Namespace) -> None:
    """The rates mean something only with two idle cores."""
    page_count = arguments.pages or 5120
    for worker_count in (1, 2):
        start_up = measure_generate(arguments.model, 2, worker_count, "--shard-size", 1)
        cost = measure_generate(arguments.model, page_count, worker_count)
        milliseconds = 1000 * (cost.cpu_seconds - start_up.cpu_seconds) / page_count
        rate = page_count / (cost.wall_seconds - start_up.wall_seconds)
        print(
            f"{worker_count} workers: {milliseconds:.2f} ms a page, {rate:.0f} pages a second, "
            f"peak {cost.peak_megabytes:.0f} MB"
        )


def write_coco(path: Path, page_count: int) -> None:
    """Stream a COCO file whose boxes have polygons, as PubLayNet's do."""
    images = [
        {"id": index, "file_name": f"PMC{index // 4}_{index % 4:05d}.jpg", "width": 612, "height": 792}
        for index in range(page_count)
    ]
    categories = [{"id": 0, "name": "text"}, {"id": 1, "name": "table"}]
    boxes = np.random.default_rng(0).uniform((40, 100, 10), (90, 480, 60), (BOXES_PER_PAGE * page_count, 3)).round(2)
    with path.open("w") as file:
        file.write(f'{{"images": {json.dumps(images)}, "categories": {json.dumps(categories)}, "annotations": [')
        for index, box in enumerate(boxes):
            x, width, height = box.tolist()
            page_index, row = divmod(index, BOXES_PER_PAGE)
            y = 40 + 70 * row
            right, bottom = round(x + width, 2), round(y + height, 2)
            annotation = {
                "id": index,
                "image_id": page_index,
                "category_id": index % 2,
                "iscrowd": 0,
                "bbox": [x, y, width, height],
                "segmentation": [[x, y, right, y, right, bottom, x, bottom] * 3],
            }
            file.write(("," if index else "") + json.dumps(annotation))
        file.write("]}")


def measure_ingest(page_count: int) -> tuple[Cost, int]:
    """Return the cost, and the size of the COCO file in bytes."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "pages.json")
        write_coco(path, page_count)
        return measure_command("ingest", path, "--output", Path(directory, "corpus")), path.stat().st_size


def report_ingest(arguments: argparse.Namespace) -> None:
    page_count = arguments.pages or 336_000
    start_up, _ = measure_ingest(1)
    cost, byte_count = measure_ingest(page_count)
    milliseconds = 1000 * (cost.cpu_seconds - start_up.cpu_seconds) / page_count
    print(
        f"{page_count} pages, {byte_count / 1e6:.0f} MB: {milliseconds:.3f} ms a page, "
        f"peak {cost.peak_megabytes:.0f} MB"
    )


REPORTS = {"memory": report_memory, "workers": report_workers, "ingest": report_ingest}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", choices=REPORTS)
    parser.add_argument("--pages", type=int)
    parser.add_argument("--model", default="report")
    arguments = parser.parse_args()
    REPORTS[arguments.report](arguments)


if __name__ == "__main__":
    main()
