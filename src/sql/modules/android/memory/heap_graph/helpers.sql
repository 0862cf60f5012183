-- Three steps from any tree of a Java heap's objects to a tree of their classes.

CREATE PERFETTO VIEW _object_with_class AS
SELECT o.id, o.upid, o.graph_sample_ts, o.root_type, o.heap_type, o.self_size, o.native_size,
  ifnull(c.deobfuscated_name, c.name) AS name
FROM heap_graph_object o
CROSS JOIN heap_graph_class c ON c.id = o.type_id;

-- An object of its parent's class, as in a linked list, stays in its parent's node.
CREATE PERFETTO MACRO _heap_graph_type_path_hash(tab TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT id, path_hash, parent_path_hash
  FROM _graph_scan!(
    (SELECT parent_id AS source_node_id, id AS dest_node_id FROM $tab),
    (SELECT o.id, o.name AS class, 0 AS parent_path_hash,
       hash(o.upid, o.graph_sample_ts, quote(o.name), quote(o.root_type), quote(o.heap_type))
         AS path_hash
     FROM _object_with_class o
     WHERE o.id IN (SELECT id FROM $tab WHERE parent_id ISNULL)),
    (class, path_hash, parent_path_hash),
    (SELECT o.id, o.name AS class,
       iif(o.name IS above.class, above.parent_path_hash, above.path_hash) AS parent_path_hash,
       iif(o.name IS above.class, above.path_hash,
         hash(above.path_hash, quote(o.name), quote(o.heap_type))) AS path_hash
     FROM $table above
     CROSS JOIN _object_with_class o ON o.id = above.id))
  ORDER BY id
);

-- Each path counts once for Java's memory, and once more, as its own child, for any native memory.
CREATE PERFETTO MACRO _heap_graph_path_hash_aggregate(tab TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT o.graph_sample_ts, o.upid,
    iif(is_native, hash(t.path_hash, 'native'), t.path_hash) AS path_hash,
    iif(is_native, t.path_hash, t.parent_path_hash) AS parent_path_hash,
    iif(is_native, '[native] ' || o.name, o.name) AS name, o.root_type,
    iif(is_native, 'HEAP_TYPE_NATIVE', o.heap_type) AS heap_type, count() AS self_count,
    sum(iif(is_native, o.native_size, o.self_size)) AS self_size
  FROM $tab t
  CROSS JOIN _object_with_class o ON o.id = t.id
  CROSS JOIN (SELECT 0 AS is_native UNION ALL SELECT 1) ON NOT is_native OR o.native_size > 0
  GROUP BY t.path_hash, is_native
  ORDER BY 3
);

CREATE PERFETTO MACRO _heap_graph_path_hashes_to_class_tree(tab TableOrSubquery)
RETURNS TableOrSubquery AS (
  WITH numbered AS MATERIALIZED (SELECT row_number() OVER () - 1 AS id, * FROM $tab)
  SELECT node.graph_sample_ts, node.upid, node.id, parent.id AS parent_id, node.name, node.root_type,
    node.heap_type, node.self_count, node.self_size, node.path_hash AS path_hash_stable
  FROM numbered node
  LEFT JOIN numbered parent ON parent.path_hash = node.parent_path_hash
  ORDER BY node.id
);
