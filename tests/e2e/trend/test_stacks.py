"""The call trees that runs keep for the dashboard."""

from support.heap_builder import HeapTrace
from support.trend_runs import add, check, night, serve, statuses
from support.view_recordings import APP_LIBRARY, MS, Samples, game

pytest_plugins = ["support.trend_fixtures"]
SMALLER = "[smaller calls]"


def stacks_of(sonde, db, *runs):
    with serve(sonde, db) as server:
        return [server.ask(f"stacks?run={run}")[1]["stacks"] for run in runs]


def sums(stacks):
    found = zip(stacks["functions"], zip(stacks["self"], stacks["total"]))
    return {name: weights for name, weights in found if name != SMALLER}


def pruned_weight(stacks):
    return sum(own for _, fn, own in stacks["nodes"] if stacks["functions"][fn] == SMALLER)


def test_functions_are_exact_though_the_tree_is_pruned(sonde, file_db):
    names = [f"f{i}" for i in range(110)]
    samples = Samples({APP_LIBRARY: names})
    for outer in names:
        for inner in names:
            samples.add(1, [outer, inner])
    add(sonde, file_db, sonde.write("wide.data", samples.bytes()))
    (stacks,) = stacks_of(sonde, file_db, 1)
    assert pruned_weight(stacks) > 0 and stacks["complete"]
    assert sum(own for _, _, own in stacks["nodes"]) == 110 * 110 * MS
    assert sums(stacks) == dict.fromkeys(names, (110 * MS, 219 * MS))


def test_a_small_tree_is_whole_and_says_what_it_is_divided_by(sonde, file_db):
    add(sonde, file_db, sonde.write("game.data", game().bytes()), "--per", "second")
    (stacks,) = stacks_of(sonde, file_db, 1)
    assert pruned_weight(stacks) == 0 and stacks["per"] == "second"


def test_the_functions_of_an_old_pruned_tree_are_unknown(sonde, file_db):
    tree = dict(measure="m", functions=[SMALLER, "main", "f"], origins=[0, 0, 0])
    whole = [[-1, 1, 1], [0, 2, 2], [1, 2, 4]]
    with serve(sonde, file_db) as server:
        for number, nodes in enumerate((whole, [*whole, [0, 0, 8]])):
            server.ask("runs", night(number, {"x": 1}, stacks={**tree, "nodes": nodes}))
    known, unknown = stacks_of(sonde, file_db, 1, 2)
    assert sums(known) == {"main": (1, 7), "f": (6, 6)} and known["complete"]
    assert "self" not in unknown and not unknown["complete"]


def test_a_clean_heap_is_compared_with_a_leaking_one(sonde, file_db):
    budgets = sonde.write("budgets", "heap_stack:* <= 1KiB")
    for number in range(1, 8):
        trace = HeapTrace()
        leak = 50000 + 100 * number if number > 4 else 0
        trace.native_dump(10**9, {"main;load": (1000, 1000), "main;cache": (60000, 60000 - leak)})
        add(sonde, file_db, sonde.write("heap", trace.bytes()), "--commit", f"c{number}")
        if number == 4:
            assert check(sonde, file_db, "--budgets", budgets)["budgets"][0]["status"] == "kept"
    clean, leaking = stacks_of(sonde, file_db, 4, 5)
    assert clean["measure"] == leaking["measure"] == "Unreleased size"
    assert (sums(clean), sums(leaking)["cache"]) == ({}, (50500, 50500))
    series = check(sonde, file_db, status=3)
    assert statuses(series) == [("regression", "c5")]
    (cause,) = series["changes"][0]["explained_by"]
    assert (cause["name"], cause["before"], cause["bound"]) == ("cache < main", None, 0)
