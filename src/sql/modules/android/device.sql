-- Which device was recorded.

-- The code name in a build's fingerprint, such as raven
CREATE PERFETTO FUNCTION android_device_name_from_fingerprint(
  -- As in brand/product/device:release/id
  fingerprint STRING
) RETURNS STRING AS
SELECT regexp_extract($fingerprint, '^[^/]*/[^/]*/([^/:]+)');

-- Each machine that ran Android
CREATE PERFETTO VIEW android_device_name(
  -- Its code name
  name STRING,
  -- Its row of machine
  machine_id LONG
) AS
SELECT android_device_name_from_fingerprint(android_build_fingerprint) AS name, id AS machine_id
FROM machine
WHERE android_build_fingerprint IS NOT NULL;
