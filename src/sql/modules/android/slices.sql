-- Names of slices.

-- Slices whose name goes on with a file, a window, an id or the like.
CREATE PERFETTO TABLE _slice_name_rule AS
WITH rule(pattern, name) AS (
  SELECT value || '*', value FROM json_each('["Choreographer#doFrame", "DrawFrames",
    "JIT compiling", "Open dex file", "Open oat file", "OpenDexFilesFromOat", "Texture upload",
    "VdexFile"]')
  UNION ALL
  SELECT value || '*', value || ' <...>' FROM json_each('["AssetManager::OpenAsset",
    "AssetManager::OpenNonAsset", "AssetManager::OpenXmlAsset", "deliverInputEvent",
    "enqueueDispatchEntryAndStartDispatchCycleLocked", "Layers:", "LoadApkAssets",
    "LoadApkAssetsFd", "monitor contention with", "openTypedAssetFile",
    "prepareDispatchCycleLocked", "relayoutWindow", "requested config :",
    "SuspendThreadByThreadId", "UNSOL_SIGNAL_STRENGTH", "updateUidStateUL"]')
  UNION ALL
  SELECT value || '*', value || '<...>' FROM json_each('["InputConsumer processing on ClientState",
    "launchingActivity#", "cpuhp", "atc"]')
  UNION ALL
  SELECT '[0-9]* ' || value || ':*', value || ': <...>' FROM json_each('["Alarm", "Sensor", "Wifi"]')
  UNION ALL
  SELECT value || '=*', value || ' = <...>' FROM json_each('["uid", "wakeupap"]')
  UNION ALL
  SELECT '*' || value || '*', '<...> ' || value || ' <...>' FROM json_each('["GET_CELL_INFO_LIST",
    "DATA_REGISTRATION_STATE", "VOICE_REGISTRATION_STATE"]')
  UNION ALL
  VALUES ('/data/app*.apk', 'APK load'), ('GC: Wait For*', 'Garbage Collector'),
    ('android.os.Handler: kotlinx.coroutines*', 'CoroutineContinuation'),
    ('*AssetInputStream*', 'AssetInputStream'), ('*AssetLoader:*', 'AssetLoader: <...>'),
    ('*Cellular_data*', 'Cellular_data <...>'),
    ('*GET_ACTIVITY_INFO ModemActivityInfo*', '<...>GET_ACTIVITY_INFO ModemActivityInfo <...>'))
SELECT pattern, name FROM rule ORDER BY length(pattern) DESC;

-- The same for slices that mention a vsync. Those that say "vsync" and later "in" need no rule.
CREATE PERFETTO TABLE _vsync_name_rule AS
WITH rule(pattern, name) AS (
  SELECT value || '*', value || ' <...>' FROM json_each('["adjusting vsync by", "beginFrame",
    "dropping stale frameNumber", "frameIsEarly", "frameTimelineInfo", "mLastCommittedVsync in",
    "Not-Adjusting vsync by", "onComposerHalVsync", "onHardwareVsyncRequest",
    "Sensor event from com.google.sensor.camera_vsync"]')
  UNION ALL
  SELECT '*' || value || '*', value || ' <...>' FROM json_each('["AChoreographer_vsyncCallback",
    "DisplayInfo", "isVsyncValid", "setFrameTimelineInfo"]')
  UNION ALL
  SELECT value || '*', value FROM json_each('["Discarding old vsync", "present for Common Panel",
    "setDisplayModePtr"]')
  UNION ALL
  SELECT value || ' alarm*;*VSYNC in*', value || ' alarm in <...>; vsync in <...>'
  FROM json_each('["app", "appSf", "sf"]')
  UNION ALL
  SELECT replace(value, '<...>', '*'), value FROM json_each('["Choreographer#onVsync<...>",
    "unsync-vsync-id=<...> isSfChoreo=false", "unsync-vsync-id=<...> isSfChoreo=true"]')
  UNION ALL
  VALUES ('FT#*', 'FT#FrameTrackerEvent'), ('*lastVsyncDelta*', 'lastVsyncDelta=<...>'),
    ('wait for earliest present time*', 'wait for earliest present time <vsync>'),
    ('present for*vsyncIn*', 'present for vsync in <...>'),
    ('ensureMinFrameDurationIsKept*mNumVsyncsForFrame=*',
      'ensureMinFrameDurationIsKept mNumVsyncsForFrame=<...> mPastExpectedPresentTimes.size()=<...>'))
SELECT pattern, name FROM rule ORDER BY length(pattern) DESC;

CREATE PERFETTO FUNCTION _vsync_slice_name(name STRING) RETURNS STRING AS
SELECT iif($name GLOB '*vsync*in*' AND NOT regexp('^(?:beginFrame|frameIsEarly)', $name),
  'vsync in <...>', (SELECT r.name FROM _vsync_name_rule r WHERE $name GLOB r.pattern LIMIT 1));

-- A hexadecimal number has a decimal digit or follows 0x. It begins at one, or where a word does.
CREATE PERFETTO MACRO _without_numbers(name Expr, least_digits Expr) RETURNS Expr AS
regexp_replace_simple($name,
  '(?i)(?:(?<=0x)|(?=[0-9])|(?<![0-9a-z])(?=[a-f]*+[0-9]))[0-9a-f]{' || $least_digits || ',}',
  '<num>');

-- A slice's name without what differs from one call to the next, to group by. Android's common
-- slices get a fixed name, a Handler's message is named after its class, and elsewhere a number of
-- two digits or more, decimal or hexadecimal, becomes `<num>`.
CREATE PERFETTO FUNCTION android_standardize_slice_name(
  -- The name
  name STRING
) RETURNS STRING AS
SELECT coalesce(
  (SELECT r.name FROM _slice_name_rule r WHERE $name GLOB r.pattern LIMIT 1),
  regexp_extract($name, '^(Lock contention on [^(]*)\(') || '<...>',
  regexp_extract($name, '^(drawLayer \[[^]]*\])'),
  iif($name GLOB 'Transaction (Thread-*, *)', 'Transaction (Thread-<...>, <...>)',
    regexp_extract($name, '^(Transaction \([^,]*,) .*\)$') || ' <...>)'),
  'Handler: ' || regexp_extract($name, '^\w++(?:\.[\w$]++){2,}+: ([\w.]++)\$'),
  'Handler: ' || regexp_extract($name, '^(\w++(?:\.\w++)++)\$[\w$]*+: #'),
  regexp_extract($name, ' (SurfaceView[^#]*\(BLAST\))#'),
  regexp_extract($name, '^(Wakelock\(epoll[dm])[^:]*:') || '<...>' || substr($name, instr($name, ':')),
  iif($name LIKE '%vsync%', _vsync_slice_name($name), NULL),
  iif($name GLOB 'StatsPull-*', $name, _without_numbers!($name, '2')));
