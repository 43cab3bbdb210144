"""What a model takes from its base model: weights, the document kind, and layouts for what its corpus lacks."""

from dataclasses import replace

import numpy as np

from generators.config import ModelConfig
from generators.networks.base import LayoutNetwork
from generators.postprocessing.layout_bank import MAX_PAGES, LayoutBank
from generators.request import Request
from generators.sampler import sample_batch
from schemas.document_kind import DocumentKind, infer_document_kind
from schemas.roles import TABLE

NEW_LABEL_NOISE = 0.3  # scales the random initial weights that distinguish labels of the same role
TOKEN_DECODER_COST_RATIO = 32  # the token decoder samples about this many times fewer pages in the same time


def transfer_weights(network: LayoutNetwork, base: LayoutNetwork) -> None:
    """Copy the weights of `base`. A label starts from the base label of the same name, or else of the same role."""
    base_labels = [label.lower() for label in base.config.labels]
    weights = network.state_dict()
    for name, base_tensor in base.state_dict().items():
        if "by_label" not in name:
            weights[name].copy_(base_tensor)
            continue
        for row, (label, role) in enumerate(network.config.roles.items()):
            if label.lower() in base_labels:
                weights[name][row] = base_tensor[base_labels.index(label.lower())]
            elif (base_row := base.config.find_role_index(role)) is not None:
                weights[name][row] = base_tensor[base_row].to(network.device) + NEW_LABEL_NOISE * weights[name][row]


def inherits_kind(config: ModelConfig, base: ModelConfig) -> bool:
    """Return whether the corpus, whose own kind is `config.kind`, is consistent with the kind of `base`.

    Roles cannot distinguish a statement from an invoice or an article from a report, and partial labels say nothing.
    """
    return config.kind in (base.kind, _infer_kind_from_roles(base)) or _is_partly_labelled(config, base)


def attach_layout_bank(network: LayoutNetwork, base: LayoutNetwork, rng: np.random.Generator) -> None:
    """Store samples of `base` in `network` if its corpus is partly labelled, or is of the same kind without words."""
    config = network.config
    needs_regions = _is_partly_labelled(config, base.config)
    needs_fills = not config.has_fill and config.kind == base.config.kind
    if not (needs_regions or needs_fills):
        return
    page_count = MAX_PAGES // TOKEN_DECODER_COST_RATIO if base.config.is_token_decoder else MAX_PAGES
    bank = LayoutBank.from_layouts(sample_batch(base, range(page_count), Request(), rng).layouts)
    inherited_roles = []
    if needs_regions and TABLE in bank.roles:
        inherited_roles = sorted(set(bank.roles) - {*config.labels, *config.roles.values()})
    if inherited_roles or (needs_fills and bank.fill_rows_by_role):
        network.layout_bank = bank
        network.config = replace(config, layout_bank_roles=bank.roles, inherited_roles=inherited_roles)


def _infer_kind_from_roles(config: ModelConfig) -> DocumentKind:
    return infer_document_kind([*config.roles.values(), *config.inherited_roles])


def _is_partly_labelled(config: ModelConfig, base: ModelConfig) -> bool:
    """Return whether the corpus labels tables but not every region.

    A corpus that labels paragraphs is taken to label everything. Invoices without words are the exception, because
    there `paragraph` is only the default role of a field with an unknown name.
    """
    roles = set(config.roles.values())
    has_invoice_fields = infer_document_kind(roles) == _infer_kind_from_roles(base) == "invoice"
    return TABLE in roles and ("paragraph" not in roles or (has_invoice_fields and not config.has_fill))
