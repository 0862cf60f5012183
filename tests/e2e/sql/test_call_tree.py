"""sonde_call_tree holds the tree that `report` and `flame` show."""

import collections

import pytest
from support.view_recordings import game


@pytest.fixture
def profile(sonde):
    return sonde.write("game.data", game().bytes())


def test_it_is_the_tree_that_report_prints(sonde, profile):
    columns = "event, depth, dso, symbol, samples, weight, total_samples, total_weight"
    rows = sonde.json("query", profile, f"SELECT {columns} FROM sonde_call_tree ORDER BY id")
    assert len(rows) > 5
    assert rows == sonde.json("report", profile, "-g", "caller", "--percent-limit", "0")


def test_its_paths_are_those_of_the_flame_graph(sonde, profile):
    paths, weights = {}, collections.Counter()
    for row in sonde.json("query", profile, "SELECT * FROM sonde_call_tree ORDER BY id"):
        paths[row["id"]] = paths.get(row["parent_id"], ()) + (row["symbol"],)
        weights[";".join(paths[row["id"]])] += row["weight"]
    folded = collections.Counter()
    for line in sonde.run("flame", profile, "--folded").stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        folded[stack] += int(weight)
    assert folded == +weights


def test_it_is_empty_without_a_profile(sonde):
    trace = sonde.write("events.json", '[{"ph":"X","name":"a","ts":1,"dur":1,"pid":1,"tid":1}]')
    assert sonde.json("query", trace, "SELECT * FROM sonde_call_tree") == []
