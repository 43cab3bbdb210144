import os
import signal
import zlib

import pytest

from pipelines.readers.limits import MB
from pipelines.readers.sandbox import Budget, Call, collect_items, stream_items
from schemas.errors import InputError
from tests.builders import build_invoice_pdf
from tests.pipelines.readers.samples import read_files

BUDGET = Budget(memory_mb=50, seconds=1)


def run_script(script):
    """Return the items of the expression `script`, evaluated in the child process."""
    return list(collect_items(Call(eval, (script, {}), "os", BUDGET)))


def test_collect_items_reuses_the_child_process():
    first_pid, second_pid = (run_script("[__import__('os').getpid()]") for _ in range(2))
    assert first_pid == second_pid != [os.getpid()]
    assert run_script("range(5000)") == list(range(5000))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("[[b'x' * 2**20 for _ in range(400)], sum(range(10**12))]", "more than 50 MB of memory"),
        ("[sum(range(10**12))]", "more than 1 CPU seconds"),
        (f"__import__('signal').raise_signal({signal.SIGKILL.value})", "exited with status"),
    ],
)
def test_collect_items_reports_an_exceeded_limit_and_recovers(script, reason):
    with pytest.raises(InputError, match=reason):
        run_script(script)
    assert run_script("[1]") == [1]


def test_stream_items_can_be_abandoned():
    items = stream_items(Call(range, (10**9,), "os", BUDGET))
    assert next(items) == 0
    items.close()
    assert run_script("[1]") == [1]


def test_read_item_limits_the_memory_of_a_pdf_behind_any_filter(tmp_path):
    compressor = zlib.compressobj()
    header = compressor.compress(b"") + compressor.flush(zlib.Z_FULL_FLUSH)
    block = compressor.compress(b" " * MB) + compressor.flush(zlib.Z_FULL_FLUSH)
    stream = (header + block * 900).hex().encode() + b">"
    pdf = (
        b"%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n"
        b"3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R>> endobj\n"
        + b"4 0 obj <</Length %d/Filter[/ASCIIHexDecode/FlateDecode]>>\nstream\n" % len(stream)
        + stream
        + b"\nendstream endobj\ntrailer <</Root 1 0 R>>"
    )
    result = read_files(tmp_path, {"a.pdf": pdf, "b.pdf": build_invoice_pdf()})
    assert "MB of memory" in result.skipped["a.pdf"]
    assert len(result.layouts) == 1
