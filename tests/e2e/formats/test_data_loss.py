"""The spans of sonde_data_loss, from Perfetto traces and from the kernel's text."""

import zlib

import pytest
from support.trace_builder import Trace

SPANS = "select cpu, start_ts, end_ts from sonde_data_loss"
LOST = "select name, idx, value from stats where severity = 'data_loss' and value order by 1, 2"
LOST_EVENTS, PREVIOUS_END = 3, 10
OVERWRITTEN, DISCARDED = 3, 18
SECOND = 1_000_000_000


def bundle(trace, cpu, times, fields=None, packet=None):
    idle = [{1: ts, 13: {1: 0, 2: cpu}} for ts in times]
    trace.packet({1: {1: cpu, 2: idle, **(fields or {})}, **(packet or {})})


def spans(sonde, trace, overflow=None):
    if overflow:
        trace.packet({35: {1: {overflow: 1}}})
    return sonde.query(sonde.write("a.pftrace", trace.bytes()), SPANS)


def rounds(*each):
    """Each round of the recorder's reading is {cpu: times}."""
    trace = Trace()
    for cpus in each:
        for cpu, times in cpus.items():
            bundle(trace, cpu, times)
    return trace


def test_a_wrapped_buffer_is_whole_once_every_cpu_has_begun(sonde):
    trace = rounds({1: [100, 190]}, {0: [210], 1: [220]}, {0: [300], 1: [310], 2: [390]})
    assert spans(sonde, trace, OVERWRITTEN) == [(None, None, 210)]


def test_newer_recorders_say_where_a_wrapped_buffer_is_whole(sonde):
    trace = Trace()
    bundle(trace, 1, [100, 190], {PREVIOUS_END: 90})
    bundle(trace, 0, [280], {PREVIOUS_END: 150})
    assert spans(sonde, trace, OVERWRITTEN) == [(None, None, 150)]


def test_a_full_buffer_is_whole_until_the_first_cpu_ends(sonde):
    trace = rounds({0: [100], 1: [110], 2: [120]}, {0: [280], 1: [290]}, {0: [390]})
    assert spans(sonde, trace, DISCARDED) == [(None, 290, None)]


def test_a_loss_is_remembered_past_an_empty_bundle(sonde):
    trace = rounds({0: [100]})
    bundle(trace, 0, [], {LOST_EVENTS: True})
    bundle(trace, 0, [400])
    assert spans(sonde, trace) == [(0, 100, 400)]


def test_lost_packets_may_have_been_any_cpus(sonde):
    trace = rounds({0: [100], 1: [110]})
    bundle(trace, 0, [400], packet={42: True})
    bundle(trace, 1, [410])
    assert spans(sonde, trace) == [(0, 100, 400), (1, 110, 410)]


def test_a_switch_from_the_wrong_thread_shows_a_gap(sonde):
    trace = Trace()
    switches = [{1: 100, 4: {2: 0, 6: 10}}, {1: 400, 4: {2: 20, 6: 0}}]
    trace.packet({1: {1: 3, 2: switches}})
    assert spans(sonde, trace) == [(3, 100, 400)]


def idle(cpu, second):
    return f" <idle>-0 [00{cpu}] d..2 {second}.000000: cpu_idle: state=0 cpu_id={cpu}\n"


@pytest.mark.parametrize(
    "remark, counted",
    [
        ("CPU:1 [LOST 12 EVENTS]", ("ftrace_cpu_overrun_delta", 1, 12)),
        ("CPU:1 [12 EVENTS DROPPED]", ("ftrace_cpu_overrun_delta", 1, 12)),
        ("CPU:1 [LOST EVENTS]", ("ftrace_cpu_has_data_loss", 1, 1)),
        ("CPU:1 [EVENTS DROPPED]", ("ftrace_cpu_has_data_loss", 1, 1)),
    ],
)
def test_lost_events_in_text(sonde, remark, counted):
    path = sonde.write("trace", idle(1, 1) + idle(0, 2) + remark + "\n" + idle(1, 3))
    assert sonde.query(path, SPANS) == [(1, SECOND, 3 * SECOND)]
    assert sonde.query(path, LOST) == [counted]


@pytest.mark.parametrize("written", [15, 40])
def test_wrapped_kernel_buffers_in_text(sonde, written):
    header = f"# tracer: nop\n# entries-in-buffer/entries-written: 15/{written}   #P:3\n"
    quiet_cpu = idle(2, 9)
    path = sonde.write("trace", header + idle(0, 1) * 8 + idle(1, 4) * 6 + quiet_cpu)
    has_wrapped = written > 15
    assert sonde.query(path, SPANS) == [(None, None, 4 * SECOND)] * has_wrapped
    assert sonde.query(path, LOST) == [("ftrace_cpu_overrun_delta", None, 25)] * has_wrapped


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"], ids=["lf", "crlf"])
def test_every_dump_of_android_studio_is_read_with_gaps_between(sonde, ending):
    dumps = ["# tracer: nop\n" + idle(0, first) + idle(0, first + 1) for first in (1, 4, 7)]
    packed = b"".join(b"TRACE:\n" + zlib.compress(dump.encode()) for dump in dumps)
    path = sonde.write("a.ctrace", packed.replace(b"\n", ending))
    assert sonde.query(path, "select count(*) from counter") == [(6,)]
    assert sonde.query(path, SPANS) == [(0, 2 * SECOND, 4 * SECOND), (0, 5 * SECOND, 7 * SECOND)]
    assert sonde.run("query", path, "select 1").stderr == ""


def test_gaps_are_counted_by_buffer_and_cause(sonde):
    overwritten, unplaced = 1 | 64, 5
    trace = Trace()
    for sequence in 2, 3, unplaced:
        trace.packet({}, sequence=sequence)
        trace.packet({42: overwritten if sequence == 3 else 1}, sequence=sequence)
    trace.packet({}, sequence=4, flags=2)
    writers = [{1: sequence, 4: sequence % 2} for sequence in (2, 3, 4)]
    trace.packet({35: {18: writers, 11: {1: 9, 20: [0, 30]}}})
    sql = (
        "select name, idx, value from stats where name glob 'traced_buf_*' and value order by 1, 2"
    )
    assert sonde.query(sonde.write("a.pftrace", trace.bytes()), sql) == [
        ("traced_buf_bytes_filtered_out", 1, 30),
        ("traced_buf_data_loss_overwrite", 1, 1),
        ("traced_buf_incremental_sequences_dropped", 0, 1),
        ("traced_buf_sequence_packet_loss", None, 1),
        ("traced_buf_sequence_packet_loss", 0, 1),
        ("traced_buf_sequence_packet_loss", 1, 1),
    ]
