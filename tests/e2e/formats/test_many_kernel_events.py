"""Traces long enough to be read in many parts and windows, by any number of threads."""

import collections
import contextlib
import functools
import random
import sqlite3

import pytest
from support import trace_builder as tb
from support.protobuf import message, varint
from support.trace_builder import Trace

WIDTHS = ("1", "2", "3", "8")
CPUS = 4
CPU_FREQUENCY, SYS_ENTER, SYS_EXIT = 11, 329, 330
TABLES = "sched thread_state spurious_sched_wakeup slice counter flow thread track args stats"


def in_documented_order(streams):
    """At equal times the stream that gave the last event goes on, and otherwise the first."""
    queues = [collections.deque(sorted(stream, key=lambda e: e[0])) for stream in streams]
    current = None
    while any(queues):
        waiting = [queue for queue in queues if queue]
        current = min(waiting, key=lambda queue: (queue[0][0], queue is not current))
        yield current.popleft()


def test_events_are_merged_by_time_and_then_by_stream(sonde):
    generator = random.Random(1)
    bundles, ts, serial = [], 1000, 0
    pending = [[] for _ in range(CPUS)]
    for _ in range(30_000):
        # Ties, bursts that differ only in their lowest bits, and rare long silences.
        ts += 10**13 if generator.random() < 0.001 else generator.choice([0, 0, 1, 2, 900])
        cpu, serial = generator.choices(range(CPUS), [50, 30, 19, 1])[0], serial + 1
        pending[cpu].append((ts - generator.choice([0] * 50 + [700]), serial))
        if generator.random() < 0.01:
            bundles.append((cpu, pending[cpu]))
            pending[cpu] = []
    generator.shuffle(bundles)
    trace = Trace()
    for cpu, events in bundles:
        plain = [{1: at, 2: 0, CPU_FREQUENCY: {1: value, 2: cpu}} for at, value in events]
        trace.packet({1: {1: cpu, 2: plain}})
    path = sonde.write("a.pftrace", trace.bytes())

    streams = [[] for _ in range(CPUS)]
    for cpu, events in sorted(bundles, key=lambda bundle: min(bundle[1])[0]):
        streams[cpu] += events
    expected = [{"ts": at, "value": value} for at, value in in_documented_order(streams)]
    sql = "select ts, value from counter order by id"
    for width in WIDTHS:
        assert (
            sonde.json("query", path, sql, "--no-cache", env={"SONDE_THREADS": width}) == expected
        )


@functools.lru_cache
def busy_packets():
    generator = random.Random(2)
    trace = Trace(compact=True, bundle_size=150)
    for ts in range(1000, 2_001_000, 100):
        cpu, tid = generator.randrange(CPUS), generator.randrange(10, 60)
        state = generator.choice([tb.SLEEPING, tb.BLOCKED, tb.RUNNABLE, tb.PREEMPTED])
        trace.switch(ts, cpu, generator.choice([0, tid]), f"worker {tid}", state)
        trace.waking(ts, generator.randrange(10, 60), cpu=generator.randrange(CPUS))
        name = f"B|10|a slice with a long name, {generator.randrange(900)} of many others"
        trace.marker(ts, tid, generator.choice([name, "E|10", "E", f"C|10|level|{ts}"]), cpu)
        if ts % 3000 == 0:
            trace.binder_call(ts, 5000, tid, tid + 1, 10)
            trace.blocked_reason(ts, tid, "io_schedule", cpu=cpu)
            trace.app_frame(ts, 9000, 10, token=ts)
        if ts % 70_000 == 0:
            trace.free(ts, tid)
            trace.new_task(ts + 50, tid, "reborn", creator=10, is_thread=True)
    data, packets = trace.bytes(), []
    while data:
        digits = next(at for at in range(1, 6) if data[at] < 0x80)
        end = 1 + digits + sum((data[1 + i] & 0x7F) << 7 * i for i in range(digits))
        packets.append(data[:end])
        data = data[end:]
    return packets


def compressed(packets):
    return b"".join(tb.deflated(b"".join(packets[i : i + 50])) for i in range(0, len(packets), 50))


def with_false_packets(packets):
    """Bytes that look like packets, inside one that is not read, wherever a part may start."""
    decoy = message({1: {899: b"".join(packets[-20:] * 8)}})
    return b"".join(packets[:-100] + [decoy] + packets[-100:])


def damaged(packets):
    generator = random.Random(3)
    data = bytearray(b"".join(packets))
    for _ in range(200):
        data[generator.randrange(5000, len(data))] = generator.randrange(256)
    data[250_000:270_000] = bytes(300_000)
    return bytes(data[:-100])


def wrapped_around(packets):
    return b"".join(packets[:1] + packets[-200:] + packets[1:-200])


def dump(sonde, data, width, tables=TABLES):
    path = sonde.write("a.pftrace", data)
    export = sonde.folder / f"{width}.sqlite"
    options = ["--tables", tables.replace(" ", ","), "--no-cache"]
    sonde.run("export", path, "-o", export, *options, env={"SONDE_THREADS": width})
    with contextlib.closing(sqlite3.connect(export)) as rows:
        rows.text_factory = bytes
        return {
            table: rows.execute(f"select * from {table}").fetchall() for table in tables.split()
        }


@pytest.mark.threads
@pytest.mark.parametrize("form", [b"".join, compressed, damaged, wrapped_around])
def test_tables_do_not_depend_on_the_number_of_threads(sonde, form):
    data = form(busy_packets())
    alone = dump(sonde, data, "1")
    assert len(alone["sched"]) > 15_000 and len(alone["slice"]) > 4000
    for width in WIDTHS[1:]:
        together = dump(sonde, data, width)
        assert [table for table in alone if together[table] != alone[table]] == []


@pytest.mark.parametrize("form", [compressed, with_false_packets])
def test_packaging_changes_no_row(sonde, form):
    tables = "sched thread_state slice counter"
    plain = dump(sonde, b"".join(busy_packets()), "2", tables)
    packaged = dump(sonde, form(busy_packets()), "2", tables)
    assert [table for table in plain if packaged[table] != plain[table]] == []


def test_names_that_differ_only_inside_are_kept_apart(sonde):
    names = [f"the same start, {i:04}, and then a long end that is the same too" for i in range(50)]
    trace = Trace()
    for i, name in enumerate(names * 2):
        trace.slice(1000 + 10 * i, 5, 10, name)
    rows = sonde.query(
        sonde.write("a.pftrace", trace.bytes()), "select name from slice order by ts"
    )
    assert [name for (name,) in rows] == names * 2


@pytest.mark.parametrize(
    "text, pid, name, value",
    [
        ("B|7|a", 7, "a", None),
        ("B|1234567|a\n", 1234567, "a", None),
        ("B|12345678|a\n\n", 12345678, "a", None),
        ("B|7|a|b\0", 7, "a|b", None),
        ("B|7|", 7, "[empty slice name]", None),
        ("I|7|a|b", 7, "a", None),
        ("C|7|a|-5\n", 7, "a", -5),
        ("C|7|a|4294967297", 7, "a", 4294967297),
        ("C|7|a|1|2", 7, "a", 1),
    ],
)
def test_every_spelling_of_a_marker_is_read(sonde, text, pid, name, value):
    trace = Trace()
    trace.marker(100, 10, text)
    sql = """select pid, slice.name, null from slice join thread_track t on t.id = track_id
             join thread using (utid) join process using (upid)
             union all select pid, t.name, value from counter
             join process_counter_track t on t.id = track_id join process using (upid)"""
    assert sonde.query(sonde.write("a.pftrace", trace.bytes()), sql) == [(pid, name, value)]


def test_more_names_than_a_decoder_keeps(sonde):
    count, trace = 40_000, Trace(bundle_size=2000)
    for i in range(count):
        trace.marker(1000 + 10 * i, 10, f"B|10|{i}")
        trace.marker(1005 + 10 * i, 10, ("E", "E|10", "E|10|more")[i % 3])
    path = sonde.write("a.pftrace", trace.bytes())
    sql = "select count(*) as n from slice where name = cast(id as text) and dur = 5"
    for width in "13":
        rows = sonde.json("query", path, sql, "--no-cache", env={"SONDE_THREADS": width})
        assert rows == [{"n": count}]


def test_a_marker_ends_its_write_whichever_bundle_starts_first(sonde):
    trace = Trace()
    trace.marker(100, 20, "I|20|early\n", cpu=0)
    trace.event(200, SYS_ENTER, {1: 64}, tid=10, cpu=1)
    trace.marker(300, 10, "B|10|work\n", cpu=0)
    trace.event(310, SYS_EXIT, {1: 64, 2: 10}, tid=10, cpu=0)
    trace.marker(400, 10, "E|10\n", cpu=0)
    sql = "select ts, dur, depth, name from slice where ts > 100 order by ts"
    assert sonde.query(sonde.write("a.pftrace", trace.bytes()), sql) == [
        (200, 100, 0, "sys_write"),
        (300, 100, 0, "work"),
    ]


def test_a_summary_that_is_shared_among_cores_adds_up(sonde):
    """Both tables are long enough for three shares."""
    piece_ns, first, pieces, runs = 1 << 28, 0x5A5A5A5, 400, 1000
    trace = Trace(kernel=None, bundle_size=4 * runs)
    for i in range(runs // 2):
        ts = first * piece_ns + i * 1000
        trace.switch(ts, 0, 10, "app")
        trace.slice(ts + 10, 500, 10, "outer")
        trace.slice(ts + 20, 100, 10, f"inner {i}")
        trace.switch(ts + 700, 0, 0, "swapper")
    piece = trace.bytes()
    data = b"".join(piece.replace(varint(first), varint(first + i)) for i in range(pieces))
    path, count = sonde.write("a.pftrace", data), pieces * runs // 2
    alone, together = (
        sonde.json("summary", path, "--no-cache", env={"SONDE_THREADS": n}) for n in "13"
    )
    assert together == alone
    by_name = {row["name"]: (row["count"], row["self_ns"]) for row in together["slices"]["by_name"]}
    assert by_name == {"outer": (count, 400 * count), "inner": (count, 100 * count)}
    assert together["cpu"]["cpu_time_ns"] == 700 * count
