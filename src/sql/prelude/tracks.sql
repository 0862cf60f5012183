-- The rarer kinds of track. The common ones are in table/track_tables.c.

-- Tracks of GPU and display work
CREATE PERFETTO TABLE gpu_track(
  -- Its row of track
  id ID(track.id),
  -- Name
  name STRING,
  -- What it holds
  type STRING,
  -- Track it is shown under
  parent_id JOINID(track.id),
  -- Further details
  source_arg_set_id ARGSETID,
  -- What tells it from others of its type
  dimension_arg_set_id ARGSETID,
  -- Always 0
  machine_id LONG,
  -- The same as type
  scope STRING,
  -- What it shows
  description STRING,
  -- Graphics context
  context_id LONG
) AS
SELECT id, name, type, parent_id, source_arg_set_id, dimension_arg_set_id, machine_id,
  type AS scope, extract_arg(source_arg_set_id, 'description') AS description,
  extract_arg(dimension_arg_set_id, 'context_id') AS context_id
FROM track
WHERE sonde_is_counter = 0
  AND (type GLOB 'drm_*' OR type GLOB 'gpu_*' OR type GLOB 'mali_*'
    OR type IN ('vulkan_events', 'graphics_frame_event'));

-- Tracks of counters that belong to a GPU
CREATE PERFETTO TABLE gpu_counter_track(
  -- Its row of track
  id ID(track.id),
  -- Name
  name STRING,
  -- What it holds
  type STRING,
  -- Track it is shown under
  parent_id JOINID(track.id),
  -- Further details
  source_arg_set_id ARGSETID,
  -- Always 0
  machine_id LONG,
  -- Unit of its values
  unit STRING,
  -- What it measures
  description STRING,
  -- Its GPU
  ugpu LONG,
  -- The same as ugpu
  gpu_id LONG
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description,
  extract_arg(dimension_arg_set_id, 'gpu') AS ugpu,
  extract_arg(dimension_arg_set_id, 'gpu') AS gpu_id
FROM counter_track
WHERE gpu_id IS NOT NULL;

-- Tracks of the counters that were read with each sample
CREATE PERFETTO TABLE perf_counter_track(
  -- Its row of track
  id ID(track.id),
  -- Name
  name STRING,
  -- What it holds
  type STRING,
  -- Track it is shown under
  parent_id JOINID(track.id),
  -- Further details
  source_arg_set_id ARGSETID,
  -- Always 0
  machine_id LONG,
  -- Unit of its values
  unit STRING,
  -- What it measures
  description STRING,
  -- Its row of sonde_perf_event
  perf_session_id LONG,
  -- Its CPU
  cpu LONG,
  -- 1 for the event that triggers samples
  is_timebase BOOL
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description,
  extract_arg(dimension_arg_set_id, 'cpu') AS cpu,
  extract_arg(dimension_arg_set_id, 'perf_session_id') AS perf_session_id,
  extract_arg(source_arg_set_id, 'is_timebase') AS is_timebase
FROM counter_track
WHERE type GLOB 'perf_*_counter';
