"""Who woke a thread, and whether an interrupt did."""

import pytest
from support import trace_builder as tb
from support.protobuf import packed
from support.trace_builder import Trace

WAKEUP, WAKING, WAKEUP_NEW, COMMON_FLAGS = 17, 20, 114, 5
WAKEUPS = """
    select ts, woken.tid, waker.tid as waker, cpu, irq_context
    from _sched_wakeup join thread woken using (utid) join thread waker on waker.utid = waker_utid
    order by ts"""
WAKINGS = "select irq_context from thread_state where waker_utid is not null order by ts"


def ask(sonde, trace, sql):
    return sonde.query(sonde.write("a.pftrace", trace.bytes()), sql)


def sleeping_app(state=tb.SLEEPING):
    trace = Trace()
    trace.switch(100, 0, 10, "app")
    trace.switch(200, 0, 20, "disk", prev_state=state)
    trace.switch(300, 0, 10, "app")
    return trace


def test_a_wakeup_is_kept_and_changes_no_state(sonde):
    trace = sleeping_app()
    trace.event(250, WAKEUP, {2: 10}, tid=30, cpu=1)
    assert ask(sonde, trace, WAKEUPS) == [(250, 10, 30, 1, None)]
    states = "select state from thread_state join thread using (utid) where tid = 10 order by ts"
    assert ask(sonde, trace, states) == [("Running",), ("S",), ("Running",)]


def test_a_wakeup_of_a_thread_that_is_awake_is_dropped(sonde):
    announced = sleeping_app()
    announced.event(150, WAKEUP, {2: 10}, tid=30, cpu=1)
    announced.waking(240, 10, "app", waker=20)
    announced.event(250, WAKEUP, {2: 10}, tid=20)
    assert ask(sonde, announced, WAKEUPS) == []
    preempted = sleeping_app(tb.PREEMPTED)
    preempted.event(250, WAKEUP, {2: 10}, tid=20)
    assert ask(sonde, preempted, WAKEUPS) == []


def test_a_wakeup_adds_no_thread_but_waits_for_it(sonde):
    trace = sleeping_app()
    trace.event(150, WAKEUP_NEW, {2: 20}, tid=10)
    trace.event(160, WAKEUP, {2: 99}, tid=10)
    assert ask(sonde, trace, WAKEUPS) == [(150, 20, 10, 0, None)]
    assert ask(sonde, trace, "select tid from thread order by 1") == [(0,), (10,), (20,)]


@pytest.mark.parametrize("flags, expected", [(None, None), (0x01, 0), (0x09, 1), (0x11, 1)])
def test_interrupts_in_a_perfetto_trace(sonde, flags, expected):
    ordinary = sleeping_app()
    ordinary.packet({1: {1: 0, 2: {1: 250, 2: 20, COMMON_FLAGS: flags, WAKING: {2: 10}}}})
    assert ask(sonde, ordinary, WAKINGS) == [(expected,)]

    compact = sleeping_app()
    lists = {7: 250, 8: 10, 9: 0, 10: 120, 11: 0, 12: flags}
    lists = {field: packed([value]) for field, value in lists.items() if value is not None}
    compact.packet({1: {1: 0, 4: {5: "app", **lists}}})
    assert ask(sonde, compact, WAKINGS) == [(expected,)]


@pytest.mark.parametrize(
    "flags, expected",
    [("", None), ("dN.3", 0), ("d.h4", 1), ("d.s2", 1), ("dNH5.", 1), ("dNLh3..", 1), ("b..1.", 0)],
)
def test_interrupts_in_text(sonde, flags, expected):
    text = (
        "# tracer: nop\n"
        f" disk-20 [001] {flags} 1.000000: sched_waking: comm=app pid=10 prio=120 target_cpu=000\n"
        f" disk-20 [001] {flags} 1.000001: sched_wakeup: comm=app pid=10 prio=120 target_cpu=000\n"
        f" disk-20 [001] {flags} 1.000002: sched_wakeup: comm=io pid=11 prio=120 target_cpu=000\n"
        " disk-20 [001] 1.000003: sched_switch: disk:20 [120] S ==> io:11 [120]\n"
    )
    path = sonde.write("trace", text)
    assert sonde.query(path, WAKINGS) == [(expected,)]
    assert sonde.query(path, WAKEUPS) == [(1_000_002_000, 11, 20, 1, expected)]
