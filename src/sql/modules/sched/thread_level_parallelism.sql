-- How many threads wanted to run at once.

-- The number of CPUs at work, whenever it may have changed
CREATE PERFETTO TABLE sched_active_cpu_count(
  -- When
  ts TIMESTAMP,
  -- How many from then on
  active_cpu_count LONG
) AS
SELECT ts, value AS active_cpu_count
FROM intervals_overlap_count!(_busy_sched, ts, dur);

-- The same for threads in state R
CREATE PERFETTO TABLE sched_runnable_thread_count(
  -- When
  ts TIMESTAMP,
  -- How many from then on
  runnable_thread_count LONG
) AS
SELECT ts, value AS runnable_thread_count
FROM intervals_overlap_count!((SELECT * FROM thread_state WHERE state = 'R'), ts, dur);

-- The same for threads in state D
CREATE PERFETTO TABLE sched_uninterruptible_sleep_thread_count(
  -- When
  ts TIMESTAMP,
  -- How many from then on
  uninterruptible_sleep_thread_count LONG
) AS
SELECT ts, value AS uninterruptible_sleep_thread_count
FROM intervals_overlap_count!((SELECT * FROM thread_state WHERE state = 'D'), ts, dur);
