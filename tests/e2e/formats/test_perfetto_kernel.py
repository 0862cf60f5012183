"""What the kernel's events in a Perfetto trace become."""

import pytest
from support import trace_builder as tb
from support.trace_builder import Trace

SCHED = "select ts, dur, cpu, tid, end_state from sched join thread using (utid) order by ts"
STATES = """
    select s.ts, s.dur, s.state, s.io_wait, s.blocked_function, w.tid
    from thread_state s join thread t using (utid) left join thread w on w.utid = s.waker_utid
    where t.tid = {} order by s.ts"""
SLICES = """
    select s.ts, s.dur, s.name, k.type, k.name as track
    from slice s join track k on k.id = s.track_id order by s.ts, s.depth, s.name"""
COUNTERS = """
    select c.ts, k.name, c.value from counter c join counter_track k on k.id = c.track_id
    order by c.ts, k.name"""


def ask(sonde, trace, sql):
    return sonde.query(sonde.write("a.pftrace", trace.bytes()), sql)


def blocking_trace(compact):
    trace = Trace(compact=compact)
    trace.switch(50, 0, 0)
    trace.switch(100, 0, 10, "app")
    trace.switch(200, 0, 20, "disk", prev_state=tb.BLOCKED)
    trace.waking(250, 10, "app", waker=20)
    trace.blocked_reason(251, 10, "io_schedule", io_wait=True)
    trace.waking(260, 10, "app", waker=20)
    trace.switch(300, 0, 10, "app", prev_state=tb.PREEMPTED)
    return trace


@pytest.mark.parametrize("compact", [False, True])
def test_scheduling(sonde, compact):
    trace = blocking_trace(compact)
    first = [] if compact else [(50, 50, 0, 0, "S")]
    assert ask(sonde, trace, SCHED) == first + [
        (100, 100, 0, 10, "D"),
        (200, 100, 0, 20, "R+"),
        (300, -1, 0, 10, None),
    ]
    assert ask(sonde, trace, STATES.format(10)) == [
        (100, 100, "Running", None, None, None),
        (200, 50, "D", 1, "io_schedule", None),
        (250, 50, "R", None, None, 20),
        (300, -1, "Running", None, None, None),
    ]
    assert ask(sonde, trace, STATES.format(0)) == []
    assert ask(sonde, trace, "select ts from spurious_sched_wakeup") == [(260,)]


@pytest.mark.parametrize("compact", [False, True])
def test_raw_events_are_read_on_demand(sonde, compact):
    rows = ask(
        sonde,
        blocking_trace(compact),
        """select ts, e.name, tid, coalesce(extract_arg(e.arg_set_id, 'prev_comm'),
                  extract_arg(e.arg_set_id, 'caller'), extract_arg(e.arg_set_id, 'pid')) as arg
           from ftrace_event e join thread using (utid) where ts between 200 and 251""",
    )
    assert rows == [
        (200, "sched_switch", 10, "app"),
        (250, "sched_waking", 20, 10),
        (251, "sched_blocked_reason", 0, "io_schedule"),
    ]


def test_events_that_the_trace_names_itself(sonde):
    trace = Trace()
    trace.event(1, 327, {1: "vendor_tick", 2: [{1: "level", 4: -3}]})
    trace.event(2, 60000, {7: 5})
    descriptor = {1: "new_event", 2: {1: "level", 3: 1, 5: 3}}
    described = {1: 3, 2: 0, 65536: {1: -4}}
    trace.packet({1: {1: 1, 2: described, 11: {1: 65536, 2: descriptor}}})
    sql = "select name, key, int_value from ftrace_event join args using (arg_set_id) order by ts"
    assert ask(sonde, trace, sql) == [
        ("vendor_tick", "level", -3),
        ("event_60000", "field_7", 5),
        ("new_event", "level", -4),
    ]
    assert ask(sonde, trace, "select value from stats where name = 'ftrace_events_unknown'") == [
        (1,)
    ]


def test_a_missed_switch_leaves_the_end_unknown(sonde):
    trace = Trace()
    trace.switch(100, 0, 10)
    trace.event(200, 4, {2: 99, 4: tb.SLEEPING, 5: "next", 6: 20, 7: 120})
    assert ask(sonde, trace, SCHED) == [(100, -1, 0, 10, None), (200, -1, 0, 20, None)]


def test_pid_reuse_and_names(sonde):
    trace = Trace()
    trace.process(5, "zygote")
    trace.new_task(100, 10, "zygote", creator=5)
    trace.rename(110, 10, "first")
    trace.new_task(120, 11, "worker", creator=10, is_thread=True)
    trace.free(200, 10)
    trace.new_task(300, 10, "second", creator=5)
    trace.process(2, "kthreadd", ppid=0)
    trace.process(40, "kworker/0:1-events", ppid=2)
    trace.process(50, ["/bin/tool", "--flag"], uid=1010123)
    assert (
        ask(
            sonde,
            trace,
            """select tid, t.name, p.name as process, p.start_ts, p.end_ts
           from thread t join process p using (upid) where tid in (10, 11) order by utid""",
        )
        == [
            (10, "first", "first", 100, 200),
            (11, "worker", "first", 100, 200),
            (10, "second", "second", 300, None),
        ]
    )
    assert ask(
        sonde, trace, "select name, cmdline, android_user_id from process where pid >= 40"
    ) == [("kworker/0:1", "kworker/0:1", None), ("/bin/tool", "/bin/tool --flag", 10)]


def test_atrace_markers(sonde):
    trace = Trace()
    texts = [
        "B|10|outer|with bar\n",
        "I|10|instant",
        b"B|10|caf\xc3\xa9\xe2\x82",
        "E",
        "E|10",
        "S|10|load|1",
        "S|10|load|1",
        "S|10|load|-2",
        "F|10|load|1",
        "G|10|lane|step|7",
        "H|10|lane|7",
        "N|10|lane|mark",
        "C|10|depth|-42\n",
        "not a marker",
        "B|10|lmk,77,2,900,0",
    ]
    for ts, text in enumerate(texts, 1):
        trace.marker(ts, 11, text)
    assert ask(sonde, trace, SLICES) == [
        (1, 4, "outer|with bar", "thread_execution", None),
        (2, 0, "instant", "thread_execution", None),
        (3, 1, "café", "thread_execution", None),
        (6, 3, "load", "atrace_async_slice", "load"),
        (8, -1, "load", "atrace_async_slice", "load"),
        (10, 1, "step", "atrace_async_slice_for_track", "lane"),
        (12, 0, "mark", "atrace_async_slice_for_track", "lane"),
        (15, -1, "lmk,77,2,900,0", "thread_execution", None),
        (15, 0, "mem.lmk", "android_lmk", "LMK"),
    ]
    assert ask(sonde, trace, COUNTERS) == [(13, "depth", -42), (15, "oom_score_adj", 900)]
    sql = "select pid from thread join process using (upid) where tid = 11"
    assert ask(sonde, trace, sql) == [(10,)]


def test_counter_markers_that_share_a_stem_keep_their_own_values(sonde):
    trace = Trace()
    endings = ["7", "999999999\n", "-5000000000", " 8", "9|category", "7", "", "1.5", "|3"]
    for ts, ending in enumerate(endings, 1):
        trace.marker(ts, 11, f"C|10|depth|{ending}")
    trace.marker(20, 11, "C|10|4")
    trace.marker(21, 11, "C|10|ScreenState|2")
    values = [7, 999999999, -5000000000, 8, 9, 7]
    expected = [(ts, "depth", value) for ts, value in enumerate(values, 1)]
    assert ask(sonde, trace, COUNTERS) == [*expected, (21, "ScreenState", 2)]
    sql = "select type from track where name = 'ScreenState'"
    assert ask(sonde, trace, sql) == [("screen_state",)]


def test_binder_calls(sonde):
    trace = Trace()
    trace.process(20, "server", threads={21: "binder:20_1"})
    trace.binder_call(100, 50, tid=10, server_tid=21, server_pid=20, code=3, delay=5)
    trace.event(200, 50, {1: 90, 3: 20, 7: 1}, tid=10)
    trace.event(210, 51, {1: 90}, tid=21)
    trace.event(300, 50, {1: 91, 3: 20}, tid=10)
    trace.event(320, 486, {1: 0x7205}, tid=10)
    assert (
        ask(
            sonde,
            trace,
            """select a.ts, a.dur, a.name, b.dur as served, b.name as reply,
                  extract_arg(a.arg_set_id, 'destination name') as server
           from slice a left join flow on slice_out = a.id left join slice b on b.id = slice_in
           where a.name glob 'binder transaction*' order by a.ts""",
        )
        == [
            (100, 50, "binder transaction", 40, "binder reply", "binder:20_1"),
            (200, 0, "binder transaction async", 0, "binder async rcv", None),
            (300, 20, "binder transaction", None, None, None),
        ]
    )


SPAN_CASES = [
    ((36, {2: "timer"}), (37, {2: 1}), "IRQ (timer)", "cpu_irq"),
    ((24, {1: 3}), (25, {1: 3}), "NET_RX", "cpu_softirq"),
    ((58, {2: 0xABC}), (57, {}), "0xabc", "thread_execution"),
    ((338, {2: 0x42}), (339, {}), "scm id=0x42", "thread_execution"),
    ((46, {1: 2}), (47, {1: 9}), "mm_vmscan_direct_reclaim", "thread_execution"),
    ((329, {1: 63, 2: [3, 0, 8]}), (330, {1: 63, 2: 8}), "sys_read", "thread_execution"),
    ((333, {1: 10, 2: "commit", 3: 66}), (333, {1: 10, 3: 69}), "commit", "thread_execution"),
    ((28, {1: 4, 2: 0}), (29, {1: 4, 2: 1}), "i2c-4", "thread_execution"),
    ((414, {1: 7, 3: 1, 4: "gpu"}), (416, {1: 7, 3: 1, 4: "gpu"}), "fence", "drm_fence"),
    ((404, {1: "alarm"}), (405, {1: "alarm"}), "Wakelock(alarm)", "wakesource_wakelock"),
    ((113, {1: "sync", 2: 0, 3: 1}), (113, {1: "sync", 2: 0}), "sync(0)", "suspend_resume"),
    ((504, {1: "usb", 2: "dwc"}), (505, {1: "usb", 2: "dwc"}), "usb dwc", "suspend_resume"),
    ((489, {1: "usb", 2: 0}), (489, {1: "usb", 2: 2}), "Active", "linux_rpm"),
    ((406, {5: 0x28, 7: 3, 10: 0}), (406, {7: 3, 10: 1}), "READ (10)", "ufs_command_tag"),
    ((432, {4: 5, 5: 0, 6: "/a"}), (431, {2: 5, 3: 0}), "android_fs_data_read", "android_fs"),
    ((351, {1: 5, 2: 4096}), (351, {1: 5, 2: -4096}), "4 kB", "android_dma_allocations"),
]


def span_trace():
    trace = Trace()
    for index, (begin, end, *_) in enumerate(SPAN_CASES, 1):
        trace.event(100 * index, *begin, tid=10)
        trace.event(100 * index + 7, *end, tid=10)
    return trace


def test_events_that_become_slices(sonde):
    assert [row[:4] for row in ask(sonde, span_trace(), SLICES)] == [
        (100 * index, 7, name, kind) for index, (_, _, name, kind) in enumerate(SPAN_CASES, 1)
    ]


def test_a_marker_ends_the_write_that_carries_it(sonde):
    trace = Trace()
    for ts, text in ((10, "B|10|work"), (30, "E|10")):
        trace.event(ts, 329, {1: 64}, tid=10)
        trace.marker(ts + 1, 10, text)
        trace.event(ts + 2, 330, {1: 64}, tid=10)
    assert [row[:3] for row in ask(sonde, trace, SLICES)] == [
        (10, 1, "sys_write"),
        (11, 20, "work"),
        (30, 1, "sys_write"),
    ]


COUNTER_CASES = [
    (11, {1: 1800000, 2: 3}, [("cpufreq", 1800000)]),
    (13, {1: 0xFFFFFFFF, 2: 0}, [("cpuidle", 0xFFFFFFFF)]),
    (12, {1: 300, 2: 900, 3: 4}, [("Cpu 4 Max Freq Limit", 900), ("Cpu 4 Min Freq Limit", 300)]),
    (509, {1: 585}, [("gpufreq", 585000)]),
    (16, {1: "bus", 2: 19}, [("bus Frequency", 19)]),
    (341, {2: -5000, 4: "skin"}, [("skin Temperature", -5000)]),
    (541, {1: "17000.devfreq_mif", 2: 8}, [("devfreq_mif", 8)]),
    (360, {1: 3000, 2: "wlan0"}, [("wlan0 Received KB", 2)]),
    (313, {1: 1, 2: 8192, 3: 1, 4: 77}, [("mem.rss.anon", 8192)]),
    (326, {2: 0xFC18, 3: 10}, [("oom_score_adj", -1000)]),
    (314, {1: "sys", 2: 30, 3: 100}, [("mem.ion.sys", 70), ("mem.ion_change.sys", -30)]),
    (340, {2: 0, 3: 555}, [("GPU Memory", 555)]),
    (407, {2: 1}, [("io.ufs.clkgating (OFF:0/REQ_OFF/REQ_ON/ON:3)", 3)]),
]


def counter_trace():
    trace = Trace()
    for ts, (field, body, _) in enumerate(COUNTER_CASES, 1):
        trace.event(ts, field, body, tid=10)
    return trace


def test_events_that_become_counters(sonde):
    assert ask(sonde, counter_trace(), COUNTERS) == [
        (ts, *value) for ts, case in enumerate(COUNTER_CASES, 1) for value in case[2]
    ]


def test_memory_goes_to_the_process_that_owns_it(sonde):
    trace = Trace()
    trace.event(1, 313, {1: 0, 2: 100, 3: 1, 4: 77}, tid=11)
    trace.event(2, 313, {1: 0, 2: 60, 3: 0, 4: 77}, tid=90)
    trace.event(3, 313, {1: 0, 2: 5, 3: 0, 4: 78}, tid=90)
    trace.process(10, "app", threads={11: "worker"}, ts=50)
    sql = """select value, pid from counter join process_counter_track k on k.id = track_id
             join process using (upid)"""
    assert ask(sonde, trace, sql) == [(100, 10), (60, 10)]
    assert ask(sonde, trace, "select count(*) from counter") == [(2,)]


def test_early_events(sonde):
    def trace_with(extra):
        trace = Trace()
        trace.tracing_started(100)
        trace.packet(extra)
        for ts in (50, 150, 250):
            trace.cpu_frequency(ts, 0, ts)
        return trace

    sql = "select (select min(ts) from counter) a, (select min(ts) from ftrace_event) b, start_ts"
    sql += " from trace_bounds"
    assert ask(sonde, trace_with({}), sql) == [(150, 150, 150)]
    assert ask(sonde, trace_with({34: {1: 1, 8: True}}), sql) == [(50, 50, 50)]
    other_cpu_was_overwritten = {1: {1: 1, 10: 200}}
    assert ask(sonde, trace_with(other_cpu_was_overwritten), sql) == [(250, 150, 150)]


def test_compact_switches_without_their_names_are_counted_as_damaged(sonde):
    trace = Trace()
    trace.packet({1: {1: 0, 4: {1: tb.packed([1000, 10])}}}, sequence=2)
    trace.slice(2000, 10, 7, "kept")
    damaged = "select value from stats where name = 'ftrace_events_damaged'"
    assert ask(sonde, trace, damaged) == [(1,)]
    assert ask(sonde, trace, "select name from slice") == [("kept",)]
