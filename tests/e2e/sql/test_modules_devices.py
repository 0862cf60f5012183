"""The SQL modules about blocking calls, Pixel phones, cars, and every counter of a process."""

import pytest
from support.trace_builder import Trace

APP, SERVER = 20, 30


@pytest.fixture
def trace():
    """A recording from 10 to 1000."""
    trace = Trace()
    trace.process(APP, "com.google.android.GoogleCamera", uid=1_010_123, ts=10)
    trace.process(SERVER, "/system/bin/cameraserver", ts=10)
    trace.slice(10, 990, SERVER, "all")
    return trace


def rows(sonde, trace, query):
    return sonde.query(sonde.write("t.pftrace", trace.bytes()), query)


def test_blocking_calls(sonde, trace):
    names = [
        "measure",
        "measure twice",
        "drawLayer [Card]",
        "android.os.Handler: com.example.Shop$1",
        "android.os.Handler: android.view.Choreographer$FrameHandler",
    ]
    for at, name in enumerate(names, 1):
        trace.slice(100 * at, 50, APP, name)
    query = (
        "SELECT ts, ts_end, name = 'drawLayer' FROM _android_critical_blocking_calls ORDER BY 1, 3"
    )
    assert rows(sonde, trace, query) == [(100, 150, 0), (300, 350, 0), (300, 350, 1), (400, 450, 0)]


def test_a_wait_among_the_journeys_has_the_main_thread(sonde, trace):
    trace.async_slice(100, 300, APP, "L<UNLOCK>")
    query = """SELECT j.id, cuj_name, cuj_type, dur, tid
               FROM android_jank_latency_cujs j JOIN thread t ON t.id = j.ui_thread"""
    assert rows(sonde, trace, query) == [(1, "UNLOCK", "latency", 300, APP)]


def test_blocking_calls_are_cut_to_a_journey(sonde, trace):
    trace.process(40, "launcher", threads={41: "RenderThread", 42: "worker"})
    trace.async_slice(100, 300, 40, "L<OPEN>")
    for ts, tid, name in ((80, 40, "layout"), (390, 41, "queueBuffer"), (200, 42, "inflate")):
        trace.slice(ts, 50, tid, name, pid=40)
    query = "SELECT name, ts, dur, cuj_name FROM android_cuj_blocking_calls ORDER BY ts"
    expected = [("layout", 100, 30, "OPEN"), ("queueBuffer", 390, 10, "OPEN")]
    assert rows(sonde, trace, query) == expected


@pytest.mark.parametrize(
    "name, standard",
    [
        ("app alarm in 1200us; VSYNC in 16ms", "app alarm in <...>; vsync in <...>"),
        ("present for 77 vsyncIn 3.1ms", "present for vsync in <...>"),
        ("beginFrame 9 vsyncIn 3.1ms in", "beginFrame <...>"),
        ("next vsync in 3ms", "vsync in <...>"),
        ("FT#layerId#12", "FT#layerId#<num>"),
        ("FT#endVsync#12", "FT#FrameTrackerEvent"),
        ("Decoding 540x360 for u0a23", "Decoding <num>x<num> for u<num>"),
        ("200 Alarm:tag", "Alarm: <...>"),
        ("Wakelock(epolld1234:input)", "Wakelock(epolld<...>:input)"),
        ("TX - SurfaceView[game](BLAST)#31", "SurfaceView[game](BLAST)"),
    ],
)
def test_standard_names_of_the_system(sonde, trace, name, standard):
    assert rows(sonde, trace, f"SELECT android_standardize_slice_name('{name}')") == [(standard,)]


def test_counters_of_processes(sonde, trace):
    for ts, size in ((100, 4096), (300, 8192)):
        trace.counter(ts, APP, "mem.dmabuf_rss", size)
    query = "SELECT ts, dur, value FROM _all_counters_per_process"
    assert rows(sonde, trace, query) == [(100, 200, 4096), (300, 701, 8192)]
    query = "SELECT ts, dur, dmabuf_rss FROM _dmabuf_spans ORDER BY ts"
    assert rows(sonde, trace, query) == [(100, 200, 4096), (300, 700, 8192)]


def test_camera(sonde, trace):
    trace.slice(100, 50, APP, "cam2_lens_fix:out (frame 17)")
    for ts, pid, kb in ((100, APP, 1), (200, SERVER, 2), (400, APP, 4)):
        trace.process_memory(ts, pid, anon_kb=kb)
    query = "SELECT cam_id, node, port_group, frame_number FROM pixel_camera_frames"
    assert rows(sonde, trace, query) == [(2, "lens_fix", "out", 17)]
    query = "SELECT ts, dur, gca_rss, cameraserver_rss, rss_and_dma FROM pixel_camera_memory_span"
    assert rows(sonde, trace, query) == [
        (100, 100, 1024, 0, 1024),
        (200, 200, 1024, 2048, 3072),
        (400, 601, 4096, 2048, 6144),
    ]


def test_touch(sonde, trace):
    trace.slice(100, 10, 5, "IRQ (touch)")
    trace.counter(105, 5, "gti_th_irq_index", 3)
    trace.slice(120, 50, 6, "gti_irq_thread_fn: IRQ_IDX=3.")
    trace.slice(130, 5, 6, "goog_offload_populate_frame: IN_TS=99.")
    for ts, touch in ((200, 99), (300, 250)):
        trace.slice(ts, 30, 7, f"algo->processFrame: IN_TS={touch}.")
    trace.counter(210, 7, "Resample latency offset", 8)
    query = """SELECT in_ts, ts_pixel_touch_th, ts_pixel_touch_bh, ts_pixel_touch,
                 resample_latency_offset FROM pixel_touch_events"""
    assert rows(sonde, trace, query) == [(99, 100, 120, 200, 8), (250, None, None, 300, 0)]


def test_a_switch_of_users(sonde, trace):
    trace.slice(20, 5, SERVER, "UserController.startUser-10-fg")
    trace.slice(100, 5, SERVER, "UserController.startUser-100-fg")
    trace.slice(500, 100, SERVER, "finishUserStopped-10-[stopUser]")
    trace.switch(200, 0, APP)
    trace.switch(260, 0, 0)
    for ts, kb in ((150, 1000), (250, 3000), (350, 2000), (700, 9000)):
        trace.process_memory(ts, APP, rss_kb=kb)
    query = """SELECT event_start_user_id, duration, total_cpu_time, total_memory_usage_kb
               FROM android_auto_multiuser_timing_with_previous_user_resource_usage"""
    assert rows(sonde, trace, query) == [("100", 500, 60, 2048)]


def test_mali_power(sonde, trace):
    for ts, state in ((100, 2), (400, 0)):
        trace.event(ts, 548, {1: 5, 2: 1, 3: state})
    query = "SELECT * FROM android_mali_gpu_power_state"
    assert rows(sonde, trace, query) == [(100, 300, 2), (400, 600, 0)]


def test_which_display_frame_showed_a_frame(sonde):
    trace = Trace()
    trace.app_frame(100, 50, APP, token=7, display_token=9)
    for token in (8, 9):
        trace.display_frame(20 * token, 10, token)
    query = "SELECT app_vsync, sf_vsync FROM android_app_to_sf_frame_timeline_match"
    assert rows(sonde, trace, query) == [(7, 9)]


def test_detailed_buckets(sonde, trace):
    query = """SELECT android_oom_adj_score_to_detailed_bucket_name(column1, column2)
               FROM (VALUES (-900, 1), (-899, 1), (51, 10001), (51, NULL), (224, 1), (1001, 1))"""
    expected = "system unknown_native unknown_app unknown perceptible_app cached_app_lmk_first"
    assert [name for name, in rows(sonde, trace, query)] == expected.split()


def test_flat_slices(sonde, trace):
    for ts, dur, name in ((100, 300, "a"), (150, 100, "b"), (200, 50, "c"), (500, 200, "d")):
        trace.slice(ts, dur, APP, name)
    query = "SELECT ts, dur, name FROM experimental_flat_slice(50, 600) WHERE dur > 0 ORDER BY ts"
    pieces = [(100, 50, "a"), (150, 50, "b"), (200, 50, "c"), (250, 150, "a")]
    assert rows(sonde, trace, query) == [(50, 50, None), *pieces, (400, 100, None), (500, 100, "d")]
    assert rows(sonde, trace, query.replace("50", "120")) == [(120, 380, None), (500, 100, "d")]
    query = """SELECT f.ts, f.dur, f.name FROM _slice_flattened f
               JOIN slice root ON root.id = f.root_id WHERE root.name = 'a' ORDER BY 1"""
    assert rows(sonde, trace, query) == pieces
    query = """SELECT (SELECT group_concat(name) FROM _slice_ancestor_and_self(s.id)) AS up,
                 (SELECT group_concat(name) FROM _slice_descendant_and_self(s.id)) AS down
               FROM slice s WHERE name = 'b'"""
    assert rows(sonde, trace, query) == [("b,a", "b,c")]
