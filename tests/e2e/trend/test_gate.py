"""Ways in which `sonde trend check` could pass by accident."""

import csv

import pytest
from support.trace_builder import Trace
from support.trend_runs import DAY, START, add, check, fill, night, serve, shown, startups, statuses
from support.trends import execute
from support.view_recordings import MS, game

pytest_plugins = ["support.trend_fixtures"]


def report(sonde, db, *args, status=0):
    return sonde.run("trend", "check", "--db", db, *args, status=status).stdout


def post(sonde, db, runs):
    with serve(sonde, db) as server:
        for run in runs:
            assert server.ask("runs", run)[0] == 200


def repeats(number, values):
    return [
        night(number, {"startup": value}, key=f"{number}-{i}") for i, value in enumerate(values)
    ]


# Budgets


def test_a_run_dated_in_the_future_does_not_hide_later_ones(sonde, file_db):
    add(sonde, file_db, "--commit", "typo", "--value", "load time=20ms", "--time", "9026-01-01")
    add(sonde, file_db, "--commit", "slow", "--value", "load time=90ms")
    budgets = sonde.write("budgets", "load time <= 30ms")
    assert check(sonde, file_db, "--budgets", budgets, status=3)["verdict"] == "worse"


@pytest.mark.parametrize(
    "rules, complaint",
    [
        ("lod time <= 30ms", 'no figure "lod time". Did you mean "load time"?'),
        ("Load Time <= 30ms", 'Did you mean "load time"?'),
        ("valeu:load time <= 30ms", 'Did you mean "value:load time"?'),
        ("lod time threshold 1%", 'Did you mean "load time"?'),
        ("[nighty]\nload time <= 30ms", 'the section "nighty". Did you mean "nightly"?'),
        ("[nightly device=pixl8]\nload time <= 30ms", 'Did you mean "nightly device=pixel8"?'),
    ],
)
def test_a_rule_that_matches_nothing_fails(sonde, file_db, rules, complaint):
    add(sonde, file_db, "--label", "device=pixel8", "--value", "load time=20ms")
    options = ("--budgets", sonde.write("budgets", rules))
    assert complaint in report(sonde, file_db, *options, status=3)
    assert "Did you mean" in report(sonde, file_db, *options, "--markdown", "-", status=3)
    table = report(sonde, file_db, *options, "--format", "csv", status=3)
    assert [row["status"] for row in csv.DictReader(table.splitlines())] == ["missing"]


def test_rules_for_other_series_and_figures_do_not_fail(sonde, file_db):
    add(sonde, file_db, "--value", "load=20ms", "--value", "fps=60")
    sonde.run("trend", "add", "--db", file_db, "--series", "size", "--value", "apk=1MiB")
    rules = "load <= 30ms\nthread:* ignore\n[size]\napk <= 2MiB"
    options = ("--budgets", sonde.write("budgets", rules))
    both = sonde.json("trend", "check", "--db", file_db, *options)["series"]
    assert [[budget["status"] for budget in series["budgets"]] for series in both] == [
        ["kept"],
        ["not measured", "kept"],
    ]
    assert (
        check(sonde, file_db, *options, "--series", "nightly", "--figure", "fps")["budgets"] == []
    )
    assert check(sonde, file_db, *options, "--series", "size", status=3)["verdict"] == "incomplete"


def test_a_budget_fails_if_the_newest_commit_lacks_its_figure(sonde, file_db):
    fill(sonde, file_db, [{"frames:frame time p90": 15 * MS, "x": 1}, {"x": 1}])
    budgets = sonde.write("budgets", "frame time p90 <= 16ms")
    assert check(sonde, file_db, "--budgets", budgets, status=3)["verdict"] == "incomplete"


@pytest.mark.parametrize(
    "text, reason",
    [
        ("", "check nothing"),
        ("# x <= 0\n[nightly]", "check nothing"),
        ("x <= 0 threshold 10%", "one rule a line"),
        ("x <= 0 // do not ignore", "one rule a line"),
        ("x < .4 threshold 10%", "one rule a line"),
        ("x threshold 10% y ignore", "one rule a line"),
    ],
)
def test_budgets_that_would_check_nothing_are_refused(sonde, file_db, text, reason):
    add(sonde, file_db, "--value", "x=1")
    budgets = sonde.write("budgets", text)
    assert reason in sonde.error("trend", "check", "--db", file_db, "--budgets", budgets, status=2)


@pytest.mark.parametrize("nameless_ms, status", [(600, 3), (310, 0)])
def test_a_function_that_lost_its_name_keeps_no_budget(sonde, file_db, nameless_ms, status):
    small = {"function_self:tiny": MS}
    named = {"function_self:spin": 100 * MS, "function_self:[game]": 300 * MS, **small}
    stripped = {"function_self:[game]": nameless_ms * MS, **small}
    post(sonde, file_db, [night(1, named), night(2, stripped, keep=2)])
    budgets = sonde.write("budgets", "function_self:spin <= 150ms")
    check(sonde, file_db, "--budgets", budgets, status=status)


def test_a_function_below_the_cut_keeps_only_a_budget_above_the_cut(sonde, file_db):
    for number, update in enumerate((50, 1)):
        sonde.write("game.data", game(update).bytes())
        add(sonde, file_db, "game.data", "--commit", number, "--keep", 1)
    for limit, status in (("1s", 0), ("2ms", 3)):
        budgets = sonde.write("budgets", f"function_self:update <= {limit}")
        said = report(sonde, file_db, "--budgets", budgets, status=status)
        assert ("none or small" in said) == (status == 0)


def test_a_watched_function_does_not_lower_the_cut(sonde, file_db):
    functions = {"function_self:big": 90 * MS, "function_self:watched": MS}
    post(sonde, file_db, [night(1, {"function_self:f": MS}), night(2, functions, keep=1)])
    check(sonde, file_db, "--budgets", sonde.write("budgets", "f <= 5ms"), status=3)


# Units and directions


def test_a_figure_keeps_its_unit_and_its_divisor(sonde, db):
    sonde.write("game.data", game().bytes())
    add(sonde, db, "game.data", "--commit", 1, "--value", "load=20ms")
    before = shown(sonde, db)
    for value in ("load=90", "load=9MiB"):
        assert "load is a time in nightly" in add(sonde, db, "--value", value, status=2).stderr
    assert "Use --per run" in add(sonde, db, "game.data", "--per", "second", status=2).stderr
    assert "twice" in add(sonde, db, "--value", "y=1", "--value", "y=1ms", status=2).stderr
    with serve(sonde, db) as server:
        assert server.ask("runs", night(2, {"load": 90}))[0] == 400
    assert shown(sonde, db) == before


def test_frames_of_another_method_are_not_compared(sonde, file_db):
    for number in range(1, 10):
        trace = Trace()
        trace.process(100, "com.example", uid=10100)
        for frame in range(1, 6):
            trace.slice(frame * 100 * MS, 5 * MS, 100, f"Choreographer#doFrame {frame}")
            if number < 7:
                trace.app_frame(frame * 100 * MS, 12 * MS, 100, frame)
        add(sonde, file_db, sonde.write("trace", trace.bytes()), "--commit", f"c{number}")
    assert statuses(check(sonde, file_db, status=3)) == [("missing", "c7")]
    assert {row["measure"] for row in shown(sonde, file_db, "--figure", "frames:*")} == {
        "",
        "choreographer",
    }


@pytest.mark.parametrize("lost, status", [(2, 0), (30, 1)])
def test_a_profile_that_lost_many_samples_is_refused(sonde, file_db, lost, status):
    samples = game()
    samples.data.lost(lost)
    profile = sonde.write("game.data", samples.bytes())
    assert ("23% of its samples" in add(sonde, file_db, profile, status=status).stderr) == status
    add(sonde, file_db, profile, "--allow-failed")


def test_the_usual_names_have_a_direction(sonde, file_db):
    higher = ["fps", "avgFPS", "frame rate", "requests/s", "ops_per_sec", "score", "cache hits"]
    lower = ["startup", "load_ms", "janky frames", "errors", "apkSize", "value:anything"]
    unknown = ["widgets", "dropped fps", "jank score", "value:battery life", "value:idle time"]
    higher += ["frames per ms", "ops/ms", "requests per minute", "IPC"]
    lower += ["ms per frame", "frame/ms", "cycles/byte"]
    unknown += ["bytes/ms", "MB/sec", "instructions per cycle", "launch success rate"]
    lower += ["time to first frame"]
    unknown += ["time to crash", "timeToFailureMs", "screen on time"]
    fill(
        sonde,
        file_db,
        [dict.fromkeys(higher + lower + unknown, value) for value in [60] * 6 + [30] * 6],
    )
    found = {
        change["status"]: {figure["name"] for figure in change["figures"]}
        for change in check(sonde, file_db, status=3)["changes"]
    }
    expected = dict(regression=higher, improvement=lower, changed=unknown)
    assert found == {key: {name.split(":")[-1] for name in expected[key]} for key in expected}


def test_a_change_without_a_direction_fails_until_one_is_given(sonde, file_db):
    fill(sonde, file_db, [{"widgets": value} for value in [60] * 6 + [30] * 6])
    assert "Nothing says which way is better" in report(sonde, file_db, status=3)
    for rule, verdict, status in (("widgets >= 1", "worse", 3), ("widgets <= 99", "better", 0)):
        budgets = sonde.write("budgets", rule)
        assert check(sonde, file_db, "--budgets", budgets, status=status)["verdict"] == verdict
    later = ("--value", "widgets=30", "--time", START + 20 * DAY)
    add(sonde, file_db, *later, "--commit", "told", "--lower-is-better", "widgets")
    add(sonde, file_db, *later, "--commit", "not told")
    assert check(sonde, file_db)["verdict"] == "better"


def test_a_change_without_a_direction_may_come_back(sonde, file_db):
    fill(sonde, file_db, [{"widgets": value} for value in [60] * 8 + [30] * 8 + [60] * 8])
    assert statuses(check(sonde, file_db)) == [("recovered", "c17"), ("recovered", "c9")]


def test_a_lower_limit_does_not_make_slowness_good(sonde, file_db):
    fill(sonde, file_db, [{"cpu:all": ms * MS, "startup": ms} for ms in [60] * 6 + [90] * 6])
    budgets = sonde.write("budgets", "all >= 1ms\nstartup >= 1")
    series = check(sonde, file_db, "--budgets", budgets, status=3)
    assert statuses(series) == [("regression", "c7"), ("changed", "c7")]


# What stands


@pytest.mark.parametrize("later", [(200, 400, 800, 1600), (300, 900, 200), (150, 190, 140)])
def test_a_growing_or_erratic_regression_is_confirmed_by_three_commits(sonde, file_db, later):
    fill(sonde, file_db, startups(100, 101, 99, 100, 102, 100, 99, 100, *later))
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c9")]


@pytest.mark.parametrize("commits", range(4, 13))
def test_a_slowdown_in_two_commits_of_three_stands(sonde, file_db, commits):
    later = [300, 100, 303, 297, 101, 300, 306, 99, 300, 294, 100, 300][:commits]
    fill(sonde, file_db, startups(*[100, 101, 99] * 10, *later))
    assert check(sonde, file_db, status=3)["verdict"] == "worse"


def test_a_regression_does_not_expire(sonde, file_db):
    fill(sonde, file_db, startups(*[100] * 8, *[130] * 8))
    numbers = "WITH RECURSIVE n(i) AS (SELECT 17 UNION ALL SELECT i + 1 FROM n WHERE i < 5200)"
    execute(
        file_db,
        f"{numbers} INSERT INTO sonde_run (id, series_id, run_key, commit_id, time) "
        f"SELECT i, 1, i, 'c' || i, {START} + i * {DAY} FROM n",
    )
    execute(file_db, f"{numbers} INSERT INTO sonde_value SELECT i, 1, 129 + i % 3 FROM n")
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c9")]
    assert len(shown(sonde, file_db)) == 5200


def test_a_slow_drift_is_a_regression(sonde, file_db):
    fill(sonde, file_db, startups(*(100 * 1.004**i for i in range(40))))
    assert check(sonde, file_db, status=3)["verdict"] == "worse"


def test_a_large_step_is_reported_at_once(sonde, file_db):
    calm = {"cpu:all": 100 * MS, "function_self:f": 40 * MS, "function_self:g": 60 * MS}
    slow = {**calm, "cpu:all": 200 * MS, "function_self:f": 140 * MS}
    fill(sonde, file_db, [calm] * 8)
    for number in (9, 10):
        fill(sonde, file_db, [slow], first=number)
        series = check(sonde, file_db)
        assert (series["verdict"], statuses(series)) == ("unconfirmed", [("unconfirmed", "c9")])
        assert [cause["name"] for cause in series["changes"][0]["explained_by"]] == ["f"]
    assert "Unconfirmed regression at c9" in report(sonde, file_db)
    fill(sonde, file_db, [slow], first=11)
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c9")]


def test_a_spike_is_forgotten_and_hides_no_later_step(sonde, file_db):
    fill(sonde, file_db, startups(*[100] * 10, 300, 100))
    assert check(sonde, file_db)["changes"] == []
    fill(sonde, file_db, startups(*[100] * 3, *[200] * 8, 100), first=13)
    assert ("regression", "c16") in statuses(check(sonde, file_db, status=3))


@pytest.mark.parametrize(
    "levels, failing_from",
    [
        ([99, 101, 101, 126, 149, 176, 200, 225, 249, 253, 250, 252, 246, 250, 246, 253], 10),
        ([100, 101, 99, 100, 102, 200, 201, 199, 100, 200, 201, 199, 200, 202, 198], 8),
        ([97, 90, 96, 106, 103, 251, 302, 226, 132, 154, 137, 190, 134, 206, 171], 8),
        ([100, 101, 200, 199, 198, 199, 200, 197, 199], 8),
    ],
    ids=["a ramp levels off", "one fast night", "erratic", "at the third commit"],
)
def test_a_confirmed_regression_stands_until_it_comes_back(sonde, file_db, levels, failing_from):
    for number, level in enumerate(levels, 1):
        fill(sonde, file_db, startups(level), first=number)
        check(sonde, file_db, status=3 if number >= failing_from else (0, 3))
    fill(sonde, file_db, startups(100, 101, 99), first=len(levels) + 1)
    check(sonde, file_db)


def test_a_fix_that_wears_off_stays_a_regression(sonde, file_db):
    fill(sonde, file_db, startups(*[148] * 10, *range(100, 148, 3), *[148] * 40))
    check(sonde, file_db, status=3)


def test_a_drift_that_takes_years_is_found(sonde, file_db):
    post(sonde, file_db, [night(number, {"startup": 1e5 + 25 * number}) for number in range(300)])
    assert "a drift" in report(sonde, file_db, status=3)


def test_a_misspelt_key_accepts_nothing(sonde, file_db):
    fill(sonde, file_db, startups(*[100] * 6, *[200] * 6))
    with serve(sonde, file_db) as server:
        assert server.ask("accept", {"series": "nightly", "figures": "other"})[0] == 400
    check(sonde, file_db, status=3)


def test_an_accepted_step_does_not_cover_one_just_after_it(sonde, file_db):
    fill(sonde, file_db, startups(*[100, 101, 99] * 4, 200))
    sonde.run("trend", "accept", "--db", file_db, "--series", "nightly")
    fill(sonde, file_db, startups(*[400, 401, 399] * 3), first=14)
    series = check(sonde, file_db, status=3)
    assert statuses(series) == [("regression", "c14"), ("accepted", "c13")]
    moves = [change["figures"][0] for change in series["changes"]]
    assert [(move["before"], move["after"]) for move in moves] == [
        pytest.approx((200, 400), rel=0.03),
        pytest.approx((100, 200), rel=0.03),
    ]


def test_one_fast_run_lifts_no_regression(sonde, file_db):
    fill(sonde, file_db, startups(*[100] * 10, *[200] * 10, 100))
    assert statuses(check(sonde, file_db, status=3)) == [
        ("unconfirmed", "c21"),
        ("regression", "c11"),
    ]


def test_many_runs_of_a_commit_confirm_a_step(sonde, file_db):
    fill(sonde, file_db, startups(*[100] * 12))
    post(sonde, file_db, repeats(13, [115, 116]))
    assert statuses(check(sonde, file_db)) == [("unconfirmed", "c13")]
    post(sonde, file_db, repeats(13, [115, 116, 114, 115]))
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c13")]


def test_many_runs_need_no_long_history_and_their_regression_lasts(sonde, file_db):
    post(sonde, file_db, repeats(1, range(98, 104)) + repeats(2, range(148, 154)))
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c2")]
    fill(sonde, file_db, startups(*[150] * 20), first=3)
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c2")]


def test_a_figure_that_is_no_longer_measured_fails_until_it_is_accepted(sonde, file_db):
    fill(sonde, file_db, [{"frames:frame time p90": 15 * MS, "x": 1}] * 6 + [{"x": 1}])
    assert "Unconfirmed loss of a figure at c7" in report(sonde, file_db)
    fill(sonde, file_db, [{"x": 1}] * 2, first=8)
    series = check(sonde, file_db, status=3)
    assert (series["verdict"], statuses(series)) == ("incomplete", [("missing", "c7")])
    sonde.run("trend", "accept", "--db", file_db, "--series", "nightly")
    assert statuses(check(sonde, file_db)) == [("accepted", "c7")]


@pytest.mark.parametrize(
    "later", [{"x": 1}, {"function_self:g": 90 * MS}], ids=["not profiled", "below a high cut"]
)
def test_a_function_that_may_still_be_slow_has_not_recovered(sonde, file_db, later):
    nights = [{"function_self:f": ms * MS} for ms in [10] * 8 + [20] * 8] + [later] * 3
    post(sonde, file_db, [night(n, each, keep=1, naming=2) for n, each in enumerate(nights, 1)])
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c9")]


# The report


def test_the_largest_absolute_effect_leads(sonde, file_db):
    small = [f"startup:phase {i}" for i in range(30)]
    before = {**dict.fromkeys(small, MS), "slice_total:bindApplication": 64 * MS}
    after = {**dict.fromkeys(small, 90 * MS), "slice_total:bindApplication": 2620 * MS}
    fill(sonde, file_db, [before] * 6 + [after] * 6 + [{**after, small[0]: 120 * MS}] * 6)
    lines = report(sonde, file_db, status=3).splitlines()
    assert "Regression at c7" in lines[2] and lines[5].startswith("bindApplication")


def test_a_function_that_crosses_the_cut_is_not_blamed_for_all_its_time(sonde, file_db):
    before = {"cpu:all": 100 * MS, "function_self:f": 50 * MS, "function_self:a": 20 * MS}
    after = {"cpu:all": 130 * MS, "function_self:f": 80 * MS, "function_self:b": 20.1 * MS}
    post(sonde, file_db, [night(n, before if n < 7 else after, keep=2) for n in range(1, 13)])
    (change,) = check(sonde, file_db, status=3)["changes"]
    assert [cause["name"] for cause in change["explained_by"]] == ["f"]


# Nothing is dropped


def test_equal_bare_values_are_all_kept(sonde, file_db):
    for _ in range(3):
        add(sonde, file_db, "--value", "x=1")
    assert len(shown(sonde, file_db)) == 3


def test_a_run_that_is_added_again_gains_what_it_lacked(sonde, db):
    sonde.write("game.data", game().bytes())
    add(sonde, db, "game.data")
    assert "gains 1 figure." in add(sonde, db, "game.data", "--sql", "select 5 as five").stdout
    assert [(row["run"], row["value"]) for row in shown(sonde, db, "--figure", "five")] == [(1, 5)]


def test_a_huge_step_at_the_third_commit_is_confirmed_by_the_later_ones(sonde, file_db):
    fill(sonde, file_db, startups(10, 10, *[100] * 18))
    assert statuses(check(sonde, file_db, status=3)) == [("regression", "c3")]


@pytest.mark.parametrize("rise", [2, 5])
def test_a_drift_fails_while_it_goes_on_and_blames_no_commit(sonde, file_db, rise):
    fill(sonde, file_db, startups(*range(100, 100 + 13 * rise, rise)))
    for number in range(13, 21):
        fill(sonde, file_db, startups(100 + number * rise), first=number + 1)
        assert "(a drift over many commits" in report(sonde, file_db, status=3)
