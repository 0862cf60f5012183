-- The energy that the device's power monitors measured.

-- Each rail
CREATE PERFETTO TABLE android_power_rails_metadata(
  -- The rail's track name
  power_rail_name STRING,
  -- Its name on the device
  raw_power_rail_name STRING,
  -- Its common name, if it has one
  friendly_name STRING,
  -- Its track
  track_id JOINID(track.id),
  -- What it supplies
  subsystem_name STRING,
  -- Its machine
  machine_id JOINID(machine.id)
) AS
SELECT name AS power_rail_name, extract_arg(source_arg_set_id, 'raw_name') AS raw_power_rail_name,
  regexp_extract(name, '^power\.rails\.(.*)') AS friendly_name, id AS track_id,
  extract_arg(source_arg_set_id, 'subsystem_name') AS subsystem_name, machine_id
FROM counter_track
WHERE type = 'power_rails';

-- Each span between two readings of a rail
CREATE PERFETTO TABLE android_power_rails_counters(
  -- The first reading
  id ID(counter.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The rail's track name
  power_rail_name STRING,
  -- Its name on the device
  raw_power_rail_name STRING,
  -- The first reading, in microwatt-seconds
  energy_since_boot DOUBLE,
  -- The second; null in the last span
  energy_since_boot_at_end DOUBLE,
  -- In milliwatts
  average_power DOUBLE,
  -- Energy used in the span before this one
  energy_delta DOUBLE,
  -- Its track
  track_id JOINID(track.id),
  -- The same as energy_since_boot
  value DOUBLE
) AS
SELECT s.counter_id AS id, s.ts, s.dur, r.power_rail_name, r.raw_power_rail_name,
  s.value AS energy_since_boot, s.next_value AS energy_since_boot_at_end,
  (s.next_value - s.value) / s.dur * 1e6 AS average_power, s.delta_value AS energy_delta,
  s.track_id, s.value
FROM android_power_rails_metadata r
CROSS JOIN _counter_span s ON s.track_id = r.track_id;
