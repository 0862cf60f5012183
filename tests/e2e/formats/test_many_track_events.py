"""Track events in such numbers that they are read in runs and replayed in many windows."""

import random
import zlib

import pytest
from support import protobuf
from support import trace_builder as tb
from test_perfetto_track_events import BEGIN, COUNTER, END, INSTANT

WRITERS, INCREMENTAL, ORIGIN = 5, 64, 10**12
SLICES = """select ts, dur, s.name, depth, tid, extract_arg(s.arg_set_id, 'debug.n')
            from slice s join thread_track k on k.id = track_id join thread using (utid)"""


def packet(writer, fields, flags=tb.NEEDS_STATE):
    return protobuf.message({1: {**fields, 13: flags, 3: 9999, 10: writer}})


def preamble(writer, now, names):
    clocks = [{1: tb.BOOTTIME, 2: now}, {1: INCREMENTAL, 2: now, 3: 1}]
    defaults = {58: INCREMENTAL, 11: {11: writer}}
    interned = {2: [{1: iid, 2: name} for iid, name in enumerate(names, 1)]}
    start = packet(writer, {6: {1: clocks}, 59: defaults, 12: interned}, tb.STATE_CLEARED)
    return start + packet(writer, {60: {1: writer, 4: {1: 100, 2: 100 + writer}}})


def chunks_and_slices():
    """Each writer's chunks as the SDK would write them, and the rows that they should give."""
    draw = random.Random(7)
    now = dict.fromkeys(range(1, WRITERS + 1), ORIGIN)
    names, stacks, chunks, rows = {}, {writer: [] for writer in now}, [], []
    for number in range(160):
        writer = draw.randint(1, WRITERS)
        chunk, stack = [], stacks[writer]
        if writer not in names or number % 9 == 0:
            names[writer] = [f"name {number} {i}" for i in range(40)]
            chunk.append(preamble(writer, now[writer], names[writer]))
        for _ in range(200):
            # Some gaps are too long for the 32 bits that the queue has for one.
            delay = 5 * 10**9 if draw.random() < 0.0005 else draw.choice((0, 1, 900, 70_000))
            now[writer] += delay
            if stack and draw.random() < 0.55:
                row, event = stack.pop(), {9: END}
                row[1] = now[writer] - row[0]
            else:
                iid, value = draw.randint(1, 40), draw.choice((None, draw.randrange(1 << 40)))
                event = {9: BEGIN, 10: iid, 4: value and {10: "n", 4: value}}
                name = names[writer][iid - 1]
                stack.append([now[writer], -1, name, len(stack), 100 + writer, value])
                rows.append(stack[-1])
            chunk.append(packet(writer, {8: delay, 11: event}))
        chunks.append(b"".join(chunk))
    return chunks, [tuple(row) for row in sorted(rows, key=lambda row: row[0])]


@pytest.mark.threads
@pytest.mark.parametrize("form", ["plain", "compressed"])
def test_any_number_of_threads_gives_the_slices_that_were_written(sonde, form):
    chunks, rows = chunks_and_slices()
    if form == "compressed":
        chunks = [protobuf.message({1: {50: zlib.compress(chunk)}}) for chunk in chunks]
    path = sonde.write("a.pftrace", b"".join(chunks))
    assert sonde.query(path, f"{SLICES} order by s.id") == rows
    whole = ["query", "--no-cache", path, "select * from slice", "--format", "csv"]
    one, many = (sonde.run(*whole, env={"SONDE_THREADS": n}).stdout for n in ("1", "5"))
    assert one == many


def test_events_in_no_order_are_sorted_and_ties_keep_theirs(sonde):
    draw = random.Random(3)
    events = [(draw.randrange(4000) * 10**7, str(i)) for i in range(20_000)]
    packets = [packet(1, {8: ts, 11: {9: INSTANT, 11: 7, 23: name}}, 0) for ts, name in events]
    path = sonde.write("a.pftrace", b"".join(packets))
    rows = sonde.query(path, "select ts, name from slice order by id")
    assert rows == sorted(events, key=lambda event: event[0])


def test_a_run_after_a_loss_is_skipped_and_counted(sonde):
    def tick(**more):
        return packet(1, {8: 10, 11: {9: INSTANT, 10: 1}, 42: more.get("lost")})

    before, after = preamble(1, ORIGIN, ["before"]), preamble(1, 2 * ORIGIN, ["after"])
    path = sonde.write("a", before + 3 * tick() + tick(lost=1) + 4 * tick() + after + 2 * tick())
    sql = "select name, count(*), max(ts) from slice group by 1 order by 3"
    assert sonde.query(path, sql) == [("before", 3, ORIGIN + 30), ("after", 2, 2 * ORIGIN + 20)]
    assert sonde.query(path, "select value from stats where name glob 'packet_skipped*'") == [(5,)]


def tangled_events(draw):
    """Edges on a few tracks, with all that keeps an end from being folded into its beginning."""
    odd = [
        {9: INSTANT, 23: "instant"},
        {9: END, 23: "b"},
        {9: END, 4: {10: "late", 4: 1}},
        {9: END, 36: 1},
        {6: {2: ord("X"), 3: 40}, 23: "complete"},
        {9: COUNTER, 11: 9, 30: 5},
        {9: COUNTER, 11: 9, 30: 6, 36: 1},
    ]
    for _ in range(6000):
        begin = {9: BEGIN, 23: draw.choice("abc"), 36: draw.choice((None, None, 1, 2))}
        event = draw.choice(odd if draw.random() < 0.02 else (begin, {9: END}))
        yield {11: draw.choice((1, 1, 2, 3, 4, 5, 6)), **event}
    yield from [{9: BEGIN, 11: 1, 23: "deep"}] * 500
    for depth in (5, 30, 100):
        yield from [{9: BEGIN, 11: 1, 23: "deeper"}] * depth + [{9: END, 11: 1}] * depth


def test_folding_ends_into_beginnings_changes_nothing(sonde):
    draw = random.Random(5)
    tracks = [{1: uuid, 4: {1: 100, 2: min(100 + uuid, 103)}} for uuid in range(1, 6)]
    start = b"".join(packet(1, {8: 1, 60: track}, 0) for track in [*tracks, {1: 9, 8: {}}])
    events, now = [], 10
    for event in tangled_events(draw):
        now += 5 * 10**9 if draw.random() < 0.001 else draw.choice((0, 1000))
        events.append((now, event))
    # An event with legacy fields is never folded, even if they say nothing.
    folded, general = (
        sonde.write(name, start + b"".join(packet(1, {8: t, 11: more | e}, 0) for t, e in events))
        for name, more in (("folded", {}), ("general", {6: {14: 0}}))
    )
    slices = """select ts, dur, track_id, name, depth, parent_id,
                extract_arg(arg_set_id, 'debug.late') from slice"""
    for sql in (slices, "select * from flow", "select * from counter"):
        assert sonde.query(folded, sql) == sonde.query(general, sql) != []


def test_a_negative_time_in_a_run_leaves_out_only_its_event(sonde):
    def tick(ts, n):
        event = {9: INSTANT, 11: 7, 23: f"tick {n}", 4: {10: "n", 4: n}, 31: 9, 12: n}
        return packet(1, {8: ts, 11: event}, 0)

    total = packet(1, {60: {1: 9, 8: {5: 1}}}, 0)
    path = sonde.write("a", total + tick(10, 1) + tick(2**64 - 1, 2) + tick(30, 4))
    sql = "select ts, name, extract_arg(arg_set_id, 'debug.n') from slice"
    assert sonde.query(path, sql) == [(10, "tick 1", 1), (30, "tick 4", 4)]
    assert sonde.query(path, "select value from counter") == [(1,), (5,)]


def test_the_args_of_an_event_that_is_left_out_are_not_counted_too(sonde):
    event = {9: INSTANT, 11: 7, 4: {10: "x" * 2000, 4: 1}}
    packets = [packet(1, {8: ts, 11: event}, 0) for ts in (10, 2**64 - 1, 30, None)]
    sql = "select value from stats where name = 'track_event_args_too_deep'"
    assert sonde.query(sonde.write("a", b"".join(packets)), sql) == [(2,)]


def test_compressed_packets_with_more_events_than_are_read_ahead(sonde):
    event = {9: BEGIN, 11: 7, 4: {10: "n", 4: 3}}
    turns = packet(1, {8: 5, 11: event}, 0) + packet(2, {8: 5, 11: {9: END, 11: 7}}, 0)
    filler = packet(3, {900: bytes(60_000)}, 0) * 5  # So each is in a part of its own.
    path = sonde.write("a", (tb.deflated(turns * 40_000) + filler) * 3)
    sonde.env["SONDE_THREADS"] = "1"
    sql = "select count(*), sum(extract_arg(arg_set_id, 'debug.n')) from slice"
    assert sonde.query(path, sql) == [(120_000, 360_000)]


def test_events_before_their_clock_keep_their_args_in_the_cache_too(sonde):
    count = 20_000
    events = [{8: n, 58: 70, 11: {9: INSTANT, 11: 7, 4: {10: "n", 4: n}}} for n in range(count)]
    snapshot = {6: {1: [{1: tb.BOOTTIME, 2: 5}, {1: 70, 2: 0}]}}
    cpu_info = {67: {1: {1: "A processor", 2: 1000, 5: 3}}}  # Its args are stored first.
    path = sonde.write("a", b"".join(packet(1, p, 0) for p in [cpu_info, *events, snapshot]))
    sql = "select count(*) from slice where extract_arg(arg_set_id, 'debug.n') = ts - 5"
    assert sonde.query(path, sql) == sonde.query(path, sql) == [(count,)]
