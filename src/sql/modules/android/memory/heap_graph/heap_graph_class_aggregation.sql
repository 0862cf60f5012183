-- Java heaps by class, much as `sonde classes` lists them.

-- Each class that has objects in a dump
CREATE PERFETTO TABLE android_heap_graph_class_aggregation(
  -- Process
  upid JOINID(process.id),
  -- Time of its dump
  graph_sample_ts TIMESTAMP,
  -- The class
  type_id JOINID(heap_graph_class.id),
  -- Its name, as before R8 or ProGuard if that is known
  type_name STRING,
  -- 1 for Java's and Kotlin's own classes, primitive arrays and Android's array containers
  is_libcore_or_array BOOL,
  -- Its objects
  obj_count LONG,
  -- Their self_size
  size_bytes LONG,
  -- Their native_size
  native_size_bytes LONG,
  -- Those that a root holds
  reachable_obj_count LONG,
  -- Their self_size
  reachable_size_bytes LONG,
  -- Their native_size
  reachable_native_size_bytes LONG,
  -- The objects that those retain, themselves included, each counted once
  dominated_obj_count LONG,
  -- Their self_size
  dominated_size_bytes LONG,
  -- Their native_size
  dominated_native_size_bytes LONG
) AS
SELECT d.upid, d.ts AS graph_sample_ts, c.type_id, c.name AS type_name,
  c.name REGEXP '^(java\.(?!lang\.Class<.*>$)|j\$\.|kotlinx\.(atomicfu|coroutines)\.'
    || '|android\.util\..*Array|(boolean|byte|char|double|float|int|long|short)\[)'
    AS is_libcore_or_array,
  live_objects + dead_objects AS obj_count, live_bytes + dead_bytes AS size_bytes,
  live_native + dead_native AS native_size_bytes, live_objects AS reachable_obj_count,
  live_bytes AS reachable_size_bytes, live_native AS reachable_native_size_bytes,
  retained_objects AS dominated_obj_count, retained_bytes AS dominated_size_bytes,
  retained_native AS dominated_native_size_bytes
FROM _class_totals c
CROSS JOIN sonde_heap_dump d ON d.id = c.dump_id
ORDER BY 1, 2, 3;
