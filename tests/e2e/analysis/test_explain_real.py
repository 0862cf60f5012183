"""`explain` and `diff` on real programs, recorded here."""

import os
import subprocess

import pytest
from support import host

pytestmark = [host.linux_only, pytest.mark.alone]

RECORD = ("record", "--host", "--no-summary", "-o", "trace")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return host.build(tmp_path_factory.mktemp("planted"), "planted.c", "-D_GNU_SOURCE")


def explain(sonde, planted, cause):
    host.skip_if_forbidden(sonde, *RECORD, "-b", "1mb", "--", "true")
    if os.readlink("/proc/self/ns/pid") != "pid:[4026531836]":
        pytest.skip("in a pid namespace, ftrace's pids are not those of /proc")
    if subprocess.run(["chrt", "--fifo", "1", "true"], capture_output=True).returncode:
        pytest.skip("real-time priority is not allowed")
    sonde.run(*RECORD, "--preset", "cpu", "--", planted, cause, "file")
    return sonde.json("explain", "trace", "--slice", "job", "--app", "planted")


@pytest.mark.parametrize(
    "planted_cause, cause, words",
    [
        ("hog", "cpu_wait", "behind hog"),
        ("mutex", "lock", "waiting for holder"),
        ("sleep", "sleep", "sleeping in job"),
        ("disk", "io", "waiting for I/O"),
    ],
)
def test_a_planted_cause_comes_first(sonde, planted, planted_cause, cause, words):
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", sonde.folder], text=True)
    if planted_cause == "disk" and "tmpfs" in kind:
        pytest.skip("the temporary folder is in memory")
    (finding,) = explain(sonde, planted, planted_cause)["findings"]
    assert (finding["cause"], finding["count"]) == (cause, 5)
    culprits = next(line for line in finding["budget"] if line["cause"] == cause)["culprits"]
    assert words in culprits[0]["text"]
    assert sonde.json("explain", "trace", "--app", "planted")["findings"][0]["cause"] == cause


def test_the_clean_twin_has_none(sonde, planted):
    result = explain(sonde, planted, "clean")
    assert (result["findings"], result["selection"]["cause"]) == ([], "work")


def test_a_function_made_a_fifth_slower_comes_first(sonde, tmp_path):
    host.skip_if_forbidden(sonde, "cpu", "-o", "probe", "--", "true")
    program = host.build(tmp_path, "three_steps.c")
    runs = {"before": [], "after": []}
    for run in range(4):
        for side, percent in ("before", 100), ("after", 120):
            runs[side].append(f"{side}{run}")
            sonde.run(
                "cpu", "-F", 5000, "-e", "task-clock", "-o", runs[side][-1], "--", program, percent
            )
    changes = sonde.json("diff", *runs["before"], "--vs", *runs["after"])["comparison"]["changes"]
    first = next(row for row in changes if row["kind"] == "function_self")
    assert first["name"] == "layout"
    assert first["relative"] == pytest.approx(0.2, abs=0.1)


def test_a_command_is_measured_with_what_it_starts(sonde, planted):
    host.skip_if_forbidden(sonde, *RECORD, "-b", "1mb", "--", "true")
    if os.readlink("/proc/self/ns/pid") != "pid:[4026531836]":
        pytest.skip("in a pid namespace, ftrace's pids are not those of /proc")
    sonde.run(*RECORD, "--preset", "cpu", "--", "sh", "-c", f"{planted} sleep file; true")
    comparison = sonde.json("diff", "trace", "trace")["comparison"]
    assert (comparison["app"], comparison["app_reason"]) == ("sh", "recorded")
    threads = {change["name"] for change in comparison["changes"] if change["kind"] == "thread"}
    assert "planted" in threads and "sonde" not in threads
