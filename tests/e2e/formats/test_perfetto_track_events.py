"""Track events, as the Perfetto SDK and Chrome write them."""

import struct

from support import damage
from support import trace_builder as tb
from support.trace_builder import Trace
from test_perfetto_kernel import COUNTERS, SLICES, ask
from test_perfetto_packets import STACKS

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
PROCESS, THREAD = 1, 2
ARGS = """select key, value_type, display_value from slice join args using (arg_set_id)
          order by key"""
FLOWS = """select a.name, b.name as into_name from flow join slice a on a.id = slice_out
           join slice b on b.id = slice_in order by b.ts"""


def app_trace(interned=None, defaults=None):
    trace = Trace()
    settings = {11: {11: THREAD, **(defaults or {})}}
    trace.packet({59: settings, 12: interned}, flags=tb.STATE_CLEARED)
    trace.packet({60: {1: PROCESS, 3: {1: 10, 6: "app"}}}, 0)
    trace.packet({60: {1: THREAD, 5: PROCESS, 4: {1: 10, 2: 11, 5: "worker"}}}, 0)
    return trace


def add(trace, ts, kind, name=None, track=None, more=None):
    trace.packet({11: {9: kind, 23: name, 11: track, **(more or {})}}, ts, flags=tb.NEEDS_STATE)


def test_thread_slices_nest_with_atrace(sonde):
    interned = {1: [{1: 1, 2: "gfx"}, {1: 2, 2: "ui"}], 2: {1: 1 << 40, 2: "draw"}}
    trace = app_trace(interned)
    add(trace, 10, BEGIN, more={10: 1 << 40, 3: [1, 2]})
    add(trace, 40, END)
    add(trace, 25, INSTANT, "tick", more={22: "misc"})
    trace.slice(20, 10, tid=11, name="marker", pid=10)
    sql = """select ts, dur, s.name, category, depth, t.name as thread, p.name as process
             from slice s join thread_track k on k.id = track_id join thread t using (utid)
             join process p using (upid) order by ts"""
    assert ask(sonde, trace, sql) == [
        (10, 30, "draw", "gfx,ui", 0, "worker", "app"),
        (20, 10, "marker", None, 1, "worker", "app"),
        (25, 0, "tick", "misc", 2, "worker", "app"),
    ]


def test_a_containers_threads_are_not_taken_for_the_hosts(sonde):
    trace = Trace()
    trace.process(1, "init", threads={2: "host-2", 3: "host-3"})
    trace.packet({}, flags=tb.STATE_CLEARED)
    for tid in (1, 2, 3):
        trace.packet({60: {1: 100 + tid, 4: {1: 1, 2: tid}}, 79: 500}, 5)
        add(trace, 10 * tid, INSTANT, f"inner {tid}", 100 + tid)
    listed = {1: {1: 500, 2: 1, 3: "boxed", 6: [40, 1]}, 2: {1: 507, 3: 500, 4: [47, 2]}}
    trace.packet({2: listed}, 90)
    sql = "select name, tid % (1 << 32), tid >> 32, pid, process_name from thread_slice order by ts"
    assert ask(sonde, trace, sql) == [
        ("inner 1", 500, 0, 500, "boxed"),
        ("inner 2", 507, 0, 500, "boxed"),
        ("inner 3", 3, 500, 500, "boxed"),
    ]


def test_tracks_of_one_name_share_lanes(sonde):
    trace = app_trace()
    for uuid, start in ((5, 10), (6, 15), (7, 30)):
        add(trace, start, BEGIN, f"request {uuid}", uuid)
        add(trace, start + 10, END, track=uuid)
        trace.packet({60: {1: uuid, 5: PROCESS, 2: "network"}})
    add(trace, 50, INSTANT, "alone", 99)
    assert ask(sonde, trace, SLICES) == [
        (10, 10, "request 5", "process_merged_track_event", "network"),
        (15, 10, "request 6", "process_merged_track_event", "network"),
        (30, 10, "request 7", "process_merged_track_event", "network"),
        (50, 0, "alone", "global_merged_track_event", "alone"),
    ]
    assert ask(sonde, trace, "select count(*) from track where name = 'network'") == [(2,)]


def test_parents_and_loops_of_parents(sonde):
    trace = app_trace()
    for uuid, parent in ((5, None), (6, 5), (7, 8), (8, 7)):
        trace.packet({60: {1: uuid, 5: parent, 2: f"track {uuid}"}})
    add(trace, 1, INSTANT, "kept", 6)
    add(trace, 2, INSTANT, "lost", 7)
    sql = """select s.name, p.name as parent from slice s join track k on k.id = track_id
             left join track p on p.id = k.parent_id"""
    assert ask(sonde, trace, sql) == [("kept", "track 5")]


def counter_trace():
    trace = app_trace(defaults={31: 6})
    trace.packet({60: {1: 5, 5: PROCESS, 2: "heap", 8: {3: 3, 4: 1024}}})
    trace.packet({60: {1: 6, 5: THREAD, 8: {1: 1, 5: True}}})
    add(trace, 1, COUNTER, track=5, more={30: -2})
    add(trace, 2, COUNTER, track=5, more={44: 0.5})
    add(trace, 10, BEGIN, "work", more={12: 100})
    add(trace, 50, END, more={12: 30})
    return trace


def test_counters_and_thread_time(sonde):
    assert ask(sonde, counter_trace(), COUNTERS) == [
        (1, "heap", -2048),
        (2, "heap", 512),
        (10, "thread_time", 100),
        (50, "thread_time", 130),
    ]
    assert ask(sonde, counter_trace(), "select thread_ts, thread_dur from slice") == [(100, 30)]


def test_incremental_clock_and_flows(sonde):
    trace = Trace()
    clocks = [{1: tb.BOOTTIME, 2: 5000}, {1: 64, 2: 0, 3: True, 4: 1000}]
    trace.packet({59: {58: 64}, 6: {1: clocks}}, flags=tb.STATE_CLEARED)
    flow = struct.pack("<Q", 77)
    add(trace, 1, INSTANT, "post", more={47: flow})
    add(trace, 2, INSTANT, "queue", more={36: 77})
    add(trace, 3, INSTANT, "run", more={48: flow})
    add(trace, 4, INSTANT, "again", more={48: flow})
    assert ask(sonde, trace, "select ts from slice") == [(6000,), (8000,), (11000,), (15000,)]
    assert ask(sonde, trace, FLOWS) == [("post", "queue"), ("queue", "run")]


def annotated_trace():
    trace = app_trace({3: {1: 1, 2: "a.b"}, 29: {1: 1, 2: "shared"}, 4: {1: 1, 2: "f.cc", 4: 9}})
    annotations = [
        {1: 1, 17: 1},
        {10: "list", 12: [{4: -1}, {}, {11: {10: "on", 2: True}}]},
        {10: "json", 9: '{"k": [1.5, null, "x"]}'},
        {10: "broken", 9: "{oops"},
        {10: "old", 8: {1: 1, 2: "n", 3: {5: 4}}},
        {10: "typed", 16: ".demo.Job", 14: {1: 1, 2: tb.packed([3, 4])}},
    ]
    add(trace, 1, BEGIN, "work", more={4: annotations, 5: {1: 1}, 2000: {1: 7}})
    add(trace, 2, END, more={4: {10: "result", 7: 255}})
    job = {
        1: "Job",
        2: [{1: "state", 3: 1, 5: 14, 6: ".demo.Job.State"}, {1: "sizes", 3: 2, 4: 3, 5: 13}],
        4: {1: "State", 2: {1: "RUNNING", 2: 1}},
    }
    extension = {1: "job", 2: ".perfetto.protos.TrackEvent", 3: 2000, 5: 11, 6: ".demo.Job"}
    trace.packet({72: {1: {1: {2: "demo", 4: job, 7: extension}}}})
    return trace


def test_annotations_and_types_described_later(sonde):
    assert ask(sonde, annotated_trace(), ARGS) == [
        ("debug.a_b", "string", "shared"),
        ("debug.broken", "string", "{oops"),
        ("debug.json.k[0]", "real", "1.5"),
        ("debug.json.k[2]", "string", "x"),
        ("debug.list[0]", "int", "-1"),
        ("debug.list[1].on", "bool", "true"),
        ("debug.old.n", "int", "4"),
        ("debug.result", "pointer", "0xff"),
        ("debug.typed.sizes[0]", "uint", "3"),
        ("debug.typed.sizes[1]", "uint", "4"),
        ("debug.typed.state", "string", "RUNNING"),
        ("job.state", "string", "7"),
        ("task.posted_from.file_name", "string", "f.cc"),
        ("task.posted_from.function_name", "string", ""),
        ("task.posted_from.line_number", "uint", "9"),
    ]


def test_annotations_nested_too_deep_are_counted(sonde):
    value = tb.message({10: "n", 4: 1})
    for _ in range(5000):
        value = tb.message({10: "n", 11: value})
    trace = app_trace()
    add(trace, 1, INSTANT, "deep", more={4: [value, {10: "kept", 4: 2}]})
    assert ask(sonde, trace, ARGS) == [("debug.kept", "int", "2")]
    sql = "select value from stats where name = 'track_event_args_too_deep'"
    assert ask(sonde, trace, sql) == [(1,)]


def legacy_trace():
    trace = Trace()
    interned = {5: {1: 1, 2: "spin"}, 6: {1: 1, 2: 1}, 7: {1: 1, 2: 1}, 20: {1: 1, 2: "hello"}}
    trace.packet({44: {1: 10, 2: 11, 4: 8, 6: 1000}, 12: interned}, flags=tb.STATE_CLEARED)
    events = [
        ("X", "task", {3: 2, 8: 9, 13: 2}),
        ("S", "load", {6: 1}),
        ("T", "load", {6: 1}),
        ("S", "load", {6: 2}),
        ("F", "load", {6: 1}),
        ("i", "mark", {14: 2, 8: 9, 13: 1}),
        ("B", "other thread", {19: 12}),
    ]
    for phase, name, details in events:
        trace.packet({11: {1: 1, 23: name, 6: {2: ord(phase), **details}}})
    trace.packet({11: {1: 1, 9: INSTANT, 23: "log", 21: {2: 1, 3: 5}}})
    trace.packet({54: {1: 1, 2: 2}})
    return trace


def test_legacy_events(sonde):
    trace = legacy_trace()
    assert [row[:4] for row in ask(sonde, trace, SLICES)] == [
        (1_001_000, 2000, "task", "thread_execution"),
        (1_002_000, 3000, "load", "legacy_async_global_slice"),
        (1_003_000, 0, "load", "legacy_async_global_slice"),
        (1_004_000, -1, "load", "legacy_async_global_slice"),
        (1_006_000, 0, "mark", "chrome_process_instant"),
        (1_007_000, -1, "other thread", "thread_execution"),
        (1_008_000, 0, "log", "thread_execution"),
    ]
    assert ask(sonde, trace, FLOWS) == [("task", "mark")]
    sql = "select tid, name from thread where tid > 10"
    assert ask(sonde, trace, sql) == [(11, "Compositor"), (12, None)]
    assert ask(sonde, trace, "select prio, msg from android_logs") == [(5, "hello")]
    assert ask(sonde, trace, STACKS) == [(1_010_000, 11, None, "spin", 1)]


def test_legacy_metadata_names_a_process_without_inventing_a_thread(sonde):
    trace = Trace()
    trace.packet({44: {1: 10, 2: 11, 6: 1000}}, flags=tb.STATE_CLEARED)
    name = {10: "name", 6: "Renderer"}
    trace.packet({11: {1: 1, 23: "process_name", 4: name, 6: {2: ord("M"), 19: 0}}})
    assert ask(sonde, trace, "select name from process where pid = 10") == [("Renderer",)]
    sql = "select tid from thread join process using (upid) where pid = 10 order by tid"
    assert ask(sonde, trace, sql) == [(10,), (11,)]


def test_survives_damage(sonde):
    for trace in (annotated_trace(), counter_trace(), legacy_trace()):
        damage.assert_survives_damage(sonde, trace.bytes())
