-- Each kind of memory of each process over time, with and without what it inherited from the zygote.

CREATE PERFETTO TABLE _memory_track AS
SELECT k.id, k.upid, column2 AS name, column3 AS bytes_per_unit, column4 AS is_inherited
FROM (VALUES ('Heap size (KB)', 'mem.heap', 1024, 1), ('mem.rss.anon', 'mem.rss.anon', 1, 1),
  ('mem.rss.file', 'mem.rss.file', 1, 1), ('mem.swap', 'mem.swap', 1, 1),
  ('mem.rss.shmem', 'mem.rss.shmem', 1, 0), ('mem.dmabuf_rss', 'mem.dmabuf_rss', 1, 0),
  ('mem.locked', 'mem.locked', 1, 0), ('GPU Memory', 'GPU Memory', 1, 0))
JOIN process_counter_track k ON k.name = column1;

CREATE PERFETTO TABLE _memory_span AS
SELECT * FROM (
  SELECT s.counter_id, k.id AS track_id, k.upid, k.name,
    max(s.ts, ifnull(p.start_ts, s.ts)) AS since,
    min(s.ts + s.dur, ifnull(p.end_ts, trace_end())) AS until,
    s.value * k.bytes_per_unit AS value,
    ifnull(max(abs(s.delta_value)) OVER (PARTITION BY k.id) * k.bytes_per_unit > 100 << 20, 0)
      AS has_spike
  FROM _memory_track k
  CROSS JOIN process p ON p.id = k.upid
  CROSS JOIN _counter_span s ON s.track_id = k.id)
WHERE until > since;

CREATE PERFETTO TABLE _zygote_memory AS
SELECT k.upid, k.name, CAST(avg(CAST(c.value AS INT) * k.bytes_per_unit) AS INT) AS value
FROM process p
CROSS JOIN _memory_track k ON k.upid = p.id
CROSS JOIN counter c ON c.track_id = k.id
WHERE p.name IN ('zygote', 'zygote64') AND k.is_inherited
GROUP BY 1, 2;

-- Each span of one value of a memory counter, within the life of its process
CREATE PERFETTO TABLE android_process_memory_intervals(
  -- The counter's sample
  id JOINID(counter.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The process's name
  process_name STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- mem.heap (Java's), mem.rss.anon, mem.rss.file, mem.swap, mem.rss.shmem, mem.dmabuf_rss,
  -- mem.locked or GPU Memory
  memory_track_name STRING,
  -- The counter
  track_id JOINID(track.id),
  -- Bytes
  value DOUBLE,
  -- For the first four kinds, less the mean of the zygote that forked it, if that was sampled; at
  -- least 0
  zygote_adjusted_value LONG,
  -- 1 if the counter ever moved by over 100 MiB at once, which may be a fault in the kernel's count
  track_has_spike_gt_100mib BOOL
) AS
SELECT s.counter_id AS id, s.since AS ts, s.until - s.since AS dur, p.name AS process_name, s.upid,
  p.pid, s.name AS memory_track_name, s.track_id, s.value,
  max(CAST(s.value AS INT) - ifnull(z.value, 0), 0) AS zygote_adjusted_value,
  s.has_spike AS track_has_spike_gt_100mib
FROM _memory_span s
CROSS JOIN process p ON p.id = s.upid
LEFT JOIN _zygote_memory z ON z.upid = p.parent_upid AND z.name = s.name;

CREATE PERFETTO TABLE _oom_bucket_span AS
SELECT ts, dur, upid, android_oom_adj_score_to_bucket_name(CAST(value AS INT)) AS bucket
FROM _process_counter_span!('oom_score_adj')
WHERE dur > 0;

CREATE VIRTUAL TABLE _memory_by_oom_bucket USING span_left_join(
  android_process_memory_intervals PARTITIONED upid, _oom_bucket_span PARTITIONED upid);

-- The same spans, divided further by the process's oom_score_adj
CREATE PERFETTO TABLE android_process_memory_intervals_by_oom_bucket(
  -- A count from 1
  id LONG,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The process's name
  process_name STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- A rough name for the score, or unknown
  bucket STRING,
  -- The kind of memory
  memory_track_name STRING,
  -- The counter
  track_id JOINID(track.id),
  -- The counter's sample
  counter_id JOINID(counter.id),
  -- Bytes
  value DOUBLE,
  -- Without the zygote's share
  zygote_adjusted_value LONG,
  -- 1 if the counter ever moved by over 100 MiB at once
  track_has_spike_gt_100mib BOOL
) AS
SELECT row_number() OVER () AS id, ts, dur, process_name, upid, pid,
  ifnull(bucket, 'unknown') AS bucket, memory_track_name, track_id, m.id AS counter_id, value,
  zygote_adjusted_value, track_has_spike_gt_100mib
FROM _memory_by_oom_bucket m;
