-- The most memory that each process has had.

CREATE PERFETTO TABLE _rss_peak AS
SELECT id, ts, upid AS track_id,
  max(ifnull(anon_rss, 0) + ifnull(file_rss, 0) + ifnull(shmem_rss, 0))
    OVER (PARTITION BY upid ORDER BY ts) AS value
FROM _process_memory;

-- Spans of each process's greatest RSS so far
CREATE PERFETTO TABLE memory_rss_high_watermark_per_process(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- The process's name
  process_name STRING,
  -- In bytes
  rss_high_watermark LONG
) AS
SELECT s.ts, s.dur, p.upid, p.pid, p.name AS process_name,
  CAST(s.value AS INT) AS rss_high_watermark
FROM counter_leading_intervals!(_rss_peak) s
CROSS JOIN process p ON p.id = s.track_id;
