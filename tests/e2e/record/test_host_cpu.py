"""`sonde cpu` on this machine."""

import collections
import os
import re
import resource
import shutil
import signal
import struct
import subprocess

import pytest
from support import host
from support.waiting import wait_until

pytestmark = host.linux_only

RECORD = ("cpu", "--no-summary", "-e", "cpu-clock", "-o", "perf.data")


@pytest.fixture(autouse=True)
def perf_events(sonde):
    host.skip_if_forbidden(sonde, "stat", "-e", "task-clock", "--", "true")


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    return host.build(tmp_path_factory.mktemp("fp"), "split.c", "-fno-omit-frame-pointer")


def totals(sonde, key="symbol", column="total_samples"):
    counts = collections.Counter()
    for row in sonde.json("report", "perf.data", "--sort", key):
        counts[row[key]] += row[column]
    return counts


def assert_three_to_one(counts):
    both = counts["larger_part"] + counts["smaller_part"]
    assert both > 500
    # Over four standard errors at 1,600 samples.
    assert counts["larger_part"] / both == pytest.approx(0.75, abs=0.05)


def start_spinning(sonde, split, *options):
    """A recorder of a long command, in a process group of its own, that has written samples.

    They span some twenty rounds, so a stop in the middle of one moves the shares by only 0.01.
    """
    recorder = sonde.start(*RECORD, *options, "--", split, 60000, start_new_session=True)
    wait_until(lambda: host.size_of(sonde.folder / "perf.data") > 400_000)
    return recorder


@pytest.mark.threads
def test_a_known_split_is_reported_with_callers(sonde, split):
    sonde.run(*RECORD, "--", split, 400)
    counts = totals(sonde)
    assert_three_to_one(counts)
    assert counts["main"] >= 0.95 * (counts["larger_part"] + counts["smaller_part"])


def test_dwarf_finds_callers_without_frame_pointers(sonde, tmp_path):
    program = host.build(tmp_path, "split.c", "-fomit-frame-pointer")
    sonde.run(*RECORD, "--call-graph", "dwarf", "--stack-size", "8kb", "--", program, 400)
    counts = totals(sonde)
    assert_three_to_one(counts)
    assert counts["run_rounds"] >= counts["larger_part"] + counts["smaller_part"]


def test_no_call_graph_records_only_the_leaf(sonde, split):
    sonde.run(*RECORD, "--call-graph", "none", "--", split, 400)
    assert totals(sonde) == totals(sonde, column="samples")
    assert_three_to_one(totals(sonde))


def test_the_file_carries_its_symbols(sonde, split, tmp_path):
    copy = shutil.copy(split, tmp_path / "a program")
    sonde.run(*RECORD, "--", copy, 400)
    os.remove(copy)
    assert_three_to_one(totals(sonde))


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_running_program_has_names_though_its_file_was_replaced(sonde, split, tmp_path, when):
    copy = shutil.copy(split, tmp_path / "server")
    other = shutil.copy(shutil.which("true"), tmp_path / "upgrade")
    with host.running(subprocess.Popen([copy, "60000"])) as target:
        if when == "before":
            os.replace(other, copy)
        with host.running(sonde.start(*RECORD, "-p", target.pid)) as recorder:
            wait_until(lambda: host.size_of(sonde.folder / "perf.data") > 100_000)
            if when == "during":
                os.replace(other, copy)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(60) == 0
    assert totals(sonde)["larger_part"] > 0


def test_the_default_event_is_cycles_or_says_why_not(sonde, split):
    done = sonde.run("cpu", "--no-summary", "-o", "perf.data", "--", split, 40)
    (event,) = {row["event"] for row in sonde.json("report", "perf.data")}
    assert event.startswith("cpu-clock" if "no hardware cycle" in done.stderr else "cpu-cycles")


def test_pids_bring_their_threads_and_children(sonde, split):
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with host.running(subprocess.Popen([split, "200", "family"], **pipes)) as target:
        target.stdout.readline()
        with host.running(sonde.start(*RECORD, "-p", target.pid)) as recorder:
            wait_until(lambda: host.size_of(sonde.folder / "perf.data"))
            target.stdin.close()
            assert recorder.wait(60) == 0
    assert_three_to_one(totals(sonde))
    assert len(totals(sonde, "pid")) == 2
    assert len(totals(sonde, "tid")) == 3
    assert list(totals(sonde, "comm")) == ["split"]


def test_a_command_brings_its_children(sonde, split):
    sonde.run(*RECORD, "--", "sh", "-c", '"$0" 200 & "$0" 200; wait', split)
    assert_three_to_one(totals(sonde))


def test_the_system_includes_what_was_running_already(sonde, split):
    host.skip_if_forbidden(sonde, "stat", "--system", "--", "true")
    with host.running(subprocess.Popen([split, "60000"])):
        sonde.run(*RECORD, "--system", "-F", 1000, "--", split, 120)
    rows = sonde.json("report", "perf.data", "--sort", "pid,symbol")
    assert len([row for row in rows if row["symbol"] == "larger_part"]) >= 2


def test_a_period_and_several_events(sonde, split):
    sonde.run(*RECORD, "-e", "page-faults", "-c", 1_000_000, "--", split, 200)
    rows = sonde.json("report", "perf.data", "--sort", "comm")
    assert {row["event"].split(":")[0] for row in rows} == {"cpu-clock"}
    assert all(row["weight"] == row["samples"] * 1_000_000 for row in rows)
    sonde.run(*RECORD, "-e", "page-faults", "--", split, 40)
    rows = sonde.json("report", "perf.data", "--sort", "comm")
    assert {row["event"].split(":")[0] for row in rows} == {"cpu-clock", "page-faults"}


def test_a_duration_ends_the_command(sonde):
    done = sonde.run(*RECORD, "--duration", "0.1", "--", "sleep", 1000)
    assert "exited with" not in done.stderr


def test_a_failing_command_is_reported(sonde):
    assert "status 7" in sonde.run(*RECORD, "--", "sh", "-c", "exit 7").stderr


def test_ctrl_c_keeps_the_recording(sonde, split):
    with host.running(start_spinning(sonde, split)) as recorder:
        os.killpg(recorder.pid, signal.SIGINT)
        assert recorder.wait(60) == 0
        assert "warning" not in recorder.stderr.read()
    assert_three_to_one(totals(sonde))


def test_a_killed_recorder_leaves_a_readable_file(sonde, split):
    with host.running(start_spinning(sonde, split)) as recorder:
        os.killpg(recorder.pid, signal.SIGKILL)
    assert_three_to_one(totals(sonde))


def test_lost_samples_are_counted(sonde, split):
    script = f'kill -STOP {host.RECORDER}; "$0" 600; kill -CONT {host.RECORDER}'
    done = sonde.run(*RECORD, "--buffer", "64kb", "--", "sh", "-c", script, split)
    lost = int(re.search(r"([\d,]+) samples were lost", done.stderr)[1].replace(",", ""))
    assert lost > 500
    assert sonde.query("perf.data", "select lost_samples from sonde_perf_event") == [(lost,)]


def test_a_full_disk_keeps_what_was_written(sonde, split):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    message = sonde.error(*RECORD, "--", split, 60000, preexec_fn=limit_files)
    assert "recording ended early: cannot write perf.data" in message
    assert totals(sonde)["larger_part"] > 100


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_linux_perf_reads_the_file(sonde, split, call_graph):
    perf = host.needs("perf")
    sonde.run(*RECORD, "--call-graph", call_graph, "-F", 500, "--", split, 200)
    command = [perf, "report", "--stdio", "--no-children", "-g", "none", "-F", "sample,sym"]
    text = subprocess.check_output(command, cwd=sonde.folder, stdin=subprocess.DEVNULL, text=True)
    counts = totals(sonde, column="samples")
    for name in ("larger_part", "smaller_part"):
        assert int(re.search(rf"(\d+) +\[\.\] {name}", text)[1]) == counts[name]


def test_the_library_keeps_a_compressed_file_that_linux_perf_reads(sonde, split):
    perf = host.needs("perf")
    sonde.run("cpu", "--no-summary", "-e", "cpu-clock", "--", split, 400)
    shutil.copy(sonde.json("list")[0]["path"], sonde.folder / "perf.data")
    counts = totals(sonde, column="samples")
    assert_three_to_one(counts)
    # A plain sample takes 64 bytes and more.
    data_size = struct.unpack_from("<Q", (sonde.folder / "perf.data").read_bytes(), 48)[0]
    assert data_size < 48 * sum(counts.values())
    command = [perf, "report", "--stdio", "--no-children", "-g", "none", "-F", "sample,sym"]
    text = subprocess.check_output(command, cwd=sonde.folder, stdin=subprocess.DEVNULL, text=True)
    assert int(re.search(r"(\d+) +\[\.\] larger_part", text)[1]) == counts["larger_part"]


def test_a_killed_recorder_leaves_a_readable_entry(sonde, split):
    command = ("cpu", "-e", "cpu-clock", "--", split, 60000)
    recorder = sonde.start(*command, start_new_session=True)
    wait_until(lambda: any(entry["bytes"] > 20_000 for entry in sonde.json("list")))
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.communicate()
    shutil.copy(sonde.json("list")[0]["path"], sonde.folder / "perf.data")
    assert totals(sonde)["main"] > 100


def test_tracepoints_are_sampled_at_every_hit(sonde):
    event = "sched:sched_process_exit"
    host.skip_if_forbidden(sonde, "stat", "-e", event, "--", "true")
    script = "/bin/true; /bin/true; exit"
    sonde.run("cpu", "-o", "perf.data", "-e", event, "--", "sh", "-c", script)
    assert totals(sonde, "comm", "samples") == {"true": 2, "sh": 1}
    command = [host.needs("perf"), "script", "-i", sonde.folder / "perf.data"]
    assert subprocess.check_output(command, text=True).count("comm=true") == 2


@pytest.mark.parametrize(
    "args, status, expected",
    [
        (("--", "./absent"), 1, "cannot run ./absent: No such file"),
        (("-p", 2**31 - 1), 1, "no process has the pid 2147483647"),
        (("-e", "cpu-clok", "--", "true"), 2, "cpu-clock"),
        (("--call-graph", "dwarf", "--stack-size", "1mb", "--", "true"), 2, "at most 64 KiB"),
    ],
)
def test_a_refusal_leaves_the_old_file(sonde, args, status, expected):
    old = sonde.write("perf.data", "old")
    assert expected in sonde.error(*RECORD, "--force", *args, status=status)
    assert old.read_text() == "old"


def test_without_root_the_setting_and_the_fix_are_named(sonde):
    if host.paranoia() != 2:
        pytest.skip("kernel.perf_event_paranoid is not 2")
    with host.unprivileged(sonde) as user:
        message = sonde.error(*RECORD, "--system", "--", "true", **user)
        assert "kernel.perf_event_paranoid is 2" in message
        assert "sudo sysctl kernel.perf_event_paranoid=0" in message
        assert not (sonde.folder / "perf.data").exists()

        loop = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"
        assert "Leaving out the kernel" in sonde.run(*RECORD, "--", "sh", "-c", loop, **user).stderr
        assert {row["event"] for row in sonde.json("report", "perf.data")} == {"cpu-clock:u"}
