-- What threads spent their time on.

-- Each thread's time in each state. An unfinished state counts as -1.
CREATE PERFETTO TABLE sched_time_in_state_for_thread(
  -- The thread
  utid JOINID(thread.id),
  -- Its time in all states
  total_runtime LONG,
  -- Running, R, R+, S, D and so on
  state STRING,
  -- Its time in this one
  time_in_state LONG,
  -- That as a whole percentage
  percentage_in_state LONG
) AS
SELECT *, 100 * time_in_state / total_runtime AS percentage_in_state
FROM (
  SELECT utid, sum(spent) OVER (PARTITION BY utid) AS total_runtime, state, spent AS time_in_state
  FROM (SELECT utid, state, sum(dur) AS spent FROM thread_state GROUP BY utid, state));

-- The percentages side by side; null for a state that the thread was never in
CREATE PERFETTO TABLE sched_percentage_of_time_in_state(
  -- The thread
  utid JOINID(thread.id),
  -- On a CPU
  running LONG,
  -- R
  runnable LONG,
  -- R+
  runnable_preempted LONG,
  -- S
  sleeping LONG,
  -- D
  uninterruptible_sleep LONG,
  -- The kernel's other single states
  other LONG
) AS
SELECT utid, sum(percentage_in_state) FILTER (WHERE state = 'Running') AS running,
  sum(percentage_in_state) FILTER (WHERE state = 'R') AS runnable,
  sum(percentage_in_state) FILTER (WHERE state = 'R+') AS runnable_preempted,
  sum(percentage_in_state) FILTER (WHERE state = 'S') AS sleeping,
  sum(percentage_in_state) FILTER (WHERE state = 'D') AS uninterruptible_sleep,
  100 * sum(time_in_state) FILTER (WHERE state GLOB '[^RSD]') / total_runtime AS other
FROM sched_time_in_state_for_thread
GROUP BY utid;

-- One thread's time within a span, by state and CPU, longest first
CREATE PERFETTO FUNCTION sched_time_in_state_and_cpu_for_thread_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION,
  -- The thread
  utid JOINID(thread.id)
) RETURNS TABLE(
  -- Running, R, R+, S, D and so on
  state STRING,
  -- 1 if it was blocked on I/O
  io_wait BOOL,
  -- The CPU, while Running
  cpu LONG,
  -- Kernel function that it was blocked in
  blocked_function STRING,
  -- The time
  dur DURATION
) AS
SELECT t.state, t.io_wait, t.cpu, t.blocked_function, sum(_overlap_dur!(span, t)) AS dur
FROM (SELECT $ts AS ts, $dur AS dur) span
CROSS JOIN thread_state t ON t.utid = $utid AND _overlaps!(span, t) AND t.dur > 0
GROUP BY t.state, t.io_wait, t.cpu, t.blocked_function
ORDER BY 5 DESC;

-- The same by state alone
CREATE PERFETTO FUNCTION sched_time_in_state_for_thread_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION,
  -- The thread
  utid JOINID(thread.id)
) RETURNS TABLE(
  -- Running, R, R+, S, D and so on
  state STRING,
  -- 1 if it was blocked on I/O
  io_wait BOOL,
  -- Kernel function that it was blocked in
  blocked_function STRING,
  -- The time
  dur DURATION
) AS
SELECT state, io_wait, blocked_function, sum(dur) AS dur
FROM sched_time_in_state_and_cpu_for_thread_in_interval($ts, $dur, $utid)
GROUP BY state, io_wait, blocked_function
ORDER BY 4 DESC;

-- One CPU's time within a span, by the state that its threads were left in
CREATE PERFETTO FUNCTION sched_time_in_state_for_cpu_in_interval(
  -- The CPU's number
  cpu LONG,
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The state
  end_state STRING,
  -- The time
  dur LONG
) AS
SELECT s.end_state, sum(_overlap_dur!(span, s)) AS dur
FROM (SELECT $ts AS ts, $dur AS dur) span
CROSS JOIN sched s ON s.cpu = $cpu AND _overlaps!(span, s)
GROUP BY s.end_state;
