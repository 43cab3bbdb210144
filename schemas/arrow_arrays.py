"""Builders of nested Arrow arrays from flat NumPy arrays, which avoid one Python object for each word or box."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from schemas.boxes import Array


def build_struct_array(**fields: Any) -> pa.Array:
    """Return a struct array with one child for each keyword argument."""
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))


def build_list_array(lengths: Iterable[int], values: pa.Array) -> pa.Array:
    """Split `values` into consecutive lists of the given `lengths`."""
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths], dtype=np.int32), values)


def concatenate_lists(parts: Iterable[Iterable[Any]], data_type: pa.DataType) -> pa.Array:
    """Return the items of all `parts` as one array. None becomes null."""
    return pa.array(list(chain.from_iterable(parts)), data_type)


def build_coordinate_array(parts: Iterable[Array], width: int = 4, dtype: type = np.float32) -> pa.Array:
    """Return the rows of [rows, width] arrays as lists. A row of NaN becomes null."""
    rows: Array = np.concatenate([np.zeros((0, width)), *parts], dtype=dtype)
    is_null = np.isnan(rows[:, 0])
    offsets = np.concatenate([[0], width * np.cumsum(~is_null)], dtype=np.int32)
    values = rows[~is_null] if is_null.any() else rows
    return pa.ListArray.from_arrays(offsets, values.ravel(), mask=pa.array(is_null))


def stack_tuples(rows: Iterable[Iterable[float]], width: int) -> Array:
    """Return a [rows, width] float array. This is several times faster than `np.array` on named tuples."""
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, width)
