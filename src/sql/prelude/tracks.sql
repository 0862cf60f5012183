-- Perfetto's views of the track table. They are small, and as tables they join faster.

CREATE PERFETTO VIEW _owned_track AS
SELECT *, owner_utid AS utid, owner_upid AS upid, owner_cpu AS cpu FROM track;

-- Tracks of slices that belong to a thread
CREATE PERFETTO TABLE thread_track(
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
  -- Its thread
  utid JOINID(thread.id)
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, utid
FROM _owned_track
WHERE is_counter = 0 AND utid IS NOT NULL;

-- Tracks of slices that belong to a process
CREATE PERFETTO TABLE process_track(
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
  -- Its process
  upid JOINID(process.id)
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, upid
FROM _owned_track
WHERE is_counter = 0 AND upid IS NOT NULL;

-- Tracks of slices that belong to a CPU
CREATE PERFETTO TABLE cpu_track(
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
  -- Its CPU
  cpu LONG
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, cpu
FROM _owned_track
WHERE is_counter = 0 AND cpu IS NOT NULL;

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
WHERE is_counter = 0
  AND (type GLOB 'drm_*' OR type GLOB 'gpu_*' OR type GLOB 'mali_*'
    OR type IN ('vulkan_events', 'graphics_frame_event'));

CREATE PERFETTO VIEW _described_counter_track AS
SELECT *, counter_unit AS unit, extract_arg(source_arg_set_id, 'description') AS description
FROM _owned_track
WHERE is_counter = 1;

-- Tracks of counters
CREATE PERFETTO TABLE counter_track(
  -- Its row of track
  id ID(track.id),
  -- Name
  name STRING,
  -- Track it is shown under
  parent_id JOINID(track.id),
  -- What it holds
  type STRING,
  -- What tells it from others of its type
  dimension_arg_set_id ARGSETID,
  -- Further details
  source_arg_set_id ARGSETID,
  -- Always 0
  machine_id LONG,
  -- Unit of its values
  unit STRING,
  -- What it measures
  description STRING
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, dimension_arg_set_id,
  unit, description
FROM _described_counter_track;

-- Tracks of counters that belong to a thread
CREATE PERFETTO TABLE thread_counter_track(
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
  -- Its thread
  utid JOINID(thread.id)
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description, utid
FROM _described_counter_track
WHERE utid IS NOT NULL;

-- Tracks of counters that belong to a process
CREATE PERFETTO TABLE process_counter_track(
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
  -- Its process
  upid JOINID(process.id)
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description, upid
FROM _described_counter_track
WHERE upid IS NOT NULL;

-- Tracks of counters that belong to a CPU
CREATE PERFETTO TABLE cpu_counter_track(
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
  -- Its CPU
  cpu LONG
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description, cpu
FROM _described_counter_track
WHERE cpu IS NOT NULL;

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
FROM _described_counter_track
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
  -- Its row of perf_event
  perf_session_id LONG,
  -- Its CPU
  cpu LONG,
  -- 1 for the event that triggers samples
  is_timebase BOOL
) AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description, cpu,
  extract_arg(dimension_arg_set_id, 'perf_session_id') AS perf_session_id,
  extract_arg(source_arg_set_id, 'is_timebase') AS is_timebase
FROM _described_counter_track
WHERE type GLOB 'perf_*_counter';
