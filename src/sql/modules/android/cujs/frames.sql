-- How smooth each critical user journey was, from the frame timeline.

-- The app's frames in each journey, a row for each layer, or only for its own if that is known.
CREATE PERFETTO TABLE _cuj_layer_frame AS
SELECT b.cuj_id, f.surface_frame_token AS vsync, f.id
FROM _android_jank_cuj_vsync_boundary b
LEFT JOIN android_jank_cuj_layer_name own ON own.cuj_id = b.cuj_id
CROSS JOIN actual_frame_timeline_slice f
  ON f.upid = b.upid AND f.surface_frame_token BETWEEN b.vsync_min AND b.vsync_max
WHERE ifnull(f.layer_name = own.layer_name, own.layer_name ISNULL);

CREATE PERFETTO TABLE _cuj_missed_callback AS
SELECT CAST(regexp_extract(mark, 'Callback#(\d+)') AS INT) AS vsync, mark GLOB '*SF*' AS by_sf,
  mark GLOB '*HWUI*' AS by_hwui
FROM _cuj_mark
WHERE mark GLOB 'FT#Missed*Callback#*';

-- Without an expected slice, a frame is taken to have had a period of 60 Hz.
CREATE PERFETTO TABLE _android_jank_cuj_frame_timeline AS
SELECT own.cuj_id, own.vsync, max(android_is_app_jank_type(f.jank_type)) AS app_missed,
  max(android_is_sf_jank_type(f.jank_type)) AS sf_missed,
  max(abs(ifnull(f.jank_score, 0))) AS jank_score,
  own.vsync IN (SELECT vsync FROM _cuj_missed_callback WHERE by_sf) AS sf_callback_missed,
  own.vsync IN (SELECT vsync FROM _cuj_missed_callback WHERE by_hwui) AS hwui_callback_missed,
  min(f.on_time_finish) AS on_time_finish, max(f.ts + f.dur) AS ts_end_actual, max(f.dur) AS dur,
  ifnull(max(due.dur), 16600000) AS dur_expected,
  count(DISTINCT f.layer_name) AS number_of_layers_for_frame, max(f.layer_name) AS frame_layer_name
FROM _cuj_layer_frame own
CROSS JOIN actual_frame_timeline_slice f ON f.id = own.id
LEFT JOIN expected_frame_timeline_slice due
  ON due.surface_frame_token = own.vsync AND due.upid = f.upid
WHERE f.dur > 0
GROUP BY own.cuj_id, own.vsync;

-- The frames that gave the GPU some work.
CREATE PERFETTO TABLE _android_jank_cuj_frame AS
SELECT b.cuj_id, row_number() OVER (PARTITION BY b.cuj_id ORDER BY b.vsync) AS frame_number, b.vsync,
  b.ts, b.ts_expected, b.ts_do_frame_start, drawn.fences AS gpu_fence_count,
  drawn.fences > 0 AS drew_anything, app_missed, sf_missed, jank_score, sf_callback_missed,
  hwui_callback_missed, on_time_finish, ts_end_actual - b.ts AS dur,
  ts_end_actual - b.ts_do_frame_start AS dur_unadjusted, dur_expected, ts_end_actual AS ts_end
FROM (
  SELECT cuj_id, vsync, count(fence_idx) AS fences
  FROM _android_jank_cuj_gpu_completion_fence
  GROUP BY 1, 2) drawn
JOIN _android_jank_cuj_main_thread_frame_boundary b USING (cuj_id, vsync)
JOIN _android_jank_cuj_frame_timeline USING (cuj_id, vsync);

CREATE PERFETTO TABLE _cuj_frame_count AS
SELECT cuj_id, count() AS total, sum(app_missed) AS by_app, sum(sf_missed) AS by_compositor
FROM _android_jank_cuj_frame_timeline
GROUP BY cuj_id;

-- Each journey, cancelled ones too. The counts are null for those, and where its thread,
-- the marked one or else the main one, has no frames.
CREATE PERFETTO TABLE android_jank_cuj_slice_summary(
  -- The journey
  cuj_id LONG,
  -- J<NAME>
  name STRING,
  -- The process's name
  process_name STRING,
  -- completed, canceled, or null if its end is not marked
  state STRING,
  -- Its frames
  total_frames LONG,
  -- Those that the app made late
  missed_app_frames LONG,
  -- Those that SurfaceFlinger or the display made late
  missed_sf_frames LONG,
  -- The layer that it drew to
  layer_name STRING,
  -- When its first frame was due, or the slice's start if it has none or was cancelled
  ts TIMESTAMP,
  -- Until the end of its last Choreographer#doFrame; else the slice's length
  dur DURATION,
  -- The slice's track
  track_id JOINID(track.id),
  -- The slice
  slice_id JOINID(slice.id)
) AS
SELECT c.cuj_id, c.cuj_slice_name AS name, c.process_name, c.state, n.total AS total_frames,
  n.by_app AS missed_app_frames, n.by_compositor AS missed_sf_frames, layer.layer_name,
  ifnull(work.ts, c.ts) AS ts, ifnull(work.dur, c.dur) AS dur, s.track_id, c.slice_id
FROM _cuj c
CROSS JOIN slice s ON s.id = c.slice_id
LEFT JOIN _cuj_frame_count n ON n.cuj_id = c.cuj_id
LEFT JOIN _android_jank_cuj_main_thread_cuj_boundary work
  ON work.cuj_id = c.cuj_id AND c.cuj_id IN (SELECT cuj_id FROM android_jank_cuj)
LEFT JOIN android_jank_cuj_layer_name layer ON layer.cuj_id = c.cuj_id;
