"""Every command among odd paths and names, closed pipes, full and read-only disks, and others."""

import csv
import gzip
import io
import json
import os
import resource
import signal
import sqlite3
import xml.dom.minidom

import pytest
from support.heap_builder import SECOND, HeapTrace
from support.host import linux_only, skip_if_forbidden
from support.protobuf import message
from support.scarcity import Disk
from support.trace_builder import JANK_APP
from support.ui_server import UiServer
from support.waiting import wait_until

MS, APP = 1_000_000, 10
NAME = "'\"<b>&`$(x)\\ 性能;%s%n\t\x1b[2J\x07\u202e</script>"
INVALID = b"\xff\xc0\x80\xed\xa0\x80"
FOLDER = "我的 traces 'a' \"b\" $c #d ?e %41 *&"
TREND = ["--db", "trends.db", "--series", "nightly"]

PRINTING = [
    ["summary"],
    ["explain"],
    ["report", "--sort", "process,comm,dso,symbol"],
    ["report", "-g"],
    ["classes"],
    ["paths", "*"],
    ["diff", "recording"],
    ["query", "select id, name from slice union select id, name from thread"],
]
WRITING = [
    *((["flame"], ending) for ending in (".html", ".svg", ".folded")),
    (["report"], ".txt"),
    (["diff", "recording"], ".html"),
    *((["export"], ending) for ending in (".pb.gz", ".speedscope", ".firefox.json", ".perf")),
    *((["export"], ending) for ending in (".folded", ".json", ".sqlite", ".sonde")),
]
each_printing = pytest.mark.parametrize("command", PRINTING, ids=lambda each: " ".join(each[:2]))
each_writing = pytest.mark.parametrize(
    "command, ending", WRITING, ids=[command[0] + ending for command, ending in WRITING]
)


def recording(name):
    """Has something for every command, and calls all of it `name`."""
    text = name.decode(errors="replace")
    trace = HeapTrace()
    trace.process(APP, name, uid=10123, threads={APP: name})
    trace.switch(SECOND, 0, APP, name)
    trace.slice(SECOND, 40 * MS, APP, "Choreographer#doFrame 7")
    trace.marker(SECOND + MS, APP, b"B|10|" + name)
    trace.marker(SECOND + 39 * MS, APP, b"E|10")
    trace.marker(SECOND, APP, b"C|10|" + name + b"|1")
    trace.switch(SECOND + 40 * MS, 0, 0)
    trace.app_frame(SECOND, 40 * MS, APP, 7, JANK_APP, layer=name)
    trace.sample(SECOND + 2 * MS, APP, ["main", name], library=name)
    trace.java_dump(2 * SECOND, {1: (text, 16, {text: 2}), 2: (text, 16, {})}, [1])
    return trace.bytes()


@pytest.fixture(autouse=True)
def plain(sonde):
    return sonde.write("recording", recording(b"work"))


@pytest.fixture
def disk(sonde):
    mounted = Disk(sonde)
    yield mounted
    mounted.close()


def on(path, command):
    return [command[0], path, *command[1:]]


# Paths


@each_printing
def test_an_odd_path_is_read(sonde, plain, command):
    path = sonde.write(f"{FOLDER}/-\udcff\n录制", plain.read_bytes())
    assert sonde.json(*on(path, command)) == sonde.json(*on(plain, command))


@each_writing
def test_an_odd_path_is_written(sonde, plain, command, ending):
    source = sonde.write(f"{FOLDER}/录制 \udcff", gzip.compress(plain.read_bytes()))
    output = source.with_name(f"输出 \udcff{ending}")
    sonde.run(*on(source, command), "-o", output, env={"TMPDIR": str(source.parent)})
    assert output.stat().st_size and set(source.parent.iterdir()) == {source, output}


def test_an_odd_home_and_database(sonde, plain):
    folder = sonde.folder / FOLDER
    sonde.env["SONDE_HOME"] = str(folder)
    sonde.run("import", plain)
    sonde.run("rename", "last", "新 名字")
    assert sonde.json("summary", "新 名字") == sonde.json("summary", plain)
    sonde.run("trend", "add", "--db", folder / "趋势 ?.db", "--series", "每 夜", "last")
    assert "每 夜" in sonde.run("trend", "show", "--db", folder / "趋势 ?.db").stdout
    sonde.run("rm", "last")
    assert sorted(path.name for path in folder.rglob("*")) == ["traces", "趋势 ?.db"]


@linux_only
@pytest.mark.parametrize("command", ["cpu", "heap", "stat"])
def test_a_program_at_an_odd_path_is_recorded(sonde, command):
    program = sonde.write(f"{FOLDER}/程序", '#!/bin/sh\nls / > "$1"\n')
    program.chmod(0o755)
    output, proof = program.with_name("输出"), program.with_name("证明")
    sonde.env["TMPDIR"] = str(program.parent)
    skip_if_forbidden(sonde, command, "-o", output, "--", program, proof)
    assert output.stat().st_size and proof.stat().st_size


# Names


def assert_is_plain_text(text):
    text.encode()  # Fails on what was not UTF-8.
    assert not set(text) & set("\x1b\x07\u202e")


def strings_in(value):
    if isinstance(value, (dict, list)):
        parts = value.values() if isinstance(value, dict) else value
        return [text for part in parts for text in strings_in(part)]
    return [value] if isinstance(value, str) else []


def assert_names_survive(sonde, *args):
    table, rows, document = (
        sonde.run(*args, "--format", f).stdout for f in ("table", "csv", "json")
    )
    assert "性能" in table
    assert_is_plain_text(table)
    assert_is_plain_text(document)
    assert any(NAME in text for text in strings_in(json.loads(document)))
    cells = list(csv.reader(io.StringIO(rows.encode().decode(), newline="")))
    assert len(set(map(len, cells))) == 1 and any(NAME in text for text in strings_in(cells))


@each_printing
def test_an_odd_name_is_printed_as_text(sonde, command):
    path = sonde.write("recording", recording(NAME.encode() + INVALID))
    assert_names_survive(sonde, *on(path, command))


def read_back(sonde, path):
    """The names in an output, as its usual reader would find them."""
    if path.suffix == ".html":
        data = path.read_text().split('"application/json"')[1].split(">", 1)[1].split("</script")[0]
        page = json.loads(data)
        return strings_in(page.get("profile", page))
    if path.suffix == ".svg":
        titles = xml.dom.minidom.parse(str(path)).getElementsByTagName("title")
        return [title.firstChild.data for title in titles]
    if path.suffix in (".json", ".speedscope"):
        return strings_in(json.loads(path.read_text()))
    if path.suffix == ".sqlite":
        return [name for name, in sqlite3.connect(path).execute("select name from slice")]
    if path.suffix == ".txt":
        return path.read_text().splitlines()
    rows = sonde.json("report", path, "--sort", "symbol")
    return [row["symbol"] for row in rows]


@each_writing
def test_an_odd_name_is_written_as_text(sonde, command, ending):
    path = sonde.write("recording", recording(NAME.encode() + INVALID))
    output = sonde.folder / f"output{ending}"
    sonde.run(*on(path, command), "-o", output)
    assert any("'\"<b>&`$(x)\\ 性能" in name for name in read_back(sonde, output))


def test_an_odd_name_in_the_library_and_in_trends(sonde):
    path = sonde.write(NAME.replace("/", ""), recording(NAME.encode() + INVALID))
    sonde.run("import", path)
    assert_is_plain_text(sonde.run("list").stdout)
    assert "性能" in sonde.json("list")[0]["target"]
    sonde.run("trend", "add", *TREND, path)
    assert_is_plain_text(sonde.run("trend", "show", *TREND, "--figure", "*").stdout)
    assert "性能" in sonde.run("trend", "show", *TREND, "--figure", "*", "--format", "json").stdout
    sonde.run("trend", "serve", *TREND[:2], "-o", "trends.html")
    assert "\x1b" not in (sonde.folder / "trends.html").read_text()
    with UiServer(sonde, path, "--no-browser") as server:
        for view in ("summary", "findings", "profile", "classes", "tracks"):
            assert any(NAME in text for text in strings_in(server.get(f"recordings/file1/{view}")))


# Closed pipes

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"


@pytest.mark.parametrize(
    "args",
    [
        *(on("recording", command) for command in PRINTING),
        ["query", "recording", ENDLESS],
        ["query", "recording", "recording", "select 1"],
        ["flame", "recording", "--folded"],
        ["flame", "recording", "--to", "svg", "-o", "-"],
        ["export", "recording", "--to", "chrome"],
        ["export", "recording", "--to", "pprof"],
        ["import", "recording"],
        ["trend", "add", *TREND, "recording"],
        ["list", "--format", "json"],
        ["--help"],
    ],
    ids=lambda args: " ".join(args)[:40],
)
def test_a_reader_that_left_is_no_failure(sonde, args):
    reading, writing = os.pipe()
    os.close(reading)
    process = sonde.start(*args, stdout=writing)
    os.close(writing)
    assert "sonde:" not in process.communicate(timeout=120)[1] and process.returncode == 0


def test_an_output_is_written_though_nobody_reads_the_warnings(sonde, plain):
    reading, writing = os.pipe()
    os.close(reading)
    path = sonde.write("cut", plain.read_bytes()[:-3])
    process = sonde.start("export", path, "-o", "a.sqlite", stdout=writing, stderr=writing)
    os.close(writing)
    assert process.wait(timeout=120) == 0 and (sonde.folder / "a.sqlite").exists()


# Full and read-only disks

CACHED = message({1: {900: bytes(5 << 20)}})  # Small recordings are not cached.


@each_writing
def test_a_full_disk_leaves_the_old_output(sonde, disk, command, ending):
    old = disk.path / f"output{ending}"
    old.write_text("old")
    disk.fill()
    errors = disk.run(
        *on("recording", command), "--force", "-o", f"disk/{old.name}", status=1
    ).stderr
    assert "No space left" in errors or "disk is full" in errors
    assert disk.files() == ["filler", old.name] and old.read_text() == "old"


def test_a_limit_on_the_size_of_files_is_an_error(sonde, plain):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert "File too large" in sonde.error("flame", plain, "-o", "a.html", preexec_fn=limit)
    assert os.listdir(sonde.folder) == ["recording"]


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_an_interrupted_export_leaves_nothing(sonde, plain, interrupt):
    endless = "with recursive n(i) as (select 1 union all select i from n) select max(i) from n"
    folder = sonde.folder / "out"
    folder.mkdir()
    args = ["export", plain, "--sql", endless, "-o", folder / "rows.sqlite"]
    # A shell starts its background jobs with SIGINT ignored.
    with sonde.start(*args, preexec_fn=lambda: signal.signal(interrupt, signal.SIG_DFL)) as export:
        try:
            wait_until(lambda: any(folder.iterdir()))
            export.send_signal(interrupt)
            assert export.wait(60) == -interrupt
        finally:
            export.kill()
    assert list(folder.iterdir()) == []


def test_a_full_temporary_folder_is_named(sonde, disk, plain):
    disk.fill()
    sort = f"{ENDLESS} where i < 1e7 order by randomblob(1000)"
    packed = sonde.write("packed", gzip.compress(plain.read_bytes()))
    for args in (["summary", packed], ["summary", "-"], ["query", plain, sort]):
        env = {"TMPDIR": str(disk.place)}
        assert "TMPDIR" in disk.run(*args, stdin=b"a 1", env=env, status=1).stderr


@pytest.mark.parametrize(
    "spoil, reason", [(Disk.fill, "No space left"), (Disk.make_read_only, "Read-only")]
)
def test_a_spoilt_home_is_still_read(sonde, disk, plain, spoil, reason):
    large = sonde.write("large", plain.read_bytes() + CACHED)
    del sonde.env["SONDE_HOME"]
    sonde.env.update(HOME=str(disk.place), XDG_DATA_HOME="", XDG_CACHE_HOME="")
    disk.run("import", plain)
    listed = disk.run("list").stdout
    spoil(disk)
    files = disk.files()

    for command in PRINTING:
        assert disk.run(*on(large, command)).stderr == ""
    disk.run("flame", "last")
    disk.run("query", "last", stdin="select 1;")
    for args in (["import", plain], ["rename", "last", "other"]):
        assert reason in disk.run(*args, status=1).stderr
    assert (disk.run("list").stdout, disk.files()) == (listed, files)


def add_run(runner, database, commit, **options):
    args = ["--db", database, "--series", "s", "--commit", commit, "--value", "ms=1"]
    return runner("trend", "add", *args, **options)


def test_a_trend_database_outlives_a_full_disk(disk):
    add_run(disk.run, "disk/trends.db", "first")
    before = disk.run("trend", "show", "--db", "disk/trends.db").stdout
    disk.fill()
    assert "No space left" in add_run(disk.run, "disk/trends.db", "second", status=1).stderr
    disk.make_room()
    assert disk.run("trend", "show", "--db", "disk/trends.db").stdout == before


def test_a_trend_database_is_read_on_a_read_only_disk(disk):
    add_run(disk.run, "disk/trends.db", "first")
    before = disk.run("trend", "show", "--db", "disk/trends.db").stdout
    disk.make_read_only()
    assert disk.run("trend", "show", "--db", "disk/trends.db").stdout == before
    disk.run("trend", "check", "--db", "disk/trends.db")
    assert "readonly" in add_run(disk.run, "disk/trends.db", "second", status=1).stderr


# Several at once. test_cache.py and test_trend.py have more.


def finish(processes):
    results = [process.communicate(timeout=120) for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes), results
    return [output for output, _ in results]


def test_one_library_is_shared(sonde, plain):
    doomed = sonde.run("import", *[plain] * 6).stdout.split()
    changes = [sonde.start("import", plain) for _ in range(6)]
    changes += [sonde.start("rm", each) for each in doomed]
    readers = [sonde.start("list") for _ in range(6)]
    added = "".join(finish(changes)[:6]).split()
    assert "damaged" not in "".join(finish(readers))
    assert sorted(entry["id"] for entry in sonde.json("list")) == sorted(added)
    finish([sonde.start("rename", added[0], f"name {i}") for i in range(6)])
    assert (
        sum(entry["name"] in [f"name {i}" for i in range(6)] for entry in sonde.json("list")) == 1
    )


def test_a_cache_too_small_for_all_is_shared(sonde, plain):
    paths = [sonde.write(name, plain.read_bytes() + CACHED) for name in "ab"]
    expected = sonde.run("summary", paths[0]).stdout
    (entry,) = (sonde.home / "cache").iterdir()
    env = {"SONDE_CACHE_SIZE": str(entry.stat().st_size)}
    assert set(finish([sonde.start("summary", path, env=env) for path in paths * 4])) == {expected}


@pytest.mark.parametrize("name", ["one.sqlite", "one.sonde", "one.json"])
def test_one_output_is_written_whole_by_one_of_them(sonde, plain, name):
    finish([sonde.start("export", plain, "-o", name) for _ in range(4)])
    assert "work" in " ".join(read_back(sonde, sonde.folder / name))
    assert sorted(os.listdir(sonde.folder)) == [name, "recording"]


def test_a_trend_database_is_read_while_it_is_written(sonde):
    add_run(sonde.run, "trends.db", "first")
    writers = [add_run(sonde.start, "trends.db", f"c{i}") for i in range(6)]
    readers = [sonde.start("trend", verb, "--db", "trends.db") for verb in ("show", "check") * 3]
    finish(writers + readers)
    count = sqlite3.connect(sonde.folder / "trends.db").execute("select count(*) from sonde_run")
    assert count.fetchall() == [(7,)]
