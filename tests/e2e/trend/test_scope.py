"""What a series measures: one app or the whole system."""

import csv

import pytest
from support.trace_builder import Trace
from support.trend_runs import add, check, night, serve, shown
from support.trends import execute, free_port
from support.view_recordings import MS, game

pytest_plugins = ["support.trend_fixtures"]
SHOP, MAIL = "com.example.shop", "com.example.mail"
PIDS = {SHOP: 100, MAIL: 200, "/system/bin/daemon": 300}
CPU_MS = {SHOP: 10, MAIL: 20, "/system/bin/daemon": 40}
WHOLE = 70


def phone(sonde, drawing, without=None, start=1000 * MS):
    """Each process works for its own time, in slices of its own. One draws, and is the guess."""
    trace, ts = Trace(), start
    for name, pid in PIDS.items():
        if name == without:
            continue
        trace.process(pid, name, uid=10000 + pid if "." in name else 1000, ts=start)
        trace.switch(ts, 0, pid, name[-15:])
        for at, work in enumerate(("load", "parse", "save")):
            trace.slice(ts + at * MS, MS, pid, f"{work} in {name}")
        if name == drawing:
            trace.app_frame(ts, 8 * MS, pid, 1)
        ts += CPU_MS[name] * MS
    trace.switch(ts, 0, 0, "swapper")
    return sonde.write(f"{drawing}-{without}-{start}.pftrace", trace.bytes())


def cpu_times(sonde, db):
    return [row["value"] / MS for row in shown(sonde, db, "--figure", "cpu:*")]


def forget_scope(db):
    """Leaves the series as an upgrade from release 1.0.0 does."""
    execute(db, "UPDATE sonde_series SET scope = '', app = '', app_reason = ''")
    execute(db, "UPDATE sonde_run SET naming = 0")


@pytest.fixture(params=["direct", "server"])
def upload(request, sonde, file_db):
    def run(where, *args, status=0):
        return sonde.run("trend", "add", *where, "--series", "nightly", *args, status=status)

    if request.param == "direct":
        yield lambda *args, **options: run(("--db", file_db), *args, **options)
        return
    with serve(sonde, file_db) as server:
        yield lambda *args, **options: run(("--server", server.url), *args, **options)


def test_a_new_series_measures_the_app_and_says_so(sonde, db):
    done = add(sonde, db, phone(sonde, SHOP))
    assert f"guessed: {SHOP} drew frames" in done.stderr and MAIL in done.stderr
    assert cpu_times(sonde, db) == [CPU_MS[SHOP]]
    for said in (done, *(sonde.run("trend", verb, "--db", db) for verb in ("show", "check"))):
        assert f"measuring {SHOP}" in said.stdout
    table = sonde.run("trend", "show", "--db", db, "--format", "csv").stdout
    for item in (check(sonde, db), shown(sonde, db)[0], next(csv.DictReader(table.splitlines()))):
        assert (item["scope"], item["app"]) == ("app", SHOP)


def test_a_series_keeps_to_its_app(sonde, file_db, upload):
    upload(phone(sonde, SHOP), phone(sonde, MAIL))
    assert "guessed" not in upload(phone(sonde, MAIL, start=2000 * MS)).stderr
    assert "not in this recording" in upload(phone(sonde, MAIL, without=SHOP), status=1).stderr
    for other in (("--app", MAIL), ("--system",)):
        assert f"nightly measures {SHOP}" in upload(phone(sonde, SHOP), *other, status=2).stderr
    upload(phone(sonde, MAIL, start=3000 * MS), "--app", PIDS[SHOP])
    assert cpu_times(sonde, file_db) == [CPU_MS[SHOP]] * 4


def test_the_whole_system_is_asked_for_once(sonde, file_db, upload):
    assert "measuring the whole system" in upload(phone(sonde, SHOP), "--system").stdout
    upload(phone(sonde, MAIL, start=2000 * MS))
    assert cpu_times(sonde, file_db) == [WHOLE] * 2


def test_a_pid_is_remembered_by_its_name(sonde, file_db):
    add(sonde, file_db, phone(sonde, SHOP), "--app", PIDS[MAIL])
    assert check(sonde, file_db)["app"] == MAIL


def test_values_decide_nothing_and_a_profile_is_measured_whole(sonde, file_db):
    add(sonde, file_db, "--value", "x=1")
    assert check(sonde, file_db)["scope"] == "none"
    add(sonde, file_db, sonde.write("game.data", game().bytes()))
    assert check(sonde, file_db)["scope"] == "recording"


@pytest.mark.parametrize("repeats_the_option", [False, True])
@pytest.mark.parametrize("app", [None, SHOP, MAIL])
def test_a_series_of_the_first_release_stays_as_it_was(
    sonde, file_db, upload, app, repeats_the_option
):
    option = ("--app", app) if app else ("--system",)
    upload(phone(sonde, SHOP), *option)
    forget_scope(file_db)
    upload(phone(sonde, SHOP, start=2000 * MS), *option * repeats_the_option)
    assert cpu_times(sonde, file_db) == [CPU_MS.get(app, WHOLE)] * 2
    assert check(sonde, file_db)["scope"] == ("app" if app else "system")


def test_a_series_of_the_first_release_refuses_what_is_clearly_something_else(sonde, file_db):
    add(sonde, file_db, phone(sonde, SHOP), "--system")
    forget_scope(file_db)
    refusal = add(sonde, file_db, phone(sonde, SHOP), "--app", SHOP, status=2).stderr
    assert "nightly measures the whole system" in refusal
    execute(file_db, "UPDATE sonde_figure SET name = 'other ' || name")
    assert "--app NAME or --system" in add(sonde, file_db, phone(sonde, MAIL), status=2).stderr
    add(sonde, file_db, phone(sonde, MAIL), "--system")


@pytest.mark.parametrize("option", [(), ("--app", MAIL), ("--system",)])
def test_a_run_that_waited_for_the_server_fits_its_series(sonde, file_db, option):
    if option:
        add(sonde, file_db, phone(sonde, SHOP), *option)
    server = serve(sonde, file_db)
    server.port = free_port()
    upload = ("trend", "add", "--server", f"http://127.0.0.1:{server.port}", "--retries", 0)
    assert "is kept" in sonde.error(
        *upload, "--series", "nightly", phone(sonde, SHOP, start=2000 * MS)
    )
    with server:
        assert "Sent 1 earlier run" in sonde.run(*upload, "--flush").stderr
    expected = {(): [CPU_MS[SHOP]], ("--system",): [WHOLE] * 2}.get(option, [CPU_MS[MAIL]] * 2)
    assert cpu_times(sonde, file_db) == expected


def test_the_server_refuses_a_run_of_another_scope(sonde, db):
    add(sonde, db, phone(sonde, SHOP))
    figures = {"cpu:CPU time": MS}
    with serve(sonde, db) as server:
        for fields in ({}, {"scope": "system"}, {"scope": "app", "app": MAIL}, {"scope": "app"}):
            assert server.ask("runs", night(1, figures, **fields))[0] == 400
        assert server.ask("runs", night(1, figures, scope="app", app=SHOP))[0] == 200
        assert server.ask("runs", night(2, {"apk": 1}))[0] == 200
