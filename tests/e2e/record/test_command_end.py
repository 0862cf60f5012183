"""How a recorded command ends: its status, and what it leaves running."""

import csv
import os
import pathlib
import shutil
import signal
import subprocess

import pytest
from support import host
from support.waiting import wait_until

pytestmark = host.linux_only

RECORDERS = {
    "cpu": ("cpu", "-e", "cpu-clock"),
    "trace": ("record", "-b", "1mb"),
    "heap": ("heap",),
}
TREND_ADD = ("trend", "add", "--db", "t.db", "--series", "s", "--commit", "c")
BUSY = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"
# Starts a child that outlives its parent, and waits until that has its name.
LEAVE_CHILD = (
    "{prefix}sleep 600 >/dev/null 2>&1 & echo $! >child; "
    "until grep -qx sleep /proc/$!/comm; do sleep 0.01; done; : >ready"
)


def recorder(sonde, kind):
    words = (*RECORDERS[kind], "--no-summary", "-o", "out")
    host.skip_if_forbidden(sonde, *words, "--", "true")
    return words


def shell(script):
    return ("--", "sh", "-c", script)


def outcome(sonde, recording="out"):
    return sonde.json("summary", recording)["outcome"]


@pytest.fixture
def child(sonde):
    """Gives the pid that LEAVE_CHILD noted. The process does not outlive the test."""
    path = sonde.folder / "child"
    yield lambda: int(path.read_text())
    if path.exists() and is_running(int(path.read_text())):
        os.kill(int(path.read_text()), signal.SIGKILL)


def is_running(pid):
    try:
        return "(sleep) S" in pathlib.Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("kind", RECORDERS)
def test_a_crash_is_kept_in_the_file_and_refused_as_a_measurement(sonde, kind):
    done = sonde.run(*recorder(sonde, kind), *shell(f"{BUSY}; ulimit -c 0; kill -SEGV $$"))
    assert "killed by signal 11 (SIGSEGV)" in done.stderr
    sonde.run("export", "out", "-o", "out.sonde")
    sonde.run("import", "out")
    for copy in ("out", "out.sonde", "last"):
        assert outcome(sonde, copy).items() >= dict(state="failed", signal=11).items()
    summary = sonde.run("summary", "out")
    assert "SIGSEGV" in summary.stdout and "could not be read" not in summary.stderr

    said = sonde.error(*TREND_ADD, "out")
    assert "SIGSEGV" in said and "--allow-failed" in said
    assert not (sonde.folder / "t.db").exists()
    sonde.run(*TREND_ADD, "out", "--allow-failed")


@pytest.mark.parametrize(
    "script, expected",
    [
        ("true", dict(state="finished", exit_code=0, failure=None, left_running=None)),
        ("exit 7", dict(state="failed", exit_code=7, failure="the command exited with status 7")),
        ("kill -TERM $$", dict(state="failed", exit_code=None, signal=15)),
        ("kill -INT $$", dict(state="failed", signal=2)),
    ],
)
def test_each_end_is_told_apart(sonde, script, expected):
    sonde.run(*recorder(sonde, "heap"), *shell(script))
    assert outcome(sonde).items() >= expected.items()
    assert ("Outcome" in sonde.run("summary", "out").stdout) == (script != "true")


def test_a_crash_under_a_shell_is_named(sonde):
    sonde.run(*recorder(sonde, "heap"), *shell("sh -c 'ulimit -c 0; kill -ABRT $$'; exit"))
    assert outcome(sonde)["failure"].endswith("status 134, which is how a shell reports SIGABRT")


def test_a_trace_outside_the_library_knows_its_command(sonde):
    sonde.run(*recorder(sonde, "trace"), "--", shutil.which("sleep"), "0.1")
    sql = "select str_value from metadata where name = 'record_target'"
    assert sonde.query("out", sql) == [("sleep",)]


def test_linux_perf_still_reads_the_file(sonde):
    sonde.run(*recorder(sonde, "cpu"), *shell(f"{BUSY}; exit 1"))
    command = [host.needs("perf"), "report", "--stdio", "--header", "-i", sonde.folder / "out"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"os release : {os.uname().release}" in report and "cmdline : sonde cpu" in report


@pytest.mark.parametrize("kind", RECORDERS)
def test_the_end_of_the_duration_is_no_failure(sonde, kind):
    script = "trap 'exit 9' TERM; while :; do :; done"
    assert "status" not in sonde.run(*recorder(sonde, kind), "-t", "0.5", *shell(script)).stderr
    assert outcome(sonde).items() >= dict(state="running", failure=None).items()


def test_a_benchmark_that_hangs_does_not_pass_for_a_fast_one(sonde):
    words = recorder(sonde, "cpu")
    sonde.run(*words, *shell(f"{BUSY}; {BUSY}"))
    (sonde.folder / "out").rename(sonde.folder / "whole")
    sonde.run(*words, "-t", "0.5", *shell(f"{BUSY}; exec sleep 600"))
    said = sonde.run("diff", "--check", "whole", "out", "--threshold", "1000%", status=1)
    assert "was stopped" in said.stdout + said.stderr
    assert "stopped before it ended" in sonde.error(*TREND_ADD, "out")
    sonde.run(*TREND_ADD, "out", "--per", "run")


EXPORTS = ("pprof", "speedscope", "firefox", "chrome", "perf-script")


def exports_of(sonde):
    for kind in EXPORTS:
        sonde.run("export", "out", "--to", kind, "-o", kind)
        yield kind


def test_an_export_of_a_crash_is_refused_too(sonde):
    sonde.run(*recorder(sonde, "cpu"), *shell(f"{BUSY}; ulimit -c 0; kill -SEGV $$"))
    for export in exports_of(sonde):
        assert "SIGSEGV" in sonde.error(*TREND_ADD, export)
        assert "SIGSEGV" in sonde.error("diff", "--check", export, export)
    sonde.run("export", "pprof", "-o", "again.pprof")
    assert "SIGSEGV" in outcome(sonde, "again.pprof")["failure"]
    assert "the run failed" in sonde.run("export", "out", "-o", "out.folded").stderr


def test_an_export_of_a_stopped_command_is_refused_too(sonde):
    sonde.run(*recorder(sonde, "cpu"), "-t", "0.5", *shell("while :; do :; done"))
    for export in exports_of(sonde):
        assert "stopped before it ended" in sonde.error(*TREND_ADD, export)


def test_an_export_of_a_stopped_command_is_no_better_than_that_of_a_whole_one(sonde):
    sonde.run(*recorder(sonde, "cpu"), *shell(BUSY))
    sonde.run("export", "out", "-o", "whole.pprof")
    sonde.run(*recorder(sonde, "cpu"), "-t", "0.5", *shell(f"{BUSY}; sleep 1000"))
    sonde.run("export", "out", "-o", "stopped.pprof")
    done = sonde.run(
        "diff", "whole.pprof", "stopped.pprof", "--threshold", "1e6", "--check", status=1
    )
    assert "was stopped after it" in done.stderr


def test_an_export_of_a_whole_run_is_taken(sonde):
    sonde.run(*recorder(sonde, "cpu"), *shell(BUSY))
    for export in exports_of(sonde):
        sonde.run("trend", "add", "--db", "t.db", "--series", export, export)
    assert "the run failed" not in sonde.run("export", "out", "-o", "out.folded").stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_is_no_failure_and_ends_the_commands_children(sonde, child, send):
    words = (*recorder(sonde, "heap"), *shell(LEAVE_CHILD.format(prefix="") + "; wait"))
    with host.running(sonde.start(*words, start_new_session=True)) as process:
        wait_until((sonde.folder / "ready").exists)
        send(process.pid, signal.SIGINT)
        assert process.wait(timeout=60) == 0
    assert outcome(sonde)["state"] == "running" and not is_running(child())


def test_a_daemon_outlives_a_stop(sonde, child):
    words = (*recorder(sonde, "heap"), *shell(LEAVE_CHILD.format(prefix="setsid ") + "; wait"))
    with host.running(sonde.start(*words)) as process:
        wait_until((sonde.folder / "ready").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 0
    wait_until(lambda: is_running(child()))


@pytest.mark.parametrize("prefix", ["", "setsid env -i "])
def test_children_that_are_cut_off_are_named_and_left_alone(sonde, child, prefix):
    done = sonde.run(*recorder(sonde, "cpu"), *shell(LEAVE_CHILD.format(prefix=prefix)))
    named = f"sleep (pid {child()})"
    assert f"left these running: {named}\n" in done.stderr and "--wait-children" in done.stderr
    assert outcome(sonde).items() >= dict(state="finished", left_running=named).items()
    wait_until(lambda: is_running(child()))


def test_work_that_moved_to_a_child_does_not_pass_for_a_gain(sonde, child):
    words = recorder(sonde, "cpu")
    sonde.run(*words, *shell(f"{BUSY}; {BUSY}"))
    (sonde.folder / "out").rename(sonde.folder / "whole")
    sonde.run(*words, *shell(f"{BUSY}; {LEAVE_CHILD.format(prefix='')}"))
    said = sonde.run("diff", "--check", "whole", "out", "--threshold", "1000%", status=1)
    assert "--wait-children" in said.stdout + said.stderr
    assert "--wait-children" in sonde.error(*TREND_ADD, "out")
    sonde.run(*TREND_ADD, "out", "--per", "run")


def test_a_heap_without_a_sample_is_an_empty_heap(sonde):
    sonde.run(*recorder(sonde, "heap"), "--interval", "1gb", "--", "true")
    sonde.run(*TREND_ADD, "out")
    rows = sonde.run("trend", "show", "--db", "t.db", "--format", "csv").stdout.splitlines()
    values = {row["name"]: float(row["value"]) for row in csv.DictReader(rows)}
    assert values["unreleased native heap"] == 0


def test_children_can_be_recorded_to_their_end(sonde):
    later = f"(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; {BUSY}; : >ended) & exit 3"
    done = sonde.run(*recorder(sonde, "cpu"), "--wait-children", *shell(later))
    assert (sonde.folder / "ended").exists() and "left these" not in done.stderr
    assert outcome(sonde)["exit_code"] == 3
    assert sum(row["samples"] for row in sonde.json("report", "out")) > 20


def test_a_recording_that_is_being_made_cannot_be_removed(sonde):
    words = ("heap", "--no-summary", *shell(": >ready; until [ -e done ]; do sleep 0.02; done"))
    with host.running(sonde.start(*words)) as process:
        try:
            wait_until((sonde.folder / "ready").exists)
            (entry,) = sonde.json("list")
            assert "still being made" in sonde.error("rm", entry["id"], status=2)
            sonde.run("rename", entry["id"], "kept")
        finally:
            (sonde.folder / "done").touch()
        assert process.wait(timeout=60) == 0
    assert [(row["name"], row["state"]) for row in sonde.json("list")] == [("kept", "complete")]
    sonde.run("rm", "kept")
