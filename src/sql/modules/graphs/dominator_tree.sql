-- Dominators in any directed graph. For a Java heap, heap_graph_dominator_tree is faster.

-- For each node that the root reaches, the nearest one that every path to it passes through. Gives
-- node_id and dominator_node_id, which is null for the root.
CREATE PERFETTO MACRO graph_dominator_tree(
  -- A table with source_node_id and dest_node_id
  graph_table TableOrSubquery,
  -- The root
  root_node_id Expr
) RETURNS TableOrSubquery AS
_search_graph!(_graph_dominators, $graph_table, (SELECT $root_node_id AS node_id),
  dominator_node_id);
