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
