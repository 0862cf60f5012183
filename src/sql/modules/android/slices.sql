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
    "SuspendThreadByThreadId", "updateUidStateUL"]')
  UNION ALL
  SELECT value || '*', value || '<...>' FROM json_each('["Choreographer#onVsync",
    "InputConsumer processing on ClientState", "launchingActivity#"]')
  UNION ALL
  VALUES ('/data/app*.apk', 'APK load'), ('GC: Wait For*', 'Garbage Collector'),
    ('android.os.Handler: kotlinx.coroutines*', 'CoroutineContinuation'),
    ('*AssetInputStream*', 'AssetInputStream'), ('*AssetLoader:*', 'AssetLoader: <...>'))
SELECT pattern, name FROM rule ORDER BY length(pattern) DESC;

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
  iif($name GLOB 'StatsPull-*', $name, regexp_replace_simple($name,
    '(?i)(?:(?<![0-9a-z])|(?<=(?<![0-9a-z])0x))(?=[a-f]*+[0-9])[0-9a-f]{2,}', '<num>')));
