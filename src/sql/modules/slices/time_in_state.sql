-- What threads spent their slices on.

CREATE PERFETTO VIEW _finished_thread_slice AS
SELECT s.id, s.ts, s.dur, k.utid
FROM slice s
CROSS JOIN thread_track k ON k.id = s.track_id
WHERE s.dur > 0 AND k.utid > 0;

-- The time of each finished slice on a thread, by state
CREATE PERFETTO TABLE thread_slice_time_in_state(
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
  -- Running, R, R+, S, D and so on
  state STRING,
  -- 1 if it was blocked on I/O
  io_wait BOOL,
  -- Kernel function that it was blocked in
  blocked_function STRING,
  -- The time
  dur DURATION
) AS
SELECT s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name, c.state, c.io_wait,
  c.blocked_function, c.dur
FROM (
  SELECT part.id_0, t.state, t.io_wait, t.blocked_function, sum(part.dur) AS dur
  FROM _interval_intersect!(
    (_finished_thread_slice, (SELECT * FROM thread_state WHERE dur > 0)), (utid)) part
  CROSS JOIN thread_state t ON t.id = part.id_1
  GROUP BY 1, 2, 3, 4) c
CROSS JOIN thread_slice s ON s.id = c.id_0;
