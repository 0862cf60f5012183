-- The memory of each process over time.

-- A span for each change, from the kernel's rss_stat or from polling. A size is null until its
-- first sample.
CREATE PERFETTO VIEW memory_rss_and_swap_per_process(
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
  -- Resident anonymous memory, in bytes
  anon_rss LONG,
  -- Resident pages of files
  file_rss LONG,
  -- Resident shared memory
  shmem_rss LONG,
  -- The sum of those three
  rss LONG,
  -- Memory that is swapped out
  swap LONG,
  -- anon_rss + swap, which is what the process itself allocated
  anon_rss_and_swap LONG,
  -- rss + swap
  rss_and_swap LONG
) AS
SELECT m.ts, m.dur, m.upid, p.pid, p.name AS process_name, m.anon_rss, m.file_rss, m.shmem_rss,
  m.rss, m.swap, m.anon_rss + ifnull(m.swap, 0) AS anon_rss_and_swap,
  m.rss + ifnull(m.swap, 0) AS rss_and_swap
FROM (SELECT *, anon_rss + file_rss + ifnull(shmem_rss, 0) AS rss FROM _process_memory) m
JOIN process p ON p.id = m.upid;
