-- The kinds of core, as the device declared them. sonde_core also infers them from the frequencies
-- in the trace.

-- Each CPU
CREATE PERFETTO VIEW android_cpu_cluster_mapping(
  -- The same as cpu
  ucpu LONG,
  -- Its number
  cpu LONG,
  -- little for the slowest cluster, big for the fastest, and medium between them; null unless
  -- the trace describes two to four clusters
  cluster_type STRING
) AS
SELECT ucpu, cpu,
  CASE WHEN fastest NOT BETWEEN 1 AND 3 THEN NULL WHEN cluster_id = 0 THEN 'little'
    WHEN cluster_id = fastest THEN 'big' ELSE 'medium' END AS cluster_type
FROM (SELECT max(cluster_id) AS fastest FROM cpu)
CROSS JOIN cpu;
