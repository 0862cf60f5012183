"""`sonde stat` on this machine."""

import json
import subprocess

import pytest
from support import host

pytestmark = host.linux_only


@pytest.fixture(autouse=True)
def perf_events(sonde):
    host.skip_if_forbidden(sonde, "stat", "-e", "task-clock", "--", "true")


def count(sonde, *args):
    rows = json.loads(sonde.run("stat", "--format", "json", *args).stdout)
    return {row["event"].removesuffix(":u"): row for row in rows}


def test_time_and_rates_include_children(sonde, tmp_path):
    split = host.build(tmp_path, "split.c")
    rows = count(sonde, "--", "sh", "-c", '"$0" 120; "$0" 120', split)
    clock, faults, elapsed = rows["task-clock"], rows["page-faults"], rows["elapsed"]["count"]
    assert 0.95 * 240e6 <= clock["count"] <= 1.05 * elapsed
    assert (clock["unit"], clock["counted"]) == ("ns", 1)
    assert faults["count"] > 50
    assert faults["per_second"] == pytest.approx(faults["count"] / elapsed * 1e9)
    assert rows["cpu-cycles"]["count"] or rows["cpu-cycles"]["note"] == "not supported here"


def test_perfs_modifiers_are_understood(sonde):
    host.skip_if_forbidden(sonde, "stat", "-e", "faults:k", "--", "true")
    names = ["faults:upp", "faults:k", "faults:uk", "faults:P"]
    rows = count(sonde, "-e", ",".join(names), "--", "true")
    user, kernel, both, precise = (rows[name]["count"] for name in names)
    assert user > 0 and user + kernel == both == precise


def test_tracepoints_are_counted_exactly(sonde):
    event = "sched:sched_process_fork"
    host.skip_if_forbidden(sonde, "stat", "-e", event, "--", "true")
    script = "/bin/true; /bin/true; /bin/true; exit"
    assert count(sonde, "-e", event, "--", "sh", "-c", script)[event]["count"] == 3
    assert event in sonde.error("stat", "-e", "sched:sched_proces_fork", "--", "true", status=2)


def test_a_sleeping_process_counts_zero_for_the_duration(sonde):
    with host.running(subprocess.Popen(["sleep", "1000"])) as target:
        rows = count(sonde, "-e", "alignment-faults", "-p", target.pid, "--duration", "0.2")
    assert rows["alignment-faults"]["count"] == 0
    assert rows["elapsed"]["count"] >= 0.2e9


def test_the_system_counts_every_cpu(sonde):
    host.skip_if_forbidden(sonde, "stat", "--system", "--", "true")
    rows = count(sonde, "--host", "--system", "--duration", "0.2")
    assert rows["cpu-clock"]["count"] >= 0.9 * rows["elapsed"]["count"]


def test_listed_events_can_be_counted(sonde):
    events = sonde.json("stat", "--list")
    assert {"event": "page-faults", "kind": "software"} in events
    names = [event["event"] for event in events if event["kind"] != "tracepoint"]
    rows = count(sonde, "-e", ",".join(names), "--", "true")
    assert [name for name in names if rows[name]["counted"] is None] == []


def test_counts_can_be_kept_apart_from_the_commands_output(sonde):
    done = sonde.run("stat", "--format", "csv", "-o", "counts.csv", "--", "echo", "hello")
    assert done.stdout == "hello\n"
    heading = (sonde.folder / "counts.csv").read_text().splitlines()[0]
    assert heading == "event,count,unit,per_second,counted,note"


def test_mistakes_are_explained(sonde):
    assert "nothing to count" in sonde.error("stat", status=2)
    assert "page-faults" in sonde.error("stat", "-e", "page-fault", "--", "true", status=2)
