"""strace's output."""

import gzip
import shutil
import subprocess

import pytest
from support import damage

CALLS = """select tid, s.name, (ts - trace_start()) / 1000 as us, dur / 1000 as length,
    extract_arg(s.arg_set_id, 'ret') as ret
    from slice s join thread_track k on k.id = track_id join thread using (utid)
    order by ts, s.id"""

IN_A_FILE = """\
10  1700000000.000000 execve("/bin/app", ["app"], 0x7f /* 3 vars */) = 0 <0.000010>
10  1700000000.000020 clone3({flags=CLONE_VM|CLONE_THREAD}, 88) = 11 <0.000005>
11  1700000000.000030 futex(0x1, FUTEX_WAIT, 2, NULL <unfinished ...>
10  1700000000.000040 write(1, "f(x) = 1 <2.0>", 14) = -1 EPIPE (Broken pipe) <0.000004>
10  1700000000.000050 --- SIGPIPE {si_signo=SIGPIPE} ---
11  1700000000.000135 <... futex resumed>) = 0 <0.000100>
10  1700000000.000140 exit_group(0)   = ?
10  1700000000.000150 +++ exited with 0 +++
"""


@pytest.mark.parametrize(
    "saved",
    [
        IN_A_FILE,
        "\ufeff" + IN_A_FILE.replace("\n", "\r\n"),
        IN_A_FILE.encode("utf-16"),
        gzip.compress(IN_A_FILE.encode()),
        IN_A_FILE.replace("1700000000", "14:32:01"),
        IN_A_FILE.replace("  17", "<app> 17").rstrip(),
    ],
)
def test_calls_are_slices(sonde, saved):
    done = sonde.run("summary", sonde.write("log", saved))
    assert "strace" in done.stdout and done.stderr == ""
    assert sonde.query("log", CALLS) == [
        (10, "execve", 0, 10, "0"),
        (10, "clone3", 20, 5, "11"),
        (11, "futex", 30, 100, "0"),
        (10, "write", 40, 4, "-1 EPIPE (Broken pipe)"),
        (10, "SIGPIPE", 50, 0, None),
        (10, "exit_group", 140, 0, "?"),
    ]
    sql = "select tid, pid, p.name from thread join process p using (upid) where tid"
    assert sonde.query("log", sql) == [(10, 10, "app"), (11, 10, "app")]


def test_a_terminal_shows_pids_only_now_and_then(sonde):
    text = """\
23:59:59.999990 clone(flags=SIGCHLDstrace: Process 8 attached
, child_tidptr=0x7f) = 8 <0.000005>
[pid     7] 23:59:59.999999 wait4(-1,  <unfinished ...>
the program's own output
[pid     8] 00:00:00.000010 +++ exited with 0 +++
00:00:00.000020 <... wait4 resumed>NULL, 0, NULL) = 8 <0.000020>
00:00:00.000030 close(3) = 0 <0.000001>
"""
    assert sonde.query(sonde.write("log", text), CALLS) == [
        (0, "clone", 0, 5, "8"),
        (7, "wait4", 9, 20, "8"),
        (0, "close", 40, 1, "0"),
    ]
    assert "line 4 was skipped" in sonde.run("summary", "log").stderr


def test_relative_times_add_up(sonde):
    text = "".join(f"     0.0000{us} close(3) = 0 <0.000002>\n" for us in ("00", "10", "15"))
    assert [row[2] for row in sonde.query(sonde.write("log", text), CALLS)] == [0, 10, 25]


def test_what_is_missing_is_said(sonde):
    assert "strace -f -ttt -T" in sonde.error("summary", sonde.write("log", "close(3) = 0\n" * 3))
    sonde.write("log", "1700000000.5 close(3) = 0\n")
    assert "did not time the calls" in sonde.run("summary", "log").stderr
    assert "worked or waited" in sonde.error("explain", "log")


def test_reads_what_strace_writes(sonde, tmp_path):
    command = ["strace", "-f", "-ttt", "-T", "-o", tmp_path / "log", "sh", "-c", "sleep 0.02; true"]
    if not shutil.which("strace") or subprocess.run(command, check=False).returncode:
        pytest.skip("strace cannot run here")
    assert sonde.run("summary", "log").stderr == ""
    sql = "select process_name, dur >= 20e6 from thread_slice where name like '%nanosleep'"
    assert sonde.query("log", sql) == [("sleep", 1)]


def test_survives_damage(sonde):
    damage.assert_survives_damage(sonde, IN_A_FILE.encode())
