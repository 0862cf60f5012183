"""The SQL modules about critical user journeys."""

import pytest
from support.trace_builder import COMPOSITOR_PID, JANK_APP, JANK_NONE, JANK_SF_CPU, Trace

APP, RENDER, GPU, RELEASE, OTHER = 20, 21, 22, 23, 30
SF, ENGINE, SF_GPU = COMPOSITOR_PID, 41, 42
MS = 1_000_000


@pytest.fixture
def trace():
    trace = Trace()
    threads = {RENDER: "RenderThread", GPU: "GPU completion", RELEASE: "HWC release"}
    trace.process(APP, "com.android.systemui", threads=threads)
    trace.process(OTHER, "com.example")
    threads = {ENGINE: "RenderEngine", SF_GPU: "GPU completion"}
    trace.process(SF, "/system/bin/surfaceflinger", threads=threads)
    return trace


def rows(sonde, trace, query):
    return sonde.query(sonde.write("t.pftrace", trace.bytes()), query)


def test_cancelled_journeys_are_left_out(sonde, trace):
    def journey(name, start, dur, *marks):
        trace.marker(start * MS, APP, f"G|{APP}|J<{name}>|J<{name}>|1\n")
        for mark in marks:
            trace.marker(start * MS + 1, APP, f"N|{APP}|J<{name}>|FT#{mark}\n")
        trace.marker((start + dur) * MS, APP, f"H|{APP}|J<{name}>|1\n")

    trace.async_slice(MS, 20 * MS, OTHER, "J<NOT_ANDROIDS>")
    journey("OPEN", 10, 20, "beginVsync#7", "layerId#3", "end#0", "endVsync#9")
    journey("OPEN", 40, 20, "beginVsync#11", "cancel#16")
    journey("BRIEF", 70, 2)
    journey("UNMARKED", 80, 20)
    trace.marker(12 * MS, APP, f"I|{APP}|J<OPEN>#UIThread\n")
    trace.slice(MS, MS, 21, "DrawFrames 7", APP)
    query = """SELECT cuj_name, dur / 1e6, state, tid, layer_id, begin_vsync, end_vsync
               FROM android_jank_cuj LEFT JOIN thread ON utid = ui_thread ORDER BY ts"""
    assert rows(sonde, trace, query) == [
        ("OPEN", 20, "completed", APP, 3, 7, 9),
        ("UNMARKED", 20, None, None, None, None, None),
    ]
    query = "SELECT cuj_id, tid FROM android_jank_cuj_render_thread JOIN thread USING (utid)"
    assert sorted(rows(sonde, trace, query)) == [(1, 21), (4, 21)]


def test_a_journey_counts_only_the_frames_of_its_layer(sonde, trace):
    janks = (JANK_APP, JANK_NONE, JANK_APP, JANK_SF_CPU, JANK_APP)
    for token, jank in enumerate(janks, 1):
        trace.app_frame(token * 20 * MS, 10 * MS, APP, token, jank, layer="Shade#3")
        trace.app_frame(token * 20 * MS, 10 * MS, APP, token, JANK_APP, layer="Bar#13")
        trace.slice(token * 20 * MS + 1, 5 * MS - 1, APP, f"Choreographer#doFrame {token}")
    trace.async_slice(30 * MS, 80 * MS, APP, "J<OPEN>")
    trace.async_slice(200 * MS, 10 * MS, APP, "J<OPEN>")
    for mark in ("beginVsync#2", "layerId#3", "end#0", "endVsync#4"):
        trace.marker(31 * MS, APP, f"N|{APP}|J<OPEN>|FT#{mark}\n")
    trace.marker(31 * MS, APP, f"I|{APP}|J<OPEN>#UIThread\n")
    trace.slice(202 * MS, MS, APP, "Choreographer#doFrame 9")
    trace.marker(201 * MS, APP, f"N|{APP}|J<OPEN>|FT#cancel#16\n")
    query = """SELECT state, total_frames, missed_app_frames, missed_sf_frames, layer_name,
                 ts / 1e6, dur / 1e6 FROM android_jank_cuj_slice_summary ORDER BY ts"""
    assert rows(sonde, trace, query) == [
        ("completed", 3, 1, 1, "Shade#3", 40, 45),
        ("canceled", None, None, None, None, 200, 10),
    ]


def test_another_apps_frames_are_not_the_journeys(sonde, trace):
    trace.async_slice(10 * MS, 50 * MS, APP, "J<OPEN>")
    trace.slice(20 * MS, 5 * MS, APP, "Choreographer#doFrame 7")
    trace.app_frame(20 * MS, 10 * MS, APP, 7)
    trace.app_frame(20 * MS, 30 * MS, OTHER, 7, JANK_APP)
    query = "SELECT total_frames, missed_app_frames, layer_name FROM android_jank_cuj_slice_summary"
    assert rows(sonde, trace, query) == [(1, 0, None)]


@pytest.fixture
def journey(trace):
    """Of three frames, due at 10, 30 and 50 ms, it marks the last two. The second runs long."""

    def work(at, dur, tid, name, pid=APP):
        trace.slice(at * MS, dur * MS, tid, name, pid)

    for token, due, at, ui in ((6, 10, 11, 4), (7, 30, 31, 22), (8, 50, 54, 4)):
        drawn = at + ui
        trace.app_frame(due * MS, (drawn + 4 - due) * MS, APP, token, display_token=100 + token)
        work(at, ui, APP, f"Choreographer#doFrame {token}")
        work(drawn - 2, 1, APP, "postAndWait")
        work(drawn - 1, 4, RENDER, f"DrawFrames {token}")
        work(drawn, 0, RENDER, f"Trace HWC release fence {token + 10}")
        work(drawn + 1, 0, RENDER, f"Trace GPU completion fence {token + 20}")
        work(drawn, 1, RELEASE, f"waiting for HWC release {token + 10}")
        work(drawn + 2, 2, GPU, f"waiting for GPU completion {token + 20}")
        shown = due + 40
        trace.display_frame(shown * MS, 9 * MS, 100 + token)
        trace.expected_display_frame(shown * MS, 9 * MS, 100 + token)
        work(shown + 1, 1, SF, f"commit {100 + token}", SF)
        work(shown + 3, 6, SF, f"composite {100 + token}", SF)
        work(shown + 4, 4, SF, "composeSurfaces", SF)
        work(shown + 5, 0, SF, f"Trace GPU completion fence {token + 20}", SF)
        work(shown + 5, 2, ENGINE, "REThreaded::drawLayers", SF)
        work(shown + 6, 3, SF_GPU, f"waiting for GPU completion {token + 20}", SF)
    trace.async_slice(12 * MS, 60 * MS, APP, "J<OPEN>")
    for mark in ("beginVsync#7", "end#0", "endVsync#8"):
        trace.marker(13 * MS, APP, f"N|{APP}|J<OPEN>|FT#{mark}\n")
    trace.marker(20 * MS, APP, f"I|{APP}|J<OPEN>#UIThread\n")
    return trace


SPANS = {
    "android_sysui_jank_cujs": [(30, 58)],
    "_android_jank_cuj_boundary": [(30, 62)],
    "_android_jank_cuj_frame": [(30, 57), (53, 62)],
    "_android_jank_cuj_main_thread_frame_boundary": [(30, 53), (53, 58)],
    "_android_jank_cuj_render_thread_frame_boundary": [(51, 56), (56, 61)],
    "_android_jank_cuj_render_thread_cuj_boundary": [(51, 61)],
    "_android_jank_cuj_sf_boundary": [(70, 99)],
    "_android_jank_cuj_sf_render_engine_frame_boundary": [(74, 77), (94, 97)],
    "_android_jank_cuj_do_frame_slice": [(31, 53), (54, 58)],
    "_android_jank_cuj_hwc_release_slice": [(53, 54), (58, 59)],
    "_android_jank_cuj_gpu_completion_slice": [(55, 57), (60, 62)],
    "_android_jank_cuj_sf_gpu_completion_slice": [(76, 79), (96, 99)],
    "_android_jank_cuj_main_thread_slice": [(31, 53), (51, 52), (54, 58), (56, 57)],
    "_android_jank_cuj_render_thread_slice": [(52, 56), (57, 61)],
    "_android_jank_cuj_slice WHERE thread_name = 'HWC release'": [(53, 54), (58, 59)],
    "_android_jank_cuj_sf_slice WHERE thread_name = 'RenderEngine'": [(75, 77), (95, 97)],
    "_android_jank_cuj_sf_main_thread_slice WHERE name GLOB 'commit*'": [(71, 72), (91, 92)],
    "_android_jank_cuj_sf_render_engine_slice": [(75, 77), (95, 97)],
}


@pytest.mark.parametrize("table", SPANS)
def test_the_parts_of_a_journey(sonde, journey, table):
    query = f"SELECT ts / 1e6, ts_end / 1e6 FROM {table} ORDER BY ts"
    assert rows(sonde, journey, query) == SPANS[table]


def test_each_journey_has_the_counters_that_follow_it(sonde, trace):
    for start, frames in ((10, 5), (40, None), (70, 9)):
        trace.async_slice(start * MS, 20 * MS, APP, "J<OPEN>")
        if frames:
            trace.counter((start + 22) * MS, APP, "J<OPEN>#totalFrames", frames)
            trace.counter((start + 22) * MS, APP, "J<OPEN>#maxFrameTimeMillis", 30)
    trace.marker(93 * MS, APP, f"N|{APP}|J<OPEN>|FT#MissedSFCallback#7\n")
    query = """SELECT total_frames, frame_dur_max, sf_callback_missed_frames,
                 hwui_callback_missed_frames
               FROM _android_jank_cuj_counter_metrics ORDER BY cuj_id"""
    expected = [(5, 30 * MS, 0, 0), (None, None, 0, 0), (9, 30 * MS, 1, 0)]
    assert rows(sonde, trace, query) == expected
