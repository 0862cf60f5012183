-- The cycles spent in slices.

-- Each slice on a thread
CREATE PERFETTO TABLE cpu_cycles_per_thread_slice(
  -- The slice
  id JOINID(slice.id),
  -- Its name
  name STRING,
  -- The thread
  utid JOINID(thread.id),
  -- The thread's name
  thread_name STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- Thousandths of cycles; null unless it ran throughout, at known frequencies
  millicycles LONG,
  -- Millions of cycles
  megacycles LONG
) AS
SELECT * FROM _slice_cycles!(thread_slice);

-- The part of each such slice that lies within a span
CREATE PERFETTO FUNCTION cpu_cycles_per_thread_slice_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The slice
  id JOINID(slice.id),
  -- Its name
  name STRING,
  -- The thread
  utid JOINID(thread.id),
  -- The thread's name
  thread_name STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- Thousandths of cycles; null unless it ran throughout, at known frequencies
  millicycles LONG,
  -- Millions of cycles
  megacycles LONG
) AS
SELECT * FROM _slice_cycles!((
  SELECT s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name, max(s.ts, $ts) AS ts,
    _overlap_dur!(span, s) AS dur
  FROM (SELECT $ts AS ts, $dur AS dur) span
  CROSS JOIN thread_slice s ON _overlaps!(span, s) AND s.dur > 0 AND s.utid > 0));

CREATE PERFETTO MACRO _slice_cycles(slices TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name, c.millicycles, c.megacycles
  FROM $slices s
  LEFT JOIN (
    SELECT part.id_0 AS id, sum(part.dur) AS dur, _cycle_columns!(part)
    FROM (
      SELECT id_0, dur, id_1 AS freq
      FROM _interval_intersect!(((SELECT * FROM $slices WHERE dur > 0),
        (SELECT freq AS id, ts, dur, utid FROM _run_at_frequency WHERE freq NOTNULL)), (utid))) part
    GROUP BY 1) c ON c.id = s.id AND c.dur = s.dur
);
