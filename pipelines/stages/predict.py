"""Runs a detector over PDFs and images, and writes the page images with their detections."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain
from typing import NamedTuple

import cv2
import numpy as np

from generators.device import use_one_thread
from pipelines import __version__, storage
from pipelines.downstream.detection.checkpoint import CONFIG_FILE, WEIGHTS_FILE, DetectorFiles, read_detector
from pipelines.downstream.detection.config import DEFAULT_THRESHOLD, SHIPPED_DETECTOR, TABLE_WITH_TOTALS
from pipelines.downstream.detection.inference import Detector, load_detector, select_tables
from pipelines.downstream.detection.predictions import PredictedPage, format_coco, format_label_studio_tasks
from pipelines.readers.listing import Entry
from pipelines.readers.opener import Opener
from pipelines.readers.page_images import PageImage, iterate_page_images, list_image_files
from pipelines.readers.source import SkippedFile
from pipelines.runners import dataflow
from pipelines.runners.launcher import Launcher
from pipelines.stages.job import RunJob, Summary
from pipelines.storage.fingerprint import compute_fingerprint
from pipelines.storage.output_directory import OutputDirectory
from pipelines.storage.output_writer import OutputWriter
from render.backend.raster import encode_png
from render.preview import build_contact_sheet, draw_overlay
from schemas.errors import InputError
from schemas.layout import Layout, Region
from schemas.manifest import Manifest
from schemas.roles import TABLE

COCO_FILE, LABEL_STUDIO_FILE, PREVIEW_FILE = "predictions.json", "label_studio.json", "preview.png"
_FILES_PER_TASK = 8
_SECONDS_PER_FILE = 0.1
_PREVIEW_PAGE_COUNT = 12
_JPEG_SUFFIXES = (".jpg", ".jpeg")
_PAGE_SUFFIX = re.compile(r"_page_\d+$")


@dataclass(frozen=True)
class PredictSettings:
    """`model` is `tables` or a detector directory. `classes` are roles, or the one name `all`."""

    model: str = SHIPPED_DETECTOR
    threshold: float = DEFAULT_THRESHOLD
    totals_in_table: bool = False
    classes: tuple[str, ...] = (TABLE,)

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError(f"threshold must be between 0 and 1, not {self.threshold}")
        if self.totals_in_table and not {TABLE, "all"} & set(self.classes):
            raise InputError(f"--totals-in-table needs the class {TABLE}; got {', '.join(self.classes)}")


class _InputFile(NamedTuple):
    """`stem` is the relative name of its page images, without page number or suffix; it is unique in a run."""

    entry: Entry
    stem: str


@dataclass(frozen=True)
class PredictJob:
    settings: PredictSettings
    output: OutputDirectory
    plan: Manifest

    def process_task(self, files: Sequence[_InputFile]) -> Summary[PredictedPage | SkippedFile]:
        summary: Summary[PredictedPage | SkippedFile] = Summary()
        detector = load_detector(self.settings.model)
        with Opener() as opener, self.output.open_writer() as writer, use_one_thread():
            for file in files:
                images = iterate_page_images(file.entry, opener, colour=True)
                try:
                    first_image = next(images)  # a file that cannot be read fails here, before its first page
                except InputError as error:
                    summary.records.append(SkippedFile(file.entry.name, str(error)))
                    continue
                for image in chain([first_image], images):
                    summary.records.append(self._predict_page(detector, image, file.stem, writer))
        return summary

    def finalise(self, summary: Summary[PredictedPage | SkippedFile]) -> None:
        pages = [record for record in summary.records if isinstance(record, PredictedPage)]
        pages.sort(key=lambda page: (page.source, page.page_index))
        skipped = sorted(record for record in summary.records if isinstance(record, SkippedFile))
        counts = Counter(f"regions/{detection.role}" for page in pages for detection in page.detections)
        with self.output.open_writer() as writer:
            writer.write(COCO_FILE, format_coco(pages, self.settings.classes))
            writer.write(LABEL_STUDIO_FILE, format_label_studio_tasks(pages))
            if pages:
                writer.write(PREVIEW_FILE, self._draw_preview(pages[:_PREVIEW_PAGE_COUNT]))
        all_skipped = self.plan.skipped + [file._asdict() for file in skipped]
        self.output.finish(replace(self.plan, counts={"pages": len(pages), **counts}, skipped=all_skipped))

    def _predict_page(self, detector: Detector, image: PageImage, stem: str, writer: OutputWriter) -> PredictedPage:
        settings = self.settings
        detections, quarter_turns = detector.detect_upright(image.pixels, settings.threshold)
        detections = select_tables(detections, settings.totals_in_table)
        pixels = np.ascontiguousarray(np.rot90(image.pixels, quarter_turns))
        if image.page_count > 1:
            stem += f"_page_{image.page_index + 1}"
        if image.entry.suffix in _JPEG_SUFFIXES:
            name, data = f"{stem}.jpg", cv2.imencode(".jpg", pixels)[1].tobytes()
        else:
            name, data = f"{stem}.png", encode_png(pixels)
        writer.write(name, data)
        kept = [detection for detection in detections if detection.role in settings.classes]
        height, width = pixels.shape[:2]
        return PredictedPage(name, width, height, image.entry.key, image.page_index, -90 * quarter_turns % 360, kept)

    def _draw_preview(self, pages: Sequence[PredictedPage]) -> bytes:
        tiles = []
        for page in pages:
            layout = Layout(page.width, page.height, tuple(Region(role, role, box) for role, box, _ in page.detections))
            tiles.append(draw_overlay(layout, storage.read_bytes(self.output.get_path(page.file_name))))
        return build_contact_sheet(tiles)


class PredictRegions(RunJob):
    """The whole pipeline, to attach to one of your own after `claim`. Inputs are listed when it is built."""

    job: PredictJob

    def __init__(
        self, inputs: Sequence[str | os.PathLike[str]], output: str | os.PathLike[str], settings: PredictSettings
    ) -> None:
        directory = OutputDirectory(storage.resolve_path(output))
        detector = read_detector(settings.model)
        model = settings.model if settings.model == SHIPPED_DETECTOR else detector.path
        settings = replace(settings, model=model, classes=_resolve_classes(settings.classes, detector))
        entries, skipped = list_image_files(inputs, directory.path)
        _check_any_readable(entries, skipped)
        description = {
            "inputs": compute_fingerprint([(entry.key, entry.size, entry.version) for entry in entries]),
            "model": detector.identity,
            "threshold": settings.threshold,
            "totals_in_table": settings.totals_in_table,
            "classes": settings.classes,
        }
        environment = {"versions": {"pagefoundry": __version__}}
        plan = Manifest(
            "prediction", description, skipped=[file._asdict() for file in skipped], environment=environment
        )
        tasks = list(batched(_assign_stems(entries), _FILES_PER_TASK, strict=False))
        self._stems = {file.stem for task in tasks for file in task}
        self._model = model
        input_paths = {detector.path, *(entry.path for entry in entries)}
        job = PredictJob(settings, directory, plan)
        super().__init__(job, tasks, directory, plan, len(entries) * _SECONDS_PER_FILE, input_paths)

    def is_output_name(self, name: str) -> bool:
        """Page counts are not known yet, so every page number after an input's stem counts."""
        stem, suffix = posixpath.splitext(name)
        is_page_image = suffix in (".png", ".jpg") and not self._stems.isdisjoint({stem, _PAGE_SUFFIX.sub("", stem)})
        return is_page_image or name in (COCO_FILE, LABEL_STUDIO_FILE)

    def check_feasibility(self) -> None:
        read_detector(self._model).load_network()


def predict(
    inputs: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    settings: PredictSettings | None = None,
    *,
    overwrite: bool = False,
    beam_flags: Sequence[str] = (),
) -> Manifest | None:
    """Write the predictions, unless they exist already. Return None if Dataflow was only asked to build the job."""
    launcher = Launcher(beam_flags)
    launcher.check_paths([*map(str, inputs), str(output)])
    transform = PredictRegions(inputs, output, settings or PredictSettings())
    model = transform.job.settings.model
    if launcher.kind == "dataflow" and model != SHIPPED_DETECTOR and not storage.is_remote(model):
        files = {name: storage.read_bytes(storage.join_path(model, name)) for name in (CONFIG_FILE, WEIGHTS_FILE)}
        staged = replace(transform.job.settings, model=dataflow.stage_files(launcher.options, files))
        transform.job = replace(transform.job, settings=staged)
    return transform.find_identical_output(overwrite) or transform.launch(launcher, overwrite, needs_torch=True)


def _resolve_classes(classes: tuple[str, ...], detector: DetectorFiles) -> tuple[str, ...]:
    available = tuple(name for name in detector.config.classes if name != TABLE_WITH_TOTALS)
    if classes == ("all",):
        return available
    if unknown := set(classes) - set(available):
        raise InputError(f"{detector.path} does not detect {min(unknown)!r}; it detects {', '.join(available)}")
    return tuple(dict.fromkeys(classes))


def _check_any_readable(entries: Sequence[Entry], skipped: Sequence[SkippedFile]) -> None:
    """Raise InputError unless some file gives a page, so that existing predictions are never replaced by none."""
    failures = []
    with Opener() as opener:
        for entry in entries:
            try:
                next(iterate_page_images(entry, opener, long_side=64, atomic=False))
            except InputError as error:
                failures.append(SkippedFile(entry.name, str(error)))
            else:
                return
    causes = "; ".join(f"{file}: {reason}" for file, reason in [*failures, *skipped][:3])
    raise InputError(f"no PDF or image could be read ({causes})")


def _assign_stems(entries: Sequence[Entry]) -> Iterator[_InputFile]:
    """Keep each file's stem. Files whose page images could share a name get numbered subdirectories."""
    stems = [posixpath.splitext(posixpath.basename(entry.key))[0] for entry in entries]
    folded_stems = {stem.casefold() for stem in stems}
    use_counts = Counter([posixpath.splitext(PREVIEW_FILE)[0]])
    for entry, stem in zip(entries, stems, strict=True):
        # `a_page_2.png` conflicts with the second page of `a.pdf`.
        document = stem.casefold().rpartition("_page_")[0]
        key = document if document in folded_stems else stem.casefold()
        use_counts[key] += 1
        yield _InputFile(entry, stem if use_counts[key] == 1 else f"{use_counts[key]}/{stem}")
