-- Trees, as tables with id and parent_id.

CREATE PERFETTO MACRO _tree_reachable_ancestors_or_self(tree TableOrSubquery, nodes TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT node_id AS id
  FROM graph_reachable_bfs!(
    (SELECT id AS source_node_id, parent_id AS dest_node_id FROM $tree),
    (SELECT id AS node_id FROM $nodes))
);
