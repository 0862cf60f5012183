"""A Perfetto trace as a file: how it is packed, ordered and damaged."""

import gzip
import io
import random
import struct
import zipfile

import pytest
import test_perfetto_kernel as kernel
import test_perfetto_packets as packets
from support import damage
from support import trace_builder as tb
from support.trace_builder import Trace

EVERYTHING = """
    select 'sched' as t, id, ts, dur, utid as x, end_state as y from sched
    union all select 'state', id, ts, dur, utid, state from thread_state
    union all select 'slice', id, ts, dur, track_id, name from slice"""


def busy_trace(steps=300, **options):
    generator = random.Random(5)
    trace = Trace(compact=True, **options)
    for step in range(1, steps + 1):
        cpu = generator.randrange(4)
        tid = 10 * cpu + generator.randint(1, 5)
        trace.waking(10 * step, tid, f"t{tid}", cpu=generator.randrange(4))
        trace.switch(10 * step + 1, cpu, tid, f"t{tid}")
        trace.marker(10 * step + 2, tid, f"B|{tid}|step {step % 97}", cpu)
        trace.marker(10 * step + 7, tid, "E", cpu)
    return trace


def split_packets(data):
    at = 0
    while at < len(data):
        end, size, shift = at + 1, 0, 0
        while True:
            size |= (data[end] & 0x7F) << shift
            end, shift = end + 1, shift + 7
            if data[end - 1] < 0x80:
                break
        yield data[at : end + size]
        at = end + size


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.bin", data)
    return buffer.getvalue()


def zstd_stored(data):
    """A zstd frame of one uncompressed block."""
    block_header = struct.pack("<I", len(data) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + block_header + data


def half_deflated(data):
    return b"".join(tb.deflated(p) if i % 2 else p for i, p in enumerate(split_packets(data)))


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        zipped,
        tb.deflated,
        half_deflated,
        lambda data: tb.message({1: {133: zstd_stored(data)}}),
    ],
)
def test_packing_changes_nothing(sonde, pack):
    data = busy_trace().bytes()
    expected = sonde.query(sonde.write("plain", data), EVERYTHING)
    assert len(expected) > 1000
    assert sonde.query(sonde.write("packed.txt", pack(data)), EVERYTHING) == expected


@pytest.mark.threads
def test_order_of_bundles_and_number_of_cores_change_nothing(sonde):
    """Large enough for many rounds of the merge."""
    steps = 20_000
    data = busy_trace(steps).bytes()
    sql = f"select t, count(*) n, sum(id * ts % 1009 + dur * x) s from ({EVERYTHING}) group by t"
    path = sonde.write("a", data)
    expected = sonde.query(path, sql)
    assert sonde.query(path, "select count(*), sum(dur) from slice") == [(steps, 5 * steps)]
    for width in ("1", "2"):
        rows = sonde.json("query", path, sql, "--no-cache", env={"SONDE_THREADS": width})
        assert [tuple(row.values()) for row in rows] == expected

    shuffled = list(split_packets(data))
    random.Random(1).shuffle(shuffled)
    assert sonde.query(sonde.write("b", b"".join(shuffled)), sql) == expected


def counter_event(ts, value):
    return {1: ts, 2: 0, 11: {1: value, 2: 0}}


def test_ties_stay_with_the_stream_being_read(sonde):
    trace = Trace()
    trace.packet({1: {1: 0, 2: [counter_event(20, 4), counter_event(30, 5)]}})
    trace.packet({1: {1: 1, 2: [counter_event(10, 1), counter_event(20, 2), counter_event(20, 3)]}})
    trace.packet({1: {1: 2, 2: [counter_event(30, 6)]}})
    values = kernel.ask(sonde, trace, "select value from counter order by id")
    assert values == [(n,) for n in range(1, 7)]


def test_disordered_and_distant_events_are_sorted(sonde):
    times = [50, 10, 2**62, 30, 2**55, 20]
    trace = Trace()
    trace.packet({1: {1: 0, 2: [counter_event(ts, 1) for ts in times[:3]]}})
    fields_reversed = [{11: {1: 1}, 2: 0, 1: ts} for ts in times[3:]]
    trace.packet({1: {2: fields_reversed, 1: 0}})
    rows = kernel.ask(sonde, trace, "select ts from counter order by id")
    assert rows == [(ts,) for ts in sorted(times)]


def test_a_bundle_on_another_clock_follows_each_snapshot(sonde):
    trace = Trace()
    trace.packet({1: {1: 0, 5: 2, 6: 100, 7: 1100}})
    events = [counter_event(150, 1), counter_event(250, 2)]
    trace.packet({1: {1: 0, 2: events, 5: 2, 6: 200, 7: 5200}})
    assert kernel.ask(sonde, trace, "select ts from counter") == [(1150,), (5250,)]


def test_a_truncated_trace_loads_up_to_the_cut(sonde):
    trace = Trace(bundle_size=1)
    for ts in range(1, 11):
        trace.cpu_frequency(ts, 0, ts)
    done = sonde.run("query", sonde.write("a", trace.bytes()[:-3]), "select max(ts) from counter")
    assert done.stdout.split()[-1] == "9"
    assert "truncated" in done.stderr


def test_reading_resumes_after_damage(sonde):
    trace = Trace(bundle_size=1)
    for ts in range(1, 11):
        trace.cpu_frequency(ts, 0, ts)
    parts = list(split_packets(trace.bytes()))
    parts[5] = b"\x0a\xff\xff\x7f" + bytes(300_000)
    path = sonde.write("a", b"".join(parts))
    assert sonde.query(path, "select sum(ts) from counter") == [(55 - 5,)]
    assert "corrupt at byte" in sonde.run("summary", path).stderr


def test_a_long_first_packet_is_recognised(sonde):
    trace = Trace(kernel=None)
    trace.process(10, "app", threads={tid: f"thread {tid}" for tid in range(11, 20_011)})
    assert kernel.ask(sonde, trace, "select count(*) from thread where tid > 10") == [(20_000,)]


@pytest.mark.parametrize(
    "build",
    [
        lambda: busy_trace(20).bytes(),
        lambda: tb.deflated(busy_trace(20).bytes()),
        lambda: kernel.span_trace().bytes() + kernel.counter_trace().bytes(),
        lambda: packets.frame_trace().bytes() + packets.buffer_trace().bytes(),
        lambda: packets.polled_trace().bytes(),
        lambda: packets.sample_trace().bytes() + packets.stack_sample_trace().bytes(),
    ],
)
def test_survives_damage(sonde, build):
    damage.assert_survives_damage(sonde, build())


def test_raw_events_survive_damage(sonde):
    data = kernel.blocking_trace(True).bytes() + kernel.span_trace().bytes()
    damage.assert_survives_damage(sonde, data, "query", "select count(*) from ftrace_event")
