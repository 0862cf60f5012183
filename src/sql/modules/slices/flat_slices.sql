-- Each thread's time, divided by its innermost slice.

CREATE PERFETTO TABLE _slice_flattened AS
SELECT s.id AS slice_id, f.ts, f.dur, s.depth, s.name, f.root_id, s.track_id, s.utid, s.tid,
  s.thread_name, s.upid, s.pid, s.process_name
FROM _flat_slices(trace_start(), trace_end()) f
CROSS JOIN thread_slice s ON s.id = f.source_id
WHERE f.dur > 0;
