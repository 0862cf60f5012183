-- The GPU's clock.

-- Each span of one frequency
CREATE PERFETTO TABLE android_gpu_frequency(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The GPU
  gpu_id LONG,
  -- The frequency as the driver reports it, usually in kHz
  gpu_freq LONG,
  -- That of the span before
  prev_gpu_freq LONG,
  -- That of the span after
  next_gpu_freq LONG
) AS
SELECT s.ts, s.dur, k.gpu_id, CAST(s.value AS INT) AS gpu_freq,
  CAST(s.value - s.delta_value AS INT) AS prev_gpu_freq, CAST(s.next_value AS INT) AS next_gpu_freq
FROM gpu_counter_track k
CROSS JOIN _counter_span s ON s.track_id = k.id
WHERE k.name = 'gpufreq';
