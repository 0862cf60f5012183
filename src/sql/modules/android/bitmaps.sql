-- The bitmaps that each app holds, from atrace's category view.

-- Each span of one size of a process's bitmaps
CREATE PERFETTO TABLE android_bitmap_memory(
  -- The counter's sample
  id ID(counter.id),
  -- The process
  upid JOINID(process.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The counter
  track_id JOINID(track.id),
  -- Bytes
  value DOUBLE
) AS
SELECT counter_id AS id, upid, ts, dur, track_id, value
FROM _process_counter_span!('Bitmap Memory');

-- Each span of one number of bitmaps in a process
CREATE PERFETTO TABLE android_bitmap_count(
  -- The counter's sample
  id ID(counter.id),
  -- The process
  upid JOINID(process.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The counter
  track_id JOINID(track.id),
  -- How many
  value DOUBLE
) AS
SELECT counter_id AS id, upid, ts, dur, track_id, value
FROM _process_counter_span!('Bitmap Count');

-- Both together. Android writes one just after the other, so a short row between the two has only
-- one of them up to date.
CREATE PERFETTO TABLE android_bitmap_counters_per_process(
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- Bytes
  bitmap_memory DOUBLE,
  -- How many
  bitmap_count DOUBLE,
  -- The sample of the bytes
  bitmap_memory_id JOINID(counter.id),
  -- The sample of the number
  bitmap_count_id JOINID(counter.id)
) AS
SELECT part.upid, p.name AS process_name, part.ts, part.dur, size.value AS bitmap_memory,
  number.value AS bitmap_count, size.id AS bitmap_memory_id, number.id AS bitmap_count_id
FROM _interval_intersect!((android_bitmap_memory, android_bitmap_count), (upid)) part
CROSS JOIN android_bitmap_memory size ON size.id = part.id_0
CROSS JOIN android_bitmap_count number ON number.id = part.id_1
CROSS JOIN process p ON p.id = part.upid;
