-- The references that keep no Java object alive.

CREATE PERFETTO TABLE _excluded_refs AS
SELECT r.id
FROM heap_graph_reference r
CROSS JOIN heap_graph_object owner ON owner.id = r.owner_id
CROSS JOIN heap_graph_class c ON c.id = owner.type_id
WHERE r.field_name = 'java.lang.ref.Reference.referent'
  AND c.kind IN ('KIND_WEAK_REFERENCE', 'KIND_PHANTOM_REFERENCE', 'KIND_FINALIZER_REFERENCE');
