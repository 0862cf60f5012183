-- Waits for Java's `synchronized`, as `sonde explain` counts them. They need the dalvik category.

-- Each wait for which ART named both methods
CREATE PERFETTO TABLE android_monitor_contention(
  -- Method in which the owner took the monitor, with its types
  blocking_method STRING,
  -- Method that waited, with its types
  blocked_method STRING,
  -- The first without types
  short_blocking_method STRING,
  -- The second without types
  short_blocked_method STRING,
  -- File and line of the first
  blocking_src STRING,
  -- File and line of the second
  blocked_src STRING,
  -- Threads that were waiting already
  waiter_count LONG,
  -- The thread that waited
  blocked_utid JOINID(thread.id),
  -- Its name
  blocked_thread_name STRING,
  -- The owner
  blocking_utid JOINID(thread.id),
  -- Its name, as ART gave it
  blocking_thread_name STRING,
  -- Its tid, as ART gave it
  blocking_tid LONG,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- The wait's slice
  id LONG,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- dur without time in suspend
  monotonic_dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- 1 if the main thread waited
  is_blocked_thread_main LONG,
  -- Tid of the thread that waited
  blocked_thread_tid LONG,
  -- 1 if the main thread was the owner
  is_blocking_thread_main LONG,
  -- The owner's tid, if the trace has that thread
  blocking_thread_tid LONG,
  -- The binder reply that it held up
  binder_reply_id LONG,
  -- That reply's start
  binder_reply_ts TIMESTAMP,
  -- Its thread's tid
  binder_reply_tid LONG,
  -- The process's id on the system
  pid LONG,
  -- The monitor's name, where system_server marks it
  lock_name STRING
) AS
SELECT w.owner_signature AS blocking_method, w.waiter_signature AS blocked_method,
  w.owner_method AS short_blocking_method, w.waiter_method AS short_blocked_method,
  w.owner_source AS blocking_src, w.waiter_source AS blocked_src, w.waiters AS waiter_count,
  t.utid AS blocked_utid, t.name AS blocked_thread_name, owner.utid AS blocking_utid,
  w.owner_name AS blocking_thread_name, w.owner_tid AS blocking_tid, p.upid,
  p.name AS process_name, s.id, s.ts, s.dur, _awake_dur!(s.ts, s.dur) AS monotonic_dur, s.track_id,
  t.is_main_thread AS is_blocked_thread_main, t.tid AS blocked_thread_tid,
  owner.is_main_thread AS is_blocking_thread_main, owner.tid AS blocking_thread_tid,
  reply.id AS binder_reply_id, reply.ts AS binder_reply_ts,
  iif(reply.id ISNULL, NULL, t.tid) AS binder_reply_tid, p.pid, w.lock_name
FROM _monitor_wait w
CROSS JOIN slice s ON s.id = w.slice_id
CROSS JOIN thread t ON t.id = w.utid
LEFT JOIN process p ON p.id = t.upid
LEFT JOIN thread owner ON owner.id = w.owner_utid
LEFT JOIN slice reply ON reply.id = w.reply_id
WHERE w.owner_method NOTNULL AND w.waiter_method NOTNULL;

CREATE PERFETTO TABLE _wait_behind_wait AS
SELECT inner_wait.id AS parent_id, outer_wait.id AS child_id
FROM android_monitor_contention inner_wait
CROSS JOIN android_monitor_contention outer_wait
  ON outer_wait.blocking_utid = inner_wait.blocked_utid
  AND outer_wait.ts BETWEEN inner_wait.ts AND inner_wait.dur + inner_wait.ts;

-- The same waits, linked where an owner was itself waiting
CREATE PERFETTO TABLE android_monitor_contention_chain(
  -- The wait that the owner was in when this one began
  parent_id LONG,
  -- Method in which the owner took the monitor, with its types
  blocking_method STRING,
  -- Method that waited, with its types
  blocked_method STRING,
  -- The first without types
  short_blocking_method STRING,
  -- The second without types
  short_blocked_method STRING,
  -- File and line of the first
  blocking_src STRING,
  -- File and line of the second
  blocked_src STRING,
  -- Threads that were waiting already
  waiter_count LONG,
  -- The thread that waited
  blocked_utid JOINID(thread.id),
  -- Its name
  blocked_thread_name STRING,
  -- The owner
  blocking_utid JOINID(thread.id),
  -- Its name, as ART gave it
  blocking_thread_name STRING,
  -- Its tid, as ART gave it
  blocking_tid LONG,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- The wait's slice
  id LONG,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- dur without time in suspend
  monotonic_dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- 1 if the main thread waited
  is_blocked_thread_main LONG,
  -- Tid of the thread that waited
  blocked_thread_tid LONG,
  -- 1 if the main thread was the owner
  is_blocking_thread_main LONG,
  -- The owner's tid, if the trace has that thread
  blocking_thread_tid LONG,
  -- The binder reply that it held up
  binder_reply_id LONG,
  -- That reply's start
  binder_reply_ts TIMESTAMP,
  -- Its thread's tid
  binder_reply_tid LONG,
  -- The process's id on the system
  pid LONG,
  -- The first wait that has this one as its parent
  child_id LONG,
  -- The monitor's name, where system_server marks it
  lock_name STRING
) AS
SELECT (SELECT max(parent_id) FROM _wait_behind_wait WHERE child_id = w.id) AS parent_id,
  blocking_method, blocked_method, short_blocking_method, short_blocked_method, blocking_src,
  blocked_src, waiter_count, blocked_utid, blocked_thread_name, blocking_utid, blocking_thread_name,
  blocking_tid, upid, process_name, id, ts, dur, monotonic_dur, track_id, is_blocked_thread_main,
  blocked_thread_tid, is_blocking_thread_main, blocking_thread_tid, binder_reply_id,
  binder_reply_ts, binder_reply_tid, pid,
  (SELECT min(child_id) FROM _wait_behind_wait WHERE parent_id = w.id) AS child_id, lock_name
FROM android_monitor_contention w;

-- Only the first waiter knows who the owner is, and only until some waiter gets the monitor.
CREATE PERFETTO TABLE _known_ownership AS
SELECT w.id, w.blocking_utid, w.ts,
  (SELECT min(rival.ts + rival.dur) FROM android_monitor_contention rival
   WHERE rival.blocking_utid = w.blocking_utid AND rival.blocking_method = w.blocking_method
     AND rival.ts BETWEEN w.ts AND w.dur + w.ts) - w.ts AS dur
FROM android_monitor_contention w
WHERE w.waiter_count = 0 AND w.blocking_utid NOTNULL;

-- What the owner did while the first waiter waited
CREATE PERFETTO TABLE android_monitor_contention_chain_thread_state(
  -- The wait's slice
  id LONG,
  -- Start of the state, within the wait
  ts TIMESTAMP,
  -- Its length, within the wait
  dur DURATION,
  -- The owner
  blocking_utid JOINID(thread.id),
  -- Kernel function that it was blocked in
  blocked_function STRING,
  -- Running, R, R+, S, D and so on
  state STRING
) AS
SELECT w.id, max(w.ts, t.ts) AS ts, _overlap_dur!(w, t) AS dur, w.blocking_utid,
  t.blocked_function, t.state
FROM _known_ownership w
CROSS JOIN thread_state t ON t.utid = w.blocking_utid AND _overlaps!(w, t);

-- That, summed by state
CREATE PERFETTO VIEW android_monitor_contention_chain_thread_state_by_txn(
  -- The wait's slice
  id LONG,
  -- Running, R, R+, S, D and so on
  thread_state STRING,
  -- Time in that state
  thread_state_dur DURATION,
  -- How often it was in that state
  thread_state_count LONG
) AS
SELECT id, state AS thread_state, sum(dur) AS thread_state_dur, count(*) AS thread_state_count
FROM android_monitor_contention_chain_thread_state
GROUP BY 1, 2;

-- That, summed by kernel function
CREATE PERFETTO VIEW android_monitor_contention_chain_blocked_functions_by_txn(
  -- The wait's slice
  id LONG,
  -- Kernel function that it was blocked in
  blocked_function STRING,
  -- Time blocked there
  blocked_function_dur DURATION,
  -- How often it was blocked there
  blocked_function_count LONG
) AS
SELECT id, blocked_function, sum(dur) AS blocked_function_dur, count(*) AS blocked_function_count
FROM android_monitor_contention_chain_thread_state
GROUP BY 1, 2
HAVING blocked_function NOTNULL;

-- The owner's name
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_thread(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS STRING AS
SELECT regexp_extract($slice_name, 'with owner (.*?) \(\d+\)');

-- The owner's tid
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_tid(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS LONG AS
SELECT CAST(regexp_extract($slice_name, 'with owner .*? \((\d+)\)') AS INT);

-- The owner's method, with its types
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_method(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS STRING AS
SELECT regexp_extract($slice_name, '\) at (.*?\))\(');

-- The owner's method, without types
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_short_blocking_method(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS STRING AS
SELECT regexp_extract($slice_name, '\) at \S+ (.*?)\(');

-- The owner's file and line
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_src(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS STRING AS
SELECT regexp_extract($slice_name, '\) at .*?\)\((.*?)\)');

-- The waiter's method, with its types
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocked_method(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS STRING AS
SELECT regexp_extract($slice_name, 'blocking from (.*?\))\(');

-- The waiter's method, without types
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_short_blocked_method(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS STRING AS
SELECT regexp_extract($slice_name, 'blocking from \S+ (.*?)\(');

-- The waiter's file and line
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocked_src(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS STRING AS
SELECT regexp_extract($slice_name, 'blocking from .*?\)\((.*?)\)');

-- How many threads were waiting already
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_waiter_count(
  -- Name of a monitor contention slice
  slice_name STRING
) RETURNS LONG AS
SELECT CAST(regexp_extract($slice_name, ' waiters=(\d+)') AS INT);
