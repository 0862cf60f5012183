-- What lies beyond each Java object on the shortest paths from the roots.

CREATE PERFETTO VIEW _heap_graph_object_tree_aggregation AS
SELECT o.id, ifnull(p.cumulative_size, o.self_size) AS cumulative_size,
  ifnull(p.cumulative_native_size, o.native_size) AS cumulative_native_size,
  ifnull(p.cumulative_count, 1) AS cumulative_count
FROM heap_graph_object o
LEFT JOIN _heap_path_object p ON p.id = o.id;
