-- The size of each Java heap dump, beside the memory of its process.

-- A counter's last sample up to the dump, or else its first in the half second after.
CREATE PERFETTO FUNCTION _counter_at_dump(upid LONG, name STRING, ts TIMESTAMP) RETURNS LONG AS
SELECT CAST(c.value AS INT)
FROM process_counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.upid = $upid AND k.name = $name AND c.ts <= $ts + 500000000
ORDER BY c.ts > $ts, abs(c.ts - $ts)
LIMIT 1;

-- Each dump
CREATE PERFETTO TABLE android_heap_graph_stats(
  -- The process
  upid JOINID(process.id),
  -- Time of the dump
  graph_sample_ts TIMESTAMP,
  -- Time since the process started, if that is known
  process_uptime DURATION,
  -- Bytes of all objects
  total_heap_size LONG,
  -- Native bytes registered with them
  total_native_alloc_registry_size LONG,
  -- How many they are
  total_obj_count LONG,
  -- Bytes of the objects that a root holds
  reachable_heap_size LONG,
  -- Native bytes registered with those
  reachable_native_alloc_registry_size LONG,
  -- How many those are
  reachable_obj_count LONG,
  -- The process's oom_score_adj at that time
  oom_score_adj LONG,
  -- Its anonymous memory, resident or swapped
  anon_rss_and_swap_size LONG,
  -- Its bytes of dmabuf
  dmabuf_rss_size LONG,
  -- The heap's bytes as the runtime counted them
  art_bytes_allocated LONG,
  -- 1 if an OutOfMemoryError caused the dump; else null
  is_out_of_memory_error BOOL,
  -- Bytes of the allocation that failed
  oome_failing_allocation_size LONG,
  -- Bytes by which the heap could still grow then
  oome_remaining_art_free_bytes LONG
) AS
SELECT d.upid, d.ts AS graph_sample_ts, d.ts - p.start_ts AS process_uptime,
  sum(o.self_size) AS total_heap_size, sum(o.native_size) AS total_native_alloc_registry_size,
  count(*) AS total_obj_count, sum(o.self_size * o.reachable) AS reachable_heap_size,
  sum(o.native_size * o.reachable) AS reachable_native_alloc_registry_size,
  sum(o.reachable) AS reachable_obj_count,
  _counter_at_dump(d.upid, 'oom_score_adj', d.ts) AS oom_score_adj,
  _counter_at_dump(d.upid, 'mem.rss.anon', d.ts)
    + ifnull(_counter_at_dump(d.upid, 'mem.swap', d.ts), 0) AS anon_rss_and_swap_size,
  _counter_at_dump(d.upid, 'mem.dmabuf_rss', d.ts) AS dmabuf_rss_size,
  d.allocated_bytes AS art_bytes_allocated,
  nullif(d.oom_size NOTNULL OR extract_metadata('trace_trigger')
    IS 'com.android.telemetry.art-outofmemory', 0) AS is_out_of_memory_error,
  d.oom_size AS oome_failing_allocation_size, d.oom_headroom AS oome_remaining_art_free_bytes
FROM sonde_heap_dump d
CROSS JOIN process p ON p.id = d.upid
CROSS JOIN heap_graph_object o
  ON o.id >= d.first_object_id AND o.id < d.first_object_id + d.object_count
GROUP BY d.id;
