-- The counters that were read with each call stack.

-- In perf.data a sample says how far its event has counted since the one before.
CREATE PERFETTO TABLE _sampled_count AS
SELECT s.id AS sample_id, e.name,
  CAST(sum(s.sonde_weight) OVER (PARTITION BY s.perf_session_id, s.cpu ORDER BY s.id) AS DOUBLE) AS value
FROM perf_sample s
JOIN sonde_perf_event e ON e.id = s.perf_session_id
WHERE extract_metadata('trace_type') = 'perf';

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
  -- The reading; null in perf.data, whose readings are not in counter
  counter_id JOINID(counter.id),
  -- The counter; null in perf.data
  track_id JOINID(track.id),
  -- Its total on that CPU so far
  counter_value DOUBLE
) AS
SELECT s.id AS sample_id, s.ts, s.utid, s.cpu, s.cpu_mode, s.callsite_id, s.unwind_error,
  s.perf_session_id, c.id AS counter_id, c.track_id, c.value AS counter_value
FROM perf_sample s
CROSS JOIN _sample_counter link ON link.sample_id = s.id
CROSS JOIN counter c ON c.id = link.counter_id
UNION ALL
SELECT s.id, s.ts, s.utid, s.cpu, s.cpu_mode, s.callsite_id, s.unwind_error, s.perf_session_id,
  NULL, NULL, own.value
FROM perf_sample s
CROSS JOIN _sampled_count own ON own.sample_id = s.id;

-- One counter's value at one sample; null if it was not read
CREATE PERFETTO FUNCTION linux_perf_counter_for_sample(
  -- A row of perf_sample
  sample_id LONG,
  -- Such as instructions
  counter_name STRING
) RETURNS DOUBLE AS
SELECT c.value
FROM _sample_counter link
CROSS JOIN counter c ON c.id = link.counter_id
CROSS JOIN track k ON k.id = c.track_id
WHERE link.sample_id = $sample_id AND k.name = $counter_name
UNION ALL
SELECT value FROM _sampled_count WHERE sample_id = $sample_id AND name = $counter_name
LIMIT 1;
