-- Whether the screen was on.

-- The whole recording, divided by the screen's state
CREATE PERFETTO TABLE android_screen_state(
  -- A count from 1
  id ID,
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- on, off, doze or unknown
  simple_screen_state STRING,
  -- Those, doze-suspend, on-vr or on-suspend
  short_screen_state STRING,
  -- The same in words
  screen_state STRING
) AS
WITH known AS MATERIALIZED (
  SELECT s.ts, s.dur, s.value
  FROM counter_track k
  CROSS JOIN _counter_span s ON s.track_id = k.id
  WHERE k.name = 'ScreenState')
SELECT row_number() OVER (ORDER BY ts) AS id, ts, dur,
  ifnull(str_split(column2, '-', 0), 'unknown') AS simple_screen_state,
  ifnull(column2, 'unknown') AS short_screen_state, ifnull(column3, 'Unknown') AS screen_state
FROM (
  SELECT * FROM known
  UNION ALL
  SELECT trace_start(), ifnull(min(ts), trace_end()) - trace_start(), NULL FROM known)
LEFT JOIN (VALUES (1, 'off', 'Screen off'), (2, 'on', 'Screen on'),
  (3, 'doze', 'Always-on display (doze)'), (4, 'doze-suspend', 'Always-on display (doze-suspend)'),
  (5, 'on-vr', 'Screen on (VR)'), (6, 'on-suspend', 'Screen on (suspend)')) ON column1 = value
WHERE dur > 0;
