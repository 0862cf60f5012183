"""A trace that is nearly as large as the memory allowed."""

from support.protobuf import varint
from support.scarcity import memory_cap
from support.trace_builder import Trace

TRACE_BYTES, MEMORY_BYTES = 1500 * 10**6, 2 * 10**9
SLICES_A_PIECE = 5000
# Times within a piece fit the first four bytes of a varint, so the other bytes number the piece.
PIECE_NS = 1 << 28
FIRST_PIECE = 0x5A5A5A5


def write_trace(path):
    """Returns how many slices it holds."""
    trace = Trace(kernel=None)
    for i in range(SLICES_A_PIECE):
        ts = FIRST_PIECE * PIECE_NS + i * 50_000
        trace.switch(ts, 0, 10, "app")
        trace.slice(ts + 1000, 20_000, 10, f"com.example.app.ListAdapter.onBindViewHolder {i % 50}")
        trace.switch(ts + 30_000, 0, 0, "swapper")
    piece = trace.bytes()
    count = TRACE_BYTES // len(piece) + 1
    with open(path, "wb") as file:
        for number in range(FIRST_PIECE, FIRST_PIECE + count):
            file.write(piece.replace(varint(FIRST_PIECE), varint(number)))
    return count * SLICES_A_PIECE


def test_1500_megabytes_load_within_2_gigabytes(sonde):
    cap = memory_cap(sonde, MEMORY_BYTES)
    path = sonde.folder / "large.pftrace"
    try:
        slices = write_trace(path)
        sql = "select count(*) n, max(dur) dur from slice"
        rows = sonde.json("query", path, sql, "--no-cache", timeout=900, **cap)
    finally:
        path.unlink(missing_ok=True)
    assert rows == [{"n": slices, "dur": 20_000}]
