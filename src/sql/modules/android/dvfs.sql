-- The clocks of a Pixel's CPU clusters, memory and buses, from the kernel's clock_set_rate.

-- Each sample of one of those clocks
CREATE PERFETTO TABLE android_dvfs_counters(
  -- The counter
  name STRING,
  -- When
  ts TIMESTAMP,
  -- The frequency
  value DOUBLE,
  -- Until its next sample, or the end of the recording
  dur DURATION
) AS
SELECT k.name, c.ts, c.value,
  lead(c.ts, 1, trace_end()) OVER (PARTITION BY k.id ORDER BY c.ts, c.id) - c.ts AS dur
FROM counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name REGEXP '^(domain@[0-2]|170000(10.devfreq_mif|20.devfreq_int|90.devfreq_dsu|a0.devfreq_bci)'
  || '|(dsu|bus)_throughput|cpu[0-8]dsu|gs_memlat_devfreq:devfreq_mif_cpu[0-8]_memlat@17000010)'
  || ' Frequency$'
ORDER BY c.ts, c.id;

-- Each clock over the whole recording
CREATE PERFETTO TABLE android_dvfs_counter_stats(
  -- The counter
  name STRING,
  -- Its highest frequency
  max DOUBLE,
  -- Its lowest
  min DOUBLE,
  -- Time from its first sample to its last that has a length
  dur DURATION,
  -- Its mean, weighted by time
  wgt_avg DOUBLE
) AS
SELECT name, max(value) AS max, min(value) AS min, max(ts) - min(ts) AS dur,
  sum(value * dur) / sum(dur) AS wgt_avg
FROM android_dvfs_counters
WHERE dur > 0
GROUP BY name;

-- The time that each clock spent at each frequency
CREATE PERFETTO VIEW android_dvfs_counter_residency(
  -- The counter
  name STRING,
  -- The frequency
  value DOUBLE,
  -- The time
  dur DURATION,
  -- Its share of that clock's time, from 0 to 100
  pct DOUBLE
) AS
SELECT name, value, sum(dur) AS dur, 100.0 * sum(dur) / sum(sum(dur)) OVER (PARTITION BY name) AS pct
FROM android_dvfs_counters
WHERE dur > 0
GROUP BY name, value;
