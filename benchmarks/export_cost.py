"""The CPU time of each export, as a share of generating the same pages. Imports and Beam's start-up are excluded.

python -m benchmarks.export_cost [--count 400] [--models invoice-modern,statement,article,report]
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2

from pipelines.exporters.registry import EXPORTERS
from pipelines.stages.export import ExportDataset, ExportSettings
from pipelines.stages.generate import GenerateDataset, GenerateSettings
from pipelines.stages.job import RunJob, Summary


def measure_job(transform: RunJob) -> float:
    """Run the job's tasks in this process, and return their CPU seconds."""
    transform.claim()
    start = time.process_time()
    total: Summary = Summary()
    for summary in map(transform.job.process_task, transform.tasks):
        total.counts.update(summary.counts)
        total.records += summary.records
    transform.job.finalise(total)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--models", default="invoice-modern,statement,article,report")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    models = dict.fromkeys(arguments.models.split(","), 1.0)
    with tempfile.TemporaryDirectory() as directory:
        settings = GenerateSettings(arguments.count, models)
        # The first job loads the models and fonts, which a long run would amortise.
        measure_job(GenerateDataset(settings, Path(directory, "warm-up")))
        dataset = Path(directory, "dataset")
        generation_seconds = measure_job(GenerateDataset(settings, dataset))
        print(f"{'generate':12}{1000 * generation_seconds / arguments.count:6.2f} ms a page")
        for name in EXPORTERS:
            seconds = measure_job(ExportDataset(dataset, Path(directory, name), ExportSettings(name)))
            print(f"{name:12}{1000 * seconds / arguments.count:6.2f} ms a page {seconds / generation_seconds:5.0%}")


if __name__ == "__main__":
    main()
