"""Trains a model on a corpus."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from generators.checkpoint import network_to_bytes
from generators.config import ModelConfig
from generators.learn import Recipe, TrainingSession
from pipelines import storage
from pipelines.appearance.base_model import choose_base_model
from pipelines.appearance.corpus import Corpus
from pipelines.appearance.fitting import fit_appearance
from pipelines.folders import Stored
from pipelines.models import CONFIG, SHIPPED, THEME, WEIGHTS, ModelFiles, get_model_directory, read_model
from pipelines.progress import create_progress_bar
from pipelines.stages.card import build_model_card
from pipelines.stages.training_run import open_training_run
from schemas.manifest import Manifest

NO_BASE = "none"
_BAR_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


def _resolve_base(base: str | None, corpus: Corpus, recipe: Recipe) -> str | None:
    """Without `base`, choose a shipped model for a small corpus, unless `recipe` asks for another architecture."""
    if base:
        return None if base == NO_BASE else base
    is_shipped_architecture = recipe.generator in (None, "actions") and recipe.preset in (None, "fast")
    return choose_base_model(corpus) if is_shipped_architecture and not recipe.generate_only else None


def train(
    corpus: str | os.PathLike[str],
    output: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    base: str | None = None,
    overwrite: bool = False,
    storage_flags: Sequence[str] = (),
) -> ModelConfig:
    """Train a model and fit its theme and defaults, or resume an interrupted run.

    `base` is the model to fine-tune, or `none`. By default, a small corpus takes the nearest shipped model.
    """
    storage.configure_object_stores(storage_flags)
    recipe = recipe or Recipe()
    stored = Stored(corpus, "corpus", "dataset")
    pages = Corpus.read(stored)
    base = _resolve_base(base, pages, recipe)
    base_model = read_model(base) if base else None
    input_paths = [*stored.directories, get_model_directory(base)] if base else stored.directories
    sources = {"corpus": stored.identity, "from": base_model.identity if base_model else None}
    plan = Manifest("model", asdict(recipe) | sources)
    with open_training_run(
        output,
        plan,
        overwrite=overwrite,
        resumable_keys=("minutes", "steps", "allow_copies"),
        input_paths=input_paths,
        output_names=(CONFIG, WEIGHTS, THEME),
    ) as run:
        if run is None:
            return read_model(storage.resolve_path(output)).config
        state = run.read_state()
        session = TrainingSession(pages.training_layouts, recipe, base_model.network() if base_model else None)
        if state:
            session.trainer.restore_state(state)
        run.write_states(_run_trainer(session))
        network = session.select_network()
        config, theme = _fit_model(network.config, pages, stored.manifest.kind == "corpus", base_model)
        files = {WEIGHTS: network_to_bytes(network), CONFIG: config.to_json(), "README.md": build_model_card(config)}
        run.finish(files if theme is None else {THEME: theme} | files)
    return config


def _fit_model(
    config: ModelConfig, pages: Corpus, is_corpus: bool, base_model: ModelFiles | None
) -> tuple[ModelConfig, bytes | None]:
    """Return `config` with fitted defaults, and the theme: fitted, or else that of a base model of the same kind."""
    base_name = base_model and (base_model.name if base_model.name in SHIPPED else "own")
    config = replace(
        config, training=config.training | {"base": base_name, "measured_pages": len(pages.measured_pages)}
    )
    theme = base_model.theme if base_model and base_model.config.kind == config.kind else None
    if not is_corpus:
        return config, theme
    fitted = fit_appearance(pages, config, is_fine_tuned=base_model is not None)
    return replace(config, defaults=fitted.defaults), fitted.theme.encode() if fitted.theme else theme


def _run_trainer(session: TrainingSession) -> Iterator[bytes]:
    """Train with a progress bar, and yield the serialised state after each validation."""
    with create_progress_bar(total=100, bar_format=_BAR_FORMAT) as bar:
        for progress, validated in session.trainer.run_steps():
            losses = f"loss {progress.training_loss:.1f}, best held-out {progress.best_validation_loss:.1f}"
            bar.set_postfix_str(f"step {progress.step}, {losses}", refresh=False)
            bar.update(100 * progress.completed_fraction - bar.n)
            if validated:
                yield session.trainer.serialise_state()
