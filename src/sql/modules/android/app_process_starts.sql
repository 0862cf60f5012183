-- Why and how fast app processes started. This needs the am category.

CREATE PERFETTO TABLE _process_request AS
SELECT id, ts, dur, trim(substr(name, instr(name, ':') + 1)) AS wanted
FROM thread_slice
WHERE name GLOB 'Start proc:*' AND process_name = 'system_server';

CREATE PERFETTO TABLE _component_start AS
SELECT s.id, s.ts, s.dur, s.track_id, kinds.column2 AS reason,
  regexp_extract(s.name, kinds.column3) AS intent
FROM (VALUES
  ('performCreate:*', 'activity', ':(.*)'),
  ('serviceCreate:*', 'service', '=[^=]*=([^ =]*)'),
  ('broadcastReceiveComp:*', 'broadcast', ':(.*)')) kinds
CROSS JOIN slice s ON s.name GLOB kinds.column1;

-- Each process that system_server started. Its first component is taken for the reason; with none,
-- it was started for a content provider.
CREATE PERFETTO TABLE android_app_process_starts(
  -- Its bindApplication slice
  start_id LONG,
  -- The component's slice
  id LONG,
  -- That slice's track
  track_id JOINID(track.id),
  -- The process's name
  process_name STRING,
  -- The process's id on the system
  pid LONG,
  -- The process
  upid JOINID(process.id),
  -- The component
  intent STRING,
  -- activity, service, broadcast or provider
  reason STRING,
  -- When system_server asked for the process
  proc_start_ts TIMESTAMP,
  -- How long that took
  proc_start_dur DURATION,
  -- Start of bindApplication
  bind_app_ts TIMESTAMP,
  -- Its length
  bind_app_dur DURATION,
  -- Start of the component's slice
  intent_ts TIMESTAMP,
  -- Its length
  intent_dur DURATION,
  -- From the request to the end of that slice, or else of bindApplication
  total_dur LONG
) AS
SELECT b.id AS start_id, c.id, c.track_id, b.process_name, b.pid, b.upid, c.intent,
  ifnull(c.reason, 'provider') AS reason, r.ts AS proc_start_ts, r.dur AS proc_start_dur,
  b.ts AS bind_app_ts, b.dur AS bind_app_dur, c.ts AS intent_ts, c.dur AS intent_dur,
  ifnull(c.ts + c.dur, b.ts + b.dur) - r.ts AS total_dur
FROM thread_slice b
CROSS JOIN _process_request r ON r.id = (
  SELECT max(x.id) FROM _process_request x WHERE x.wanted = b.process_name AND x.ts < b.ts)
LEFT JOIN _component_start c ON c.id = (
  SELECT min(x.id) FROM _component_start x WHERE x.track_id = b.track_id AND x.ts >= b.ts)
WHERE b.name = 'bindApplication';
