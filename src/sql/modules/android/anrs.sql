-- Apps that Android found not responding. This needs the am category, and Android 14 or later for
-- all columns.

-- The kinds of ANR: how the subject starts (the first that fits counts), what the system's timer is
-- called if not by the type, the usual limit, and where the subject names the component.
CREATE PERFETTO TABLE _anr_kind AS
SELECT row_number() OVER () AS rank, column1 AS type, column2 AS subject, column3 AS timer,
  column4 AS limit_ms, column5 AS component
FROM (VALUES
  ('BROADCAST_OF_INTENT', 'Broadcast of', 'BROADCAST_TIMEOUT', 10000, ' cmp=(\S+)'),
  ('INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW',
    'Input dispatching timed out.*(does not have a focused window|no window has focus but)',
    NULL, 5000, NULL),
  ('INPUT_DISPATCHING_TIMEOUT', 'Input dispatching timed out', NULL, 5000, '\(\S* (\S+)'),
  ('START_FOREGROUND_SERVICE', 'Context\.startForegroundService\(\) did not', NULL, 30000,
    ' u\d+ (\S+)'),
  ('EXECUTING_SERVICE', 'executing service', 'SERVICE_TIMEOUT', 20000, 'service ([^,]+)'),
  ('CONTENT_PROVIDER_NOT_RESPONDING', 'ContentProvider not responding', NULL, NULL, NULL),
  ('GPU_HANG', 'App requested: Buffer processing hung up due to stuck fence', NULL, NULL, NULL),
  ('APP_TRIGGERED', 'App requested: ', NULL, NULL, 'App requested: (.*)'),
  ('JOB_SERVICE_START', 'No response to onStartJob', NULL, 8000, NULL),
  ('JOB_SERVICE_STOP', 'No response to onStopJob', NULL, 8000, NULL),
  ('JOB_SERVICE_BIND', 'Timed out while trying to bind', NULL, 8000, NULL),
  ('JOB_SERVICE_NOTIFICATION_NOT_PROVIDED', 'required notification not provided', NULL, 8000, NULL),
  ('BIND_APPLICATION', 'Process ProcessRecord.* failed to complete startup', NULL, 15000, NULL),
  ('FOREGROUND_SHORT_SERVICE_TIMEOUT', 'A foreground service of FOREGROUND_SERVICE_TYPE_SHORT',
    'SHORT_FGS_TIMEOUT', 180000, 'ComponentInfo\{([^}]*)'),
  ('FOREGROUND_SERVICE_TIMEOUT', 'A foreground service of type', 'SERVICE_FOREGROUND_TIMEOUT',
    30000, 'ComponentInfo\{([^}]*)'));

-- system_server writes the counters "ErrorId:NAME PID#ID" and "Subject(for ErrorId ID):TEXT".
CREATE PERFETTO TABLE _anr_counter AS
SELECT k.id, k.name
FROM process p
CROSS JOIN process_counter_track k ON k.upid = p.id
WHERE p.name = 'system_server' AND k.name REGEXP '^(ErrorId:|Subject\(for ErrorId )';

CREATE PERFETTO TABLE _anr_report AS
SELECT c.ts, regexp_extract(k.name, ':([^ #]*)') AS process_name,
  CAST(regexp_extract(k.name, ' (\d+)#') AS INT) AS pid, str_split(k.name, '#', 1) AS error_id,
  (SELECT substr(s.name, instr(s.name, '):') + 2) FROM _anr_counter s
   WHERE instr(s.name, 'Subject(for ErrorId ' || str_split(k.name, '#', 1) || ')') = 1) AS subject
FROM _anr_counter k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name GLOB 'ErrorId:*';

-- Its timers write the instant "expired(ID,PID,UID,TIMER,MILLISECONDS)".
CREATE PERFETTO TABLE _anr_timer AS
SELECT id, ts, CAST(str_split(name, ',', 1) AS INT) AS pid, str_split(name, ',', 3) AS timer,
  CAST(str_split(name, ',', 4) AS INT) AS dur_ms
FROM slice
WHERE name GLOB 'expired(*,*,*,*,*)';

-- All of JobScheduler's kinds share one timer, so only the subject tells them apart.
CREATE PERFETTO TABLE _anr AS
SELECT r.*, r.ts - t.ts AS timer_delay, t.dur_ms,
  coalesce((SELECT k.type FROM _anr_kind k WHERE k.timer = t.timer),
    nullif(t.timer, 'JobScheduler'),
    (SELECT k.type FROM _anr_kind k WHERE r.subject REGEXP '^' || k.subject ORDER BY k.rank),
    CASE WHEN r.subject NOTNULL THEN
      iif(r.process_name = 'system_server', 'SYSTEM_SERVER_WATCHDOG_TIMEOUT', 'UNKNOWN_ANR_TYPE')
    END) AS type
FROM _anr_report r
LEFT JOIN _anr_timer t
  ON t.id = (SELECT max(x.id) FROM _anr_timer x WHERE x.pid = r.pid AND x.ts <= r.ts);

-- Each ANR. A broadcast without the foreground flag, 0x10000000, is allowed a minute.
CREATE PERFETTO TABLE android_anrs(
  -- The process's name
  process_name STRING,
  -- The process's id on the system
  pid LONG,
  -- The process
  upid JOINID(process.id),
  -- The report's UUID
  error_id STRING,
  -- When it was reported
  ts TIMESTAMP,
  -- BROADCAST_OF_INTENT, INPUT_DISPATCHING_TIMEOUT and so on
  anr_type STRING,
  -- The system's account of it
  subject STRING,
  -- A broadcast's action
  intent STRING,
  -- The activity, service or receiver
  component STRING,
  -- Nanoseconds from the timer's expiry to the report
  timer_delay LONG,
  -- The time that was allowed, if the trace says
  anr_dur_ms LONG,
  -- The time that Android usually allows for the type
  default_anr_dur_ms LONG
) AS
SELECT a.process_name, a.pid, _process_at(a.pid, a.ts) AS upid, a.error_id, a.ts,
  a.type AS anr_type, a.subject,
  CASE a.type WHEN 'BROADCAST_OF_INTENT' THEN ifnull(regexp_extract(a.subject, 'act=(\S+)'),
    regexp_extract(a.subject, '^Broadcast of (.*?)/u')) END AS intent,
  regexp_extract(a.subject, k.component) AS component, a.timer_delay,
  ifnull(a.dur_ms, 1000 * regexp_extract(a.subject, 'Blocked in.* for (\d+)s')) AS anr_dur_ms,
  iif(a.type = 'BROADCAST_OF_INTENT'
    AND unhex(regexp_extract(a.subject, ' flg=(0x[0-9a-f]+)')) & 0x10000000 = 0,
    60000, k.limit_ms) AS default_anr_dur_ms
FROM _anr a
LEFT JOIN _anr_kind k ON k.type = a.type;
