-- Inheritance among the classes of a Java heap.

-- Each class that is one of the given classes or extends one, directly or not. Gives id,
-- ancestor_class_id and ancestor_class_name.
CREATE PERFETTO MACRO android_heap_graph_class_find_descendants(
  -- A table whose id is a row of heap_graph_class
  ancestor_class_ids TableOrSubquery
) RETURNS TableOrSubquery AS (
  WITH RECURSIVE _kin(id, ancestor_class_id, ancestor_class_name) AS (
    SELECT id, id, name FROM heap_graph_class WHERE id IN (SELECT id FROM $ancestor_class_ids)
    UNION
    SELECT c.id, ancestor_class_id, ancestor_class_name
    FROM _kin
    JOIN heap_graph_class c ON c.superclass_id = _kin.id)
  SELECT * FROM _kin
);
