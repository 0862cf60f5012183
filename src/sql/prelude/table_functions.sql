-- Table functions whose rows C computes.

-- A heap or a profile as a tree in which equal names share a node
CREATE PERFETTO FUNCTION experimental_flamegraph(
  -- graph for a Java heap, native for a native heap, or perf for samples
  profile_type STRING,
  -- The time of a Java dump, or the time up to which native allocations count
  ts_in TIMESTAMP,
  -- Which samples count, such as '>=100,<200'; null for all
  ts_constraints STRING,
  -- The process
  upid LONG,
  -- For samples, several processes instead, such as '1,2'
  upid_group STRING,
  -- Keeps only the paths through names that contain this, in any case
  focus_str STRING
) RETURNS TABLE(
  -- The node
  id LONG,
  -- The time asked for, or that of the node's last sample
  ts TIMESTAMP,
  -- 0 at a root
  depth LONG,
  -- The class or function
  name STRING,
  -- Its library, or JAVA
  map_name STRING,
  -- Its own objects, allocations that were not freed, or samples
  count LONG,
  -- The same with all below it
  cumulative_count LONG,
  -- Their bytes; for samples, their number
  size LONG,
  -- The same with all below it
  cumulative_size LONG,
  -- Its own native allocations, freed or not
  alloc_count LONG,
  -- The same with all below it
  cumulative_alloc_count LONG,
  -- Their bytes
  alloc_size LONG,
  -- The same with all below it
  cumulative_alloc_size LONG,
  -- The node above it
  parent_id LONG,
  -- The function's file
  source_file STRING,
  -- A line in it
  line_number LONG
) AS
SELECT rowid AS id, *
FROM _flamegraph($profile_type, $ts_in, $ts_constraints, $upid, $upid_group, $focus_str);

-- A whole stack, with how Android's runtime ran each frame
CREATE PERFETTO FUNCTION experimental_annotated_callstack(
  -- The innermost callsite
  start_id LONG
) RETURNS TABLE(
  -- The callsite
  id JOINID(stack_profile_callsite.id),
  -- 0 at the root
  depth LONG,
  -- Its caller
  parent_id JOINID(stack_profile_callsite.id),
  -- Its frame
  frame_id JOINID(stack_profile_frame.id),
  -- interp, jit or aot for Java; common-frame or common-frame-interp for the runtime; else null
  annotation STRING
) AS
SELECT c.id, c.depth, c.parent_id, c.frame_id, a.annotation
FROM _annotated_callstack($start_id) a
CROSS JOIN stack_profile_callsite c ON c.id = a.id
ORDER BY c.depth DESC;

-- Where to draw the slices of several tracks in one chart, so that none overlap
CREATE PERFETTO FUNCTION experimental_slice_layout(
  -- The tracks' ids, such as '1,2'
  track_ids STRING
) RETURNS TABLE(
  -- The slice
  id JOINID(slice.id),
  -- Its row of the chart, from 0
  layout_depth LONG
) AS
SELECT * FROM _slice_layout($track_ids);

-- Each track's time, divided by its innermost slice. Instants are left out.
CREATE PERFETTO FUNCTION experimental_flat_slice(
  -- A slice that began before this is left out, with all inside it
  start_bound TIMESTAMP,
  -- Slices are cut here
  end_bound TIMESTAMP
) RETURNS TABLE(
  -- Start
  ts TIMESTAMP,
  -- Length, which may be 0
  dur DURATION,
  -- The track
  track_id JOINID(track.id),
  -- The slice's category
  category STRING,
  -- Its name
  name STRING,
  -- Its arguments
  arg_set_id ARGSETID,
  -- The slice; null for the time between slices
  source_id JOINID(slice.id)
) AS
SELECT f.ts, f.dur, f.track_id, s.category, s.name, s.arg_set_id, f.source_id
FROM _flat_slices($start_bound, $end_bound) f
LEFT JOIN slice s ON s.id = f.source_id;
