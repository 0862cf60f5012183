-- The memory that the GPU's driver holds for each process.

-- Each sample, with the time that it held
CREATE PERFETTO TABLE android_gpu_memory_per_process(
  -- Start
  ts TIMESTAMP,
  -- Length; the last includes the final nanosecond of the process, or of the recording
  dur DURATION,
  -- The process
  upid JOINID(process.id),
  -- Bytes
  gpu_memory LONG
) AS
SELECT ts, dur, upid, CAST(value AS INT) AS gpu_memory
FROM _all_counters_per_process
WHERE name = 'GPU Memory';
