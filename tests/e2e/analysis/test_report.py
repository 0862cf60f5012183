"""sonde report, and the summary's part on samples."""

import csv
import io

import pytest
from support.perf_builder import CYCLES, FILE_SYMBOL_MAP, PROT_JIT, Event
from support.trace_builder import Trace
from support.view_recordings import (
    APP,
    APP_LIBRARY,
    ART,
    FRAMEWORK,
    LIBC,
    MARKUP,
    MS,
    RENDER,
    Samples,
    game,
)

WALK = "game::walk(int, int)"


@pytest.fixture
def profile(sonde):
    return sonde.write("game.data", game().bytes())


def by_symbol(sonde, *args):
    rows = sonde.json("report", *args, "--sort", "symbol")
    return {row["symbol"]: (row["samples"], row["total_samples"]) for row in rows}


def folded(sonde, *args):
    return sonde.run("flame", *args, "--folded", "--samples").stdout.splitlines()


def test_rows_hold_self_and_total_with_recursion_counted_once(sonde, profile):
    rows = sonde.json("report", profile, "--sort", "dso,symbol")
    assert rows[0] == {
        "event": "cpu-clock",
        "dso": APP_LIBRARY,
        "symbol": "update",
        "samples": 50,
        "weight": 50 * MS,
        "total_samples": 70,
        "total_weight": 70 * MS,
    }
    assert by_symbol(sonde, profile)[WALK] == (0, 20)
    assert sum(row["samples"] for row in rows) == 100


def test_a_library_counts_once_however_many_of_its_functions_are_on_a_stack(sonde, profile):
    rows = sonde.json("report", profile, "--sort", "tid,dso")
    totals = {(row["tid"], row["dso"]): row["total_samples"] for row in rows}
    assert (totals[APP, APP_LIBRARY], totals[APP, LIBC], totals[RENDER, LIBC]) == (80, 20, 20)


def test_children_orders_by_total(sonde, profile):
    assert list(by_symbol(sonde, profile, "--children"))[:2] == ["main", "update"]


@pytest.mark.parametrize(
    "options, samples",
    [
        (["--comms", "RenderThread"], 20),
        (["--comms", "Render*,nothing"], 20),
        (["--tids", APP], 80),
        (["--pids", APP], 100),
        (["--app", "com.example"], 100),
        (["--dsos", "libc.so"], 30),
        (["--dsos", LIBC, "--tids", RENDER], 10),
        (["--symbols", "update;draw"], 60),
        (["--symbols", "update,draw"], 60),
        (["--start", "79.5ms"], 20),
        (["--start", "9.5ms", "--end", "19.5ms"], 10),
    ],
)
def test_filters(sonde, profile, options, samples):
    assert sum(own for own, _ in by_symbol(sonde, profile, *options).values()) == samples


@pytest.mark.parametrize("name", [WALK, "game::walk", "*walk*"])
def test_a_function_is_found_with_or_without_its_parameters(sonde, profile, name):
    assert by_symbol(sonde, profile, "--symbols", name) == {WALK: (0, 20)}


def test_shares_stay_of_the_whole_after_a_filter_by_function(sonde, profile):
    assert "70.0%" in sonde.run("report", profile, "--symbols", "update").stdout


@pytest.mark.parametrize(
    "options, said",
    [
        (["--comms", "RenderThred"], "Did you mean RenderThread?"),
        (["--symbols", "updat"], "Did you mean update?"),
        (["--dsos", "libgam.so"], "Did you mean libgame.so?"),
        (["--pids", "7"], "process '7'"),
        (["--tids", "7"], "thread '7'"),
        (["--event", "cycles"], "It has: cpu-clock"),
        (["--start", "1h"], "span of time"),
        (["--tids", RENDER, "--comms", "com.example"], "all the filters together"),
    ],
)
def test_a_filter_that_leaves_nothing_fails_and_says_why(sonde, profile, options, said):
    assert said in sonde.error("report", profile, *options)


@pytest.mark.parametrize(
    "options, said",
    [
        (["--sort", "symbl"], "Did you mean symbol?"),
        (["--pids", "app"], "takes numbers"),
        (["--percent-limit", "101"], "at most 100"),
        (["--start", "2s", "--end", "1s"], "must be after"),
        (["-o", "game.data"], "the recording itself"),
    ],
)
def test_wrong_usage(sonde, profile, options, said):
    assert said in sonde.error("report", profile, *options, status=2)


def test_a_recording_without_samples_names_the_command_that_fits(sonde):
    trace = Trace()
    trace.slice(1000, 500, 10, "work")
    assert "sonde summary" in sonde.error("report", sonde.write("a.pftrace", trace.bytes()))


def test_caller_graph(sonde, profile):
    rows = sonde.json("report", profile, "-g", "--tids", RENDER)
    assert [(r["depth"], r["symbol"], r["samples"], r["total_samples"]) for r in rows] == [
        (0, "__start_thread", 0, 20),
        (1, "draw", 10, 20),
        (2, "memcpy", 10, 10),
    ]


def test_callee_graph_of_one_function(sonde, profile):
    rows = sonde.json("report", profile, "-g", "callee", "--symbols", "memcpy")
    assert [(r["depth"], r["symbol"], r["total_samples"]) for r in rows] == [
        (0, "memcpy", 30),
        (1, WALK, 20),
        (2, WALK, 20),
        (3, "update", 20),
        (4, "main", 20),
        (1, "draw", 10),
        (2, "__start_thread", 10),
    ]


def test_a_graph_is_pruned_by_default_and_says_so(sonde):
    samples = Samples({APP_LIBRARY: ["main", "hot", "cold"]})
    path = sonde.write("a.data", samples.add(199, ["main", "hot"]).add(1, ["main", "cold"]).bytes())
    pruned = sonde.run("report", path, "-g").stdout
    assert "cold" not in pruned and "--full-callgraph" in pruned
    assert "cold" in sonde.run("report", path, "-g", "--full-callgraph").stdout


def test_a_shortened_table_names_the_option_that_shortened_it(sonde, profile):
    assert "--top 0" in sonde.run("report", profile, "--top", "1").stdout
    assert "--percent-limit 0" in sonde.run("report", profile, "--percent-limit", "99").stdout


def test_simpleperf_options(sonde, profile):
    options = ["-i", profile, "-o", "out.csv", "-n", "--csv", "--percent-limit", "25"]
    assert sonde.run("report", *options, "--sort", "symbol").stdout == ""
    rows = csv.DictReader(io.StringIO((sonde.folder / "out.csv").read_text()))
    assert [(row["symbol"], row["samples"]) for row in rows] == [("update", "50"), ("memcpy", "30")]


def test_perf_data_is_read_when_nothing_is_named(sonde):
    assert "no perf.data" in sonde.error("report", status=2)
    sonde.write("perf.data", game().bytes())
    assert "100 ms in 100 samples" in sonde.run("report").stdout


def test_several_profiles_are_merged(sonde, profile):
    other = sonde.write("other.data", game(update=10).bytes())
    assert by_symbol(sonde, profile, other)["update"] == (60, 100)


def test_events_are_kept_apart(sonde):
    samples = Samples({APP_LIBRARY: ["main"]}, Event(), CYCLES)
    samples.add(2, ["main"]).add(3, ["main"], event=1, period=7)
    path = sonde.write("a.data", samples.bytes())
    weights = [(row["event"], row["weight"]) for row in sonde.json("report", path)]
    assert weights == [("cpu-clock", 2 * MS), ("cpu-cycles", 21)]
    assert len(sonde.json("report", path, "--event", "cpu-cycles")) == 1


def test_no_demangle(sonde, profile):
    assert "_ZN4game4walkEii" in by_symbol(sonde, profile, "--no-demangle")


def test_names_stay_text(sonde):
    name = "a\x1b[2Jb\nc"
    path = sonde.write("a.data", Samples({APP_LIBRARY: [name]}).add(1, [name]).bytes())
    for options in ([], ["-g"]):
        assert "\x1b" not in sonde.run("report", path, *options).stdout
    assert MARKUP in by_symbol(sonde, sonde.write("game.data", game().bytes()))


def java_samples():
    art = ["Invoke", "Execute", "art_jni_trampoline", "Object_wait", "RunGc"]
    samples = Samples({APP_LIBRARY: ["main"], ART: art, FRAMEWORK: ["a.A.outer", "a.A.inner"]})
    jit = "/data/local/tmp/TemporaryFile-x1"
    samples.data.mmap(APP, 9 << 24, 0x1000, jit, prot=5 | PROT_JIT)
    table = {"a.A.inner": (9 << 24, 0x100), "a.A.only_compiled": ((9 << 24) + 0x100, 0x100)}
    samples.data.symbols(jit, table, FILE_SYMBOL_MAP)
    samples.addresses.update(jit_inner=(9 << 24) + 0x10, jit_only=(9 << 24) + 0x110)
    return samples


@pytest.mark.parametrize(
    "stack, shown",
    [
        ("main Invoke Execute a.A.outer Execute a.A.inner", "main;a.A.outer;a.A.inner"),
        ("main a.A.outer Execute", "main;a.A.outer"),
        ("a.A.outer art_jni_trampoline Object_wait Execute", "a.A.outer;Object_wait"),
        ("main Invoke RunGc", "main;Invoke;RunGc"),
        ("a.A.outer Execute a.A.inner Execute jit_inner", "a.A.outer;a.A.inner"),
        ("a.A.outer jit_inner jit_inner", "a.A.outer;a.A.inner;a.A.inner"),
        ("Invoke jit_only", "a.A.only_compiled"),
    ],
)
def test_art_frames_are_hidden_unless_raw(sonde, stack, shown):
    path = sonde.write("a.data", java_samples().add(1, stack.split()).bytes())
    assert folded(sonde, path) == [f"{shown} 1"]
    assert folded(sonde, path, "--raw")[0].count(";") == stack.count(" ")


def test_frames_that_an_earlier_tool_kept_are_not_hidden(sonde):
    stack = ["a.A.outer", "a.A.inner", "Object_wait"]
    path = sonde.write("a.data", java_samples().add(1, stack).bytes())
    assert folded(sonde, path) == ["a.A.outer;a.A.inner;Object_wait 1"]


def test_jit_code_is_known_in_a_perfetto_trace(sonde):
    trace = Trace()
    trace.sample(1000, APP, ["a.A.b"], library="memfd:jit-cache (deleted)")
    (row,) = sonde.json("report", sonde.write("a.pftrace", trace.bytes()), "--symbols", "a.A.b")
    assert row["dso"] == "[JIT cache]"


def test_jit_code_is_merged_with_its_method_unless_raw(sonde):
    path = sonde.write("a.data", java_samples().add(1, ["a.A.inner"]).add(2, ["jit_inner"]).bytes())
    assert [(row["dso"], row["samples"]) for row in sonde.json("report", path)] == [(FRAMEWORK, 3)]
    assert len(sonde.json("report", path, "--raw")) == 2


def test_nameless_addresses_are_one_function_of_their_library(sonde):
    nameless = (1 << 24) + 0x5000
    samples = Samples({APP_LIBRARY: ["main"]}).add(1, ["main", nameless, nameless + 0x40])
    path = sonde.write("a.data", samples.add(1, ["main", nameless + 0x80]).bytes())
    assert folded(sonde, path) == ["main;[libgame.so] 2"]
    assert by_symbol(sonde, path, "--raw")["libgame.so+0x5080"] == (1, 1)


def test_annotate_lists_the_addresses_of_one_function(sonde):
    samples = Samples({APP_LIBRARY: ["main", "hot"]})
    hot = samples.addresses["hot"]
    samples.add(3, ["main", hot]).add(1, ["main", hot + 8]).add(5, ["main"])
    rows = sonde.json("report", sonde.write("a.data", samples.bytes()), "--annotate", "hot")
    assert [(row["address"], row["samples"]) for row in rows] == [("0x110", 3), ("0x118", 1)]


def test_summary_ranks_threads_and_functions(sonde, profile):
    summary = sonde.json("summary", profile)["samples"]
    assert (summary["samples"], summary["weight"], summary["broken_share"]) == (100, 100 * MS, 0)
    assert [(row["tid"], row["share"]) for row in summary["threads"]] == [(APP, 0.8), (RENDER, 0.2)]
    assert [(row["pid"], row["samples"]) for row in summary["processes"]] == [(APP, 100)]
    assert summary["functions"][0]["symbol"] == "update"
    assert summary["unknown_share"] == 0.06


@pytest.mark.parametrize("root, broken", [("main", 0.2), ("not_known_to_start_threads", 1)])
def test_summary_counts_stacks_whose_roots_were_cut_and_lost_samples(sonde, root, broken):
    samples = Samples({APP_LIBRARY: [root, "middle", "leaf"]})
    samples.add(80, [root, "middle", "leaf"]).add(15, ["middle", "leaf"]).add(5, ["leaf"])
    samples.data.lost(25)
    summary = sonde.json("summary", sonde.write("a.data", samples.bytes()))["samples"]
    assert (summary["broken_share"], summary["lost_share"]) == (broken, 0.2)
    assert summary["functions"][0]["samples"] == 100
