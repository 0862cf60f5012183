-- How busy each thread was on each CPU.

-- The work of each thread on each CPU
CREATE PERFETTO TABLE cpu_cycles_per_thread_per_cpu(
  -- The thread
  utid JOINID(thread.id),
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
SELECT utid, ucpu, cpu, _runtime_columns!(r) FROM _run_at_frequency r GROUP BY utid, ucpu;

-- The same within a span
CREATE PERFETTO FUNCTION cpu_cycles_per_thread_per_cpu_in_interval(
  -- The span's start
  ts TIMESTAMP,
  -- Its length
  dur DURATION
) RETURNS TABLE(
  -- The thread
  utid JOINID(thread.id),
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
SELECT utid, ucpu, cpu, _runtime_columns!(r)
FROM _runs_within($ts, $dur) r
GROUP BY utid, ucpu;
