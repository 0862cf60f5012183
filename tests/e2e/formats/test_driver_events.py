"""Kernel events of GPU, video and other drivers."""

import pytest
from support import damage
from support.trace_builder import BOOTTIME, Trace
from test_perfetto_kernel import ask

MONOTONIC_RAW = 5
SLICES = "select k.name, s.name, ts, dur from slice s join track k on k.id = track_id"
FLOWS = """select a.ts, b.ts from flow
    join slice a on a.id = slice_out join slice b on b.id = slice_in"""


def test_events_without_a_handler_have_named_args(sonde):
    trace = Trace()
    trace.event(100, 40, {1: "fence", 2: -110, 3: 1})
    assert ask(
        sonde,
        trace,
        "select name, key, display_value from ftrace_event join args using (arg_set_id)",
    ) == [
        ("sync_wait", "name", "fence"),
        ("sync_wait", "status", "-110"),
        ("sync_wait", "begin", "1"),
    ]


def ring_trace(is_new):
    """Three jobs. The end of the second is lost, and a stranger's fence is signalled."""
    trace = Trace()
    for job in 1, 2, 3:
        body = {1: "gfx", 5: 9, 6: job} if is_new else {2: 0xF000 + job, 4: job, 6: "gfx"}
        trace.event(100 * job, 593 if is_new else 411, body, tid=10)
        trace.event(100 * job + 10, 594 if is_new else 412, body, tid=20)
    for ts, job in (400, 77), (500, 1), (700, 3):
        trace.event(ts, 592 if is_new else 413, {1: 9, 2: job} if is_new else {1: 0xF000 + job})
    return trace


def test_a_ring_runs_its_jobs_in_turn(sonde):
    for trace in ring_trace(False), ring_trace(True):
        assert ask(sonde, trace, SLICES + " where k.type = 'drm_sched_ring'") == [
            ("sched-gfx", "job", 110, 390),
            ("sched-gfx", "job", 500, 200),
        ]
        assert ask(sonde, trace, FLOWS) == [(100, 110), (200, 500)]
        assert ask(sonde, trace, "select id from gpu_slice") == []


def period_trace():
    trace = Trace()
    trace.clock_snapshot({BOOTTIME: 1000, MONOTONIC_RAW: 400})
    trace.slice(1500, 100, 10, "work")
    trace.event(3000, 488, {1: 1, 2: 10123, 3: 500, 4: 1500, 5: 250})
    trace.event(3100, 488, {1: 1, 2: 10123, 3: 1600, 4: 1550})
    return trace


def test_a_work_period_lies_at_its_own_time(sonde):
    trace = period_trace()
    sql = """select gpu_id, uid, name, ts, dur, thread_dur
        from android_gpu_work_period_track k join slice on track_id = k.id"""
    assert ask(sonde, trace, sql) == [(1, 10123, "%25.00", 1100, 1000, 250)]
    assert ask(sonde, trace, "select ts from slice order by ts") == [(1100,), (1500,)]
    assert ask(sonde, trace, "select ts from slice where ts < 1200") == [(1100,)]
    assert ask(sonde, trace, "select value from stats where name = 'gpu_work_untimed'") == [(1,)]


@pytest.mark.parametrize("planner", ["off", "always"])
def test_queries_put_late_work_periods_in_their_place(sonde, planner):
    """Each of two uids reports its periods long after other slices of their time."""
    trace = Trace()
    trace.clock_snapshot({BOOTTIME: 1000, MONOTONIC_RAW: 1000})
    starts = range(2000, 152_000, 100)
    for ts in starts:
        trace.slice(ts + 10, 50, 10, "work")
        trace.event(ts + 900, 488, {1: 0, 2: 1, 3: ts, 4: ts + 20, 5: 1})
        trace.event(ts + 5000, 488, {1: 0, 2: 2, 3: ts + 40, 4: ts + 70, 5: 1})
    times = sorted(ts + offset for ts in starts for offset in (0, 10, 40))
    views = """create view gpu as select ts, dur from slice where name != 'work';
        create view cpu as select ts, dur from slice where name = 'work';"""
    for query, expected in {
        "select ts from slice order by ts": times,
        "select ts from slice order by ts desc limit 3": times[:-4:-1],
        "select min(ts) from slice": times[:1],
        "select ts from slice where ts between 9000 and 9040 order by 1": [9000, 9010, 9040],
        "select lag(ts, 1, 0) over (order by ts) from slice order by ts": [0, *times[:-1]],
        f"{views} create virtual table j using span_join(gpu, cpu); select sum(dur) from j": [
            30 * len(starts)
        ],
        f"{views} select count() from gpu a join cpu b"
        " on a.ts < b.ts + b.dur and b.ts < a.ts + a.dur": [2 * len(starts)],
    }.items():
        path = sonde.write("periods.pftrace", trace.bytes())
        rows = sonde.json("query", path, query, env={"SONDE_PLANNER": planner})
        assert [value for row in rows for value in row.values()] == expected


def adreno_trace():
    trace = Trace()
    trace.process(10, "game")
    trace.event(900, 534, {1: 3, 2: 42}, tid=10)
    trace.event(1000, 536, {1: 3, 2: 42, 3: 96})
    trace.event(9000, 537, {1: 3, 2: 42, 6: 96 + 24, 7: 96 + 120, 8: 1})
    return trace


def test_adreno_batches_go_by_the_gpus_counter(sonde):
    assert ask(sonde, adreno_trace(), SLICES) == [("GPU game (Ctx=3, Prio=1)", "GPU", 2250, 5000)]


def video_trace():
    trace = Trace()
    trace.event(100, 468, {5: "control", 6: 9, 7: 1, 8: 0x207})
    trace.event(150, 469, {5: "control", 6: 10, 7: 1, 8: 0x1100})
    trace.event(200, 422, {4: 2, 5: 1, 18: 9}, tid=10)
    trace.event(260, 423, {4: 2, 5: 1, 6: 8, 18: 9}, tid=10)
    trace.event(300, 441, {5: 0x100, 6: 7, 7: 4})
    trace.event(310, 439, {1: 4, 2: 0x103})
    trace.event(380, 442, {5: 0x100, 6: 7, 7: 4})
    return trace


def test_virtual_devices_and_video_buffers(sonde):
    assert ask(sonde, video_trace(), SLICES) == [
        ("Virtgpu Control Queue", "SUBMIT_3D", 100, 50),
        (None, "VIDIOC_QBUF minor=1 seq=0 type=9 index=2", 200, 0),
        (None, "VIDIOC_DQBUF minor=1 seq=8 type=9 index=2", 260, 0),
        ("virtio_video stream #4 INPUT", "Resource #7", 300, 80),
        ("virtio_video stream #4 Requests", "STREAM_DRAIN", 310, 0),
    ]
    assert ask(sonde, video_trace(), FLOWS) == [(200, 260)]
    assert ask(sonde, video_trace(), "select value from counters where name like '%Latency'") == [
        (50,)
    ]


def test_contiguous_memory_sums_the_pages_that_moved(sonde):
    trace = Trace()
    for start in 100, 200:
        trace.event(start, 465, {2: 8}, tid=10)
        trace.event(start + 10, 577, {3: 5}, tid=10)
        trace.event(start + 15, 577, {3: 100}, tid=11)
        trace.event(start + 20, 577, {3: 2}, tid=10)
        trace.event(start + 30, 576, {1: "camera", 4: 8}, tid=10)
    sql = """select dur, extract_arg(arg_set_id, 'cma_name') as name,
        extract_arg(arg_set_id, 'cma_nr_migrated') from slice"""
    assert ask(sonde, trace, sql) == [(30, "camera", 7)] * 2


def test_bulk_temperatures_have_their_own_time(sonde):
    trace = Trace()
    trace.event(900, 506, {1: 3, 2: 61, 4: 2, 11: 700})
    trace.event(950, 507, {1: 99, 2: 50})
    assert ask(sonde, trace, "select name, ts, value from counters") == [
        ("GPU Temperature", 700, 61),
        ("Tj-GPU Cooling Device", 700, 2),
    ]


def test_survives_damage(sonde):
    traces = [ring_trace(True), period_trace(), adreno_trace(), video_trace()]
    damage.assert_survives_damage(sonde, b"".join(trace.bytes() for trace in traces))
