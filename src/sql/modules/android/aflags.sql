-- Android's feature flags.

-- Each flag, each time that they were listed
CREATE PERFETTO VIEW android_aflags(
  -- When
  ts TIMESTAMP,
  -- Its package
  package STRING,
  -- Its name there
  name STRING,
  -- The team or area that it belongs to
  flag_namespace STRING,
  -- The partition or module that it ships in
  container STRING,
  -- Its value
  value STRING,
  -- Its value after the next boot, if that will differ
  staged_value STRING,
  -- read-only or read-write
  permission STRING,
  -- default, server or local
  value_picked_from STRING,
  -- none, aconfigd or device_config
  storage_backend STRING,
  -- boolean or integer
  type STRING
) AS
SELECT ts, extract_arg(arg_set_id, 'package') AS package, extract_arg(arg_set_id, 'name') AS name,
  extract_arg(arg_set_id, 'flag_namespace') AS flag_namespace,
  extract_arg(arg_set_id, 'container') AS container, extract_arg(arg_set_id, 'value') AS value,
  extract_arg(arg_set_id, 'staged_value') AS staged_value,
  extract_arg(arg_set_id, 'permission') AS permission,
  extract_arg(arg_set_id, 'value_picked_from') AS value_picked_from,
  extract_arg(arg_set_id, 'storage_backend') AS storage_backend,
  extract_arg(arg_set_id, 'type') AS type
FROM _listing
WHERE kind = 'flag';
