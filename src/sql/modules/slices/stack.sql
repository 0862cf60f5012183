-- Tells which slices have the same names all the way from the root. The hashes differ from
-- Perfetto's.

CREATE PERFETTO TABLE _slice_stack AS
WITH RECURSIVE stack(id, own, above) AS (
  SELECT id, hash(0, ifnull(category, ''), ifnull(name, '')), 0 FROM slice WHERE parent_id ISNULL
  UNION ALL
  SELECT s.id, hash(own, ifnull(s.category, ''), ifnull(s.name, '')), own
  FROM stack
  CROSS JOIN slice s ON s.parent_id = stack.id)
SELECT * FROM stack;

-- Each slice with the hash of its stack
CREATE PERFETTO VIEW slice_with_stack_id(
  -- The slice
  id ID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- 0 for an instant, -1 if unfinished
  dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- Category
  category STRING,
  -- Name
  name STRING,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID,
  -- The thread's CPU time at the start
  thread_ts TIMESTAMP,
  -- CPU time that the thread spent in it
  thread_dur LONG,
  -- Always null
  thread_instruction_count LONG,
  -- Always null
  thread_instruction_delta LONG,
  -- Hash of its own and its ancestors' categories and names
  stack_id LONG,
  -- Its parent's; 0 at a root
  parent_stack_id LONG
) AS
SELECT s.id, _slice_columns!(s), s.thread_instruction_count, s.thread_instruction_delta,
  k.own AS stack_id, k.above AS parent_stack_id
FROM slice s
JOIN _slice_stack k ON k.id = s.id;

CREATE PERFETTO MACRO _slice_columns(s TableOrSubquery) RETURNS Expr AS
$s.ts, $s.dur, $s.track_id, $s.category, $s.name, $s.depth, $s.parent_id, $s.arg_set_id,
$s.thread_ts, $s.thread_dur;

CREATE PERFETTO MACRO _relatives_by_stack(walk TableOrSubquery, stack Expr)
RETURNS TableOrSubquery AS (
  SELECT s.id, _slice_columns!(s)
  FROM slice s
  WHERE s.id IN (
    SELECT k.id FROM _slice_stack k WHERE k.own = $stack
    UNION ALL
    SELECT relative.id FROM _slice_stack k CROSS JOIN $walk(k.id) relative WHERE k.own = $stack)
  ORDER BY s.id
);

-- The slices with a stack, and those that enclose them
CREATE PERFETTO FUNCTION ancestor_slice_by_stack(
  -- A stack_id
  stack_hash LONG
) RETURNS TABLE(
  -- The slice
  id JOINID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- 0 for an instant, -1 if unfinished
  dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- Category
  category STRING,
  -- Name
  name STRING,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID,
  -- The thread's CPU time at the start
  thread_ts TIMESTAMP,
  -- CPU time that the thread spent in it
  thread_dur LONG
) AS
SELECT * FROM _relatives_by_stack!(ancestor_slice, $stack_hash);

-- The slices with a stack, and those inside them
CREATE PERFETTO FUNCTION descendant_slice_by_stack(
  -- A stack_id
  stack_hash LONG
) RETURNS TABLE(
  -- The slice
  id JOINID(slice.id),
  -- Start
  ts TIMESTAMP,
  -- 0 for an instant, -1 if unfinished
  dur DURATION,
  -- Its track
  track_id JOINID(track.id),
  -- Category
  category STRING,
  -- Name
  name STRING,
  -- How many slices enclose it
  depth LONG,
  -- The slice that encloses it
  parent_id JOINID(slice.id),
  -- Its arguments
  arg_set_id ARGSETID,
  -- The thread's CPU time at the start
  thread_ts TIMESTAMP,
  -- CPU time that the thread spent in it
  thread_dur LONG
) AS
SELECT * FROM _relatives_by_stack!(descendant_slice, $stack_hash);
