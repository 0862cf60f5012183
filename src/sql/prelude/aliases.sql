-- Other names that Perfetto has for the model's tables.

-- The same as slice
CREATE PERFETTO VIEW slices AS
SELECT * FROM slice;

-- Slices that take no time: their ts, track_id, name and arg_set_id
CREATE PERFETTO VIEW instant AS
SELECT ts, track_id, name, arg_set_id FROM slice WHERE dur = 0;

-- The same as sched, without ts_end
CREATE PERFETTO VIEW sched_slice AS
SELECT id, ts, dur, cpu, utid, end_state, priority, ucpu FROM sched;

-- The rows of counter, with each one's name and unit
CREATE PERFETTO VIEW counters AS
SELECT c.*, k.name, k.sonde_unit AS unit
FROM counter c
JOIN track k ON k.id = c.track_id
ORDER BY c.ts;

-- The same as ftrace_event
CREATE PERFETTO VIEW raw AS
SELECT * FROM ftrace_event;

-- The rows of android_logs, with a log_source and an arg_set_id
CREATE PERFETTO VIEW logs AS
SELECT id, ts, utid, prio, 'android_logcat' AS log_source, tag, msg, NULL AS arg_set_id
FROM android_logs;

-- The rows of perf_sample: id, ts, callsite_id, utid and a process_priority of 0
CREATE PERFETTO VIEW cpu_profile_stack_sample AS
SELECT id, ts, callsite_id, utid, 0 AS process_priority FROM perf_sample;

-- The device that was recorded
CREATE PERFETTO VIEW machine(
  -- Always 0
  id ID,
  -- Always 0
  raw_id LONG,
  -- Always null
  name STRING,
  -- As uname -s
  sysname STRING,
  -- As uname -r
  release STRING,
  -- As uname -v
  version STRING,
  -- As uname -m
  arch STRING,
  -- CPUs that were seen
  num_cpus LONG,
  -- Android's build
  android_build_fingerprint STRING,
  -- Who made it
  android_device_manufacturer STRING,
  -- Android's API level
  android_sdk_version LONG
) AS
SELECT 0 AS id, 0 AS raw_id, NULL AS name, extract_metadata('system_name') AS sysname,
  extract_metadata('system_release') AS "release", extract_metadata('system_version') AS version,
  extract_metadata('system_machine') AS arch, (SELECT count(*) FROM cpu) AS num_cpus,
  extract_metadata('android_build_fingerprint') AS android_build_fingerprint,
  extract_metadata('android_device_manufacturer') AS android_device_manufacturer,
  extract_metadata('android_sdk_version') AS android_sdk_version;
