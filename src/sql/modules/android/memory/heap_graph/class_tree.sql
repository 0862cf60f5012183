-- A Java heap by shortest paths from its roots.

CREATE PERFETTO MACRO _class_tree_of(nodes TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT graph_sample_ts, upid, id, parent_id, name, root_type, heap_type, self_count, self_size,
    path_hash_stable
  FROM $nodes
);

CREATE PERFETTO VIEW _heap_graph_class_tree AS
SELECT * FROM _class_tree_of!(_heap_path_class);

CREATE PERFETTO VIEW _heap_graph_object_min_depth_tree AS
SELECT id, parent_id FROM _heap_path_object;
