-- Critical user journeys: the animations and gestures that Android's own apps mark with a slice
-- named J<NAME>.

CREATE PERFETTO TABLE _cuj_slice AS
SELECT row_number() OVER (ORDER BY s.ts, s.id) AS cuj_id, s.id AS slice_id, s.ts, s.dur, s.name,
  k.upid
FROM slice s
CROSS JOIN process_track k ON k.id = s.track_id
WHERE s.name GLOB 'J<*>' AND s.dur > 0;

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

-- The app's frames in each journey, a row for each layer. Marks narrow them down where there are any.
CREATE PERFETTO TABLE _cuj_layer_frame AS
SELECT c.cuj_id, f.surface_frame_token AS vsync, f.layer_name, f.jank_type
FROM _cuj c
CROSS JOIN actual_frame_timeline_slice f ON f.upid = c.upid
WHERE ifnull(f.surface_frame_token >= c.begin_vsync, f.ts + f.dur > c.ts)
  AND ifnull(f.surface_frame_token <= c.end_vsync, f.ts < c.ts_end)
  AND ifnull(f.layer_name GLOB '*#' || c.layer_id, f.layer_name NOTNULL);

-- The layer of each journey whose frames all have the same one
CREATE PERFETTO TABLE android_jank_cuj_layer_name(
  -- The journey
  cuj_id LONG,
  -- The layer
  layer_name STRING
) AS
SELECT cuj_id, max(layer_name) AS layer_name
FROM _cuj_layer_frame
GROUP BY cuj_id
HAVING count(DISTINCT layer_name) = 1;
