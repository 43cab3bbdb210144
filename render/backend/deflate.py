"""Quick, repeatable zlib streams for PNG and PDF."""

from isal import isal_zlib

_OPENING = 8  # bytes; too few for ISA-L's main loop


def deflate(data: bytes | memoryview) -> bytes:
    """Through ISA-L, which is several times faster than zlib.

    When its main loop opens a stream, it hashes its own address in place of some of the data, so the same input now and
    then gives other bytes. Flushing the opening on its own keeps it from doing so.
    """
    stream, view = isal_zlib.compressobj(1), memoryview(data).cast("B")
    opening = stream.compress(view[:_OPENING]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
    return b"".join((opening, stream.compress(view[_OPENING:]), stream.flush()))
