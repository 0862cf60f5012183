"""What does not fit in memory goes to nameless files in the cache's folder."""

import os
import resource
import sys

import pytest
from support.method_traces import MethodTrace
from support.scarcity import Disk, memory_cap
from support.ui_server import UiServer

SQL = """select name, count(*), sum(dur), max(gap) from
         (select *, ts - lag(ts) over (partition by track_id order by ts) gap from slice)
         group by 1 order by 3 desc, 1 limit 5"""
NO_MEMORY = {"SONDE_MEMORY": "1kb"}


def recording(sonde, count=60_000, name_length=10):
    event = '{"ph":"X","pid":1,"tid":%d,"ts":%d,"dur":%d,"name":"%s"}'
    names = (f"{i % (count // 2)}".ljust(name_length, "x") for i in range(count))
    events = (event % (i % 7, i * 1000, i * 7919 % 997, name) for i, name in enumerate(names))
    return sonde.write("trace.json", "[" + ",".join(events) + "]")


@pytest.mark.threads
@pytest.mark.parametrize("command", [["summary"], ["explain"], ["query", SQL]], ids=lambda c: c[0])
def test_spilling_changes_no_result_and_leaves_no_file(sonde, command):
    arguments = [command[0], recording(sonde), *command[1:], "--no-cache"]
    expected = sonde.run(*arguments).stdout
    assert not (sonde.home / "cache").exists()
    assert sonde.run(*arguments, env=NO_MEMORY).stdout == expected
    assert list((sonde.home / "cache").iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_spilled_files_are_private_and_hold_no_descriptor(sonde):
    with UiServer(sonde, "--no-browser", "--no-cache", recording(sonde), env=NO_MEMORY) as ui:
        ui.get("recordings/file1/summary")
        folder, process = sonde.home / "cache", f"/proc/{ui.process.pid}"
        with open(f"{process}/maps") as maps:
            spilled = [line for line in maps if str(folder) in line]
        assert spilled and all(line.endswith("(deleted)\n") for line in spilled)
        assert folder.stat().st_mode & 0o077 == 0
        links = [os.path.realpath(entry.path) for entry in os.scandir(f"{process}/fd")]
        assert not any(str(folder) in link for link in links)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts mappings as data")
def test_a_recording_is_read_under_a_limit_smaller_than_its_strings(sonde):
    path = recording(sonde, count=2000, name_length=50_000)
    limit = memory_cap(sonde, 40 << 20, resource.RLIMIT_DATA)
    sql = "select sum(length(name)) from slice"
    for _ in ("reads the recording", "reads the cache"):
        done = sonde.run("query", path, sql, "--format", "csv", env={"SONDE_THREADS": "1"}, **limit)
        assert done.stdout.split()[1] == "100000000"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts stacks as data")
def test_the_stacks_of_many_threads_do_not_use_up_the_limit(sonde):
    trace, calls = MethodTrace(), 100_000
    for time in range(calls):
        trace.enter("a.A.step", 2 * time)
        trace.exit("a.A.step", 2 * time + 1)
    command = ["query", sonde.write("a.trace", trace.classic()), "select count(*) from slice"]
    limit = memory_cap(sonde, 64 << 20, resource.RLIMIT_DATA)
    assert sonde.run(*command, env={"SONDE_THREADS": "8"}, **limit).stdout.split()[1] == str(calls)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts mappings as data")
@pytest.mark.parametrize(
    "sql",
    [
        "create table t as {rows}; select count(*) from t",
        "create temp table t as {rows}; select count(*) from t",
        "select count(*) from ({rows} order by i * 7919 % 1000 limit -1 offset 0)",
    ],
    ids=["table", "temporary table", "sort"],
)
def test_sqlite_keeps_within_the_limit_too(sonde, sql):
    rows = """with recursive n(i) as (select 1 union all select i + 1 from n where i < 50000)
              select i, zeroblob(1000) b from n"""
    command = ["query", recording(sonde, 10), sql.format(rows=rows), "--format", "csv"]
    limit = memory_cap(sonde, 40 << 20, resource.RLIMIT_DATA)
    assert sonde.run(*command, env={"SONDE_THREADS": "1"}, **limit).stdout.split()[-1] == "50000"


def test_a_full_disk_is_an_error_only_once_memory_is_full_too(sonde):
    path, disk = recording(sonde), Disk(sonde)
    try:
        home = {"SONDE_HOME": str(disk.place)}
        done = disk.run("summary", path, status=1, env=home | NO_MEMORY)
        assert "out of memory" in done.stderr and "No space left on device" in done.stderr
        assert done.stdout == "" and disk.files() == []
        assert disk.run("summary", path, env=home).stdout == sonde.run("summary", path).stdout
    finally:
        disk.close()
