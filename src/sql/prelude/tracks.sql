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
  -- Its machine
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
  -- Its machine
  machine_id LONG,
  -- Unit of its values
  unit STRING,
  -- What it measures
  description STRING,
  -- Its row of gpu
  ugpu LONG,
  -- That GPU's number on its machine
  gpu_id LONG
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description,
  extract_arg(dimension_arg_set_id, 'ugpu') AS ugpu,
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
  -- Its machine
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

-- Render stages, Vulkan submissions and GPU logs. Render stages have the columns from context_id on.
CREATE PERFETTO VIEW gpu_slice(
  -- Its row of slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- Its row of gpu_track
  track_id JOINID(track.id),
  -- Category
  category STRING,
  -- Name
  name STRING,
  -- 0 at the top
  depth LONG,
  -- The slice around it
  parent_id JOINID(slice.id),
  -- Its args
  arg_set_id ARGSETID,
  -- The GL context or VkDevice
  context_id LONG,
  -- Handle of the frame buffer
  render_target LONG,
  -- The name that the app gave it
  render_target_name STRING,
  -- Handle of the Vulkan render pass
  render_pass LONG,
  -- The name that the app gave it
  render_pass_name STRING,
  -- Handle of the Vulkan command buffer
  command_buffer LONG,
  -- The name that the app gave it
  command_buffer_name STRING,
  -- Always null
  frame_id LONG,
  -- Shared by a vkQueueSubmit and the stages that it caused
  submission_id LONG,
  -- The GPU's queue
  hw_queue_id LONG,
  -- The process that owns the context
  upid JOINID(process.id),
  -- The subpasses that took part, with commas between
  render_subpasses STRING,
  -- 1 for graphics, 2 for compute, else 0
  render_stage_category LONG
) AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
  extract_arg(s.arg_set_id, 'context_id') AS context_id,
  extract_arg(s.arg_set_id, 'render_target') AS render_target,
  extract_arg(s.arg_set_id, 'render_target_name') AS render_target_name,
  extract_arg(s.arg_set_id, 'render_pass') AS render_pass,
  extract_arg(s.arg_set_id, 'render_pass_name') AS render_pass_name,
  extract_arg(s.arg_set_id, 'command_buffer') AS command_buffer,
  extract_arg(s.arg_set_id, 'command_buffer_name') AS command_buffer_name,
  NULL AS frame_id,
  extract_arg(s.arg_set_id, 'submission_id') AS submission_id,
  extract_arg(s.arg_set_id, 'hw_queue_id') AS hw_queue_id,
  extract_arg(s.arg_set_id, 'upid') AS upid,
  extract_arg(s.arg_set_id, 'render_subpasses') AS render_subpasses,
  extract_arg(s.arg_set_id, 'render_stage_category') AS render_stage_category
FROM track k
CROSS JOIN slice s ON s.track_id = k.id
WHERE k.type IN ('gpu_render_stage', 'vulkan_events', 'gpu_log');

-- The slices that follow each graphics buffer from the app to the display
CREATE PERFETTO VIEW frame_slice(
  -- Its row of slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- Its row of gpu_track
  track_id JOINID(track.id),
  -- Category
  category STRING,
  -- What happened to the buffer, or for a phase the frame's number
  name STRING,
  -- 0 at the top
  depth LONG,
  -- The slice around it
  parent_id JOINID(slice.id),
  -- Its args
  arg_set_id ARGSETID,
  -- The layer
  layer_name STRING,
  -- The frame
  frame_number LONG,
  -- From when the app queued the buffer until the GPU had finished it
  queue_to_acquire_time LONG,
  -- From then until the compositor took it
  acquire_to_latch_time LONG,
  -- From then until it was shown
  latch_to_present_time LONG
) AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
  extract_arg(s.arg_set_id, 'layer_name') AS layer_name,
  extract_arg(s.arg_set_id, 'frame_number') AS frame_number,
  extract_arg(s.arg_set_id, 'queue_to_acquire_time') AS queue_to_acquire_time,
  extract_arg(s.arg_set_id, 'acquire_to_latch_time') AS acquire_to_latch_time,
  extract_arg(s.arg_set_id, 'latch_to_present_time') AS latch_to_present_time
FROM track k
CROSS JOIN slice s ON s.track_id = k.id
WHERE k.type = 'graphics_frame_event';
