"""Shapes of real traces that invite a confident wrong verdict."""

import json

import pytest
from support import phone as scenes
from support.heap_builder import HeapTrace
from support.phone import APP, WORKER, Phone, busy, ns, span
from support.trace_builder import SLEEPING, Trace

MS = 1_000_000


def findings(sonde, trace, *options):
    return sonde.json("explain", trace, *options)["findings"]


def test_the_first_frame_of_a_prompt_launch_is_the_launchs(sonde):
    phone = Phone()
    phone.trace.async_slice(ns(0), span(401), scenes.SERVER, "launchingActivity#1")
    outcome = f"launchingActivity#1:completed-cold:{scenes.PACKAGE}"
    phone.trace.marker(ns(402), scenes.SERVER, f"I|{scenes.SERVER}|{outcome}\n")
    busy(APP, "bindApplication")(phone, 1, 50)
    busy(APP, "activityResume")(phone, 60, 10)
    phone.frame(100, 7, ui=20, render=280)
    text = sonde.run("explain", phone.save(sonde)).stdout
    assert text.startswith("Nothing found") and "1 late frame is part of a launch" in text

    phone.frame(600, 8, ui=40)
    (late,) = findings(sonde, phone.save(sonde))
    assert [frame["id"] for frame in late["frames"]] == [8]


def with_a_gap(sonde, name):
    """A slice from 1 s to 2.2 s. Events are lost for its first 900 ms."""

    def line(at, text, tid=100):
        return f"com.example.app-{tid} (  100) [000] ...1 {at:.6f}: tracing_mark_write: {text}"

    lines = [
        line(0.9, "B|100|Choreographer#doFrame"),
        line(0.903, "E|100"),
        line(1.0, f"B|100|{name}"),
        "CPU:0 [LOST 500 EVENTS]",
        line(1.9, "C|100|count|1"),
        line(2.19, "B|100|DrawFrame", 101),
        line(2.2, "E|100"),
        line(2.2, "E|100", 101),
    ]
    return sonde.write("lost.txt", "# tracer: nop\n" + "\n".join(lines) + "\n")


def test_a_frame_across_lost_events_is_no_finding(sonde):
    trace = with_a_gap(sonde, "Choreographer#doFrame")
    assert "late_frames" not in [finding["kind"] for finding in findings(sonde, trace)]
    assert (
        "1 late frame is left out, because events were lost" in sonde.run("explain", trace).stdout
    )


def test_a_wait_for_a_monitor_does_not_include_lost_events(sonde):
    found = findings(sonde, with_a_gap(sonde, scenes.monitor()))
    (lock,) = [finding for finding in found if finding["kind"] == "lock_contention"]
    assert round(lock["lost_ns"] / MS) == 300 and "waited 300 ms" in lock["title"]


def test_the_advice_on_a_monitor_names_where_it_is_held(sonde):
    phone = Phone()
    scenes.waiting(WORKER, scenes.monitor(owner=APP), waker=APP)(phone, 0, 300)
    (lock,) = findings(sonde, phone.save(sonde), "--app", scenes.PACKAGE)
    assert "held at Cache.java:10" in lock["next_step"]


@pytest.mark.parametrize(
    "name, shown",
    [
        ("sendMessage(inputChannel=3a7f21c Main, seq=0x12, type=FINISHED)", "sendMessage"),
        ("acquire - VRI[Main]#7(f:0,a:1)frame=2", "acquire - VRI[Main]"),
        ("ViewPostImeInputStage id=0x2b", "ViewPostImeInputStage"),
        ("Feed#bind(int) 12", "Feed#bind(int)"),
        ("page=3", "page"),
    ],
)
def test_a_slice_is_named_without_its_arguments(sonde, name, shown):
    phone = Phone()
    busy(APP, name)(phone, 0, 200)
    (stall,) = findings(sonde, phone.save(sonde), "--app", scenes.PACKAGE)
    assert stall["budget"][0]["culprits"][0]["text"] == f"running in {shown}"


def test_neither_a_tracer_nor_an_unlisted_kernel_thread_is_the_app(sonde):
    trace = Trace()
    trace.process(1, "/sbin/init", ppid=0)
    trace.process(50, "/usr/bin/trace-cmd")
    trace.process(60, "/usr/bin/editor")
    trace.packet({2: {2: [{1: 16, 2: "rcu_preempt", 3: 16}]}})
    for cpu, (tid, ms) in enumerate([(50, 900), (16, 500), (60, 100)]):
        trace.switch(ns(0), cpu, tid)
        trace.switch(ns(ms), cpu, 0)
    path = sonde.write("linux.pftrace", trace.bytes())
    assert sonde.query(path, "select name from sonde_app") == [("editor",)]


def test_workers_that_mostly_run_do_not_poll(sonde):
    phone, at = Phone(), 0
    for ms in [3, 70, 10, 45, 25] * 130:
        phone.run(WORKER, at, ms)
        at += ms + 0.1
    (finding,) = findings(sonde, phone.save(sonde), "--app", scenes.PACKAGE)
    assert finding["kind"] == "background_cpu"


@pytest.mark.parametrize("thread, stalls", [("CrRendererMain", [200]), ("batchMain", [])])
def test_a_long_task_of_chromium_is_a_stall(sonde, thread, stalls):
    """The renderer's calls are on a track of their own, and its first thread does a little."""
    trace = Trace()
    trace.packet({60: {1: 1, 4: {1: 10, 2: 10, 5: "first"}}})
    trace.packet({60: {1: 2, 4: {1: 10, 2: 11, 5: thread}, 9: 1}})
    for track, at, ms in (1, 0, 1), (2, 0, 5), (2, 10, 200), (2, 300, 5):
        trace.packet({11: {9: 1, 11: track, 23: "RunTask"}}, ns(at))
        trace.packet({11: {9: 2, 11: track}}, ns(at + ms))
    found = findings(sonde, sonde.write("chrome.pftrace", trace.bytes()))
    assert [round(each["lost_ns"] / MS) for each in found if each["kind"] == "stall"] == stalls


def test_wakelocks_that_were_asked_for_and_are_absent_are_not_tested(sonde):
    phone = Phone()
    question = "What kept the device awake?"
    assert question not in sonde.run("explain", phone.save(sonde)).stdout
    phone.trace.packet({33: {2: {1: {1: "linux.ftrace", 100: {2: "power"}}}}})
    assert question in sonde.run("explain", phone.save(sonde)).stdout


def test_an_unchanged_comparison_lists_no_falls(sonde):
    phone = Phone()
    phone.good_frames()
    trace = phone.save(sonde)
    text = sonde.run("diff", trace, trace).stdout
    assert text.startswith("Unchanged") and "Largest falls" not in text


def linux_program():
    """It works for 20 ms. Another program runs on until 3 s."""
    trace = Trace()
    trace.process(APP, "./game")
    trace.process(scenes.HOG, "other")
    trace.switch(ns(0), 0, APP, "game")
    trace.slice(ns(1), span(19), APP, "init")
    trace.switch(ns(0), 1, scenes.HOG, "other")
    trace.switch(ns(3000), 1, 0)
    return trace


@pytest.mark.parametrize("options", [(), ("--slice", "load"), ("--thread", APP)])
def test_a_linux_program_that_hangs_is_not_healthy_and_not_told_to_stop_sleeping(sonde, options):
    trace = linux_program()
    trace.marker(ns(21), APP, f"B|{APP}|load\n")
    trace.switch(ns(22), 0, 0, prev_state=SLEEPING)
    (finding,) = findings(sonde, sonde.write("trace", trace.bytes()), "--app", APP, *options)
    assert round(finding["lost_ns"] / MS) == 2978
    assert "may be deadlocked" in finding["next_step"]


def test_a_wait_without_a_reason_is_only_probably_for_the_disk(sonde):
    trace = linux_program()
    trace.switch(ns(22), 0, 0, prev_state=2)
    trace.switch(ns(422), 0, APP, "game")
    trace.switch(ns(423), 0, 0)
    (finding,) = findings(sonde, sonde.write("trace", trace.bytes()), "--app", APP)
    assert finding["title"].startswith("Probable disk work") and "vfork" in finding["notes"][-1]


def test_a_start_past_the_end_says_where_times_count_from(sonde):
    trace = sonde.write("trace", linux_program().bytes())
    assert "from its beginning" in sonde.error("explain", trace, "--start", "87688s")


def test_waits_for_monitors_without_a_method_are_not_left_out(sonde):
    phone = Phone()
    bare = f"Lock contention on a monitor lock (owner tid: {APP})"
    scenes.waiting(WORKER, scenes.monitor(owner=APP), waker=APP)(phone, 0, 300)
    phone.slice(WORKER, 1, 298, bare)
    scenes.waiting(WORKER, bare, waker=APP)(phone, 400, 500)
    (finding,) = findings(sonde, phone.save(sonde))
    assert "waited 300 ms" in finding["title"] and "waited 500 ms" in finding["notes"][-1]


@pytest.mark.parametrize("leaked_a_dump, count", [(2_000_000, 1), (0, 0)])
def test_freeing_a_large_buffer_hides_no_leak(sonde, leaked_a_dump, count):
    trace, buffer = HeapTrace(), 60_000_000
    for dump in range(1, 11):
        totals = {
            "main;start": (buffer, buffer * (dump > 3)),
            "main;leak": (leaked_a_dump * dump, 0),
        }
        trace.native_dump(dump * 1000 * MS, totals)
    found = findings(sonde, sonde.write("trace", trace.bytes()))
    assert ["What leak allocates" in finding["title"] for finding in found] == [True] * count


@pytest.mark.parametrize("dumps, advice", [(1, "`sonde report`"), (10, "look outside it")])
def test_the_advice_on_growing_memory_heeds_the_heap_that_was_recorded(sonde, dumps, advice):
    trace = HeapTrace()
    for second in range(1, 11):
        kb = second * 10_000
        trace.process_memory(second * 1000 * MS, 10, rss_kb=kb, anon_kb=kb, swap_kb=0)
        if second > 10 - dumps:
            trace.native_dump(second * 1000 * MS, {"main;start": (100_000, 0)})
    (finding,) = findings(sonde, sonde.write("trace", trace.bytes()))
    assert advice in finding["next_step"]


def test_busy_is_a_share_of_the_time_with_scheduling(sonde):
    trace = Trace()
    trace.meminfo(ns(-900), 8000, 4000)
    for at, tid in ((0, APP), (50, 0), (100, APP)):
        trace.switch(ns(at), 0, tid)
    cpu = sonde.json("summary", sonde.write("trace", trace.bytes()))["cpu"]
    assert cpu["busy_share"] == cpu["by_cpu"][0]["busy_share"] == pytest.approx(0.5)


def test_a_cache_that_replaces_its_entries_does_not_leak(sonde):
    trace, size = HeapTrace(), 30_000_000
    for dump in range(1, 11):
        replaced = size * dump // 10
        totals = {"main;fill": (size, replaced), "main;refresh": (replaced, 0)}
        trace.native_dump(dump * 1000 * MS, totals)
    assert findings(sonde, sonde.write("trace", trace.bytes())) == []


def test_busy_leaves_out_what_a_ring_buffer_overwrote(sonde):
    def switch(cpu, second, before, after):
        return (
            f"t-{before} [00{cpu}] d..3 {second}.000000: sched_switch: "
            f"prev_comm=t prev_pid={before} prev_prio=120 prev_state=S ==> "
            f"next_comm=t next_pid={after} next_prio=120\n"
        )

    text = "# tracer: nop\n# entries-in-buffer/entries-written: 4/400   #P:2\n" + switch(
        0, 1, 0, 10
    )
    text += "##### CPU 1 buffer started ####\n" + switch(1, 10, 0, 20)
    text += switch(0, 11, 10, 0) + switch(1, 11, 20, 0)
    assert sonde.json("summary", sonde.write("wrap.txt", text))["cpu"]["busy_share"] == 1


def test_busy_is_right_where_the_last_run_has_no_switch_after_it(sonde):
    runs = [{"ts": 0, "dur": 1000}, {"ts": 2000, "dur": 98_000}]
    events = [
        {"ph": "T", "name": "Running", "pid": 1, "tid": 1, "args": {"cpu": 0}, **run}
        for run in runs
    ]
    cpu = sonde.json("summary", sonde.write("runs.json", json.dumps(events)))["cpu"]
    assert cpu["busy_share"] == pytest.approx(0.99)
