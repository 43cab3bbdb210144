"""Builds networks and converts them to and from the bytes of `model.safetensors`."""

import safetensors.torch
import torch

from generators.config import ModelConfig
from generators.device import resolve_device
from generators.networks.base import LayoutNetwork
from generators.networks.registry import get_preset
from generators.postprocessing.layout_bank import LayoutBank
from schemas.errors import InputError

_LAYOUT_BANK_KEY = "backdrops"


def build_network(config: ModelConfig) -> LayoutNetwork:
    """Return an untrained network on the CPU."""
    return get_preset(config.generator, config.preset).build_network(config)


def network_to_bytes(network: LayoutNetwork) -> bytes:
    """Return the weights and the layout bank as float16 safetensors."""
    tensors = network.state_dict()
    if network.layout_bank:
        tensors[_LAYOUT_BANK_KEY] = torch.from_numpy(network.layout_bank.rows)
    return safetensors.torch.save({name: tensor.half().cpu().contiguous() for name, tensor in tensors.items()})


def bytes_to_network(config: ModelConfig, weights: bytes, device: str = "cpu") -> LayoutNetwork:
    """Return the stored network in evaluation mode. Raise InputError if `weights` do not match `config`."""
    network = build_network(config)
    try:
        tensors = safetensors.torch.load(weights)
        if config.layout_bank_roles:
            network.layout_bank = LayoutBank(tensors.pop(_LAYOUT_BANK_KEY).numpy(), config.layout_bank_roles)
        network.load_state_dict(tensors)
    except (safetensors.SafetensorError, RuntimeError, KeyError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"model.safetensors is damaged or does not match config.json ({cause})") from error
    return network.to(resolve_device(device)).eval()
