"""`sonde diff` on generated recordings."""

import random

import pytest
from support import phone as scenes
from support.phone import APP, PACKAGE, PERIOD, WORKER, Phone, busy, waiting

MS = 1_000_000
WORK = {"parse": 3000, "layout": 2000, "paint": 1000, "mix": 900, "sort": 800, "pack": 700}


def profile(sonde, name, work=WORK, hertz=1000, folder="/opt/app", cut_every=None):
    """`perf script` text of these milliseconds in each function, under main."""
    lines = []
    for function, ms in work.items():
        for _ in range(round(ms * hertz / 1000)):
            is_cut = cut_every and len(lines) % cut_every == 0
            stack = [function] + ([] if is_cut else ["main", "_start"])
            lines.append(f"app 10/10 {1 + len(lines) / hertz:.6f}: {10**9 // hertz} cpu-clock:\n")
            lines[-1] += "".join(f"\t400 {frame} ({folder}/libapp.so)\n" for frame in stack) + "\n"
    return sonde.write(name, "".join(lines))


def changes(sonde, *args, kind=None):
    rows = sonde.json("diff", *args)["comparison"]["changes"]
    return [row for row in rows if kind in (None, row["kind"])]


def test_another_rate_and_install_path_is_no_change(sonde):
    fast, slow = profile(sonde, "a"), profile(sonde, "b", hertz=100, folder="/data/app/~~x==")
    rows = changes(sonde, fast, slow)
    assert len(rows) > len(WORK) and {row["change"] for row in rows} == {0}
    assert [row["name"] for row in rows if row["kind"] == "function_self"] == list(WORK)
    sonde.run("diff", fast, slow, "--check")


def test_twice_as_slow_is_100_percent_and_fails_the_check(sonde):
    before, after = profile(sonde, "a"), profile(sonde, "b", {f: 2 * t for f, t in WORK.items()})
    rows = changes(sonde, before, after, kind="function_self")
    assert [row["name"] for row in rows] == list(WORK)
    assert {(row["relative"], row["verdict"], row["unit"]) for row in rows} == {(1, "worse", "ns")}
    assert all(row["low"] < row["change"] < row["high"] for row in rows)

    assert "With one run a side" in sonde.run("diff", before, after, "--check", status=3).stdout
    sonde.run("diff", before, after, "--check", "--threshold", "150%")
    sonde.run("diff", after, before, "--check")
    per_second = changes(sonde, before, after, "--per", "second", kind="function_self")
    assert all(abs(row["relative"]) < 0.001 for row in per_second)


def test_three_runs_a_side_find_what_one_cannot(sonde):
    chance = random.Random(3)

    def run(name, layout):
        work = {f: t * chance.gauss(1, 0.01) for f, t in {**WORK, "layout": layout}.items()}
        return profile(sonde, name, work)

    before, after = [run(f"a{i}", 2000) for i in range(3)], [run(f"b{i}", 2400) for i in range(3)]
    rows = changes(sonde, *before, "--vs", *after, kind="function_self")
    assert [(row["name"], row["verdict"]) for row in rows[:1]] == [("layout", "worse")]
    assert {row["verdict"] for row in rows[1:]} == {"unchanged"}
    assert (
        changes(sonde, before[0], after[0], kind="function_self")[0]["verdict"] == "too little data"
    )


def test_broken_stacks_are_reported_and_are_no_regression(sonde):
    whole, copy = profile(sonde, "a"), profile(sonde, "b", cut_every=5)
    for sides, shares in (((whole, copy), (0, 20)), ((copy, whole), (20, 0))):
        result = sonde.json("diff", *sides, "--check")["comparison"]
        assert "%d%% of stacks are broken before and %d%% after" % shares in " ".join(
            result["notes"]
        )
        assert {row["change"] for row in result["changes"] if row["kind"] == "function_self"} == {0}


def test_a_share_that_grew_while_its_time_did_not_is_no_regression(sonde):
    before = profile(sonde, "a", {"hot": 6200, "rest": 3800})
    after = profile(sonde, "b", {"hot": 6200, "rest": 1850})  # From 62% to 77%.
    rows = changes(sonde, before, after, "--check", kind="function_self")
    assert {row["name"]: row["change"] for row in rows} == {"hot": 0, "rest": -1950 * MS}


def test_serial_numbers_in_names_are_ignored(sonde):
    names = ["A$$ExternalSyntheticLambda{}.run", "A.lambda$go${}", "copy.constprop.{}"]
    before, after = ({name.format(n): 500 for name in names} for n in (3, 17))
    rows = changes(
        sonde, profile(sonde, "a", before), profile(sonde, "b", after), kind="function_self"
    )
    assert [row["change"] for row in rows] == [0, 0, 0]


def test_a_binder_call_added_to_each_frame_ranks_first(sonde):
    def scrolling(name, first_token, call):
        def on_ui(phone, at, dur):
            busy(APP, "traversal")(phone, at, 4)
            if call:
                scenes.calling("IStore::get")(phone, at + 4, call)

        phone = Phone()
        for i in range(30):
            phone.frame(i * PERIOD, first_token + i, ui=4 + call, on_ui=on_ui)
        return phone.save(sonde, name)

    result = sonde.json("diff", scrolling("a", 100, 0), scrolling("b", 9000, 5), "--per", "frame")
    rows = result["comparison"]["changes"]
    first = next(row for row in rows if row["kind"] == "slice_self")
    assert (first["name"], first["verdict"]) == ("binder transaction", "worse")
    assert first["change"] == pytest.approx(5 * MS, rel=0.05)
    assert result["comparison"]["app"] == PACKAGE
    by_name = {row["name"]: row for row in rows if row["kind"] in ("frames", "slice_total")}
    assert (
        by_name["frame time p50"]["change"]
        == by_name["Choreographer#doFrame #"]["change"]
        == 5 * MS
    )


def test_work_that_left_the_main_thread_is_named(sonde):
    before, after = Phone(), Phone()
    before.launch(0, 1500, "cold", init=waiting(APP, "Sdk.init"))
    after.launch(0, 200, "cold")
    waiting(WORKER, "Sdk.init")(after, 10, 1480)
    result = sonde.json("diff", before.save(sonde, "a"), after.save(sonde, "b"))["comparison"]
    (start,) = (r for r in result["changes"] if r["name"] == "cold start: time to first display")
    assert (start["change"], start["verdict"]) == (pytest.approx(-1300 * MS), "better")
    assert "left the main thread's start-up and now runs elsewhere: Sdk.init" in result["notes"][1]


def test_a_frame_that_happened_to_resync_is_no_regression(sonde):
    before, after = Phone(), Phone()
    before.frame(0, 7, ui=300)
    after.slice(APP, 0.0005, 299.999, "Choreographer#doFrame - resynced to 8 in 3.1ms")
    after.frame(0, 7, ui=300)
    sonde.run("diff", before.save(sonde, "a"), after.save(sonde, "b"), "--check")


def test_a_differential_flame_graph(sonde):
    sonde.run("diff", profile(sonde, "a"), profile(sonde, "b", {"fresh": 10}), "-o", "diff.html")
    page = (sonde.folder / "diff.html").read_text()
    assert '"fresh"' in page and '"layout"' in page


def test_what_cannot_be_compared_is_refused(sonde):
    samples = profile(sonde, "a", {"parse": 5})
    assert "nothing in common" in sonde.error("diff", samples, Phone().save(sonde))
    assert "no frames to divide by" in sonde.error("diff", samples, samples, "--per", "frame")
    assert "--vs" in sonde.error("diff", samples, samples, samples, status=2)


def test_folded_stacks_have_totals_too(sonde):
    before, after = sonde.write("a", "main;f 100\n"), sonde.write("b", "main;f 300\n")
    rows = changes(sonde, before, after, kind="function_total")
    assert {row["name"]: row["change"] for row in rows} == {"main": 200, "f": 200}
