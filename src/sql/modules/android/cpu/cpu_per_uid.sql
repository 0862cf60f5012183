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
  (SELECT p.package_name FROM package_list p WHERE p.uid = k.uid % 100000 AND p.uid >= 10000
   ORDER BY p.id) AS package_name
FROM (
  SELECT id, extract_arg(dimension_arg_set_id, 'uid') AS uid,
    CAST(regexp_extract(name, 'CL(\d+)$') AS INT) AS cluster,
    (SELECT CAST(max(value) - min(value) AS INT) FROM counter WHERE track_id = t.id)
      AS total_cpu_millis
  FROM counter_track t
  WHERE type = 'android_cpu_per_uid') k;

-- Each span between two polls of those. The ones in which a user did not run are joined.
CREATE PERFETTO TABLE android_cpu_per_uid_counter(
  -- Its row of counter
  id ID(counter.id),
  -- When
  ts TIMESTAMP,
  -- Until the next sample
  dur DURATION,
  -- Its row of android_cpu_per_uid_track
  track_id JOINID(track.id),
  -- Milliseconds of CPU time until the next sample
  diff_ms LONG,
  -- The same as a share of dur, where 1 is one busy core
  cpu_ratio DOUBLE
) AS
SELECT s.counter_id AS id, s.ts, s.dur, s.track_id, CAST(s.next_value - s.value AS INT) AS diff_ms,
  (s.next_value - s.value) * 1e6 / s.dur AS cpu_ratio
FROM android_cpu_per_uid_track k
CROSS JOIN _counter_span s ON s.track_id = k.id
WHERE s.next_value NOTNULL;
