-- Tests of actual_frame_timeline_slice.jank_type.

-- 1 if the app made the frame late
CREATE PERFETTO FUNCTION android_is_app_jank_type(
  -- The frame's jank_type
  jank_type STRING
) RETURNS BOOL AS
SELECT $jank_type REGEXP 'App (Deadline Missed|Resynced Jitter)';

-- 1 if SurfaceFlinger or the display did
CREATE PERFETTO FUNCTION android_is_sf_jank_type(
  -- The frame's jank_type
  jank_type STRING
) RETURNS BOOL AS
SELECT $jank_type
  REGEXP 'SurfaceFlinger ([CG]PU Deadline Missed|Scheduling)|Prediction Error|Display HAL';

-- 1 if either did, or the frame was dropped
CREATE PERFETTO FUNCTION android_is_missed_frame_type(
  -- The frame's jank_type
  jank_type STRING
) RETURNS BOOL AS
SELECT max(instr($jank_type, 'Dropped Frame') > 0, android_is_app_jank_type($jank_type),
  android_is_sf_jank_type($jank_type));
