"""An output replaces only a file of its own kind, and never one that its command line reads."""

import contextlib
import gzip
import json
import shutil
import sqlite3
import sys

import pytest
from conftest import Sonde
from support.heap_builder import Hprof
from support.view_recordings import game, scrolling


@pytest.mark.parametrize(
    "command",
    [
        "report stacks.folded --mapping precious -o precious",
        "flame stacks.folded --symdir precious --to svg -o ./precious",
        "export stacks.folded --kallsyms precious --to pprof -o link",
        "record -c precious --dry-run -o precious",
        "stat -o precious -- ./precious",
        "cpu -o precious -- sh precious",
        "cpu --folded precious -- cat link",
        "cpu -o new.data --folded ./new.data -- true",
        "trend check --db precious --markdown link",
        "trend check --budgets precious --markdown link",
        "trend serve -o link",
        "report -o perf.data",
        "flame flame.html",
        "diff stacks.folded --vs precious -o flame.html",
    ],
)
def test_an_input_is_refused_as_an_output(sonde, command):
    sonde.write("stacks.folded", "main;work 3\n")
    precious = sonde.write("precious", "a.B -> c:\n")
    for name in ("link", "perf.data", "flame.html"):
        (sonde.folder / name).symlink_to(precious)
    said = sonde.error(*command.split(), status=2, env={"SONDE_TREND_DB": "precious"})
    assert "Choose another name" in said
    assert precious.read_text() == "a.B -> c:\n"


@pytest.mark.parametrize("command", ["export last --to bundle", "report -i last"])
def test_the_file_of_a_library_entry_is_refused_as_an_output(sonde, command):
    sonde.run("import", sonde.write("stacks.folded", "main;work 3\n"))
    path = sonde.json("list")[0]["path"]
    assert "the recording itself" in sonde.error(*command.split(), "-o", path, status=2)


# Each kind of file, and the commands that write it to `out`.
WRITERS = {
    "report": [
        f"report perf {view} --format {style} -o out"
        for view in ("", "-g", "--sort comm -n")
        for style in ("table", "csv", "json")
    ]
    + ["report perf --top 1 --percent-limit 100 --format json -o out"],
    "html": [
        "flame perf --to html -o out",
        "diff perf perf -o out.html",
        "explain perf -o out.html",
    ],
    "svg": ["flame perf --to svg -o out"],
    "folded": ["flame perf --folded -o out", "export perf --to folded -o out"],
    "markdown": ["trend check --db trend --markdown out"],
    "dashboard": ["trend serve --db trend -o out"],
    **{
        name: [f"export perf --to {name} -o out"]
        for name in ("sqlite", "bundle", "pprof", "speedscope", "firefox", "chrome", "perf-script")
    },
}
RECORDERS = {
    "perf": ["cpu -o out -- true"],
    "trace": ["record --dry-run -o out", "heap -o out -- true"],
    "folded": ["cpu --folded out -- true"],
    "report": ["stat -o out -- true"],
    "instruments": ["instruments -o out", "instruments -o out.trace"],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Runs Sonde in a folder that has a file of each kind, under the kind's name."""
    sonde = Sonde(tmp_path_factory.mktemp("kinds"))
    sonde.write("perf", game().bytes())
    sonde.write("trace", gzip.compress(scrolling().bytes()))
    sonde.write("hprof", Hprof().bytes())
    sonde.write("budgets", "load <= 20ms\n")
    sonde.write("notes", "### Notes\n\nTo do: everything.\n")
    sonde.write("page", "<!doctype html>\n<title>Mine</title>\n")
    sonde.write("settings", json.dumps({"names": list(range(20000))}))
    with contextlib.closing(sqlite3.connect(sonde.folder / "database")) as database:
        database.execute("create table mine(a)")
    sonde.run(*"trend add --db trend --series s --commit a --value load=20ms".split())
    for kind, commands in WRITERS.items():
        sonde.run(*commands[0].replace(" out", f" {kind}").split())
    sonde.kinds = [path.name for path in sonde.folder.iterdir() if path.is_file()]
    return sonde


def place(files, kind, command):
    """Copies a file of this kind to where the command writes."""
    name = next(word for word in command.split() if word.startswith("out"))
    return shutil.copyfile(files.folder / kind, files.folder / name.replace(".trace", ".xml"))


def commands_of(table):
    return [(kind, command) for kind, commands in table.items() for command in commands]


@pytest.mark.parametrize("kind, command", commands_of(WRITERS))
def test_a_file_of_the_same_kind_is_replaced(files, kind, command):
    place(files, kind, command)
    files.run(*command.split())
    files.run(*command.split())


@pytest.mark.parametrize(
    "kind, command",
    [(kind, commands[0]) for kind, commands in WRITERS.items()]
    + [("html", WRITERS["html"][1]), *commands_of(RECORDERS)],
)
def test_a_file_of_any_other_kind_is_kept(files, kind, command):
    for other in set(files.kinds) - {kind}:
        path = place(files, other, command)
        assert "add --force" in files.error(*command.split()), other
        assert path.read_bytes() == (files.folder / other).read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="lists this machine's events")
@pytest.mark.parametrize("style", ["table", "csv", "json"])
@pytest.mark.parametrize("command", ["--list", "-- true"])
def test_counts_replace_earlier_counts(sonde, style, command):
    first = sonde.run("stat", "--format", style, "-o", "out", *command.split(), status=(0, 1))
    if first.returncode:
        pytest.skip(first.stderr)
    sonde.run("stat", "-o", "out", "--list")


def test_the_refusal_says_what_is_there(files):
    for kind, title in [("trend", "a trend database"), ("perf", "a recording (perf.data)")]:
        place(files, kind, "out.db")
        assert f"out.db is {title}," in files.error("export", "trace", "-o", "out.db")


def test_a_default_name_is_guarded_too(sonde):
    sonde.write("flame.html", "<p>Mine")
    assert "add --force" in sonde.error("flame", sonde.write("stacks", "main;work 3\n"))


def test_force_replaces_any_file_but_an_input(sonde):
    sonde.write("stacks", "main;work 3\n")
    notes = sonde.write("notes", "mine")
    sonde.run("report", "stacks", "-o", "notes", "--force")
    assert "work" in notes.read_text()
    sonde.error("report", "stacks", "-o", "stacks", "--force", status=2)


def test_an_empty_file_is_replaced_and_only_the_last_name_counts(sonde):
    sonde.write("stacks", "main;work 3\n")
    output = sonde.write("out", "")
    sonde.run("report", "stacks", "-o", sonde.write("ignored", "mine"), "-o", "out")
    assert "work" in output.read_text()


def test_a_command_without_its_dashes_is_explained(sonde):
    assert "goes after --" in sonde.error("cpu", "./program", status=2)
