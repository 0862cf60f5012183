"""What the first release promised: its names, and the data that it stored.

Nothing in frozen/ may be changed or removed. A later release adds to it.
"""

import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from conftest import ROOT
from support.command_help import command_names
from support.trends import Postgres, Server, execute
from support.ui_server import UiServer

FROZEN = ROOT / "tests/e2e/frozen/v1"
ENTRY = "0a1b2c3d"
FUNCTIONS = ["exported", "hidden_mix", "hidden_sum"]


def promised(name):
    return (FROZEN / name).read_text().splitlines()


def spellings(sonde, command):
    """Each option's long form, its short form with that, and each of its choices."""
    text = sonde.run(*command.split(), "--help").stdout
    for short, long, value in re.findall(r"(?m)^  (?:(-\w), |    )(--[\w-]+) ?\[?([a-z|]*)", text):
        yield from [long, short + long, *(f"{long}={choice}" for choice in value.split("|"))]


def test_commands_and_options_only_grow(sonde):
    names = command_names(sonde)
    for line in promised("commands.txt"):
        command, _, options = line.partition(":")
        assert command in names
        assert set(options.split()) - set(spellings(sonde, command)) == set(), command
    assert set(promised("exports.txt")) <= {row["format"] for row in sonde.json("export", "--list")}


def test_the_c_library_only_grows():
    header = re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "include/sonde.h").read_text())
    code = " ".join(header.split())
    assert [line for line in promised("declarations.txt") if line not in code] == []


def test_the_web_apps_routes_only_grow(sonde):
    with UiServer(sonde, "--no-browser", env={"ADB": str(sonde.folder / "no-adb")}) as ui:

        def is_unknown(route):
            method, path = route.split()
            return f"there is no {method}" in ui.raw(method, path).body.decode()

        assert is_unknown("GET nothing")
        assert list(filter(is_unknown, promised("routes.txt"))) == []


def functions(sonde, recording):
    return sorted(row["symbol"] for row in sonde.json("report", recording, "--sort", "symbol"))


@pytest.fixture
def entry(sonde):
    shutil.copytree(FROZEN / "traces", sonde.home / "traces")
    return next((sonde.home / "traces").iterdir())


def test_a_library_entry_opens(sonde, entry):
    (listed,) = sonde.json("list")
    expected = dict(id=ENTRY, created="2026-01-31T02:00:00Z", kind="cpu", name="before-fix")
    expected.update(target="com.example.game", device="Pixel 8", duration_ns=2 * 10**9)
    assert listed.items() >= {**expected, "state": "complete"}.items()
    assert functions(sonde, "before-fix") == FUNCTIONS


def test_a_newer_library_entry_is_refused_untouched(sonde, entry):
    meta = entry / "meta.json"
    newer = json.dumps({**json.loads(meta.read_text()), "version": 2})
    meta.write_text(newer)
    assert {row["id"]: row["state"] for row in sonde.json("list")}[ENTRY] == "newer"
    for command in (("report", ENTRY), ("report", "last"), ("rename", ENTRY, "x")):
        assert "stored by a newer Sonde" in sonde.error(*command)
    assert meta.read_text() == newer
    sonde.run("rm", ENTRY)


def test_a_bundle_opens_and_a_newer_one_is_refused(sonde):
    assert functions(sonde, FROZEN / "game.sonde") == FUNCTIONS
    with zipfile.ZipFile(FROZEN / "game.sonde") as old:
        with zipfile.ZipFile(sonde.folder / "newer.sonde", "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"sonde-names 1", b"sonde-names 2"))
    assert "bundle was made by a newer Sonde" in sonde.error("report", "newer.sonde")


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """Ten commits, with an accepted regression at the sixth."""
    dump = (FROZEN / f"trends.{request.param}.sql").read_text()
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "perf.db")) as connection:
            connection.executescript(dump)
        yield str(tmp_path / "perf.db")
        return
    with Postgres() as cluster:
        execute(url := cluster.new_database(), dump)
        yield url


def test_a_trend_database_is_checked_against_budgets_and_added_to(sonde, db):
    check = ("trend", "check", "--db", db, "--budgets", FROZEN / "budgets.txt")
    (series,) = sonde.json(*check, status=3)["series"]
    (change,) = series["changes"]
    assert (series["name"], series["labels"]) == ("nightly", "device=pixel8")
    assert (change["status"], change["note"], change["to"]["commit"]) == ("accepted", "Known", "c6")
    assert [figure["name"] for figure in change["figures"]] == ["startup"]
    assert [(budget["name"], budget["status"]) for budget in series["budgets"]] == [
        ("startup", "broken"),
        ("fps", "kept"),
    ]
    add = ("trend", "add", "--db", db, "--series", "nightly", "--label", "device=pixel8")
    again = ("--commit", "c1", "--time", "2026-01-01", "--value", "startup=401ms")
    assert sonde.json(*add, *again, "--value", "fps=60")[0]["added"] is False
    with Server(sonde.program, db, env=sonde.env) as server:
        assert server.ask("stacks?run=10")[1]["stacks"]["functions"][1:] == ["main", "draw"]
        assert server.ask("runs", (FROZEN / "run.json").read_bytes())[1]["run"] == 11


def test_newer_budgets_are_refused(sonde):
    sonde.run("trend", "add", "--db", "perf.db", "--series", "s", "--value", "x=1")
    check = ("trend", "check", "--db", "perf.db", "--budgets", "-")
    assert "Use a newer Sonde" in sonde.error(*check, stdin="version 2\nx in 1..2\n", status=2)
