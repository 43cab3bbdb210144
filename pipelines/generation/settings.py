"""The settings of a dataset."""

from dataclasses import dataclass, field

from generators.request import Request
from render.settings import RenderSettings, check_weights
from schemas.errors import InputError

SPLITS = ("train", "validation", "test")
MAX_PAGE_COUNT = 10**9
MAX_SHARD_SIZE = 10_000


@dataclass(frozen=True)
class GenerateSettings:
    """The flags of `generate`.

    Attributes:
        count: The number of pages. It is optional with `layouts`, and for an endless `PageDataset`.
        models: Weights by shipped model name or directory.
        layouts: A corpus or dataset whose layouts are rendered, instead of `models`.
        fonts: A directory of the user's own fonts.
        splits: Weights by split name.
        gpu: A Dataflow accelerator type. With any runner, it makes sampling use CUDA.
        catalog: A CSV file of the user's own item descriptions, units and prices.
        text: A file of the user's own prose.
        max_document_pages: The most pages that one document has.
    """

    count: int | None = None
    models: dict[str, float] = field(default_factory=dict)
    layouts: str | None = None
    request: Request = field(default_factory=Request)
    render: RenderSettings = field(default_factory=RenderSettings)
    fonts: str | None = None
    seed: int = 0
    shard_size: int | None = None
    splits: dict[str, float] = field(default_factory=lambda: {"train": 1.0})
    layouts_only: bool = False
    gpu: str | None = None
    catalog: str | None = None
    text: str | None = None
    max_document_pages: int = 8

    def __post_init__(self) -> None:
        if bool(self.models) == bool(self.layouts):
            raise InputError("give either --model or --layouts")
        if self.layouts and (self.request != Request(self.request.varied) or self.gpu):
            raise InputError("--layouts renders stored layouts unchanged, so sampling flags do not apply")
        if self.count is not None and not 1 <= self.count <= MAX_PAGE_COUNT:
            raise InputError(f"--count must be between 1 and {MAX_PAGE_COUNT:,}, not {self.count}")
        if self.shard_size is not None and not 1 <= self.shard_size <= MAX_SHARD_SIZE:
            raise InputError(f"--shard-size must be between 1 and {MAX_SHARD_SIZE:,}, not {self.shard_size}")
        if self.max_document_pages < 1:
            raise InputError(f"--max-document-pages must be 1 or more, not {self.max_document_pages}")
        if not self.splits:
            raise InputError("--splits needs a share above 0")
        if unknown := self.splits.keys() - set(SPLITS):
            raise InputError(f"splits are {', '.join(SPLITS)}; got {min(unknown)}")
        check_weights(self.models)
        check_weights(self.splits)
