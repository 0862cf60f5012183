-- A slice together with those around it, or inside it.

CREATE PERFETTO MACRO _slice_and_relatives(walk TableOrSubquery, slice_id Expr)
RETURNS TableOrSubquery AS (
  SELECT s.id, _slice_columns!(s)
  FROM (SELECT $slice_id AS id UNION ALL SELECT id FROM $walk($slice_id)) wanted
  CROSS JOIN slice s ON s.id = wanted.id
);

CREATE PERFETTO FUNCTION _slice_ancestor_and_self(slice_id LONG) RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur LONG
) AS
SELECT * FROM _slice_and_relatives!(ancestor_slice, $slice_id);

CREATE PERFETTO FUNCTION _slice_descendant_and_self(slice_id LONG) RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur LONG
) AS
SELECT * FROM _slice_and_relatives!(descendant_slice, $slice_id);
