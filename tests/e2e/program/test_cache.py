"""The cache of loaded recordings: used, bounded, and never wrong."""

import os
import struct

import pytest
from support.protobuf import message
from support.trace_builder import Trace
from support.ui_server import UiServer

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


def spoil_blocks(data):
    """Inverts the cells of every block. They lie between the header and the directory."""
    (directory,) = struct.unpack_from("<Q", data, 24)
    return data[:40] + data[40:directory].translate(bytes(range(255, -1, -1))) + data[directory:]


@pytest.mark.parametrize(
    "damage", [lambda d: d[: len(d) // 2], lambda d: d[:-9] + b"\xff" + d[-8:], spoil_blocks]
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


def busy_recording(sonde, switches=5000):
    trace = Trace(compact=True, bundle_size=1000)
    trace.process(10, "com.example.app", uid=10001, threads={11: "worker"})
    for i in range(switches):
        ts = 100_000 * i + i * i % 977
        trace.waking(ts, 10 + i % 2, waker=11 - i % 2)
        trace.switch(ts + 5000, 0, 10 + i % 2)
        trace.slice(ts + 6000, 500 + i % 7000, 10 + i % 2, "work", pid=10)
        if i % 2:
            trace.counter(ts + 20_000, 10, "level", i % 13)
    return sonde.write("busy.pftrace", trace.bytes() + PADDING)


def views(ui):
    layout = ui.get("recordings/file1/tracks")
    tracks = ",".join(str(track["id"]) for group in layout["groups"] for track in group["tracks"])
    shown = [layout, ui.get("recordings/file1/summary"), ui.get("recordings/file1/findings")]
    for end in (layout["duration"], layout["duration"] // 1000):
        window = {"tracks": tracks, "start": 0, "end": end}
        shown.append(ui.get("recordings/file1/timeline", **window, step=end // 100))
        shown.append(ui.get("recordings/file1/totals", **window))
    return shown


def look_at(sonde, path, *options):
    with UiServer(sonde, "--no-browser", path, *options) as ui:
        return views(ui)


def inodes(sonde):
    return [entry.stat().st_ino for entry in entries(sonde)]


@pytest.mark.threads
def test_the_web_app_leaves_what_it_derived_for_later_runs(sonde):
    path = busy_recording(sonde)
    states = "select state, sum(dur) from sonde_thread_state group by 1"
    expected, totals = look_at(sonde, path, "--no-cache"), sonde.query(path, states)
    assert len(entries(sonde)) == 1  # A command keeps only the model.
    assert look_at(sonde, path) == expected
    kept = inodes(sonde)
    assert len(kept) > 5

    for entry in entries(sonde):
        os.utime(entry, (1, 1))
    assert look_at(sonde, path) == expected
    assert inodes(sonde) == kept
    assert sum(entry.stat().st_mtime > 1 for entry in entries(sonde)) > 5
    assert sonde.query(path, states) == totals


@pytest.mark.threads
def test_damage_to_what_was_derived_changes_no_view(sonde):
    path = busy_recording(sonde)
    expected = look_at(sonde, path)
    for damage in (spoil_blocks, lambda data: data[:-8]):
        for entry in entries(sonde):
            entry.write_bytes(damage(entry.read_bytes()))
        assert look_at(sonde, path) == expected


def test_what_was_derived_never_pushes_out_its_own_model(sonde):
    path = busy_recording(sonde)
    sonde.run("summary", path)
    (model,) = entries(sonde)
    with UiServer(
        sonde, path, "--no-browser", env={"SONDE_CACHE_SIZE": str(model.stat().st_size)}
    ) as ui:
        views(ui)
    assert entries(sonde) == [model]


def large_entry(sonde):
    """A recording whose entry is so large that a server reads it a block at a time."""
    event = '{"ph":"X","pid":1,"tid":%d,"ts":%d,"dur":%d,"name":"work"}'
    events = (event % (i % 300, i * 10**9, i * 7919 % 10**9) for i in range(400_000))
    path = sonde.write("large.json", "[" + ",".join(events) + "]")
    sonde.query(path, "select 1")
    (entry,) = entries(sonde)
    assert entry.stat().st_size > 4 << 20
    return path, entry


def test_a_server_reads_the_recording_if_it_loses_the_entry(sonde):
    path, entry = large_entry(sonde)
    with UiServer(sonde, "--no-browser", "--no-cache", path) as ui:
        expected = ui.get("recordings/file1/summary")
    with UiServer(sonde, "--no-browser", path) as ui:
        os.truncate(entry, 0)
        assert ui.get("recordings/file1/summary") == expected
    assert entry.stat().st_size > 4 << 20


def test_a_server_says_so_if_it_loses_the_recording_too(sonde):
    path, entry = large_entry(sonde)
    with UiServer(sonde, "--no-browser", path) as ui:
        os.truncate(entry, 0)
        os.truncate(path, 0)
        for _ in range(2):
            response = ui.raw("GET", "recordings/file1/summary")
            assert response.status >= 400 and b"Open the recording again" in response.body
