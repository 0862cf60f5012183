-- SurfaceFlinger's two timelines, as Perfetto shows them.

-- The time that each frame was given
CREATE PERFETTO TABLE expected_frame_timeline_slice(
  -- Its row of slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- -1 if unfinished
  dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- Category
  category STRING,
  -- The frame's token
  name STRING,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID,
  -- The compositor's frame
  display_frame_token LONG,
  -- The app's frame; null on a display frame
  surface_frame_token LONG,
  -- The app, or the compositor
  upid JOINID(process.id),
  -- The app's layer
  layer_name STRING
) AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
  f.display_frame_token, f.surface_frame_token, f.upid, f.layer_name
FROM _frame_timeline f
CROSS JOIN slice s ON s.id = f.slice_id
WHERE f.is_actual = 0
ORDER BY f.slice_id;

-- The time that each frame took, and how it fared
CREATE PERFETTO TABLE actual_frame_timeline_slice(
  -- Its row of slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- -1 if unfinished
  dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- Category
  category STRING,
  -- The frame's token
  name STRING,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID,
  -- The compositor's frame
  display_frame_token LONG,
  -- The app, or the compositor
  upid JOINID(process.id),
  -- The app's frame; null on a display frame
  surface_frame_token LONG,
  -- The app's layer
  layer_name STRING,
  -- On time, late, early or dropped
  present_type STRING,
  -- 1 if its work met the deadline
  on_time_finish BOOL,
  -- 1 if the GPU composed it
  gpu_composition BOOL,
  -- SurfaceFlinger's names for what went wrong
  jank_type STRING,
  -- None, Partial, Full or Unknown
  jank_severity_type STRING,
  -- Whether its deadline was still known
  prediction_type STRING,
  -- Who is at fault
  jank_tag STRING,
  -- The same by SurfaceFlinger's newer rules; Unspecified if not recorded
  jank_tag_experimental STRING,
  -- How bad the jank was, if recorded
  jank_score DOUBLE,
  -- Of a display frame: the app frames that it latched unsignaled and showed on time, if recorded
  latched_unsignaled_count LONG,
  -- Those whose fence signaled after the latch but in time for the vsync, if recorded
  addressable_unsignaled_latch_count LONG,
  -- The state of an app frame's fence at the first try to latch it, if recorded
  latched_fence_state STRING
) AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
  f.display_frame_token, f.surface_frame_token, f.upid, f.layer_name, f.present_type,
  f.on_time_finish, f.gpu_composition, f.jank_type, f.jank_severity_type, f.prediction_type,
  f.jank_tag, extract_arg(s.arg_set_id, 'Jank tag (experimental)') AS jank_tag_experimental,
  extract_arg(s.arg_set_id, 'Jank Severity Score') AS jank_score,
  extract_arg(s.arg_set_id, 'Latched unsignaled count') AS latched_unsignaled_count,
  extract_arg(s.arg_set_id, 'Addressable unsignaled latch count')
    AS addressable_unsignaled_latch_count,
  extract_arg(s.arg_set_id, 'Latched fence state') AS latched_fence_state
FROM _frame_timeline f
CROSS JOIN slice s ON s.id = f.slice_id
WHERE f.is_actual = 1
ORDER BY f.slice_id;
