"""Scheduling on kernels without ftrace, whose events each give one task's new state."""

import re

from support import damage
from support.trace_builder import RUNNABLE, Trace
from test_perfetto_kernel import ask

CREATED, READY, RUNNING, ASLEEP, BLOCKED, STOPPED, DEAD, DESTROYED = range(1, 9)
MS = 1_000_000
STATES = "select ts, dur, tid, state, cpu from thread_state join thread using (utid)"


def state(trace, ts, tid, new, cpu=0, name=None):
    trace.packet({117: {1: cpu, 2: name or f"t{tid}", 3: tid, 4: new, 5: 120}}, ts)


def switching_trace(leaves_first=True):
    trace = Trace(kernel=None)
    state(trace, 50, 1, CREATED)
    state(trace, 100, 1, RUNNING)
    for tid, new in [(1, BLOCKED), (2, RUNNING)][:: 1 if leaves_first else -1]:
        state(trace, 200, tid, new)
    state(trace, 250, 1, READY)
    state(trace, 300, 1, RUNNING, cpu=1)
    state(trace, 400, 1, DESTROYED)
    return trace


def test_the_halves_of_a_switch_may_come_in_either_order(sonde):
    for trace in switching_trace(True), switching_trace(False):
        assert ask(sonde, trace, STATES + " order by tid, ts") == [
            (50, 50, 1, "Created", None),
            (100, 100, 1, "Running", 0),
            (200, 50, 1, "D", None),
            (250, 50, 1, "R", None),
            (300, 100, 1, "Running", 1),
            (400, -1, 1, "X", None),
            (200, -1, 2, "Running", 0),
        ]
        assert ask(sonde, trace, "select ts, dur, cpu, end_state from sched") == [
            (100, 100, 0, "D"),
            (200, -1, 0, None),
            (300, 100, 1, "X"),
        ]


def test_a_state_that_was_not_told_is_unknown(sonde):
    trace = Trace(kernel=None)
    state(trace, 100, 1, RUNNING)
    state(trace, 200, 2, RUNNING)
    state(trace, 260, 1, ASLEEP)
    assert ask(sonde, trace, STATES + " where tid = 1") == [
        (100, 100, 1, "Running", 0),
        (200, 60, 1, None, None),
        (260, -1, 1, "S", None),
    ]


def test_impossible_states_are_counted_and_left_out(sonde):
    trace = Trace(kernel=None)
    for ts, new in enumerate([RUNNING, RUNNING, CREATED, DEAD, RUNNING, 99], 1):
        state(trace, ts, 1, new)
    state(trace, 9, 2, RUNNING, cpu=5000)
    assert ask(sonde, trace, "select state from thread_state") == [("Running",), ("Z",)]
    assert ask(sonde, trace, "select name, value from stats where name glob 'generic*'") == [
        ("generic_task_state_invalid_order", 3),
        ("generic_task_state_invalid", 2),
    ]


def test_threads_are_numbered_apart_from_processes(sonde):
    trace = Trace(kernel=None)
    threads = [{1: 1 << 40, 2: 7, 3: "ui", 4: True}, {1: 7, 2: 1, 3: "idle", 5: True}]
    trace.packet({122: {1: {1: 7, 2: 1, 3: "/bin/cluster --demo"}, 2: threads}}, 10)
    trace.packet({120: {1: 55, 2: "renamed"}}, 20)
    sql = """select tid, t.name, pid, p.name, is_main_thread, is_idle
        from thread t left join process p using (upid) where tid"""
    assert sonde.run(
        "query", sonde.write("a", trace.bytes()), sql, "--format", "csv"
    ).stdout.split()[1:] == [
        f"{1 << 40},ui,7,/bin/cluster,1,0",
        "7,idle,1,,0,1",
        "55,renamed,,,,0",
    ]


def test_frequencies_are_in_khz(sonde):
    trace = Trace(kernel=None)
    trace.packet({118: {1: 2, 2: 1_500_000_000}}, 10)
    trace.packet({129: {1: 0, 2: 400_000}}, 20)
    assert ask(sonde, trace, "select name, value from counters") == [
        ("cpufreq", 1_500_000),
        ("gpufreq", 400_000),
    ]


def test_two_kernels_never_share_a_cpu(sonde):
    trace = switching_trace()
    trace.waking(120, 30)
    assert ask(sonde, trace, "select count(*) from thread_state") == [(7,)]
    trace.switch(150, 0, 30)
    assert ask(sonde, trace, "select distinct tid from sched join thread using (utid)") == [(30,)]
    assert ask(sonde, trace, "select distinct tid from (" + STATES + ")") == [(30,)]
    assert "two kernels" in sonde.run("summary", "a.pftrace").stderr


def starved_app(generic):
    """The app's main thread draws a frame, and waits for a CPU that a hog holds."""
    trace = Trace(kernel=None)
    runs = [(1, 10, "app"), (5, 20, "hog"), (305, 10, "app"), (310, 0, "idle")]
    if generic:
        processes = [{1: 10, 2: 1, 3: "com.example.app"}, {1: 20, 2: 1, 3: "hog"}]
        threads = [{1: 10, 2: 10, 4: True}, {1: 20, 2: 20, 4: True}, {1: 99, 2: 1, 5: True}]
        trace.packet({122: {1: processes, 2: threads}}, 0)
        for (ms, tid, name), before in zip(runs, [None, *runs]):
            if before:
                state(trace, ms * MS, before[1], READY if ms == 5 else ASLEEP, name=before[2])
            state(trace, ms * MS, tid or 99, RUNNING, name=name)
    else:
        trace.process(10, "com.example.app")
        trace.process(20, "hog")
        for ms, tid, name in runs:
            trace.switch(ms * MS, 0, tid, name, prev_state=RUNNABLE if ms == 5 else 1)
    trace.slice(2 * MS, 306 * MS, 10, "Choreographer#doFrame 1")
    return trace.bytes()


def test_verdicts_are_those_of_the_same_run_under_ftrace(sonde):
    def verdict(generic):
        sonde.write("a.pftrace", starved_app(generic))
        text = sonde.run("explain", "a.pftrace", "--app", "com.example.app").stdout
        return re.sub(r"utid = \d+", "", text)

    assert "hog" in verdict(True)
    assert verdict(True) == verdict(False)


def test_survives_damage(sonde):
    damage.assert_survives_damage(sonde, switching_trace().bytes() + starved_app(True))
