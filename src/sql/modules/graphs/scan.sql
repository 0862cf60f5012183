-- Carries values along the edges of a graph, with a query that computes each node's from those of
-- the nodes before it.

CREATE PERFETTO MACRO _named_as(packed ColumnName, name ColumnName) RETURNS Expr AS
$packed AS $name;

CREATE PERFETTO MACRO _column_of_scan(name ColumnName) RETURNS Expr AS
scanned.$name;

CREATE PERFETTO MACRO _id_and(columns ColumnNameList) RETURNS Expr AS
scanned.id __intrinsic_token_apply_prefix!(_column_of_scan, $columns);

CREATE PERFETTO MACRO _unpacked(packed Expr, columns ColumnNameList) RETURNS TableOrSubquery AS (
  SELECT c0 AS id __intrinsic_token_apply_prefix!(_named_as,
    (c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15), $columns)
  FROM _packed_rows($packed)
);

CREATE PERFETTO MACRO _step_over(packed Expr, columns ColumnNameList, step TableOrSubquery)
RETURNS Expr AS
_with_table!($step, _unpacked!($packed, $columns)) AS scanned;

-- graph_scan.h describes _scan_rows. Its last argument only names what the step needs, which cannot
-- be set up once the scan runs.
-- OFFSET keeps the scan from being merged into a join, which might run it for each row.
CREATE PERFETTO MACRO _scan_graph(
  edges TableOrSubquery, starts TableOrSubquery, columns ColumnNameList, step TableOrSubquery,
  waits Expr
) RETURNS TableOrSubquery AS (
  SELECT * FROM _unpacked!(
    _scan_rows(
      (SELECT _pack_rows(source_node_id, dest_node_id) FROM $edges),
      (SELECT _pack_rows(_id_and!($columns)) FROM $starts AS scanned),
      __intrinsic_stringify!(SELECT _id_and!($columns) FROM _step_over!(?1, $columns, $step)),
      $waits,
      (SELECT 1 FROM _step_over!(NULL, $columns, $step) LIMIT 0)),
    $columns)
  LIMIT -1 OFFSET 0
);

CREATE PERFETTO MACRO _graph_scan(
  graph_table TableOrSubquery, init_table TableOrSubquery, scan_columns ColumnNameList,
  step_query TableOrSubquery
) RETURNS TableOrSubquery AS
_scan_graph!($graph_table, $init_table, $scan_columns, $step_query, 0);

CREATE PERFETTO MACRO _graph_aggregating_scan(
  graph_table TableOrSubquery, init_table TableOrSubquery, agg_columns ColumnNameList,
  agg_query TableOrSubquery
) RETURNS TableOrSubquery AS
_scan_graph!($graph_table, $init_table, $agg_columns, $agg_query, 1);
