-- Every counter of every process, as spans. The last lasts through the end of its process.

CREATE PERFETTO VIEW _all_counters_per_process AS
SELECT c.ts, ifnull(lead(c.ts) OVER in_time, ifnull(p.end_ts, trace_end()) + 1) - c.ts AS dur,
  k.upid, c.value, c.track_id, k.name
FROM process_counter_track k
CROSS JOIN process p ON p.id = k.upid
CROSS JOIN counter c ON c.track_id = k.id
WINDOW in_time AS (PARTITION BY c.track_id ORDER BY c.ts);
