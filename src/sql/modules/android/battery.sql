-- The battery's own counters.

-- Each poll. What the device does not report is null.
CREATE PERFETTO TABLE android_battery_charge(
  -- When
  ts TIMESTAMP,
  -- Mean current, in microamperes
  current_avg_ua DOUBLE,
  -- How full it is
  capacity_percent DOUBLE,
  -- Charge, in microampere-hours
  charge_uah DOUBLE,
  -- Current at that moment
  current_ua DOUBLE,
  -- In microvolts
  voltage_uv DOUBLE,
  -- Energy, in microwatt-hours
  energy_counter_uwh DOUBLE,
  -- In milliwatts
  power_mw DOUBLE
) AS
SELECT c.ts, max(c.value) FILTER (WHERE k.name = 'batt.current.avg_ua') AS current_avg_ua,
  max(c.value) FILTER (WHERE k.name = 'batt.capacity_pct') AS capacity_percent,
  max(c.value) FILTER (WHERE k.name = 'batt.charge_uah') AS charge_uah,
  max(c.value) FILTER (WHERE k.name = 'batt.current_ua') AS current_ua,
  max(c.value) FILTER (WHERE k.name = 'batt.voltage_uv') AS voltage_uv,
  max(c.value) FILTER (WHERE k.name = 'batt.energy_counter_uwh') AS energy_counter_uwh,
  max(c.value) FILTER (WHERE k.name = 'batt.power_mw') AS power_mw
FROM counter_track k
CROSS JOIN counter c ON c.track_id = k.id
WHERE k.name GLOB 'batt.*'
GROUP BY c.ts;
