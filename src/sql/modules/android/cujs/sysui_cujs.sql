-- Critical user journeys of both kinds: animations, J<NAME>, and waits, L<NAME>.

-- Each row of android_jank_cuj whose thread and frames are marked, from its first expected frame to
-- the end of its last Choreographer#doFrame
CREATE PERFETTO TABLE android_sysui_jank_cujs(
  -- Its row of android_jank_cuj
  cuj_id LONG,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- The slice's name
  cuj_slice_name STRING,
  -- The name within its brackets
  cuj_name STRING,
  -- The slice
  slice_id JOINID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- End
  ts_end TIMESTAMP,
  -- Length
  dur DURATION,
  -- completed, or null if its end is not marked
  state STRING,
  -- The thread that drew it
  ui_thread JOINID(thread.id),
  -- The layer that it drew to
  layer_id LONG,
  -- The vsync id of its first frame
  begin_vsync LONG,
  -- That of its last
  end_vsync LONG
) AS
SELECT c.cuj_id, c.upid, c.process_name, c.cuj_slice_name, c.cuj_name, c.slice_id,
  min(expected.ts) AS ts, max(work.ts + work.dur) AS ts_end,
  max(work.ts + work.dur) - min(expected.ts) AS dur, c.state, c.ui_thread, c.layer_id,
  c.begin_vsync, c.end_vsync
FROM android_jank_cuj c
CROSS JOIN android_frames f ON f.upid = c.upid AND _overlaps!(c, f)
CROSS JOIN slice expected ON expected.id = f.expected_frame_timeline_id
CROSS JOIN slice work ON work.id = f.do_frame_id
WHERE f.frame_id BETWEEN c.begin_vsync AND c.end_vsync AND f.ui_thread_utid = c.ui_thread
  AND work.dur >= 0
GROUP BY c.cuj_id;

CREATE PERFETTO TABLE _latency_mark AS
SELECT s.ts, k.upid, k.name AS cuj, iif(s.name = 'cancel', 'canceled', s.name) AS state
FROM process_track k
CROSS JOIN slice s ON s.track_id = k.id
WHERE k.name GLOB 'L<*>' AND s.name IN ('cancel', 'timeout');

-- Each wait that ended, such as that for the screen to unlock
CREATE PERFETTO TABLE android_sysui_latency_cujs(
  -- A count from 1
  cuj_id LONG,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- The slice's name
  cuj_slice_name STRING,
  -- The name within its brackets
  cuj_name STRING,
  -- The slice
  slice_id JOINID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- End
  ts_end TIMESTAMP,
  -- Length
  dur DURATION,
  -- completed, canceled or timeout
  state STRING
) AS
SELECT row_number() OVER (ORDER BY s.ts, s.id) AS cuj_id, k.upid, p.name AS process_name,
  s.name AS cuj_slice_name, substr(s.name, 3, length(s.name) - 3) AS cuj_name, s.id AS slice_id,
  s.ts, s.ts + s.dur AS ts_end, s.dur,
  (SELECT ifnull(min(m.state), 'completed') FROM _latency_mark m
   WHERE m.cuj = s.name AND m.upid = k.upid AND m.ts BETWEEN s.ts AND s.ts + s.dur) AS state
FROM slice s
CROSS JOIN process_track k ON k.id = s.track_id
CROSS JOIN process p ON p.id = k.upid
WHERE s.name GLOB 'L<*>' AND s.dur > 0;

-- Both kinds in one table
CREATE PERFETTO TABLE android_jank_latency_cujs(
  -- A count from 1, with the animations first
  cuj_id LONG,
  -- The same
  id LONG,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING,
  -- The slice's name
  cuj_slice_name STRING,
  -- The name within its brackets
  cuj_name STRING,
  -- The slice
  slice_id JOINID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- End
  ts_end TIMESTAMP,
  -- Length
  dur DURATION,
  -- completed, canceled, timeout, or null if its end is not marked
  state STRING,
  -- The thread that drew an animation, or the main thread for a wait
  ui_thread JOINID(thread.id),
  -- The layer that an animation drew to
  layer_id LONG,
  -- The vsync id of its first frame
  begin_vsync LONG,
  -- That of its last
  end_vsync LONG,
  -- jank for an animation, latency for a wait
  cuj_type STRING
) AS
SELECT row_number() OVER by_kind AS cuj_id, row_number() OVER by_kind AS id, upid, process_name,
  cuj_slice_name, cuj_name, slice_id, ts, ts_end, dur, state, ui_thread, layer_id, begin_vsync,
  end_vsync, cuj_type
FROM (
  SELECT *, 'jank' AS cuj_type FROM android_sysui_jank_cujs
  UNION ALL
  SELECT c.*, (SELECT max(t.id) FROM thread t WHERE t.upid = c.upid AND t.is_main_thread), NULL, NULL,
    NULL, 'latency'
  FROM android_sysui_latency_cujs c) either
WINDOW by_kind AS (ORDER BY cuj_type, either.cuj_id);

-- The calls that can hold up a frame, on the UI thread or the RenderThread, cut to each journey.
-- Perfetto has this table only after 58.2.
CREATE PERFETTO TABLE android_cuj_blocking_calls(
  -- The call's slice
  slice_id JOINID(slice.id),
  -- Its standard name, or its AIDL name
  name STRING,
  -- Its start, or the journey's if that is later
  ts TIMESTAMP,
  -- Its length within the journey
  dur DURATION,
  -- Its end, or the journey's if that is earlier
  ts_end TIMESTAMP,
  -- Its row of android_jank_latency_cujs
  cuj_id LONG,
  -- The journey's name
  cuj_name STRING,
  -- The process's name
  process_name STRING,
  -- The process
  upid JOINID(process.id),
  -- The thread
  utid JOINID(thread.id),
  -- jank or latency
  cuj_type STRING
) AS
SELECT call.id AS slice_id, call.name, max(call.ts, j.ts) AS ts, _overlap_dur!(j, call) AS dur,
  min(call.ts_end, j.ts_end) AS ts_end, j.cuj_id, j.cuj_name, j.process_name, j.upid, call.utid,
  j.cuj_type
FROM android_jank_latency_cujs j
CROSS JOIN thread t ON t.upid = j.upid AND (t.id = j.ui_thread OR t.name = 'RenderThread')
CROSS JOIN _android_critical_blocking_calls call ON call.utid = t.id AND _overlaps!(j, call);
