"""The SQL modules for any table. Searches are checked against plain ones written here."""

import random

import pytest


@pytest.fixture
def path(sonde):
    return sonde.write("a.folded", "main 1\n")


def graph(edges):
    values = ", ".join(map(str, edges)).replace("None", "NULL")
    return f"(SELECT column1 AS source_node_id, column2 AS dest_node_id FROM (VALUES {values}))"


def depth_first(edges, node, parents, without=None):
    for source, target in edges:
        if source == node and target not in parents and target != without:
            parents[target] = node
            depth_first(edges, target, parents, without)
    return parents


def breadth_first(edges, start):
    parents, queue = {start: None}, [start]
    for node in queue:
        for source, target in edges:
            if source == node and target not in parents:
                parents[target] = node
                queue.append(target)
    return parents


def dominators(edges, root):
    reached = depth_first(edges, root, {root: None})
    below = {n: set(reached) - set(depth_first(edges, root, {root: None}, n)) for n in reached}
    below[root] = set(reached)
    above = {n: [m for m in reached if m != n and n in below[m]] for n in reached}
    return {n: min(above[n], key=lambda m: len(below[m]), default=None) for n in reached}


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_with_sparse_and_negative_ids(sonde, path, seed):
    chance = random.Random(seed)
    nodes = [0] + [chance.randint(-(2**63) + 1, 2**63 - 1) for _ in range(30)]
    edges = [(0, nodes[1]), (0, nodes[2])] + [tuple(chance.choices(nodes, k=2)) for _ in range(60)]
    table, start = graph([(None, nodes[3]), (0, None), *edges]), "(SELECT 0 AS node_id)"
    for call, expected in (
        (f"graph_reachable_dfs!({table}, {start})", depth_first(edges, 0, {0: None})),
        (f"graph_reachable_bfs!({table}, {start})", breadth_first(edges, 0)),
        (f"graph_dominator_tree!({table}, 0)", dominators(edges, 0)),
    ):
        assert dict(sonde.query(path, f"SELECT * FROM {call}")) == expected


@pytest.mark.parametrize("search", ["dfs", "bfs"])
def test_starts(sonde, path, search):
    query = f"SELECT * FROM graph_reachable_{search}!({graph([(1, 2)])}, (SELECT {{}}))"
    assert sonde.query(path, query.format("1 AS node_id WHERE 0")) == []
    several = query.format("column1 AS node_id FROM (VALUES (9), (1), (1))")
    assert dict(sonde.query(path, several)) == {9: None, 1: None, 2: 1}


def test_a_long_chain(sonde, path):
    query = """WITH RECURSIVE chain(source_node_id, dest_node_id) AS (
                 SELECT 0, 1 UNION ALL SELECT dest_node_id, dest_node_id + 1 FROM chain LIMIT 99999)
               SELECT count(*) FROM graph_reachable_dfs!(chain, (SELECT 0 AS node_id))"""
    assert sonde.query(path, query) == [(100_000,)]


def test_nodes_that_are_not_integers_are_refused(sonde, path):
    query = f"SELECT * FROM graph_dominator_tree!({graph([(1, 'main')])}, 1)"
    assert "nodes of a graph must be integers" in sonde.error("query", path, query)


def test_next_sibling(sonde, path):
    tree = """(SELECT column1 AS node_id, column2 AS node_parent_id, column3 AS sort_key
               FROM (VALUES (1, NULL, 0), (2, 1, 9), (3, 1, 5)))"""
    assert dict(sonde.query(path, f"SELECT * FROM graph_next_sibling!({tree})")) == {
        1: None,
        2: None,
        3: 2,
    }


def test_intersecting_tables_with_other_column_names(sonde, path):
    query = """SELECT * FROM _interval_intersect_with_col_names!(
                 (SELECT 7 AS key, 10 AS start, 20 AS len, 1 AS cpu, 99 AS ts), key, start, len,
                 (SELECT 8 AS n, 25 AS at, 20 AS span, 1 AS cpu), n, at, span, (cpu))"""
    assert sonde.query(path, query) == [(25, 5, 7, 8, 1)]


def scan(kind, edges, starts, columns, step):
    return f"SELECT * FROM _graph_{kind}!({graph(edges)}, ({starts}), ({columns}), ({step}))"


def test_a_scan_carries_each_kind_of_value_along_every_path(sonde, path):
    """Its step needs a macro and a function that nothing has set up."""
    start = "SELECT 0.1 AS share, 'a' AS way, -1 AS id, NULL AS none"
    step = """SELECT way || cast_string!(time_from_us(id)) AS way, id, share + 0.2 AS share, none
              FROM $table"""
    query = scan("scan", [(-1, 2), (-1, 3), (2, 3), (8, 9)], start, "way, share, none", step)
    assert sonde.query(path, query) == [
        (-1, "a", 0.1, None),
        (2, "a2000", 0.1 + 0.2, None),
        (3, "a3000", 0.1 + 0.2, None),
        (3, "a20003000", 0.1 + 0.2 + 0.2, None),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_an_aggregating_scan_waits_for_all_of_a_nodes_inputs(sonde, path, seed):
    chance = random.Random(seed)
    edges = [(0, 1)] + [tuple(sorted(chance.sample(range(20), 2))) for _ in range(70)]
    ways = {0: 1}
    for source, target in sorted(edges):
        if source in ways:
            ways[target] = ways.get(target, 0) + ways[source]
    step = "SELECT id, sum(ways) AS ways FROM $table GROUP BY id"
    query = scan("aggregating_scan", edges, "SELECT 0 AS id, 1 AS ways", "ways", step)
    assert sorted(sonde.query(path, query)) == sorted(ways.items())


def test_a_scan_ends_where_its_step_gives_nothing(sonde, path):
    step = "SELECT id, n + 1 AS n FROM $table WHERE n < 2"
    query = scan("scan", [(1, 2), (2, 1)], "SELECT 1 AS id, 0 AS n", "n", step)
    assert sonde.query(path, query) == [(1, 0), (2, 1), (1, 2)]
    assert sonde.query(path, query.replace("0 AS n", "0 AS n WHERE 0")) == []


@pytest.mark.parametrize(
    "edges, step, message",
    [
        ([(1, 2), (2, 1)], "SELECT * FROM $table", "without cycles"),
        ([(1, "a")], "SELECT * FROM $table", "must be integers"),
        ([(1, 2)], "SELECT NULL AS id, n FROM $table", "must be integers"),
        ([(1, 2)], "SELECT id FROM $table", "no such column"),
        ([(1, 2)], "SELECT 2 AS id, 0 AS n", "must read $table"),
        ([(1, 2)], "SELECT id, hash(1.5) AS n FROM $table", "hash takes"),
    ],
)
def test_a_faulty_scan(sonde, path, edges, step, message):
    query = scan("aggregating_scan", edges, "SELECT 1 AS id, 0 AS n", "n", step)
    assert message in sonde.error("query", path, query)


def test_what_is_behind_a_scan_takes_any_arguments(sonde, path):
    cut_short = "SELECT count() FROM _packed_rows(x'0104ffffffffffffff7f41')"
    assert sonde.query(path, cut_short) == [(0,)]
    for step in ("NULL", "'PRAGMA case_sensitive_like = 1'"):
        query = f"SELECT _scan_rows(1, 'a', {step}, 0, 0)"
        assert "must be a query" in sonde.error("query", path, query)
    endless = "CREATE PERFETTO MACRO m() RETURNS Expr AS __intrinsic_stringify!(m!()); SELECT m!()"
    assert "macros nest" in sonde.error("query", path, endless)
