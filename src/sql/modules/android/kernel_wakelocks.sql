-- What kept the kernel from suspending, from the data source android.kernel_wakelocks.

CREATE PERFETTO TABLE _wakelock_total AS
SELECT c.track_id, c.ts, c.value
FROM counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.type = 'android_kernel_wakelock';

-- A poll leaves out the wakelocks that gained nothing, so a gain dates from the poll before it.
CREATE PERFETTO TABLE _wakelock_gain AS
SELECT track_id, ts, lead(ts) OVER in_time - ts AS dur, lead(value) OVER in_time - value AS gain
FROM (
  SELECT track_id, ts, value FROM _wakelock_total
  UNION
  SELECT track_id, (SELECT p.ts FROM _wakelock_total p WHERE p.ts < t.ts ORDER BY p.ts DESC LIMIT 1),
    previous
  FROM (SELECT *, lag(value) OVER (PARTITION BY track_id ORDER BY ts) AS previous
        FROM _wakelock_total) t
  WHERE previous NOTNULL)
WINDOW in_time AS (PARTITION BY track_id ORDER BY ts);

-- Each span between two polls of a wakelock. Those in which it was not held are joined.
CREATE PERFETTO TABLE android_kernel_wakelocks(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The part of it that the device was awake
  awake_dur DURATION,
  -- The wakelock
  name STRING,
  -- kernel, native or unknown
  type STRING,
  -- How long it was held
  held_dur DURATION,
  -- held_dur over awake_dur
  held_ratio DOUBLE
) AS
SELECT *, 1.0 * held_dur / awake_dur AS held_ratio
FROM (
  SELECT s.ts, s.dur,
    s.dur - (SELECT ifnull(sum(_overlap_dur!(s, z)), 0) FROM sonde_suspend z WHERE _overlaps!(s, z))
      AS awake_dur,
    k.name,
    CASE extract_arg(k.dimension_arg_set_id, 'sonde_wakelock_type')
      WHEN 1 THEN 'kernel' WHEN 2 THEN 'native' ELSE 'unknown' END AS type,
    CAST(s.gain AS INT) AS held_dur
  FROM _wakelock_gain s
  CROSS JOIN counter_track k ON k.id = s.track_id
  WHERE s.dur > 0);
