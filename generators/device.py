"""Device selection and the precision that each device computes in."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from schemas.errors import InputError

_PADDING_MULTIPLE = 64  # rows


def resolve_device(name: str) -> torch.device:
    """Return the device `name`; `auto` is CUDA if available. Raise InputError if it cannot be used."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error


def autocast_bfloat16(device: torch.device) -> AbstractContextManager[object]:
    """Return a context that computes in bfloat16 if `device` supports it natively, which is several times faster."""
    if device.type == "cuda":
        is_supported = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_supported = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16) if is_supported else nullcontext()


@contextmanager
def use_one_thread() -> Iterator[None]:
    """Run torch on one CPU thread, since float sums depend on the thread count, and restore the count afterwards."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)


def round_up_row_count(row_count: int) -> int:
    """Return the padded size of a batch. A CPU compiles its bfloat16 kernels for each shape, so few sizes are used."""
    next_power_of_two = 1 << (row_count - 1).bit_length()
    next_multiple = row_count + -row_count % _PADDING_MULTIPLE
    return min(next_power_of_two, next_multiple)
