-- When Android froze cached apps, from atrace's category am.

-- Each time that a process was frozen
CREATE PERFETTO TABLE android_freezer_events(
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- Start
  ts TIMESTAMP,
  -- Until it was thawed or died, or else the end of the recording
  dur DURATION,
  -- Android's number for why it was thawed
  unfreeze_reason_int LONG,
  -- The same as a word, such as bind_service
  unfreeze_reason_str STRING
) AS
WITH mark AS (
  SELECT s.id, s.ts, s.name GLOB 'Freeze *' AS freezes,
    CAST(regexp_extract(s.name, ':(\d+)(?: -?\d+)?$') AS INT) AS pid,
    CAST(regexp_extract(s.name, ':\d+ (\d+)$') AS INT) AS reason
  FROM process_track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.name = 'Freezer' AND s.name REGEXP '^(Freeze|Unfreeze) .*:\d'),
span AS (
  SELECT upid, pid, ts, freezes, lead(ts) OVER in_time AS until, lead(reason) OVER in_time AS reason
  FROM (SELECT *, _process_at(pid, ts) AS upid FROM mark)
  WINDOW in_time AS (PARTITION BY pid, upid ORDER BY ts, id))
SELECT s.upid, s.pid, s.ts, max(coalesce(s.until, p.end_ts, trace_end()) - s.ts, 0) AS dur,
  s.reason AS unfreeze_reason_int,
  json_extract('["none", "activity", "finish_receiver", "start_receiver", "bind_service",
    "unbind_service", "start_service", "get_provider", "remove_provider", "ui_visibility",
    "allowlist", "process_begin", "process_end", "trim_memory", null, "ping", "file_locks",
    "file_lock_check_failure", "binder_txns", "feature_flags", "short_fgs_timeout", "system_init",
    "backup", "shell", "remove_task", "uid_idle", "stop_service", "executing_service",
    "restriction_change", "component_disabled"]', '$[' || s.reason || ']') AS unfreeze_reason_str
FROM span s
CROSS JOIN process p ON p.id = s.upid
WHERE s.freezes;
