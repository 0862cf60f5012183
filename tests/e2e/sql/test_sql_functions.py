"""Memoizing, delegating, layouts, to_ftrace, and what the tracing service says of itself."""

import random

import pytest
from support.trace_builder import Trace

CLONE_TRIGGER = 113


@pytest.fixture
def path(sonde):
    return sonde.write("a.folded", "main 1\n")


def save(sonde, trace):
    return sonde.write("t.pftrace", trace.bytes())


def memoized(body, parameters="n LONG"):
    return f"""CREATE PERFETTO FUNCTION f({parameters}) RETURNS ANY AS SELECT {body};
               SELECT experimental_memoize('f');"""


@pytest.mark.parametrize(
    "script, expected",
    [
        (memoized("iif($n < 2, $n, f($n - 1) + f($n - 2))") + "SELECT f(90)", 2880067194370816120),
        (memoized("iif($n = 0, 0, $n + f($n - 1))") + "SELECT f(5000)", 12502500),
        (memoized("random()") + "SELECT f(1) = f(2 - 1) AND f(1) != f(2)", 1),
        (
            memoized("$a || $b", "a STRING, b STRING") + "SELECT f('x', 'yz') || f('xy', '')",
            "xyzxy",
        ),
        (memoized("typeof($n)", "n ANY") + "SELECT f(0) || f(0.0) || f(NULL)", "integerrealnull"),
        (memoized("1 WHERE $n") + "SELECT ifnull(f(0), 5) + ifnull(f(0), 5)", 10),
        (
            "CREATE TABLE t(x);"
            + memoized("count(*) FROM t")
            + "SELECT f(1); INSERT INTO t VALUES (1); SELECT f(1)",
            1,
        ),
        (
            "CREATE PERFETTO FUNCTION h(x ANY...) RETURNS LONG DELEGATES TO hash;"
            "SELECT h(1, 'a') = hash(1, 'a')",
            1,
        ),
        (
            "CREATE PERFETTO FUNCTION r(x STRING) RETURNS STRING DELEGATES TO __intrinsic_reverse;"
            "SELECT r('abc')",
            "cba",
        ),
    ],
)
def test_functions(sonde, path, script, expected):
    assert sonde.query(path, script) == [(expected,)]


@pytest.mark.parametrize(
    "script, message",
    [
        (memoized("f(($n + 1) % 500)") + "SELECT f(0)", "calls itself with the same arguments"),
        (memoized("iif($n = 0, unhex('z'), f($n - 1))") + "SELECT f(500)", "no hexadecimal"),
        ("SELECT experimental_memoize('nothing')", "has made a scalar function nothing"),
        ("CREATE PERFETTO FUNCTION f(x ANY...) RETURNS LONG AS SELECT 1", "expected DELEGATES TO"),
        ("CREATE PERFETTO FUNCTION f() RETURNS LONG DELEGATES TO reverse", "does not take 0"),
        ("CREATE PERFETTO FUNCTION f() RETURNS LONG DELEGATES TO nothing", "which nothing is not"),
        ("SELECT to_ftrace(0)", "the id of a row of ftrace_event"),
        ("SELECT internal_layout(column1, 1) OVER () FROM (VALUES (1), (2))", "needs OVER"),
        ("SELECT * FROM experimental_slice_layout('main')", "takes the ids of tracks"),
    ],
)
def test_faults(sonde, path, script, message):
    assert message in sonde.error("query", path, script)


def test_layout_takes_the_first_free_row(sonde, path):
    chance = random.Random(1)
    spans = [(ts, chance.choice([-1, 0, *range(1, 40)])) for ts in range(300)]
    ends, expected = {}, []
    for ts, dur in spans:
        row = next(row for row in range(len(spans)) if ends.get(row, 0) <= ts)
        ends[row] = ts + dur if dur >= 0 else 10**9
        expected.append((row,))
    query = f"""SELECT internal_layout(column1, column2)
                  OVER (ORDER BY column1 ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
                FROM (VALUES {", ".join(map(str, spans))})"""
    assert sonde.query(path, query) == expected


def test_slice_layout_lets_the_tallest_choose_first(sonde):
    trace = Trace()
    trace.slice(10, 100, 1, "wide")
    trace.slice(50, 20, 2, "tall")
    trace.slice(55, 5, 2, "inside")
    trace.slice(20, 30, 3, "before")
    trace.slice(60, 30, 3, "across")
    trace.slice(10, 100, 4, "not asked for")
    query = """SELECT name, layout_depth FROM experimental_slice_layout((
                 SELECT group_concat(track_id) FROM slice WHERE name != 'not asked for'))
               JOIN slice USING (id)"""
    assert dict(sonde.query(save(sonde, trace), query)) == {
        "tall": 0,
        "inside": 1,
        "wide": 2,
        "before": 0,
        "across": 3,
    }


def test_sonde_reads_the_text_of_to_ftrace_back(sonde):
    trace = Trace()
    trace.process(10, "app", threads={11: "my-worker"})
    trace.switch(1_000_000, 1, 11, "my-worker")
    trace.slice(2_000_000, 3_000_000, 11, "draw", pid=10)
    trace.switch(6_000_000, 1, 0, "swapper/1", prev_state=2)
    trace.waking(7_000_000, 11, "my-worker")
    trace.switch(8_000_000, 1, 11, "my-worker")
    trace.cpu_frequency(9_000_000, 1, 300)
    original = save(sonde, trace)
    lines = [line for line, in sonde.query(original, "SELECT to_ftrace(id) FROM ftrace_event")]
    assert lines[1] == "       my_worker-11    (   10) [000] .... 0.002000: " + (
        "tracing_mark_write: B|10|draw"
    )
    text = sonde.write("t.txt", "# tracer: nop\n" + "\n".join(lines) + "\n")
    for query in (
        "SELECT ts, dur, name FROM slice",
        "SELECT ts, dur, state FROM thread_state JOIN thread USING (utid) WHERE tid = 11",
        "SELECT ts, value FROM counter",
    ):
        assert sonde.query(text, query) == sonde.query(original, query) != []


def test_the_service_and_its_clone(sonde):
    trace = Trace()
    trace.packet({33: {48: {1: {1: "build", 3: "b7"}}}})
    trace.packet({69: {7: {1: {1: "probes", 2: "linux.ftrace"}}}}, 5)
    for ts, event in ((10, {3: 1}), (20, {3: 1}), (40, {10: 1}), (47, {11: 0}), (45, {11: 1})):
        trace.packet({69: event}, ts)
    trace.packet({CLONE_TRIGGER: {1: "anr"}}, 30)
    path = save(sonde, trace)
    query = """SELECT ifnull(str_value, int_value) FROM metadata
               WHERE regexp('flushed|slow_start|trace_attribute', name) ORDER BY 1"""
    assert sonde.query(path, query) == [(10,), (20,), ("b7",), ("probes linux.ftrace",)]
    query = """SELECT buffer_id, a.duration_ns, b.duration_ns AS since_trigger
               FROM traced_clone_flush_latency a
               JOIN traced_trigger_clone_flush_latency b USING (buffer_id)"""
    assert sonde.query(path, query) == [(0, 7, 17), (1, 5, 15)]


def test_the_monotonic_clock_does_not_run_past_a_suspend(sonde):
    trace = Trace()
    trace.clock_snapshot({6: 100, 3: 100})
    trace.clock_snapshot({6: 900, 3: 200})
    query = "SELECT to_monotonic(150), to_monotonic(800), to_monotonic(950)"
    assert sonde.query(save(sonde, trace), query) == [(150, 200, 250)]


@pytest.mark.parametrize("floor, last", [(0, []), (1, [(1, 4, 1)])])
def test_a_search_within_a_weight(sonde, path, floor, last):
    query = f"""SELECT * FROM graph_reachable_weight_bounded_dfs!(
      (SELECT column1 AS source_node_id, column2 AS dest_node_id, column3 AS edge_weight
       FROM (VALUES (1, 2, 2), (2, 3, 3), (3, 1, 9), (1, 4, 1), (4, 5, 0))),
      (SELECT 1 AS root_node_id, 5 AS root_target_weight UNION ALL SELECT 4, 0), {floor})"""
    first = [(1, 1, None), (1, 2, 1), (1, 3, 2)]
    assert sonde.query(path, query) == first + last + [(4, 4, None), (4, 5, 4)]


def test_partition_by_group(sonde, path):
    chance = random.Random(2)
    nodes = {id: (chance.randrange(id) or None, chance.randrange(3)) for id in range(1, 80)}

    def nearest(parent, group):
        while parent and nodes[parent][1] != group:
            parent = nodes[parent][0]
        return parent

    def partition(rows):
        values = ", ".join(map(str, rows)).replace("None", "NULL")
        return f"""SELECT * FROM tree_structural_partition_by_group!((
                     SELECT column1 AS id, column2 AS parent_id, column3 AS group_key
                     FROM (VALUES {values}))) ORDER BY id"""

    assert sonde.query(path, partition((id, *node) for id, node in nodes.items())) == [
        (id, nearest(*node), node[1]) for id, node in nodes.items()
    ]
    assert "is no tree" in sonde.error("query", path, partition([(1, 2, 0), (2, 1, 0)]))
