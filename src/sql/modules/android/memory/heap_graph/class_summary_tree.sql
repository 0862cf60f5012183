-- A Java heap as a flame graph.

-- Java objects by the classes on their shortest path from a root
CREATE PERFETTO VIEW android_heap_graph_class_summary_tree(
  -- Time of its dump
  graph_sample_ts TIMESTAMP,
  -- Process
  upid JOINID(process.id),
  -- The node
  id LONG,
  -- The node that holds it; null for roots
  parent_id LONG,
  -- Class, or [native] and the class for its native memory
  name STRING,
  -- Why its objects are roots
  root_type STRING,
  -- Objects of this class that are held this way
  self_count LONG,
  -- Their bytes
  self_size LONG,
  -- With all nodes below
  cumulative_count LONG,
  -- With all nodes below
  cumulative_size LONG
) AS
SELECT graph_sample_ts, upid, id, parent_id, name, root_type, self_count, self_size,
  cumulative_count, cumulative_size
FROM _heap_path_class;
