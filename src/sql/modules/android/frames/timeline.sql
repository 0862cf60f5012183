-- The frames of Android's view system, as `sonde explain` finds them.

-- Each frame that was drawn. Where it has several slices of a kind, the first is given.
CREATE PERFETTO TABLE android_frames(
  -- The vsync id or, before Android 12, a count from 1
  frame_id LONG,
  -- Start, by the actual timeline or else by its doFrame
  ts TIMESTAMP,
  -- Length, by that timeline or else until it was drawn
  dur DURATION,
  -- Its Choreographer#doFrame
  do_frame_id JOINID(slice.id),
  -- Its drawing on the RenderThread
  draw_frame_id JOINID(slice.id),
  -- Its slice on the actual timeline
  actual_frame_timeline_id JOINID(slice.id),
  -- Its slice on the expected timeline
  expected_frame_timeline_id JOINID(slice.id),
  -- The thread that drew it
  render_thread_utid JOINID(thread.id),
  -- The thread of its doFrame
  ui_thread_utid JOINID(thread.id),
  -- How many slices it has on the actual timeline: one a layer
  actual_frame_timeline_count LONG,
  -- Always 1
  expected_frame_timeline_count LONG,
  -- How many drawings it has
  draw_frame_count LONG,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING
) AS
SELECT f.frame_id, f.ts, f.dur, f.do_frame_id, f.first_draw_id AS draw_frame_id,
  f.actual_id AS actual_frame_timeline_id, f.expected_id AS expected_frame_timeline_id,
  f.render_utid AS render_thread_utid, f.ui_utid AS ui_thread_utid,
  f.actual_count AS actual_frame_timeline_count, 1 AS expected_frame_timeline_count,
  f.draw_count AS draw_frame_count, f.upid, p.name AS process_name
FROM _ui_frame f
CROSS JOIN process p ON p.id = f.upid
WHERE f.draw_count > 0;

-- The first frame of any app that starts after a time
CREATE PERFETTO FUNCTION android_first_frame_after(
  -- The time
  ts TIMESTAMP
) RETURNS TABLE(
  -- The vsync id or, before Android 12, a count from 1
  frame_id LONG,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- Its Choreographer#doFrame
  do_frame_id JOINID(slice.id),
  -- Its drawing on the RenderThread
  draw_frame_id JOINID(slice.id),
  -- Its slice on the actual timeline
  actual_frame_timeline_id JOINID(slice.id),
  -- Its slice on the expected timeline
  expected_frame_timeline_id JOINID(slice.id),
  -- The thread that drew it
  render_thread_utid JOINID(thread.id),
  -- The thread of its doFrame
  ui_thread_utid JOINID(thread.id)
) AS
SELECT f.frame_id, f.ts, f.dur, f.do_frame_id, f.draw_frame_id, f.actual_frame_timeline_id,
  f.expected_frame_timeline_id, f.render_thread_utid, f.ui_thread_utid
FROM android_frames f
WHERE f.ts > $ts
ORDER BY f.ts
LIMIT 1;

-- Each doFrame that has a vsync id, whether or not it led to drawing
CREATE PERFETTO TABLE android_frames_choreographer_do_frame(
  -- The slice
  id ID(slice.id),
  -- The vsync id
  frame_id LONG,
  -- Its thread
  ui_thread_utid JOINID(thread.id),
  -- The process
  upid JOINID(process.id),
  -- Start
  ts TIMESTAMP
) AS
SELECT s.id, f.frame_id, f.ui_utid AS ui_thread_utid, f.upid, s.ts
FROM _ui_frame f
CROSS JOIN slice s ON s.id = f.do_frame_id
WHERE f.has_token;

-- Each drawing that has a vsync id
CREATE PERFETTO TABLE android_frames_draw_frame(
  -- The slice
  id ID(slice.id),
  -- The vsync id
  frame_id LONG,
  -- Its thread
  render_thread_utid JOINID(thread.id),
  -- The process
  upid JOINID(process.id)
) AS
SELECT id, CAST(substr(name, instr(name, ' ')) AS INT) AS frame_id, utid AS render_thread_utid, upid
FROM thread_slice
WHERE name GLOB 'DrawFrame* [1-9]*';

CREATE PERFETTO TABLE _frame_drawing AS
SELECT f.id AS frame, d.id AS slice_id, d.dur
FROM _ui_frame f
CROSS JOIN slice first ON first.id = f.first_draw_id
CROSS JOIN slice d ON d.track_id = first.track_id AND d.id BETWEEN first.id AND f.last_draw_id
WHERE d.name = first.name;

-- Vsync ids start again when SurfaceFlinger does.
CREATE PERFETTO TABLE _frame_token AS
SELECT id,
  ifnull(min(ts) OVER (PARTITION BY upid, frame_id ORDER BY ts
    RANGE BETWEEN 1000000000 FOLLOWING AND UNBOUNDED FOLLOWING), 9223372036854775807) AS reused_ts
FROM _ui_frame;

-- The frames again, with a row for each pair of a layer and a drawing
CREATE PERFETTO TABLE android_frames_layers(
  -- The vsync id or, before Android 12, a count from 1
  frame_id LONG,
  -- The layer's start
  ts TIMESTAMP,
  -- The layer's length
  dur DURATION,
  -- The layer's end
  ts_end TIMESTAMP,
  -- Its Choreographer#doFrame
  do_frame_id JOINID(slice.id),
  -- Its drawing on the RenderThread
  draw_frame_id JOINID(slice.id),
  -- Its slice on the actual timeline
  actual_frame_timeline_id JOINID(slice.id),
  -- Its slice on the expected timeline
  expected_frame_timeline_id JOINID(slice.id),
  -- The thread that drew it
  render_thread_utid JOINID(thread.id),
  -- The thread of its doFrame
  ui_thread_utid JOINID(thread.id),
  -- The number after # in the layer's name
  layer_id LONG,
  -- The layer
  layer_name STRING,
  -- The process
  upid JOINID(process.id),
  -- The process's name
  process_name STRING
) AS
SELECT f.frame_id, ifnull(a.ts, f.ts) AS ts, ifnull(a.dur, f.dur) AS dur,
  ifnull(a.ts + a.dur, f.ts + f.dur) AS ts_end, f.do_frame_id, d.slice_id AS draw_frame_id,
  a.id AS actual_frame_timeline_id, f.expected_id AS expected_frame_timeline_id,
  f.render_utid AS render_thread_utid, f.ui_utid AS ui_thread_utid,
  CAST(str_split(a.layer_name, '#', 1) AS INT) AS layer_id, a.layer_name, f.upid,
  p.name AS process_name
FROM (
  SELECT drawing.*, token.reused_ts AS token_reused_ts
  FROM _frame_drawing drawing
  CROSS JOIN _frame_token token ON token.id = drawing.frame) d
CROSS JOIN _ui_frame f ON f.id = d.frame
CROSS JOIN process p ON p.id = f.upid
LEFT JOIN actual_frame_timeline_slice a ON a.surface_frame_token = f.frame_id AND a.upid = f.upid
  AND f.has_token AND a.ts >= f.ts AND a.ts < d.token_reused_ts;
