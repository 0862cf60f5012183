-- The camera of Pixel phones.

-- Each frame's passage through one node of the camera's pipeline
CREATE PERFETTO TABLE pixel_camera_frames(
  -- The slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- The thread
  utid JOINID(thread.id),
  -- The thread's name
  thread_name STRING,
  -- The node
  node STRING,
  -- The node's group of ports
  port_group STRING,
  -- The frame
  frame_number LONG,
  -- The camera
  cam_id LONG
) AS
SELECT id, ts, dur, track_id, utid, thread_name, regexp_extract(name, '^cam[^_]*_([^:]*)') AS node,
  regexp_extract(name, ':(.*?) \(') AS port_group,
  CAST(regexp_extract(name, '\(frame (\d+)') AS INT) AS frame_number,
  CAST(substr(name, 4) AS INT) AS cam_id
FROM thread_slice
WHERE name GLOB 'cam*_*:* (frame *)' AND dur >= 0;

-- Where several processes have the name, the first in that order stands for all.
CREATE PERFETTO MACRO _camera_memory_changes(part Expr, pattern Expr, preference Expr)
RETURNS TableOrSubquery AS (
  SELECT ts, $part AS part, resident - lag(resident, 1, 0) OVER (ORDER BY ts) AS change
  FROM (
    SELECT ts, ifnull(anon_rss, 0) + ifnull(file_rss, 0) + ifnull(shmem_rss, 0) AS resident
    FROM memory_rss_and_swap_per_process
    WHERE upid = (
      SELECT p.id FROM process p WHERE regexp($pattern, p.name) ORDER BY $preference DESC LIMIT 1))
);

CREATE PERFETTO MACRO _camera_memory(part Expr) RETURNS Expr AS
CAST(total(total(change) FILTER (WHERE part = $part)) OVER (ORDER BY ts) AS INT);

-- The memory that the camera uses, in bytes, over time
CREATE PERFETTO TABLE pixel_camera_memory_span(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- Resident in the camera app
  gca_rss LONG,
  -- Resident in the camera's provider
  hal_rss LONG,
  -- Resident in cameraserver
  cameraserver_rss LONG,
  -- The whole device's DMA heap
  dma LONG,
  -- Their sum
  rss_and_dma LONG
) AS
SELECT *, gca_rss + hal_rss + cameraserver_rss + dma AS rss_and_dma
FROM (
  SELECT ts, lead(ts, 1, trace_end() + 1) OVER (ORDER BY ts) - ts AS dur,
    _camera_memory!('app') AS gca_rss, _camera_memory!('provider') AS hal_rss,
    _camera_memory!('server') AS cameraserver_rss, _camera_memory!('dma') AS dma
  FROM (
    SELECT * FROM _camera_memory_changes!('app', '(?:GoogleCamera(?:Eng)?|googlecamera\.fishfood)$',
      (SELECT max(rss) FROM memory_rss_and_swap_per_process WHERE upid = p.id))
    UNION ALL
    SELECT * FROM _camera_memory_changes!('provider', 'camera\.provider', p.start_ts)
    UNION ALL
    SELECT * FROM _camera_memory_changes!('server', 'cameraserver$', p.start_ts)
    UNION ALL
    SELECT ts, 'dma', value - lag(value, 1, 0) OVER (ORDER BY ts)
    FROM counter
    WHERE track_id IN (SELECT id FROM track WHERE name = 'mem.dma_heap'))
  GROUP BY ts)
WHERE dur > 0;
