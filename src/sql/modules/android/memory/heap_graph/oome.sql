-- What Android said of the OutOfMemoryErrors that caused heap dumps.

-- Each error
CREATE PERFETTO VIEW android_heap_graph_java_oome_details(
  -- Its row of sonde_out_of_memory
  id ID,
  -- The dump
  heap_graph_id JOINID(heap_graph.id),
  -- Bytes that were asked for
  allocation_size_bytes LONG,
  -- Bytes that were free
  total_bytes_free LONG,
  -- Bytes by which the heap could still grow
  free_bytes_until_oom LONG,
  -- The error's text
  error_msg STRING
) AS
SELECT e.id, g.id AS heap_graph_id, e.size AS allocation_size_bytes,
  e.free_bytes AS total_bytes_free, e.headroom AS free_bytes_until_oom, e.message AS error_msg
FROM sonde_out_of_memory e
CROSS JOIN heap_graph g ON g.ts = e.ts AND g.upid = e.upid;
