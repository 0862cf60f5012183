-- How busy each thread was.

-- One thread's utilization in each period in which it ran
CREATE PERFETTO FUNCTION cpu_thread_utilization_per_period(
  -- A period's length, in nanoseconds; periods start at its multiples
  interval LONG,
  -- The thread
  utid JOINID(thread.id)
) RETURNS TABLE(
  -- The period's start
  ts TIMESTAMP,
  -- Share of all CPUs' time, from 0 to 1
  utilization DOUBLE,
  -- The same in CPUs
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM _utilization_by_period!((SELECT * FROM sched WHERE utid = $utid), $interval);

-- The same for each second
CREATE PERFETTO FUNCTION cpu_thread_utilization_per_second(
  -- The thread
  utid JOINID(thread.id)
) RETURNS TABLE(
  -- The period's start
  ts TIMESTAMP,
  -- Share of all CPUs' time, from 0 to 1
  utilization DOUBLE,
  -- The same in CPUs
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM cpu_thread_utilization_per_period(1000000000, $utid);

-- Each thread's utilization within a span
CREATE PERFETTO FUNCTION cpu_thread_utilization_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The process
  upid JOINID(process.id),
  -- The thread
  utid JOINID(thread.id),
  -- The thread's name
  thread_name STRING,
  -- Time on a CPU, without time in suspend
  awake_dur LONG,
  -- That as a percentage of all CPUs' time
  awake_utilization DOUBLE,
  -- That as a percentage of one CPU's time
  awake_unnormalized_utilization DOUBLE
) AS
SELECT t.upid, t.utid, t.name AS thread_name, _awake_share_columns!($ts, $dur, 6)
FROM cpu_cycles_per_thread_in_interval($ts, $dur) c
CROSS JOIN thread t ON t.id = c.utid;

-- The work of each thread
CREATE PERFETTO TABLE cpu_cycles_per_thread(
  -- The thread
  utid JOINID(thread.id),
  -- Thousandths of cycles, from the frequency and the time; null if no frequency is known
  millicycles LONG,
  -- Millions of cycles
  megacycles LONG,
  -- Time on a CPU
  runtime DURATION,
  -- Lowest frequency, in kHz
  min_freq LONG,
  -- Highest frequency
  max_freq LONG,
  -- Mean frequency
  avg_freq LONG
) AS
SELECT utid, _runtime_columns!(r) FROM _run_at_frequency r GROUP BY utid;

-- The same within a span
CREATE PERFETTO FUNCTION cpu_cycles_per_thread_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The thread
  utid JOINID(thread.id),
  -- Thousandths of cycles, from the frequency and the time; null if no frequency is known
  millicycles LONG,
  -- Millions of cycles
  megacycles LONG,
  -- Time on a CPU
  runtime DURATION,
  -- runtime without time in suspend
  awake_runtime DURATION,
  -- Lowest frequency, in kHz
  min_freq LONG,
  -- Highest frequency
  max_freq LONG,
  -- Mean frequency
  avg_freq LONG
) AS
SELECT utid, _awake_runtime_columns!(r) FROM _runs_within($ts, $dur) r GROUP BY utid;
