"""Flutter's timelines, and the threads of game engines."""

import json

import pytest
from pytest import approx
from support.phone import APP, PACKAGE, Phone, ns, span
from support.ui_server import UiServer

MS = 1_000_000
UI, RASTER = 2, 3
FRAMES = """SELECT round(ui_dur / 1e6), round(render_dur / 1e6), is_late, bound_by
            FROM sonde_frame WHERE method = 'flutter' ORDER BY ts"""


def flutter_slices(frames, period=1000 / 60):
    """Each of `frames` is a build's and a raster's milliseconds. A raster of None is not drawn."""
    ui_free = raster_free = 0
    for number, (build, raster) in enumerate(frames, 1):
        at = max(ui_free // period + 1, number) * period
        vsync = {"StartTime": str(round(at * MS)), "TargetTime": str(round((at + period) * MS))}
        yield UI, at, build + 0.3, "VsyncProcessCallback", vsync
        yield UI, at + 0.01, build + 0.2, "Animator::BeginFrame", {"frame_number": str(number)}
        yield UI, at + 0.1, build, "Frame", {}
        yield UI, at + 0.2, build - 0.2, "BUILD", {}
        ui_free = at + build + 0.3
        if raster:
            start = max(ui_free, raster_free) + 0.01
            yield RASTER, start, raster, "GPURasterizer::Draw", {}
            yield RASTER, start + 0.01, raster - 0.02, "DoDraw", {"frame_number": str(number)}
            raster_free = start + raster


def as_json(sonde, slices, name="timeline.json"):
    events = [
        {"ph": "X", "pid": 1, "tid": tid, "ts": at * 1000, "dur": dur * 1000, "name": n, "args": a}
        for tid, at, dur, n, a in slices
    ]
    return sonde.write(name, json.dumps({"traceEvents": events}))


def as_atrace(sonde, slices):
    phone = Phone()
    phone.trace.process(APP, PACKAGE, threads={110 + UI: "1.ui", 110 + RASTER: "1.raster"})
    for tid, at, dur, name, _ in slices:
        phone.slice(110 + tid, at, dur, name)
    return phone.save(sonde)


@pytest.mark.parametrize("write", [as_json, as_atrace])
def test_each_thread_has_a_period_of_its_own(sonde, write):
    frames = [(12, 12), (2, None), (3, 4), (40, 5), (4, 30), (5, 6), (6, 2)]
    assert sonde.query(write(sonde, flutter_slices(frames)), FRAMES) == [
        (12, 12, 0, None),
        (3, 4, 0, None),
        (40, 5, 1, "ui"),
        (4, 30, 1, "raster"),
        (5, 6, 0, None),
        (6, 2, 0, None),
    ]


def test_the_period_is_the_displays(sonde):
    path = as_json(sonde, flutter_slices([(3, 3), (10, 3)], period=1000 / 120))
    assert [row[2] for row in sonde.query(path, FRAMES)] == [0, 1]


def test_a_build_that_begins_late_is_late(sonde):
    slices = [*flutter_slices([(1, 1)])]
    slices += [(tid, at + 200, *rest) for tid, at, *rest in slices]
    slices += [(9, 50, 166.67, "VsyncSchedulingOverhead", {}), (UI, 40, 176, "decode", {})]
    (finding,) = sonde.json("explain", as_json(sonde, slices))["findings"]
    assert finding["budget"][0]["culprits"][0]["slice"] == "decode"
    assert finding["lost_ns"] == approx(150 * MS, rel=0.001)


def test_every_command_has_flutters_frames(sonde):
    good = as_json(sonde, flutter_slices([(4, 4)] * 20), "good.json")
    bad = as_json(sonde, flutter_slices([(4, 4), (40, 4)] * 10), "bad.json")
    assert sonde.json("explain", good)["findings"] == []
    (finding,) = sonde.json("explain", bad)["findings"]
    assert (finding["cause"], finding["count"]) == ("ui_work", 10)
    assert finding["notes"] == ["10 frames were held up by the UI thread."]
    frames = sonde.json("summary", bad)["frames"]
    assert (frames["method"], frames["late"]) == ("flutter", 10)
    assert [part["mean_ns"] for part in frames["by_part"]] == approx([22 * MS, 4 * MS])
    sonde.run("diff", good, bad, "--check", status=3)


@pytest.mark.parametrize("building, kinds", [(1500, ["slow_start"]), (100, [])])
def test_flutters_first_frame(sonde, building, kinds):
    slices = [
        (1, 0, 5, "FlutterEngineMainEnter", {}),
        (UI, 200, 10, "Framework initialization", {}),
        (UI, 211, building - 12, "BUILD", {}),
        (UI, 200 + building, 0, "Widgets built first useful frame", {}),
        (RASTER, 201 + building, 40, "GPURasterizer::Draw", {}),
        (UI, 250 + building, 0, "Rasterized first useful frame", {}),
    ]
    path = as_json(sonde, slices)
    assert sonde.query(path, "SELECT dur FROM sonde_launch") == [((250 + building) * MS,)]
    assert [finding["kind"] for finding in sonde.json("explain", path)["findings"]] == kinds
    (launch,) = sonde.json("explain", path, "--launch")["findings"]
    assert [phase["duration_ns"] / MS for phase in launch["phases"]] == [200, building, 50]


ENGINES = {
    "unity": ["UnityMain", "UnityGfxDeviceW"],
    "unreal": ["GameThread", "RenderThread 1", "RHIThread"],
}


def game(threads, slow):
    """Each thread works in turn. `slow` is the index of one that once takes long, or "gpu"."""
    phone = Phone()
    trace = phone.trace
    trace.process(APP, PACKAGE, threads=dict(enumerate(threads, 110)))
    at = 0
    for number in range(40):
        for index, name in enumerate(threads):
            dur = 40 if (number, index) == (20, slow) else 3
            trace.waking(ns(at), 110 + index, name, 110 + index - 1 if index else 0, 8 + index)
            trace.switch(ns(at) + 1, 8 + index, 110 + index, name)
            trace.switch(ns(at + dur) + 2, 8 + index, 0)
            at += dur
        wait = 16 - 3 * len(threads) + (40 if (number, slow) == (20, "gpu") else 0)
        trace.slice(ns(at), span(wait) - 5, 109 + len(threads), "eglSwapBuffers", APP)
        at += wait
    return phone


@pytest.mark.parametrize(
    "engine, slow, bound, words",
    [
        ("unity", 0, "game", "the game thread"),
        ("unity", 1, "render", "the render thread"),
        ("unity", "gpu", "gpu", "the GPU"),
        ("unreal", 0, "game", "the game thread"),
        ("unreal", 1, "render", "the render thread"),
        ("unreal", 2, "render", "the render thread"),
    ],
)
def test_what_held_a_games_frame_up(sonde, engine, slow, bound, words):
    path = game(ENGINES[engine], slow).save(sonde)
    assert sonde.query(path, "SELECT bound_by FROM sonde_frame WHERE is_late") == [(bound,)]
    (finding,) = sonde.json("explain", path)["findings"]
    assert f"1 frame was held up by {words}." in finding["notes"]
    assert finding["cause"] == {"game": "work", "render": "render_work", "gpu": "gpu"}[bound]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_steady_game_has_no_finding(sonde, engine):
    assert sonde.json("explain", game(ENGINES[engine], None).save(sonde))["findings"] == []


def test_the_warm_up_frame_is_built_after_the_engines_slice(sonde):
    slices = [
        (UI, 0, 0.01, "Animator::BeginFrame", {}),
        (UI, 100, 300, "Frame", {}),
        (RASTER, 390, 20, "GPURasterizer::Draw", {}),
    ]
    assert sonde.query(as_json(sonde, slices), FRAMES) == [(300, 20, 1, "ui")]


def test_an_export_of_devtools_holds_a_perfetto_trace(sonde):
    trace = (sonde.folder / as_atrace(sonde, flutter_slices([(3, 4)]))).read_bytes()
    export = {"devToolsSnapshot": True, "performance": {"traceBinary": list(trace)}}
    text = json.dumps(export, indent=2)
    for saved in text, "\ufeff" + text.replace("\n", "\r\n"), json.dumps(export).encode("utf-16"):
        assert sonde.query(sonde.write("export.json", saved), FRAMES) == [(3, 4, 0, None)]
    assert "cut short" in sonde.run("summary", sonde.write("cut.json", text[:-200])).stderr
    export["performance"]["traceBinary"] = []
    assert "holds no timeline" in sonde.error("summary", sonde.write("none", json.dumps(export)))


def test_the_web_app_has_flutters_frames(sonde):
    path = as_json(sonde, flutter_slices([(4, 4), (40, 4), (4, 4)]))
    with UiServer(sonde, "--no-browser", path) as ui:
        (late,) = (f for f in ui.get("recordings/file1/frames")["frames"] if f["late"])
        assert late["bound_by"] == "ui"
        assert (
            ui.get("recordings/file1/findings", row=late["row"])["selection"]["cause"] == "ui_work"
        )
