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

-- The rows of android_logs and then those of systemd's journal, with a log_source and an arg_set_id
CREATE PERFETTO VIEW logs AS
SELECT id, ts, utid, prio, 'android_logcat' AS log_source, tag, msg, NULL AS arg_set_id
FROM android_logs
UNION ALL
SELECT (SELECT count(*) FROM android_logs) + row_number() OVER (ORDER BY id) - 1, ts,
  extract_arg(arg_set_id, 'utid'), extract_arg(arg_set_id, 'prio'), 'systemd_journald',
  extract_arg(arg_set_id, 'tag'), extract_arg(arg_set_id, 'msg'), details_id
FROM _listing
WHERE kind = 'journal';

-- The rows of perf_sample: id, ts, callsite_id, utid and a process_priority of 0
CREATE PERFETTO VIEW cpu_profile_stack_sample AS
SELECT id, ts, callsite_id, utid, 0 AS process_priority FROM perf_sample;
