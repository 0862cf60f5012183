-- Which device was recorded.

-- The code name in a build's fingerprint, such as raven
CREATE PERFETTO FUNCTION android_device_name_from_fingerprint(
  -- As in brand/product/device:release/id
  fingerprint STRING
) RETURNS STRING AS
SELECT regexp_extract($fingerprint, '^[^/]*/[^/]*/([^/:]+)');

-- The device; empty unless it ran Android
CREATE PERFETTO VIEW android_device_name(
  -- Its code name
  name STRING,
  -- Always 0
  machine_id LONG
) AS
SELECT android_device_name_from_fingerprint(str_value) AS name, 0 AS machine_id
FROM metadata
WHERE metadata.name = 'android_build_fingerprint'
LIMIT 1;
