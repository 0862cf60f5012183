"""The commonest kernel events take quick ways, which must give the rows of the general one."""

import functools
import random

import pytest
from support import trace_builder as tb
from support.trace_builder import Trace

pytestmark = pytest.mark.threads

CPUS, SPARE_CPU, START, END = 4, 9, 1000, 3_001_000
SWITCH, CPU_IDLE, WAKEUP, UNREAD, SYS_ENTER = 4, 13, 17, 23, 329
# These share an entry in the cache of threads.
TIDS = [*range(10, 40), 10 + 2**15, 11 + 2**15]
STATES = [tb.SLEEPING, tb.BLOCKED, tb.RUNNABLE, tb.PREEMPTED] * 20 + [tb.DEAD, 0x7FFF]
QUERIES = [
    f"select ts, dur, cpu, utid, end_state, priority from sched where cpu != {SPARE_CPU}",
    "select * from thread_state",
    "select * from spurious_sched_wakeup",
    "select * from _sched_wakeup",
    "select utid, tid, name, upid, start_ts, end_ts from thread",
    "select id, ts, dur, name, depth, parent_id, track_id from slice",
    "select id, extract_arg(arg_set_id, 'destination name') as thread from slice",
    "select id, ts, track_id, value, extract_arg(arg_set_id, 'utid') as writer from counter",
    "select name, value from stats where value order by name",
]


def newcomer(ts):
    return 1000 + ts // 10_000


def change_a_thread(trace, generator, ts, tid):
    kind = generator.randrange(5)
    if kind == 0:
        trace.free(ts, tid)
    elif kind == 1:
        trace.new_task(ts, tid, "born", generator.choice(TIDS), generator.random() < 0.5)
    elif kind == 2:
        trace.rename(ts, tid, f"renamed {ts}")
    elif kind == 3:
        trace.process(generator.choice(TIDS), "listed", threads={tid: "member"}, ts=ts)
    else:
        trace.event(ts, WAKEUP, {2: newcomer(ts + 10_000)})


def add_event(trace, generator, ts):
    cpu, tid, draw = generator.randrange(CPUS), generator.choice(TIDS), generator.random()
    pid = 10 if draw * 1000 % 1 < 0.99 else generator.choice(TIDS)
    if draw < 0.35:
        tid = generator.choice([0] * 20 + [tid] * 100 + [newcomer(ts)] * 3)
        comm = f"worker {tid}" if tid else f"swapper/{cpu}"
        comm = generator.choice([comm] * 100 + ["renamed by a switch"])
        trace.switch(ts, cpu, tid, comm, generator.choice(STATES), 100 + tid % 40)
    elif draw < 0.6:
        trace.waking(ts, tid, cpu=cpu)
    elif draw < 0.85:
        texts = [f"B|{pid}|work {ts % 9}"] * 4 + [f"E|{pid}", "E"] * 2 + [f"I|{pid}|now"]
        trace.marker(ts, tid, generator.choice(texts + [f"C|{pid}|level|{-ts}"] * 3), cpu)
    elif draw < 0.9:
        trace.event(ts, CPU_IDLE, {1: generator.choice([0, 1, 2**32 - 1]), 2: cpu}, tid, cpu)
    elif draw < 0.94:
        trace.blocked_reason(ts, tid, f"wait {ts % 5}", io_wait=ts % 2, cpu=cpu)
    elif draw < 0.96:
        trace.event(ts, generator.choice([WAKEUP, UNREAD]), {2: generator.choice(TIDS)}, tid, cpu)
    elif draw < 0.98:
        trace.binder_call(ts, 700, tid, generator.choice(TIDS), 10)
    else:
        change_a_thread(trace, generator, ts, tid)


@functools.lru_cache
def restless_trace(seed=1):
    """Several windows in which threads keep ending, starting and changing their names."""
    generator, trace = random.Random(seed), Trace(compact=True)
    for ts in range(START, END, 100):
        for _ in range(generator.choice([1, 1, 2, 3])):
            add_event(trace, generator, ts)
    return trace.bytes()


def idle_events(hinder):
    """A window with a full switch is replayed in order, and so is all after a system call. Without
    those, other events take their places, since they decide how later ties are broken."""
    switch, call = (
        ({SWITCH: {4: tb.RUNNABLE}}, {SYS_ENTER: {1: 2**20}}) if hinder else [{UNREAD: {}}] * 2
    )
    trace = Trace(kernel=None)
    trace.marker(START, 0, "E", SPARE_CPU)  # Makes the track that the system call would.
    for ts, event in [(START + 1, call)] + [(ts, switch) for ts in range(START + 50, END, 5000)]:
        trace.packet({1: {1: SPARE_CPU, 2: [{1: ts, 2: 0, **event}]}}, sequence=9)
    return trace.bytes()


def read(sonde, name, data, width):
    path = sonde.write(name, data)
    return [sonde.json("query", path, sql, env={"SONDE_THREADS": width}) for sql in QUERIES]


def test_the_quick_ways_give_the_rows_of_the_general_one(sonde):
    general = read(sonde, "general.pftrace", restless_trace() + idle_events(hinder=True), "1")
    assert all(len(rows) > 100 for rows in general[:-1])
    for width in "14":
        quick = read(sonde, f"{width}.pftrace", restless_trace() + idle_events(hinder=False), width)
        assert [sql for sql, a, b in zip(QUERIES, quick, general) if a != b] == []


def test_a_switch_undoes_a_rename_just_before_it(sonde):
    trace = Trace(compact=True, bundle_size=1000)
    for ts in range(1000, 41_000):
        trace.switch(ts * 10, 0, 10 + ts % 2, "as switches have it")
    trace.rename(409_975, 10, "renamed")
    trace.rename(409_995, 11, "renamed")
    names = sonde.query(
        sonde.write("a.pftrace", trace.bytes()), "select name from thread where tid"
    )
    assert names == [("as switches have it",), ("renamed",)]
