"""Ways in which the results of Jetpack's benchmarks could pass a gate by accident."""

import json

import pytest
from support.trend_runs import add

pytest_plugins = ["support.trend_fixtures"]


def results(*benchmarks, model="Pixel 8"):
    """Each benchmark is its full name and the level of each metric."""
    items = [
        {
            "className": name.rpartition(".")[0],
            "name": name.rpartition(".")[2],
            "metrics": {
                metric: {"runs": [level * share for share in (0.99, 1, 1.01, 1, 0.995)]}
                for metric, level in {"loadMs": 100, **levels}.items()
            },
        }
        for name, levels in benchmarks
    ]
    return json.dumps({"context": {"build": {"model": model}}, "benchmarks": items})


def diff(sonde, before, after, *args, status):
    paths = sonde.write("before", before), sonde.write("after", after)
    return sonde.json("diff", *paths, "--check", *args, status=status)["comparison"]


def add_commits(sonde, db, texts, first=1):
    for number, text in enumerate(texts, first):
        add(sonde, db, "--commit", f"c{number}", sonde.write("results", text))


def verdicts(sonde, db, *args, status):
    answer = sonde.json("trend", "check", "--db", db, *args, status=status)
    return {series["name"]: series["verdict"] for series in answer["series"]}


@pytest.mark.parametrize(
    "metric, when_halved",
    [
        ("scrollFps", "worse"),
        ("myThroughput", "worse"),
        ("cacheHitCount", "worse"),
        ("gfxFrameJankPercent", "better"),
        ("powerTotalUw", "better"),
        ("batteryDiffMah", "better"),
        ("recomposeCount", "better"),
        ("scoreSumMs", "better"),
        ("frameCount", "changed"),
        ("widgets", "changed"),
        ("timeToCrashMs", "changed"),
        ("freeBuffersSumMs", "better"),
        ("HomeScreen.onCreateSumMs", "better"),
        ("resetToEmptyStateSumMs", "better"),
    ],
)
def test_a_metric_is_judged_in_its_own_direction(sonde, file_db, metric, when_halved):
    high, low = (results(("a.Fps.startup", {metric: level})) for level in (60, 30))
    down, up = {"worse": (3, 0), "better": (0, 3), "changed": (1, 1)}[when_halved]
    rows = diff(sonde, high, low, status=down)["changes"]
    (row,) = (row for row in rows if row["name"].endswith(metric))
    assert (row["verdict"], row["gated"]) == (when_halved, True)
    diff(sonde, low, high, status=up)

    add_commits(sonde, file_db, [high] * 3 + [low] * 3)
    found = verdicts(sonde, file_db, status=3 * (when_halved != "better"))
    assert found == {"nightly/Fps.startup": when_halved}


def test_a_metric_without_a_direction_does_not_pass_when_it_changes(sonde):
    high, low = (results(("a.B.c", {"widgets": level})) for level in (60, 30))
    assert diff(sonde, high, high, status=0)["verdict"] == "unchanged"
    (problem,) = diff(sonde, high, low, status=1)["problems"]
    assert "which way is better" in problem["text"]
    diff(sonde, high, low, "--ignore", "*widgets", status=0)


def test_the_charge_of_the_battery_is_not_gated(sonde, file_db):
    full, low = (results(("a.B.c", {"batteryStartMah": level})) for level in (4000, 2000))
    diff(sonde, full, low, status=0)
    add_commits(sonde, file_db, [full] * 3 + [low] * 3)
    verdicts(sonde, file_db, status=0)


def test_iterations_whose_launch_never_ended_do_not_drop_out(sonde, file_db):
    whole = results(("a.B.c", {"timeToFullDisplayMs": 400}))
    thin = json.loads(whole)
    del thin["benchmarks"][0]["metrics"]["timeToFullDisplayMs"]["runs"][2:]
    (problem,) = diff(sonde, whole, json.dumps(thin), status=1)["problems"]
    assert "Only 2 of the 5 runs" in problem["text"]
    add_commits(sonde, file_db, [whole] * 6 + [json.dumps(thin)] * 3)
    assert verdicts(sonde, file_db, status=3) == {"nightly/B.c": "incomplete"}

    sonde.run("trend", "accept", "--db", file_db, "--series", "nightly")
    verdicts(sonde, file_db, status=0)
    thin["benchmarks"][0]["metrics"]["timeToFullDisplayMs"]["runs"] = [4000, 4010]
    add_commits(sonde, file_db, [json.dumps(thin)] * 3, first=10)
    assert verdicts(sonde, file_db, status=3) == {"nightly/B.c": "worse"}


def test_fewer_iterations_of_one_benchmark_are_no_dropouts(sonde):
    whole = results(("a.B.c", {"timeToFullDisplayMs": 400}), ("a.B.other", {}))
    brief = json.loads(whole)
    for metric in brief["benchmarks"][0]["metrics"].values():
        del metric["runs"][3:]
    diff(sonde, whole, json.dumps(brief), status=0)


def test_a_renamed_metric_keeps_no_budget_even_when_that_is_accepted(sonde, file_db):
    old, new = (results(("a.B.c", {name: 100})) for name in ("oldMs", "newMs"))
    add_commits(sonde, file_db, [old] * 6 + [new] * 3)
    sonde.run("trend", "accept", "--db", file_db, "--series", "nightly")
    verdicts(sonde, file_db, "--budgets", sonde.write("budgets", "oldMs <= 1s"), status=3)


def test_a_series_below_another_is_not_its_sibling(sonde, db):
    text = results(("a.B.c", {}))
    add_commits(sonde, db, [text] * 6)
    for commit in "xyz":
        hourly = ("--series", "nightly/hourly", "--commit", commit)
        sonde.run("trend", "add", "--db", db, *hourly, sonde.write("results", text))
    assert verdicts(sonde, db, status=0)["nightly/B.c"] == "unchanged"


def test_less_free_memory_is_no_improvement(sonde):
    much, little = (results(("a.B.c", {"freeMemoryKb": level})) for level in (90_000, 9000))
    diff(sonde, much, little, status=1)


def test_a_benchmarks_name_sets_no_floor(sonde):
    fast, slow = (results(("a.B.timeToInitialDisplay", {"initSumMs": ms})) for ms in (2, 10))
    diff(sonde, fast, slow, status=3)


def test_a_folder_of_several_results_asks_for_one(sonde):
    (sonde.folder / "out").mkdir()
    for module in ("app", "lib"):
        sonde.write(f"out/{module}-benchmarkData.json", results(("a.B.c", {})))
    assert "out has 2 files of results" in sonde.error("diff", "out", "out")


def test_a_series_stands_for_the_benchmarks_that_were_added_to_it(sonde, db):
    add_commits(sonde, db, [results(("a.B.c", {"loadMs": ms})) for ms in [100] * 3 + [200] * 3])
    add(sonde, db, "--value", "apk=41MiB")
    sonde.run("trend", "add", "--db", db, "--series", "nightly/own", "--value", "apk=1MiB")
    found = verdicts(sonde, db, "--series", "nightly", status=3)
    assert found == {"nightly": "too little data", "nightly/B.c": "worse"}
    sonde.run("trend", "accept", "--db", db, "--series", "nightly")
    verdicts(sonde, db, status=0)


def test_a_benchmarks_parameters_are_part_of_its_name(sonde, file_db):
    name = "B.link[path=/home, mode=COLD]"
    both, one = results(("a.B.kept", {}), (f"a.{name}", {})), results(("a.B.kept", {}))
    add_commits(sonde, file_db, [both] * 6)
    for limit, status in (("1s", 0), ("1ms", 3)):
        budgets = sonde.write("budgets", f"[nightly/{name} device=Pixel 8]\nloadMs <= {limit}")
        verdicts(sonde, file_db, "--budgets", budgets, status=status)
    add_commits(sonde, file_db, [one] * 3, first=7)
    assert verdicts(sonde, file_db, status=3)[f"nightly/{name}"] == "incomplete"


def test_results_that_are_cut_short_are_refused(sonde, file_db):
    whole = results(("a.B.one", {}), ("a.B.two", {"otherMs": 5}))
    paths = sonde.write("whole", whole), sonde.write("cut", whole[: whole.index("otherMs")])
    assert "cut short" in sonde.error("diff", *paths, "--check")
    assert "cut short" in add(sonde, file_db, paths[1], status=1).stderr
    add(sonde, file_db, paths[1], "--allow-failed")


def test_a_faster_phone_is_no_improvement(sonde):
    old, new = results(("a.B.c", {}), model="Pixel 4a"), results(("a.B.c", {"loadMs": 50}))
    (problem,) = diff(sonde, old, new, status=1)["problems"]
    assert "from a Pixel 4a and another from a Pixel 8" in problem["text"]


def test_one_side_may_not_mix_phones(sonde):
    usual = sonde.write("usual", results(("a.B.c", {})))
    other = sonde.write("other", results(("a.B.c", {}), model="Pixel 9"))
    for runs in ([usual, other, "--vs", usual], [usual, "--vs", usual, other]):
        assert "another from a Pixel 9" in sonde.run("diff", *runs, "--check", status=1).stdout


def test_names_do_not_depend_on_the_order_of_benchmarks(sonde):
    twins = [("a.Start.cold", {"loadMs": 50}), ("b.Start.cold", {})]
    comparison = diff(sonde, results(*twins), results(*reversed(twins)), status=0)
    assert {row["name"]: row["verdict"] for row in comparison["changes"]} == {
        "a.Start.cold: loadMs": "unchanged",
        "b.Start.cold: loadMs": "unchanged",
    }


def test_a_benchmark_that_stops_reporting_fails_until_that_is_accepted(sonde, db):
    both, one = results(("a.B.kept", {}), ("a.B.lost", {})), results(("a.B.kept", {}))
    budgets = ("--budgets", sonde.write("budgets", "[*lost]\nloadMs <= 1s"))
    add_commits(sonde, db, [both] * 6)
    for other in (("--series", "weekly"), ("--series", "nightly", "--label", "os=15")):
        sonde.run("trend", "add", "--db", db, *other, "--commit", "w", sonde.write("other", one))
    assert verdicts(sonde, db, *budgets, status=0)["nightly/B.lost"] == "unchanged"

    add_commits(sonde, db, [one], first=7)
    assert verdicts(sonde, db, status=0)["nightly/B.lost"] == "unconfirmed"
    assert verdicts(sonde, db, *budgets, status=3)["nightly/B.lost"] == "incomplete"
    add_commits(sonde, db, [one] * 2, first=8)
    assert verdicts(sonde, db, status=3)["nightly/B.lost"] == "incomplete"

    sonde.run("trend", "accept", "--db", db, "--series", "nightly/B.lost")
    add_commits(sonde, db, [one], first=10)
    assert verdicts(sonde, db, status=0)["nightly/B.lost"] == "unchanged"
    verdicts(sonde, db, *budgets, status=3)
    for_all = sonde.write("for_all", "[nightly/*]\nloadMs <= 1s")
    verdicts(sonde, db, "--series", "nightly", "--budgets", for_all, status=0)
