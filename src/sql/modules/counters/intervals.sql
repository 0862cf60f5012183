-- Counters as spans of time.

-- Each sample with the time that its value held. Gives id, ts, dur, track_id, value, next_value and
-- delta_value. Of a run of equal values, only the first two and the last before a change are kept.
CREATE PERFETTO MACRO counter_leading_intervals(
  -- A table with id, ts, track_id and value
  counter_table TableOrSubquery
) RETURNS TableOrSubquery AS (
  SELECT id, ts, lead(ts, 1, trace_end()) OVER in_time - ts AS dur, track_id, value,
    lead(value) OVER in_time AS next_value, value - lag(value) OVER in_time AS delta_value
  FROM (
    SELECT id, ts, track_id, CAST(value AS REAL) AS value,
      value = lag(value) OVER in_time AND value = lag(value, 2) OVER in_time
        AND value = lead(value, 1, value) OVER in_time AS is_redundant
    FROM $counter_table
    WINDOW in_time AS (PARTITION BY track_id ORDER BY ts))
  WHERE is_redundant IS NOT 1
  WINDOW in_time AS (PARTITION BY track_id ORDER BY ts)
);

-- The spans of all the recording's counters that have one name.
CREATE PERFETTO MACRO _named_counter_span(name Expr) RETURNS TableOrSubquery AS (
  SELECT s.* FROM counter_track k CROSS JOIN _counter_span s ON s.track_id = k.id
  WHERE k.name = $name
);

-- The same for the counters of processes, with upid.
CREATE PERFETTO MACRO _process_counter_span(name Expr) RETURNS TableOrSubquery AS (
  SELECT s.*, k.upid FROM process_counter_track k CROSS JOIN _counter_span s ON s.track_id = k.id
  WHERE k.name = $name
);
