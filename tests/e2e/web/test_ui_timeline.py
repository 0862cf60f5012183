"""What the server sends to the timeline."""

import random

import pytest
from support.trace_builder import JANK_APP, JANK_NONE, Trace
from support.ui_server import UiServer
from support.view_recordings import APP, FRAME, LATE_FRAME, MS, SERVER, scrolling

FILE = "recordings/file1"
WORKER = 201
CPU_IDLE = 13  # Its number in FtraceEvent.


class Timeline(UiServer):
    def __init__(self, sonde, trace):
        super().__init__(sonde, "--no-browser", sonde.write("a.pftrace", trace.bytes()))
        self.groups = self.get(f"{FILE}/tracks")["groups"]

    def track(self, kind, name=""):
        tracks = (track for group in self.groups for track in group["tracks"])
        return next(t["id"] for t in tracks if t["kind"] == kind and name in t["name"])

    def visible(self, track, start, end, step):
        """Rows, with names looked up."""
        answer = self.get(f"{FILE}/timeline", tracks=track, start=start, end=end, step=step)
        names = answer[str(track)].pop("names", [])
        columns = {k: v for k, v in answer[str(track)].items() if isinstance(v, list)}
        for key in {"name", "tag"} & set(columns):
            columns[key] = [names[index] for index in columns[key]]
        return [dict(zip(columns, values)) for values in zip(*columns.values())]


@pytest.fixture
def timeline(sonde):
    with Timeline(sonde, scrolling()) as server:
        yield server


def test_the_app_comes_first_with_its_frames_above_its_threads(timeline):
    cpus, logs, app, server = timeline.groups[:4]
    assert (cpus["name"], logs["name"], app["name"]) == ("CPUs", "Logs", "com.example 100")
    assert app["open"] and not server["open"]
    kinds = "expected actual samples states slices states slices counter"
    assert [track["kind"] for track in app["tracks"]] == kinds.split()


def test_the_group_that_opens_is_that_of_the_app_which_the_commands_choose(sonde):
    trace = scrolling()
    trace.process(300, "com.other", uid=10124, ts=1000 * MS)
    trace.app_frame(1000 * MS, 8 * MS, 300, 900)
    for index in range(200):
        trace.slice((1000 + index) * MS, 1000, 300, "busy")
    with Timeline(sonde, trace) as timeline:
        app = timeline.get(FILE)["guessed_app"]["name"]
        opened = [group["name"] for group in timeline.groups if group["open"]]
    assert app == sonde.json("explain", "a.pftrace")["overview"]["app"]["name"] == "com.example"
    assert opened == ["CPUs", "Logs", "com.example 100"]


def test_a_window_holds_the_slices_that_began_before_it(timeline):
    start = LATE_FRAME * FRAME + 20 * MS
    rows = timeline.visible(timeline.track("slices", "Main"), start, start + 1000, 1)
    assert [(row["depth"], row["name"], row["dur"]) for row in rows] == [
        (0, "Choreographer#doFrame 504", 46 * MS),
        (1, "traversal", 44 * MS),
        (2, "bindRow", 40 * MS),
    ]


def test_idle_and_sleeping_are_gaps(timeline):
    on_cpu = timeline.visible(timeline.track("cpu"), 0, 1000 * MS, MS)
    assert {row["tag"] for row in on_cpu} == {"com.example 100"}
    states = timeline.visible(timeline.track("states", "Render"), 0, 1000 * MS, MS)
    assert {row["name"] for row in states} == {"Running", "Runnable"}


def test_a_coarse_step_bounds_the_answer_and_keeps_all_that_is_long(sonde):
    chance, trace, now, long = random.Random(1), Trace(), 1000, set()
    for index in range(20_000):
        dur = (
            chance.randrange(50_000, 90_000) if chance.random() < 0.002 else chance.randrange(1, 40)
        )
        trace.slice(now, dur, APP, f"s{index}")
        long |= {f"s{index}"} if dur >= 50_000 else set()
        now += dur + chance.randrange(1, 40)
    with Timeline(sonde, trace) as timeline:
        rows = timeline.visible(timeline.track("slices"), 0, now, 50_000)
        assert long and long <= {row["name"] for row in rows}
        assert len(rows) <= 2 * (now // 50_000 + 1)
        assert len(timeline.visible(timeline.track("slices"), 0, 16_000, 1)) > 100
    sql = "select id, ts - trace_start(), dur, name from slice"
    recorded = set(sonde.query("a.pftrace", sql))
    assert {(row["id"], row["start"], row["dur"], row["name"]) for row in rows} <= recorded


@pytest.mark.parametrize("period", [100, 5000, 50_000])
def test_a_step_says_how_much_of_it_is_filled(sonde, period):
    trace = Trace()
    for start in range(0, 1_000_000, period):
        trace.slice(1000 + start, period // 10 if start < 500_000 else period * 7 // 10, APP, "s")
    with Timeline(sonde, trace) as timeline:
        rows = timeline.visible(timeline.track("slices"), 0, 1_000_000, 100_000)
    busy = [row["busy"] for row in rows]
    assert (busy[:4], busy[6:]) == ([10] * 4, [70] * 4)


def test_a_late_frame_and_a_counters_spike_show_at_any_zoom(sonde):
    trace = Trace()
    trace.process(APP, "com.example")
    for index in range(200):
        trace.app_frame(
            MS + index * 20 * MS, 8 * MS, APP, index + 1, JANK_APP if index == 77 else JANK_NONE
        )
        trace.counter(MS + index * 20 * MS, APP, "queue", {77: 500, 130: -3}.get(index, 5))
    with Timeline(sonde, trace) as timeline:
        (frame,) = timeline.visible(timeline.track("actual"), 0, 4000 * MS, 8000 * MS)
        (level,) = timeline.visible(timeline.track("counter"), 0, 4000 * MS, 8000 * MS)
    assert frame["tag"] == "Self Jank"
    assert (level["min"], level["max"], level["last"]) == (-3, 500, 5)


def test_overlapping_async_slices_are_stacked_and_unfinished_ones_reach_the_end(sonde):
    trace = Trace()
    trace.async_slice(1000, 500, APP, "load", cookie=1)
    trace.async_slice(1200, 800, APP, "load", cookie=2)
    trace.slice(1500, None, APP, "open")
    with Timeline(sonde, trace) as timeline:
        loads = timeline.visible(timeline.track("slices", "load"), 0, 1000, 1)
        (unfinished,) = timeline.visible(timeline.track("slices", "100"), 0, 1000, 1)
    assert [(row["start"], row["depth"]) for row in loads] == [(0, 0), (200, 1)]
    assert unfinished["dur"] == 500


def test_search_wraps_and_details_follow_a_flow(timeline):
    found = timeline.get(f"{FILE}/search", text=" DOFRAME", position=0)
    assert (found["count"], found["position"], found["place"]["start"]) == (10, 10, 900 * MS)
    assert timeline.get(f"{FILE}/search", text="absent") == {"count": 0, "position": 0}

    call = timeline.get(f"{FILE}/search", text="binder transaction")["place"]
    (flow,) = timeline.get(f"{FILE}/tracks/{call['track']}/{call['id']}")["flows"]
    assert (flow["direction"], flow["name"]) == ("out", "binder reply")
    assert "system_server" in flow["where"]


def chain(flags=1):
    """From 10 to 50 ms the app waits for a server, which waits for a worker until 30 ms."""
    trace = Trace()
    trace.process(APP, "com.example")
    trace.process(SERVER, "server", threads={WORKER: "worker"})
    for cpu, (tid, name) in enumerate(
        [(APP, "com.example"), (SERVER, "server"), (WORKER, "worker")]
    ):
        trace.switch(1000 * MS, cpu, tid, name)
    trace.switch(1010 * MS, 0, 0, "swapper")
    trace.switch(1015 * MS, 1, 0, "swapper")
    trace.waking(1030 * MS, SERVER, "server", waker=WORKER, cpu=2, flags=flags)
    trace.switch(1032 * MS, 1, SERVER, "server")
    trace.waking(1050 * MS, APP, "com.example", waker=SERVER, cpu=1, flags=flags)
    trace.switch(1051 * MS, 0, APP, "com.example")
    trace.switch(1060 * MS, 0, 0, "swapper")
    trace.waking(1070 * MS, APP, "com.example", waker=0, cpu=0)
    trace.switch(1071 * MS, 0, APP, "com.example")
    trace.switch(1080 * MS, 0, 0, "swapper")
    return trace


def test_a_sleep_says_what_ended_it_and_its_critical_path_follows_the_wakers(sonde):
    with Timeline(sonde, chain()) as timeline:
        states = timeline.track("states", str(APP))
        sleep, timer = (
            timeline.get(f"{FILE}/tracks/{states}", at=ms * MS)["place"] for ms in (20, 65)
        )
        details, timed = (timeline.get(f"{FILE}/tracks/{states}/{p['id']}") for p in (sleep, timer))
        tracks = (track for group in timeline.groups for track in group["tracks"])
        utid = next(track["utid"] for track in tracks if track["id"] == states)
        path = timeline.get(f"{FILE}/critical-path", utid=utid, start=5 * MS, end=70 * MS)

    assert (sleep["name"], sleep["start"], sleep["dur"]) == ("Sleeping", 10 * MS, 40 * MS)
    assert dict(details["facts"])["Ended by"] == "server 200"
    assert [(flow["name"], flow["start"]) for flow in details["flows"]] == [("Running", 32 * MS)]
    assert (dict(timed["facts"])["Ended by"], timed["flows"]) == ("An interrupt", [])
    assert [(s["where"].split(" in ")[0], s["name"], s["dur"] // MS) for s in path["steps"]] == [
        ("Main thread 100", "Running", 5),
        ("Main thread 200", "Running", 5),
        ("worker 201", "Running", 15),
        ("Main thread 200", "Runnable", 2),
        ("Main thread 200", "Running", 18),
        ("Main thread 100", "Runnable", 1),
        ("Main thread 100", "Running", 9),
        ("Main thread 100", "Sleeping", 10),
    ]


def test_a_waker_that_may_be_an_interrupts_bystander_is_not_followed(sonde):
    with Timeline(sonde, chain(flags=None)) as timeline:
        states = timeline.track("states", str(APP))
        sleep = timeline.get(f"{FILE}/tracks/{states}", at=20 * MS)["place"]
        details = timeline.get(f"{FILE}/tracks/{states}/{sleep['id']}")
    assert dict(details["facts"])["Ended by"] == "server 200, or an interrupt while it ran"
    assert details["flows"] == []


def test_states_whose_end_was_lost_do_not_run_on(sonde):
    trace = chain()
    # Events were lost: the app turns up on another CPU while it still seems to run on the first.
    trace.switch(1090 * MS, 0, APP, "com.example")
    trace.switch(1092 * MS, 3, APP, "com.example")
    trace.switch(1094 * MS, 3, 0, "swapper")
    trace.switch(1200 * MS, 2, 0, "swapper")
    with Timeline(sonde, trace) as timeline:
        (states,) = timeline.get(f"{FILE}/totals", tracks=timeline.track("states", str(APP)))
    times = {row[0]: row[1] for row in states["items"][0]["rows"]}
    assert times["Running"] == 30 * MS and sum(times.values()) <= 200 * MS


def test_a_run_whose_end_was_lost_does_not_fill_its_cpu(sonde):
    def switch(second, before, after):
        return (
            f"{before[0]}-{before[1]} [000] d..3 {second}.000000: sched_switch: "
            f"prev_comm={before[0]} prev_pid={before[1]} prev_prio=120 prev_state=S ==> "
            f"next_comm={after[0]} next_pid={after[1]} next_prio=120\n"
        )

    a, b, c, idle = ("a", 10), ("b", 20), ("c", 30), ("swapper", 0)
    # The switch from a to b is missing.
    text = (
        "# tracer: nop\n"
        + switch(1, idle, a)
        + switch(3, b, c)
        + switch(4, c, idle)
        + switch(9, idle, a)
    )
    with UiServer(sonde, "--no-browser", sonde.write("a.txt", text.encode())) as ui:
        (cpus,) = ui.get(f"{FILE}/totals", tracks=0)
    assert sonde.query("a.txt", "select dur from sched where ts = 1e9") == [(-1,)]
    assert sum(row[1] for row in cpus["items"][0]["rows"]) == 1000 * MS


def test_a_counter_has_its_real_unit_and_its_exact_value(sonde):
    trace = Trace()
    trace.cpu_frequency(1000, 0, 300_000)
    trace.cpu_frequency(2000, 0, 1_804_800)
    trace.cpu_frequency(5000, 0, 300_000)
    with Timeline(sonde, trace) as timeline:
        track = timeline.track("counter", "frequency")
        row = timeline.visible(track, 0, 4000, 1)[1]["id"]
        details = timeline.get(f"{FILE}/tracks/{track}/{row}")
        (totals,) = timeline.get(f"{FILE}/totals", tracks=track, end=2000)
    assert details["dur"] == 3000
    assert dict(details["facts"]) == {
        "Value": "1.80 GHz",
        "As recorded": "1804800",
        "Before": "300 MHz",
    }
    assert totals["items"][0]["rows"][0][1:] == ["300 MHz", "1.80 GHz", "1.80 GHz", "1.50 GHz"]


@pytest.mark.parametrize(
    "stays_ms, expected",
    [
        ((1, 3, 20), ["POLL (idle state 0)", "C1 (idle state 1)", "C6 (idle state 2)"]),
        ((0, 3, 20), ["Idle state 0 (shallowest)", "C1 (idle state 1)", "C6 (idle state 2)"]),
        ((1, 10, 11), ["POLL (idle state 0)", "Idle state 1", "Idle state 2"]),
    ],
)
def test_an_idle_state_gets_the_name_whose_time_is_clearly_its_own(sonde, stays_ms, expected):
    """Perfetto lists the names in the folder's order, which is not that of their numbers."""
    trace, totals = Trace(), {"C6": 9_000_000, "POLL": 5, "C1": 700}
    for ts in range(0, 400 * MS, 100 * MS):
        trace.packet({7: {16: {1: 0, 2: [{1: k, 2: us} for k, us in totals.items()]}}}, ts=ts + 1)
        for state, (name, ms) in enumerate(zip(("POLL", "C1", "C6"), stays_ms)):
            start = ts + (1 + 30 * state) * MS
            trace.event(start, CPU_IDLE, {1: state, 2: 0})
            trace.event(start + ms * MS, CPU_IDLE, {1: 2**32 - 1, 2: 0})
            totals[name] += ms * 980
    with Timeline(sonde, trace) as timeline:
        groups = timeline.get(f"{FILE}/tracks")["groups"]
    (states,) = [t["states"] for group in groups for t in group["tracks"] if "states" in t]
    assert states[:4] == ["Active", *expected]


def test_idle_states_have_names_and_a_rail_has_its_power(sonde):
    trace = Trace()
    for ts, state in ((1000, 1), (2000, 2**32 - 1)):
        trace.event(ts, CPU_IDLE, {1: state, 2: 0})
    trace.packet({40: {1: {1: 0, 2: "VDD", 3: "cpu"}}}, ts=1000)
    for ms, microjoules in ((1000, 2_000_000), (1500, 2_100_000)):
        trace.packet({40: {2: {1: 0, 2: ms, 3: microjoules}}}, ts=ms * MS)
    with Timeline(sonde, trace) as timeline:

        def details(name, *times):
            track = timeline.track("counter", name)
            rows = (timeline.visible(track, at, at, 1)[-1]["id"] for at in times)
            return [dict(timeline.get(f"{FILE}/tracks/{track}/{row}")["facts"]) for row in rows]

        idle = details("idle", 0, 1000)
        (rail,) = details("VDD", 1200 * MS)
        between_polls = dict(
            tracks=timeline.track("counter", "VDD"), start=1100 * MS, end=1200 * MS
        )
        (totals,) = timeline.get(f"{FILE}/totals", **between_polls)
    assert totals["items"][0]["rows"][0][-1] == "20.0 mJ"
    assert [facts["Value"] for facts in idle] == ["Idle state 1", "Active"]
    assert (rail["Value"], rail["As recorded"]) == ("200 mW", "2000000")


def test_log_lines_are_filtered_and_paged(sonde):
    trace = scrolling()
    for index in range(1200):
        trace.log(1500 * MS + index, SERVER, "Net", f"packet {index}", priority=3)
    with Timeline(sonde, trace) as timeline:

        def messages(**query):
            return [line["message"] for line in timeline.get(f"{FILE}/logs", **query)["lines"]]

        assert timeline.get(f"{FILE}/logs")["count"] == 1201
        assert (len(messages()), messages(offset=1200)) == (1000, ["packet 1199"])
        for query in (
            dict(priority=4),
            dict(process="EXAMPLE"),
            dict(thread="100"),
            dict(text="list"),
        ):
            assert messages(**query) == ["slow bind"]
        assert messages(start=500 * MS + 7, end=500 * MS + 8) == ["packet 7", "packet 8"]


def test_a_range_has_the_samples_of_its_cpus_or_its_process(sonde):
    trace = Trace()
    for cpu, (pid, count) in enumerate(((APP, 3), (SERVER, 5))):
        trace.process(pid, f"process{pid}")
        trace.switch(1000 * MS, cpu, pid)
        trace.counter(1000 * MS, pid, f"queue{pid}", 1)
        for index in range(count):
            trace.sample((1001 + index) * MS, pid, ["main"], cpu=cpu)
        trace.switch(1010 * MS, cpu, 0)
    with Timeline(sonde, trace) as timeline:

        def samples(*track):
            span = dict(tracks=timeline.track(*track), start=0, end=2000 * MS)
            (measure,) = timeline.get(f"{FILE}/profile", **span)["measures"]
            return sum(measure["rows"]["samples"])

        assert (samples("cpu", "1"), samples("counter", f"queue{APP}")) == (5, 3)


def test_what_only_touches_a_range_is_not_counted(sonde):
    trace = Trace()
    for at, name in enumerate(("before", "inside", "after")):
        trace.slice((1000 + at) * MS, MS, APP, name)
    with Timeline(sonde, trace) as timeline:
        span = dict(tracks=timeline.track("slices"), start=MS, end=2 * MS)
        (slices,) = timeline.get(f"{FILE}/totals", **span)
    assert [row[0] for row in slices["items"][0]["rows"]] == ["inside"]


@pytest.mark.threads
def test_a_range_has_totals_and_a_profile_of_only_its_time(timeline):
    tracks = f"{timeline.track('slices', 'Main')},{timeline.track('states', 'Main')}"
    span = dict(tracks=tracks, start=LATE_FRAME * FRAME + 10 * MS, end=LATE_FRAME * FRAME + 60 * MS)
    states, slices = (s["items"][0]["rows"] for s in timeline.get(f"{FILE}/totals", **span))
    assert {row[0]: row[1] for row in slices}["bindRow"] == 32 * MS
    assert {row[0]: row[1] for row in states} == {"Running": 36 * MS, "Sleeping": 14 * MS}

    sampled, sliced = timeline.get(f"{FILE}/profile", **span)["measures"]
    assert sum(sampled["rows"]["samples"]) == 36
    assert sorted(sliced["rows"]["weight"]) == [MS, 3 * MS, 32 * MS]


@pytest.mark.parametrize(
    "path, query, status",
    [
        ("timeline", dict(tracks=999, step=MS), 404),
        ("timeline", dict(tracks=0, step=0), 400),
        ("timeline", dict(tracks=0, step=1), 400),
        ("timeline", dict(tracks=0, step=MS, start=5, end=1), 400),
        ("timeline", dict(tracks=0, step=2**63 - 1, start=-(2**63)), 200),
        ("profile", dict(tracks=0, start=2**63 - 1), 200),
        ("tracks/0/99999999", {}, 404),
        ("tracks/-1/0", {}, 404),
        ("tracks/999", dict(at=0), 404),
        ("tracks/0", dict(at=-(2**63)), 200),
        ("critical-path", {}, 404),
        ("critical-path", dict(utid=0), 404),
        ("logs", dict(offset=-1, start=2**63 - 1), 200),
    ],
)
def test_odd_requests(timeline, path, query, status):
    timeline.get(f"{FILE}/{path}", status=status, **query)
