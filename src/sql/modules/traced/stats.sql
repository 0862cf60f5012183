-- How long the tracing service took to copy a running session, as it does for a bug report.

CREATE PERFETTO MACRO _time_to_clone(since Expr) RETURNS TableOrSubquery AS (
  SELECT done.idx AS buffer_id, done.value - began.value AS duration_ns,
    ifnull(done.machine_id, 0) AS machine_id, 0 AS trace_id
  FROM stats began
  CROSS JOIN stats done ON done.name = 'traced_buf_clone_done_timestamp_ns'
  WHERE began.name = $since
  ORDER BY done.idx
);

-- Counted from when the service began
CREATE PERFETTO VIEW traced_clone_flush_latency(
  -- The trace buffer
  buffer_id LONG,
  -- How long it took until that buffer was copied
  duration_ns LONG,
  -- The machine
  machine_id LONG,
  -- Always 0
  trace_id LONG
) AS
SELECT * FROM _time_to_clone!('traced_clone_started_timestamp_ns');

-- The same, counted from the trigger
CREATE PERFETTO VIEW traced_trigger_clone_flush_latency AS
SELECT * FROM _time_to_clone!('traced_clone_trigger_timestamp_ns');
