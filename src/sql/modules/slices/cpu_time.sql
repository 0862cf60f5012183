-- The time that slices spent on a CPU.

-- Each finished slice on a thread that ran at all
CREATE PERFETTO TABLE thread_slice_cpu_time(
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
  -- Time on a CPU
  cpu_time LONG
) AS
SELECT s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name, c.cpu_time
FROM (
  SELECT id_0, sum(dur) AS cpu_time
  FROM _interval_intersect!((_finished_thread_slice, (SELECT * FROM sched WHERE dur > 0)), (utid))
  GROUP BY 1) c
CROSS JOIN thread_slice s ON s.id = c.id_0;

-- The same as cpu_cycles_per_thread_slice
CREATE PERFETTO VIEW thread_slice_cpu_cycles AS
SELECT * FROM cpu_cycles_per_thread_slice;
