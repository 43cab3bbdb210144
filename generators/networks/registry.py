"""The generators, by name. To add one, write a module that defines its `PRESETS` and list it here."""

from generators.actions import presets as action_presets
from generators.graph import presets as graph_presets
from generators.networks.preset import Preset
from schemas.errors import InputError

GENERATORS: dict[str, dict[str, Preset]] = {
    "actions": action_presets.PRESETS,
    "graph": graph_presets.PRESETS,
}


def get_preset(generator: str, preset: str) -> Preset:
    """Return a generator's preset. Raise InputError if either name is unknown."""
    if generator not in GENERATORS:
        raise InputError(f"generator must be one of {', '.join(GENERATORS)}; got {generator!r}")
    presets = GENERATORS[generator]
    if preset not in presets:
        raise InputError(f"preset must be one of {', '.join(presets)}; got {preset!r}")
    return presets[preset]
