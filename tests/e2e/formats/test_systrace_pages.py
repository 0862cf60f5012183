"""The process dumps of systrace's HTML page, and who its events are given to."""

import json

import pytest
from support.damage import assert_survives_damage
from support.text_traces import page

TOYBOX = """\
USER    PID  PPID   VSZ  RSS WCHAN  PC S NAME             COMM
root      1     0  2000  400 0       0 S init             [init]
root      2     0     0    0 kthreadd 0 S [kthreadd]      2
root      7     2     0    0 0       0 S [irq/9-mdm sta]  [irq/9-mdm sta]
u0_a1    20     1  9000  900         0 R com.example.shop app_process64
USER    PID   TID CMD
root      1     1 init
u0_a1    20    20 example.shop
u0_a1    20    21 GL updater
"""
TOOLBOX_PROCESSES = """\
USER   PID  PPID  VSIZE  RSS  WCHAN    PC         NAME
root    1    0     2000   400  ffffffff 00000000 S init
root    2    0     0      0    ffffffff 00000000 S [kthreadd]
root    7    2     0      0    ffffffff 00000000 S [irq/9-mdm sta]
u0_a1   20   1     9000   900           00000000 R com.example.shop
"""
TOOLBOX = TOOLBOX_PROCESSES * 2 + "u0_a1   21   20    9000   900  ffffffff 00000000 S GL updater\n"
SCHED = """select tid, pid, is_idle from sched join thread using (utid)
           left join process using (upid) order by ts"""


def switch(second, prev, following):
    return (
        f" x-{prev} [000] d..2 {second}.000000: sched_switch: prev_comm=x prev_pid={prev} "
        f"prev_prio=120 prev_state=S ==> next_comm=x next_pid={following} next_prio=120\n"
    )


def marker(second, tid, text):
    return f" x-{tid} [000] .... {second}.000000: tracing_mark_write: {text}\n"


EVENTS = "# tracer: nop\n" + switch(1, 0, 21) + switch(2, 21, 0)


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("snapshot", [TOYBOX, TOOLBOX], ids=["toybox", "toolbox"])
def test_both_snapshots_name_the_same_processes_and_threads(sonde, snapshot, ending):
    text = page("PROCESS DUMP\n" + snapshot * 2, EVENTS).replace("\n", ending)
    path = sonde.write("trace.html", text)
    processes = """select p.pid, p.name, parent.pid as ppid from process p
                   left join process parent on parent.upid = p.parent_upid order by 1"""
    assert sonde.query(path, processes) == [
        (0, None, None),
        (1, "init", 0),
        (2, "[kthreadd]", 0),
        (7, "[irq/9-mdm sta]", 2),
        (20, "com.example.shop", 1),
    ]
    assert sonde.query(path, "select name from thread where tid = 21") == [("GL updater",)]
    assert sonde.query(path, "select count(*) from thread") == [(6,)]
    assert sonde.query(path, SCHED) == [(21, 20, 0), (0, 0, 1)]


def test_an_app_that_starts_meanwhile_gets_its_full_name(sonde):
    started = "u0_a2 30 1 9000 900 0 0 S com.example.newcomer app_process64\nUSER    PID   TID"
    dump = "PROCESS DUMP\n" + TOYBOX + TOYBOX.replace("USER    PID   TID", started)
    fork = " init-1 [000] .... 3.000000: task_newtask: pid=30 comm=init clone_flags=1200011\n"
    path = sonde.write("trace.html", page(dump, EVENTS + fork))
    assert sonde.query(path, "select name, start_ts from process where pid = 30") == [
        ("com.example.newcomer", 3_000_000_000)
    ]


def test_the_viewer_is_not_taken_for_data(sonde):
    viewer = r"""<script>
        find(/<script class="trace-data" type=".*">/);
        find(/var linuxPerfData = "\\$/);
        </script><script """
    path = sonde.write("trace.html", page(EVENTS).replace("<script ", viewer))
    assert sonde.run("query", path, "select 1").stderr == ""
    assert len(sonde.query(path, SCHED)) == 2


def test_a_marker_in_an_interrupt_leaves_the_idle_task_idle(sonde):
    text = EVENTS + marker(3, 0, "B|20|irq") + marker(4, 0, "E|20") + switch(5, 0, 21)
    path = sonde.write("trace.txt", text + switch(6, 21, 0))
    assert sonde.query(path, SCHED) == [(21, None, 0), (0, 0, 1)] * 2


def test_the_idle_task_is_idle_inside_json(sonde):
    events = [{"ph": "X", "name": "a", "ts": 1, "dur": 1, "pid": 5, "tid": 0}]
    path = sonde.write("a.json", json.dumps({"traceEvents": events, "systemTraceEvents": EVENTS}))
    assert sonde.query(path, SCHED) == [(21, None, 0), (0, 0, 1)]


def test_a_bare_end_finds_its_slice_after_a_marker_with_another_pid(sonde):
    markers = ["B|20|outer", "B|99|driver", "E", "E"]
    text = EVENTS + "".join(marker(3 + i, 21, text) for i, text in enumerate(markers))
    assert sonde.query(sonde.write("trace.txt", text), "select name, dur / 1e9 from slice") == [
        ("outer", 3),
        ("driver", 1),
    ]


def test_damage_is_survived(sonde):
    assert_survives_damage(sonde, page("PROCESS DUMP\n" + TOYBOX + TOOLBOX, EVENTS).encode())


@pytest.mark.parametrize("flags", ["....", "d..2", "d..2."])
def test_flags_that_touch_the_time(sonde, flags):
    line = "app-7 (7) [001] {}316.{}: tracing_mark_write: {}\n"
    text = line.format(flags, "100000", "B|7|draw") + line.format(flags, "200000", "E|7")
    rows = sonde.query(sonde.write("t", "# tracer: nop\n" + text), "select ts, dur from slice")
    assert rows == [(316_100_000_000, 100_000_000)]
