-- How busy each process was.

-- One process's utilization in each period in which it ran
CREATE PERFETTO FUNCTION cpu_process_utilization_per_period(
  -- A period's length, in nanoseconds; periods start at its multiples
  interval LONG,
  -- The process
  upid JOINID(process.id)
) RETURNS TABLE(
  -- The period's start
  ts TIMESTAMP,
  -- Share of all CPUs' time, from 0 to 1
  utilization DOUBLE,
  -- The same in CPUs
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM _utilization_by_period!(
  (SELECT * FROM _busy_sched WHERE utid IN (SELECT id FROM thread WHERE upid = $upid)), $interval);

-- The same for each second
CREATE PERFETTO FUNCTION cpu_process_utilization_per_second(
  -- The process
  upid JOINID(process.id)
) RETURNS TABLE(
  -- The period's start
  ts TIMESTAMP,
  -- Share of all CPUs' time, from 0 to 1
  utilization DOUBLE,
  -- The same in CPUs
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM cpu_process_utilization_per_period(1000000000, $upid);

-- Each process's utilization within a span
CREATE PERFETTO FUNCTION cpu_process_utilization_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- Time on a CPU, without time in suspend
  awake_dur LONG,
  -- That as a percentage of all CPUs' time
  awake_utilization DOUBLE,
  -- That as a percentage of one CPU's time
  awake_unnormalized_utilization DOUBLE
) AS
SELECT p.upid, p.name AS process_name, _awake_share_columns!($ts, $dur, 6)
FROM cpu_cycles_per_process_in_interval($ts, $dur) c
CROSS JOIN process p ON p.id = c.upid;

-- The work of each process
CREATE PERFETTO TABLE cpu_cycles_per_process(
  -- The process
  upid JOINID(process.id),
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
SELECT t.upid, _runtime_columns!(r)
FROM _run_at_frequency r
CROSS JOIN thread t ON t.id = r.utid
WHERE t.upid NOTNULL
GROUP BY t.upid;

-- The same within a span
CREATE PERFETTO FUNCTION cpu_cycles_per_process_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The process; null for threads whose process is not known
  upid JOINID(process.id),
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
SELECT t.upid, _awake_runtime_columns!(r)
FROM _runs_within($ts, $dur) r
CROSS JOIN thread t ON t.id = r.utid
GROUP BY t.upid;
