-- A Java heap by the classes of its objects' dominators.

CREATE PERFETTO VIEW _heap_graph_dominator_class_tree AS
SELECT * FROM _class_tree_of!(_heap_dominator_class);
