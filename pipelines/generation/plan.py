"""Resolves settings into a plan that workers can use, and describes them for the manifest."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from generators.networks.registry import get_preset
from generators.request import Request
from pipelines import __version__, storage
from pipelines.folders import Stored, get_model_descriptions
from pipelines.generation.settings import SPLITS, GenerateSettings
from pipelines.generation.user_files import UserFiles, compute_file_fingerprint, read_fonts
from pipelines.models import SHIPPED, get_model_directory, read_model, resolve_model_path
from pipelines.storage.fingerprint import compute_fingerprint
from render.settings import BILINGUAL_SEPARATOR, RenderSettings, split_locale_names
from render.theme.loading import parse_theme_file
from schemas.generation_defaults import GenerationDefaults

CPU_BATCH_SIZE = 512  # pages
_IDENTITY_LENGTH = 12  # hexadecimal digits


class StoredLayouts(NamedTuple):
    """A corpus or dataset of layouts. Workers list its files themselves, so that the job graph stays small.

    Attributes:
        identity: Its `Stored.identity` when the run was planned.
        defaults: By model index, the defaults of the models that sampled it.
        themes: By model index, the `theme.toml` of those models that have one.
        has_duplicates: Whether some row has a `duplicate_of`.
    """

    path: str
    identity: str
    row_count: int
    defaults: dict[int, GenerationDefaults]
    themes: dict[int, bytes]
    has_duplicates: bool


@dataclass(frozen=True)
class PagePlan:
    """Everything that determines the page at each index. It holds only paths and settings, since it is pickled.

    Attributes:
        identity: A hash of the models, settings, seed and release, with which each page's id begins.
        seed: A hash of the models, settings and seed, so that datasets that differ in any share no content.
        models: Weights by shipped name or absolute path.
        batch_size: The pages that are sampled together.
        stored_layouts: Takes the place of `models`.
    """

    identity: str
    seed: int
    request: Request
    render: RenderSettings
    user_files: UserFiles
    splits: dict[str, float]
    max_document_pages: int
    device: str
    models: dict[str, float] = field(default_factory=dict)
    batch_size: int = CPU_BATCH_SIZE
    stored_layouts: StoredLayouts | None = None

    @property
    def stored_layout_count(self) -> int:
        return self.stored_layouts.row_count if self.stored_layouts else 0


class ResolvedSettings(NamedTuple):
    """`description` and `labels` go into the manifest. They name the user's files by hash only.

    `themes` holds the models' own `theme.toml` by model index, for a dataset of layouts to store.
    """

    plan: PagePlan
    description: dict[str, Any]
    labels: dict[str, str]
    input_paths: list[str]
    themes: dict[int, bytes]


def get_theme_name(model_index: int) -> str:
    """Return the name of a model's theme in a dataset of layouts."""
    return f"themes/{model_index}.toml"


def resolve_settings(settings: GenerateSettings) -> ResolvedSettings:
    """Read the models or stored layouts. Raise InputError if they cannot be used as `settings` ask."""
    user_files = UserFiles.from_settings(settings)
    plan = PagePlan(
        identity="",
        seed=settings.seed,
        request=settings.request,
        render=settings.render,
        user_files=user_files,
        splits={name: settings.splits[name] for name in SPLITS if name in settings.splits},
        max_document_pages=settings.max_document_pages,
        device="cuda" if settings.gpu else "cpu",
    )
    source = _resolve_layouts(plan, settings.layouts) if settings.layouts else _resolve_models(plan, settings)
    description = {"seed": settings.seed, **_describe_rendering(plan), **source.description}
    # The seed is also hashed as text, because fingerprints read numbers as floats.
    seed = compute_fingerprint([description, str(settings.seed)])
    identity = compute_fingerprint([seed, __version__], _IDENTITY_LENGTH)
    plan = replace(source.plan, identity=identity, seed=int(seed, 16))
    return source._replace(plan=plan, description=description, input_paths=source.input_paths + user_files.paths)


def _resolve_models(plan: PagePlan, settings: GenerateSettings) -> ResolvedSettings:
    request = settings.request
    descriptions: dict[str, dict[str, Any]] = {}
    gpu_batch_sizes = []
    labels: dict[str, str] = {}
    weights: dict[str, float] = {}
    themes: dict[int, bytes] = {}
    for name, weight in settings.models.items():
        model = read_model(name)
        config = model.config
        request.resolve_label_counts(config)
        request.resolve_table_share(config)
        model.parse_theme()
        gpu_batch_sizes.append(get_preset(config.generator, config.preset).gpu_batch_size)
        path = resolve_model_path(name)
        weights[path] = weights.get(path, 0) + weight
        if model.theme is not None:
            themes[list(weights).index(path)] = model.theme
        labels |= config.roles | (config.added_labels if request.varied else {})
        identity = {"name": SHIPPED.get(name, "own"), "hash": model.identity, "weight": weights[path]}
        descriptions[path] = identity | {"kind": config.kind, "defaults": asdict(config.defaults)}
    sampling = asdict(request)
    sampling["sampling"] = "varied" if sampling.pop("varied") else "faithful"
    sampling["start"] = compute_fingerprint(sampling["start"]) if request.start else None
    description = {"models": list(descriptions.values()), **sampling, "device": plan.device}
    directories = list(map(get_model_directory, settings.models))
    batch_size = min(gpu_batch_sizes) if settings.gpu else CPU_BATCH_SIZE
    plan = replace(plan, models=weights, batch_size=batch_size)
    return ResolvedSettings(plan, description, labels, directories, themes)


def _resolve_layouts(plan: PagePlan, path: str) -> ResolvedSettings:
    stored = Stored(path, "corpus", "dataset")
    models = get_model_descriptions(stored.manifest.settings)
    theme_paths = [storage.join_path(stored.path, get_theme_name(index)) for index in range(len(models))]
    themes = {index: storage.read_bytes(path) for index, path in enumerate(theme_paths) if storage.is_file(path)}
    for index, theme in themes.items():
        parse_theme_file(theme, theme_paths[index])
    layouts = StoredLayouts(
        stored.path,
        stored.identity,
        row_count=sum(stored.row_counts.values()),
        defaults={index: GenerationDefaults(**one.get("defaults", {})) for index, one in enumerate(models)},
        themes=themes,
        has_duplicates=bool(stored.manifest.counts.get("duplicates")),
    )
    description: dict[str, Any] = {"layouts": layouts.identity, "source_models": models}
    if themes:
        description["source_themes"] = {str(index): compute_fingerprint(theme) for index, theme in themes.items()}
    plan = replace(plan, stored_layouts=layouts)
    return ResolvedSettings(plan, description, stored.manifest.labels, stored.directories, themes)


def _describe_rendering(plan: PagePlan) -> dict[str, Any]:
    files = plan.user_files
    hashes = {name: compute_file_fingerprint(path) for name, path in (files.locales | files.themes).items()}

    def describe_locale(name: str) -> str:
        return BILINGUAL_SEPARATOR.join(hashes.get(part, part) for part in split_locale_names(name))

    fonts = [compute_fingerprint(data) for data in read_fonts(files.font_directory).values()]
    return asdict(plan.render) | {
        "locale": [[describe_locale(name), weight] for name, weight in plan.render.locale_weights.items()],
        "theme": [[hashes.get(name, name), weight] for name, weight in plan.render.theme_weights.items()],
        "fonts": compute_fingerprint(fonts) if fonts else None,
        "catalog": files.catalog and compute_file_fingerprint(files.catalog),
        "text": files.text and compute_file_fingerprint(files.text),
        "max_document_pages": plan.max_document_pages,
    }
