-- Calls between processes, as `sonde explain` follows them. They need the binder_driver category,
-- and aidl for names.

CREATE PERFETTO TABLE _oom_score_change AS
SELECT k.upid, c.ts, CAST(c.value AS INT) AS score
FROM process_counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name = 'oom_score_adj';

CREATE PERFETTO MACRO _oom_score_at(upid Expr, ts Expr) RETURNS Expr AS
(SELECT o.score FROM _oom_score_change o WHERE o.upid = $upid AND o.ts <= $ts
 ORDER BY o.ts DESC LIMIT 1);

CREATE PERFETTO TABLE _binder_thread AS
SELECT t.utid, t.tid, t.name, t.is_main_thread, p.upid, p.pid, p.name AS process_name,
  m.version_code, m.debuggable
FROM thread t
CROSS JOIN process p ON p.id = t.upid
CROSS JOIN android_process_metadata m ON m.upid = p.id;

-- Each call whose two ends were recorded
CREATE PERFETTO TABLE android_binder_txns(
  -- The interface in aidl_name
  interface STRING,
  -- The method in it
  method_name STRING,
  -- Name of the server's AIDL or HIDL slice
  aidl_name STRING,
  -- That slice's start
  aidl_ts TIMESTAMP,
  -- Its length
  aidl_dur DURATION,
  -- The client's slice
  binder_txn_id JOINID(slice.id),
  -- The client's name
  client_process STRING,
  -- Name of the thread that called
  client_thread STRING,
  -- The client
  client_upid JOINID(process.id),
  -- The thread that called
  client_utid JOINID(thread.id),
  -- That thread's id on the system
  client_tid LONG,
  -- The client's id on the system
  client_pid LONG,
  -- 1 if the main thread called
  is_main_thread BOOL,
  -- When it called
  client_ts TIMESTAMP,
  -- How long it waited; 0 for a one-way call
  client_dur DURATION,
  -- The server's slice
  binder_reply_id JOINID(slice.id),
  -- The server's name
  server_process STRING,
  -- Name of the thread that served
  server_thread STRING,
  -- The server
  server_upid JOINID(process.id),
  -- The thread that served
  server_utid JOINID(thread.id),
  -- That thread's id on the system
  server_tid LONG,
  -- The server's id on the system
  server_pid LONG,
  -- When the call arrived
  server_ts TIMESTAMP,
  -- Time until the reply; 0 for a one-way call
  server_dur DURATION,
  -- The client's oom_score_adj then
  client_oom_score LONG,
  -- The server's
  server_oom_score LONG,
  -- 0 for a one-way call
  is_sync BOOL,
  -- client_dur without time in suspend
  client_monotonic_dur DURATION,
  -- server_dur without it
  server_monotonic_dur DURATION,
  -- Version of the client's package
  client_package_version_code LONG,
  -- Version of the server's
  server_package_version_code LONG,
  -- 1 if the client is a debug build
  is_client_package_debuggable BOOL,
  -- 1 if the server is
  is_server_package_debuggable BOOL
) AS
SELECT str_split(m.name, '::', 2) AS interface, str_split(m.name, '::', 3) AS method_name,
  m.name AS aidl_name, m.ts AS aidl_ts, m.dur AS aidl_dur,
  c.id AS binder_txn_id, a.process_name AS client_process, a.name AS client_thread,
  a.upid AS client_upid, a.utid AS client_utid, a.tid AS client_tid, a.pid AS client_pid,
  a.is_main_thread, c.ts AS client_ts, c.dur AS client_dur,
  s.id AS binder_reply_id, b.process_name AS server_process, b.name AS server_thread,
  b.upid AS server_upid, b.utid AS server_utid, b.tid AS server_tid, b.pid AS server_pid,
  s.ts AS server_ts, s.dur AS server_dur,
  _oom_score_at!(a.upid, c.ts) AS client_oom_score,
  _oom_score_at!(b.upid, s.ts) AS server_oom_score, call.is_sync,
  _awake_dur!(c.ts, c.dur) AS client_monotonic_dur,
  _awake_dur!(s.ts, s.dur) AS server_monotonic_dur,
  a.version_code AS client_package_version_code, b.version_code AS server_package_version_code,
  a.debuggable AS is_client_package_debuggable, b.debuggable AS is_server_package_debuggable
FROM _binder_call call
CROSS JOIN slice c ON c.id = call.client_id
CROSS JOIN slice s ON s.id = call.server_id
CROSS JOIN _binder_thread a ON a.utid = call.client_utid
CROSS JOIN _binder_thread b ON b.utid = call.server_utid
LEFT JOIN slice m ON m.id = call.method_id;

-- How many binder slices of each kind each process has
CREATE PERFETTO VIEW android_binder_metrics_by_process(
  -- The process's name
  process_name STRING,
  -- The process's id on the system
  pid LONG,
  -- binder transaction, binder reply and so on
  slice_name STRING,
  -- How many
  event_count LONG
) AS
SELECT process_name, min(pid) AS pid, name AS slice_name, count(*) AS event_count
FROM thread_slice
WHERE name GLOB 'binder*' AND upid NOTNULL
GROUP BY 1, 3;

CREATE PERFETTO TABLE _binder_side AS
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  iif(is_client, 'binder_txn', 'binder_reply') AS thread_state_type,
  iif(is_client, binder_txn_id, binder_reply_id) AS id, iif(is_client, client_ts, server_ts) AS ts,
  iif(is_client, client_dur, server_dur) AS dur, iif(is_client, client_utid, server_utid) AS utid
FROM android_binder_txns
CROSS JOIN (SELECT 1 AS is_client UNION ALL SELECT 0)
WHERE is_sync;

CREATE PERFETTO TABLE _binder_side_state AS
SELECT b.binder_txn_id, b.client_ts, b.client_tid, b.binder_reply_id, b.server_ts, b.server_tid,
  b.thread_state_type, t.state, t.blocked_function, _overlap_dur!(b, t) AS dur
FROM _binder_side b
CROSS JOIN thread_state t ON t.utid = b.utid AND _overlaps!(b, t);

-- What the two threads of each synchronous call spent it on
CREATE PERFETTO VIEW android_sync_binder_thread_state_by_txn(
  -- The client's slice
  binder_txn_id LONG,
  -- Its start
  client_ts TIMESTAMP,
  -- Its thread's id on the system
  client_tid LONG,
  -- The server's slice
  binder_reply_id LONG,
  -- Its start
  server_ts TIMESTAMP,
  -- Its thread's id on the system
  server_tid LONG,
  -- binder_txn for the client's thread, binder_reply for the server's
  thread_state_type STRING,
  -- Running, R, R+, S, D and so on
  thread_state STRING,
  -- Time in that state
  thread_state_dur DURATION,
  -- How often it was in that state
  thread_state_count LONG
) AS
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  thread_state_type, state AS thread_state, sum(dur) AS thread_state_dur,
  count(*) AS thread_state_count
FROM _binder_side_state
GROUP BY 1, 7, 8;

-- Where in the kernel they were blocked
CREATE PERFETTO VIEW android_sync_binder_blocked_functions_by_txn(
  -- The client's slice
  binder_txn_id LONG,
  -- Its start
  client_ts TIMESTAMP,
  -- Its thread's id on the system
  client_tid LONG,
  -- The server's slice
  binder_reply_id LONG,
  -- Its start
  server_ts TIMESTAMP,
  -- Its thread's id on the system
  server_tid LONG,
  -- binder_txn for the client's thread, binder_reply for the server's
  thread_state_type STRING,
  -- Kernel function that it was blocked in
  blocked_function STRING,
  -- Time blocked there
  blocked_function_dur DURATION,
  -- How often it was blocked there
  blocked_function_count LONG
) AS
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  thread_state_type, blocked_function, sum(dur) AS blocked_function_dur,
  count(*) AS blocked_function_count
FROM _binder_side_state
WHERE blocked_function NOTNULL
GROUP BY 1, 7, 8;
