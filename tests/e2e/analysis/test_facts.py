"""The facts that every command shares: the app, its frames and its threads."""

import subprocess

import pytest
from conftest import ROOT
from support import phone as scenes
from support.phone import APP, HOG, PACKAGE, PERIOD, RENDER, SERVER, WORKER, Phone, busy, ns, span
from support.trace_builder import JANK_APP, Trace

MS = 1_000_000
OTHER, LAUNCHER = 400, 500


def add_app(phone, pid, name, frames=0, touches=0):
    phone.trace.process(pid, name, threads={pid: name[-15:]})
    for i in range(frames):
        phone.trace.app_frame(ns(i * PERIOD), 5 * MS, pid, 7000 + i)
    for i in range(touches):
        phone.slice(pid, 3000 + i * 8, 1, f"deliverInputEvent src=0x1002 id={i}")


def chosen(sonde, trace):
    """The app and the reason, on which explain, diff and summary must agree."""
    app = sonde.json("explain", trace)["overview"]["app"]
    comparison = sonde.json("diff", trace, trace)["comparison"]
    assert (comparison["app"], comparison["app_reason"]) == (app["name"], app["app_reason"])
    assert sonde.json("summary", trace)["recording"]["likely_app"] == app["name"]
    return app["name"], app["app_reason"]


def test_touches_count_before_drawing(sonde):
    phone = Phone()
    add_app(phone, OTHER, "org.example.aquarium", frames=200)
    add_app(phone, LAUNCHER, "com.android.launcher3", frames=20, touches=40)
    trace = phone.save(sonde)
    assert chosen(sonde, trace) == ("com.android.launcher3", "touched")
    assert "got the touches. --app names another, such as org.example.aquarium" in (
        sonde.run("explain", trace).stdout
    )
    assert "This is the whole system" in sonde.run("summary", trace).stdout


@pytest.mark.threads
def test_the_summary_is_the_same_on_any_number_of_cores(sonde):
    phone = Phone()
    phone.good_frames()
    add_app(phone, LAUNCHER, "com.android.launcher3", frames=30, touches=2)
    trace = phone.save(sonde)
    alone, many = (sonde.run("summary", trace, env={"SONDE_THREADS": n}).stdout for n in "18")
    assert alone == many and alone.index("Recording") < alone.index("Frames") < alone.index(
        "Health"
    )


def test_the_tap_that_opens_an_app_does_not_choose_the_launcher(sonde):
    phone = Phone()
    phone.good_frames()
    add_app(phone, LAUNCHER, "com.android.launcher3", frames=30, touches=2)
    assert chosen(sonde, phone.save(sonde)) == (PACKAGE, "drew")


def test_a_window_that_hears_of_a_touch_outside_it_is_not_the_app(sonde):
    phone = Phone()
    add_app(phone, OTHER, "com.miui.personalassistant", touches=1)
    phone.trace.async_slice(ns(3000), span(1), OTHER, "deliverInputEvent")  # The same event.
    add_app(phone, LAUNCHER, "com.miui.home", frames=20, touches=10)
    assert chosen(sonde, phone.save(sonde)) == ("com.miui.home", "touched")


def test_a_hardware_service_with_a_short_name_is_no_app(sonde):
    phone = Phone()
    phone.good_frames()
    add_app(phone, OTHER, "composer@2.1-se")
    phone.slice(OTHER, 0, 5, "present")
    names = sonde.query(phone.save(sonde), "select name from sonde_app")
    assert (PACKAGE,) in names and ("composer@2.1-se",) not in names


def test_focus_counts_before_drawing(sonde):
    phone = Phone()
    add_app(phone, OTHER, "org.example.aquarium", frames=200)
    phone.trace.async_slice(ns(0), span(900), SERVER, f"focused app: {PACKAGE}")
    assert chosen(sonde, phone.save(sonde)) == (PACKAGE, "focused")


def test_what_was_recorded_counts_before_a_launch_but_a_daemon_does_not(sonde):
    phone = Phone()
    phone.launch(0, 300, "cold")
    add_app(phone, OTHER, "org.example.aquarium", frames=3)
    assert chosen(sonde, phone.save(sonde)) == (PACKAGE, "launched")
    ftrace = {1: "linux.ftrace", 100: {3: ["hog", "org.example.aquarium"]}}
    phone.trace.packet({33: {2: {1: ftrace}}})
    assert chosen(sonde, phone.save(sonde)) == ("org.example.aquarium", "recorded")


def test_a_busy_daemon_is_not_the_app(sonde):
    trace = Trace(fingerprint="brand/product/device:11/id/1:user/keys")
    trace.process(HOG, "killall")
    trace.switch(ns(0), 0, HOG, "killall")
    trace.switch(ns(50), 0, 0)
    path = sonde.write("idle.pftrace", trace.bytes())
    assert sonde.json("explain", path)["overview"]["app"]["name"] == "the recording"
    assert sonde.json("diff", path, path)["comparison"]["app"] is None


def test_slices_of_other_apps_are_left_out(sonde):
    phone = Phone()
    phone.good_frames()
    add_app(phone, OTHER, "org.example.other")
    busy(APP, "load")(phone, 1000, 10)
    phone.slice(OTHER, 1000, 500, "load")
    phone.slice(OTHER, 2000, 30, "save")
    trace = phone.save(sonde)
    assert sonde.json("explain", trace, "--slice", "load")["selection"]["count"] == 1
    saving = sonde.json("explain", trace, "--slice", "save")
    assert saving["overview"]["app"]["name"] == "org.example.other"


def test_a_process_takes_a_name_from_what_there_is(sonde):
    trace = Trace()
    trace.package("com.example.listed", 10123)
    trace.package("com.example.long.name", 10124)
    trace.process(20, "", uid=10123)
    trace.app_frame(ns(0), MS, 10, 1, layer="TX - com.example.drawn/com.example.Main#5")
    trace.app_frame(ns(0), MS, 11, 1, layer="TX - Splash Screen com.example.drawn#6")
    for pid, comm in (30, "ample.long.name"), (40, "plain"):
        trace.switch(ns(pid), 0, pid, comm)
        trace.slice(ns(pid), MS, pid, "work", pid)
    path = sonde.write("bare.pftrace", trace.bytes())
    sql = "select pid, name, name_source from sonde_process where pid >= 10 order by pid"
    assert sonde.query(path, sql) == [
        (10, "com.example.drawn", "layer"),
        (11, None, None),
        (20, "com.example.listed", "package_list"),
        (30, "com.example.long.name", "package_list"),
        (40, "plain", "main_thread"),
    ]
    assert sonde.query(path, "select count(name) from process where pid in (10, 30, 40)") == [(0,)]


def test_a_frame_has_macrobenchmarks_measures(sonde):
    phone = Phone()
    phone.frame(100, 7, ui=20, render=6, gpu=2)
    sql = "select dur, overrun_dur, lost_dur, cpu_dur, ui_dur, render_dur from sonde_frame"
    (row,) = sonde.query(phone.save(sonde), sql)
    assert [round(value / MS) for value in row] == [28, 12, 12, 26, 20, 6]


def test_a_timeline_entry_that_ends_early_or_drifts_still_finds_its_drawing(sonde):
    phone = Phone()
    phone.frame(100, 7, ui=4, render=20, timeline=False)
    phone.trace.app_frame(ns(100), 10 * MS, APP, 8, JANK_APP)
    (row,) = sonde.query(phone.save(sonde), "select dur, overrun_dur, ui_dur from sonde_frame")
    assert [round(value / MS) for value in row] == [10, 8, 4]


def overlapping_frames():
    """The second waits for the RenderThread, and a dialog's layer shares its vsync id."""
    phone = Phone()
    phone.good_frames()
    phone.frame(400, 7, ui=4, render=200, on_render=busy(RENDER, "shader_compile"))
    on_ui = scenes.waiting(APP, "postAndWait", waker=RENDER)
    phone.frame(416, 8, ui=188.05, render=10, on_ui=on_ui)
    phone.trace.app_frame(ns(416), span(190), APP, 8, JANK_APP, layer="Dialog#1")
    return phone


def test_an_instant_is_lost_once(sonde):
    trace = overlapping_frames().save(sonde)
    lost = pytest.approx(span(615.05 - 416), abs=1000)
    assert sonde.query(trace, "select sum(lost_dur) from sonde_frame") == [(lost,)]
    findings = sonde.json("explain", trace)["findings"]
    assert sum(finding["lost_ns"] for finding in findings) == lost
    assert sum(finding["count"] for finding in findings) == 3
    shaders = findings[0]["budget"][0]
    assert (shaders["cause"], round(shaders["duration_ns"] / MS)) == ("shader_compilation", 200)


def test_layers_that_share_a_vsync_id_stay_apart(sonde):
    trace = overlapping_frames().save(sonde)
    for layer, ms in ("Layer", 199), ("Dialog", 190):
        selection = sonde.json("explain", trace, "--frame", 8, "--layer", layer)["selection"]
        (frame,) = selection["frames"]
        assert (frame["layer"].split("#")[0], round(frame["duration_ns"] / MS)) == (layer, ms)
    assert "2 frames have this id" in sonde.run("explain", trace, "--frame", 8).stdout


def test_each_layer_has_its_own_drawing(sonde):
    phone = Phone()
    phone.good_frames()
    phone.frame(400, 7, ui=4, render=20, timeline=False)
    phone.slice(RENDER, 424.5, 30, "DrawFrames 7")
    busy(RENDER, "shader_compile")(phone, 424.5, 30)
    for layer, ms in ("Second", 54), ("First", 25):
        phone.trace.app_frame(ns(400), span(ms), APP, 7, JANK_APP, layer=layer)
    trace = phone.save(sonde)
    sql = "select cpu_dur / 1e6, render_dur / 1e6, overrun_dur / 1e6 from sonde_frame"
    rows = sonde.query(trace, sql + " where frame_id = 7 order by layer_name")
    assert rows == [pytest.approx(row, abs=0.01) for row in ((24, 20, 9), (54.5, 30, 38.5))]
    for layer, total, shaders in ("First", 25, 0), ("Second", 54.5, 30):
        budget = sonde.json("explain", trace, "--frame", 7, "--layer", layer)["selection"]["budget"]
        ms = {line["cause"]: line["duration_ns"] / MS for line in budget}
        assert sum(ms.values()) == pytest.approx(total, abs=0.01)
        assert ms.get("shader_compilation", 0) == pytest.approx(shaders, abs=0.01)


def without_timeline():
    phone = Phone(api=30)
    phone.good_frames(timeline=False)
    phone.frame(400, 7, ui=40, timeline=False)
    phone.slice(APP, 600, 0.1, "Choreographer#doFrame 9")  # It draws nothing.
    return phone


def game():
    phone = Phone()
    for i in range(60):
        phone.slice(WORKER, i * 33 + (100 if i > 30 else 0), 1, "eglSwapBuffers")
    return phone


@pytest.mark.parametrize("busy_tid, late", [(WORKER, 1), (104, 1), (RENDER, 0), (None, 0)])
def test_a_long_gap_between_swaps_is_a_freeze_if_the_game_was_at_work(sonde, busy_tid, late):
    phone = Phone()
    phone.trace.process(APP, PACKAGE, threads={104: "UnityMain"})
    for i in range(60):
        phone.slice(WORKER, i * 16 + (1500 if i > 30 else 0), 1, "eglSwapBuffers")
    if busy_tid:
        phone.trace.switch(ns(490), 7, busy_tid, "UnityMain" if busy_tid == 104 else "worker")
        phone.trace.switch(ns(1990), 7, 0)
    frames = sonde.json("summary", phone.save(sonde))["frames"]
    assert (frames["count"], frames["late"]) == (58 + late, late)


@pytest.mark.parametrize(
    "make, method, count", [(without_timeline, "choreographer", 21), (game, "buffer_swaps", 59)]
)
def test_frames_without_a_timeline_have_figures(sonde, make, method, count):
    trace = make().save(sonde)
    frames = sonde.json("summary", trace)["frames"]
    assert (frames["method"], frames["count"], frames["late"]) == (method, count, 1)
    changes = sonde.json("diff", trace, trace)["comparison"]["changes"]
    assert {c["name"]: c["before"] for c in changes}["frame time p50"] == frames["p50_ns"]


def test_the_summary_counts_the_frames_that_it_leaves_out(sonde):
    phone = game()
    add_app(phone, LAUNCHER, "com.android.systemui", frames=3)
    frames = sonde.json("summary", phone.save(sonde))["frames"]
    assert frames["count"] == 3 and "buffer_swaps (59)" in frames["notes"][0]


def test_frames_found_by_different_methods_are_not_judged(sonde):
    old, new = without_timeline().save(sonde, "old"), game().save(sonde, "new")
    comparison = sonde.json("diff", old, new)["comparison"]
    verdicts = {c["verdict"] for c in comparison["changes"] if c["name"].startswith("frame time")}
    assert verdicts == {"too little data"}
    assert any("different methods" in note for note in comparison["notes"])


def test_the_commands_agree(sonde):
    contended = Phone()
    for tid in APP, RENDER:
        scenes.waiting(tid, scenes.monitor(), waker=WORKER)(contended, 100, 300)
    phones = [overlapping_frames(), without_timeline(), game(), contended]
    traces = [phone.save(sonde, f"{i}.pftrace") for i, phone in enumerate(phones)]
    command = [ROOT / "scripts/check-invariants", sonde.program, *traces]
    done = subprocess.run(command, env=sonde.env, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("invariants: 4 passed, 0 failed\n", 0), done.stderr
    lock = next(
        f for f in sonde.json("explain", traces[-1])["findings"] if f["kind"] == "lock_contention"
    )
    assert (round(lock["lost_ns"] / MS), round(lock["total_ns"] / MS)) == (300, 600)


STATES = (
    "select ts / 1000000 - 1000, dur / 1000000, state, w.tid, irq_context "
    "from sonde_thread_state s join thread t using (utid) left join thread w on w.id = waker_utid "
    "where t.tid = 10"
)


def test_a_state_whose_end_was_lost_takes_no_time(sonde):
    trace = Trace()
    trace.switch(ns(0), 0, 20, "other")
    trace.waking(ns(1), 10, "work", waker=20)
    trace.event(ns(5), 4, {1: "work", 2: 10, 4: 1, 5: "idle", 6: 0, 7: 120}, tid=10, cpu=1)
    trace.switch(ns(100), 0, 0)
    states = sonde.query(sonde.write("lost.pftrace", trace.bytes()), STATES)
    assert [state[:3] for state in states] == [(1, 0, "R"), (5, 95, "S")]


def text_trace(sonde, *lines):
    text = "".join(
        f"{task} ( {task.split('-')[1]}) [000] {flags} {1 + ms / 1000:.6f}: {event}\n"
        for task, flags, ms, event in lines
    )
    return sonde.write("trace.txt", "# tracer: nop\n" + text)


def switch(before, after):
    return (
        f"sched_switch: prev_comm=t prev_pid={before} prev_prio=120 prev_state=S ==> "
        f"next_comm=t next_pid={after} next_prio=120"
    )


def test_a_thread_does_not_run_on_after_another_has_its_cpu(sonde):
    trace = text_trace(
        sonde,
        ("t-20", "d..3", 0, switch(20, 10)),
        ("t-30", "d..3", 5, switch(30, 20)),  # The switch from 10 to 30 is lost.
        ("t-20", "d..3", 900, switch(20, 30)),
    )
    assert [state[:3] for state in sonde.query(trace, STATES)] == [(0, 0, "Running")]


def test_a_thread_does_not_run_through_lost_events(sonde):
    trace = text_trace(
        sonde,
        ("t-20", "d..3", 0, switch(20, 10) + "\nCPU:0 [LOST 500 EVENTS]"),
        ("t-10", "d..3", 900, switch(10, 20)),
    )
    assert sonde.query(trace, STATES)[0][:3] == (0, 0, "Running")
    assert sonde.json("summary", trace)["cpu"]["cpu_time_ns"] == 0


def test_no_state_begins_after_the_recording(sonde):
    trace = text_trace(
        sonde,
        ("t-10", "d..3", 0, switch(10, 20)),
        ("t-20", "d..3", 5, switch(20, 30)),
        ("t-30", "d..3", 9, "sched_wakeup: comm=t pid=10 prio=120 target_cpu=000"),
    )
    late = "select count(*) from sonde_thread_state where ts + dur > trace_end()"
    assert sonde.query(trace, late) == [(0,)]


@pytest.mark.parametrize("event", ["sched_waking", "sched_wakeup"])
@pytest.mark.parametrize("flags, waker, interrupt", [("d..3", 20, 0), ("d.h3", None, 1)])
def test_a_waker_is_never_a_bystander(sonde, event, flags, waker, interrupt):
    trace = text_trace(
        sonde,
        ("t-20", "d..3", 0, switch(20, 10)),
        ("t-10", "d..3", 2, switch(10, 20)),
        ("t-20", flags, 7, f"{event}: comm=t pid=10 prio=120 target_cpu=000"),
        ("t-20", "d..3", 10, switch(20, 10)),
        ("t-10", "d..3", 11, switch(10, 20)),
    )
    assert sonde.query(trace, STATES)[1:3] == [
        (2, 5, "S", None, None),
        (7, 3, "R", waker, interrupt),
    ]


def test_a_few_wakers_do_not_count_as_having_them(sonde):
    trace = Trace()
    for i in range(100):
        trace.switch(ns(i), 0, 10 + i % 2, "t")
    trace.waking(ns(50.5), 11, "t", waker=10)
    overview = sonde.json("explain", sonde.write("few.pftrace", trace.bytes()))["overview"]
    assert "wakeups" in [question["missing"] for question in overview["untested"]["questions"]]


@pytest.mark.parametrize(
    "ghz, classes",
    [
        ((1.8, 1.8, 2.4, 2.4, 3.0), ["little", "little", "middle", "middle", "big"]),
        ((2.0, 2.0, 2.0), [None] * 3),
        ((3.0, 1.2, 2.1), [None] * 3),  # Cores of a desktop, which were not equally busy.
    ],
)
def test_core_classes(sonde, ghz, classes):
    trace = Trace()
    for cpu, top in enumerate(ghz):
        trace.cpu_frequency(ns(0), cpu, round(top * 1e6))
        trace.cpu_frequency(ns(1), cpu, 300_000)
    rows = sonde.query(sonde.write("cores.pftrace", trace.bytes()), "select class from sonde_core")
    assert [row[0] for row in rows] == classes


def test_a_games_frames_are_in_the_summary_of_the_whole_system(sonde):
    phone = game()
    add_app(phone, OTHER, "com.android.systemui", frames=3)
    summary = sonde.json("summary", phone.save(sonde))
    assert (summary["frames"]["count"], summary["app_frames"]["count"]) == (3, 59)


def test_a_launch_completes_a_name_that_was_cut(sonde):
    trace = text_trace(
        sonde,
        ("system_server-5", "...1", 0, "tracing_mark_write: S|5|launching: com.example.bitmaps|0"),
        ("example.bitmaps-9", "...1", 1, "tracing_mark_write: B|9|activityStart"),
        ("example.bitmaps-9", "...1", 2, "tracing_mark_write: E|9"),
        ("system_server-5", "...1", 3, "tracing_mark_write: F|5|launching: com.example.bitmaps|0"),
    )
    assert chosen(sonde, trace) == ("com.example.bitmaps", "launched")
