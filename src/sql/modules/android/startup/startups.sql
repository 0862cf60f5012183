-- App launches, as `sonde explain` finds them.

-- Each launch of an activity. One through a trampoline activity counts once.
CREATE PERFETTO TABLE android_startups(
  -- The launch's number
  startup_id ID,
  -- Start
  ts TIMESTAMP,
  -- When the system took it for complete
  ts_end TIMESTAMP,
  -- Length
  dur DURATION,
  -- The app
  package STRING,
  -- cold, warm or hot; null if the trace lacks the slices that prove which
  startup_type STRING
) AS
SELECT startup_id, ts, ts + dur AS ts_end, dur, package, startup_type FROM _startup;

-- The process that each launch ran in
CREATE PERFETTO TABLE android_startup_processes(
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- cold, warm or hot
  startup_type STRING
) AS
SELECT l.startup_id, l.upid, p.pid, l.startup_type
FROM _startup l
JOIN process p ON p.id = l.upid;

-- Every thread of that process
CREATE PERFETTO TABLE android_startup_threads(
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- The launch's start
  ts TIMESTAMP,
  -- The launch's length
  dur DURATION,
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- The thread
  utid JOINID(thread.id),
  -- The thread's id on the system
  tid LONG,
  -- The thread's name
  thread_name STRING,
  -- 1 on a process's main thread
  is_main_thread BOOL
) AS
SELECT l.startup_id, l.ts, l.dur, l.upid, p.pid, t.utid, t.tid, t.name AS thread_name,
  t.is_main_thread
FROM _startup l
CROSS JOIN process p ON p.id = l.upid
CROSS JOIN thread t ON t.upid = l.upid;

-- The app's slices that start during a launch
CREATE PERFETTO TABLE android_thread_slices_for_all_startups(
  -- The launch's start
  startup_ts TIMESTAMP,
  -- The launch's end
  startup_ts_end TIMESTAMP,
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- The thread
  utid JOINID(thread.id),
  -- The thread's id on the system
  tid LONG,
  -- The thread's name
  thread_name STRING,
  -- 1 on a process's main thread
  is_main_thread BOOL,
  -- The slice's arguments
  arg_set_id ARGSETID,
  -- The slice
  slice_id JOINID(slice.id),
  -- The slice's name
  slice_name STRING,
  -- The slice's start
  slice_ts TIMESTAMP,
  -- The slice's length
  slice_dur DURATION
) AS
SELECT t.ts AS startup_ts, t.ts + t.dur AS startup_ts_end, t.startup_id, t.utid, t.tid,
  t.thread_name, t.is_main_thread, s.arg_set_id, s.id AS slice_id, s.name AS slice_name,
  s.ts AS slice_ts, s.dur AS slice_dur
FROM android_startup_threads t
CROSS JOIN thread_track k ON k.utid = t.utid
CROSS JOIN slice s ON s.track_id = k.id AND s.ts BETWEEN t.ts AND t.dur + t.ts;

-- The slices of one launch with a certain name
CREATE PERFETTO FUNCTION android_slices_for_startup_and_slice_name(
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- A GLOB pattern
  slice_name STRING
) RETURNS TABLE(
  -- The slice
  slice_id JOINID(slice.id),
  -- The slice's name
  slice_name STRING,
  -- The slice's start
  slice_ts TIMESTAMP,
  -- The slice's length
  slice_dur DURATION,
  -- The thread's name
  thread_name STRING,
  -- The thread's id on the system
  tid LONG,
  -- Its arguments
  arg_set_id ARGSETID
) AS
SELECT s.slice_id, s.slice_name, s.slice_ts, s.slice_dur, s.thread_name, s.tid, s.arg_set_id
FROM android_thread_slices_for_all_startups s
WHERE s.slice_name GLOB $slice_name AND s.startup_id = $startup_id;

-- Their total length
CREATE PERFETTO FUNCTION android_sum_dur_for_startup_and_slice(
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- A GLOB pattern
  slice_name STRING
) RETURNS LONG AS
SELECT sum(slice_dur) FROM android_slices_for_startup_and_slice_name($startup_id, $slice_name);

-- The total length of those on the main thread
CREATE PERFETTO FUNCTION android_sum_dur_on_main_thread_for_startup_and_slice(
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- A GLOB pattern
  slice_name STRING
) RETURNS LONG AS
SELECT sum(s.slice_dur) FILTER (WHERE s.is_main_thread)
FROM android_thread_slices_for_all_startups s
WHERE s.slice_name GLOB $slice_name AND s.startup_id = $startup_id;

-- The classes that were loaded during launches
CREATE PERFETTO VIEW android_class_loading_for_startup(
  -- The slice
  slice_id JOINID(slice.id),
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- The class, as in Ljava/lang/Object;
  slice_name STRING,
  -- The slice's start
  slice_ts TIMESTAMP,
  -- The slice's length
  slice_dur DURATION,
  -- The thread's name
  thread_name STRING,
  -- The thread's id on the system
  tid LONG,
  -- Its arguments
  arg_set_id ARGSETID
) AS
SELECT s.slice_id, s.startup_id, s.slice_name, s.slice_ts, s.slice_dur, s.thread_name, s.tid,
  s.arg_set_id
FROM android_thread_slices_for_all_startups s
WHERE s.slice_name GLOB 'L*;';

-- The long binder calls of one launch
CREATE PERFETTO FUNCTION android_binder_transaction_slices_for_startup(
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- Only calls longer than this, in nanoseconds
  threshold DOUBLE
) RETURNS TABLE(
  -- The client's slice
  id LONG,
  -- The slice's length
  slice_dur DURATION,
  -- The thread's name
  thread_name STRING,
  -- The server's name
  process STRING,
  -- Its arguments
  arg_set_id ARGSETID,
  -- 1 on a process's main thread
  is_main_thread BOOL
) AS
SELECT s.slice_id AS id, s.slice_dur, s.thread_name, p.name AS process, s.arg_set_id,
  s.is_main_thread
FROM android_thread_slices_for_all_startups s
CROSS JOIN process p
  ON p.id = _process_at(extract_arg(s.arg_set_id, 'destination process'), s.slice_ts)
WHERE s.startup_id = $startup_id AND s.slice_name = 'binder transaction'
  AND s.slice_dur > $threshold;
