-- What kept the kernel from suspending, from the data source android.kernel_wakelocks.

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
  -- How long it was held; null after its last change
  held_dur DURATION,
  -- held_dur over awake_dur, kept between 0 and 1
  held_ratio DOUBLE
) AS
SELECT *, min(max(1.0 * held_dur / awake_dur, 0.0), 1.0) AS held_ratio
FROM (
  SELECT s.ts, s.dur,
    s.dur - (SELECT ifnull(sum(_overlap_dur!(s, z)), 0) FROM sonde_suspend z WHERE _overlaps!(s, z))
      AS awake_dur,
    k.name, extract_arg(k.dimension_arg_set_id, 'wakelock_type') AS type,
    CAST(s.next_value - s.value AS INT) AS held_dur
  FROM counter_track k
  CROSS JOIN _counter_span s ON s.track_id = k.id
  WHERE k.type = 'android_kernel_wakelock' AND s.dur > 0);
