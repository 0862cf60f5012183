-- The time that each dump of a native heap covers, and what changed in it.

CREATE PERFETTO TABLE _android_heap_profile_intervals AS
WITH by_stack AS (
  SELECT sonde_dump_id AS dump, min(id) AS id, sum(size) AS change, sum(count) > 0 AS has_grown,
    sum(size) FILTER (WHERE size > 0) AS allocated
  FROM heap_profile_allocation
  GROUP BY sonde_dump_id, callsite_id),
by_dump AS (
  SELECT min(s.id) AS id, d.upid, d.heap_name, d.ts AS ts_end, nullif(d.start_ts, d.ts) AS stated_start,
    lag(d.ts, 1, trace_start()) OVER (PARTITION BY d.upid, d.heap_name ORDER BY d.ts) + 1 AS after_last,
    sum(change * has_grown) AS retained, ifnull(sum(allocated), 0) AS allocated, sum(change) AS delta
  FROM by_stack s
  CROSS JOIN sonde_heap_dump d ON d.id = s.dump
  GROUP BY d.id)
SELECT id, upid, heap_name, min(ifnull(stated_start, after_last), ts_end) AS ts,
  max(ts_end - ifnull(stated_start, after_last), 0) AS dur, retained, allocated, delta
FROM by_dump;
