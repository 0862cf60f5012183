"""The SQL modules about services, waits, an app's own launch and names."""

import pytest
from support.trace_builder import Trace

APP, SERVER, SERVICE = 20, 500, 30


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


def test_the_system_binds_services_too(sonde, trace):
    trace.marker(120, SERVER, f"I|{SERVER}|requestServiceBinding=Intent {{ act=go }}. bindSeq=9\n")
    trace.event(130, 50, {1: 77, 3: SERVICE, 5: 0, 6: 1, 7: 0x11}, SERVER)
    trace.event(140, 51, {1: 77}, 31)
    trace.slice(300, 50, SERVICE, "serviceBind: BindServiceData{token=Proxy@1 bindSeq=9}")
    query = "SELECT client_process, client_ts, server_process FROM android_service_bindings"
    assert rows(sonde, trace, query) == [("system_server", 130, "service")]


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
        "face added to h264": "face added to h<num>",
    },
    "thread": {
        "binder:30_1": "binder",
        "pool-2-thread-7": "pool",
        "kworker/u8:1": "kworker",
        "irq/12": "irq/<num>",
        "Worker7": "Worker<num>",
        "RenderThread": "RenderThread",
    },
}


@pytest.mark.parametrize("kind", NAMES)
def test_standard_names(sonde, trace, kind):
    trace.slice(1, 1, APP, "any")
    calls = ", ".join(f"android_standardize_{kind}_name('{name}')" for name in NAMES[kind])
    query = f"SELECT {calls}, android_standardize_{kind}_name(NULL)"
    assert rows(sonde, trace, query) == [(*NAMES[kind].values(), None)]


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
