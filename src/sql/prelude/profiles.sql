-- Heaps, mappings and sampling sessions under Perfetto's names.

-- Each dump of a Java heap, and each OutOfMemoryError whose dump is missing
CREATE PERFETTO TABLE heap_graph(
  -- The dump
  id ID,
  -- When, which is its objects' graph_sample_ts
  ts TIMESTAMP,
  -- The process
  upid JOINID(process.id),
  -- OOME if an OutOfMemoryError caused it; else null
  dump_reason STRING,
  -- The heap's bytes as the runtime counted them
  heap_size LONG
) AS
SELECT row_number() OVER (ORDER BY ts, upid) - 1 AS id, ts, upid, max(reason) AS dump_reason,
  max(size) AS heap_size
FROM (
  SELECT ts, upid, NULL AS reason, allocated_bytes AS size FROM sonde_heap_dump WHERE heap_name ISNULL
  UNION ALL
  SELECT ts, upid, 'OOME', NULL FROM sonde_out_of_memory)
GROUP BY ts, upid;

-- The stack that failed to allocate, for each dump that an OutOfMemoryError caused
CREATE PERFETTO VIEW heap_graph_thread_callsite(
  -- Its row of sonde_out_of_memory
  id ID,
  -- The dump
  heap_graph_id JOINID(heap_graph.id),
  -- The process's main thread, since Android does not say which one failed
  utid JOINID(thread.id),
  -- The innermost frame of the stack
  callsite_id JOINID(stack_profile_callsite.id)
) AS
SELECT e.id, g.id AS heap_graph_id,
  (SELECT max(t.id) FROM thread t WHERE t.upid = e.upid AND t.is_main_thread) AS utid, e.callsite_id
FROM sonde_out_of_memory e
JOIN heap_graph g ON g.ts = e.ts AND g.upid = e.upid
WHERE e.callsite_id NOTNULL;

-- Each dump of a native heap
CREATE PERFETTO VIEW heap_profile(
  -- Its row of sonde_heap_dump
  id ID,
  -- Since when it counts, or ts_end if it does not say
  ts TIMESTAMP,
  -- When it was taken, which is its allocations' ts
  ts_end TIMESTAMP,
  -- The time between them
  dur DURATION,
  -- The process
  upid JOINID(process.id),
  -- The allocator, if it was named
  heap_name STRING
) AS
SELECT id, ifnull(start_ts, ts) AS ts, ts AS ts_end, ifnull(ts - start_ts, 0) AS dur, upid,
  nullif(heap_name, 'unknown') AS heap_name
FROM sonde_heap_dump
WHERE sonde_heap_dump.heap_name NOTNULL;

-- The rows of profiler_smaps with shorter names, and without Chrome's columns
CREATE PERFETTO VIEW process_memory_mappings AS
SELECT id, upid, ts, path_trimmed AS path, aggregate_count, is_deleted, size_kb, rss_kb, anonymous_kb,
  swap_kb, shared_clean_resident_kb AS shared_clean_kb, shared_dirty_resident_kb AS shared_dirty_kb,
  private_clean_resident_kb AS private_clean_kb, private_dirty_kb, locked_kb,
  proportional_resident_kb AS pss_kb, pss_dirty_kb, swap_pss_kb
FROM profiler_smaps;

-- The events that were sampled, but for those of profilers that give their own name
CREATE PERFETTO VIEW perf_session(
  -- Its row of sonde_perf_event
  id LONG,
  -- The same
  perf_session_id LONG,
  -- How the recorder was started, if that is known
  cmdline STRING
) AS
SELECT id, id AS perf_session_id,
  (SELECT str_value FROM metadata WHERE name = 'record_command') AS cmdline
FROM sonde_perf_event
WHERE source ISNULL;

-- The samples of an Instruments recording: id, ts, utid, callsite_id and cpu
CREATE PERFETTO VIEW instruments_sample AS
SELECT id, ts, utid, callsite_id, cpu
FROM perf_sample
WHERE (SELECT str_value FROM metadata WHERE name = 'trace_type') = 'xctrace';

-- The counters that were read with samples
CREATE PERFETTO VIEW stack_sample_counter_track(
  -- The track
  id ID(track.id),
  -- What it counts
  name STRING,
  -- Its kind of track
  type STRING,
  -- Always null
  parent_id JOINID(track.id),
  -- Further details
  source_arg_set_id ARGSETID,
  -- The machine
  machine_id LONG,
  -- Of its values
  unit STRING,
  -- What the profiler says of it
  description STRING,
  -- Its row of stack_sample_session
  session_id LONG,
  -- The CPU, if each has a counter of its own
  cpu LONG,
  -- 1 if this is the counter that caused the samples
  is_timebase BOOL
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, sonde_unit AS unit,
  extract_arg(source_arg_set_id, 'description') AS description,
  ifnull(extract_arg(dimension_arg_set_id, 'session_id'),
    extract_arg(dimension_arg_set_id, 'perf_session_id')) AS session_id,
  sonde_cpu AS cpu, extract_arg(source_arg_set_id, 'is_timebase') AS is_timebase
FROM track
WHERE type IN ('stack_sample_session_counter', 'stack_sample_cpu_counter', 'perf_cpu_counter');
