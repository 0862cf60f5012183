-- Requests to disks, from the kernel's block_io_start and block_io_done.

-- A row whenever a request begins or ends
CREATE PERFETTO TABLE linux_active_block_io_operations_by_device(
  -- When
  ts TIMESTAMP,
  -- Requests that are queued or in the device from then on
  ops_in_queue_or_device LONG,
  -- The device
  dev LONG
) AS
WITH request AS MATERIALIZED (
  SELECT s.ts, s.dur, extract_arg(k.dimension_arg_set_id, 'block_device') AS dev
  FROM track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.type = 'block_io')
SELECT ts, sum(sum(change)) OVER (PARTITION BY dev ORDER BY ts) AS ops_in_queue_or_device, dev
FROM (
  SELECT ts, dev, 1 AS change FROM request
  UNION ALL
  SELECT ts + dur, dev, -1 FROM request WHERE dur >= 0)
GROUP BY dev, ts;

-- The major number of a device
CREATE PERFETTO FUNCTION linux_device_major_id(
  -- A dev_t, as programs see it
  dev LONG
) RETURNS LONG AS
SELECT $dev >> 8 & 0xfff;

-- The minor number of a device
CREATE PERFETTO FUNCTION linux_device_minor_id(
  -- A dev_t, as programs see it
  dev LONG
) RETURNS LONG AS
SELECT ($dev & 0xff) | ($dev >> 12 & 0xfff00);
