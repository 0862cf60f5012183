"""The cache of loaded recordings: used, bounded, and never wrong."""

import os

import pytest
from support.protobuf import message
from support.trace_builder import Trace

SQL = "select name, count(*), sum(dur) from slice group by 1"
PADDING = message({1: {900: bytes(5 << 20)}})  # Small recordings are not cached.


def recording(sonde, name="big.pftrace", slice_name="work"):
    trace = Trace()
    for i in range(3000):
        trace.slice(1000 * i + 1, 500, 10, slice_name)
    return sonde.write(name, trace.bytes() + PADDING)


def entries(sonde):
    return sorted((sonde.home / "cache").glob("*.tables"))


def test_a_second_open_uses_the_entry_and_agrees(sonde):
    path = recording(sonde)
    first = sonde.run("summary", path).stdout
    (entry,) = entries(sonde)
    os.utime(entry, (1, 1))
    inode = entry.stat().st_ino
    assert sonde.run("summary", path).stdout == first
    assert (entry.stat().st_ino, entry.stat().st_mtime > 1) == (inode, True)
    assert sonde.query(path, "select count(*) from ftrace_event") == [(6000,)]


def test_no_cache_and_standard_input_write_nothing(sonde):
    path = recording(sonde)
    sonde.run("summary", path, "--no-cache")
    sonde.run("summary", "-", stdin=path.read_bytes())
    assert entries(sonde) == []


def test_an_edit_that_keeps_size_and_time_is_seen(sonde):
    path = recording(sonde)
    sonde.query(path, SQL)
    before, data = path.stat(), bytearray(path.read_bytes())
    at = data.rindex(b"work")
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(b"rest")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert sonde.query(path, SQL) == [("rest", 1, 500), ("work", 2999, 1499500)]


@pytest.mark.parametrize(
    "damage", [lambda d: d[: len(d) // 2], lambda d: d[:-9] + b"\xff" + d[-8:]]
)
def test_a_damaged_entry_is_rebuilt(sonde, damage):
    path = recording(sonde)
    expected = sonde.query(path, SQL)
    (entry,) = entries(sonde)
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert sonde.query(path, SQL) == expected
    assert entry.read_bytes() == whole


def test_the_oldest_entry_makes_room(sonde):
    sonde.run("summary", recording(sonde, "a"))
    (oldest,) = entries(sonde)
    os.utime(oldest, (1, 1))
    limit = {"SONDE_CACHE_SIZE": str(oldest.stat().st_size * 5 // 2)}
    for name in "bc":
        sonde.run("summary", recording(sonde, name), env=limit)
    assert len(entries(sonde)) == 2 and not oldest.exists()


@pytest.mark.threads
def test_runs_at_once_agree(sonde):
    path = recording(sonde)
    runs = [sonde.start("query", path, SQL, "--format", "csv") for _ in range(6)]
    assert {run.communicate()[0].splitlines()[1] for run in runs} == {"work,3000,1500000"}
    assert len(list((sonde.home / "cache").iterdir())) == 1


def test_a_home_that_cannot_be_written_only_costs_time(sonde):
    home = {"SONDE_HOME": str(sonde.write("a-file", "") / "home")}
    assert sonde.run("summary", recording(sonde), env=home).stderr == ""
