-- Where the intervals of several tables overlap. Each table needs the columns id, ts and dur, and
-- no negative dur.

-- For joins of two tables with ts and dur. An unfinished span overlaps nothing.
CREATE PERFETTO MACRO _overlaps(a TableOrSubquery, b TableOrSubquery) RETURNS Expr AS
$b.ts < $a.dur + $a.ts AND $b.ts + $b.dur > $a.ts AND $b.dur >= 0;

-- Zero where a left join found no `b`.
CREATE PERFETTO MACRO _overlap_dur(a TableOrSubquery, b TableOrSubquery) RETURNS Expr AS
ifnull(min($a.ts + $a.dur, $b.ts + $b.dur) - max($a.ts, $b.ts), 0);

CREATE PERFETTO MACRO _itself(x Expr) RETURNS Expr AS $x;

CREATE PERFETTO MACRO _first_of(x Expr, y Expr) RETURNS Expr AS $x;

CREATE PERFETTO MACRO _renamed(x Expr, name ColumnName) RETURNS Expr AS $x AS $name;

CREATE PERFETTO MACRO _as_interval_set(source TableOrSubquery, partitions ColumnNameList)
RETURNS Expr AS
(SELECT _interval_set(id, ts, dur __intrinsic_token_apply_prefix!(_itself, $partitions))
 FROM $source);

-- A row for each choice of overlapping intervals, one from each of up to 8 tables, that agree in up
-- to 4 columns. Gives ts, dur, then id_0, id_1 and so on, then those columns.
CREATE PERFETTO MACRO _interval_intersect(
  -- The tables, in brackets
  tabs TableOrSubquery,
  -- The columns, in brackets; () for none
  agg_columns ColumnNameList
) RETURNS TableOrSubquery AS (
  SELECT ts, dur,
    __intrinsic_token_apply!(_first_of, (id_0, id_1, id_2, id_3, id_4, id_5, id_6, id_7), $tabs)
    __intrinsic_token_apply_prefix!(_renamed,
      (partition_0, partition_1, partition_2, partition_3), $agg_columns)
  -- One more than is allowed, so that too many tables are refused and not ignored.
  FROM _interval_sets_intersect(__intrinsic_token_apply!(_as_interval_set, $tabs,
    ($agg_columns, $agg_columns, $agg_columns, $agg_columns, $agg_columns, $agg_columns,
     $agg_columns, $agg_columns, $agg_columns)))
  -- An offset keeps SQLite from merging this into a join that would compute it again and again.
  LIMIT -1 OFFSET 0
);

-- The same for two tables whose id, ts and dur have other names.
CREATE PERFETTO MACRO _interval_intersect_with_col_names(
  tab1 TableOrSubquery, id_col1 ColumnName, ts_col1 ColumnName, dur_col1 ColumnName,
  tab2 TableOrSubquery, id_col2 ColumnName, ts_col2 ColumnName, dur_col2 ColumnName,
  agg_columns ColumnNameList
) RETURNS TableOrSubquery AS
_interval_intersect!((
  (SELECT $id_col1 AS id, $ts_col1 AS ts, $dur_col1 AS dur
     __intrinsic_token_apply_prefix!(_itself, $agg_columns) FROM $tab1),
  (SELECT $id_col2 AS id, $ts_col2 AS ts, $dur_col2 AS dur
     __intrinsic_token_apply_prefix!(_itself, $agg_columns) FROM $tab2)), $agg_columns);

-- The intervals of a table, cut to one span. Gives id, ts and dur.
CREATE PERFETTO MACRO _interval_intersect_single(
  -- The span's start
  ts Expr,
  -- Its length
  dur Expr,
  -- The table
  t TableOrSubquery
) RETURNS TableOrSubquery AS (
  SELECT cut.id_0 AS id, cut.ts, cut.dur
  FROM _interval_intersect!(($t, (SELECT $ts AS ts, $dur AS dur, 0 AS id)), ()) cut
);

-- Cuts time at every start and end, and lists the intervals in each piece. Gives ts, dur and
-- group_id for the piece, and id. An interval is listed once more for the piece that follows it,
-- with interval_ends_at_ts = 1.
CREATE PERFETTO MACRO interval_self_intersect(
  -- The table
  intervals TableOrSubquery
) RETURNS TableOrSubquery AS (
  WITH _pieces AS MATERIALIZED (
    SELECT row_number() OVER in_time AS id, ts, lead(ts, 1, ts) OVER in_time - ts AS dur
    FROM (SELECT ts FROM $intervals UNION SELECT ts + dur FROM $intervals)
    WINDOW in_time AS (ORDER BY ts))
  SELECT ts, dur, id_1 AS group_id, id_0 AS id, 0 AS interval_ends_at_ts
  FROM _interval_intersect!(($intervals, _pieces), ())
  WHERE dur > 0
  UNION ALL
  SELECT piece.ts, piece.dur, piece.id, cut.id_0, 1
  FROM _interval_intersect!(
    ((SELECT id, ts + dur AS ts, 0 AS dur FROM $intervals), _pieces), ()) cut
  JOIN _pieces piece ON piece.id = cut.id_1
);
