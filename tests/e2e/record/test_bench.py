"""`sonde bench` with commands, and the sets of runs that it keeps."""

import json
import signal
import sys

import pytest
from support.waiting import wait_until

TIMED = ("bench", "--no-profile")
TREND_ADD = ("trend", "add", "--db", "t.db", "--series", "s", "last")


def script(sonde, name, text):
    sonde.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return f"./{name}"


def list_path(sonde):
    (path,) = sonde.home.glob("traces/*/runs.json")
    return path


def run_counts(sonde):
    return [len(side["runs"]) for side in json.loads(list_path(sonde).read_text())["sides"]]


def store_times(sonde, *sides):
    """A set with these times in milliseconds, which no real command would repeat."""
    sonde.run(*TIMED, "--runs", 1, *["true"] * len(sides))
    stored = json.loads(list_path(sonde).read_text())
    for side, times in zip(stored["sides"], sides):
        side["runs"] = [dict.fromkeys(("wall_ns", "cpu_ns"), int(ms * 1e6)) for ms in times]
    list_path(sonde).write_text(json.dumps(stored))


def test_sides_warm_up_then_alternate_and_say_nothing(sonde):
    log = script(sonde, "log", "printf $1 >>order; echo out; echo error >&2")
    done = sonde.run(*TIMED, "--runs", 4, "--warmup", 2, f"{log} A", f"{log} B", "--format", "json")
    assert (sonde.folder / "order").read_text() == "AAABBB" + "BA" + "AB" + "BA"
    assert json.loads(done.stdout)["comparison"]["runs_after"] == 4 and "error" not in done.stderr


def test_a_clear_difference_ends_it_early(sonde):
    slow = script(sonde, "slow", "sleep 1")
    done = sonde.run(*TIMED, "--check", "--warmup", 0, "true", slow, status=3)
    assert done.stdout.startswith("Worse: wall time rose")
    assert run_counts(sonde) in ([5, 5], [8, 8])
    assert sonde.run("diff", "last").stdout == done.stdout
    assert sonde.run("diff", "last#after", "last#BEFORE").stdout.startswith("Better: wall time")


@pytest.mark.parametrize("runs, looks", [(1, 1), (6, 1), (8, 2), (30, 5), (100, 8)])
def test_the_looks_share_one_rate_of_false_alarms(sonde, runs, looks):
    sonde.run(*TIMED, "--runs", runs, "--ignore", "*", "true", "true")
    assert json.loads(list_path(sonde).read_text())["false_alarm_rate"] == 0.025 / looks


def test_diff_is_as_cautious_as_the_look_that_ended_the_set(sonde):
    store_times(sonde, [90, 95, 100, 105, 110], [103, 108, 113, 118, 123])  # p is about 0.03.
    assert sonde.json("diff", "last")["comparison"]["verdict"] == "too little data"
    list_path(sonde).write_text(list_path(sonde).read_text().replace("0.025", "0.05"))
    assert sonde.json("diff", "last")["comparison"]["verdict"] == "worse"


def test_a_short_command_that_doubles_is_worse(sonde):
    store_times(sonde, [2, 2.1, 1.9], [4, 4.1, 3.9])
    sonde.run("diff", "last", "--check", status=3)
    assert "--per" in sonde.error("diff", "last", "--check", "--per", "second", status=2)
    sonde.run("diff", "last", "--check", "--watch", "*time=5ms")


def test_one_side_is_described(sonde):
    store_times(sonde, [10, 20, 60])
    row = sonde.json("diff", "last")["verdict"]["ns"][0]
    assert [row[key] / 1e6 for key in ("mean", "median", "least", "most")] == [30, 20, 10, 60]
    assert row["margin"] / 1e6 == pytest.approx(65.72, abs=0.01)
    assert "only one side" in sonde.error("diff", "last", "--check", status=2)
    assert "no side" in sonde.error("explain", "last#before", status=2)
    assert "only timed" in sonde.error("explain", "last")


def test_times_come_from_runs_without_the_profiler(sonde):
    """Only a profiled command is the reaper's child, and this one then takes far longer."""
    spin = "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done"
    command = script(sonde, "shy", f"echo out; grep -q reaper /proc/$PPID/comm && {spin}; true")
    done = sonde.run("bench", "--runs", 1, command, "-o", "x.html", "--format", "json")
    if "Profiling failed" in done.stderr:
        pytest.skip(done.stderr)
    result = json.loads(done.stdout)
    (timed,) = (row["mean"] for row in result["verdict"]["ns"] if row["name"] == "CPU time")
    assert timed < result["thread"]["ns"][0]["mean"] / 2
    assert "shy" in (sonde.folder / "x.html").read_text()
    assert sonde.json("list")[0]["kind"] == "bench"
    assert "shy" in sonde.run("explain", "last").stdout
    assert "shy" in sonde.run("report", "last", "--sort", "comm").stdout


def test_every_command_takes_a_typical_run_of_a_side(sonde):
    spin = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"
    sides = [script(sonde, name, spin) for name in ("early", "late")]
    done = sonde.run("bench", "--runs", 1, "--warmup", 0, *sides)
    if "Profiling failed" in done.stderr:
        pytest.skip(done.stderr)
    for name, comm in (("last#before", "early"), ("last", "late")):
        assert (
            f"run 1 of ./{comm}, a typical one"
            in sonde.run("export", name, "-o", f"{comm}.sonde").stderr
        )
        for source in (name, f"{comm}.sonde"):
            assert comm in sonde.run("report", source, "--sort", "comm").stdout
    assert "#before and #after" in sonde.error("report", "last#old", status=2)
    sonde.run(*TIMED, "--runs", 1, "true")
    assert "only timed" in sonde.error("export", "last", "-o", "x.sonde")


def test_work_that_a_command_leaves_running_passes_no_gate(sonde):
    leaves = script(sonde, "leaves", "sleep 5 &")
    printed = sonde.run(*TIMED, "--runs", 2, "sleep 0.5", leaves, "--warmup", 0).stdout
    assert printed.count("leaves processes running") == 1 and "./leaves leaves" in printed
    assert "Only after the change did the command leave processes running" in printed
    store = ("trend", "add", "--db", "perf.db", "--series", "nightly")
    assert "left processes running" in sonde.error(*store, "last")
    sonde.run(*store, "last", "--per", "run")
    sonde.run(*store, "last#before")


def test_a_flood_of_errors_is_not_kept(sonde):
    """The command ends only once the file behind its standard error has been emptied."""
    flood = "import os, time\nos.write(2, bytes(20 << 20))\n"
    sonde.write("flood.py", flood + "while os.fstat(2).st_size > 17 << 20: time.sleep(0.02)\n")
    sonde.run(*TIMED, "--runs", 1, "--warmup", 0, "--max-time", "20s", f"{sys.executable} flood.py")


def test_a_command_that_always_fails_is_refused_with_its_words(sonde):
    command = script(sonde, "broken", "echo no such table >&2; exit 4")
    said = sonde.error(*TIMED, "true", command)
    assert "status 4" in said and "no such table" in said and sonde.json("list") == []
    assert (
        "may look better"
        in sonde.run(*TIMED, "true", command, "--allow-failed", "--runs", 1).stdout
    )


def test_a_failed_run_is_dropped_and_no_check_passes(sonde):
    flaky = script(sonde, "flaky", "[ -e ran ] || { : >ran; kill -KILL $$; }")
    options = ("--warmup", 0, "--runs", 1, "--threshold", 1e6, "--check")
    done = sonde.run(*TIMED, *options, "true", flaky, status=1)
    assert "Run 1 of ./flaky was dropped" in done.stdout and "--allow-failed" in done.stderr
    assert "crashed, failed or hung" in sonde.error(*TREND_ADD)
    sonde.run(*TREND_ADD, "--allow-failed")


HANGS_THE_THIRD_TIME = "echo >>count; [ $(wc -l <count) -lt 3 ] || exec sleep 1000"


def test_ctrl_c_keeps_the_finished_runs_and_no_check_passes(sonde):
    command = script(sonde, "hangs", HANGS_THE_THIRD_TIME)
    count = sonde.write("count", "")
    process = sonde.start(*TIMED, "--warmup", 0, "--threshold", 1e6, "--check", "true", command)
    wait_until(lambda: len(count.read_text()) == 3)
    process.send_signal(signal.SIGINT)
    printed, said = process.communicate(timeout=60)
    assert process.returncode == 1 and "interrupted" in said and "wall time" in printed
    assert run_counts(sonde) == [3, 2] and sonde.json("list")[0]["state"] == "complete"


def test_running_out_of_time_early_passes_no_check(sonde):
    command = script(sonde, "hangs", HANGS_THE_THIRD_TIME)
    options = ("--warmup", 0, "--threshold", 1e6, "--check", "--max-time", "8s")
    done = sonde.run(*TIMED, *options, "true", command, status=1)
    assert "A run of ./hangs hung" in done.stdout and "failed or hung" in done.stderr
    assert "The time was up" in done.stdout and "too few runs" in done.stderr
    assert "--allow-failed" in sonde.error(*TREND_ADD)


def test_the_time_limit_ends_a_command_that_hangs(sonde):
    assert "Raise --max-time" in sonde.error(*TIMED, "--max-time", "100ms", "sleep 1000")
    assert sonde.json("list") == []


@pytest.mark.parametrize(
    "words, advice",
    [
        ([], "nothing to measure"),
        (["./old", "input", "more"], "in quotes"),
        (["true | true"], "sh -c"),
        (["A=1 true"], "env A=1 true"),
        (["true", "--check"], "two sides"),
        (["true", "--scroll"], "--app"),
        (["true", "--per", "second"], "Leave out --per"),
        (["true", "-o", "x.txt"], "FILE.html"),
        (["--app", "a.b"], "what should the app do"),
        (["--app", "a.b", "--scroll", "--startup", "cold"], "only one of"),
    ],
)
def test_mistakes_are_refused_before_any_run(sonde, words, advice):
    assert advice in sonde.error("bench", *words, status=2, env={"ADB": "no-adb"})
    assert sonde.json("list") == []


@pytest.mark.parametrize(
    "text, advice",
    [
        ("{", "damaged"),
        ('{"sides": [{"label": "a", "runs": []}]}', "damaged"),
        ('{"version": 2}', "newer"),
    ],
)
def test_an_unreadable_list_is_an_error(sonde, text, advice):
    store_times(sonde, [1], [1])
    list_path(sonde).write_text(text)
    assert advice in sonde.error("diff", "last")


def test_a_trend_takes_each_run_of_a_side_once(sonde):
    store_times(sonde, [1, 2], [10, 10, 30])
    add = ("trend", "add", "--db", "t.db", "--series", "s")

    def wall_times():
        rows = sonde.json("trend", "show", "--db", "t.db")
        return sorted(row["value"] / 1e6 for row in rows if row["name"] == "wall time")

    sonde.run(*add, "last")
    assert sonde.run(*add, "last").stdout.count("Already stored") == 3
    assert wall_times() == [10, 10, 30]
    sonde.run(*add, "last#before")
    assert wall_times() == [1, 2, 10, 10, 30]
    assert "only timed" in sonde.error(*add, "last", "--sql", "select 1", status=2)
    sonde.run(*TIMED, "--runs", 1, "--allow-failed", "false")
    assert "--allow-failed" in sonde.error(*add, "last")
