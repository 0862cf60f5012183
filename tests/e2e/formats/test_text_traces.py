"""Reading systrace text and Chrome JSON."""

import json
import zipfile
import zlib

import pytest
from support.damage import assert_survives_damage
from support.text_traces import EVENTS, SYSTRACE, event, page

SLICES = "select name, ts, dur, depth from slice order by ts, depth"
SCHED = """select ts, dur, name, end_state, priority from sched join thread using (utid)
           where tid > 0"""
JSON_SLICES = [
    ("load", 5000, 4000, 0),
    ("dns", 6000, 3000, 1),
    ("outer", 10000, 10000, 0),
    ("inner", 10000, 2500, 1),
    ("other", 12000, 3000, 0),
    ("open 🔥", 30000, -1, 0),
    ("empty", 31000, 0, 1),
]
PACKED = zlib.compress(SYSTRACE.encode(), 0)


def assert_is_the_systrace(sonde, path):
    assert sonde.query(path, SLICES) == [("draw: a frame", 10_000_100_000, 200_000, 0)]
    assert sonde.query(path, SCHED) == [(10_000_000_000, 400_000, "UI [1] thread", "DK", 110)]


@pytest.mark.parametrize(
    "contents",
    [
        SYSTRACE,
        SYSTRACE.replace("\n", "\r\n"),
        SYSTRACE.replace("] ", "]\u00a0").replace("[1]\u00a0", "[1] "),
        "capturing trace... done\nTRACE:\n" + SYSTRACE,
        b"TRACE:\n" + PACKED,
        (b"TRACE:\n" + PACKED).replace(b"\n", b"\r\n"),
        page(SYSTRACE),
        page()
        + '<script>var linuxPerfData = "\\\n'
        + SYSTRACE.replace("\n", "\\n\\\n")
        + "</script>",
        json.dumps({"traceEvents": [], "systemTraceEvents": SYSTRACE}),
    ],
    ids="plain crlf pasted atrace packed packed-crlf html old-html json".split(),
)
def test_each_wrapping_of_systrace_text(sonde, contents):
    path = sonde.write("trace", contents)
    assert_is_the_systrace(sonde, path)
    assert sonde.run("query", path, "select 1").stderr == ""


def test_systrace_counters_and_wake_ups(sonde):
    path = sonde.write("trace", SYSTRACE)
    counters = "select name, value from counter c join track t on t.id = c.track_id order by ts"
    assert sonde.query(path, counters) == [("queued", 3), ("cpufreq", 300000)]
    states = "select state from thread_state join thread using (utid) where tid = 21 order by ts"
    assert sonde.query(path, states) == [("Running",), ("DK",)]
    assert sonde.query(path, "select ts from _sched_wakeup") == [(10_000_500_000,)]


def test_a_zipped_page_with_a_process_list(sonde):
    dump = "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\nu0 20 1 9 9 0 0 S com.x app"
    with zipfile.ZipFile(sonde.folder / "trace.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("trace.html", page(dump, SYSTRACE))
    assert_is_the_systrace(sonde, "trace.zip")
    assert sonde.query("trace.zip", "select name from process where pid = 20") == [("com.x",)]


def test_trace_cmd_report(sonde):
    text = (
        "cpus=2\n"
        "  <idle>-0  [001]  1.000000: sched_switch:   swapper/1:0 [120] R ==> kworker/1:2:7 [100]\n"
        "  kworker/1:2-7 [001]  1.000005: print:   tracing_mark_write: B|7|job\n"
        "  kworker/1:2-7 [001]  1.000010: sched_switch:   prev_comm=kworker/1:2 prev_pid=7 "
        "prev_prio=100 prev_state=1 next_comm=swapper/1 next_pid=0 next_prio=120\n"
        "CPU:1 [LOST 12 EVENTS]\n"
        "  kworker/1:2-7 [001]  1.000020: sched_switch:   prev_comm=kw"
    )
    path = sonde.write("trace", text)
    assert sonde.query(path, SCHED) == [(1_000_000_000, 10_000, "kworker/1:2", "S", 100)]
    assert sonde.query(path, "select name from slice") == [("job",)]
    losses = sonde.query(path, "select value from stats where severity = 'data_loss'")
    assert losses == [(12,), (1,)]
    assert "truncated in line 6" in sonde.run("summary", path).stderr


@pytest.mark.parametrize(
    "contents",
    [
        json.dumps(EVENTS),
        json.dumps(EVENTS, indent=1, ensure_ascii=False),
        json.dumps(EVENTS)[:-1],
        json.dumps(EVENTS)[:-1] + ",\r\n",
        "\ufeff" + json.dumps({"metadata": {"a": ["]}"]}, "traceEvents": EVENTS}),
        json.dumps({"metadata": "x" * 100_000, "traceEvents": EVENTS}),
    ],
    ids="array indented unclosed trailing-comma object late-events".split(),
)
def test_each_form_of_json(sonde, contents):
    path = sonde.write("trace", contents)
    assert sonde.query(path, SLICES) == JSON_SLICES
    assert sonde.run("query", path, "select 1").stderr == ""


def test_json_args_flows_counters_and_names(sonde):
    path = sonde.write("trace", json.dumps(EVENTS))
    args = "select key, flat_key, display_value from slice join args using (arg_set_id) order by 1"
    assert sonde.query(path, args) == [
        ("args.list[0].ok", "args.list.ok", "true"),
        ("args.n", "args.n", "1"),
        ("args.s", "args.s", "é\n"),
    ]
    flows = """select a.name, b.name as b from flow
               join slice a on a.id = slice_out join slice b on b.id = slice_in"""
    assert sonde.query(path, flows) == [("inner", "other")]
    counters = "select name, value from counter c join track t on t.id = c.track_id"
    assert sonde.query(path, counters) == [("heap used", 1.5)]
    threads = "select pid, t.name from thread t join process using (upid) where tid = 2 order by 1"
    assert sonde.query(path, threads) == [(1, "Main"), (5, None)]


@pytest.mark.parametrize("binding", [{}, {"bp": "e"}])
@pytest.mark.parametrize(
    "phases, links",
    [
        ("sfsf", [(0, 1), (2, 3)]),
        ("ssff", [(0, 2), (1, 3)]),
        ("sff", [(0, 1), (0, 2)]),
        ("ssfsf", [(0, 2), (3, 4)]),
    ],
)
def test_json_flows_that_share_an_id(sonde, phases, links, binding):
    events = []
    for at, phase in enumerate(phases):
        inside = phase == "s" or binding
        events.append({"ph": "X", "name": str(at), "ts": 10 * at + 2, "dur": 4})
        events.append({"ph": phase, "id": 7, "ts": 10 * at + (3 if inside else 1), **binding})
    path = sonde.write("trace", json.dumps([{"pid": 1, "tid": 1, **one} for one in events]))
    assert sonde.query(path, "select slice_out, slice_in from flow") == links


def test_args_has_only_sets_that_a_row_has(sonde):
    events = [
        {"ph": "B", "name": "a", "ts": 1, "pid": 1, "tid": 1, "args": {"bytes": 5}},
        {"ph": "E", "ts": 2, "pid": 1, "tid": 1, "args": {"misses": 1}},
    ]
    query = "select key, sum(int_value) from args where key glob 'args.*' group by 1"
    rows = sonde.query(sonde.write("trace", json.dumps(events)), query)
    assert rows == [("args.bytes", 5), ("args.misses", 1)]


def test_overlapping_complete_events_are_both_kept(sonde):
    events = [
        event("X", "first", 0, tid="GPU", dur=10),
        event("X", "second", "5", tid="GPU", dur=1e1),
    ]
    path = sonde.write("trace", json.dumps(events))
    assert sonde.query(path, SLICES) == [("first", 0, 10000, 0), ("second", 5000, 10000, 0)]
    assert sonde.query(path, "select count(*) from thread where name = 'GPU'") == [(1,)]


def test_truncated_json_keeps_its_whole_events(sonde):
    text = json.dumps(EVENTS)
    path = sonde.write("trace", text[: text.index("open")])
    assert [row[0] for row in sonde.query(path, SLICES)] == ["outer", "inner"]
    assert "truncated" in sonde.run("summary", path).stderr


def test_deep_args_are_kept_as_text(sonde):
    deep = "[" * 100_000 + "]" * 100_000
    path = sonde.write("trace", '[{"ph":"i","ts":1,"name":"x","args":{"a":%s}}]' % deep)
    assert sonde.query(
        path, "select length(string_value) > 100000 from args where key like 'args.a%'"
    ) == [(1,)]


@pytest.mark.parametrize(
    "data",
    [SYSTRACE, json.dumps(EVENTS), page(SYSTRACE, json.dumps(EVENTS))],
    ids=["text", "json", "html"],
)
def test_damage_is_survived(sonde, data):
    assert_survives_damage(sonde, data.encode())
