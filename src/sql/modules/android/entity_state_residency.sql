-- How long parts of the device, such as its modem, spent in each power state.

-- Each poll of one state of one part
CREATE PERFETTO TABLE android_entity_state_residency(
  -- The counter's sample
  id ID(counter.id),
  -- When
  ts TIMESTAMP,
  -- Until the next poll; null for the last
  dur DURATION,
  -- The part
  entity_name STRING,
  -- The state
  state_name STRING,
  -- The counter's name
  raw_name STRING,
  -- Time in the state since the device started
  state_time_since_boot DURATION,
  -- The same at the next poll
  state_time_since_boot_at_end DURATION,
  -- The share of dur that it spent in the state, from 0 to 1
  state_time_ratio DOUBLE,
  -- The counter
  track_id JOINID(track.id)
) AS
SELECT s.counter_id AS id, s.ts, iif(s.next_value NOTNULL, s.dur, NULL) AS dur,
  regexp_extract(k.name, '^Entity residency: (.*?) is ') AS entity_name,
  regexp_extract(k.name, ' is (.*)') AS state_name, k.name AS raw_name,
  CAST(s.value * 1e6 AS INT) AS state_time_since_boot,
  CAST(s.next_value * 1e6 AS INT) AS state_time_since_boot_at_end,
  (s.next_value - s.value) * 1e6 / s.dur AS state_time_ratio, s.track_id
FROM counter_track k
CROSS JOIN _counter_span s ON s.track_id = k.id
WHERE k.type = 'entity_state';
