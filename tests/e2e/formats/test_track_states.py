"""Tracks of states, and what writers say about the order and origin of their tracks."""

import json

from support import trace_builder as tb
from support.trace_builder import Trace
from test_perfetto_kernel import COUNTERS, ask
from test_perfetto_track_events import BEGIN, END, FLOWS, INSTANT, PROCESS, THREAD, add, app_trace

STATE = 5
FAULTS = "select name, value from stats where severity = 'error' and value > 0 order by 1"


def test_a_state_lasts_until_it_changes(sonde):
    trace = app_trace()
    add(trace, 10, STATE, "loading", 5, {22: "ui", 4: {10: "a", 4: 1}})
    add(trace, 20, STATE, "loading", 5, {4: {10: "b", 4: 2}})
    add(trace, 30, STATE, "shown", 5)
    add(trace, 45, STATE, None, 5)
    add(trace, 50, STATE, "shown", 5)
    trace.packet({60: {1: 5, 2: "screen", 5: PROCESS, 18: b""}})
    sql = """select ts, dur, value, category, t.name, pid,
                 extract_arg(s.arg_set_id, 'debug.a') + extract_arg(s.arg_set_id, 'debug.b')
             from state s join process_state_track t on t.id = track_id join process using (upid)"""
    assert ask(sonde, trace, sql) == [
        (10, 20, "loading", "ui", "screen", 10, 3),
        (30, 15, "shown", None, "screen", 10, None),
        (50, -1, "shown", None, "screen", 10, None),
    ]
    assert ask(sonde, trace, "select id from process_track where name = 'screen'") == []


def test_states_and_slices_do_not_share_a_track(sonde):
    trace = app_trace()
    trace.packet({60: {1: 5, 18: b""}})
    add(trace, 10, STATE, "on a thread's slices")
    add(trace, 20, BEGIN, "on states", 5)
    assert ask(sonde, trace, "select id from state union all select id from slice") == []
    assert ask(sonde, trace, FAULTS) == [("track_event_parser_errors", 2)]


def test_other_sessions_are_states(sonde):
    trace = Trace()
    trace.packet({134: {1: 3, 3: 7, 4: 2000}}, 10)
    trace.packet({134: {1: 5, 2: "ring", 3: 8}}, 15)
    trace.packet({134: {1: 1, 3: 7, 4: 2000}}, 40)
    sql = """select name, ts, dur, value, extract_arg(arg_set_id, 'consumer_uid')
             from state join state_track t on t.id = track_id order by ts"""
    assert ask(sonde, trace, sql) == [
        ("Session 7", 10, 30, "STARTED", 2000),
        ("ring (clone)", 15, -1, "CLONED_READ_ONLY", 0),
        ("Session 7", 40, 0, "DISABLED", 2000),
    ]


def test_the_order_asked_for_tracks_is_kept(sonde):
    trace = Trace()
    trace.packet({60: {1: 0, 20: 1}, 87: 1}, flags=tb.STATE_CLEARED)
    trace.packet({60: {1: PROCESS, 3: {1: 10, 8: [b"Home"]}, 12: 4}})
    trace.packet({60: {1: THREAD, 4: {1: 10, 2: 11}, 12: 9}})
    trace.packet({60: {1: 5, 2: "group", 11: 3}})
    trace.packet({60: {1: 6, 2: "member", 5: 5, 12: -2}})
    add(trace, 10, INSTANT, "tick", 6)
    sql = """select name, key, display_value from track join args on arg_set_id = source_arg_set_id
             where key glob '*order*' or key glob 'has_first*' order by 1, 2"""
    assert ask(sonde, trace, sql) == [
        ("group", "child_ordering", "explicit"),
        ("group", "has_first_packet_on_sequence", "true"),
        ("member", "has_first_packet_on_sequence", "true"),
        ("member", "sibling_order_rank", "-2"),
    ]
    sql = """select key, display_value from args where arg_set_id in
             (select arg_set_id from thread union select arg_set_id from process) order by 1"""
    assert ask(sonde, trace, sql) == [
        ("chrome.process_label[0]", "Home"),
        ("thread_sort_index_hint", "9"),
    ]


def test_legacy_events_keep_their_ids_and_counts(sonde):
    trace = Trace()
    trace.packet({44: {1: 10, 2: 11, 8: 100}}, flags=tb.STATE_CLEARED)
    trace.packet({11: {16: 1, 8: 5, 23: "load", 52: 3, 6: {2: ord("S"), 6: 77}}})
    sql = "select key, display_value from slice join args using (arg_set_id) order by 1"
    ((utid,),) = ask(sonde, trace, "select utid from thread where tid = 11")
    assert ask(sonde, trace, sql) == [
        ("correlation_id", "tp:#3"),
        ("legacy_event.passthrough_utid", str(utid)),
        ("legacy_event.phase", "S"),
        ("legacy_trace_source_id", "77"),
    ]
    assert ask(sonde, trace, COUNTERS) == [(1000, "thread_instruction_count", 105.0)]


def test_an_array_goes_on_in_the_end_of_its_slice(sonde):
    def annotations(*items):
        return {4: [{10: "list", 12: [{4: item} for item in items]}, {10: "last", 4: items[-1]}]}

    trace = app_trace()
    add(trace, 10, BEGIN, "load", more=annotations(5, 6))
    add(trace, 20, END, more=annotations(7))
    sql = "select key, int_value from slice join args using (arg_set_id) order by 1"
    assert ask(sonde, trace, sql) == [
        ("debug.last", 7),
        ("debug.list[0]", 5),
        ("debug.list[1]", 6),
        ("debug.list[2]", 7),
    ]


def test_a_source_location_without_a_line_gets_none(sonde):
    trace = app_trace()
    add(trace, 10, INSTANT, "tick", more={33: {2: "main.cc"}})
    sql = "select key, string_value from slice join args using (arg_set_id)"
    assert ask(sonde, trace, sql) == [("source_location.file_name", "main.cc")]


def test_a_time_that_overflows_is_dropped(sonde):
    trace = app_trace()
    for microseconds in (5, 2**64 // 1000 + 1, -(2**64 // 1000)):
        trace.packet({11: {9: INSTANT, 16: microseconds}})
    assert ask(sonde, trace, "select ts from slice") == [(5000,)]
    assert ask(sonde, trace, FAULTS) == [("track_event_invalid_timestamp", 2)]


def json_trace(sonde, *events, **rest):
    whole = [{"pid": 1, "tid": 2, "ts": 0, **event} for event in events]
    return sonde.write("trace.json", json.dumps({"traceEvents": whole, **rest}))


def test_a_json_flow_may_arrive_at_several_slices(sonde):
    def linked(name, ts, direction):
        return {"ph": "X", "name": name, "ts": ts, "dur": 1, "bind_id": "0x1", direction: True}

    events = linked("post", 0, "flow_out"), linked("a", 5, "flow_in"), linked("b", 9, "flow_in")
    assert sonde.query(json_trace(sonde, *events), FLOWS) == [("post", "a"), ("post", "b")]


def test_only_local_json_ids_are_on_a_process_track(sonde):
    events = [{"ph": "b", "name": scope, "id2": {scope: 1}} for scope in ("global", "local")]
    path = json_trace(sonde, *events)
    assert sonde.query(path, "select name from slice order by 1") == [("global",), ("local",)]
    assert sonde.query(path, "select name from process_track") == [("local",)]


def test_json_thread_states(sonde):
    path = json_trace(
        sonde,
        {"ph": "T", "name": "Running", "dur": 2000, "args": {"cpu": 1}},
        {"ph": "T", "name": "D", "ts": 2000, "dur": 3000, "args": {"io_wait": 1}},
        {"ph": "T", "name": "Running", "ts": 5000, "dur": 90_000},
        {"ph": "T", "name": "a step", "ts": 9000, "id": 1},
        {"ph": "X", "name": "work", "dur": 95_000},
    )
    assert sonde.query(path, "select ts / 1000, state, cpu, io_wait from thread_state") == [
        (0, "Running", 1, None),
        (2000, "D", None, 1),
        (5000, "Running", None, None),
    ]
    assert sonde.query(path, "select dur, cpu from sched") == [(2_000_000, 1)]
    assert "work" in sonde.run("explain", path, "--slice", "work").stdout


def test_json_metadata_and_ranks(sonde):
    rank = {"ph": "M", "name": "process_sort_index", "args": {"sort_index": -3}}
    path = json_trace(sonde, rank, metadata={"cores": 8, "by": "é", "no": None, "list": [1]})
    sql = """select name, ifnull(int_value, str_value) from metadata
             where name glob 'json_*' order by 1"""
    assert sonde.query(path, sql) == [
        ("json_metadata.by", "é"),
        ("json_metadata.cores", 8),
        ("json_metadata.list", "[1]"),
    ]
    sql = "select extract_arg(arg_set_id, 'process_sort_index_hint') from process where pid = 1"
    assert sonde.query(path, sql) == [(-3,)]


def test_a_json_slice_on_a_second_track_is_no_loss(sonde):
    path = json_trace(sonde, {"ph": "X", "dur": 10}, {"ph": "X", "ts": 5, "dur": 10})
    sql = "select name, severity from stats where value > 0"
    assert sonde.query(path, sql) == [("slice_spill_overlapping_complete_event", "info")]
