"""Finds and reads model directories, shipped or the user's own, without importing torch."""

from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from generators.config import ModelConfig
from pipelines import storage
from pipelines.storage.fingerprint import compute_fingerprint
from pipelines.storage.output_directory import UNFINISHED
from schemas.errors import InputError

if TYPE_CHECKING:
    from generators.networks.base import LayoutNetwork
    from render.theme.loading import Theme

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
THEME = "theme.toml"
_PRETRAINED_DIRECTORY = resources.files("generators") / "pretrained"
# The directory of each shipped model, by the name that `--model` takes.
SHIPPED = {"invoice": "invoice-actions"} | {
    entry.name: entry.name for entry in _PRETRAINED_DIRECTORY.iterdir() if (entry / CONFIG).is_file()
}


class ModelFiles(NamedTuple):
    """`theme` is the content of THEME, which a model has if it was trained on pages with images."""

    name: str
    config: ModelConfig
    weights: bytes
    theme: bytes | None = None

    @property
    def identity(self) -> str:
        """A hash of the weights and of the settings that a user may edit."""
        config = self.config
        parts = [compute_fingerprint(self.weights), config.roles, config.steer, config.max_regions]
        return compute_fingerprint(parts if self.theme is None else [*parts, compute_fingerprint(self.theme)])

    def parse_theme(self) -> Theme | None:
        """Raise InputError, naming the file and the key, if the theme is invalid."""
        from render.theme.loading import parse_theme_file

        return None if self.theme is None else parse_theme_file(self.theme, storage.join_path(self.name, THEME))

    def network(self, device: str = "cpu") -> LayoutNetwork:
        """Build the network. Raise InputError if the weights do not fit the config."""
        from generators.checkpoint import bytes_to_network

        try:
            return bytes_to_network(self.config, self.weights, device)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error


def resolve_model_path(name: str) -> str:
    """Return an absolute path, or a shipped model's name unchanged, since each worker has its own copy."""
    return name if name in SHIPPED else storage.resolve_path(name)


def get_model_directory(name: str) -> str:
    return str(_PRETRAINED_DIRECTORY / SHIPPED[name]) if name in SHIPPED else storage.resolve_path(name)


def read_model(name: str) -> ModelFiles:
    """`name` is a shipped model or a directory. Raise InputError if it is unknown, unfinished or invalid."""
    directory = get_model_directory(name)
    if storage.is_file(storage.join_path(directory, UNFINISHED)):
        raise InputError(f"{name} is unfinished; run the command that writes it again")
    config_path = storage.join_path(directory, CONFIG)
    if not storage.is_file(config_path):
        raise InputError(
            f"unknown model {name}: it is not one of {', '.join(sorted(SHIPPED))} or a directory with {CONFIG}"
        )
    try:
        config = ModelConfig.from_json(storage.read_bytes(config_path))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    theme_path = storage.join_path(directory, THEME)
    theme = storage.read_bytes(theme_path) if storage.is_file(theme_path) else None
    return ModelFiles(name, config, storage.read_bytes(storage.join_path(directory, WEIGHTS)), theme)
