-- Processes that Android killed to free memory.

-- lmkd has marked a kill in three ways: by a counter that holds the pid, then by a slice named
-- "lmk,PID,REASON,SCORE,...", then by such an instant. Some versions write two of them.
CREATE PERFETTO TABLE _kill_marker AS
SELECT ts, CAST(str_split(name, ',', 1) AS INT) AS pid,
  CAST(str_split(name, ',', 2) AS INT) AS reason, CAST(str_split(name, ',', 3) AS INT) AS score,
  iif(dur = 0, 3, 2) AS generation
FROM slice
WHERE name GLOB 'lmk,*' AND dur >= 0
UNION ALL
SELECT c.ts, CAST(c.value AS INT), NULL, NULL, 1
FROM counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name = 'kill_one_process' AND c.value > 0;

-- Each kill by lmkd
CREATE PERFETTO TABLE android_lmk_events(
  -- When
  ts TIMESTAMP,
  -- The process that was killed
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- The process's name
  process_name STRING,
  -- Its score then
  oom_score_adj LONG,
  -- lmkd's name for the reason, VENDOR_REASON or UNKNOWN
  kill_reason STRING,
  -- lmkd's number for it
  kill_reason_raw LONG
) AS
SELECT m.ts, p.upid, m.pid, p.name AS process_name,
  ifnull(m.score, _oom_score_at!(p.upid, m.ts)) AS oom_score_adj,
  coalesce(reasons.column2, iif(m.reason / 1000 = 1, 'VENDOR_REASON', 'UNKNOWN')) AS kill_reason,
  m.reason AS kill_reason_raw
FROM _kill_marker m
LEFT JOIN process p ON p.id = _process_at(m.pid, m.ts)
LEFT JOIN (VALUES (0, 'PRESSURE_AFTER_KILL'), (1, 'NOT_RESPONDING'), (2, 'LOW_SWAP_AND_THRASHING'),
  (3, 'LOW_MEM_AND_SWAP'), (4, 'LOW_MEM_AND_THRASHING'), (5, 'DIRECT_RECL_AND_THRASHING'),
  (6, 'LOW_MEM_AND_SWAP_UTIL'), (7, 'LOW_FILECACHE_AFTER_THRASHING'), (8, 'LOW_MEM'),
  (9, 'DIRECT_RECL_STUCK')) reasons ON reasons.column1 = m.reason
WHERE m.generation = (SELECT max(generation) FROM _kill_marker);
