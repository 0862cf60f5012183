-- Bindings of one process to a service of another.

-- Android 14 and later number each binding, both where system_server asks for it and where the
-- service takes it up.
CREATE PERFETTO TABLE _service_bind AS
SELECT ts, dur, name, CAST(regexp_extract(name, 'bindSeq=(\d+)') AS INT) AS bind_seq
FROM slice
WHERE name GLOB 'serviceBind:*';

-- Each binding for which the service's onBind ran
CREATE PERFETTO TABLE android_service_bindings(
  -- The client's oom_score_adj
  client_oom_score LONG,
  -- Its name
  client_process STRING,
  -- Name of the thread that asked
  client_thread STRING,
  -- The client's id on the system
  client_pid LONG,
  -- That thread's
  client_tid LONG,
  -- The client
  client_upid JOINID(process.id),
  -- That thread
  client_utid JOINID(thread.id),
  -- Start of the binder call during which system_server asked the service. If the service's process
  -- had to start first, the caller is that process itself.
  client_ts TIMESTAMP,
  -- That call's length
  client_dur DURATION,
  -- The oom_score_adj of the service's process
  server_oom_score LONG,
  -- Its name
  server_process STRING,
  -- Name of its binder thread that received the request
  server_thread STRING,
  -- The process's id on the system
  server_pid LONG,
  -- That thread's
  server_tid LONG,
  -- The process
  server_upid JOINID(process.id),
  -- That thread
  server_utid JOINID(thread.id),
  -- When its main thread began to bind
  server_ts TIMESTAMP,
  -- How long that took
  server_dur DURATION,
  -- The service's binder token
  token STRING,
  -- The intent's action
  act STRING,
  -- Its component
  cmp STRING,
  -- Its flags
  flg STRING,
  -- The binding's number
  bind_seq LONG
) AS
WITH request AS MATERIALIZED (
  SELECT CAST(regexp_extract(s.name, 'bindSeq=(\d+)') AS INT) AS bind_seq,
    (SELECT max(a.id) FROM ancestor_slice(s.id) a WHERE a.name = 'binder reply') AS reply_id,
    (SELECT n.id FROM slice n
     WHERE n.track_id = s.track_id AND n.ts >= s.ts AND n.name = 'binder transaction async'
     ORDER BY n.ts LIMIT 1) AS message_id
  FROM slice s
  WHERE s.name GLOB 'requestServiceBinding*')
SELECT call.client_oom_score, call.client_process, call.client_thread, call.client_pid,
  call.client_tid, call.client_upid, call.client_utid, call.client_ts, call.client_dur,
  message.server_oom_score, message.server_process, message.server_thread, message.server_pid,
  message.server_tid, message.server_upid, message.server_utid, bind.ts AS server_ts,
  bind.dur AS server_dur,
  regexp_extract(bind.name, 'token=(?:ServiceRecord\{)?([^ }]+)') AS token,
  regexp_extract(bind.name, ' act=([^ }]+)') AS act,
  regexp_extract(bind.name, ' cmp=([^ }]+)') AS cmp,
  regexp_extract(bind.name, ' flg=([^ }]+)') AS flg, bind.bind_seq
FROM request
CROSS JOIN _service_bind bind ON bind.bind_seq = request.bind_seq
LEFT JOIN android_binder_txns asked ON asked.binder_reply_id = request.reply_id
LEFT JOIN android_binder_txns call
  ON call.binder_txn_id = ifnull(asked.binder_txn_id, request.message_id)
LEFT JOIN android_binder_txns message ON message.binder_txn_id = request.message_id
WHERE request.message_id NOTNULL;
