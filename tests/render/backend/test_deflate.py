import zlib
from random import Random

import pytest
from isal import isal_zlib

from render.backend.deflate import deflate


@pytest.mark.parametrize("size", [0, 1, 8, 9, 300, 100_000])
def test_streams_round_trip(size):
    data = bytes(Random(size).choices(b"abc", k=size))
    assert zlib.decompress(deflate(data)) == data


def test_the_bytes_do_not_depend_on_where_the_compressor_lies_in_memory():
    """Each 32 kB window repeats its first bytes, which only an untouched entry of ISA-L's hash table finds."""
    rng, data = Random(0), b""
    for k in range(100):
        start, filler = bytes([k, k, k + 1, k + 1]), bytes([k + 1])
        data += (start + filler * 99 + rng.randbytes(9) + start + rng.randbytes(9)).ljust(32700, filler)
        data += b"\xff" + filler * 67
    held, streams = [], set()
    for _ in range(1500):
        held.append(isal_zlib.compressobj(1))
        streams.add(deflate(data))
    assert len(streams) == 1
