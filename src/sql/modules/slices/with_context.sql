-- Slices with the thread or process that they belong to.

-- Slices on threads' tracks
CREATE PERFETTO VIEW thread_slice(
  -- The slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- 0 for an instant, -1 if unfinished
  dur DURATION,
  -- Category
  category STRING,
  -- Name
  name STRING,
  -- Its track
  track_id JOINID(track.id),
  -- The track's name
  track_name STRING,
  -- Its thread's name
  thread_name STRING,
  -- Its thread
  utid JOINID(thread.id),
  -- The thread's id on the system
  tid LONG,
  -- Whether that is its process's main thread
  is_main_thread BOOL,
  -- Its process's name
  process_name STRING,
  -- Its process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID,
  -- The thread's CPU time at the start
  thread_ts TIMESTAMP,
  -- CPU time that the thread spent in it
  thread_dur LONG
) AS
SELECT
  s.id, s.ts, s.dur, s.category, s.name, s.track_id, k.name AS track_name, t.name AS thread_name,
  t.utid, t.tid, t.is_main_thread, p.name AS process_name, p.upid, p.pid, s.depth, s.parent_id,
  s.arg_set_id, s.thread_ts, s.thread_dur
FROM slice s
JOIN track k ON k.id = s.track_id
JOIN thread t ON t.utid = k.sonde_utid
LEFT JOIN process p ON p.upid = t.upid;

-- Slices on processes' own tracks, such as async slices
CREATE PERFETTO VIEW process_slice(
  -- The slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- 0 for an instant, -1 if unfinished
  dur DURATION,
  -- Category
  category STRING,
  -- Name
  name STRING,
  -- Its track
  track_id JOINID(track.id),
  -- The track's name
  track_name STRING,
  -- Its process's name
  process_name STRING,
  -- Its process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID,
  -- The thread's CPU time at the start
  thread_ts TIMESTAMP,
  -- CPU time that the thread spent in it
  thread_dur LONG
) AS
SELECT
  s.id, s.ts, s.dur, s.category, s.name, s.track_id, k.name AS track_name, p.name AS process_name,
  p.upid, p.pid, s.depth, s.parent_id, s.arg_set_id, s.thread_ts, s.thread_dur
FROM slice s
JOIN track k ON k.id = s.track_id
JOIN process p ON p.upid = k.sonde_upid
WHERE k.sonde_utid IS NULL AND k.type != 'legacy_async_global_slice';

-- The slices of both
CREATE PERFETTO VIEW thread_or_process_slice(
  -- The slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- 0 for an instant, -1 if unfinished
  dur DURATION,
  -- Category
  category STRING,
  -- Name
  name STRING,
  -- Its track
  track_id JOINID(track.id),
  -- The track's name
  track_name STRING,
  -- Its thread's name
  thread_name STRING,
  -- Its thread
  utid JOINID(thread.id),
  -- The thread's id on the system
  tid LONG,
  -- Its process's name
  process_name STRING,
  -- Its process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID
) AS
SELECT
  s.id, s.ts, s.dur, s.category, s.name, s.track_id, k.name AS track_name, t.name AS thread_name,
  t.utid, t.tid, p.name AS process_name, p.upid, p.pid, s.depth, s.parent_id, s.arg_set_id
FROM slice s
JOIN track k ON k.id = s.track_id
LEFT JOIN thread t ON t.utid = k.sonde_utid
LEFT JOIN process p ON p.upid = coalesce(t.upid, k.sonde_upid)
WHERE k.sonde_utid IS NOT NULL OR (k.sonde_upid IS NOT NULL AND k.type != 'legacy_async_global_slice');
