"""`sonde record --host`."""

import csv
import os
import signal
import subprocess
import sys

import pytest
from support import host
from support.waiting import wait_until

pytestmark = host.linux_only

TRACE = "host.pftrace"
RECORD = ("record", "--host", "--no-summary", "-o", TRACE)
PING_PONG = """
import os
there, back = os.pipe(), os.pipe()
child = os.fork()
for _ in range(20000):
    if child:
        os.write(there[1], b"x"), os.read(back[0], 1)
    else:
        os.read(there[0], 1), os.write(back[1], b"x")
"""


@pytest.fixture(autouse=True)
def tracefs(sonde):
    host.skip_if_forbidden(sonde, *RECORD, "-b", "1mb", "--", "true")
    os.remove(sonde.folder / TRACE)
    if os.readlink("/proc/self/ns/pid") != "pid:[4026531836]":
        pytest.skip("in a pid namespace, ftrace's pids are not those of /proc")


def instances():
    """Sonde's instances, seen through a mount in a namespace of the test's own."""
    script = "mount -t tracefs none /sys/kernel/tracing; ls /sys/kernel/tracing/instances"
    return subprocess.check_output(["unshare", "-m", "sh", "-c", script], text=True).split()


def test_scheduling_accounts_for_a_programs_cpu_time(sonde, tmp_path):
    split = host.build(tmp_path, "split.c").rename(tmp_path / f"split{os.getpid()}")
    sonde.run(*RECORD, "--preset", "cpu", "--", "sh", "-c", 'sleep 0.1; "$0" 200; sleep 0.1', split)
    ((running, process),) = sonde.query(
        TRACE,
        f"""select sum(max(dur, 0)), process.name from thread left join sched using (utid)
            join process using (upid) where thread.name = '{split.name}' group by upid""",
    )
    # Some virtual machines' kernels leave out a switch now and then. The trace must say where.
    ((unknown,),) = sonde.query(TRACE, "select total(end_ts - start_ts) from sonde_data_loss")
    assert (running or 0) + unknown > 0.95 * 200e6
    # A virtual machine's stolen time is in the trace but not in the program's own clock.
    assert (running or 0) < 3 * 200e6
    assert process.endswith(split.name)
    problems = "select name from stats where severity != 'info' and value > 0"
    assert sonde.query(TRACE, problems) == [("mismatched_sched_switch_tids",)] * (unknown > 0)


def test_every_cpu_is_known_from_the_start(sonde):
    sonde.run(*RECORD, "--preset", "cpu", "--", "true")
    cpus = {cpu for (cpu,) in sonde.query(TRACE, "select distinct cpu from sched")}
    assert cpus >= os.sched_getaffinity(0)


def test_markers_become_slices_and_counters(sonde, tmp_path):
    sonde.run(*RECORD, "--", host.build(tmp_path, "markers.c"))
    slices = "select name, depth, dur >= 50e6 from slice where name in ('load level', 'wait')"
    assert sorted(sonde.query(TRACE, slices)) == [("load level", 0, 1), ("wait", 1, 1)]
    counter = "select value from counter join track on track.id = track_id where name = 'enemies'"
    assert sonde.query(TRACE, counter) == [(42,)]


def test_the_memory_preset_polls_processes_and_the_system(sonde):
    grow = "import os, time; print(os.getpid()); a = b'x' * (200 << 20); time.sleep(1)"
    pid = int(sonde.run(*RECORD, "--preset", "memory", "--", sys.executable, "-c", grow).stdout)
    ((peak,),) = sonde.query(
        TRACE,
        f"""select max(value) from counter join process_counter_track t on t.id = track_id
            join process using (upid) where pid = {pid} and t.name = 'mem.rss.anon'""",
    )
    assert 200 << 20 < peak < 260 << 20
    total = """select distinct value from counter join track on track.id = track_id
               where name = 'MemTotal'"""
    assert sonde.query(TRACE, total) == [(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"),)]


def test_any_tracepoint_can_be_named(sonde):
    done = sonde.run(*RECORD, "signal/signal_generate", "shed", "--", "sh", "-c", "kill -URG $$")
    assert "no event or category 'shed'" in done.stderr and "sched" in done.stderr
    signals = """select extract_arg(arg_set_id, 'sig'), extract_arg(arg_set_id, 'comm')
                 from ftrace_event where name = 'signal_generate'"""
    assert (signal.SIGURG, "sh") in sonde.query(TRACE, signals)
    assert "no event or category" in sonde.error(*RECORD, "../..", "--", "true", status=2)


def test_lost_events_are_counted(sonde):
    script = f'kill -STOP {host.RECORDER}; "$0" -c "$1"; kill -CONT {host.RECORDER}'
    done = sonde.run(*RECORD, "-b", "64kb", "--", "sh", "-c", script, sys.executable, PING_PONG)
    assert "events were lost" in done.stderr
    overruns = "select sum(value) from stats where name = 'ftrace_cpu_overrun_delta'"
    assert sonde.query(TRACE, overruns)[0][0] > 10000


def test_a_size_limit_ends_the_trace(sonde):
    done = sonde.run(*RECORD, "-s", "300kb", "--", "sh", "-c", "while :; do /bin/true; done")
    assert "reaching its limit" in done.stderr
    assert 100 << 10 < host.size_of(sonde.folder / TRACE) <= 300 << 10
    assert sonde.query(TRACE, "select count(*) > 100 from sched") == [(1,)]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_trace_is_kept_and_its_instance_removed(sonde, signal_number):
    with host.running(sonde.start(*RECORD, "--duration", 600)) as recorder:
        wait_until(lambda: host.size_of(sonde.folder / TRACE))
        first = host.size_of(sonde.folder / TRACE)
        wait_until(lambda: host.size_of(sonde.folder / TRACE) > first + 1000)
        assert f"sonde-{recorder.pid}" in instances()
        recorder.send_signal(signal_number)
        assert recorder.wait(60) == (0 if signal_number == signal.SIGINT else -signal.SIGKILL)
    assert sonde.query(TRACE, "select count(*) > 0 from sched") == [(1,)]
    if signal_number == signal.SIGKILL:
        sonde.run(*RECORD, "--", "true")
    assert f"sonde-{recorder.pid}" not in instances()


def test_the_trace_processor_finds_the_same_totals(sonde):
    shell = host.needs("trace_processor_shell")
    sonde.run(*RECORD, "--", sys.executable, "-c", PING_PONG)
    totals = """select tid, cpu, count(*), sum(dur) from sched join thread using (utid)
                group by tid, cpu order by tid, cpu"""
    text = subprocess.check_output([shell, "-Q", totals, sonde.folder / TRACE], text=True)
    theirs = [tuple(map(int, row)) for row in list(csv.reader(text.strip().splitlines()))[1:]]
    assert sum(row[2] for row in theirs) > 10000
    assert sonde.query(TRACE, totals) == theirs


def test_without_root_the_fix_is_named(sonde):
    if os.geteuid() != 0:
        pytest.skip("this user may use tracefs")
    with host.unprivileged(sonde) as user:
        message = sonde.error(*RECORD, "--", "true", **user)
    assert "no permission to use tracefs" in message and "sudo" in message


def test_a_container_lends_no_names_to_the_kernels_pids(sonde):
    container = ["unshare", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*container, "true"], capture_output=True).returncode:
        pytest.skip("pid namespaces are not allowed")
    command = [*container, sonde.program, *RECORD, "-b", "1mb", "--", "sleep", "0.1"]
    done = subprocess.run(command, cwd=sonde.folder, env=sonde.env, capture_output=True, text=True)
    assert "--pid host" in done.stderr
    assert (
        sonde.query(TRACE, "select name from process where pid = 1 and name like '%sonde%'") == []
    )
    assert sonde.query(TRACE, "select count(*) > 0 from thread where name = 'sleep'") == [(1,)]


def test_idle_states_are_polled_with_their_names(sonde):
    """A virtual machine has none, so a folder stands in for them, in a namespace of its own."""
    for number, name in enumerate(("POLL", "C1E")):
        sonde.write(f"cpu0/cpuidle/state{number}/name", f"{name}\n")
        sonde.write(f"cpu0/cpuidle/state{number}/time", f"{number + 7}\n")
    script = 'mount --bind cpu0 /sys/devices/system/cpu/cpu0 && exec "$@"'
    sonde.run(*RECORD, "--", "true", through=("unshare", "-m", "sh", "-c", script, "sh"))
    sql = """select distinct t.name, value from counter join cpu_counter_track t on track_id = t.id
             where t.type = 'cpu_idle_state' and t.cpu = 0 order by value"""
    assert sonde.query(TRACE, sql) == [("cpuidle0.POLL", 7), ("cpuidle0.C1E", 8)]
