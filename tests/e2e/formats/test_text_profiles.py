"""Reading perf script text, folded stacks and pprof."""

import gzip
import subprocess
import sys

import pytest
from support.damage import assert_survives_damage
from support.protobuf import message, packed

SCRIPT = """\
# ========
# captured on: some day
# ========
#
Web Content 10/11 [002] 100.000250:     250000 cpu-clock:u:
\tffffffff81000010 schedule+0x10 ([kernel.kallsyms])
\t            1110 ns::work(int, char (*)())+0x1c (/opt/my app (deleted))
\t            1010 main+0x10 (/opt/my app (deleted))

Web Content 10/11 [003] 100.000500:     500000 cpu-clock:u:
\t            1120 helper+0x4 (inlined)
\t            1120 ns::work(int, char (*)())+0x2c (/opt/my app (deleted))
  work.cc:12
\t            1010 main+0x10 (/opt/my app (deleted))

"""
WORK = "ns::work(int, char (*)())"
SCRIPT_STACKS = {f"main;{WORK};schedule": 250000, f"main;{WORK};helper": 500000}
FOLDED = "main;work 30\nmain;std::map<int, int>::find 2 5\nmain;read;vfs_read_[k] 7\n"
FOLDED_STACKS = {"main;work": 30, "main;std::map<int, int>::find 2": 5, "main;read;vfs_read": 7}


def stacks(sonde, contents, *args):
    lines = sonde.run("flame", sonde.write("input", contents), "--folded", *args).stdout
    return {line.rsplit(" ", 1)[0]: int(line.rsplit(" ", 1)[1]) for line in lines.splitlines()}


def test_perf_script(sonde):
    assert stacks(sonde, SCRIPT) == SCRIPT_STACKS
    rows = sonde.json("report", sonde.write("input", SCRIPT), "--sort", "pid,tid,comm,dso")
    assert [(r["pid"], r["tid"], r["comm"], r["dso"], r["weight"]) for r in rows] == [
        (10, 11, "Web Content", "/opt/my app (deleted)", 500000),
        (10, 11, "Web Content", "[kernel.kallsyms]", 250000),
    ]


@pytest.mark.parametrize(
    "header, expected",
    [
        ("app 11 1.5: 7 cycles:", ("app", 11, None, 1_500_000_000, 7, "cycles", "count")),
        (
            "app 11 [001] 1.000000001: cpu-clock:",
            ("app", 11, 1, 1_000_000_001, 1, "cpu-clock", "count"),
        ),
        (
            "pool 2\t11 [001] 1.5:\t\t9 task-clock:u:",
            ("pool 2", 11, 1, 1_500_000_000, 9, "task-clock:u", "ns"),
        ),
        ("app 11 cpu-clock:", ("app", 11, None, 0, 1, "cpu-clock", "count")),
        ("app 10/11 40 cycles:", ("app", 11, None, 0, 40, "cycles", "count")),
        ("app 11 [001] K 1.5: 3", ("app", 11, 1, 1_500_000_000, 3, "samples", "count")),
        ("app 10/11 40", ("app", 11, None, 0, 40, "samples", "count")),
        ("my app", ("my app", -1, None, 0, 1, "samples", "count")),
        ("", (None, -1, None, 0, 1, "samples", "count")),
        ("app 11", ("app", 11, None, 0, 1, "samples", "count")),
        (
            "kworker/0:1 11 [000] 2.0: sched:sched_switch: prev_pid=11 ==> next_pid=0",
            ("kworker/0:1", 11, 0, 2_000_000_000, 1, "sched:sched_switch", "count"),
        ),
    ],
)
def test_perf_script_headers(sonde, header, expected):
    path = sonde.write("input", f"{header}\n\t{10:16} leaf (/bin/app)\n\t{20:16} root\n\n" * 2)
    sql = """select sonde_comm, tid, cpu, ts, sonde_weight, e.name, unit from perf_sample
             join thread using (utid) join sonde_perf_event e on e.id = perf_session_id"""
    assert sonde.query(path, sql) == [expected] * 2


def test_perf_script_without_stacks(sonde):
    text = (
        "              dd 11 1.0: PERF_RECORD_COMM exec: dd:11/11\n"
        "              dd 11 1.1:   4 cycles:  7f10 copy+0x4 (/bin/dd)\n"
        "              dd 11 1.2: PERF_RECORD_LOST lost 6\n"
        "              dd 11 1.3:   5 cycles:  7f20 fill (/bin/dd)\n"
    )
    assert stacks(sonde, text) == {"copy": 4, "fill": 5}
    assert sonde.query("input", "select lost_samples from sonde_perf_event") == [(6,)]


def test_inlined_java_methods_become_frames(sonde):
    text = "java 1 1.0: 1 cycles:\n\t7f La/A;::outer->La/B;::inner+0x4 (/tmp/perf-1.map)\n"
    assert stacks(sonde, text) == {"La/A:::outer;La/B:::inner": 1}


def test_a_sample_that_is_cut_short_is_left_out(sonde):
    cut = SCRIPT[: SCRIPT.rindex("main+")]
    assert stacks(sonde, cut) == {f"main;{WORK};schedule": 250000}
    assert "truncated in line 14" in sonde.run("report", "input").stderr
    assert sonde.json("summary", "input")["outcome"]["state"] == "failed"


def test_600_megabytes_are_streamed(sonde):
    sample = "app 1 1.0: 1 cycles:\n" + f"\t10 {'f' * 2000} (/bin/app)\n" * 5 + "\n"
    path = sonde.write("large.gz", gzip.compress(sample.encode() * 1000, 1) * 60)
    # A child's peak starts from its parent's, so a fresh, small process stands between.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    report = [sonde.program, "report", path, "--sort", "comm", "--format", "csv"]
    output = subprocess.check_output([sys.executable, "-c", measure, *report], env=sonde.env)
    assert b"cycles,app,60000," in output
    peak = int(output.split()[-1]) * (1 if sys.platform == "darwin" else 1024)
    assert peak < 300e6


def test_a_line_past_the_limit_is_an_error_of_its_own(sonde):
    path = sonde.write("input", SCRIPT + "x" * (17 << 20) + "\n")
    assert "16 MiB" in sonde.error("report", path)


def test_folded(sonde):
    assert stacks(sonde, FOLDED) == FOLDED_STACKS
    rows = sonde.json("report", "input", "--sort", "dso")
    assert {row["dso"]: row["samples"] for row in rows}["[kernel.kallsyms]"] == 7


def test_a_bad_folded_line_is_named(sonde):
    assert stacks(sonde, FOLDED + "main;work 1,000\n") == FOLDED_STACKS
    assert "line 4 was skipped" in sonde.run("report", "input").stderr


def test_differential_folded_stacks_are_two_events(sonde):
    two = "a;b 1 2\na;c 3 0\n"
    assert stacks(sonde, two) == {"a;b": 2}
    assert stacks(sonde, two, "--event", "samples-before") == {"a;b": 1, "a;c": 3}


def test_a_folded_name_may_end_in_a_number(sonde):
    assert stacks(sonde, "a;b 1 2\na;c 4\n") == {"a;b 1": 2, "a;c": 4}
    assert stacks(sonde, "worker 1 5\nworker 2 7\n") == {"worker 1": 5, "worker 2": 7}


def test_folded_fractions_keep_their_proportions(sonde):
    assert stacks(sonde, "a 1\nb 0.4\nc 0.0006\n") == {"a": 1000000, "b": 400000, "c": 600}
    assert stacks(sonde, "a 1.0\nb 2.00\n") == {"a": 1, "b": 2}


def test_a_folded_stack_past_the_limit_keeps_its_leaf(sonde):
    path = sonde.write("input", "main;work 1\nroot;" + "f;" * 65535 + "leaf 5\n")
    rows = {row["symbol"]: row["samples"] for row in sonde.json("report", path, "--sort", "symbol")}
    assert rows == {"leaf": 5, "work": 1, "f": 0, "main": 0}


def test_prose_is_not_taken_for_a_profile(sonde):
    path = sonde.write("notes.txt", "Dear reader,\nsee chapter 3\nfor more.\n")
    assert "not in a format" in sonde.error("report", path)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace(" 3", "\u00a03").replace(" 10", "\u00a010").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_text_as_people_save_it(sonde, save):
    assert stacks(sonde, save(SCRIPT)) == SCRIPT_STACKS
    assert stacks(sonde, save(FOLDED)) == FOLDED_STACKS


def pprof(*values):
    strings = ["", "samples", "count", "cpu", "microseconds", "main", "work", "tiny", "/bin/app"]
    strings += ["thread", "worker", "a.go", "alloc", "bytes"]
    profile = {
        1: [{1: name, 2: name + 1} for name in (1, 12, 3)],
        2: [
            {1: packed([20, 10]), 2: list(values), 3: {1: 9, 2: 10}},
            {1: [30, 10], 2: packed([1, 0, 4])},
        ],
        3: {1: 1, 2: 0x1000, 3: 0x2000, 4: 0x400, 5: 8},
        4: [
            {1: 10, 2: 1, 3: 0x1010, 4: {1: 1, 2: 5}},
            {1: 20, 2: 1, 3: 0x1020, 4: [{1: 3, 2: 9}, {1: 2}]},
            {1: 30, 2: 1, 3: 0x1030},
        ],
        5: [{1: n, 2: 4 + n, 4: 11} for n in (1, 2, 3)],
        6: strings,
    }
    return message(profile)


def test_pprof(sonde):
    data = gzip.compress(pprof(3, 4096, 30))
    assert stacks(sonde, data) == {"main;work;tiny": 30_000, "main;[app]": 4_000}
    assert stacks(sonde, data, "--samples", "--comms", "worker") == {"main;work;tiny": 3}
    assert stacks(sonde, data, "--event", "alloc") == {"main;work;tiny": 4096}
    assert "main;app+0x430" in stacks(sonde, data, "--raw")
    lines = sonde.query("input", "select line_number from stack_profile_symbol where name = 'tiny'")
    assert lines == [(9,)]


def test_pprof_lines_without_addresses_stay_apart(sonde):
    profile = {
        1: {1: 1, 2: 2},
        2: [{1: line, 2: 10 * line} for line in (3, 4)],
        4: [{1: line, 4: {1: 1, 2: line}} for line in (3, 4)],
        5: {1: 1, 2: 3, 4: 4},
        6: ["", "cpu", "nanoseconds", "work", "app.py"],
    }
    rows = sonde.json("report", sonde.write("input", message(profile)), "--sort", "symbol,line")
    assert [(row["line"], row["weight"]) for row in rows] == [("app.py:4", 40), ("app.py:3", 30)]


def test_negative_pprof_values_are_an_event_of_their_own(sonde):
    rows = sonde.json("report", sonde.write("input", pprof(-2, 0, -5)), "--sort", "pid")
    weights = {row["event"]: (row["samples"], row["weight"]) for row in rows}
    assert weights == {"cpu": (1, 4000), "cpu-decrease": (2, 5000)}


@pytest.mark.parametrize(
    "data",
    [SCRIPT.encode(), FOLDED.encode(), pprof(3, 4096, 30)],
    ids=["script", "folded", "pprof"],
)
def test_damage_is_survived(sonde, data):
    assert_survives_damage(sonde, data)
