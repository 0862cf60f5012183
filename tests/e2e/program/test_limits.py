"""The limits that the docs state: at each the input is read, and past it refused or cut aloud."""

import gzip
import io
import json
import os
import struct
import zipfile

import pytest
from support import perf_builder as pb
from support import trace_builder as tb
from support.heap_builder import Hprof
from support.protobuf import message, varint
from support.scarcity import memory_cap
from support.view_recordings import game, scrolling
from support.xctrace import Export

MIB, GIB = 1 << 20, 1 << 30
STACKS = b"main;work 1\n" * 6000  # More than is looked at to tell the format.
MOST_FRAMES, MOST_SLICES = 65536, 512


def zstd(start, filler, size, window_bits=20):
    """`start`, and then `size` times the byte `filler` in four bytes for each 128 KiB."""
    header = b"\x28\xb5\x2f\xfd\0" + bytes([window_bits - 10 << 3])
    repeat = (1 << 17 << 3 | 2).to_bytes(3, "little") + filler
    stored = (len(start) << 3).to_bytes(3, "little") + start
    return header + stored + repeat * (size >> 17) + b"\1\0\0"


def zipped(contents, claimed_size=None):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("inner", contents)
        writer.getinfo("inner").file_size = claimed_size or len(contents)
    return archive.getvalue()


def wrapped(wrap, times):
    return wrap(wrapped(wrap, times - 1)) if times else STACKS


def compressed_packets(count, size):
    return tb.Trace().bytes() + message({1: {133: zstd(b"", b"\0", size)}}) * count


def instruments(old, new):
    return Export().sample(("draw", 0x10)).text().replace(old, new).encode()


REFUSED = {
    "zeros": (lambda: zstd(b"", b"\0", 100 * GIB), "not in a format that Sonde knows"),
    "zipped zeros": (lambda: zipped(bytes(MIB), 60 * GIB), "not in a format that Sonde knows"),
    "bomb": (lambda: zstd(STACKS, b"\n", 100 * GIB), "limit of 1000 times its size"),
    "zip bomb": (lambda: zipped(STACKS, 60 * GIB), "limit of 1000 times its size"),
    "huge entry": (lambda: zipped(STACKS, 65 * GIB), "limit of 64 GiB"),
    "huge packet": (lambda: compressed_packets(1, GIB), "limit of 512 MiB"),
    "packet bombs": (lambda: compressed_packets(500, 16 * MIB), "limit of 1000 times its size"),
    "huge window": (lambda: zstd(STACKS, b"\n", 0, window_bits=31), "out of memory"),
    "layers": (lambda: wrapped(gzip.compress, 5), "compressed more than 4 times"),
    "zips": (lambda: wrapped(zipped, 5), "nested more than 4 deep"),
    "line": (lambda: STACKS + b"f" * 16 * MIB + b" 1\n", "line 6001 is longer than the limit"),
    "elements": (lambda: instruments("<row>", "<row>" + "<a>" * 100_000), "nest too deeply"),
    "entities": (lambda: instruments("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'), "DOCTYPE"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit_the_refusal_names_it(sonde, case):
    make, reason = REFUSED[case]
    assert reason in sonde.error("summary", sonde.write("input", make()), **memory_cap(sonde))


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrapped(gzip.compress, 4),
        lambda: wrapped(zipped, 4),
        lambda: STACKS[12:] + b"f" * (16 * MIB - 3) + b" 1\n",
        lambda: zstd(STACKS, b"\n", MIB),
    ],
    ids=["layers", "zips", "line", "growth of a small file"],
)
def test_at_a_limit_all_is_read(sonde, make):
    assert sonde.query(sonde.write("input", make()), "select count(*) from perf_sample") == [
        (6000,)
    ]


@pytest.mark.parametrize(
    "start, size, reason",
    [(STACKS, 64 * GIB + 1, "limit of 64"), (game().bytes(), 3 * GIB, "out of memory")],
    ids=["past the limit", "past the memory"],
)
def test_a_huge_file_is_refused_unread(sonde, start, size, reason):
    os.truncate(sonde.write("sparse", start), size)
    assert reason in sonde.error("summary", "sparse", **memory_cap(sonde))


def hprof_with(part):
    dump = Hprof()
    dump.heap.append(part)
    return dump.bytes()


@pytest.mark.parametrize(
    "contents, warning",
    [
        (scrolling().bytes() + b"\n" + varint(1 << 40) + bytes(MIB), "truncated"),
        (scrolling().bytes() + b"\n" + varint(511 * MIB) + bytes(MIB), "truncated"),
        (hprof_with(b"\x22" + struct.pack(">IIII", 8, 0, 2**32 - 1, 8)), "corrupt"),
        (Hprof().bytes() + struct.pack(">BII", 1, 0, 2**32 - 1) + bytes(20), "truncated"),
        (game().data.to_pipe() + pb.record(71, pb.u64(1 << 60)), "truncated"),
    ],
)
def test_a_length_that_lies_costs_no_memory(sonde, contents, warning):
    path = sonde.write("input", contents)
    assert warning in sonde.run("summary", path, **memory_cap(sonde, 200 * MIB)).stderr


def folded(names):
    return ";".join(names) + " 1\n"


def perf_script(names):
    return "app 1 1.0: 1 cpu-clock:\n" + "".join(f"\t10 {n} (app)\n" for n in names[::-1]) + "\n"


def pprof(names):
    ids = list(range(1, len(names) + 1))
    locations = [{1: i, 4: {1: i}} for i in ids]
    functions = [{1: i, 2: i + 1} for i in ids]
    strings = ["", "samples", *names]
    return message({1: {1: 1}, 4: locations, 5: functions, 2: {1: ids[::-1], 2: 1}, 6: strings})


def trace(names):
    built = scrolling()
    built.sample(1, 10, names)
    return built.bytes()


def export(names):
    return Export().sample(*[(name, 16 * i) for i, name in enumerate(names[::-1])]).text()


@pytest.mark.parametrize("write", [folded, perf_script, pprof, trace, export])
def test_too_deep_a_stack_keeps_its_innermost_frames(sonde, write):
    names = [f"f{i}" for i in range(MOST_FRAMES + 2)]
    sql = """select name, max(depth) depth from stack_profile_callsite
             join stack_profile_frame frame on frame.id = frame_id"""
    done = sonde.run("query", sonde.write("input", write(names)), sql, "--format", "json")
    assert json.loads(done.stdout) == [{"name": names[-1], "depth": MOST_FRAMES - 1}]
    assert "limit of 65536 frames" in done.stderr


@pytest.mark.parametrize("extra", [0, 88])
def test_slices_nested_too_deep_do_not_end_the_others(sonde, extra):
    built = tb.Trace()
    for depth in range(MOST_SLICES + extra):
        built.slice(1000 + depth, 5000 - 2 * depth, 10, "call")
    path = sonde.write("input", built.bytes())
    rows = sonde.query(path, "select depth, dur from slice order by depth")
    assert rows == [(depth, 5000 - 2 * depth) for depth in range(MOST_SLICES)]
    assert ("limit of 512" in sonde.run("summary", path).stderr) == bool(extra)


def test_too_many_events_are_reported(sonde):
    text = "".join(f"app 1 1.0: 1 event{i}:\n\t10 f (app)\n\n" for i in range(4100))
    assert "limit of 4096 events" in sonde.run("query", sonde.write("in", text), "select 1").stderr


def test_json_nested_a_million_deep_is_read(sonde):
    args = '{"a":' + "[" * 10**6 + "]" * 10**6 + "}"
    path = sonde.write("input", f'[{{"ph":"X","name":"a","ts":1,"dur":1,"args":{args}}}]')
    assert sonde.query(path, "select count(*) from slice") == [(1,)]


def test_one_long_name_does_not_pad_every_row(sonde):
    stacks = "".join(f"main;f{i} 1\n" for i in range(500)) + "x" * MIB + " 1\n"
    sql = "select name, id from stack_profile_frame"
    assert len(sonde.run("query", sonde.write("input", stacks), sql).stdout) < 2 * MIB


def test_the_threads_of_a_large_machine_fit_under_the_cap(sonde):
    paths = [sonde.write("input", STACKS * 10)] * 64
    many_cores = {"SONDE_THREADS": "64", "MALLOC_ARENA_MAX": "512"}
    sql = "select count(*) n from perf_sample"
    rows = sonde.json("query", *paths, sql, env=many_cores, **memory_cap(sonde))
    assert [row["n"] for row in rows] == [60_000] * 64


def test_thousands_of_waiters_keep_their_causes(sonde):
    """Each waits for a CPU behind all that come before it."""
    count, built = 3000, tb.Trace()
    built.switch(1, 0, 0)
    for i in range(count):
        built.slice(1000, 1000 * (i + 1), 100 + i, "wait", pid=100)
        built.waking(1000, 100 + i, "worker")
        built.switch(2000 + 1000 * i, 0, 100 + i, "worker")
    selection = sonde.json("explain", sonde.write("in", built.bytes()), "--slice", "wait")[
        "selection"
    ]
    budget = {part["cause"]: part["duration_ns"] for part in selection["budget"]}
    assert budget == {"cpu_wait": 1000 * count * (count + 1) // 2}


@pytest.mark.parametrize(
    "command", ["summary", "explain", "report", "diff input", "export -o a.db"]
)
def test_running_out_of_memory_at_any_point_is_an_error(sonde, command):
    name, *rest = command.split()
    args = [name, sonde.write("input", scrolling().bytes()), *rest]
    expected, refusals = sonde.run(*args).stdout, 0
    for megabytes in range(6, 200):
        # Under the lowest caps the system cannot load the program, and exits with 127.
        done = sonde.run(*args, status=(0, 1, 127), **memory_cap(sonde, megabytes * MIB))
        if done.returncode == 0:
            break
        refusals += done.returncode == 1
        assert done.returncode == 127 or "out of memory" in done.stderr
    assert refusals and done.stdout == expected
    assert not list(sonde.folder.glob(".sonde-*"))
