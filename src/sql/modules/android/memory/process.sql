-- The memory of each process beside its importance.

CREATE PERFETTO VIEW _memory_sizes AS
SELECT ts, dur, upid, anon_rss, file_rss, shmem_rss, rss, swap, anon_rss_and_swap, rss_and_swap
FROM memory_rss_and_swap_per_process;

CREATE VIRTUAL TABLE _score_and_sizes
USING span_outer_join(android_oom_adj_intervals PARTITIONED upid, _memory_sizes PARTITIONED upid);

-- A span for each change of either
CREATE PERFETTO TABLE memory_oom_score_with_rss_and_swap_per_process(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- Its oom_score_adj
  score LONG,
  -- A rough name for the score
  bucket STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's name; null where it has no score
  process_name STRING,
  -- The process's id on the system
  pid LONG,
  -- system_server's last updateOomAdj slice before it
  oom_adj_id JOINID(slice.id),
  -- That slice's start
  oom_adj_ts TIMESTAMP,
  -- Its length
  oom_adj_dur DURATION,
  -- Its track
  oom_adj_track_id JOINID(track.id),
  -- Its thread's name
  oom_adj_thread_name STRING,
  -- The reason in its name
  oom_adj_reason STRING,
  -- Name of the slice around it
  oom_adj_trigger STRING,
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
SELECT j.ts, j.dur, score, bucket, j.upid, j.process_name, p.pid, oom_adj_id, oom_adj_ts,
  oom_adj_dur, oom_adj_track_id, oom_adj_thread_name, oom_adj_reason, oom_adj_trigger, anon_rss,
  file_rss, shmem_rss, rss, swap, anon_rss_and_swap, rss_and_swap
FROM _score_and_sizes j
CROSS JOIN process p ON p.id = j.upid;
