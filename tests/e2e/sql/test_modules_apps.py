"""The SQL modules about services, user journeys, an app's own launch and names."""

import pytest
from support import phone as phones
from support.phone import Phone
from support.trace_builder import JANK_APP, JANK_NONE, JANK_SF_CPU, Trace

APP, SERVER, SERVICE = 20, 500, 30
MS = 1_000_000


@pytest.fixture
def trace():
    trace = Trace()
    trace.process(APP, "app", threads={21: "RenderThread"})
    trace.process(SERVER, "system_server")
    trace.process(SERVICE, "service", threads={31: "binder:30_1"})
    return trace


def rows(sonde, trace, query):
    return sonde.query(sonde.write("t.pftrace", trace.bytes()), query)


def test_a_binding_joins_the_client_to_the_service(sonde, trace):
    trace.binder_call(100, 100, APP, SERVER, SERVER)
    trace.marker(120, SERVER, f"I|{SERVER}|requestServiceBinding=Intent {{ act=go }}. bindSeq=9\n")
    trace.event(130, 50, {1: 77, 3: SERVICE, 5: 0, 6: 1, 7: 0x11}, SERVER)
    trace.event(140, 51, {1: 77}, 31)
    data = "token=Proxy@1 intent=Intent { act=go cmp=service/.Main } bindSeq="
    trace.slice(300, 50, SERVICE, f"serviceBind: BindServiceData{{{data}9}}")
    trace.slice(400, 50, SERVICE, f"serviceBind: BindServiceData{{{data}90}}")
    query = """SELECT client_process, client_ts, server_process, server_tid, server_ts, token, act,
                 cmp, flg, bind_seq FROM android_service_bindings"""
    assert rows(sonde, trace, query) == [
        ("app", 100, "service", 31, 300, "Proxy@1", "go", "service/.Main", None, 9)
    ]


def test_cancelled_journeys_are_left_out(sonde, trace):
    def journey(name, start, dur, *marks):
        trace.marker(start * MS, APP, f"G|{APP}|J<{name}>|J<{name}>|1\n")
        for mark in marks:
            trace.marker(start * MS + 1, APP, f"N|{APP}|J<{name}>|FT#{mark}\n")
        trace.marker((start + dur) * MS, APP, f"H|{APP}|J<{name}>|1\n")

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


def test_another_process_s_frame_does_not_end_a_launch(sonde, trace):
    trace.slice(100, 200, APP, "bindApplication")
    trace.slice(150, 10, SERVER, "Choreographer#doFrame 1")
    trace.slice(400, 50, APP, "Choreographer#doFrame 2")
    query = "SELECT * FROM android_profiling_manager_cold_startup ORDER BY name"
    assert rows(sonde, trace, query) == [
        (100, "app_startup_ttff", 350, "TTFF"),
        (100, "app_startup_tti", None, "TTI"),
    ]


NAMES = {
    "slice": {
        "Choreographer#doFrame 4711": "Choreographer#doFrame",
        "LoadApkAssets(/a.apk)": "LoadApkAssets <...>",
        "LoadApkAssetsFd(7)": "LoadApkAssetsFd <...>",
        "Lock contention on the pool (owner tid: 9)": "Lock contention on the pool <...>",
        "drawLayer [Card] 5.0 x 5.0": "drawLayer [Card]",
        "Transaction (sync, 31)": "Transaction (sync, <...>)",
        "android.os.Handler: com.mail.Inbox$2": "Handler: com.mail.Inbox",
        "com.mail.Inbox$Queue: #12": "Handler: com.mail.Inbox",
        "decode 1 of 250 at 0x7f3a, id=a9f7": "decode 1 of <num> at 0x<num>, id=<num>",
        "face added to h264": "face added to h264",
    },
    "thread": {
        "binder:30_1": "binder",
        "pool-2-thread-7": "pool",
        "kworker/u8:1": "kworker",
        "irq/12": "irq/12",
        "RenderThread": "RenderThread",
    },
}


@pytest.mark.parametrize("kind", NAMES)
def test_standard_names(sonde, trace, kind):
    trace.slice(1, 1, APP, "any")
    calls = ", ".join(f"android_standardize_{kind}_name('{name}')" for name in NAMES[kind])
    query = f"SELECT {calls}, android_standardize_{kind}_name(NULL)"
    assert rows(sonde, trace, query) == [(*NAMES[kind].values(), None)]


def test_a_journey_is_cut_to_its_own_frames(sonde):
    phone = Phone()
    for at, token in ((10, 6), (30, 7), (50, 8), (70, 9)):
        phone.frame(at, token, ui=4)
    track = f"{phones.APP}|J<OPEN>"
    phone.trace.marker(phones.ns(12), phones.APP, f"G|{track}|J<OPEN>|1\n")
    for mark in ("beginVsync#7", "end#0", "endVsync#8"):
        phone.trace.marker(phones.ns(13), phones.APP, f"N|{track}|FT#{mark}\n")
    phone.trace.marker(phones.ns(75), phones.APP, f"H|{track}|1\n")
    query = "SELECT cuj_name, ts, round(dur / 1e6) FROM android_sysui_jank_cujs"
    assert sonde.query(phone.save(sonde), query) == [("OPEN", phones.ns(30), 24)]


def test_how_each_wait_ended(sonde, trace):
    for start, mark in ((100, "cancel"), (200, None), (300, "timeout")):
        trace.async_slice(start, 50, APP, "L<UNLOCK>")
        if mark:
            trace.marker(start + 10, APP, f"N|{APP}|L<UNLOCK>|{mark}\n")
    assert rows(sonde, trace, "SELECT cuj_id, cuj_name, state FROM android_sysui_latency_cujs") == [
        (1, "UNLOCK", "canceled"),
        (2, "UNLOCK", "completed"),
        (3, "UNLOCK", "timeout"),
    ]


def test_broadcasts(sonde, trace):
    track = f"{SERVER}|BroadcastQueue.mRunning[2]"
    trace.marker(100, SERVER, f"G|{track}|f0a {APP}:app:sync/u0a93 running|0\n")
    trace.marker(110, SERVER, f"G|{track}|3df android.intent.action.TIME_TICK/u0 scheduled|0\n")
    for ts in (140, 150):
        trace.marker(ts, SERVER, f"H|{track}|0\n")
    query = """INCLUDE PERFETTO MODULE android.broadcasts;
               SELECT record_id, intent_action, process_name, name, process_queue_id, queue_id, dur
               FROM _android_broadcasts_minsdk_u JOIN process USING (upid)"""
    assert rows(sonde, trace, query) == [
        ("3df", "android.intent.action.TIME_TICK", "app:sync", "app", "f0a", 2, 30)
    ]


def test_package_lookup(sonde, trace):
    trace.package("com.android.providers.mail", 10050)
    trace.package("com.mail", 10050)
    trace.package("com.android.settings", 1000)
    names = {
        10050: "com.mail",
        1010050: "com.mail",
        1000: "AID_SYSTEM_USER",
        1041: "AID_AUDIOSERVER",
        2000: "AID_SHELL",
        99001: "ISOLATED_UID",
        10051: "uid=10051",
        "NULL": None,
    }
    query = "SELECT " + ", ".join(f"android_package_lookup({uid})" for uid in names)
    assert rows(sonde, trace, query) == [tuple(names.values())]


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
    trace.marker(201 * MS, APP, f"N|{APP}|J<OPEN>|FT#cancel#16\n")
    query = """SELECT state, total_frames, missed_app_frames, missed_sf_frames, layer_name,
                 ts / 1e6, dur / 1e6 FROM android_jank_cuj_slice_summary ORDER BY ts"""
    assert rows(sonde, trace, query) == [
        ("completed", 3, 1, 1, "Shade#3", 40, 45),
        ("canceled", None, None, None, None, 200, 10),
    ]
