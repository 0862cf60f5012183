-- Splits a tree into one for each group of its nodes.

-- Gives id, parent_id and group_key. A node's parent is now its nearest ancestor in its own group.
CREATE PERFETTO MACRO tree_structural_partition_by_group(
  -- A table with the integers id, parent_id and group_key
  tree_table TableOrSubquery
) RETURNS TableOrSubquery AS (
  SELECT value ->> 0 AS id, value ->> 1 AS parent_id, value ->> 2 AS group_key
  FROM json_each((SELECT _graph_partition(parent_id, id, group_key) FROM $tree_table))
);
