"""The contents of a model's `config.json`."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from generators.networks.registry import get_preset
from schemas.actions import Codec
from schemas.document_kind import DOCUMENT_KINDS, DocumentKind, infer_document_kind
from schemas.errors import InputError
from schemas.generation_defaults import GenerationDefaults
from schemas.roles import ROLES, TABLE

FORMAT_VERSION = 2
MAX_REGIONS = 96  # per page; fixes the size of the networks' position embeddings

# The JSON key of each field that is stored under another name.
_STORED_KEYS = {"min_plausibility": "floors", "layout_bank_roles": "backdrop_roles", "inherited_roles": "lent_roles"}


@dataclass(frozen=True)
class ModelConfig:
    """The architecture, labels and sampling parameters of a model.

    Attributes:
        generator: The name of the generator.
        preset: `fast`, or `paper` for the published network and schedule.
        roles: The role of each label, in the order of the network's label indices.
        bins: Quantisation levels of a coordinate.
        width: Size of the hidden state.
        layers: Number of Transformer or GRU layers.
        heads: Number of attention heads.
        dropout: Dropout probability in training.
        kind: The document kind of every sampled layout.
        defaults: The rendering settings that apply when the user gives none.
        max_regions: Maximum number of regions on a sampled page.
        generate_only: Whether the copy and margin actions are disabled.
        steer: Whether decoding masks the positions that overlap earlier boxes.
        has_fill: Whether the network predicts each region's text statistics.
        end_bias: Added to the logit that ends a page.
        size_bias: Multiplied by the log of a box size and added to that size's logit.
        min_plausibility: Lower bounds on `LayoutArrays.compute_plausibility`, for faithful sampling.
        layout_bank_roles: The roles in the model's layout bank; empty if it has none.
        inherited_roles: The roles that varied sampling takes from the layout bank.
        training: Statistics of the training run.
    """

    generator: str
    preset: str
    roles: dict[str, str]
    bins: int
    width: int
    layers: int
    heads: int
    dropout: float
    kind: DocumentKind = "report"
    defaults: GenerationDefaults = field(default_factory=GenerationDefaults)
    max_regions: int = MAX_REGIONS
    generate_only: bool = False
    steer: bool = True
    has_fill: bool = False
    end_bias: float = 0.0
    size_bias: float = 0.0
    min_plausibility: list[float] = field(default_factory=list)
    layout_bank_roles: list[str] = field(default_factory=list)
    inherited_roles: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        get_preset(self.generator, self.preset)
        if self.kind not in DOCUMENT_KINDS:
            raise InputError(f"kind must be one of {', '.join(DOCUMENT_KINDS)}; got {self.kind!r}")
        for label, role in self.roles.items():
            if role not in ROLES:
                raise InputError(f"label {label!r} has the unknown role {role!r}; roles are {', '.join(ROLES)}")

    @classmethod
    def from_preset(cls, generator: str, preset: str, roles: dict[str, str]) -> ModelConfig:
        """Return the config of an untrained model."""
        return cls(generator, preset, roles, **asdict(get_preset(generator, preset).architecture))

    @property
    def labels(self) -> list[str]:
        return list(self.roles)

    @property
    def needs_filler_text(self) -> bool:
        """Whether the model has only tables and inherits no roles, so that varied sampling adds text around them."""
        return set(self.roles.values()) == {TABLE} and not self.inherited_roles

    @property
    def added_labels(self) -> dict[str, str]:
        """The labels, with their roles, that varied sampling adds to the model's own."""
        roles = ["heading", "paragraph"] if self.needs_filler_text else self.inherited_roles
        return {role: role for role in roles}

    @property
    def is_token_decoder(self) -> bool:
        """Whether this is the action paper's network, which runs one Transformer step per token."""
        return (self.generator, self.preset) == ("actions", "paper")

    @property
    def codec(self) -> Codec:
        return Codec(self.bins, centred=self.is_token_decoder, generate_only=self.generate_only)

    def find_role_index(self, role: str) -> int | None:
        """Return the index of the first label with `role`, or None if there is none."""
        roles = list(self.roles.values())
        return roles.index(role) if role in roles else None

    def get_label_index(self, name: str) -> int:
        """Return the index of the label `name`, ignoring case, or else of the first label with that role.

        Raises:
            InputError: The model has no such label or role.
        """
        lowercase_labels = [label.lower() for label in self.labels]
        for names in (self.labels, lowercase_labels, list(self.roles.values())):
            for spelling in (name, name.lower()):
                if spelling in names:
                    return names.index(spelling)
        raise InputError(f"the model has no label or role {name!r}; its labels are {', '.join(self.labels)}")

    def to_json(self) -> bytes:
        fields = {_STORED_KEYS.get(name, name): value for name, value in asdict(self).items()}
        # Labels are also stored as a list: the weights depend on their order, and an editor may sort an object's keys.
        stored = {"labels": self.labels, **fields, "format_version": FORMAT_VERSION}
        return json.dumps(stored, indent=2, ensure_ascii=False).encode() + b"\n"

    @classmethod
    def from_json(cls, data: bytes) -> ModelConfig:
        """Parse a config of format version 1 or 2. Raise InputError if it is invalid or newer."""
        try:
            return cls(**_parse_fields(json.loads(data)))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"config.json is not a model's config ({error!r})") from error


def _parse_fields(stored: dict[str, Any]) -> dict[str, Any]:
    """Convert the stored JSON object to the arguments of `ModelConfig`."""
    version = stored.pop("format_version", 1)
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"the model has format version {version}; this release reads 1 to {FORMAT_VERSION}")
    field_names = {key: name for name, key in _STORED_KEYS.items()}
    fields = {field_names.get(key, key): value for key, value in stored.items()}
    fields["roles"] = {label: fields["roles"][label] for label in fields.pop("labels")}
    fields["defaults"] = GenerationDefaults(**fields.get("defaults", {}))
    if version == 1:
        fields["kind"] = infer_document_kind([*fields["roles"].values(), *fields.get("inherited_roles", [])])
        has_fills = bool(fields.get("has_fill") or fields.get("layout_bank_roles"))
        fields["defaults"] = GenerationDefaults(keep_frames=True if has_fills and fields["kind"] == "invoice" else None)
    return fields
