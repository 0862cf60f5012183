-- The clocks that devfreq governs.

-- Each span of one frequency of the DSU, which holds the cache that Arm's cores share
CREATE PERFETTO TABLE linux_devfreq_dsu_counter(
  -- The counter's sample
  id JOINID(counter.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- As the driver reports it, usually in kHz
  dsu_freq LONG
) AS
SELECT s.counter_id AS id, s.ts, s.dur, CAST(s.value AS INTEGER) AS dsu_freq
FROM counter_track k
CROSS JOIN _counter_span s ON s.track_id = k.id
WHERE k.type = 'linux_device_frequency' AND k.name REGEXP '(devfreq_dsu|dsufreq)$';
