"""What the packets of a Perfetto trace other than kernel events become."""

from support import trace_builder as tb
from support.protobuf import Float
from support.trace_builder import Trace
from test_perfetto_kernel import COUNTERS, SLICES, ask

STACKS = """
    with recursive path(id, text) as (
        select c.id, f.name from stack_profile_callsite c
        join stack_profile_frame f on f.id = frame_id where parent_id is null
        union all
        select c.id, text || ';' || f.name from path
        join stack_profile_callsite c on c.parent_id = path.id
        join stack_profile_frame f on f.id = frame_id)
    select ts, tid, cpu, text, sonde_weight from perf_sample join thread using (utid)
    join path on path.id = callsite_id order by ts"""


def frame_trace():
    trace = Trace()
    janks = [tb.JANK_NONE, tb.JANK_APP | tb.JANK_STUFFING, tb.JANK_SF_CPU, tb.JANK_STUFFING]
    for token, jank in enumerate([*janks, 1 << 20, 2048], 1):
        trace.app_frame(100 * token, 150, pid=10, token=token, jank=jank, display_token=900 + token)
    trace.display_frame(260, 10, token=902, jank=4)
    trace.app_frame(100, None, pid=10, token=1, layer="Other#0")
    return trace


def test_frames_have_what_the_newest_compositors_say(sonde):
    trace = Trace()
    app = {1: 1, 2: 7, 3: 9, 4: 10, 9: 1, 14: Float(1.5), 16: tb.JANK_APP, 17: 2, 19: 2}
    display = {1: 2, 2: 9, 3: 20, 7: 1, 12: tb.JANK_SF_CPU, 13: 3, 15: 4, 16: 5}
    trace.packet({76: {4: app}}, 100)
    trace.packet({76: {2: display}}, 200)
    trace.display_frame(300, 10, token=10)
    sql = """select jank_tag, jank_tag_experimental,
        extract_arg(arg_set_id, 'Present type (experimental)'),
        extract_arg(arg_set_id, 'Vsync Resynced Jitter (ms)'), latched_fence_state,
        latched_unsignaled_count, addressable_unsignaled_latch_count
        from actual_frame_timeline_slice order by ts"""
    assert ask(sonde, trace, sql) == [
        ("No Jank", "Self Jank", "Late Present", 1.5, "Latched Unsignaled", None, None),
        ("No Jank", "Self Jank", "Early Present", None, None, 4, 5),
        ("No Jank", "Unspecified", "Unspecified Present", None, None, None, None),
    ]


def test_frames(sonde):
    trace = frame_trace()
    assert (
        ask(
            sonde,
            trace,
            """select name, dur, layer_name, jank_type, jank_tag from actual_frame_timeline_slice
           order by ts, layer_name""",
        )
        == [
            ("1", 150, "Layer#0", "None", "No Jank"),
            ("1", -1, "Other#0", "None", "No Jank"),
            ("2", 150, "Layer#0", "App Deadline Missed, Buffer Stuffing", "Self Jank"),
            ("902", 10, None, "Prediction Error", "Self Jank"),
            ("3", 150, "Layer#0", "SurfaceFlinger CPU Deadline Missed", "Other Jank"),
            ("4", 150, "Layer#0", "Buffer Stuffing", "Buffer Stuffing"),
            ("5", 150, "Layer#0", "Unknown Jank", "Other Jank"),
            ("6", 150, "Layer#0", "Non Animating", "Non-perceivable Jank"),
        ]
    )
    assert ask(sonde, trace, "select count(*) from expected_frame_timeline_slice") == [(6,)]
    assert (
        ask(
            sonde,
            trace,
            """select a.name, b.name as shown_in from flow
           join slice a on a.id = slice_out join slice b on b.id = slice_in""",
        )
        == [("2", "902")]
    )


def polled_trace():
    trace = Trace()
    trace.meminfo(1, available_kb=3)
    trace.packet({7: {2: {1: 50, 2: 12}, 11: [300, 600], 14: {1: 5, 2: 77}}}, 2)
    trace.process_memory(3, 10, rss_kb=2)
    trace.packet({38: {2: Float(50.5), 3: -200_000, 7: 4_000_000}}, 4)
    trace.packet({40: {1: {1: 7, 2: "S4M_VDD_CPUCL0"}, 2: {1: 7, 2: 2, 3: 99}}}, 5)
    spec = {1: 3, 2: "Busy", 7: 37}
    trace.packet({52: {1: {1: spec}, 2: {1: 3, 2: 1}}}, 6)
    trace.packet({52: {2: {1: 3, 3: 2.5}}}, 7)
    trace.packet({86: {1: {1: "debug.tracing.screen_state", 2: "2"}}}, 8)
    trace.packet({77: {1: {1: {1: 4, 4: "GPU"}}}}, 9)
    trace.packet({77: {2: 4, 3: 800}}, 9)
    trace.packet({91: {1: {1: 1, 2: 2, 3: "Modem", 4: "Sleep"}, 2: {1: 1, 2: 2, 3: 60}}}, 10)
    trace.packet({115: {1: {1: 5, 2: "alarm"}, 2: tb.packed([5]), 3: tb.packed([2])}}, 11)
    trace.packet({115: {2: tb.packed([5]), 3: tb.packed([1])}}, 12)
    return trace


def test_polled_counters(sonde):
    assert ask(sonde, polled_trace(), COUNTERS) == [
        (1, "MemAvailable", 3072),
        (2, "cpufreq", 300),
        (2, "cpufreq", 600),
        (2, "pgmajfault", 12),
        (2, "psi.mem.some", 77),
        (3, "mem.rss", 2048),
        (4, "batt.capacity_pct", 50.5),
        (4, "batt.current_ua", -200_000),
        (4, "batt.power_mw", 800),
        (4, "batt.voltage_uv", 4_000_000),
        (6, "Busy", 2.5),
        (7, "Busy", 0),
        (8, "ScreenState", 2),
        (9, "GPU", 800),
        (10, "Entity residency: Modem is Sleep", 60),
        (11, "alarm", 2_000_000),
        (12, "alarm", 3_000_000),
        (2_000_000, "power.rails.cpu.little", 99),
    ]
    assert ask(sonde, polled_trace(), "select * from trace_bounds") == [(1, 2_000_000)]


def buffer_trace():
    trace = Trace()
    for ts, kind in ((10, 1), (20, 2), (25, 4), (30, 5), (45, 8)):
        trace.packet({57: {1: {1: None if kind == 1 else 7, 2: kind, 3: "L", 5: 3}}}, ts)
    return trace


def test_graphics_buffers(sonde):
    phases = [row for row in ask(sonde, buffer_trace(), SLICES) if row[1] != 0]
    assert [(ts, dur, name, track) for ts, dur, name, _, track in phases] == [
        (10, 10, "7", "APP_3 L"),
        (20, 5, "7", "GPU_3 L"),
        (30, 15, "7", "SF_3 L"),
        (45, -1, "7", "Display_L"),
    ]


def test_logs_packages_and_device(sonde):
    trace = Trace(fingerprint="brand/product/device:12/SQ1A/77:user/release-keys")
    trace.clock_snapshot({tb.BOOTTIME: 1000, tb.REALTIME: 5_000_000})
    trace.log(5_000_020, 11, "Late", "second", priority=6, pid=10)
    trace.log(5_000_010, 10, "Early", "first")
    trace.package("com.example", 10123, debuggable=True, version=4)
    trace.package("com.example", 10123)
    trace.packet({67: {1: [{1: "big", 3: 1024}, {1: "little", 3: 200}, {1: "big", 3: 1024}]}})
    trace.packet({46: {1: "too_slow"}}, 1015)
    assert ask(sonde, trace, "select ts, prio, tag, msg from android_logs") == [
        (1010, 4, "Early", "first"),
        (1020, 6, "Late", "second"),
    ]
    sql = "select package_name, uid, debuggable, version_code from package_list"
    assert ask(sonde, trace, sql) == [("com.example", 10123, 1, 4)]
    assert ask(sonde, trace, "select cluster_id from cpu order by cpu") == [(1,), (0,), (1,)]
    sql = "select coalesce(int_value, str_value) from metadata"
    sql += " where name in ('android_sdk_version', 'trace_trigger') order by name"
    assert ask(sonde, trace, sql) == [(31,), ("too_slow",)]


def sample_trace():
    trace = Trace()
    trace.process(10, "app")
    trace.sample(200, 11, ["main", "draw"], pid=10, cpu=2)
    trace.sample(100, 10, ["main", "load", "read"])
    trace.sample(300, 10, ["main", "load", "read"])
    return trace


def test_samples_can_be_reported(sonde):
    trace = sample_trace()
    assert ask(sonde, trace, STACKS) == [
        (100, 10, 0, "main;load;read", 1_000_000),
        (200, 11, 2, "main;draw", 1_000_000),
        (300, 10, 0, "main;load;read", 1_000_000),
    ]
    rows = sonde.json("report", "a.pftrace", "--sort", "symbol")
    assert {row["symbol"]: (row["samples"], row["total_samples"]) for row in rows} == {
        "main": (0, 3),
        "load": (0, 2),
        "read": (2, 2),
        "draw": (1, 1),
    }
    assert "main;load;read " in sonde.run("flame", "a.pftrace", "--folded").stdout


def stack_sample_trace():
    trace = Trace()
    defaults = {100: {2: {2: "wall", 3: 1, 5: 1000}}}
    interned = {48: {1: 1, 2: 10, 3: 12}, 5: {1: 1, 2: "run"}, 6: {1: 1, 2: 1}, 7: {1: 1, 2: 1}}
    trace.packet({59: defaults, 12: interned}, flags=tb.STATE_CLEARED)
    trace.packet({135: {2: 1, 6: 1, 11: 5}}, 10)
    inline = {1: [{1: "main", 2: "a.py", 3: 4}, {1: "work"}]}
    trace.packet({135: {1: {2: 10}, 3: {2: 3}, 5: inline, 11: 2}}, 20)
    return trace


def test_stack_samples(sonde):
    trace = stack_sample_trace()
    assert ask(sonde, trace, STACKS) == [
        (10, 12, None, "run", 5000),
        (20, 10, 3, "main;work", 2000),
    ]
    assert ask(sonde, trace, "select name, unit from sonde_perf_event") == [("wall", "ns")]


def test_samples_on_another_clock_are_aligned_across_a_suspend(sonde):
    suspended = 30 * 10**9
    trace = Trace()
    sample = {66: {2: 10, 3: 10}}
    trace.packet(sample, 1500, clock=tb.MONOTONIC)
    trace.clock_snapshot({tb.BOOTTIME: 1000, tb.MONOTONIC: 1000})
    trace.clock_snapshot({tb.BOOTTIME: 2000 + suspended, tb.MONOTONIC: 2000})
    trace.packet(sample, 2500, clock=tb.MONOTONIC)
    trace.packet(sample, 2600, clock=tb.REALTIME)
    assert ask(sonde, trace, "select ts from perf_sample") == [(1500,), (2500 + suspended,)]
    assert ask(sonde, trace, "select value from stats where name = 'clock_sync_failure'") == [(1,)]


def test_incremental_state_is_distrusted_after_a_loss(sonde):
    trace = Trace()

    def define(name):
        interned = {5: {1: 1, 2: name}, 6: {1: 1, 2: 1}, 7: {1: 1, 2: 1}}
        trace.packet({12: interned}, flags=tb.STATE_CLEARED)

    def sample(ts, **extra):
        fields = {66: {2: 10, 3: 10, 4: 1}, 42: extra.get("after_loss")}
        trace.packet(fields, ts, flags=tb.NEEDS_STATE)

    define("before")
    sample(40)
    sample(20, after_loss=True)
    define("after")
    sample(30)
    assert [(row[0], row[3]) for row in ask(sonde, trace, STACKS)] == [
        (30, "after"),
        (40, "before"),
    ]


def test_losses_are_counted_with_their_spans(sonde):
    trace = Trace()
    trace.tracing_started(5)
    trace.packet({34: {1: 1, 2: {1: 2, 3: 100}, 6: "no/such_event"}})
    trace.packet({1: {1: 2, 2: {1: 100, 4: {6: 10}}}})
    trace.packet({1: {1: 2, 3: True, 2: {1: 400, 4: {2: 10, 6: 0}}}})
    trace.packet({34: {1: 2, 2: {1: 2, 3: 130}}})
    trace.packet({35: {1: [{}, {3: 9}]}})
    trace.packet({66: {1: 1, 17: 6}}, 200)
    trace.packet({1500: {1: 1}})
    sql = "select name, idx, value from stats where value > 0 and (severity != 'info'"
    sql += " or name = 'packets_unknown') order by name"
    assert ask(sonde, trace, sql) == [
        ("ftrace_cpu_has_data_loss", 2, 1),
        ("ftrace_cpu_overrun_delta", 2, 30),
        ("packets_unknown", 1500, 1),
        ("perf_cpu_lost_records", 1, 6),
        ("traced_buf_chunks_overwritten", 1, 9),
    ]
    sql = "select cpu, start_ts, end_ts from sonde_data_loss"
    assert ask(sonde, trace, sql) == [(2, 100, 400), (None, 5, 100)]
