"""The SQL modules about apps: launches, frames, binder, locks, collections and input."""

import pytest
from support.phone import (
    APP,
    GC,
    HOG,
    PACKAGE,
    RENDER,
    SERVER,
    SERVER_THREAD,
    WORKER,
    Phone,
    busy,
    calling,
    monitor,
    ns,
    reading_disk,
    span,
    waiting,
)
from support.trace_builder import BOOTTIME, MONOTONIC

DISPATCHER = 202
CHANNEL = "1a2b com.example.app/.Main"


def instant(phone, at, name, tid=SERVER, pid=SERVER):
    phone.trace.marker(ns(at), tid, f"I|{pid}|{name}\n")


def plain_frame(phone, at):
    """As before Android 12: no vsync id and no timeline."""
    phone.slice(APP, at, 4, "Choreographer#doFrame")
    phone.slice(RENDER, at + 4, 3, "DrawFrame")


def test_each_type_of_launch_and_its_time_to_display(sonde):
    phone = Phone()
    for number, kind in enumerate(("cold", "warm", "hot"), 1):
        phone.launch(1000 * number, 100 * number, kind, number)
    phone.slice(APP, 1300, 1, f"reportFullyDrawn() for {PACKAGE}")
    phone.frame(1310, 77)
    path = phone.save(sonde)
    assert sonde.query(path, "SELECT * FROM android_startups") == [
        (n, ns(1000 * n), ns(1100 * n + 1), span(100 * n + 1), PACKAGE, kind)
        for n, kind in enumerate(("cold", "warm", "hot"), 1)
    ]
    assert sonde.query(
        path,
        "SELECT time_to_initial_display, time_to_full_display, ttid_frame_id, ttfd_frame_id, pid "
        "FROM android_startup_time_to_display JOIN process USING (upid) ORDER BY startup_id",
    ) == [
        (span(100) - 3, span(317) - 3, 5001, 77, APP),
        (span(200) - 3, None, 5002, None, APP),
        (span(300) - 3, None, 5003, None, APP),
    ]


def test_a_frame_under_way_counts_for_full_display_but_not_for_the_first(sonde):
    phone = Phone()
    phone.frame(-2, 7)
    phone.launch(0, 100, "hot", init=lambda *_: None)
    phone.slice(APP, 98, 1, f"reportFullyDrawn() for {PACKAGE}")
    phone.frame(500, 8)
    query = "SELECT ttid_frame_id, ttfd_frame_id FROM android_startup_time_to_display"
    assert sonde.query(phone.save(sonde), query) == [(5001, 5001)]


@pytest.mark.parametrize(
    "steps, in_sql, explained",
    [
        (["bindApplication", "activityStart", "activityResume"], "cold", "cold"),
        (["activityStart", "activityResume"], "warm", "warm"),
        (["activityResume"], "hot", "hot"),
        (["bindApplication", "activityStart"], None, "cold"),
    ],
)
def test_an_old_launch_gets_its_type_from_its_steps(sonde, steps, in_sql, explained):
    phone = Phone(api=25)
    phone.trace.async_slice(ns(0), span(2000), SERVER, f"launching: {PACKAGE}")
    for i, step in enumerate(steps):
        busy(APP, step)(phone, 10 + 100 * i, 90)
    plain_frame(phone, 1990)
    path = phone.save(sonde)
    assert sonde.query(path, "SELECT startup_type FROM android_startups") == [(in_sql,)]
    [(title,)] = sonde.query(path, "SELECT title FROM sonde_finding WHERE kind = 'slow_start'")
    assert explained in title.lower()


def test_a_launch_on_android_10_starts_at_its_intent_and_must_finish(sonde):
    phone = Phone(api=30)
    for at in (0, 1000):
        phone.slice(SERVER, at, 1, "MetricsLogger:launchObserverNotifyIntentStarted")
        phone.trace.async_slice(ns(at + 10), span(90), SERVER, f"launching: {PACKAGE}")
    phone.slice(SERVER, 101, 1, "MetricsLogger:launchObserverNotifyActivityLaunchFinished")
    assert sonde.query(phone.save(sonde), "SELECT ts, dur FROM android_startups") == [
        (ns(0), span(100))
    ]


def test_the_slices_of_a_launch(sonde):
    phone = Phone()
    phone.launch(0, 100, "cold", init=calling("IThing::get"))
    phone.slice(WORKER, 10, 2, "Lcom/example/Early;")
    phone.slice(APP, 0.2, 0.5, "Lcom/example/Main;")
    phone.slice(WORKER, 500, 2, "Lcom/example/Late;")
    path = phone.save(sonde)
    assert sonde.query(
        path, "SELECT slice_name, tid FROM android_class_loading_for_startup ORDER BY slice_ts"
    ) == [("Lcom/example/Main;", APP), ("Lcom/example/Early;", WORKER)]
    assert sonde.query(
        path,
        "SELECT android_sum_dur_for_startup_and_slice(1, 'L*'), "
        "android_sum_dur_on_main_thread_for_startup_and_slice(1, 'L*'), "
        "(SELECT count(*) FROM android_startup_threads), "
        "(SELECT process FROM android_binder_transaction_slices_for_startup(1, 1e6)), "
        "(SELECT count(*) FROM android_binder_transaction_slices_for_startup(1, 1e9))",
    ) == [(span(2.5) - 6, span(0.5) - 3, 4, "system_server", 0)]


def test_the_reasons_of_a_launch_cover_it(sonde):
    phone = Phone()
    phone.launch(0, 100, "cold", init=reading_disk(APP))
    phone.run(APP, 200, 1)
    rows = sonde.query(
        phone.save(sonde),
        "SELECT reason, sum(dur) FROM android_startup_opinionated_breakdown GROUP BY 1",
    )
    assert sum(dur for _, dur in rows) == span(101)
    assert dict(rows)["io"] == pytest.approx(span(79.8), abs=10)
    assert dict(rows)["bind_application"] == pytest.approx(span(0.2), abs=10)
    assert dict(rows)["activity_resume"] == span(11.998) - 3


def test_a_process_start_names_its_first_component(sonde):
    phone = Phone()
    phone.slice(SERVER, 0, 5, f"Start proc: {PACKAGE}")
    phone.slice(APP, 20, 30, "bindApplication")
    phone.slice(APP, 60, 10, "performCreate:com.example.Main")
    phone.slice(APP, 80, 10, "broadcastReceiveComp: later")
    phone.slice(SERVER, 100, 5, "Start proc: hog")
    phone.slice(HOG, 120, 30, "bindApplication")
    assert sonde.query(
        phone.save(sonde), "SELECT pid, reason, intent, total_dur FROM android_app_process_starts"
    ) == [
        (APP, "activity", "com.example.Main", span(70) - 3),
        (HOG, "provider", None, span(50) - 3),
    ]


def test_frames_with_a_timeline(sonde):
    phone = Phone()
    phone.frame(0, 10)
    phone.frame(100, 11, ui=60)
    phone.trace.app_frame(ns(100), span(70), APP, 11, layer="Popup#7")
    phone.slice(APP, 200, 1, "Choreographer#doFrame 12")
    path = phone.save(sonde)
    assert sonde.query(
        path, "SELECT frame_id, ts, dur, actual_frame_timeline_count FROM android_frames"
    ) == [(10, ns(0), span(8), 1), (11, ns(100), span(70), 2)]
    assert sonde.query(
        path, "SELECT frame_id, layer_id, dur FROM android_frames_layers ORDER BY 1, 2"
    ) == [(10, 0, span(8)), (11, 0, span(64)), (11, 7, span(70))]
    assert sonde.query(
        path,
        "SELECT (SELECT count(*) FROM android_frames_choreographer_do_frame), "
        "(SELECT sum(frame_id) FROM android_frames_draw_frame), "
        f"(SELECT frame_id FROM android_first_frame_after({ns(0)}))",
    ) == [(3, 21, 11)]
    assert sonde.query(path, "SELECT * FROM android_frame_stats") == [
        (10, span(-8), span(7) - 6, span(4) - 3, None, None, None, None),
        (11, span(48), span(63) - 6, span(60) - 3, 1, 1, 1, None),
    ]
    assert sonde.query(
        path,
        "SELECT frame_id, overrun, ui_time, app_vsync_delay FROM android_frames_overrun "
        "JOIN android_frames_ui_time USING (frame_id) "
        "JOIN android_app_vsync_delay_per_frame USING (frame_id) ORDER BY 1",
    ) == [(10, span(-8), span(4) - 3, 0), (11, span(48), span(60) - 3, 0)]


def test_a_frame_never_borrows_the_deadline_of_another_app(sonde):
    phone = Phone()
    phone.frame(0, 10, ui=60)
    phone.slice(HOG, 0, 1, "Choreographer#doFrame 10")
    assert sonde.query(phone.save(sonde), "SELECT ui_time FROM android_frame_stats") == [
        (span(60) - 3,)
    ]


def test_frames_without_vsync_ids_are_counted(sonde):
    phone = Phone(api=28)
    plain_frame(phone, 0)
    phone.slice(APP, 16, 4, "Choreographer#doFrame")
    plain_frame(phone, 32)
    assert sonde.query(phone.save(sonde), "SELECT frame_id, ts, dur FROM android_frames") == [
        (1, ns(0), span(7) - 3),
        (2, ns(32), span(7) - 3),
    ]


@pytest.mark.parametrize(
    "jank, verdicts",
    [
        ("None", (0, 0, 0)),
        ("Buffer Stuffing, App Deadline Missed", (1, 0, 1)),
        ("SurfaceFlinger GPU Deadline Missed", (0, 1, 1)),
        ("Dropped Frame", (0, 0, 1)),
    ],
)
def test_jank_types(sonde, jank, verdicts):
    calls = (
        f"android_is_{kind}_type('{jank}')" for kind in ("app_jank", "sf_jank", "missed_frame")
    )
    assert sonde.query(Phone().save(sonde), "SELECT " + ", ".join(calls)) == [verdicts]


def one_way_call(phone, at, number):
    phone.trace.event(ns(at), 50, {1: number, 3: SERVER, 5: 0, 6: 1, 7: 0x11}, WORKER)
    phone.trace.event(ns(at + 1), 51, {1: number}, SERVER_THREAD)


def test_binder_calls(sonde):
    phone = Phone()
    phone.trace.package(PACKAGE, 10100, debuggable=True, version=42)
    phone.trace.clock_snapshot({BOOTTIME: ns(-5), MONOTONIC: 0})
    phone.trace.clock_snapshot({BOOTTIME: ns(25), MONOTONIC: span(26)})
    phone.trace.event(ns(5), 326, {2: 200, 3: APP})
    one_way_call(phone, 0, 9001)
    phone.slice(SERVER_THREAD, 1.5, 1, "AIDL::java::IThing::tell::server")
    one_way_call(phone, 10, 9002)
    calling("IThing::get")(phone, 20, 10)
    phone.trace.event(ns(40), 50, {1: 9003, 3: SERVER, 5: 0, 6: 1, 7: 0x10}, APP)
    phone.trace.event(ns(41), 51, {1: 9003}, SERVER_THREAD)
    path = phone.save(sonde)
    assert sonde.query(
        path,
        "SELECT is_sync, interface, method_name, client_tid, server_tid, is_main_thread, "
        "client_dur, client_monotonic_dur, client_oom_score, client_package_version_code "
        "FROM android_binder_txns",
    ) == [
        (0, "IThing", "tell", WORKER, SERVER_THREAD, 0, 0, 0, None, 42),
        (0, None, None, WORKER, SERVER_THREAD, 0, 0, 0, 200, 42),
        (1, "IThing", "get", APP, SERVER_THREAD, 1, span(9.9), span(5.9), 200, 42),
    ]
    assert sonde.query(
        path,
        "SELECT thread_state_type, sum(thread_state_dur) "
        "FROM android_sync_binder_thread_state_by_txn WHERE thread_state = 'Running' GROUP BY 1",
    ) == [("binder_reply", span(9.78) - 2), ("binder_txn", span(0.1) - 2)]
    assert sonde.query(
        path,
        "SELECT event_count FROM android_binder_metrics_by_process "
        f"WHERE pid = {APP} AND slice_name = 'binder transaction async'",
    ) == [(2,)]


@pytest.mark.parametrize(
    "serve, reason",
    [
        (reading_disk(SERVER_THREAD), "io"),
        (waiting(SERVER_THREAD, monitor()), "monitor_contention"),
        (waiting(SERVER_THREAD, "Lock contention on thread list lock"), "art_lock_contention"),
        (waiting(SERVER_THREAD, "poll"), "S"),
    ],
)
def test_where_a_binder_calls_time_went(sonde, serve, reason):
    phone = Phone()
    calling("IThing::get", serve)(phone, 20, 10)
    path = phone.save(sonde)
    longest = "SELECT reason FROM android_binder_%s_breakdown ORDER BY dur DESC LIMIT 1"
    assert sonde.query(path, longest % "client") == [("S",)]
    assert sonde.query(path, longest % "server") == [(reason,)]
    assert sonde.query(path, longest % "client_server") == [(reason,)]
    sql = "SELECT sum(dur) FROM android_binder_client_server_breakdown"
    assert sonde.query(path, sql) == sonde.query(path, "SELECT client_dur FROM android_binder_txns")


def test_the_devices_name(sonde):
    assert sonde.query(Phone().save(sonde), "SELECT * FROM android_device_name") == [("device", 0)]


def test_a_chain_of_monitor_contention(sonde):
    phone = Phone()
    waiting(WORKER, monitor(GC, "Pool.drain", "Pool.take"))(phone, 0, 20)
    phone.slice(APP, 4, 12, "cache_lock_acquire")
    waiting(APP, monitor())(phone, 5, 10)
    phone.slice(APP, 6, 8, f"Lock contention on a monitor lock (owner tid: {WORKER})")
    phone.slice(APP, 16, 1, "cache_lock_held")
    phone.slice(RENDER, 30, 100, monitor())
    phone.slice(RENDER, 40, 10, "work, so the wait's end was lost")
    path = phone.save(sonde)
    assert sonde.query(
        path,
        "SELECT blocked_thread_tid, blocking_thread_tid, short_blocking_method, blocked_method, "
        "blocked_src, lock_name, parent_id NOTNULL, child_id NOTNULL "
        "FROM android_monitor_contention_chain",
    ) == [
        (WORKER, GC, "com.example.Pool.drain", "int com.example.Pool.take(int)")
        + ("Cache.java:20", None, 0, 1),
        (APP, WORKER, "com.example.Cache.fill", "int com.example.Cache.get(int)")
        + ("Cache.java:20", "cache", 1, 0),
    ]
    assert sonde.query(
        path,
        "SELECT thread_state, thread_state_dur "
        "FROM android_monitor_contention_chain_thread_state_by_txn",
    ) == [("S", span(9.998) - 3)]


def test_the_parts_of_a_contention_slice_agree_with_the_table(sonde):
    phone = Phone()
    waiting(APP, monitor())(phone, 0, 10)
    parts = {"blocking_thread": "blocking_thread_name", "waiter_count": "waiter_count"}
    for part in ("method", "src"):
        parts.update({f"{who}_{part}": f"{who}_{part}" for who in ("blocking", "blocked")})
    parts.update({p: p for p in ("short_blocking_method", "short_blocked_method", "blocking_tid")})
    tests = ", ".join(
        f"android_extract_android_monitor_contention_{part}(name) = {column}"
        for part, column in parts.items()
    )
    query = f"SELECT {tests} FROM android_monitor_contention JOIN slice USING (id)"
    assert sonde.query(phone.save(sonde), query) == [(1,) * len(parts)]


def test_garbage_collections(sonde):
    phone = Phone()
    for at, kb in ((0, 9000), (12, 10_000), (28, 4000), (60, 3000), (200, 2000)):
        phone.trace.counter(ns(at), APP, "Heap size (KB)", kb)
    phone.slice(GC, 10, 10, "Background concurrent mark compact GC")
    phone.slice(GC, 20, 5, "CompactionPhase")
    phone.run(GC, 12, 13, ready=10)
    phone.slice(GC, 50, 5, "Background young concurrent copying GC")
    phone.slice(GC, 100, 20, "Background concurrent copying GC")
    rows = sonde.query(
        phone.save(sonde),
        "SELECT gc_type, is_mark_compact, round(gc_dur / 1e6), round(gc_running_dur / 1e6), "
        "round(gc_runnable_dur / 1e6), max_heap_mb, reclaimed_mb "
        "FROM android_garbage_collection_events",
    )
    assert rows == [
        ("full", 1, 15, 13, 2, 10, 6),
        ("young", 0, 5, 0, 0, 4, 1),
        ("full", 0, 20, 0, 0, 3, 1),
    ]


def touch(phone, at, number, acknowledged=True):
    """Read at `at`, sent 1 ms later, received at 3, handled from 4, finished at 7, heard at 11."""

    def message(tid, pid, when, verb, end, kind):
        name = f"{verb}Message(inputChannel={CHANNEL} ({end}), seq={number:#x}, type={kind})"
        phone.trace.slice(ns(at + when), 1000, tid, name, pid)

    event, channel = f"{number + 0x100:#x}", f"inputChannel={CHANNEL} (server)"
    read = f"UnwantedInteractionBlocker::notifyMotion(id={event}, eventTime={ns(at) - 5})"
    phone.slice(SERVER_THREAD, at, 0.1, read)
    for depth, name in enumerate(
        (
            f"enqueueDispatchEntryAndStartDispatchCycleLocked({channel}, id={event})",
            f"startDispatchCycleLocked({channel})",
            f"publishMotionEvent({channel}, action=DOWN)",
        )
    ):
        phone.trace.slice(ns(at + 0.5) + depth, span(1) - 2 * depth, DISPATCHER, name, SERVER)
    message(DISPATCHER, SERVER, 1, "send", "server", "MOTION")
    message(APP, APP, 3, "receive", "client", "MOTION")
    phone.slice(APP, at + 4, 2, "dispatchInputEvent MotionEvent ACTION_DOWN deviceId=2")
    phone.slice(APP, at + 4.5, 1, f"deliverInputEvent src=0x1002 eventTimeNano=1 id={event}")
    message(APP, APP, 7, "send", "client", "FINISHED")
    if acknowledged:
        message(DISPATCHER, SERVER, 11, "receive", "server", "FINISHED")


def test_input_from_the_finger_to_the_screen(sonde):
    phone = Phone()
    phone.trace.process(SERVER, "system_server", threads={DISPATCHER: "InputDispatcher"})
    touch(phone, 0, 1)
    phone.frame(16, 10)
    phone.trace.display_frame(ns(32), span(10), 1_000_010)
    touch(phone, 100, 2)
    phone.frame(102, 11, ui=6, on_ui=lambda *_: None)
    phone.trace.display_frame(ns(120), span(10), 1_000_011)
    touch(phone, 200, 3, acknowledged=False)
    path = phone.save(sonde)
    assert sonde.query(
        path,
        "SELECT DISTINCT dispatch_latency_dur, handling_latency_dur, ack_latency_dur, "
        "total_latency_dur, tid, event_type, event_action, normalized_event_channel "
        "FROM android_input_events",
    ) == [(*map(span, (2, 4, 4, 10)), APP, "MOTION", "DOWN", "com.example.app/.Main (server)")]
    assert sonde.query(
        path,
        "SELECT input_event_id, read_time - event_time, frame_id, is_speculative_frame, "
        "end_to_end_latency_dur FROM android_input_events",
    ) == [("0x101", 5, 10, 1, span(42)), ("0x102", 5, 11, 0, span(30))]


@pytest.mark.parametrize(
    "subject, expected",
    [
        (
            "Broadcast of Intent { act=a.PING flg=0x10 cmp=a/.Receiver }",
            ("BROADCAST_OF_INTENT", "a.PING", "a/.Receiver", 60_000),
        ),
        (
            "Broadcast of Intent { act=a.PING flg=0x10000010 cmp=a/.Receiver }",
            ("BROADCAST_OF_INTENT", "a.PING", "a/.Receiver", 10_000),
        ),
        (
            "Input dispatching timed out (1a2b a/.Main (server) is not responding)",
            ("INPUT_DISPATCHING_TIMEOUT", None, "a/.Main", 5000),
        ),
        (
            "Input dispatching timed out (Application does not have a focused window)",
            ("INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW", None, None, 5000),
        ),
        (
            "executing service a/.Sync, waited 20001ms",
            ("EXECUTING_SERVICE", None, "a/.Sync", 20_000),
        ),
        ("No response to onStopJob", ("JOB_SERVICE_STOP", None, None, 8000)),
        ("Something new", ("UNKNOWN_ANR_TYPE", None, None, None)),
    ],
)
def test_an_anr_is_classified_by_its_subject(sonde, subject, expected):
    phone = Phone()
    phone.trace.counter(ns(10), SERVER, f"ErrorId:{PACKAGE} {APP}#ab-12", 1)
    phone.trace.counter(ns(11), SERVER, f"Subject(for ErrorId ab-12):{subject}", 1)
    assert sonde.query(
        phone.save(sonde),
        "SELECT anr_type, intent, component, default_anr_dur_ms, subject, error_id, p.name "
        "FROM android_anrs JOIN process p USING (upid)",
    ) == [(*expected, subject, "ab-12", PACKAGE)]


def test_an_anr_takes_the_last_timer_of_its_process(sonde):
    phone = Phone()
    instant(phone, 1, f"expired(1,{APP},10100,BROADCAST_TIMEOUT,10000)")
    instant(phone, 7, f"expired(2,{APP},10100,SERVICE_TIMEOUT,40000)")
    instant(phone, 8, f"expired(3,{HOG},10101,BROADCAST_TIMEOUT,10000)")
    phone.trace.counter(ns(10), SERVER, f"ErrorId:{PACKAGE} {APP}#ab-12", 1)
    assert sonde.query(
        phone.save(sonde), "SELECT anr_type, anr_dur_ms, timer_delay FROM android_anrs"
    ) == [("EXECUTING_SERVICE", 40_000, span(3))]


@pytest.mark.parametrize("generation", ["counter", "slice", "instant"])
def test_a_kill_counts_once_however_lmkd_marks_it(sonde, generation):
    phone = Phone()
    phone.trace.event(ns(0), 326, {2: 900, 3: APP})
    phone.trace.counter(ns(10), HOG, "kill_one_process", APP)
    phone.trace.counter(ns(11), HOG, "kill_one_process", 0)
    if generation == "slice":
        phone.slice(HOG, 10, 1, f"lmk,{APP},3,905,0,0")
    if generation == "instant":
        phone.trace.marker(ns(10), HOG, f"N|{HOG}|lowmemorykiller|lmk,{APP},3,905,0,0\n")
    details = (900, "UNKNOWN") if generation == "counter" else (905, "LOW_MEM_AND_SWAP")
    assert sonde.query(
        phone.save(sonde),
        "SELECT ts, process_name, oom_score_adj, kill_reason FROM android_lmk_events",
    ) == [(ns(10), PACKAGE, *details)]


def test_processes_find_their_packages(sonde):
    phone = Phone()
    for name, uid in ((PACKAGE, 10100), ("a", 1000), ("a.b", 1000)):
        phone.trace.package(name, uid)
    phone.trace.process(400, "a.b:remote", uid=1_001_000)
    phone.trace.process(401, f"{PACKAGE}:sandbox", uid=99_001)
    phone.trace.process(402, "stranger", uid=1000)
    assert sonde.query(
        phone.save(sonde),
        "SELECT pid, package_name, shared_uid, user_id FROM android_process_metadata "
        "WHERE uid NOTNULL AND pid > 1 ORDER BY pid",
    ) == [(APP, PACKAGE, None, 0), (400, "a.b", 1, 10), (401, PACKAGE, None, 0), (402, None, 1, 0)]
