-- Each reachable Java object's dominator.

CREATE PERFETTO VIEW _raw_heap_graph_dominator_tree AS
SELECT id, idom_id FROM heap_graph_dominator_tree;
