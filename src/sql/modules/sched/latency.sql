-- How long threads waited for a CPU.

-- Each time that a thread ran, with the wait before it
CREATE PERFETTO TABLE sched_latency_for_running_interval(
  -- The state Running
  thread_state_id JOINID(thread_state.id),
  -- The same as a row of sched
  sched_id JOINID(sched.id),
  -- The thread
  utid JOINID(thread.id),
  -- The runnable state before it
  runnable_latency_id JOINID(thread_state.id),
  -- That state's length
  latency_dur LONG
) AS
SELECT run.id AS thread_state_id, s.id AS sched_id, run.utid, wait.id AS runnable_latency_id,
  wait.dur AS latency_dur
FROM _run_after_wait r
CROSS JOIN thread_state run ON run.id = r.running_id
CROSS JOIN thread_state wait ON wait.id = r.runnable_id
CROSS JOIN sched s ON s.ts = run.ts AND +s.utid = run.utid AND +s.dur = run.dur;
