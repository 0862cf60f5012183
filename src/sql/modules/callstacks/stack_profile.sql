-- Trees of calls for any set of stacks. A function that was inlined has a node of its own.

CREATE PERFETTO MACRO _summary_tree(own ColumnName, total ColumnName) RETURNS TableOrSubquery AS (
  SELECT id, parent_id, name, mapping_name, source_file, line_number, $own AS self_count,
    $total AS cumulative_count
  FROM _call_node
  WHERE $total != 0
);

CREATE PERFETTO MACRO _callstacks_for_stack_profile_samples(samples TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT id, parent_id, callsite_id, name, mapping_name, source_file, line_number, inlined,
    is_innermost AS is_leaf_function_in_callsite_frame
  FROM _call_node
  WHERE callsite_id IN (
    SELECT id
    FROM _tree_reachable_ancestors_or_self!(
      stack_profile_callsite, (SELECT callsite_id AS id FROM $samples)))
);

-- `sums` has a row for each callsite_id. Its other columns are null but at a stack's innermost node.
CREATE PERFETTO MACRO _callstacks_with(sums TableOrSubquery, measures Expr)
RETURNS TableOrSubquery AS (
  WITH _sums AS MATERIALIZED (SELECT * FROM $sums)
  SELECT n.id, n.parent_id, n.name, n.mapping_name, n.source_file, n.line_number, $measures
  FROM _callstacks_for_stack_profile_samples!(_sums) n
  LEFT JOIN _sums ON _sums.callsite_id = n.callsite_id AND n.is_leaf_function_in_callsite_frame
);

CREATE PERFETTO MACRO _callstacks_for_callsites(samples TableOrSubquery) RETURNS TableOrSubquery AS
_callstacks_with!(
  (SELECT callsite_id, count(*) AS total FROM $samples GROUP BY 1), ifnull(total, 0) AS self_count);

CREATE PERFETTO MACRO _callstacks_for_callsites_weighted(samples TableOrSubquery)
RETURNS TableOrSubquery AS
_callstacks_with!(
  (SELECT callsite_id, sum(value) AS total FROM $samples GROUP BY 1), ifnull(total, 0) AS self_value);
