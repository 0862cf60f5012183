-- The time that CPUs spent in each idle state, from polls of the kernel's totals.

CREATE PERFETTO TABLE _idle_gain AS
SELECT * FROM (
  SELECT c.ts, k.machine_id, extract_arg(k.dimension_arg_set_id, 'state') AS state,
    extract_arg(k.dimension_arg_set_id, 'cpu') AS cpu, c.value - lag(c.value) OVER in_time AS idle_us,
    (c.ts - lag(c.ts) OVER in_time) / 1000 AS period_us
  FROM counter_track k
  CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.type = 'cpu_idle_state'
  WINDOW in_time AS (PARTITION BY k.id ORDER BY c.ts))
WHERE period_us > 0;

-- Each CPU and state, since the poll before
CREATE PERFETTO TABLE linux_per_cpu_idle_time_in_state_counters(
  -- The poll that ends the period
  ts TIMESTAMP,
  -- The machine
  machine_id JOINID(machine.id),
  -- The kernel's name for the state, or C0 for the time in none of them
  state STRING,
  -- The CPU
  cpu LONG,
  -- The state's share of the period, from 0 to 100
  idle_percentage DOUBLE,
  -- Microseconds in the state. The kernel adds them when the CPU wakes, so they can exceed the
  -- period.
  total_residency DOUBLE,
  -- The period, in microseconds
  time_slice LONG
) AS
SELECT ts, machine_id, state, cpu, min(100.0, 100 * idle_us / period_us) AS idle_percentage,
  idle_us AS total_residency, period_us AS time_slice
FROM (
  SELECT * FROM _idle_gain
  UNION ALL
  SELECT ts, machine_id, 'C0', cpu, max(0.0, max(period_us) - sum(idle_us)), max(period_us)
  FROM _idle_gain
  GROUP BY ts, machine_id, cpu);

-- The sum of those over the CPUs that have the state
CREATE PERFETTO TABLE linux_cpu_idle_time_in_state_counters(
  -- The poll that ends the period
  ts TIMESTAMP,
  -- The machine
  machine_id JOINID(machine.id),
  -- The state
  state STRING,
  -- Its share of the period, from 0 to 100
  idle_percentage DOUBLE,
  -- Microseconds in it
  total_residency DOUBLE,
  -- The period times the number of those CPUs, in microseconds
  time_slice LONG
) AS
SELECT ts, machine_id, state,
  min(100.0, 100 * sum(total_residency) / sum(time_slice)) AS idle_percentage,
  sum(total_residency) AS total_residency, sum(time_slice) AS time_slice
FROM linux_per_cpu_idle_time_in_state_counters
GROUP BY ts, machine_id, state;
