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
SELECT c.cuj_id, c.upid, p.name AS process_name, c.name AS cuj_slice_name,
  substr(c.name, 3, length(c.name) - 3) AS cuj_name, c.slice_id, c.ts, c.ts + c.dur AS ts_end, c.dur,
  max(iif(mark GLOB 'FT#end*', 'completed', NULL)) AS state,
  max(m.utid) FILTER (WHERE mark = 'UIThread') AS ui_thread,
  max(CAST(regexp_extract(mark, 'layerId#(\d+)') AS INT)) AS layer_id,
  max(CAST(regexp_extract(mark, 'beginVsync#(\d+)') AS INT)) AS begin_vsync,
  max(CAST(regexp_extract(mark, 'endVsync#(\d+)') AS INT)) AS end_vsync
FROM _cuj_slice c
CROSS JOIN process p ON p.id = c.upid
LEFT JOIN _cuj_mark m ON m.cuj = c.name AND m.upid = c.upid AND m.ts BETWEEN c.ts AND c.ts + c.dur
GROUP BY c.cuj_id
HAVING max(mark GLOB 'FT#cancel*') IS NOT 1 AND (state NOTNULL OR c.dur > 4000000);
