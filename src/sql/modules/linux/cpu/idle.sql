-- The idle states of each CPU over time.

-- Each span of one state. The kernel writes the end of idling as an unsigned -1.
CREATE PERFETTO TABLE cpu_idle_counters(
  -- Its row of counter
  id LONG,
  -- Its track
  track_id JOINID(track.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- -1 while active; from 0 up, ever deeper sleep
  idle LONG,
  -- The CPU's number
  cpu LONG
) AS
SELECT s.counter_id AS id, s.track_id, s.ts, s.dur,
  ifnull(nullif(CAST(s.value AS INT), 0xffffffff), -1) AS idle, k.cpu
FROM cpu_counter_track k
CROSS JOIN _counter_span s ON s.track_id = k.id
WHERE k.name = 'cpuidle';
