"""Files that look like something else, or that hold more than one recording."""

import gzip
import json
import random

import pytest
from support.perf_builder import FILE_DEX, FILE_SYMBOL_MAP, PerfData
from support.protobuf import message
from test_archives import zipped


def folded(sonde, contents, *args):
    return sonde.run("flame", sonde.write("input", contents), "--folded", *args).stdout.splitlines()


def event(name, tid=1):
    return {"ph": "X", "name": name, "ts": 1, "dur": 5, "pid": 1, "tid": tid}


@pytest.mark.parametrize("form", ["[%s]\n", '{"traceEvents":[%s]}', "[%s,\n"])
def test_joined_json_traces_are_read_whole(sonde, form):
    text = "".join(form % json.dumps(event(name)) for name in "ab")
    assert sonde.query(sonde.write("two", text), "select name from slice") == [("a",), ("b",)]


def test_what_follows_a_json_trace_is_mentioned(sonde):
    path = sonde.write("trace", json.dumps([event("a")]) + "\nDone.")
    assert "5 bytes follow" in sonde.run("summary", path).stderr


@pytest.mark.parametrize("order", ["12456", "61245", "45216"])
def test_joined_pprof_profiles_are_read_whole(sonde, order):
    def profile(name, weight):
        fields = {"1": {1: 1, 2: 2}, "2": {1: 1, 2: weight}, "4": {1: 1, 4: {1: 1}}}
        fields.update({"5": {1: 1, 2: 3}, "6": ["", "cpu", "nanoseconds", name]})
        return gzip.compress(b"".join(message({int(n): fields[n]}) for n in order))

    joined = profile("a", 1) + profile("b", 2) + profile("a", 4)
    assert sorted(folded(sonde, joined)) == ["a 5", "b 2"]


def program(**options):
    data = PerfData(**options)
    data.comm(10, "app")
    data.mmap(10, 0x1000, 0x1000, "/bin/app")
    data.symbols("/bin/app", {"main": (0x0, 0x100)})
    return data


@pytest.mark.parametrize("simpleperf", [False, True])
def test_joined_perf_data_is_mentioned(sonde, simpleperf):
    data = program(simpleperf=simpleperf)
    data.sample(10, [0x1010])
    said = sonde.run("report", sonde.write("two", data.to_bytes() * 2)).stderr
    assert f"{len(data.to_bytes())} bytes follow" in said


@pytest.mark.parametrize(
    "text", ["error: exit status 1", "Tests passed 3\nFailed: 0", "a; b c 2", "exit 1", "Killed 9"]
)
def test_a_message_is_no_profile(sonde, text):
    assert "not in a format" in sonde.error("report", sonde.write("log", text + "\n"))


def test_a_copy_of_android_studio_s_log_is_read(sonde):
    text = "2025-01-31 10:15:02.123  4321-4330  My Tag   com.example.shop   W  a: I b\n"
    sql = "select ts, tid, prio, tag, msg from android_logs join thread using (utid)"
    rows = sonde.query(sonde.write("log", text), sql)
    assert rows == [(1738318502_123_000_000, 4330, 5, "My Tag", "a: I b")]


def test_stacks_of_one_frame_are_a_profile(sonde):
    assert len(folded(sonde, "main 3\noperator new(unsigned long) 2\n")) == 2


def test_thread_zero_is_the_main_thread_only_if_no_other_is(sonde):
    sql = "select name, tid from thread_slice order by name"
    alone, both = [event("a", 0)], [event("a", 0), event("b", 1)]
    assert sonde.query(sonde.write("alone", json.dumps(alone)), sql) == [("a", 1)]
    assert sonde.query(sonde.write("both", json.dumps(both)), sql) == [("a", 0), ("b", 1)]


def test_the_kinds_of_core_add_up(sonde):
    sample = "app 1 1.0: {} {}/cycles/P:\n\t10 {} (/app)\n\n"
    text = sample.format(1, "cpu_atom", "boot") + sample.format(9, "cpu_core", "bake")
    assert sorted(folded(sonde, text)) == ["bake 9", "boot 1"]
    assert folded(sonde, text, "--event", "cpu_atom/cycles/P") == ["boot 1"]


def test_compiler_tiers_are_one_function(sonde):
    assert folded(sonde, "a;b_[0] 1\na;b_[1] 2\na;b_[j] 4\n") == ["a;b 7"]


def test_the_collector_is_not_hidden_with_the_interpreter(sonde):
    data = program(simpleperf=True)
    data.mmap(10, 0x2000, 0x1000, "/apex/lib64/libart.so")
    data.mmap(10, 0x3000, 0x1000, "/data/app/base.apk")
    art = {"ExecuteNterp": (0, 0x100), "_ZN3art2gc4Heap7CollectEv": (0x100, 0x100)}
    data.symbols("/apex/lib64/libart.so", art)
    data.symbols("/data/app/base.apk", {"a.App.run": (0, 0x100)}, kind=FILE_DEX)
    data.sample(10, [0x2110, 0x2010, 0x3010, 0x2010], period=1)
    assert folded(sonde, data.to_bytes()) == ["a.App.run;art::gc::Heap::Collect() 1"]


@pytest.mark.parametrize("mapping", [None, "//anon", "/memfd:doublemapper (deleted)"])
def test_a_stored_perf_map_names_jit_code(sonde, mapping):
    data = program(simpleperf=True)
    if mapping:
        data.mmap(10, 0x8000, 0x1000, mapping)
    table = {"outer": (0x8000, 0x100), "inner": (0x8100, 0x100)}
    data.symbols("perf-10.map", table, kind=FILE_SYMBOL_MAP, file_offset=None)
    data.sample(10, [0x8110, 0x8010, 0x1010], period=1)
    assert folded(sonde, data.to_bytes()) == ["main;outer;inner 1"]


@pytest.mark.parametrize(
    "name, restored",
    [
        ("android.os.Handler: k7", "android.os.Handler: shop.Worker"),
        ("k7: #12", "shop.Worker: #12"),
        ("post k7@1f2e3d4", "post shop.Worker@1f2e3d4"),
        ("cache: k7", "cache: k7"),
        ("k7.a", " | ".join(f"shop.Worker.m{n}" for n in range(12))),
    ],
)
def test_r8_classes_without_a_package(sonde, name, restored):
    methods = "".join(f"    void m{n}(T{n}) -> a\n" for n in range(12))
    sonde.write("mapping.txt", "shop.Worker -> k7:\n" + methods)
    path = sonde.write("trace", json.dumps([event(name)]))
    assert sonde.query(path, "select name from slice", "--mapping", "mapping.txt") == [(restored,)]


@pytest.mark.parametrize("package, restored", [("", "shop.Cart"), ("com.other", None)])
def test_a_map_in_a_trace_that_names_no_package_is_for_any(sonde, package, restored):
    location = {1: 1, 2: "/data/app/com.example.shop-1/base.apk"}
    graph = {1: 10, 2: {1: 1, 2: 1, 3: 8}, 8: location, 9: {1: 1, 2: 1, 3: "k"}}
    mapping = {1: package, 3: {1: "k", 2: "shop.Cart"}}
    trace = message({1: [{8: 1, 10: 1, 56: graph}, {64: mapping}]})
    sql = "select deobfuscated_name from heap_graph_class where location is not null"
    assert sonde.query(sonde.write("trace", trace), sql) == [(restored,)]


BINARY = b"PERFILE2" + random.Random(1).randbytes(5000)


@pytest.mark.parametrize(
    "contents, cause",
    [
        (BINARY.replace(b"\n", b"\r\n"), "rewritten to CRLF"),
        (gzip.compress(BINARY, mtime=0).replace(b"\n", b"\r\r\n"), "rewritten to CRLF"),
        (BINARY.replace(b"\n", b"\r\n").decode("cp437").encode("utf-16"), "PowerShell"),
        (b"04-25 13:52:15.000 I/Tag(  100): hello\n", "without thread ids"),
        (b"--------- beginning of main\nI/Tag     (  100): hello\n", "without thread ids"),
        (b"FLR\0\0\2\0\1" + bytes(60), "jfrconv"),
        (zipped({"a.trace/form.template": b"\1", "a.trace/open.creq": b"\1"}), "xctrace export"),
    ],
)
def test_the_message_names_the_cause(sonde, contents, cause):
    assert cause in sonde.error("summary", sonde.write("file", contents))


def test_a_damaged_recording_is_not_called_idle(sonde):
    data = program()
    data.sample(10, [0x1010])
    said = sonde.error("report", sonde.write("cut", data.to_bytes(killed=True)[:-8]))
    assert "idle" not in said and "never finished" in said
