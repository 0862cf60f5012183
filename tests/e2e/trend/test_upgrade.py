"""Trend databases of release 1.0.0, whose schema has version 1."""

import concurrent.futures
import sqlite3
from contextlib import closing

import pytest
from conftest import ROOT
from support.trend_runs import add, check, shown, statuses
from support.trends import Server, execute

pytest_plugins = ["support.trend_fixtures"]
LABEL = ("--label", "device=pixel8")
TABLES = {
    "sonde_series": "id, name, labels",
    "sonde_run": "id, series_id, run_key, commit_id, time",
    "sonde_figure": "id, series_id, kind, name, measure, unit, per, watched, higher_is_better",
    "sonde_value": "*",
    "sonde_stacks": "*",
    "sonde_acceptance": "*",
}


@pytest.fixture
def old_db(db):
    is_postgres = db.startswith("postgresql://")
    frozen = ROOT / "tests/e2e/frozen/v1"
    if is_postgres:
        execute(db, (frozen / "trends.postgresql.sql").read_text())
    else:
        with closing(sqlite3.connect(db)) as connection:
            connection.executescript((frozen / "trends.sqlite.sql").read_text())
    return db


def version(db):
    return int(execute(db, "SELECT version FROM sonde_schema")[0][0])


def rows(db):
    return {
        (name, row)
        for name, what in TABLES.items()
        for row in execute(db, f"SELECT {what} FROM {name}")
    }


def test_reading_and_a_refused_run_leave_the_schema_alone(sonde, old_db):
    before = rows(old_db)
    assert len(shown(sonde, old_db)) == 23
    assert check(sonde, old_db)["scope"] == "unknown"
    sonde.run("trend", "serve", "--db", old_db, "-o", "trends.html")
    add(sonde, old_db, *LABEL, "--value", "startup=500", status=2)
    assert (version(old_db), rows(old_db)) == (1, before)


def test_the_first_write_upgrades_it_whole(sonde, old_db):
    stored, values = rows(old_db), shown(sonde, old_db)

    def add_one(number):
        add(sonde, old_db, *LABEL, "--commit", "c11", "--value", f"startup={500 + number}ms")

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(4)))
    assert version(old_db) == 2 and stored < rows(old_db)
    assert [row for row in shown(sonde, old_db) if row["commit"] != "c11"] == values
    assert statuses(check(sonde, old_db, "--figure", "startup")) == [("accepted", "c6")]


def test_a_figure_that_was_dropped_before_the_upgrade_fails_nothing(sonde, old_db):
    execute(old_db, "DELETE FROM sonde_value WHERE figure_id = 2 AND run_id > 5")
    add(sonde, old_db, *LABEL, "--commit", "c11", "--value", "startup=500ms")
    assert statuses(check(sonde, old_db)) == [("accepted", "c6")]


def test_a_read_only_postgresql_is_checked(sonde, postgres):
    db = postgres.new_database()
    execute(db, (ROOT / "tests/e2e/frozen/v1/trends.postgresql.sql").read_text())
    read_only = db + "?options=-c%20default_transaction_read_only%3Don"
    assert statuses(check(sonde, read_only)) == [("accepted", "c6")]
    add(sonde, read_only, "--value", "x=1", status=1)
    assert version(db) == 1


def test_the_polled_peak_goes_on_under_its_true_name(sonde, old_db):
    execute(old_db, "UPDATE sonde_figure SET kind = 'memory', name = 'peak RSS' WHERE id = 2")
    values = [row["value"] for row in shown(sonde, old_db) if row["name"] == "peak RSS"]
    add(sonde, old_db, *LABEL, "--commit", "c11", "--value", "startup=500ms")
    after = shown(sonde, old_db)
    assert [row["value"] for row in after if row["name"] == "highest RSS seen"] == values != []
    assert [row for row in after if row["name"] == "peak RSS"] == []


def test_an_old_client_adds_to_the_polled_peak(sonde, old_db):
    run = (ROOT / "tests/e2e/frozen/v1/run.json").read_text()
    run = run.replace('"kind":"value","name":"startup"', '"kind":"memory","name":"peak RSS"')
    with Server(sonde.program, old_db, env=sonde.env) as server:
        server.ask("runs", run.encode())
    names = {row["name"] for row in shown(sonde, old_db) if row["commit"] == "c11"}
    assert names == {"highest RSS seen"}
