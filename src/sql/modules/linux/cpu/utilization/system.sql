-- How busy the whole machine was. The idle thread does not count.

-- Utilization in each period in which something ran
CREATE PERFETTO FUNCTION cpu_utilization_per_period(
  -- A period's length, in nanoseconds; periods start at its multiples
  interval LONG
) RETURNS TABLE(
  -- The period's start
  ts TIMESTAMP,
  -- Share of all CPUs' time, from 0 to 1
  utilization DOUBLE,
  -- The same in CPUs
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM _utilization_by_period!(_busy_sched, $interval);

-- The same for each second
CREATE PERFETTO TABLE cpu_utilization_per_second(
  -- The period's start
  ts TIMESTAMP,
  -- Share of all CPUs' time, from 0 to 1
  utilization DOUBLE,
  -- The same in CPUs
  unnormalized_utilization DOUBLE
) AS
SELECT * FROM cpu_utilization_per_period(1000000000);

-- Utilization within a span
CREATE PERFETTO FUNCTION cpu_utilization_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- Time on a CPU, without time in suspend
  awake_dur LONG,
  -- That as a percentage of all CPUs' time
  awake_utilization DOUBLE,
  -- That as a percentage of one CPU's time
  awake_unnormalized_utilization DOUBLE
) AS
SELECT _awake_share_columns!($ts, $dur, 2) FROM cpu_cycles_in_interval($ts, $dur);

-- The work of the whole recording, in one row
CREATE PERFETTO TABLE cpu_cycles(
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
SELECT _runtime_columns!(r) FROM _run_at_frequency r;

-- The same within a span
CREATE PERFETTO FUNCTION cpu_cycles_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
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
SELECT _awake_runtime_columns!(r) FROM _runs_within($ts, $dur) r;

-- The work of each CPU
CREATE PERFETTO TABLE cpu_cycles_per_cpu(
  -- The CPU's row of cpu
  ucpu JOINID(cpu.id),
  -- The CPU's number
  cpu LONG,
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
SELECT ucpu, cpu, _runtime_columns!(r) FROM _run_at_frequency r GROUP BY ucpu;

-- The same within a span
CREATE PERFETTO FUNCTION cpu_cycles_per_cpu_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The CPU's row of cpu
  ucpu JOINID(cpu.id),
  -- The CPU's number
  cpu LONG,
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
SELECT ucpu, cpu, _runtime_columns!(r) FROM _runs_within($ts, $dur) r GROUP BY ucpu;
