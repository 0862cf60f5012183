-- The fields of bitmaps, which are the only values that a trace's heap dump has. An hprof file has
-- every value, but Sonde keeps those out of SQL, so these tables refuse one rather than give a part.

CREATE PERFETTO TABLE _object_with_data AS
SELECT o.id
FROM (
  SELECT _refuse_if(extract_metadata('trace_type') = 'hprof',
    'the strings, numbers and arrays in an hprof file are in no table'
    || char(10) || 'Use sonde object or sonde waste, or the table heap_graph_bitmaps.') AS allowed
  LIMIT 1) checked
CROSS JOIN heap_graph_object o
WHERE checked.allowed AND o.object_data_id NOTNULL;

-- The objects that have values
CREATE PERFETTO VIEW heap_graph_object_data(
  -- An object's object_data_id
  id ID,
  -- Its rows of heap_graph_primitive
  field_set_id LONG,
  -- Always null
  value_string STRING,
  -- Always null
  array_element_type STRING,
  -- Always null
  array_element_count LONG,
  -- Always null
  array_data_id LONG,
  -- Always null
  array_data_hash LONG
) AS
SELECT id, id AS field_set_id, NULL AS value_string, NULL AS array_element_type,
  NULL AS array_element_count, NULL AS array_data_id, NULL AS array_data_hash
FROM _object_with_data;

-- Their values
CREATE PERFETTO VIEW heap_graph_primitive(
  -- The value
  id ID,
  -- Shared by one object's values
  field_set_id LONG,
  -- The field
  field_name STRING,
  -- int or long
  field_type STRING,
  -- Always null
  bool_value LONG,
  -- Always null
  byte_value LONG,
  -- Always null
  char_value LONG,
  -- Always null
  short_value LONG,
  -- The value of an int
  int_value LONG,
  -- The value of a long
  long_value LONG,
  -- Always null
  float_value DOUBLE,
  -- Always null
  double_value DOUBLE
) AS
SELECT id, object_id AS field_set_id, field_name, iif(is_long, 'long', 'int') AS field_type,
  NULL AS bool_value, NULL AS byte_value, NULL AS char_value, NULL AS short_value,
  iif(is_long, NULL, value) AS int_value, iif(is_long, value, NULL) AS long_value,
  NULL AS float_value, NULL AS double_value
FROM (
  SELECT v.*, v.field_name GLOB '*Id' AS is_long
  FROM _object_with_data o
  CROSS JOIN sonde_heap_graph_field_value v ON v.object_id = o.id);
