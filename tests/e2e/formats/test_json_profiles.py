"""Profiles in JSON: V8's, Hermes's, speedscope's and the Firefox Profiler's."""

import json

import pytest
from support.damage import assert_survives_damage
from support.perf_builder import Event, PerfData


def folded(sonde, document, *args):
    path = sonde.write("profile", json.dumps(document))
    lines = sonde.run("flame", path, "--folded", *args).stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


def node(id, name, **links):
    return {"id": id, "callFrame": {"functionName": name, "url": "a.js", "lineNumber": 6}, **links}


NODES = [
    node(1, "(root)", children=[2, 4]),
    node(2, "", children=[3]),
    node(3, "sort"),
    node(4, "(idle)"),
]
# The third sample is earlier than the second, as happens in real profiles.
V8 = {"nodes": NODES, "startTime": 100, "samples": [3, 4, 2, 4], "timeDeltas": [0, 30, -10, 50]}
V8_STACKS = {"(anonymous:7);sort": 20_000, "(anonymous:7)": 10_000}


def profile_event(name, tid, ts, data, phase="P"):
    return {
        "ph": phase,
        "name": name,
        "id": 1,
        "pid": 1,
        "tid": tid,
        "ts": ts,
        "args": {"data": data},
    }


def chunk(ts, nodes, part):
    samples = {"nodes": nodes, "samples": V8["samples"][part]}
    data = {"cpuProfile": samples, "timeDeltas": V8["timeDeltas"][part]}
    return profile_event("ProfileChunk", 9, ts, data)


CHUNKS = [
    profile_event("Profile", 5, 100, {"startTime": 100}),
    chunk(200, [node(1, "(root)"), node(2, "", parent=1), node(3, "sort", parent=2)], slice(1)),
    chunk(300, [node(4, "(idle)", parent=1)], slice(1, None)),
]
OLD_TREE = {"id": 2, "functionName": "", "lineNumber": 7}
OLD_TREE["children"] = [{"id": 3, "functionName": "sort"}]
OLD_ROOT = {"id": 1, "functionName": "(root)"}
OLD_ROOT["children"] = [OLD_TREE, {"id": 4, "functionName": "(idle)"}]
V8_FORMS = {
    "whole": V8,
    "wrapped": {"profile": V8},
    "chunks": {"traceEvents": CHUNKS},
    "event": [profile_event("CpuProfile", 5, 100, {"cpuProfile": V8}, "I")],
    "old": {"head": OLD_ROOT, "samples": V8["samples"], "timestamps": [100, 130, 120, 170]},
}


@pytest.mark.parametrize("form", V8_FORMS)
def test_v8(sonde, form):
    assert folded(sonde, V8_FORMS[form]) == V8_STACKS
    assert list(folded(sonde, V8_FORMS[form], "--event", "idle")) == ["(idle)"]


def test_chunks_belong_to_the_sampled_thread(sonde):
    sql = "select distinct tid from perf_sample join thread using (utid)"
    assert sonde.query(sonde.write("trace", json.dumps(CHUNKS)), sql) == [(5,)]


HERMES = {
    "traceEvents": [],
    "samples": [
        {"ts": str(ts), "pid": 1, "tid": "2", "sf": frame}
        for ts, frame in [(10, 3), (20, 4), (30, 2), (9000, 3)]
    ],
    "stackFrames": {
        "1": {"name": "[root]"},
        "2": {"name": "render(http://host:8081/a.bundle:5:1)", "parent": 1},
        "3": {"name": "sort(http://host:8081/a.bundle:8:2)", "parent": 2},
        "4": {"name": "sort(http://host:8081/a.bundle:9:7)", "parent": 2},
    },
}


def test_hermes_joins_a_functions_lines_and_leaves_out_gaps(sonde):
    assert folded(sonde, HERMES) == {"render;sort": 30_000, "render": 10_000}


def test_a_circle_of_parents_ends(sonde):
    nodes = [node(1, "a", parent=2), node(2, "b", parent=1)]
    assert list(folded(sonde, {"nodes": nodes, "samples": [1], "timeDeltas": [1]})) == ["b;a"]


EVENTS = [("O", 0, 0), ("O", 1, 1), ("C", 1, 3.5), ("C", 0, 4)]
SPEEDSCOPE = {
    "shared": {"frames": [{"name": "a"}, {"name": "b"}]},
    "profiles": [
        {"type": "sampled", "name": "one", "unit": "seconds", "samples": [[1]], "weights": [0.25]},
        {
            "type": "evented",
            "name": "two",
            "unit": "milliseconds",
            "events": [dict(zip(("type", "frame", "at"), event)) for event in EVENTS],
        },
    ],
}


def test_speedscope(sonde):
    expected = {"one;b": 250_000_000, "two;a": 1_500_000, "two;a;b": 2_500_000}
    assert folded(sonde, SPEEDSCOPE, "--threads") == expected


META = {"preprocessedProfileVersion": 49, "sampleUnits": {"threadCPUDelta": "µs"}}
LIBS = [{"path": "/lib/a.so", "codeId": "AB12"}]
TABLES = {
    "stringArray": ["main", "0x10"],
    "funcTable": {"name": [0, 1], "resource": [-1, 0]},
    "resourceTable": {"lib": [0]},
    "frameTable": {"func": [0, 1], "address": [-1, 16]},
    "stackTable": {"frame": [0, 1], "prefix": [None, 0]},
}
SAMPLES = {"stack": [1, None, 0], "weight": [2, 1, 1], "threadCPUDelta": [7, 0, 0]}
SHARED = {
    "stringArray": TABLES["stringArray"],
    "funcTable": {"name": [0, 1], "resource": [0, 0], "flags": [0, 0]},
    "frameTable": {"func": [0, 1], "address": [0, 16], "lib": [0, 0], "flags": [0, 2]},
    "stackTable": {"frame": [0, 1], "prefixOffset": [0, 1]},
}
FIREFOX = {
    "by thread": {"threads": [{**TABLES, "samples": {**SAMPLES, "time": [1, 2, 3.5]}}]},
    "shared": {"shared": SHARED, "threads": [{"samples": {**SAMPLES, "timeDeltas": [1, 1, 1.5]}}]},
}


@pytest.mark.parametrize("form", FIREFOX)
def test_firefox(sonde, form):
    document = {"meta": META, "libs": LIBS, **FIREFOX[form]}
    assert folded(sonde, document) == {"main;[a.so]": 2, "main": 1}
    assert folded(sonde, document, "--event", "cpu-time") == {"main;[a.so]": 7000}
    sql = """select rel_pc, build_id, (select max(ts) from perf_sample) from stack_profile_frame f
        join stack_profile_mapping m on f.mapping = m.id where m.name = '/lib/a.so'"""
    assert sonde.query("profile", sql) == [(16, "ab12", 3_500_000)]


def test_gecko(sonde):
    thread = {
        "name": "main",
        "stringTable": ["run (in /lib/a.so)", "step (in /lib/b.so)"],
        "frameTable": {"schema": {"location": 0}, "data": [[0], [1]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[None, 0], [0, 1]]},
        "samples": {"schema": {"stack": 0, "time": 1}, "data": [[1, 1], [1, 2]]},
    }
    document = {"meta": {}, "threads": [thread], "processes": [{"threads": [thread]}]}
    assert folded(sonde, document) == {"run;step": 4}


@pytest.mark.parametrize("name", ["out.speedscope.json", "out.firefox.json"])
def test_exports_read_back_equal(sonde, name):
    data = PerfData(Event("cpu-clock"), Event("page-faults"), simpleperf=True)
    data.comm(10, "app")
    data.comm(10, "pool (a)", tid=11)
    data.mmap(10, 0x1000, 0x1000, "/bin/app")
    data.symbols("/bin/app", {"main": (0x0, 0x100), "work": (0x100, 0x100)})
    for event, tid, period in [(0, 10, 1001), (0, 10, 1234567), (0, 11, 5), (1, 11, 3)]:
        data.sample(10, [0x1110, 0x1010], tid=tid, event=event, period=period)
    data.sample(10, [0x1010], tid=10, period=0)
    data.write(sonde.folder / "perf.data")
    sonde.run("export", "perf.data", "-o", name)
    keys = ("--sort", "comm,pid,tid,dso,symbol")
    assert sonde.json("report", name, *keys) == sonde.json("report", "perf.data", *keys)


DOCUMENTS = {
    "v8": V8,
    "hermes": HERMES,
    "speedscope": SPEEDSCOPE,
    "firefox": {"meta": META, "libs": LIBS, **FIREFOX["by thread"]},
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_cut_file_gives_what_it_has(sonde, name):
    done = sonde.run("report", sonde.write("cut", json.dumps(DOCUMENTS[name])[:-6]))
    assert "truncated" in done.stderr and done.stdout


@pytest.mark.parametrize("name", DOCUMENTS)
def test_damage_is_survived(sonde, name):
    assert_survives_damage(sonde, json.dumps(DOCUMENTS[name]).encode())


def test_a_frame_s_id_may_have_a_point(sonde):
    samples = [{**sample, "sf": float(sample["sf"])} for sample in HERMES["samples"]]
    assert folded(sonde, {**HERMES, "samples": samples}) == folded(sonde, HERMES)


def test_firefox_s_devtools_put_their_markers_first(sonde):
    profile = next(iter(FIREFOX.values()))
    wrapped = {"markers": [{"isOffMainThread": False}] * 5000, "profile": profile}
    assert folded(sonde, wrapped) == folded(sonde, profile)
