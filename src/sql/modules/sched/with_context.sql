-- The rows of sched with their thread and process.

-- Each time that a thread ran
CREATE PERFETTO VIEW sched_with_thread_process(
  -- Its row of sched
  id ID(sched.id),
  -- Start
  ts TIMESTAMP,
  -- -1 if unfinished
  dur DURATION,
  -- The thread
  utid JOINID(thread.id),
  -- The process
  upid JOINID(process.id),
  -- The thread's name
  thread_name STRING,
  -- The process's name
  process_name STRING,
  -- The CPU's number
  cpu LONG,
  -- Its state afterwards
  end_state STRING,
  -- Kernel priority; lower runs first
  priority LONG
) AS
SELECT s.id, s.ts, s.dur, s.utid, t.upid, t.name AS thread_name, p.name AS process_name, s.cpu,
  s.end_state, s.priority
FROM sched s
JOIN thread t ON t.id = s.utid
LEFT JOIN process p ON p.id = t.upid;
