"""Exports a detector, with its box selection and edge refinement, as one ONNX graph."""

import json

import torch

from pipelines.downstream.detection.config import CLASSES
from pipelines.downstream.detection.inference import load_detector
from schemas.errors import InputError

INPUT_NAME = "pixels"
OUTPUT_NAMES = ("boxes", "scores", "classes", "sideways_probability")


def export_onnx(name: str) -> bytes:
    """Return the ONNX file of the detector `name`, for one page a call. The class names are in its metadata."""
    network = load_detector(name).network
    example = torch.zeros(1, *reversed(network.input_size), dtype=torch.uint8)
    try:
        program = torch.onnx.export(
            network, (example,), input_names=[INPUT_NAME], output_names=list(OUTPUT_NAMES), verbose=False
        )
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is missing; install pagefoundry's onnx extra") from error
    assert program is not None
    model = program.model_proto
    model.metadata_props.add(key="classes", value=json.dumps(CLASSES))
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, which hold local paths
    return bytes(model.SerializeToString())
