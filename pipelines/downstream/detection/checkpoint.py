"""Reads and writes the files of a detector directory, and reads the ImageNet backbone."""

from importlib import resources
from typing import NamedTuple

import safetensors.torch
import torch

from pipelines import storage
from pipelines.downstream.detection.config import (
    BACKBONE,
    DEFAULT_INPUT_SIZE,
    SHIPPED_DETECTOR,
    DetectorConfig,
    InputSize,
)
from pipelines.downstream.detection.network import DetectorNetwork
from pipelines.storage.fingerprint import compute_fingerprint
from pipelines.storage.output_directory import UNFINISHED
from schemas.errors import InputError

CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"
_BACKBONE_REPOSITORY = f"timm/{BACKBONE}"


class DetectorFiles(NamedTuple):
    """The contents of the detector directory `path`."""

    path: str
    config: DetectorConfig
    weights: bytes

    @property
    def identity(self) -> str:
        return compute_fingerprint(self.weights)

    def load_network(self) -> DetectorNetwork:
        """Return the network on the CPU. Raise InputError if the weights are damaged."""
        network = DetectorNetwork(self.config.input_size)
        try:
            network.load_state_dict(safetensors.torch.load(self.weights))
        except (safetensors.SafetensorError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{self.path}/{WEIGHTS_FILE} does not hold a detector's weights ({cause})") from error
        return network


def get_detector_directory(name: str) -> str:
    if name == SHIPPED_DETECTOR:
        return str(resources.files(__package__) / "pretrained" / SHIPPED_DETECTOR)
    return storage.resolve_path(name)


def read_detector(name: str) -> DetectorFiles:
    """Read the shipped detector `tables`, or the detector directory at the path `name`."""
    path = get_detector_directory(name)
    config_path = storage.join_path(path, CONFIG_FILE)
    if storage.is_file(storage.join_path(path, UNFINISHED)):
        raise InputError(f"{name} is unfinished; run the command that trains it again")
    if not storage.is_file(config_path):
        raise InputError(f"unknown detector {name}: expected {SHIPPED_DETECTOR} or a directory with {CONFIG_FILE}")
    config = DetectorConfig.from_json(storage.read_bytes(config_path), config_path)
    return DetectorFiles(path, config, storage.read_bytes(storage.join_path(path, WEIGHTS_FILE)))


def serialise_weights(network: DetectorNetwork) -> bytes:
    """Return safetensors bytes. Matrices are float16; vectors stay float32, since variances exceed its range."""
    tensors = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in network.state_dict().items()}
    return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})


def create_network(backbone: str, seed: int, input_size: InputSize = DEFAULT_INPUT_SIZE) -> DetectorNetwork:
    """Return an untrained detector. `backbone` is `imagenet` (downloaded once), `none`, or a safetensors file."""
    torch.manual_seed(seed)
    network = DetectorNetwork(input_size)
    if backbone == "none":
        return network
    path = _download_backbone() if backbone == "imagenet" else backbone
    try:
        network.load_backbone(safetensors.torch.load(storage.read_bytes(storage.resolve_path(path))))
    except (safetensors.SafetensorError, KeyError, IndexError, RuntimeError) as error:
        raise InputError(f"{path} is not the model.safetensors of {_BACKBONE_REPOSITORY}") from error
    return network


def _download_backbone() -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(_BACKBONE_REPOSITORY, WEIGHTS_FILE)
        return str(cached or hf_hub_download(_BACKBONE_REPOSITORY, WEIGHTS_FILE))
    except OSError as error:
        raise InputError(
            f"could not download {_BACKBONE_REPOSITORY} from huggingface.co; pass its {WEIGHTS_FILE} as --backbone"
        ) from error
