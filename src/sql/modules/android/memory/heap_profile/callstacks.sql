-- A tree of calls for any set of native allocations.

CREATE PERFETTO MACRO _allocation_measures() RETURNS Expr AS
ifnull(size, 0) AS self_size, ifnull(count, 0) AS self_count,
ifnull(alloc_size, 0) AS self_alloc_size, ifnull(alloc_count, 0) AS self_alloc_count;

CREATE PERFETTO MACRO _android_heap_profile_callstacks_for_allocations(allocations TableOrSubquery)
RETURNS TableOrSubquery AS
_callstacks_with!(
  (SELECT callsite_id, sum(size) AS size, sum(count) AS count, sum(alloc_size) AS alloc_size,
     sum(alloc_count) AS alloc_count
   FROM $allocations
   GROUP BY 1),
  _allocation_measures!());
