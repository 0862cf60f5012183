-- How much each CPU idled.

-- Totals for each CPU and idle state
CREATE PERFETTO TABLE cpu_idle_stats(
  -- The CPU's number
  cpu LONG,
  -- The idle state, counted from 1
  state LONG,
  -- How often it was entered
  count LONG,
  -- Time in it
  dur DURATION,
  -- Mean time in it
  avg_dur DURATION,
  -- Its share of the time for which the CPU's state is known
  idle_percent DOUBLE
) AS
SELECT * FROM (
  SELECT cpu, idle + 1 AS state, count(*) AS count, sum(dur) AS dur, sum(dur) / count(*) AS avg_dur,
    100.0 * sum(dur) / sum(sum(dur)) OVER (PARTITION BY cpu) AS idle_percent
  FROM cpu_idle_counters
  GROUP BY cpu, idle)
WHERE state > 0;
