-- Searches of any directed graph. A graph is a table of edges, with the columns source_node_id and
-- dest_node_id. Nodes are any integers, and an edge with a null at either end is left out.

-- `search` is one of the aggregates of graph_searches.c, for which a null source marks a start.
CREATE PERFETTO MACRO _search_graph(
  search ColumnName, edges TableOrSubquery, starts TableOrSubquery, parent ColumnName
) RETURNS TableOrSubquery AS (
  SELECT CAST(key AS INT) AS node_id, value AS $parent
  FROM json_each((
    SELECT $search(source_node_id, dest_node_id)
    FROM (
      SELECT source_node_id, dest_node_id FROM $edges WHERE source_node_id NOTNULL
      UNION ALL
      SELECT NULL, node_id FROM $starts)))
);

-- Each node that a depth-first search reaches, following edges in the table's order. Gives node_id
-- and parent_node_id, which is null where a search started.
CREATE PERFETTO MACRO graph_reachable_dfs(
  -- The graph
  graph_table TableOrSubquery,
  -- A table with node_id
  start_nodes TableOrSubquery
) RETURNS TableOrSubquery AS
_search_graph!(_graph_depth_first, $graph_table, $start_nodes, parent_node_id);

-- The same for a breadth-first search, so that the parents lead along a shortest path to a start.
CREATE PERFETTO MACRO graph_reachable_bfs(
  -- The graph
  graph_table TableOrSubquery,
  -- A table with node_id
  start_nodes TableOrSubquery
) RETURNS TableOrSubquery AS
_search_graph!(_graph_breadth_first, $graph_table, $start_nodes, parent_node_id);

-- A depth-first search from each root, which stops once the edges that it followed weigh more than
-- that root's target. Gives root_node_id, node_id and parent_node_id.
CREATE PERFETTO MACRO graph_reachable_weight_bounded_dfs(
  -- The graph, which also has an integer edge_weight
  graph_table TableOrSubquery,
  -- A table with root_node_id and root_target_weight
  root_table TableOrSubquery,
  -- 1 to keep the node that passes the target, or 0 to leave it out
  is_target_weight_floor Expr
) RETURNS TableOrSubquery AS (
  SELECT value ->> 2 AS root_node_id, value ->> 0 AS node_id, value ->> 1 AS parent_node_id
  FROM json_each((
    SELECT _graph_bounded(source_node_id, dest_node_id, edge_weight, $is_target_weight_floor)
    FROM (
      SELECT source_node_id, dest_node_id, edge_weight FROM $graph_table WHERE source_node_id NOTNULL
      UNION ALL
      SELECT NULL, root_node_id, root_target_weight FROM $root_table)))
);

-- For each node of a tree, the next child of its parent. Gives node_id and next_node_id.
CREATE PERFETTO MACRO graph_next_sibling(
  -- A table with node_id, node_parent_id and sort_key
  graph_table TableOrSubquery
) RETURNS TableOrSubquery AS (
  SELECT node_id, lead(node_id) OVER siblings AS next_node_id
  FROM $graph_table
  WINDOW siblings AS (PARTITION BY node_parent_id ORDER BY sort_key, node_id)
);
