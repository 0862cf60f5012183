-- The broadcasts that system_server delivered, on Android 14 and later. Its one table has a name
-- that starts with _, so docs/sql-modules.md describes it.

-- A queue's slice is "f0a77fa 2762:com.app/u0a93 running", and each delivery within it
-- "3df251c android.intent.action.TIME_TICK/u0 scheduled".
CREATE PERFETTO TABLE _android_broadcasts_minsdk_u AS
SELECT record_id, intent_action, process_name, pid, _process_at(pid, ts) AS upid, process_queue_id,
  queue_id, id, ts, dur, track_id
FROM (
  SELECT str_split(s.name, ' ', 0) AS record_id,
    regexp_extract(s.name, '^\S+ ([^/ ]*)') AS intent_action,
    regexp_extract(queue.name, '^\S+ \d+:([^/]*)') AS process_name,
    CAST(regexp_extract(queue.name, '^\S+ (\d+):') AS INT) AS pid,
    str_split(queue.name, ' ', 0) AS process_queue_id,
    CAST(regexp_extract(k.name, '\[(\d+)\]') AS INT) AS queue_id, s.id, s.ts, s.dur, s.track_id
  FROM process_track k
  CROSS JOIN slice s ON s.track_id = k.id
  CROSS JOIN slice queue ON queue.id = s.parent_id
  WHERE k.name GLOB 'BroadcastQueue.mRunning*' AND s.name GLOB '* scheduled'
    AND queue.name GLOB '* running');
