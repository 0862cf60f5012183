-- How smooth each critical user journey was, from the frame timeline.

CREATE PERFETTO TABLE _cuj_frame_count AS
SELECT cuj_id, count(DISTINCT vsync) AS total,
  count(DISTINCT vsync) FILTER (WHERE android_is_app_jank_type(jank_type)) AS by_app,
  count(DISTINCT vsync) FILTER (WHERE android_is_sf_jank_type(jank_type)) AS by_compositor
FROM _cuj_layer_frame
WHERE cuj_id IN (SELECT cuj_id FROM android_jank_cuj)
GROUP BY cuj_id;

-- From when the first doFrame was due, or began if that is earlier, to the end of the last.
CREATE PERFETTO TABLE _cuj_work AS
SELECT c.cuj_id, min(min(work.ts, ifnull(due.ts, work.ts))) AS ts, max(work.ts + work.dur) AS ts_end
FROM android_jank_cuj c
CROSS JOIN android_frames_choreographer_do_frame f
  ON f.ui_thread_utid = c.ui_thread AND f.frame_id BETWEEN c.begin_vsync AND c.end_vsync
CROSS JOIN slice work ON work.id = f.id
LEFT JOIN expected_frame_timeline_slice due
  ON due.surface_frame_token = f.frame_id AND due.upid = c.upid
WHERE work.dur >= 0
GROUP BY c.cuj_id;

-- Each journey, cancelled ones too. The counts are null for those, and where it has no frames.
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
  -- When its first frame was due, if its thread and frames are marked; else the slice's start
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
  ifnull(work.ts, c.ts) AS ts, ifnull(work.ts_end - work.ts, c.dur) AS dur, s.track_id, c.slice_id
FROM _cuj c
CROSS JOIN slice s ON s.id = c.slice_id
LEFT JOIN _cuj_frame_count n ON n.cuj_id = c.cuj_id
LEFT JOIN _cuj_work work ON work.cuj_id = c.cuj_id
LEFT JOIN android_jank_cuj_layer_name layer ON layer.cuj_id = c.cuj_id;
