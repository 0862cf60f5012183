-- Whether the battery was charging.

-- The whole recording, divided by the battery's status
CREATE PERFETTO TABLE android_charging_states(
  -- A count from 1
  id LONG,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- charging, discharging, not_charging (though plugged in), full or unknown
  short_charging_state STRING,
  -- The same in words
  charging_state STRING
) AS
WITH known AS MATERIALIZED (SELECT ts, dur, value FROM _named_counter_span!('BatteryStatus'))
SELECT row_number() OVER (ORDER BY ts) AS id, ts, dur,
  replace(lower(ifnull(column2, 'Unknown')), ' ', '_') AS short_charging_state,
  ifnull(column2, 'Unknown') AS charging_state
FROM (
  SELECT * FROM known
  UNION ALL
  SELECT trace_start(), ifnull(min(ts), trace_end()) - trace_start(), NULL FROM known)
LEFT JOIN (VALUES (2, 'Charging'), (3, 'Discharging'), (4, 'Not charging'), (5, 'Full'))
  ON column1 = value
WHERE dur > 0;
