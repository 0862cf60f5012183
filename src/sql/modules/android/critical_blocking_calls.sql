-- The slices that are known to hold up a frame: stages of drawing, locks, binder calls and messages.

-- A message is a Handler's slice that names an inner class or a lambda.
CREATE PERFETTO FUNCTION _is_message_slice(name STRING) RETURNS BOOL AS
SELECT regexp('Handler: .*\$|\..*\..*: .*\$|\..*\$.*: #', $name)
  AND NOT regexp('Choreographer|[Ii]nput|^android\.os\.Handler: #', $name);

CREATE PERFETTO FUNCTION _is_relevant_blocking_call(name STRING, depth LONG) RETURNS BOOL AS
SELECT _is_message_slice($name) OR instr($name, 'binder transaction') > 0
  OR regexp('^(?:input|animation|traversal|measure|layout|configChanged|postAndWait|queueBuffer'
    || '|flush (?:layers|commands)|CreateGraphicsPipeline|Contending for pthread mutex'
    || '|NotificationStackScrollLayout#onMeasure)$', $name)
  OR regexp('^(?:inflate|relayoutWindow|Compose:|Recomposer:|ExpNotRow#|draw-VRI|drawLayer |DrawFrames'
    || '|Texture upload|ImageDecoder#decode|LoadApkAssetsFd|monitor contention with'
    || '|Lock contention on|GC: Wait For|SuspendThreadByThreadId'
    || '|android\.os\.Handler: kotlinx\.coroutines)', $name);

-- A layer's slice is there under its own name, and again as drawLayer so that all can be added up.
CREATE PERFETTO TABLE _blocking_name AS
WITH known AS MATERIALIZED (
  SELECT name FROM slice GROUP BY name HAVING _is_relevant_blocking_call(min(name), 0))
SELECT name, android_standardize_slice_name(name) AS shown FROM known
UNION ALL
SELECT name, 'drawLayer' FROM known WHERE name GLOB 'drawLayer *';

CREATE PERFETTO TABLE _android_critical_blocking_calls AS
SELECT n.shown AS name, s.ts, s.dur, s.id, s.process_name, s.utid, s.upid, s.ts + s.dur AS ts_end
FROM _blocking_name n
CROSS JOIN thread_slice s ON s.name = n.name
UNION ALL
SELECT aidl_name, client_ts, client_dur, binder_txn_id, client_process, client_utid, client_upid,
  client_ts + client_dur
FROM android_binder_txns
WHERE is_sync AND aidl_name NOTNULL;
