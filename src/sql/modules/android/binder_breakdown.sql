-- Where the time of each binder call went. A reason is io, binder for a nested call,
-- monitor_contention, art_lock_contention, mutex_contention, kernel_memory_reclaim,
-- userspace_memory_reclaim, or else the thread's state.

CREATE PERFETTO MACRO _binder_reasons_of(is_server Expr) RETURNS TableOrSubquery AS (
  SELECT client_id AS binder_txn_id, server_id AS binder_reply_id, ts, dur, reason
  FROM _binder_reason
  WHERE is_server = $is_server
);

-- Stretches of the client's side of each call
CREATE PERFETTO VIEW android_binder_client_breakdown(
  -- The client's slice
  binder_txn_id JOINID(slice.id),
  -- The server's slice
  binder_reply_id JOINID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- What the time went on
  reason STRING
) AS
SELECT * FROM _binder_reasons_of!(0);

-- Stretches of the server's side of each call
CREATE PERFETTO VIEW android_binder_server_breakdown(
  -- The client's slice
  binder_txn_id JOINID(slice.id),
  -- The server's slice
  binder_reply_id JOINID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- What the time went on
  reason STRING
) AS
SELECT * FROM _binder_reasons_of!(1);

CREATE PERFETTO VIEW _client_reason AS
SELECT binder_txn_id, binder_reply_id, ts, dur, reason AS client_reason FROM _binder_reasons_of!(0);

CREATE PERFETTO VIEW _server_reason AS
SELECT binder_txn_id, ts, dur, reason AS server_reason FROM _binder_reasons_of!(1);

CREATE VIRTUAL TABLE _both_reasons USING span_left_join(
  _client_reason PARTITIONED binder_txn_id, _server_reason PARTITIONED binder_txn_id);

-- Stretches of each call, told by the server while it serves
CREATE PERFETTO VIEW android_binder_client_server_breakdown(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The client's slice
  binder_txn_id JOINID(slice.id),
  -- The server's slice
  binder_reply_id JOINID(slice.id),
  -- What the client's time went on
  client_reason STRING,
  -- The same for the server; null before and after its reply
  server_reason STRING,
  -- The server's, or else the client's
  reason STRING,
  -- Whose that is: server or client
  reason_type STRING
) AS
SELECT *, ifnull(server_reason, client_reason) AS reason,
  iif(server_reason ISNULL, 'client', 'server') AS reason_type
FROM _both_reasons;
