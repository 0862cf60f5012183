"""sonde query: where the SQL comes from, the shell, Ctrl-C, and many recordings."""

import json
import os
import pty
import select
import signal
import termios
import time

import pytest
from support.sql_trace import small_trace

SQL = "-- One slice.\nSELECT name, dur\nFROM slice WHERE ts = 1100;\n"
ROWS = [{"name": "draw", "dur": 300}]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n;"


@pytest.fixture
def trace(sonde):
    return sonde.write("small.pftrace", small_trace())


def test_sql_comes_from_an_argument_a_file_or_standard_input(sonde, trace):
    sonde.write("my query.sql", SQL)
    assert sonde.json("query", trace, SQL) == ROWS
    assert sonde.json("query", trace, "-f", "my query.sql") == ROWS
    assert sonde.json("query", trace, "my query.sql") == ROWS
    assert sonde.json("query", trace, stdin=SQL) == ROWS
    assert sonde.json("query", "-", SQL, stdin=small_trace()) == ROWS
    assert "cannot both" in sonde.error("query", "-", status=2, stdin=small_trace())
    assert "no SQL" in sonde.error("query", trace, status=2)


@pytest.mark.parametrize(
    "saved",
    [
        SQL.replace("\n", "\r\n").encode("utf-8-sig"),
        SQL.replace("\n", "\r").encode(),
        SQL.encode("utf-16"),
        SQL.replace(" ", "\u00a0").encode(),
    ],
)
def test_sql_as_editors_save_it(sonde, trace, saved):
    assert sonde.json("query", trace, "-f", sonde.write("q.sql", saved)) == ROWS


def test_several_results(sonde, trace):
    sql = "SELECT 1 AS a; SELECT 2 AS b; CREATE TABLE t(n)"
    assert sonde.json("query", trace, sql) == [{"b": 2}]
    assert sonde.run("query", trace, sql, "--format", "csv").stdout == "a\r\n1\r\n\r\nb\r\n2\r\n"
    assert sonde.json("query", trace, "CREATE TABLE t(n)") == []


def test_a_profile_can_be_queried(sonde):
    profile = sonde.write("p.folded", "main;work 3\nmain 1\n")
    sql = """SELECT f.name, sum(sonde_weight) FROM perf_sample s
      JOIN stack_profile_callsite c ON c.id = s.callsite_id
      JOIN stack_profile_frame f ON f.id = c.frame_id GROUP BY 1"""
    assert sonde.query(profile, sql) == [("main", 1), ("work", 3)]


def test_ctrl_c_cancels_a_query(sonde, trace):
    """The first result is long enough to be flushed, which shows that the SQL has begun."""
    sql = f"SELECT hex(zeroblob(2000000)); {ENDLESS}"
    process = sonde.start("query", trace, sql, "--format", "csv")
    process.stdout.read(1)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1 and "cancelled" in errors


class Shell:
    def __init__(self, sonde, trace):
        self.terminal, other_end = pty.openpty()
        ends = dict(stdin=other_end, stdout=other_end, stderr=other_end)
        self.process = sonde.start("query", trace, env={"TERM": "xterm", "NO_COLOR": "1"}, **ends)
        os.close(other_end)
        self.unread = ""
        self.expect("sonde> ")

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text not in self.unread:
            assert select.select([self.terminal], [], [], max(deadline - time.monotonic(), 0))[0]
            self.unread += os.read(self.terminal, 65536).decode(errors="replace")
        self.unread = self.unread.split(text, 1)[1]

    def type(self, keys, *answers):
        """Keys are sent only once the editor has the terminal, lest the terminal itself act."""
        while termios.tcgetattr(self.terminal)[3] & termios.ICANON:
            time.sleep(0.01)
        os.write(self.terminal, keys.encode())
        for answer in answers:
            self.expect(answer)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture
def open_shell(sonde, trace):
    shells = []
    yield lambda: shells.append(Shell(sonde, trace)) or shells[-1]
    for shell in shells:
        shell.close()


def test_the_shell_completes_survives_errors_and_remembers(open_shell):
    shell = open_shell()
    shell.type("select dur from actual_frame_timeline_sl\t\n", "...> ")
    shell.type(";\n", "800 ns", "sonde> ")
    shell.type("select nme from slice;\n", "Did you mean name?", "sonde> ")
    shell.type(".schema flow\n", "slice_out", "sonde> ")
    shell.type(".tables cpu_c\n", "cpu_counter_track", "sonde> ")
    shell.type("select 6 * 7;\n", "42", "sonde> ")
    shell.type("\x04")
    assert shell.process.wait(60) == 0
    open_shell().type("\x1b[A\n", "42")


def test_ctrl_c_in_the_shell_cancels_only_the_query(open_shell):
    shell = open_shell()
    shell.type("create table kept as select 40 + 2;\n", "\n", "sonde> ")
    shell.type(".format csv\n", "\n", "sonde> ")
    shell.type(f"select 'x' || hex(zeroblob(200000)); {ENDLESS}\n", "x000")
    shell.process.send_signal(signal.SIGINT)
    shell.expect("cancelled")
    shell.type("select * from kept;\n", "42")


@pytest.mark.threads
def test_many_recordings_give_one_result_in_their_order(sonde):
    names = [f"runs/{number % 2}/{number}.pftrace" for number in range(6)]
    for name in names:
        sonde.write(name, small_trace(name))
    sonde.write("runs/.DS_Store", "hidden")
    expected = [{"recording": name, "name": name, "dur": 300} for name in sorted(names)]
    assert sonde.json("query", "runs", SQL) == expected
    assert sonde.json("query", *sorted(names)[:2], stdin=SQL) == expected[:2]


@pytest.mark.threads
def test_large_results_wait_on_disk(sonde, trace):
    sql = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
      SELECT i, i / 2.0, 'row ' || i, NULL FROM n"""
    rows = [(str(trace), i, i / 2, f"row {i}", None) for i in range(1, 20001)]
    assert [tuple(row.values()) for row in sonde.json("query", trace, trace, sql)] == rows * 2


def test_one_bad_recording_is_reported_and_the_rest_go_on(sonde):
    sonde.write("runs/a.pftrace", small_trace())
    sonde.write("runs/b.pftrace", bytes(range(255, 0, -1)))
    sonde.write("runs/c.pftrace", small_trace())
    done = sonde.run("query", "runs", SQL, "--format", "json", status=1)
    assert [row["recording"] for row in json.loads(done.stdout)] == [
        "runs/a.pftrace",
        "runs/c.pftrace",
    ]
    assert "runs/b.pftrace" in done.stderr and "1 of 3 recordings failed" in done.stderr


def test_a_fault_in_the_sql_is_reported_once(sonde, trace):
    errors = sonde.error("query", trace, trace, trace, "SELECT nme FROM slice")
    assert errors.count("no such column") == 1
