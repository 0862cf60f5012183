-- Critical user journeys: the animations and gestures that Android's own apps mark with a slice
-- named J<NAME>. Only processes named `com.android.*` or `com.google.android*` count.

CREATE PERFETTO TABLE _cuj_slice AS
SELECT row_number() OVER (ORDER BY s.ts, s.id) AS cuj_id, s.id AS slice_id, s.ts, s.dur, s.name,
  k.upid
FROM slice s
CROSS JOIN process_track k ON k.id = s.track_id
CROSS JOIN process p ON p.id = k.upid
WHERE s.name GLOB 'J<*>' AND s.dur > 0
  AND (p.name GLOB 'com.android.*' OR p.name GLOB 'com.google.android*');

-- Marks are on a track with the journey's name. Older versions put its name before theirs instead.
CREATE PERFETTO TABLE _cuj_mark AS
SELECT s.ts, regexp_extract(s.name, '(?:^|#)(FT#.*|UIThread$)') AS mark,
  ifnull(regexp_extract(s.name, '^(J<.*>)#'), k.name) AS cuj, ifnull(k.upid, t.upid) AS upid, t.utid
FROM slice s
LEFT JOIN process_track k ON k.id = s.track_id
LEFT JOIN thread_track own ON own.id = s.track_id
LEFT JOIN thread t ON t.id = own.utid
WHERE s.name GLOB 'FT#*' OR s.name GLOB 'J<*>#*';

CREATE PERFETTO TABLE _cuj AS
SELECT c.cuj_id, c.upid, p.name AS process_name, c.name AS cuj_slice_name,
  substr(c.name, 3, length(c.name) - 3) AS cuj_name, c.slice_id, c.ts, c.ts + c.dur AS ts_end, c.dur,
  CASE WHEN max(mark GLOB 'FT#cancel*') THEN 'canceled'
    WHEN max(mark GLOB 'FT#end*') THEN 'completed' END AS state,
  max(m.utid) FILTER (WHERE mark = 'UIThread') AS ui_thread,
  max(CAST(regexp_extract(mark, 'layerId#(\d+)') AS INT)) AS layer_id,
  max(CAST(regexp_extract(mark, 'beginVsync#(\d+)') AS INT)) AS begin_vsync,
  max(CAST(regexp_extract(mark, 'endVsync#(\d+)') AS INT)) AS end_vsync
FROM _cuj_slice c
CROSS JOIN process p ON p.id = c.upid
LEFT JOIN _cuj_mark m ON m.cuj = c.name AND m.upid = c.upid AND m.ts BETWEEN c.ts AND c.ts + c.dur
GROUP BY c.cuj_id;

-- Each journey that was not cancelled
CREATE PERFETTO TABLE android_jank_cuj(
  -- A count from 1, in which cancelled journeys leave gaps
  cuj_id LONG,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- J<NAME>
  cuj_slice_name STRING,
  -- NAME
  cuj_name STRING,
  -- The slice
  slice_id JOINID(slice.id),
  -- Its start
  ts TIMESTAMP,
  -- Its end
  ts_end TIMESTAMP,
  -- Its length
  dur DURATION,
  -- completed, or null if its end is not marked. One of 4 ms or less is then taken for cancelled.
  state STRING,
  -- The thread that drew it, if that is marked
  ui_thread JOINID(thread.id),
  -- The layer that it drew to
  layer_id LONG,
  -- The vsync id of its first frame
  begin_vsync LONG,
  -- That of its last
  end_vsync LONG
) AS
SELECT cuj_id, upid, process_name, slice_id, cuj_slice_name, ts, dur, ts_end, cuj_name, state,
  ui_thread, layer_id, begin_vsync, end_vsync
FROM _cuj
WHERE state = 'completed' OR (state ISNULL AND dur > 4000000);

-- A journey's thread is the marked one, or else the main thread.
CREATE PERFETTO TABLE _android_jank_cuj_do_frames AS
SELECT c.cuj_id, c.ui_thread, t.id AS utid, s.id, f.frame_id AS vsync, s.ts, c.upid,
  s.ts + s.dur AS ts_end, s.track_id
FROM _cuj c
CROSS JOIN thread t ON t.upid = c.upid AND ifnull(t.id = c.ui_thread, t.is_main_thread)
CROSS JOIN android_frames_choreographer_do_frame f ON f.ui_thread_utid = t.id AND f.ts <= c.ts_end
CROSS JOIN slice s ON s.id = f.id
WHERE s.dur >= 0 AND s.ts + s.dur >= c.ts
  AND f.frame_id BETWEEN max(ifnull(c.begin_vsync, 1), 1) AND ifnull(c.end_vsync, f.frame_id);

-- The layer of each journey whose thread and frames are marked: the marked layer, or else the only
-- one that those frames drew to
CREATE PERFETTO TABLE android_jank_cuj_layer_name(
  -- The journey
  cuj_id LONG,
  -- The layer
  layer_name STRING
) AS
SELECT c.cuj_id, max(f.layer_name) AS layer_name
FROM _cuj c
CROSS JOIN actual_frame_timeline_slice f
  ON f.upid = c.upid AND f.surface_frame_token BETWEEN c.begin_vsync AND c.end_vsync
WHERE c.ui_thread NOTNULL AND f.layer_name GLOB '*#' || ifnull(c.layer_id, '*')
GROUP BY c.cuj_id
HAVING count(DISTINCT f.layer_name) = 1;
