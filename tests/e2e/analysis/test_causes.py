"""Causes that are easy to get wrong, launches and ANRs, on generated traces."""

import re

import pytest
from support import phone as scenes
from support.phone import APP, PACKAGE, PERIOD, RENDER, SERVER, WORKER, Phone
from support.phone import busy, ns, span, waiting

MS = 1_000_000
LITTLE, BIG = 0, 7
CPU_LIMITS, COOLING = 12, 342
COMPOSITOR = 600


def on_core(cpu):
    def scene(phone, at, dur):
        phone.slice(APP, at + 0.001, dur - 0.002, "traversal")
        phone.run(APP, at, dur, cpu=cpu)

    return scene


def two_clusters():
    """There are no capacities, and the little cores' frequency is not far below the others'."""
    phone = Phone()
    for cpu in range(8):
        phone.trace.cpu_frequency(ns(-20), cpu, 1_800_000 if cpu < 4 else 2_400_000)
    phone.good_frames(40, ui=8, on_ui=on_core(BIG))
    return phone


def first(sonde, phone, *options):
    finding = sonde.json("explain", phone.save(sonde), *options)["findings"][0]
    line = next(line for line in finding["budget"] if line["cause"] == finding["cause"])
    return finding, line["culprits"][0]


@pytest.mark.parametrize("count, is_inferred", [(6, False), (1, True)])
def test_the_same_work_on_a_little_core_is_blamed_on_the_core(sonde, count, is_inferred):
    phone = two_clusters()
    for i in range(count):
        phone.frame(1000 + i * 50, 7 + i, ui=24, on_ui=on_core(LITTLE))
    finding, culprit = first(sonde, phone)
    assert (finding["cause"], finding["count"]) == ("slow_core", count)
    assert finding["is_inferred"] == is_inferred
    assert "on little CPU 0, smaller than the thread usually gets" in culprit["text"]
    assert "chose a small core" in finding["next_step"]


def test_more_work_on_the_usual_core_is_work(sonde):
    phone = two_clusters()
    phone.frame(1000, 7, ui=24, on_ui=on_core(BIG))
    assert first(sonde, phone)[0]["cause"] == "ui_work"


@pytest.mark.parametrize(
    "is_limited, is_cooled, words",
    [(False, False, "not yet up to speed"), (True, False, "capped"), (True, True, "for heat")],
)
def test_heat_is_told_from_a_slow_ramp(sonde, is_limited, is_cooled, words):
    phone = two_clusters()
    phone.trace.cpu_frequency(ns(990), BIG, 600_000)
    if is_limited:
        phone.trace.event(ns(990), CPU_LIMITS, {1: 300_000, 2: 600_000, 3: BIG})
    if is_cooled:
        phone.trace.event(ns(989), COOLING, {1: 9, 2: "thermal-cpufreq-1"})
    phone.frame(1000, 7, ui=32, on_ui=on_core(BIG))
    finding, culprit = first(sonde, phone)
    assert finding["cause"] == "slow_core" and words in culprit["text"]


@pytest.mark.parametrize("skipped, late", [((), 0), ((22,), 1)])
def test_a_frame_is_no_hitch_if_the_compositor_had_a_buffer(sonde, skipped, late):
    phone = Phone(api=30)
    phone.trace.process(COMPOSITOR, "/system/bin/surfaceflinger")
    phone.good_frames(20, timeline=False)
    phone.frame(20 * PERIOD, 7, ui=20, timeline=False)
    phone.good_frames(20, at=22 * PERIOD, timeline=False)
    layer = f"{PACKAGE}/{PACKAGE}.Main#0"
    for vsync in set(range(45)) - set(skipped):
        phone.trace.counter(ns(vsync * PERIOD - 6), COMPOSITOR, layer, 2)
        phone.trace.counter(ns(vsync * PERIOD - 5), COMPOSITOR, layer, 1)
    assert sonde.json("summary", phone.save(sonde))["frames"]["late"] == late


def nested(*names):
    def scene(phone, at, dur):
        for depth, name in enumerate(names[:-1], 1):
            phone.slice(APP, at + depth * 1e-4, dur - depth * 2e-4, name)
        busy(APP, names[-1])(phone, at, dur)

    return scene


@pytest.mark.parametrize(
    "names, words, advice",
    [
        (("traversal", "Feed.bind 12", "inflate"), "in Feed.bind (inflate)", "Inflate less"),
        (("RV OnBindView", "measure"), "in measure", "DiffUtil"),
        (("Compose:recompose", "Avatar"), "in Avatar", "Recompose less"),
        (("SharedPreferencesImpl#commit",), "in SharedPreferencesImpl#commit", "apply()"),
        (("Drawing  0.00  0.00 720.00",), "in Drawing", "Do less in the named slices"),
    ],
)
def test_the_apps_own_slice_is_named_and_the_advice_fits(sonde, names, words, advice):
    phone = Phone()
    phone.good_frames()
    phone.frame(400, 7, ui=40, on_ui=nested(*names))
    finding, culprit = first(sonde, phone)
    assert culprit["text"] == f"running {words}" and advice in finding["next_step"]


def test_a_printed_time_can_be_pasted(sonde):
    phone = Phone()
    phone.good_frames()
    waiting(APP, "poll")(phone, 1000, 300)
    trace = phone.save(sonde)
    start, end = re.search(r"When: (\S+) to (\S+)", sonde.run("explain", trace).stdout).groups()
    selection = sonde.json("explain", trace, "--start", start, "--end", end)["selection"]
    assert selection["ts"] == pytest.approx(ns(1000), abs=2000)
    assert selection["total_ns"] == pytest.approx(span(300), abs=4000)


def test_any_launch_is_broken_down_to_full_display(sonde):
    phone = Phone()
    phone.launch(0, 200, "cold")
    busy(WORKER, "fetch")(phone, 210, 289)
    waiting(APP, None, waker=WORKER)(phone, 205, 295)
    busy(APP, "reportFullyDrawn() for Main")(phone, 501, 1)
    phone.frame(503, 9)
    trace = phone.save(sonde)
    assert sonde.json("explain", trace)["findings"] == []
    initial, full = sonde.json("explain", trace, "--launch")["findings"]
    assert (initial["kind"], initial["notes"]) == ("launch", [])
    assert "bindApplication" in [phase["name"] for phase in initial["phases"]]
    assert [round(part["total_ns"] / MS) for part in (initial, full)] == [200, 310]
    assert "running in fetch" in full["budget"][0]["culprits"][0]["text"]
    assert "no launch of hog" in sonde.error("explain", trace, "--launch", "--app", "hog")


def test_an_unfair_launch_says_why(sonde):
    phone = Phone()
    phone.trace.package(PACKAGE, 10100, debuggable=True)
    state = f"location=/data/app/{PACKAGE}-1/oat/arm64/base.odex status=up-to-date filter=verify"
    phone.launch(0, 200, "cold", init=busy(APP, f"{state} reason=install"))
    phone.trace.switch(ns(20), 9, 900, "dex2oat64")
    phone.trace.switch(ns(120), 9, 0)
    notes = " ".join(first(sonde, phone, "--launch")[0]["notes"])
    for words in "is debuggable", "not compiled (verify)", "dex2oat ran for 100 ms":
        assert words in notes


def hang(phone):
    """The main thread waits for a monitor, whose owner waits for a thread that reads the disk."""
    waiting(APP, scenes.monitor(), waker=WORKER)(phone, 1000, 7000)
    waiting(WORKER, "await", waker=RENDER)(phone, 990, 7005)
    scenes.reading_disk(RENDER)(phone, 980, 7010)


@pytest.mark.parametrize("is_logged", [False, True])
def test_an_anr_is_followed_down_the_chain(sonde, is_logged):
    phone = Phone()
    hang(phone)
    reason = "Input dispatching timed out. Waited 5001ms for MotionEvent"
    if is_logged:
        phone.trace.clock_snapshot({1: 0, 6: 0})
        phone.trace.log(ns(6500), SERVER, "ActivityManager", f"ANR in {PACKAGE}\nReason: {reason}")
    else:
        phone.trace.counter(ns(6500), SERVER, f"ErrorId:{PACKAGE} {APP}#ab-12", 1)
        phone.trace.counter(ns(6500), SERVER, f"Subject(for ErrorId ab-12):{reason}", 1)
    findings = sonde.json("explain", phone.save(sonde))["findings"]
    anr = next(finding for finding in findings if finding["kind"] == "anr")
    assert "stall" not in [finding["kind"] for finding in findings]
    assert (anr["cause"], round(anr["lost_ns"] / MS)) == ("lock", 7000) and reason in anr["notes"][
        0
    ]
    text = anr["budget"][0]["culprits"][0]["text"]
    assert (
        "at the end of a chain of 3 threads, RenderThread (101) spent 6.99 s waiting for I/O"
        in text
    )


def test_another_apps_anr_is_not_this_ones(sonde):
    phone = Phone()
    hang(phone)
    phone.trace.counter(ns(6500), SERVER, "ErrorId:org.example.other 77#ab-12", 1)
    kinds = [finding["kind"] for finding in sonde.json("explain", phone.save(sonde))["findings"]]
    assert "anr" not in kinds and "stall" in kinds


def test_time_in_which_all_events_were_lost_is_not_work(sonde):
    lines = [
        "app-100 (  100) [000] ...1 1.000000: tracing_mark_write: B|100|load",
        "CPU:0 [LOST 500 EVENTS]",
        "app-100 (  100) [000] ...1 1.900000: tracing_mark_write: B|100|parse",
        "app-100 (  100) [000] ...1 1.950000: tracing_mark_write: E|100",
        "app-100 (  100) [000] ...1 2.000000: tracing_mark_write: E|100",
    ]
    trace = sonde.write("lost.txt", "# tracer: nop\n" + "\n".join(lines) + "\n")
    budget = sonde.json("explain", trace, "--slice", "load")["selection"]["budget"]
    assert {line["cause"]: line["duration_ns"] // MS for line in budget} == {
        "unexplained": 900,
        "work": 100,
    }
