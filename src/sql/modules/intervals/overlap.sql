-- Counts and merges the overlapping intervals of one table.

-- How many intervals are open, whenever one starts or ends. Gives ts and value.
CREATE PERFETTO MACRO intervals_overlap_count(
  -- The intervals; a length of -1 never ends
  segments TableOrSubquery,
  -- Their start
  ts_column ColumnName,
  -- Their length
  dur_column ColumnName
) RETURNS TableOrSubquery AS (
  SELECT ts, value FROM intervals_overlap_count_by_group!($segments, $ts_column, $dur_column, NULL)
);

-- The same within each group. Gives ts, value and group_name.
CREATE PERFETTO MACRO intervals_overlap_count_by_group(
  -- The intervals; a length of -1 never ends
  segments TableOrSubquery,
  -- Their start
  ts_column ColumnName,
  -- Their length
  dur_column ColumnName,
  -- Their group
  group_column ColumnName
) RETURNS TableOrSubquery AS (
  SELECT _edge AS ts,
    sum(sum(_step)) OVER (PARTITION BY _group ORDER BY _edge ROWS UNBOUNDED PRECEDING) AS value,
    _group AS group_name
  FROM (
    SELECT iif(_step > 0, $ts_column, $ts_column + $dur_column) AS _edge, _step,
      $group_column AS _group
    FROM $segments
    CROSS JOIN (SELECT 1 AS _step UNION ALL SELECT -1)
    WHERE _step > 0 OR $dur_column != -1)
  GROUP BY _group, _edge
  ORDER BY _edge
);

-- An interval starts a new run if all before it have ended, by more than the gap that is allowed.
CREATE PERFETTO MACRO _merge_runs(intervals TableOrSubquery, gap Expr, keys ColumnNameList)
RETURNS TableOrSubquery AS (
  SELECT _run AS ts, max(ts + dur) - _run AS dur __intrinsic_token_apply_prefix!(_itself, $keys)
  FROM (
    SELECT *, max(_opening) OVER (
      PARTITION BY NULL __intrinsic_token_apply_prefix!(_itself, $keys) ORDER BY ts) AS _run
    FROM (
      SELECT ts, dur __intrinsic_token_apply_prefix!(_itself, $keys),
        iif(ts - ($gap) <= max(ts + dur) OVER (
          PARTITION BY NULL __intrinsic_token_apply_prefix!(_itself, $keys) ORDER BY ts
          ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), NULL, ts) AS _opening
      FROM $intervals
      WHERE dur >= 0))
  GROUP BY _run __intrinsic_token_apply_prefix!(_itself, $keys)
);

-- Joins intervals that overlap or nearly touch. Gives ts and dur.
CREATE PERFETTO MACRO interval_merge_overlapping(
  -- A table with ts and dur; unfinished rows are left out
  intervals TableOrSubquery,
  -- The longest gap to close
  epsilon Expr
) RETURNS TableOrSubquery AS
_merge_runs!($intervals, $epsilon, ());

-- Joins intervals that overlap or touch, within each partition. Gives ts, dur and the partition's
-- columns.
CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(
  -- A table with ts and dur; unfinished rows are left out
  intervals TableOrSubquery,
  -- Its columns to partition by, in brackets
  partition_columns ColumnNameList
) RETURNS TableOrSubquery AS
_merge_runs!($intervals, 0, $partition_columns);
