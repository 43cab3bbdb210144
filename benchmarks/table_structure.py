"""An independent check of the structure labels: a model that learned from real tables scores ours and real ones.

    python -m benchmarks.table_structure DIRECTORY [--count 150] [--skip-real]

Prints row and column AP50 of Table Transformer on the `pubtables` export of default `article` pages, and on
`pubtables/test.json` of the real data. DIRECTORY keeps the export and the predictions. Needs `transformers`.
"""

import argparse
import contextlib
import io
import json
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import torch
from lxml import etree
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torchvision.ops import box_convert
from torchvision.transforms.v2 import functional as transforms
from transformers import TableTransformerForObjectDetection

from benchmarks.common import get_data_directory
from pipelines.stages.export import ExportSettings, export
from pipelines.stages.generate import GenerateSettings, generate

MODEL_NAME = "microsoft/table-transformer-structure-recognition-v1.1-all"
CLASSES = ("table row", "table column")
LONG_SIDE_PIXELS = 800  # as in the model's preprocessor_config.json
IMAGENET_MEAN = [0.485, 0.456, 0.406]
IMAGENET_DEVIATION = [0.229, 0.224, 0.225]
PAGES_PER_TABLE = 2  # enough for `--count` tables


class LabelledCrop(NamedTuple):
    """`boxes` holds each object's class name and its x, y, width and height."""

    path: Path
    boxes: list[tuple[str, list[float]]]


def build_synthetic_crops(directory: Path, count: int) -> list[LabelledCrop]:
    settings = GenerateSettings(PAGES_PER_TABLE * count, {"article": 1}, splits={"test": 1})
    generate(settings, directory / "dataset", overwrite=True)
    export(directory / "dataset", directory / "export", ExportSettings("pubtables"), overwrite=True)
    return [read_voc_crop(path) for path in sorted(directory.glob("export/structure/test/*.xml"))[:count]]


def read_voc_crop(path: Path) -> LabelledCrop:
    boxes = []
    for element in etree.parse(path).iter("object"):
        x0, y0, x1, y1 = (float(edge.text) for edge in element.find("bndbox"))
        boxes.append((element.findtext("name"), [x0, y0, x1 - x0, y1 - y0]))
    return LabelledCrop(path.parent.parent / "images" / f"{path.stem}.jpg", boxes)


def read_real_crops(path: Path) -> list[LabelledCrop]:
    coco = COCO(path)
    crops = []
    for image_id, image in coco.imgs.items():
        boxes = [(coco.cats[one["category_id"]]["name"], one["bbox"]) for one in coco.imgToAnns[image_id]]
        crops.append(LabelledCrop(path.parent / image["file_name"], boxes))
    return crops


@torch.inference_mode()
def predict_structure(model: TableTransformerForObjectDetection, path: Path) -> list[dict[str, Any]]:
    """Return COCO results without an image id. Category ids index `CLASSES`."""
    pixels = torch.from_numpy(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)).permute(2, 0, 1)
    height, width = pixels.shape[1:]
    resized = transforms.resize(pixels / 255, None, max_size=LONG_SIDE_PIXELS)
    output = model(pixel_values=transforms.normalize(resized, IMAGENET_MEAN, IMAGENET_DEVIATION)[None])
    scores, labels = output.logits[0].softmax(1)[:, :-1].max(1)
    boxes = box_convert(output.pred_boxes[0], "cxcywh", "xywh") * torch.tensor([width, height] * 2)
    names = [model.config.id2label[label] for label in labels.tolist()]
    return [
        {"category_id": CLASSES.index(name), "bbox": box, "score": score}
        for name, box, score in zip(names, boxes.tolist(), scores.tolist(), strict=True)
        if name in CLASSES
    ]


def compute_ap50(crops: list[LabelledCrop], results: list[dict[str, Any]]) -> dict[str, float]:
    """Return the AP50 of each of `CLASSES`, in percent. Image ids index `crops`."""
    annotations = [
        {"image_id": image_id, "category_id": CLASSES.index(name), "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
        for image_id, crop in enumerate(crops)
        for name, box in crop.boxes
        if name in CLASSES
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image_id} for image_id in range(len(crops))],
        "categories": [{"id": index} for index in range(len(CLASSES))],
        "annotations": [annotation | {"id": index} for index, annotation in enumerate(annotations, 1)],
    }
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.params.iouThrs = [0.5]
        evaluation.evaluate()
        evaluation.accumulate()
    precisions = evaluation.eval["precision"][0, :, :, 0, -1]  # [recall levels, classes]
    return dict(zip(CLASSES, 100 * precisions.mean(0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--skip-real", action="store_true")
    arguments = parser.parse_args()
    crop_sets = {"article": build_synthetic_crops(arguments.directory, arguments.count)}
    if not arguments.skip_real:
        crop_sets["real"] = read_real_crops(get_data_directory() / "pubtables" / "test.json")
    model = TableTransformerForObjectDetection.from_pretrained(MODEL_NAME).eval()
    for name, crops in crop_sets.items():
        results = [
            result | {"image_id": image_id}
            for image_id, crop in enumerate(crops)
            for result in predict_structure(model, crop.path)
        ]
        (arguments.directory / f"{name}-predictions.json").write_text(json.dumps(results))
        scores = ", ".join(f"{class_name} {score:.1f}" for class_name, score in compute_ap50(crops, results).items())
        print(f"{name}, {len(crops)} crops, AP50: {scores}", flush=True)


if __name__ == "__main__":
    main()
