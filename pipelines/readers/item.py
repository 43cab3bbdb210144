"""The unit of reading, and the lookup of its pages' image files."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from pipelines import storage
from pipelines.readers.image_index import ImageIndex
from pipelines.readers.listing import Entry
from pipelines.readers.registry import IMAGE_SUFFIXES, PAGE_IMAGE_SUFFIXES
from pipelines.readers.source import ImageReference

# Where labelling tools and public datasets put images, relative to the annotation file's directory or its parent.
_IMAGE_DIRECTORIES = ("", "{subset}", "images/{subset}", "images", "JPEGImages", "PNG")


class Item(NamedTuple):
    """A file to read.

    Attributes:
        entry: The file.
        companions: Auxiliary files that its reader receives.
        images: The input images that it annotates. They are not analysed as unlabelled scans.
    """

    entry: Entry
    companions: tuple[Entry, ...] = ()
    images: tuple[Entry, ...] = ()


class ImageLocator:
    """Finds the image files of one item's pages."""

    def __init__(self, item: Item) -> None:
        self._item = item
        self._index = ImageIndex(item.images)
        self._last_directory: str | None = None

    def locate_in_inputs(self, reference: ImageReference) -> Entry | None:
        """Return the page's image if it is one of the run's inputs. This accesses no file."""
        entry = self._item.entry
        if entry.suffix in PAGE_IMAGE_SUFFIXES:
            return entry
        matches = self._index.find_matches(reference.name, entry)
        return matches[0] if matches else None

    def locate(self, reference: ImageReference) -> Entry | None:
        """Return the page's image from the inputs, or else from the usual directories near the annotation file."""
        if image := self.locate_in_inputs(reference):
            return image
        if self._item.entry.member:
            return None
        file_names = self._list_file_names(reference.name)
        for directory in self._iterate_directories():
            for file_name in file_names:
                path = storage.join_path(directory, file_name)
                if (size := storage.get_size(path)) is not None:
                    self._last_directory = directory
                    return Entry(path, "", file_name, size)
        return None

    def _list_file_names(self, image_name: str) -> list[str]:
        image_name = image_name.replace("\\", "/")
        base_name = posixpath.basename(image_name)
        if image_name.lower().endswith(PAGE_IMAGE_SUFFIXES):
            return list(dict.fromkeys([image_name.lstrip("/"), base_name]))
        stem = posixpath.splitext(base_name)[0].removesuffix("_gt")
        if storage.is_remote(self._item.entry.path):  # every suffix in every directory would take 90 requests a page
            return []
        return [stem + suffix for suffix in IMAGE_SUFFIXES]

    def _iterate_directories(self) -> Iterator[str]:
        if self._last_directory:
            yield self._last_directory
        directory, file_name = posixpath.split(self._item.entry.path)
        before, separator, after = f"{directory}/".rpartition("/labels/")
        if separator:  # YOLO
            yield f"{before}/images/{after}"
        subset = posixpath.splitext(file_name)[0].removeprefix("instances_")
        parent = posixpath.dirname(directory)
        is_bucket = parent.endswith(":")
        for root in [directory] if is_bucket else [directory, parent]:
            for pattern in _IMAGE_DIRECTORIES:
                yield storage.join_path(root, pattern.format(subset=subset))
