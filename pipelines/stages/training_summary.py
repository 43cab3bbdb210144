"""The summary that `train` prints."""

from generators.config import ModelConfig
from generators.metrics.novelty import Novelty

# Of the samples' similarity to the corpus to that of held-out pages. The shipped models have about 0.7 or more.
MIN_SIMILARITY_RATIO = 0.5
# Of the held-out pages. With more copies among them, their similarity is no goal for the samples.
MAX_REPEATED_SHARE = 0.1


def format_training_summary(config: ModelConfig, output: str, base: str | None) -> str:
    """Describe the model at `output`, which was fine-tuned from `base` if that is given."""
    report = config.training
    is_base_chosen = base is None and report.get("base") is not None
    base = report.get("base") if base in (None, "none") else base
    samples = Novelty(**report["samples"])
    held_out = Novelty(**report["held_out"])
    lines = [
        f"{output} was trained on {report['pages']:,} pages for {report['steps']:,} steps; "
        f"step {report['kept_step']:,} was kept.",
        f"Samples: {_format_novelty(samples)}",
        f"Held-out pages: {_format_novelty(held_out)}",
    ]
    if is_base_chosen:
        lines.insert(0, f"Started from {base}, the shipped model nearest to this corpus; --from chooses another.")
    lines += _describe_appearance(config, output)
    if config.inherited_roles:
        lines.append(f"The corpus lacks {', '.join(config.inherited_roles)}; varied pages take these from {base}.")
    elif config.needs_filler_text:
        lines.append(
            "The corpus labels only tables, so varied pages get prose around them. For invoices, use --from invoice."
        )
    if held_out.copy_share > max(MAX_REPEATED_SHARE, held_out.chance_copy_share):
        lines.append("Held-out pages repeat the templates of training pages, which samples are not allowed to do.")
    elif samples.pages and samples.nearest < MIN_SIMILARITY_RATIO * held_out.nearest:
        lines.append(
            f"This model does not resemble its corpus: its samples' similarity to the training pages is "
            f"{samples.nearest:.2f}, against {held_out.nearest:.2f} for held-out pages. {_suggest_remedy(base)}"
        )
    return "\n".join(lines)


def _describe_appearance(config: ModelConfig, output: str) -> list[str]:
    defaults = config.defaults
    page_count = config.training.get("measured_pages")
    if not page_count:
        return ["The corpus has no measured page images, so no theme was fitted."]
    settings = [
        ", ".join(f"{name} {share:.0%}" for name, share in defaults.locales.items()),
        f"paper {defaults.paper}",
        "colour" if defaults.colour else "grey",
        f"{defaults.scan:.0%} scanned",
    ]
    if defaults.table_share is not None:
        settings.append(f"tables on {defaults.table_share:.0%} of the pages")
    if defaults.totals_in_table:
        settings.append("totals inside tables")
    return [f"{output.rstrip('/')}/theme.toml was fitted to {page_count:,} pages.", f"Defaults: {'; '.join(settings)}."]


def _format_novelty(novelty: Novelty) -> str:
    if not novelty.pages:
        return "not checked for copies"  # format 1 models skipped pages with fewer than six regions
    text = (
        f"similarity to the nearest training page {novelty.nearest:.2f}, "
        f"copies {novelty.copy_share:.1%} (of {novelty.pages})"
    )
    if novelty.chance_copy_share:
        text += f"; {novelty.chance_copy_share:.1%} is expected by chance, because small pages resemble each other"
    return text


def _suggest_remedy(base: str | None) -> str:
    start = "a --from model nearer to your pages" if base else "--from invoice, --from report or --from article"
    return (
        "Check the regions in the corpus's preview.png. Then train again with --overwrite and more --minutes or "
        f"--steps, more pages, or {start}."
    )
