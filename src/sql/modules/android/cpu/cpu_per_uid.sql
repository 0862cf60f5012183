-- The CPU time of each app, from the data source android.cpu_per_uid.

-- Each Unix user on each cluster of cores. Isolated processes count together, as user 90000.
CREATE PERFETTO TABLE android_cpu_per_uid_track(
  -- The counter
  id ID(track.id),
  -- The user
  uid LONG,
  -- The cluster, from 0, which usually has the slowest cores
  cluster LONG,
  -- Milliseconds from its first sample to its last
  total_cpu_millis LONG,
  -- One of the user's packages; null for the system's users
  package_name STRING
) AS
SELECT *,
  (SELECT min(p.package_name) FROM package_list p WHERE p.uid = k.uid % 100000 AND p.uid >= 10000)
    AS package_name
FROM (
  SELECT id, extract_arg(dimension_arg_set_id, 'uid') AS uid,
    CAST(regexp_extract(name, 'CL(\d+)$') AS INT) AS cluster,
    (SELECT CAST(max(value) - min(value) AS INT) FROM counter WHERE track_id = t.id)
      AS total_cpu_millis
  FROM counter_track t
  WHERE type = 'android_cpu_per_uid') k;

-- Each sample of those. There is none while a user does not run on that cluster.
CREATE PERFETTO TABLE android_cpu_per_uid_counter(
  -- Its row of counter
  id ID(counter.id),
  -- When
  ts TIMESTAMP,
  -- Until the next sample, or the end of the recording
  dur DURATION,
  -- Its row of android_cpu_per_uid_track
  track_id JOINID(track.id),
  -- Milliseconds of CPU time until the next sample; null for the last
  diff_ms LONG,
  -- The same as a share of dur, where 1 is one busy core
  cpu_ratio DOUBLE
) AS
SELECT *, diff_ms * 1e6 / dur AS cpu_ratio
FROM (
  SELECT c.id, c.ts, lead(c.ts, 1, trace_end()) OVER in_time - c.ts AS dur, c.track_id,
    CAST(lead(c.value) OVER in_time - c.value AS INT) AS diff_ms
  FROM android_cpu_per_uid_track k
  CROSS JOIN counter c ON c.track_id = k.id
  WINDOW in_time AS (PARTITION BY c.track_id ORDER BY c.ts));
