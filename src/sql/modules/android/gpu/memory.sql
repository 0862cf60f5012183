-- The memory that the GPU's driver holds for each process.

-- Each sample, with the time that it held
CREATE PERFETTO TABLE android_gpu_memory_per_process(
  -- Start
  ts TIMESTAMP,
  -- Length; the last includes the recording's final nanosecond
  dur DURATION,
  -- The process
  upid JOINID(process.id),
  -- Bytes
  gpu_memory LONG
) AS
SELECT c.ts, lead(c.ts, 1, trace_end() + 1) OVER (PARTITION BY k.id ORDER BY c.ts, c.id) - c.ts AS dur,
  k.upid, CAST(c.value AS INT) AS gpu_memory
FROM process_counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name = 'GPU Memory';
