-- The counters that Perfetto's sampler read with each call stack.

-- A row for each sample and counter
CREATE PERFETTO VIEW linux_perf_sample_with_counters(
  -- The sample
  sample_id JOINID(perf_sample.id),
  -- When
  ts TIMESTAMP,
  -- The thread
  utid JOINID(thread.id),
  -- The CPU
  cpu LONG,
  -- user, kernel and so on
  cpu_mode STRING,
  -- The innermost frame of its stack
  callsite_id JOINID(stack_profile_callsite.id),
  -- Why the stack is incomplete
  unwind_error STRING,
  -- Its row of sonde_perf_event
  perf_session_id LONG,
  -- The reading
  counter_id JOINID(counter.id),
  -- The counter
  track_id JOINID(track.id),
  -- Its total on that CPU so far
  counter_value DOUBLE
) AS
SELECT s.id AS sample_id, s.ts, s.utid, s.cpu, s.cpu_mode, s.callsite_id, s.unwind_error,
  s.perf_session_id, c.id AS counter_id, c.track_id, c.value AS counter_value
FROM perf_sample s
CROSS JOIN _sample_counter link ON link.sample_id = s.id
CROSS JOIN counter c ON c.id = link.counter_id;

-- One counter's value at one sample; null if it was not read
CREATE PERFETTO FUNCTION linux_perf_counter_for_sample(
  -- A row of perf_sample
  sample_id LONG,
  -- Such as instructions
  counter_name STRING
) RETURNS DOUBLE AS
SELECT s.counter_value
FROM linux_perf_sample_with_counters s
CROSS JOIN track k ON k.id = s.track_id
WHERE s.sample_id = $sample_id AND k.name = $counter_name
LIMIT 1;
