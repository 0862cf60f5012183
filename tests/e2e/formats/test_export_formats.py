"""Writing other tools' formats, and reading back those that Sonde reads."""

import json
import shutil
import subprocess

import pytest
from support.perf_builder import KERNEL_START, SCHED_SWITCH, Event, PerfData
from support.text_traces import EVENTS, SYSTRACE

MAIN, WORK, ODD = 0x1010, 0x1110, 0x1210
ODD_NAME = 'odd "name" <&> (x)'
CPU = {("main", "work()"): 3000, ("main", ODD_NAME): 1000, ("main", "work()", "fault"): 1000}
WAITING = {("main", ODD_NAME): 7000}


@pytest.fixture
def recording(sonde):
    data = PerfData(Event(period=1000), SCHED_SWITCH, simpleperf=True, trace_offcpu="true")
    data.comm(10, "app", time=0)
    data.comm(10, "pool 1", tid=11, time=0)
    data.mmap(10, 0x1000, 0x1000, "/opt/test/app", time=0)
    data.symbols("/opt/test/app", {"main": (0, 256), "_Z4workv": (256, 256), ODD_NAME: (512, 256)})
    data.symbols("[kernel.kallsyms]", {"fault": (KERNEL_START, 16)}, kind=0)
    for index, stack in enumerate([[WORK, MAIN], [WORK, MAIN], [ODD, MAIN], [WORK, MAIN]]):
        data.sample(10, stack, time=10_000 + 1000 * index)
    data.sample(10, [ODD, MAIN], tid=11, event=1, time=14_000)
    data.sample(10, [KERNEL_START, WORK, MAIN], tid=11, time=21_000, cpu=3)
    return data.write(sonde.folder / "perf.data")


def export(sonde, source, name, *args):
    sonde.run("export", source, "-o", name, *args)
    return sonde.folder / name


def rows(sonde, path, keys):
    return sorted(sonde.json("report", path, "--sort", keys), key=str)


def add(totals, stack, weight):
    totals[tuple(stack)] = totals.get(tuple(stack), 0) + weight


@pytest.mark.parametrize("name", ["out.pb.gz", "out.perf"])
def test_a_profile_comes_back_whole(sonde, recording, name):
    keys = "pid,tid,comm,dso,symbol"
    copy = export(sonde, recording, name)
    assert rows(sonde, copy, keys) == rows(sonde, recording, keys)
    folded = sonde.run("export", recording, "--to", "folded").stdout
    assert sonde.run("export", copy, "--to", "folded").stdout == folded


def test_perf_script_keeps_times_and_cpus(sonde, recording):
    sql = "select ts, cpu, sonde_weight from perf_sample order by ts"
    assert sonde.query(export(sonde, recording, "out.perf"), sql) == sonde.query(recording, sql)


def test_folded_takes_filters_and_merges_recordings(sonde, recording):
    done = sonde.run("export", recording, recording, "--to", "folded", "--event", "off-cpu")
    assert done.stdout == f"main;{ODD_NAME} 14000\n"
    assert sonde.run("export", "-", "--to", "folded", stdin=done.stdout).stdout == done.stdout


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go's pprof")
def test_pprof_itself_reads_the_profile(sonde, recording):
    command = ["go", "tool", "pprof", "-top", "-unit=ns", export(sonde, recording, "out.pb.gz")]

    def top(*options):
        text = subprocess.check_output(command[:-1] + [*options, command[-1]], text=True)
        table = [line.split(None, 5) for line in text.partition("cum%\n")[2].splitlines()]
        return {row[5]: (row[0], row[3]) for row in table}

    assert top()["work()"] == ("3000ns", "4000ns")
    assert top("-sample_index=off-cpu")["main"] == ("0", "7000ns")
    assert top("-tagfocus=thread=pool")["main"] == ("0", "1000ns")


def test_speedscope(sonde, recording):
    file = json.loads(export(sonde, recording, "out.speedscope.json").read_text())
    names = [frame["name"] for frame in file["shared"]["frames"]]
    cpu, waiting = {}, {}
    for profile in file["profiles"]:
        assert (profile["type"], profile["unit"]) == ("sampled", "nanoseconds")
        assert profile["endValue"] == sum(profile["weights"])
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            add(waiting if "Off-CPU" in profile["name"] else cpu, [names[n] for n in stack], weight)
    assert (cpu, waiting) == (CPU, WAITING)
    assert file["profiles"][0]["name"] == "app (10): CPU time"
    assert file["profiles"][0]["weights"] == [2000, 1000, 1000]


def firefox_stack(thread, index):
    names = []
    while index is not None:
        function = thread["frameTable"]["func"][thread["stackTable"]["frame"][index]]
        names.insert(0, thread["stringArray"][thread["funcTable"]["name"][function]])
        prefix = thread["stackTable"]["prefix"][index]
        assert prefix is None or prefix < index
        index = prefix
    return names


def test_firefox(sonde, recording):
    file = json.loads(export(sonde, recording, "out.firefox.json").read_text())
    cpu, waiting = {}, {}
    for thread in file["threads"]:
        for table in (value for value in thread.values() if isinstance(value, dict)):
            assert {len(c) for c in table.values() if isinstance(c, list)} == {table["length"]}
        samples = thread["samples"]
        for stack, weight in zip(samples["stack"], samples["weight"]):
            add(
                waiting if "Off-CPU" in thread["name"] else cpu,
                firefox_stack(thread, stack),
                round(weight * 1e6),
            )
    assert (cpu, waiting) == (CPU, WAITING)
    assert len({thread["tid"] for thread in file["threads"]}) == 3


def test_a_profile_becomes_slices_in_chrome_json(sonde, recording):
    sql = "select name, ts, dur, depth from slice where ts < 20000 order by ts, depth"
    assert sonde.query(export(sonde, recording, "out.json"), sql) == [
        ("main", 10_000, 4000, 0),
        ("work()", 10_000, 2000, 1),
        (ODD_NAME, 12_000, 1000, 1),
        ("work()", 13_000, 1000, 1),
    ]


@pytest.mark.parametrize("trace", [SYSTRACE, json.dumps(EVENTS)], ids=["systrace", "json"])
def test_a_trace_comes_back_from_chrome_json(sonde, trace):
    source = sonde.write("trace", trace)
    copy = export(sonde, source, "out.json")
    json.loads(copy.read_text())
    for sql in [
        "select name, ts, dur, depth, category from slice order by ts, depth",
        "select key, display_value from slice join args using (arg_set_id) order by 1",
        "select ts, value from counter order by ts",
        "select ts, dur, cpu, tid, end_state, priority from sched join thread using (utid)",
        "select count(*) from flow",
    ]:
        assert sonde.query(copy, sql) == sonde.query(source, sql)


def test_a_trace_without_samples_is_no_profile(sonde):
    message = sonde.error("export", sonde.write("trace", SYSTRACE), "-o", "out.pb.gz")
    assert "samples" in message
    assert not (sonde.folder / "out.pb.gz").exists()


def test_a_filter_that_a_trace_would_ignore_is_refused(sonde):
    trace = sonde.write("a.json", '[{"ph":"X","pid":1,"tid":1,"ts":0,"dur":5,"name":"a"}]')
    assert "written whole" in sonde.error("export", trace, "--pids", 1, "-o", "b.json", status=2)
    assert not (sonde.folder / "b.json").exists()
