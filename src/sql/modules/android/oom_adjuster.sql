-- How important Android thought each process was.

-- A rough name for an oom_score_adj
CREATE PERFETTO FUNCTION android_oom_adj_score_to_bucket_name(
  -- The score
  oom_score LONG
) RETURNS STRING AS
SELECT column2
FROM (VALUES (-1e99, 'system'), (0, 'foreground'), (100, 'bfgs'), (200, 'foreground_service'),
  (201, 'job'), (250, 'background'), (900, 'cached'))
WHERE column1 <= $oom_score
ORDER BY column1 DESC
LIMIT 1;

-- The name of the level of Android's ProcessList that an oom_score_adj belongs to
CREATE PERFETTO FUNCTION android_oom_adj_score_to_detailed_bucket_name(
  -- The score
  value LONG,
  -- The process's app id, which tells apps from native processes where the score is at no level
  android_appid LONG
) RETURNS STRING AS
SELECT coalesce(
  (SELECT column2
   FROM (VALUES (-1000, 'native'), (-900, 'system'), (-800, 'persistent_proc'),
     (-700, 'persistent_service'), (-600, 'logcat'), (0, 'foreground_app'),
     (50, 'perceptible_foreground_app'), (100, 'visible_app'), (200, 'perceptible_app'),
     (225, 'perceptible_medium_app'), (250, 'perceptible_low_app'), (300, 'backup'),
     (400, 'heavy_weight_app'), (500, 'service'), (600, 'home_app'), (700, 'previous_app'),
     (800, 'service_b'), (900, 'cached_app'), (950, 'cached_app_lmk_first'))
   WHERE column1 = $value OR column1 BETWEEN 100 AND $value
   ORDER BY column1 DESC
   LIMIT 1),
  CASE $android_appid >= 10000 WHEN 1 THEN 'unknown_app' WHEN 0 THEN 'unknown_native' END,
  'unknown');

CREATE PERFETTO TABLE _oom_update AS
SELECT s.id, s.ts, s.dur, s.track_id, s.thread_name, str_split(s.name, '_', 1) AS reason,
  (SELECT p.name FROM slice p WHERE p.id = s.parent_id AND p.dur >= 0) AS trigger
FROM thread_slice s
WHERE s.name GLOB 'updateOomAdj_*' AND s.process_name = 'system_server';

-- Each span of one oom_score_adj
CREATE PERFETTO TABLE android_oom_adj_intervals(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- From -1000 to 1000; the highest is killed first
  score LONG,
  -- A rough name for the score
  bucket STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- system_server's last updateOomAdj slice before it
  oom_adj_id JOINID(slice.id),
  -- That slice's start
  oom_adj_ts TIMESTAMP,
  -- Its length
  oom_adj_dur DURATION,
  -- Its track
  oom_adj_track_id JOINID(track.id),
  -- Its thread's name
  oom_adj_thread_name STRING,
  -- The reason in its name
  oom_adj_reason STRING,
  -- Name of the slice around it
  oom_adj_trigger STRING
) AS
SELECT s.ts, s.dur, CAST(s.value AS INT) AS score,
  android_oom_adj_score_to_bucket_name(CAST(s.value AS INT)) AS bucket, p.upid,
  p.name AS process_name, u.id AS oom_adj_id, u.ts AS oom_adj_ts, u.dur AS oom_adj_dur,
  u.track_id AS oom_adj_track_id, u.thread_name AS oom_adj_thread_name,
  u.reason AS oom_adj_reason, u.trigger AS oom_adj_trigger
FROM process_counter_track k
CROSS JOIN process p ON p.id = k.upid
CROSS JOIN _counter_span s ON s.track_id = k.id
LEFT JOIN _oom_update u
  ON u.id = (SELECT x.id FROM _oom_update x WHERE x.ts < s.ts ORDER BY x.ts DESC LIMIT 1)
WHERE k.name = 'oom_score_adj';
