"""Series whose earlier runs have the less stable names of release 1.0.0."""

from support.trend_runs import add, check, night, serve, shown, statuses
from support.view_recordings import APP_LIBRARY, MS, Samples

pytest_plugins = ["support.trend_fixtures"]
OLD_LAMBDA = "Feed$$Lambda.0x00007f0012345678.run"
LAMBDA = "Feed$$Lambda.#.run"


def post(sonde, db, old, new=()):
    runs = [(each, 1) for each in old] + [(each, 2) for each in new]
    with serve(sonde, db) as server:
        for number, (figures, naming) in enumerate(runs, 1):
            run = night(number, {}, naming=naming, keep=2)
            run["figures"] = [
                dict(zip(("kind", "name"), name.split(":", 1)), value=ms * MS, unit="ns")
                for name, ms in figures.items()
            ]
            assert server.ask("runs", run)[0] == 200
        return server.ask("history")[1]["series"][0]["figures"]


def test_threads_that_now_share_a_name_do_not_rise(sonde, file_db):
    """A third binder thread, of 10 ms, was always below the cut."""
    old = {"thread:binder:#_#": 40, "thread:binder:#_A": 20, "cpu:all": 70}
    new = {"thread:binder:#_#": 70, "cpu:all": 70}
    thread, _ = post(sonde, file_db, [old] * 8, [new] * 8)
    assert thread["values"] == [60 * MS] * 8 + [70 * MS] * 8 and thread["comparable_from"] == 8
    assert check(sonde, file_db)["changes"] == []


def test_slices_whose_numbers_were_padded_differently_do_not_rise(sonde, file_db):
    old = {"slice_self:Drawing # #": 96, "slice_self:Choreographer#doFrame": 50}
    new = {"slice_self:Drawing # #": 192, "slice_self:Choreographer#doFrame": 100}
    post(sonde, file_db, [old] * 8, [new] * 8)
    (change,) = check(sonde, file_db, status=3)["changes"]
    assert "doFrame" in str(change) and "Drawing" not in str(change)


def test_a_later_regression_of_a_renamed_figure_is_found(sonde, file_db):
    new = [{"thread:binder:#_#": ms} for ms in [70] * 8 + [140] * 8]
    post(sonde, file_db, [{"thread:binder:#_A": 20}] * 8, new)
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c17")]


def test_a_renamed_function_is_not_blamed(sonde, file_db):
    old = {f"function_self:{OLD_LAMBDA}": 50, "function_self:draw": 30, "cpu:all": 80}
    new = {f"function_self:{LAMBDA}": 50, "function_self:draw": 60, "cpu:all": 110}
    post(sonde, file_db, [old] * 8, [new] * 8)
    (change,) = check(sonde, file_db, status=3)["changes"]
    assert [cause["name"] for cause in change["explained_by"]] == ["draw"]


def test_a_regression_its_acceptance_and_a_budget_outlive_the_renaming(sonde, file_db):
    old = [{f"function_self:{OLD_LAMBDA}": ms} for ms in [10] * 8 + [20] * 8]
    post(sonde, file_db, old)
    assert {row["name"] for row in shown(sonde, file_db)} == {OLD_LAMBDA}
    post(sonde, file_db, old, [{f"function_self:{LAMBDA}": 20}] * 4)
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c9")]
    sonde.run("trend", "accept", "--db", file_db, "--series", "nightly", "--figure", OLD_LAMBDA)
    series = check(sonde, file_db, "--budgets", sonde.write("budgets", f"{OLD_LAMBDA} <= 25ms"))
    assert statuses(series) == [("accepted", "c9")] and series["budgets"][0]["value"] == 20 * MS


def test_old_and_new_call_trees_have_the_stable_names(sonde, file_db):
    tree = dict(measure="m", functions=[OLD_LAMBDA], origins=[0], nodes=[[-1, 0, 1]])
    samples = Samples({APP_LIBRARY: [OLD_LAMBDA]}).add(3, [OLD_LAMBDA])
    add(sonde, file_db, sonde.write("perf.data", samples.bytes()))
    assert [row["name"] for row in shown(sonde, file_db, "--figure", "function_self:*")] == [LAMBDA]
    with serve(sonde, file_db) as server:
        server.ask("runs", night(1, {"x": 1}, stacks=tree))
        for run in (1, 2):
            assert server.ask(f"stacks?run={run}")[1]["stacks"]["functions"][-1] == LAMBDA
