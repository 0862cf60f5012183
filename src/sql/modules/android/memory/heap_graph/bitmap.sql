-- The bitmaps in Java heap dumps. In decimal, a bitmap's id is the pid that made it, one digit for
-- where its pixels are, and six digits of a count.

CREATE PERFETTO MACRO _bitmap_pid(id Expr) RETURNS Expr AS ($id) / 10000000;

CREATE PERFETTO MACRO _bitmap_storage(id Expr) RETURNS Expr AS
CASE ($id) / 1000000 % 10
  WHEN 0 THEN 'wrapped_pixel_ref' WHEN 1 THEN 'heap' WHEN 2 THEN 'ashmem' WHEN 3 THEN 'hardware'
END;

CREATE PERFETTO MACRO _bitmap_field(name Expr) RETURNS Expr AS
(SELECT value FROM sonde_heap_graph_field_value
 WHERE object_id = o.id AND field_name = 'android.graphics.Bitmap.' || $name);

CREATE PERFETTO TABLE _heap_bitmap AS
SELECT o.id, o.upid, o.graph_sample_ts, o.self_size, o.native_size, o.reachable,
  _bitmap_field!('mWidth') AS width, _bitmap_field!('mHeight') AS height,
  _bitmap_field!('mDensity') AS density, _bitmap_field!('mId') AS bitmap_id,
  nullif(_bitmap_field!('mSourceId'), -1) AS source_id
FROM heap_graph_class c
CROSS JOIN heap_graph_object o ON o.type_id = c.id
WHERE 'android.graphics.Bitmap' IN (c.name, c.deobfuscated_name);

-- Each bitmap. A field that the dump lacks is null.
CREATE PERFETTO TABLE heap_graph_bitmaps(
  -- The object
  object_id JOINID(heap_graph_object.id),
  -- The process
  upid JOINID(process.id),
  -- Time of the dump
  graph_sample_ts TIMESTAMP,
  -- In pixels
  width LONG,
  -- In pixels
  height LONG,
  -- In dots an inch
  density LONG,
  -- Android's id for it
  bitmap_id LONG,
  -- The process that made it
  bitmap_pid LONG,
  -- Where its pixels are: heap, ashmem, hardware or wrapped_pixel_ref
  bitmap_storage_type STRING,
  -- If it came from another process, its id there
  source_id LONG,
  -- That process's pid
  source_pid LONG,
  -- Where the pixels were there
  source_storage_type STRING,
  -- That process, if the recording has it
  source_upid JOINID(process.id),
  -- Its name
  source_process_name STRING,
  -- Bytes on the Java heap
  self_size LONG,
  -- Native bytes registered with it
  native_size LONG,
  -- 1 if a root holds it
  reachable BOOL
) AS
SELECT b.id AS object_id, b.upid, b.graph_sample_ts, width, height, density, bitmap_id,
  _bitmap_pid!(bitmap_id) AS bitmap_pid, _bitmap_storage!(bitmap_id) AS bitmap_storage_type,
  source_id, _bitmap_pid!(source_id) AS source_pid,
  _bitmap_storage!(source_id) AS source_storage_type, sender.id AS source_upid,
  sender.name AS source_process_name, self_size, native_size, reachable
FROM _heap_bitmap b
LEFT JOIN process sender ON sender.id = (
  SELECT max(p.id) FROM process p
  WHERE p.pid = _bitmap_pid!(b.source_id) AND ifnull(p.start_ts <= b.graph_sample_ts, 1)
    AND ifnull(p.end_ts >= b.graph_sample_ts, 1));
