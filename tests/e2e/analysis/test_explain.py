"""`sonde explain` on generated traces, each with one planted cause."""

import pytest
from support import phone as scenes
from support.damage import assert_survives_damage
from support.phone import APP, GC, PACKAGE, PERIOD, RENDER, SERVER, SERVER_THREAD, WORKER
from support.phone import Phone, busy, ns, span, waiting
from support.trace_builder import JANK_APP, JANK_SF_CPU, Trace

LATE_AT = 400
MS = 1_000_000


def capped(phone, at, dur):
    phone.trace.cpu_frequency(ns(-5), 0, 2_000_000)
    phone.trace.event(ns(at - 1), 12, {1: 300_000, 2: 400_000, 3: 0})
    phone.trace.cpu_frequency(ns(at - 1), 0, 400_000)
    busy(APP, "traversal")(phone, at, dur)


def holding(name):
    return waiting(APP, name, waker=WORKER, meanwhile=scenes.reading_disk(WORKER))


def dequeueing_from_the_compositor(phone, at, dur):
    phone.trace.binder_call(ns(at + 0.05), span(dur - 0.1), RENDER, SERVER_THREAD, SERVER, 1, 1000)
    waiting(RENDER, "dequeueBuffer", waker=SERVER_THREAD)(phone, at, dur)


# The cause, the late frame, and words that must name the culprit.
PLANTED = [
    ("ui_work", dict(ui=40, on_ui=busy(APP, "inflate")), "running in inflate"),
    ("render_work", dict(render=40, on_render=busy(RENDER, "Upload 900x")), "Upload 900x"),
    ("shader_compilation", dict(render=40, on_render=busy(RENDER, "shader_compile")), "shaders"),
    ("class_loading", dict(ui=40, on_ui=busy(APP, "VerifyClass a.B")), "VerifyClass a.B"),
    ("cpu_wait", dict(ui=40, on_ui=scenes.behind_hog), "behind hog (300), priority 120"),
    ("slow_core", dict(ui=40, on_ui=capped), "capped at 0.40 GHz"),
    (
        "binder",
        dict(ui=40, on_ui=scenes.calling("IStore::get", scenes.reading_disk(SERVER_THREAD))),
        "calling IStore::get of system_server, in onDraw; the server spent 39.6 ms waiting for I/O",
    ),
    (
        "lock",
        dict(ui=40, on_ui=holding(scenes.monitor())),
        "Cache.get for a monitor held by worker (102) at com.example.Cache.fill",
    ),
    ("lock", dict(ui=40, on_ui=holding("await")), "worker (102), in await; that thread spent 39.6"),
    ("gc", dict(ui=40, on_ui=waiting(APP, "GC: Wait For Completion Alloc")), "garbage"),
    ("gc", dict(ui=40, on_ui=waiting(APP, "measure", waker=GC)), "garbage"),
    ("io", dict(ui=40, on_ui=scenes.reading_disk(APP)), "I/O at filemap_fault in load"),
    ("memory_pressure", dict(ui=40, on_ui=scenes.reading_disk(APP, "shrink_node")), "shrink_node"),
    ("kernel_wait", dict(ui=40, on_ui=scenes.reading_disk(APP, "down_read", False)), "down_read"),
    ("sleep", dict(ui=40, on_ui=waiting(APP, "poll")), "sleeping in poll"),
    ("gpu", dict(gpu=40), "waiting for the GPU"),
    ("back_pressure", dict(render=40, on_render=waiting(RENDER, "dequeueBuffer")), "free buffer"),
    ("back_pressure", dict(render=40, on_render=dequeueing_from_the_compositor), "free buffer"),
    ("shader_compilation", dict(render=40, on_render=busy(RENDER, "linkProgram")), "shaders"),
]


def with_late_frame(sonde, **frame):
    phone = Phone()
    phone.good_frames()
    phone.frame(LATE_AT, 7, **frame)
    return phone.save(sonde)


def line_for(finding, cause):
    return next(line for line in finding["budget"] if line["cause"] == cause)


@pytest.mark.parametrize("cause, frame, words", PLANTED, ids=[case[0] for case in PLANTED])
def test_a_planted_cause_comes_first(sonde, cause, frame, words):
    trace = with_late_frame(sonde, **frame)
    (finding,) = sonde.json("explain", trace)["findings"]
    assert (finding["kind"], finding["cause"]) == ("late_frames", cause)
    assert words in line_for(finding, cause)["culprits"][0]["text"]
    assert line_for(finding, cause)["excess_ns"] > 30 * MS

    (late,) = finding["frames"]
    assert (late["id"], late["ts"]) == (7, ns(LATE_AT))
    assert (
        sum(line["duration_ns"] for line in late["budget"])
        == late["duration_ns"]
        == finding["total_ns"]
    )
    assert finding["lost_ns"] == late["duration_ns"] - PERIOD * MS
    assert sonde.query(trace, finding["evidence"])


def test_a_healthy_trace_has_nothing(sonde):
    trace = with_late_frame(sonde)
    assert sonde.json("explain", trace)["findings"] == []
    assert sonde.run("explain", trace).stdout.startswith(f"Nothing found in {PACKAGE}")


def test_overlap_in_time_is_not_blame(sonde):
    def beside_a_collection(phone, at, dur):
        busy(APP, "measure")(phone, at, dur)
        busy(GC, "Background concurrent copying GC")(phone, at, dur)

    trace = with_late_frame(sonde, ui=40, on_ui=beside_a_collection)
    (finding,) = sonde.json("explain", trace)["findings"]
    assert finding["cause"] == "ui_work"
    assert "gc" not in [line["cause"] for line in finding["budget"]]


def test_a_frame_that_the_compositor_held_is_not_the_apps_fault(sonde):
    phone = Phone()
    phone.good_frames()
    phone.frame(LATE_AT, 7, jank=JANK_SF_CPU)
    phone.trace.display_frame(ns(LATE_AT + 16), span(35), 1_000_007, JANK_SF_CPU)
    (finding,) = sonde.json("explain", phone.save(sonde))["findings"]
    assert (finding["cause"], line_for(finding, "compositor")["duration_ns"]) == (
        "compositor",
        43 * MS,
    )


def test_causes_rank_by_time_lost_and_are_tables_too(sonde):
    phone = Phone()
    phone.good_frames()
    phone.frame(400, 1, ui=42, on_ui=waiting(APP, "poll"))
    for token in (2, 3, 4):
        phone.frame(400 + 100 * token, token, ui=32)
    trace = phone.save(sonde)
    expected = [("ui_work", 3, 60 * MS), ("sleep", 1, 30 * MS)]
    findings = sonde.json("explain", trace)["findings"]
    assert [(f["cause"], f["count"], f["lost_ns"]) for f in findings] == expected
    assert sonde.query(trace, "select cause, count, lost_dur from sonde_finding") == expected
    assert sonde.query(trace, "select sum(dur) from sonde_budget where frame_id = 3") == [
        (36 * MS,)
    ]


def test_one_frame_by_id_with_its_functions(sonde):
    def sampled(phone, at, dur):
        busy(APP, "layout")(phone, at, dur)
        for i in range(1, 30):
            phone.trace.sample(ns(at + i), APP, ["main", "_Z4sortv" if i % 3 else "copy"])

    trace = with_late_frame(sonde, ui=40, on_ui=sampled)
    late = sonde.json("explain", trace, "--frame", 7)["selection"]
    assert late["functions"] == [{"name": "sort()", "samples": 20}, {"name": "copy", "samples": 9}]
    good = sonde.json("explain", trace, "--frame", 1003)
    assert (good["findings"], good["selection"]["total_ns"]) == ([], 8 * MS)
    assert "no finished frame 8" in sonde.error("explain", trace, "--frame", 8)


def test_choreographer_stands_in_for_the_timeline(sonde):
    phone = Phone(api=29)
    phone.good_frames(40, timeline=False)
    phone.frame(40 * PERIOD, 7, ui=50, timeline=False)
    result = sonde.json("explain", phone.save(sonde))
    assert result["overview"]["frames"]["method"] == "choreographer"
    assert [(f["cause"], f["count"]) for f in result["findings"]] == [("ui_work", 1)]


def game(sonde, intervals):
    phone, at = Phone(), 0
    for interval in intervals:
        at += interval
        busy(WORKER, "update")(phone, at - interval, min(interval - 2, 500))
        busy(WORKER, "eglSwapBuffers")(phone, at - 1, 1)
    return sonde.json("explain", phone.save(sonde))


def test_a_gap_between_swaps_is_a_hitch(sonde):
    result = game(sonde, [1000 / 60] * 50 + [100] + [1000 / 60] * 50)
    frames = result["overview"]["frames"]
    assert (frames["method"], frames["late"], frames["targets"]) == (
        "buffer_swaps",
        1,
        [{"fps": 60}],
    )
    assert frames["low_fps"] == pytest.approx(10)
    assert frames["fps"] == pytest.approx(100 / 1.75)
    assert result["findings"][0]["duration_ns"] == pytest.approx(100 * MS, abs=10)


def test_a_change_of_rate_and_an_idle_screen_are_not_jank(sonde):
    result = game(sonde, [1000 / 60] * 60 + [1000 / 30] * 60 + [3000] + [1000 / 30] * 20)
    assert result["overview"]["frames"]["targets"] == [{"fps": 60}, {"fps": 30}]
    assert result["findings"] == []


def test_a_slow_start_by_phase_and_cause(sonde):
    phone = Phone()
    phone.launch(0, 1500, "cold", init=waiting(APP, "Sdk.init"))
    busy(APP, "reportFullyDrawn()")(phone, 1600, 1)
    phone.frame(1700, 9)
    trace = phone.save(sonde)
    result = sonde.json("explain", trace)
    (start,) = result["findings"]
    assert (start["kind"], start["cause"]) == ("slow_start", "sleep")
    assert line_for(start, "sleep")["culprits"][0]["slice"] == "Sdk.init"
    phases = {phase["name"]: round(phase["duration_ns"] / MS) for phase in start["phases"]}
    assert (phases["bindApplication"], phases["activityResume"], phases["render"]) == (1480, 12, 3)
    assert sum(phase["duration_ns"] for phase in start["phases"]) == start["duration_ns"]
    (launch,) = result["overview"]["app"]["launches"]
    assert (launch["type"], round(launch["full_display_ns"] / MS)) == ("cold", 1707)
    assert sonde.query(trace, start["evidence"])


@pytest.mark.parametrize("first_frame, kinds", [(1500, ["slow_start"]), (200, [])])
def test_a_launchs_late_first_frame_is_told_once(sonde, first_frame, kinds):
    phone = Phone()
    phone.trace.async_slice(ns(0), span(first_frame + 20), SERVER, "launchingActivity#1")
    outcome = f"I|{SERVER}|launchingActivity#1:completed-cold:{PACKAGE}\n"
    phone.trace.marker(ns(first_frame + 21), SERVER, outcome)
    busy(APP, "activityResume")(phone, 1, 8)
    phone.frame(10, 7, ui=first_frame)
    result = sonde.json("explain", phone.save(sonde))
    assert [finding["kind"] for finding in result["findings"]] == kinds
    assert result["overview"]["frames"]["late"] == 1


def test_each_kind_of_launch_and_a_missing_marker(sonde):
    phone = Phone()
    for number, kind in enumerate(["cold", "warm", "hot"]):
        phone.launch(1000 * number, 100, kind, number)
    phone.launch(3000, 100, "hot", 3, marker=False)
    app = sonde.json("explain", phone.save(sonde))["overview"]["app"]
    assert [launch["type"] for launch in app["launches"]] == ["cold", "warm", "hot"]
    assert "lacks system_server's marker for it (launchingActivity" in app["notes"][0]


def test_a_trampoline_is_one_launch_until_the_second_activity_draws(sonde):
    phone = Phone(api=28)
    phone.trace.async_slice(ns(0), span(300), SERVER, f"launching: {PACKAGE}")
    busy(APP, "bindApplication")(phone, 10, 200)
    busy(APP, "activityStart")(phone, 220, 70)
    phone.trace.async_slice(ns(301), span(900), SERVER, f"launching: {PACKAGE}")
    phone.launch(301, 899, "warm", marker=False)
    path = phone.save(sonde)
    (launch,) = sonde.json("explain", path)["overview"]["app"]["launches"]
    assert (launch["type"], round(launch["initial_display_ns"] / MS)) == ("cold", 1200)
    assert sonde.query(path, "select ts, dur from android_startups") == [(ns(0), span(1201))]


def test_stalls_with_and_without_slices(sonde):
    phone = Phone()
    phone.good_frames()
    scenes.reading_disk(APP)(phone, 1000, 300)
    phone.run(APP, 2000, 150)
    busy(APP, "short message")(phone, 3000, 50)
    findings = sonde.json("explain", phone.save(sonde))["findings"]
    found = [(f["kind"], f["cause"], round(f["lost_ns"] / MS)) for f in findings]
    assert found == [("stall", "io", 300), ("stall", "work", 150)]


def kinds_and_causes(sonde, phone):
    return [(f["kind"], f["cause"]) for f in sonde.json("explain", phone.save(sonde))["findings"]]


def test_a_hang_that_outlasts_the_recording_is_a_stall(sonde):
    phone = Phone()
    phone.good_frames()
    phone.run(APP, 1000, 1)
    phone.trace.marker(ns(1000.5), APP, f"B|{APP}|{scenes.monitor()}\n")
    trace = phone.save(sonde)
    (finding,) = sonde.json("explain", trace)["findings"]
    assert (finding["kind"], finding["cause"]) == ("stall", "lock")
    evidence = [row[:3] for row in sonde.query(trace, finding["evidence"])]
    assert (ns(1000.5), -1, scenes.monitor()) in evidence


def test_a_slice_that_only_lost_its_end_is_no_hang(sonde):
    phone = Phone()
    phone.trace.marker(ns(-1), APP, f"B|{APP}|message\n")
    phone.good_frames()
    assert kinds_and_causes(sonde, phone) == []
    scenes.reading_disk(APP)(phone, 30_000, 300)
    assert kinds_and_causes(sonde, phone) == [("stall", "io")]


def test_a_long_frame_that_drew_nothing_is_a_stall(sonde):
    phone = Phone()
    phone.good_frames()
    busy(APP, "Choreographer#doFrame 7")(phone, LATE_AT, 300)
    assert kinds_and_causes(sonde, phone) == [("stall", "work")]


@pytest.mark.parametrize(
    "tid, cause", [(APP, "ui_work"), (RENDER, "render_work"), (0, "unexplained")]
)
def test_a_frame_without_slices_is_told_once_and_not_blamed_on_idling(sonde, tid, cause):
    phone = Phone()
    phone.trace.app_frame(ns(LATE_AT), span(200), APP, 7, JANK_APP)
    if tid:
        phone.run(tid, LATE_AT + 1, 198)
    assert kinds_and_causes(sonde, phone) == [("late_frames", cause)]


def test_a_quick_transaction_with_an_expired_vsync_id_blames_no_thread(sonde):
    phone = Phone()
    phone.trace.app_frame(ns(0), span(2), APP, 7, JANK_APP, expected_dur=None, is_expired=True)
    assert kinds_and_causes(sonde, phone) == [("late_frames", "expired_vsync")]


@pytest.mark.parametrize("pause, is_named", [(0, True), (500, False)])
def test_back_pressure_names_the_frame_that_began_it(sonde, pause, is_named):
    phone = Phone()
    phone.good_frames()
    phone.frame(LATE_AT, 7, ui=60)
    phone.frame(LATE_AT + 70 + pause, 8, render=30, on_render=waiting(RENDER, "dequeueBuffer"))
    _, held = sonde.json("explain", phone.save(sonde))["findings"]
    assert (held["cause"], "late frame 7" in str(held["notes"])) == ("back_pressure", is_named)


def test_a_hitch_is_followed_into_the_game_loop(sonde):
    phone, at, loop = Phone(), 0, 104
    phone.trace.process(APP, PACKAGE, threads={loop: "UnityMain"})
    for interval in [16] * 20 + [100] + [16] * 20:
        phone.trace.switch(ns(at), 7, loop, "UnityMain")
        phone.trace.sample(ns(at + 5), loop, ["main", "Update"], APP, cpu=7)
        at += interval
        phone.run(WORKER, at - 2, 1, waker=loop)
        phone.slice(WORKER, at - 2, 1, "eglSwapBuffers")
        phone.trace.switch(ns(at - 1.5), 7, 0)
    (hitch,) = sonde.json("explain", phone.save(sonde))["findings"]
    assert (hitch["cause"], hitch["tid"]) == ("work", loop)
    assert hitch["functions"] == [{"name": "Update", "samples": 1}]


def test_a_drivers_helper_works_in_the_slice_that_waits_for_it(sonde):
    def helped(phone, at, dur):
        phone.trace.process(APP, PACKAGE, threads={104: "RenderThread"})
        phone.trace.switch(ns(at), 7, 104, "RenderThread")
        phone.trace.switch(ns(at + dur), 7, 0)
        waiting(RENDER, "Upload", waker=104)(phone, at, dur)

    (finding,) = sonde.json("explain", with_late_frame(sonde, render=40, on_render=helped))[
        "findings"
    ]
    culprit = line_for(finding, "render_work")["culprits"][0]
    assert (culprit["text"], round(culprit["duration_ns"] / MS)) == ("running in Upload", 40)


def test_namesakes_in_two_programs_are_blamed_apart(sonde):
    def behind_two(phone, at, dur):
        for pid, start in (400, 0), (500, 25):
            phone.trace.process(pid, f"daemon{pid}", threads={pid + 1: f"binder:{pid}_1"})
            phone.trace.switch(ns(at + start), 0, pid + 1, f"binder:{pid}_1")
        phone.run(APP, at + dur - 1, 1, ready=at)

    (finding,) = sonde.json("explain", with_late_frame(sonde, ui=40, on_ui=behind_two))["findings"]
    assert [round(c["duration_ns"] / MS) for c in line_for(finding, "cpu_wait")["culprits"]] == [
        25,
        14,
    ]


def test_neither_an_idle_choreographer_nor_the_status_bar_is_the_app(sonde):
    phone = Phone()
    phone.trace.process(400, "com.example.idle")
    phone.trace.slice(ns(0), span(0.1), 400, "Choreographer#doFrame 5", 400)
    phone.trace.process(500, "com.android.systemui")
    phone.trace.app_frame(ns(0), span(5), 500, 6)
    for i in range(30):
        busy(APP, f"toggle#{i}")(phone, 100 * i, 2)
    trace = phone.save(sonde)
    assert sonde.json("explain", trace)["overview"]["app"]["name"] == PACKAGE
    toggles = sonde.json("explain", trace, "--slice", "toggle")["selection"]
    assert toggles["budget"][0]["culprits"][0]["slice"] == "toggle"


@pytest.mark.parametrize("name, is_found", [("CrRendererMain", True), ("worker", False)])
def test_a_main_thread_is_found_by_name_or_said_to_be_missing(sonde, name, is_found):
    trace = Trace()
    trace.process(APP, "renderer", threads={WORKER: name})
    trace.slice(ns(0), span(50), WORKER, "task", APP)
    text = sonde.run("explain", sonde.write("trace", trace.bytes())).stdout
    assert ("running in task" in text, "no proof of health" in text) == (is_found, not is_found)


def test_contention_off_the_main_thread(sonde):
    phone = Phone()
    for at in (0, 100, 200):
        phone.slice(RENDER, at - 1, 62, "Cache.compute")
        waiting(RENDER, scenes.monitor(), meanwhile=busy(WORKER, "parse"))(phone, at, 60)
    trace = phone.save(sonde)
    (finding,) = sonde.json("explain", trace)["findings"]
    assert finding["title"].endswith("waited 180 ms in all for a monitor at com.example.Cache.get")
    text = finding["budget"][0]["culprits"][0]["text"]
    assert "in Cache.compute" in text and text.endswith("running in parse")
    evidence = sonde.query(trace, finding["evidence"])
    assert ("monitor contention", RENDER, 1, 3, finding["lost_ns"]) in evidence


@pytest.mark.parametrize("kb_a_second, kinds", [(2048, ["memory_growth"]), (0, [])])
def test_memory_growth(sonde, kb_a_second, kinds):
    phone = Phone()
    phone.good_frames()
    for second in range(15):
        kb = 100_000 + second * kb_a_second + second % 2 * 50
        phone.trace.process_memory(ns(1000 * second), APP, rss_kb=kb, anon_kb=kb, swap_kb=0)
    trace = phone.save(sonde)
    findings = sonde.json("explain", trace)["findings"]
    assert [finding["kind"] for finding in findings] == kinds
    assert all(sonde.query(trace, finding["evidence"]) for finding in findings)


@pytest.mark.parametrize("seconds, is_tested", [(3, False), (8, True)])
def test_memory_that_was_watched_briefly_is_not_called_tested(sonde, seconds, is_tested):
    phone = Phone()
    phone.good_frames()
    for second in range(seconds):
        phone.trace.process_memory(ns(1000 * second), APP, rss_kb=9000, anon_kb=9000, swap_kb=0)
    assert ("memory growth" in sonde.run("explain", phone.save(sonde)).stdout) == is_tested


def test_any_slice_or_range_gets_a_budget(sonde):
    phone = Phone()
    for i in range(3):
        waiting(WORKER, f"job {i}")(phone, 100 * i, 20)
    busy(WORKER, "crunch")(phone, 500, 50)
    trace = phone.save(sonde)

    (jobs,) = sonde.json("explain", trace, "--slice", "job")["findings"]
    assert (jobs["cause"], jobs["count"], round(jobs["total_ns"] / MS)) == ("sleep", 3, 60)
    crunch = sonde.json("explain", trace, "--slice", "cr*")
    assert (crunch["findings"], crunch["selection"]["cause"]) == ([], "work")
    window = ["--thread", "worker", "--start", "500ms", "--end", "550ms"]
    budget = sonde.json("explain", trace, *window)["selection"]["budget"]
    assert [(x["cause"], round(x["duration_ns"] / MS)) for x in budget[:2]] == [
        ("work", 40),
        ("sleep", 10),
    ]
    assert "Did you mean crunch?" in sonde.error("explain", trace, "--slice", "crunhc")
    assert "Did you mean worker?" in sonde.error("explain", trace, "--thread", "wroker")


def test_what_could_not_be_tested_is_listed(sonde):
    trace = Trace()
    trace.process(APP, PACKAGE)
    trace.app_frame(ns(0), span(50), APP, 1, jank=64)
    result = sonde.json("explain", sonde.write("frames", trace.bytes()))
    assert result["findings"][0]["cause"] == "unexplained"
    missing = {row["missing"]: row for row in result["overview"]["untested"]["questions"]}
    assert "sched/sched_switch" in missing["scheduling"]["settings"]
    assert "frame_timeline" not in missing


def test_a_profile_is_sent_to_the_right_command(sonde):
    assert "sonde report" in sonde.error("explain", sonde.write("stacks", "main;work 10\n"))


def test_damaged_traces(sonde):
    phone = Phone()
    phone.launch(0, 1500, "cold", init=holding(scenes.monitor()))
    phone.frame(2000, 7, ui=40, on_ui=scenes.calling("IStore::get"))
    assert_survives_damage(sonde, phone.trace.bytes(), "explain")
