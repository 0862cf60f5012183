-- ART's garbage collections. They need the dalvik category.

-- The mark-compact collector ends its slice before it compacts, so that phase is added.
CREATE PERFETTO TABLE _collection AS
SELECT s.id, s.name, s.ts, s.utid, s.upid,
  iif(s.dur < 0, trace_end() - s.ts, s.dur) + ifnull(
    (SELECT iif(next.name = 'CompactionPhase', max(next.dur, 0), 0) FROM slice next
     WHERE next.track_id = s.track_id AND next.depth = 0 AND next.ts > s.ts
     ORDER BY next.ts LIMIT 1), 0) AS dur
FROM thread_slice s
WHERE s.name GLOB '*concurrent*GC' AND s.depth = 0;

CREATE PERFETTO TABLE _java_heap_size AS
SELECT k.upid, c.ts, c.value / 1e3 AS mb
FROM process_counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name = 'Heap size (KB)';

-- The sizes that count run from the last before a collection to the first after it.
CREATE PERFETTO TABLE _collection_heap AS
SELECT g.id, min(h.mb) AS least, max(h.mb) AS most
FROM _collection g
CROSS JOIN _java_heap_size h ON h.upid = g.upid AND h.ts BETWEEN
  ifnull((SELECT b.ts FROM _java_heap_size b WHERE b.upid = g.upid AND b.ts <= g.ts
    ORDER BY b.ts DESC LIMIT 1), g.ts)
  AND (SELECT a.ts FROM _java_heap_size a WHERE a.upid = g.upid AND a.ts >= g.dur + g.ts
    ORDER BY a.ts LIMIT 1)
GROUP BY g.id;

CREATE PERFETTO TABLE _collection_state AS
SELECT g.id, t.state, t.io_wait, _overlap_dur!(g, t) AS dur
FROM _collection g
LEFT JOIN thread_state t ON t.utid = g.utid AND _overlaps!(g, t);

-- Each concurrent collection
CREATE PERFETTO TABLE android_garbage_collection_events(
  -- The thread's id on the system
  tid LONG,
  -- The process's id on the system
  pid LONG,
  -- The thread that collected
  utid JOINID(thread.id),
  -- The process
  upid JOINID(process.id),
  -- The thread's name
  thread_name STRING,
  -- The process's name
  process_name STRING,
  -- young, full, alloc, native_alloc, explicit or collector_transition
  gc_type STRING,
  -- 1 for the mark-compact collector
  is_mark_compact LONG,
  -- max_heap_mb less min_heap_mb
  reclaimed_mb DOUBLE,
  -- The heap's least size, in thousands of KB; null if no size follows it
  min_heap_mb DOUBLE,
  -- Its greatest size
  max_heap_mb DOUBLE,
  -- The collection's slice
  gc_id LONG,
  -- Start
  gc_ts TIMESTAMP,
  -- Length
  gc_dur DURATION,
  -- Time on a CPU
  gc_running_dur DURATION,
  -- Time waiting for one
  gc_runnable_dur DURATION,
  -- Time blocked on I/O
  gc_unint_io_dur DURATION,
  -- Time blocked in the kernel on something else
  gc_unint_non_io_dur DURATION,
  -- Time asleep
  gc_int_dur LONG
) AS
SELECT t.tid, p.pid, g.utid, g.upid, t.name AS thread_name, p.name AS process_name,
  CASE regexp_extract(g.name, 'NativeAlloc|Alloc|young|CollectorTransition')
    WHEN 'NativeAlloc' THEN 'native_alloc'
    WHEN 'Alloc' THEN 'alloc'
    WHEN 'young' THEN 'young'
    WHEN 'CollectorTransition' THEN iif(instr(g.name, 'young'), 'young', 'collector_transition')
    ELSE iif(instr(g.name, 'Explicit'), 'explicit', 'full')
  END AS gc_type,
  instr(g.name, 'mark compact') > 0 AS is_mark_compact, h.most - h.least AS reclaimed_mb,
  h.least AS min_heap_mb, h.most AS max_heap_mb, g.id AS gc_id, g.ts AS gc_ts, g.dur AS gc_dur,
  sum(s.dur * (s.state IS 'Running')) AS gc_running_dur,
  sum(s.dur * (s.state IS 'R' OR s.state IS 'R+')) AS gc_runnable_dur,
  sum(s.dur * (s.state IS 'D' AND s.io_wait IS 1)) AS gc_unint_io_dur,
  sum(s.dur * (s.state IS 'D' AND s.io_wait IS 0)) AS gc_unint_non_io_dur,
  sum(s.dur * (s.state IS 'S')) AS gc_int_dur
FROM _collection g
CROSS JOIN thread t ON t.id = g.utid
CROSS JOIN _collection_state s ON s.id = g.id
LEFT JOIN process p ON p.id = g.upid
LEFT JOIN _collection_heap h ON h.id = g.id
GROUP BY g.id;
