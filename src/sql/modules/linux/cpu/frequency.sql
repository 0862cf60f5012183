-- The speed of each CPU over time.

-- Each span of one frequency
CREATE PERFETTO TABLE cpu_frequency_counters(
  -- Its row of counter
  id LONG,
  -- Its track
  track_id JOINID(track.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The frequency, in kHz
  freq LONG,
  -- The CPU's row of cpu
  ucpu LONG,
  -- The CPU's number
  cpu LONG
) AS
SELECT s.counter_id AS id, s.track_id, s.ts, s.dur, CAST(s.value AS INT) AS freq, c.ucpu, k.cpu
FROM cpu_counter_track k
LEFT JOIN cpu c ON c.cpu = k.cpu AND c.machine_id = k.machine_id
CROSS JOIN _counter_span s ON s.track_id = k.id
WHERE k.name = 'cpufreq';
