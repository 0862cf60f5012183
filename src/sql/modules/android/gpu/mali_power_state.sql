-- The power of a Pixel phone's Mali GPU.

-- Each span of one state
CREATE PERFETTO TABLE android_mali_gpu_power_state(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The driver's number for the state
  power_state LONG
) AS
SELECT ts, dur, CAST(value AS INT) AS power_state
FROM counter_leading_intervals!((
  SELECT * FROM counter
  WHERE track_id IN (SELECT id FROM track WHERE name = 'mali_gpu_power_state')));
