"""What fails `sonde diff --check`, and what keeps it from passing."""

import json

import pytest
from support.heap_builder import HeapTrace
from support.phone import APP, PERIOD, WORKER, Phone, waiting

WORK = {"parse": 40_000, "layout": 20_000, "Grid::step(int)": 900, "tiny": 50}


def folded(sonde, name, **changed):
    work = {**WORK, **changed}
    return sonde.write(name, "".join(f"main;{f} {n}\n" for f, n in work.items() if n))


def check(sonde, *args, status=0):
    result = sonde.run("diff", *args, "--check", "--format", "json", status=status)
    return json.loads(result.stdout)["comparison"]


def verdicts(comparison, kind):
    return {row["name"]: row["verdict"] for row in comparison["changes"] if row["kind"] == kind}


def refusal(sonde, *args):
    comparison = check(sonde, *args, status=1)
    assert comparison["verdict"] == "incomplete"
    return " ".join(problem["text"] for problem in comparison["problems"])


def launch(sonde, name, ms, kind="cold"):
    phone = Phone()
    phone.launch(0, ms, kind)
    return phone.save(sonde, name)


def test_a_function_explains_and_the_total_decides(sonde):
    before = folded(sonde, "a")
    result = check(sonde, before, folded(sonde, "b", **{"Grid::step(int)": 3000}))
    assert verdicts(result, "function_self")["Grid::step(int)"] == "worse"
    assert result["verdict"] == "unchanged"
    assert [row["kind"] for row in result["changes"] if row["gated"]] == ["cpu"]

    text = sonde.run("diff", before, folded(sonde, "c", layout=90_000), "--check", status=3).stdout
    assert text.startswith("Worse: samples rose from 60,950 to 130,950 (+115%)")
    assert "layout" in text[text.index("Largest rises") : text.index("Comparison")]


@pytest.mark.parametrize("name", ["tiny", "ti*", "function_self:tiny", "tiny=400"])
def test_a_watched_figure_fails_it_however_small(sonde, name):
    check(sonde, folded(sonde, "a"), folded(sonde, "b", tiny=500), "--watch", name, status=3)


def test_a_watched_figure_has_the_floor_that_it_is_given(sonde):
    sides = folded(sonde, "a"), folded(sonde, "b", tiny=500)
    check(sonde, *sides, "--watch", "tiny=500", "--watch", "Grid::step")
    assert "in the unit of tiny" in sonde.error("diff", *sides, "--watch", "tiny=5ms", status=2)
    assert "not a number" in sonde.error("diff", *sides, "--watch", "tiny=5x", status=2)


def test_a_watch_that_matches_nothing_or_has_vanished_cannot_pass(sonde):
    before, renamed = folded(sonde, "a"), folded(sonde, "b", layout=0, measure=20_000)
    assert 'Did you mean "layout"?' in refusal(sonde, before, before, "--watch", "layuot")
    assert "Was it renamed?" in refusal(sonde, before, renamed, "--watch", "layout")
    sonde.run("diff", before, before, "--watch", "layuot")


def test_a_rise_below_the_floor_passes(sonde):
    def samples(name, microseconds):
        return sonde.write(
            name, f"app 1/1 1.0: {microseconds * 10} cpu-clock:\n\t4 f (/app)\n\n" * 100
        )

    assert check(sonde, samples("a", 1000), samples("b", 5000))["verdict"] != "worse"
    check(sonde, "a", samples("c", 50_000), status=3)
    check(sonde, "a", "b", "--watch", "CPU time=1ms", status=3)
    (row,) = (row for row in check(sonde, "a", "b")["changes"] if row["gated"])
    assert row["floor"] == 10_000_000


def test_a_headline_on_one_side_only_cannot_pass(sonde):
    cold, warm = launch(sonde, "a", 400), launch(sonde, "b", 400, "warm")
    problems = refusal(sonde, cold, warm)
    assert 'No run after the change has "cold start: time to first display"' in problems
    assert 'No run before the change has "warm start: time to first display"' in problems
    check(sonde, cold, warm, "--ignore", "startup:*")


def test_a_regression_outranks_what_could_not_be_compared(sonde):
    result = check(sonde, launch(sonde, "a", 400), launch(sonde, "b", 1600), "--watch=x", status=3)
    assert result["summary"].startswith("Worse: cold start: time to first display rose")
    assert result["problems"]


def test_nothing_to_judge_cannot_pass(sonde):
    def events(name, dur):
        event = {"ph": "X", "name": "load", "pid": 1, "tid": 1, "ts": 0, "dur": dur}
        return sonde.write(name, json.dumps({"traceEvents": [event]}))

    before, after = events("a.json", 1000), events("b.json", 9000)
    assert "no headline figure" in refusal(sonde, before, after)
    assert "the check cannot pass" in sonde.run("diff", before, after, "--check", status=1).stderr
    check(sonde, before, after, "--watch", "load", status=3)
    check(sonde, after, before, "--watch", "load")
    few = sonde.write("few", "main;f 2\n")
    assert "too few samples" in refusal(sonde, few, few)
    assert "no headline figure" in refusal(sonde, folded(sonde, "c"), "c", "--ignore", "*")


def test_one_odd_frame_among_few_is_no_regression(sonde):
    def frames(name, times):
        phone = Phone()
        for i, ms in enumerate(times):
            phone.frame(i * 30 * PERIOD, 100 + i, ui=ms)
        return phone.save(sonde, name)

    before = frames("a", [4, 4, 200])
    check(sonde, before, frames("b", [4, 4, 200, 200]), "--ignore", "CPU time")
    check(sonde, frames("c", [4] * 20), frames("d", [14] * 20), "--ignore", "CPU time", status=3)


def test_a_renamed_function_is_moved_and_not_worse(sonde):
    result = check(sonde, folded(sonde, "a"), folded(sonde, "b", layout=0, measure=21_000))
    assert (result["worse"], result["better"]) == (0, 0)
    assert verdicts(result, "function_self")["measure"] == "moved"
    assert [(move["name"], move["to"]) for move in result["moves"]] == [("layout", "measure")]
    assert "probably to measure" in sonde.run("diff", "a", "b").stdout


def test_no_rename_is_guessed_between_two_candidates(sonde):
    after = folded(sonde, "b", layout=0, one=20_000, other=20_000)
    assert "moves" not in sonde.json("diff", folded(sonde, "a"), after)["comparison"]


def test_a_slice_that_changed_threads_is_named(sonde):
    def with_query(name, thread):
        phone = Phone()
        phone.frame(0, 7, ui=4)
        waiting(thread, "query")(phone, 100, 300)
        return phone.save(sonde, name)

    result = sonde.json("diff", with_query("a", APP), with_query("b", WORKER))["comparison"]
    assert [(m["name"], m["where"]) for m in result["moves"]] == [("query", "off the main thread")]


def test_frames_found_by_different_methods_cannot_pass(sonde):
    def scrolling(name, **options):
        phone = Phone()
        for i in range(20):
            phone.frame(i * PERIOD, 100 + i, ui=4, **options)
        return phone.save(sonde, name)

    problems = refusal(sonde, scrolling("a"), scrolling("b", timeline=False))
    assert "different methods" in problems


def test_a_heap_that_starts_to_leak_names_the_stack(sonde):
    def heap(name, freed):
        trace = HeapTrace()
        trace.native_dump(10**9, {"main;leak": (50_000_000, freed)})
        return sonde.write(name, trace.bytes())

    result = check(sonde, heap("a", 50_000_000), heap("b", 0), status=3)
    ((name, verdict),) = verdicts(result, "heap_stack").items()
    assert name.startswith("leak") and verdict == "worse"


def test_an_app_that_drew_far_less_is_pointed_out(sonde):
    def frames(name, count):
        phone = Phone()
        for i in range(count):
            phone.frame(i * PERIOD, 100 + i)
        return phone.save(sonde, name)

    assert (
        "40 frames before and only 4 after"
        in sonde.run("diff", frames("a", 40), frames("b", 4)).stdout
    )


def test_launches_that_never_ended_do_not_drop_out_of_the_mean(sonde):
    whole = launch(sonde, "whole", 300)
    phone = Phone()
    phone.good_frames(1)
    endless = phone.save(sonde, "endless")
    sides = (whole, whole, whole, "--vs", whole, endless, endless)
    assert "Only 1 of the 3 runs after" in refusal(sonde, *sides, "--ignore", "cpu:*")


def test_a_watched_slice_that_hangs_is_no_improvement(sonde):
    def trace(name, *phases, end_ms=9000):
        events = [
            {"ph": ph, "name": "load", "ts": ms * 1000, "pid": 1, "tid": 1} for ph, ms in phases
        ]
        end = {"ph": "i", "name": "end", "ts": end_ms * 1000, "pid": 1, "tid": 2}
        other = {"ph": "X", "name": "other", "ts": 0, "dur": 10, "pid": 1, "tid": 2}
        return sonde.write(name, json.dumps([other, *events, end]))

    whole = trace("whole", ("B", 0), ("E", 100), ("B", 200), ("E", 400))
    hung = trace("hung", ("B", 0), ("E", 100), ("B", 200))
    cut = trace("cut", ("B", 0), ("E", 100), ("B", 200), ("E", 400), ("B", 8990))
    watch = ("--watch", "slice_total:load")
    assert "never ended" in refusal(sonde, whole, hung, *watch)
    assert check(sonde, whole, cut, *watch)["verdict"] == "unchanged"
    last = trace("last", ("B", 0), ("E", 100), ("B", 200), end_ms=0)
    assert "never ended" in refusal(sonde, whole, last, *watch)

    adding = ("trend", "add", "--db", "t.db", "--series", "s", *watch)
    assert "never ended" in sonde.error(*adding, hung)
    assert "never ended" in sonde.error(*adding, trace("only", ("B", 0)), "--value", "x=1")
    sonde.run(*adding, cut)

    faster = trace("faster", ("B", 0), ("E", 10), ("B", 200), ("E", 220), ("B", 400), end_ms=401)
    assert check(sonde, whole, faster, *watch)["verdict"] == "better"


def test_more_runs_do_not_turn_a_gross_rise_into_a_pass(sonde):
    def run(times):
        return folded(sonde, f"x{times}", **{f: round(n * times) for f, n in WORK.items()})

    check(sonde, run(1), run(2.5), status=3)
    assert "vary too much" in refusal(sonde, run(1), "--vs", run(2.5), run(6), run(15))
