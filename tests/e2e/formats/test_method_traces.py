"""ART's method traces."""

import pytest
from support.damage import assert_survives_damage
from support.method_traces import START, UNWIND, MethodTrace


def shop(clock="dual", **settings):
    """The worker is flushed after the main thread, though it ran meanwhile."""
    trace = MethodTrace(clock, **settings)
    trace.enter("a.Cart.total", 0, 0)
    trace.enter("a.Tax.rate", 10, 10)
    trace.exit("a.Tax.rate", 40, 20)
    trace.enter("a.Tax.rate", 50, 30)
    trace.exit("a.Tax.rate", 80, 35, action=UNWIND)
    trace.exit("a.Cart.total", 100, 50)
    trace.enter("a.Disk.read", 5, 0, thread=2)
    trace.exit("a.Disk.read", 25, 1, thread=2)
    return trace


def profile(sonde, data, *args):
    rows = sonde.json("report", sonde.write("a.trace", data), "--sort", "symbol", *args)
    return {(r["event"], r["symbol"]): (r["samples"], r["weight"] // 1000) for r in rows}


def slices(sonde, data):
    sql = f"select ts / 1000 - {START}, iif(dur < 0, dur, dur / 1000), depth, name from slice"
    return sonde.query(sonde.write("a.trace", data), sql + " order by id")


WALL = {"a.Cart.total": (1, 40), "a.Tax.rate": (2, 60), "a.Disk.read": (1, 20)}
CPU = {"a.Cart.total": (1, 35), "a.Tax.rate": (2, 15), "a.Disk.read": (1, 1)}
LAYOUTS = {
    "1": shop("global").classic(1),
    "2": shop("wall").classic(2),
    "3": shop().classic(),
    "2 streaming": shop("wall").streaming(2),
    "3 streaming": shop().streaming(),
    "4": shop("wall").packets(),
    "4 in nanoseconds": shop("wall").packets(ticks=False),
    "5": shop().packets(),
    "5 in nanoseconds": shop().packets(ticks=False),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_calls(sonde, layout):
    expected = {("wall-time", name): it for name, it in WALL.items()}
    if layout[0] in "35":
        expected.update({("cpu-time", name): it for name, it in CPU.items()})
    assert profile(sonde, LAYOUTS[layout]) == expected
    assert slices(sonde, LAYOUTS[layout]) == [
        (0, 100, 0, "a.Cart.total: ()V"),
        (5, 20, 0, "a.Disk.read: ()V"),
        (10, 30, 1, "a.Tax.rate: ()V"),
        (50, 30, 1, "a.Tax.rate: ()V"),
    ]
    sql = "select thread_name, tid = pid from thread_slice where depth = 0 order by ts"
    assert sonde.query("a.trace", sql) == [("main", 1), ("worker2", 0)]


@pytest.mark.threads
def test_calls_keep_their_callers_through_a_long_trace(sonde):
    trace, calls = MethodTrace(), 20_000
    for thread in (1, 2):
        trace.enter(f"a.Loop.run{thread}", 0, thread=thread)
        for i in range(calls):
            trace.enter(f"a.Job.step{thread}", 10 * i + thread, thread=thread)
            trace.exit(f"a.Job.step{thread}", 10 * i + 2 * thread, thread=thread)
        trace.exit(f"a.Loop.run{thread}", 10 * calls, thread=thread)
    found = profile(sonde, trace.classic())
    assert found["wall-time", "a.Job.step2"] == (calls, 2 * calls)
    assert found["wall-time", "a.Loop.run1"] == (1, 9 * calls)
    sql = """select parent.name, child.name, count(*) from slice child
             join slice parent on parent.id = child.parent_id group by 1, 2"""
    assert sonde.query("a.trace", sql) == [
        (f"a.Loop.run{n}: ()V", f"a.Job.step{n}: ()V", calls) for n in (1, 2)
    ]
    sql = "select dur / 1000, thread_dur / 1000 from slice where depth = 0"
    assert sonde.query("a.trace", sql) == [(10 * calls, 10 * calls)] * 2
    assert sonde.run("summary", "a.trace").stderr == ""


def test_either_clock_may_move_by_many_seconds_between_events(sonde):
    trace, minute = MethodTrace(), 60_000_000
    trace.enter("a.A.wait", 1, cpu=1)
    trace.exit("a.A.wait", minute + 1, cpu=3)
    trace.enter("a.A.work", minute + 2, cpu=minute)
    trace.exit("a.A.work", minute + 9, cpu=minute + 5)
    assert [row[:2] for row in slices(sonde, trace.classic())] == [(1, minute), (minute + 2, 7)]
    sql = "select thread_ts / 1000, thread_dur / 1000 from slice"
    assert sonde.query("a.trace", sql) == [(1, 2), (minute, 5)]


def test_calls_that_the_trace_cuts_off(sonde):
    trace = MethodTrace("wall", elapsed_time_usec=100)
    trace.exit("a/Debug.start", 10)
    trace.exit("a/App.create", 30)
    trace.enter("a/Looper.poll", 40)
    assert slices(sonde, trace.classic()) == [
        (10, 20, 0, "a.App.create: ()V"),
        (10, 0, 1, "a.Debug.start: ()V"),
        (40, -1, 0, "a.Looper.poll: ()V"),
    ]
    assert profile(sonde, trace.classic())["wall-time", "a.Looper.poll"] == (1, 60)


def test_a_missing_exit_ends_with_its_caller(sonde):
    trace = MethodTrace("wall")
    trace.enter("a.A.outer", 0)
    trace.enter("a.A.inner", 10)
    trace.exit("a.A.stranger", 15)
    trace.exit("a.A.outer", 30)
    assert [row[:2] for row in slices(sonde, trace.classic())] == [(0, 30), (10, 20)]


def test_microseconds_wrap(sonde):
    trace = MethodTrace("wall")
    trace.enter("a.A.late", 2**32 - 5)
    trace.exit("a.A.late", 2**32 + 5)
    assert slices(sonde, trace.classic())[0][:2] == (2**32 - 5, 10)


def test_a_stall_is_a_long_message_and_never_the_idle_loop(sonde):
    trace = MethodTrace("wall")
    trace.enter("android.os.Looper.loop", 0)
    for name, start, end in [("MessageQueue.next", 0, 900), ("Handler.dispatchMessage", 900, 1100)]:
        trace.enter(f"android.os.{name}", start * 1000)
        trace.exit(f"android.os.{name}", end * 1000)
    trace.enter("android.os.MessageQueue.next", 1100_000)
    trace.enter("a.A.late", 9000_000, thread=2)
    (finding,) = sonde.json("explain", sonde.write("a.trace", trace.classic()))["findings"]
    assert (finding["kind"], finding["lost_ns"]) == ("stall", 200_000_000)


def test_r8_names_are_restored(sonde):
    trace = MethodTrace("wall")
    trace.enter("k.a", 0)
    trace.exit("k.a", 5)
    sonde.write("mapping.txt", "shop.Cart -> k:\n    void add() -> a\n")
    names = profile(sonde, trace.classic(), "--mapping", "mapping.txt")
    assert list(names) == [("wall-time", "shop.Cart.add")]


@pytest.mark.parametrize(
    "data, status, message",
    [
        (shop(data_file_overflow="true").classic(), 0, "buffer filled up"),
        (shop("thread-cpu").classic(2), 0, "only each thread's CPU time"),
        (shop().classic()[:-3], 0, "truncated"),
        (shop().streaming()[:-3], 0, "truncated"),
        (shop().packets()[:-3], 0, "truncated"),
        (shop().classic() * 2, 0, "follow the end"),
        (shop().streaming() * 2, 0, "follow the end"),
        (shop().classic().replace(b"\n", b"\r\n"), 1, "rewritten to CRLF"),
        (shop().packets(states_frequency=False), 1, "how fast its clock ticks"),
    ],
)
def test_what_is_lost_is_said(sonde, data, status, message):
    assert message in sonde.error("report", sonde.write("a.trace", data), status=status)


@pytest.mark.parametrize("layout", ["3", "3 streaming", "5"])
def test_damage_is_survived(sonde, layout):
    assert_survives_damage(sonde, LAYOUTS[layout])
