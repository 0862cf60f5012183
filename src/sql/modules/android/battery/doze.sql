-- The two state machines of Doze, which holds back background work while the device is unused.

-- Each span of one state of light Doze, which begins soon after the screen goes off
CREATE PERFETTO TABLE android_light_idle_state(
  -- The counter's sample
  id JOINID(counter.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- active, inactive, idle, waiting_for_network, idle_maintenance, override (deep Doze has taken
  -- over) or unmapped
  light_idle_state STRING
) AS
SELECT counter_id AS id, ts, dur, ifnull(column2, 'unmapped') AS light_idle_state
FROM _named_counter_span!('DozeLightState')
LEFT JOIN (VALUES (0, 'active'), (1, 'inactive'), (4, 'idle'), (5, 'waiting_for_network'),
  (6, 'idle_maintenance'), (7, 'override')) ON column1 = value;

-- Each span of one state of deep Doze, which also waits for the device to lie still
CREATE PERFETTO TABLE android_deep_idle_state(
  -- The counter's sample
  id JOINID(counter.id),
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- active, inactive, idle_pending, sensing, locating, idle, idle_maintenance, quick_doze_delay or
  -- unmapped
  deep_idle_state STRING
) AS
SELECT counter_id AS id, ts, dur, ifnull(column2, 'unmapped') AS deep_idle_state
FROM _named_counter_span!('DozeDeepState')
LEFT JOIN (VALUES (0, 'active'), (1, 'inactive'), (2, 'idle_pending'), (3, 'sensing'),
  (4, 'locating'), (5, 'idle'), (6, 'idle_maintenance'), (7, 'quick_doze_delay'))
  ON column1 = value;
