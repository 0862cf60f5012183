-- Samples of call stacks, from any profiler.

-- Each sample that has a stack, without those of waiting
CREATE PERFETTO VIEW cpu_profiling_samples(
  -- Its row of perf_sample
  id LONG,
  -- When
  ts TIMESTAMP,
  -- The thread
  utid JOINID(thread.id),
  -- The thread's id on the system
  tid LONG,
  -- The thread's name
  thread_name STRING,
  -- The CPU's row of cpu
  ucpu LONG,
  -- The CPU's number
  cpu LONG,
  -- The innermost frame of its stack
  callsite_id LONG,
  -- Always linux.perf
  source STRING
) AS
SELECT s.id, s.ts, s.utid, t.tid, t.name AS thread_name, s.cpu AS ucpu, s.cpu, s.callsite_id,
  'linux.perf' AS source
FROM perf_sample s
JOIN thread t ON t.id = s.utid
WHERE s.callsite_id NOTNULL
  AND s.perf_session_id NOT IN (SELECT id FROM sonde_perf_event WHERE kind = 'off_cpu');
