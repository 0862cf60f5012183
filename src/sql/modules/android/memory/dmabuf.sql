-- Buffers that are shared with devices, such as those of graphics, from the kernel's dma_heap_stat.

-- The graphics allocator works for whoever called it.
CREATE PERFETTO TABLE _allocator_call AS
SELECT t.server_ts AS ts, t.server_dur AS dur, t.server_utid, t.client_utid
FROM process p
CROSS JOIN android_binder_txns t ON t.server_upid = p.id
WHERE p.name REGEXP '^/vendor/bin/hw/(android\.hardware\.graphics|.*gralloc)\.allocator'
  AND t.is_sync;

CREATE PERFETTO TABLE _dmabuf_change AS
SELECT c.id, c.ts, CAST(c.value AS INT) AS size, extract_arg(c.arg_set_id, 'inode') AS inode,
  ifnull((SELECT a.client_utid FROM _allocator_call a
          WHERE c.value > 0 AND a.server_utid = k.utid AND a.ts <= c.ts AND a.ts + a.dur >= c.ts),
    k.utid) AS utid
FROM thread_counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name = 'mem.dma_heap_change';

-- Each allocation and release. A release counts for whoever allocated the buffer, and is left out if
-- that was not recorded.
CREATE PERFETTO TABLE android_dmabuf_allocs(
  -- When
  ts TIMESTAMP,
  -- Bytes; negative for a release
  buf_size LONG,
  -- Identifies the buffer while it lives
  inode LONG,
  -- The thread that allocated it, or that called the graphics allocator if binder calls were
  -- recorded
  utid JOINID(thread.id),
  -- That thread's id on the system
  tid LONG,
  -- Its name
  thread_name STRING,
  -- Its process
  upid JOINID(process.id),
  -- The process's id on the system
  pid LONG,
  -- The process's name
  process_name STRING
) AS
SELECT c.ts, c.size AS buf_size, c.inode, t.utid, t.tid, t.name AS thread_name, t.upid, p.pid,
  p.name AS process_name
FROM (
  SELECT id, ts, size, inode,
    iif(size > 0, utid, iif(lag(size) OVER buffer > 0, lag(utid) OVER buffer, NULL)) AS owner
  FROM _dmabuf_change
  WINDOW buffer AS (PARTITION BY inode ORDER BY ts, id)) c
CROSS JOIN thread t ON t.id = c.owner
LEFT JOIN process p ON p.id = t.upid
ORDER BY c.ts, c.id;

-- The running sum of those for each process
CREATE PERFETTO TABLE android_memory_cumulative_dmabuf(
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- The thread that the change counts for
  utid JOINID(thread.id),
  -- Its name
  thread_name STRING,
  -- When
  ts TIMESTAMP,
  -- Bytes gained since the recording began; the thread's own if its process is not known
  value LONG
) AS
SELECT upid, process_name, utid, thread_name, ts,
  sum(buf_size) OVER (PARTITION BY upid, iif(upid ISNULL, utid, NULL) ORDER BY ts) AS value
FROM android_dmabuf_allocs;
