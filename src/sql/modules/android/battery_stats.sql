-- What Android's BatteryStats service noted: the states of radios and the like, and jobs, top apps
-- and long wakelocks.

-- For each counter, the names of its values from 0 upwards.
CREATE PERFETTO TABLE _battery_stats_value AS
SELECT 'battery_stats.' || counter.value AS track_name, name.key AS value, name.value AS name
FROM (VALUES
  ('["audio", "camera", "mobile_radio", "phone_in_call", "power_save", "video", "wifi_radio",
     "wifi_scan"]', '["inactive", "active"]'),
  ('["wifi"]', '["off", "on"]'),
  ('["phone_state"]', '["in", "out", "emergency", "off"]'),
  ('["phone_signal_strength", "wifi_signal_strength"]', '["0/4", "1/4", "2/4", "3/4", "4/4"]'),
  ('["wifi_suppl"]',
   '["invalid", "disconnected", "disabled", "inactive", "scanning", "authenticating", "associating",
     "associated", "4-way-handshake", "group-handshake", "completed", "dormant", "uninitialized"]'),
  ('["data_conn"]',
   '["Out of service", "2.5G (GPRS)", "2.7G (EDGE)", "3G (UMTS)", "3G (CDMA)", "3G (EVDO Rel 0)",
     "3G (EVDO Rev A)", "3G (LXRTT)", "3.5G (HSDPA)", "3.5G (HSUPA)", "3.5G (HSPA)", "2G (IDEN)",
     "3G (EVDO Rev B)", "4G (LTE)", "3.5G (eHRPD)", "3.7G (HSPA+)", "2G (GSM)", "3G (TD SCDMA)",
     "Wifi calling (IWLAN)", "4.5G (LTE CA)", "5G (NR)", "Emergency calls only", "Other"]'))
CROSS JOIN json_each(column1) counter
CROSS JOIN json_each(column2) name;

-- A value's name, or unknown. For a counter whose values have no names, the number as text.
CREATE PERFETTO FUNCTION android_battery_stats_counter_to_string(
  -- The counter, such as battery_stats.audio
  track STRING,
  -- Its value
  value DOUBLE
) RETURNS STRING AS
SELECT iif(count(*) = 0, CAST(CAST($value AS INT) AS TEXT),
  ifnull(max(name) FILTER (WHERE value = $value), 'unknown'))
FROM _battery_stats_value
WHERE track_name = $track;

-- Each sample of a battery_stats counter, with the time that it held
CREATE PERFETTO TABLE android_battery_stats_state(
  -- Start
  ts TIMESTAMP,
  -- Length; -1 for a counter's last
  dur DURATION,
  -- Length, with the last running to the end of the recording
  safe_dur DURATION,
  -- The counter
  track_name STRING,
  -- Its value
  value LONG,
  -- The value's name
  value_name STRING
) AS
SELECT ts, ifnull(until - ts, -1) AS dur, ifnull(until, trace_end()) - ts AS safe_dur, track_name,
  value, android_battery_stats_counter_to_string(track_name, value) AS value_name
FROM (
  SELECT c.ts, lead(c.ts) OVER (PARTITION BY k.name ORDER BY c.ts, c.id) AS until,
    k.name AS track_name, CAST(c.value AS INT) AS value
  FROM counter_track k
  CROSS JOIN counter c ON c.track_id = k.id
  WHERE k.name GLOB 'battery_stats.*');

-- Each span from a mark such as +job=1000:"name" to the mark -job=1000:"name"
CREATE PERFETTO TABLE android_battery_stats_event_slices(
  -- Start; the recording's, if it began earlier
  ts TIMESTAMP,
  -- Length; -1 if it did not end
  dur DURATION,
  -- Length, up to the end of the recording if it did not end
  safe_dur DURATION,
  -- Its kind, such as battery_stats.job
  track_name STRING,
  -- The text in quotes
  str_value STRING,
  -- The number before it, usually a uid
  int_value LONG
) AS
WITH mark AS (
  SELECT s.id, s.ts, k.name AS track_name, s.name GLOB '+*' AS begins,
    substr(s.name, instr(s.name, '=') + 1) AS subject
  FROM track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.name GLOB 'battery_stats.*' AND s.name GLOB '[-+]*=*'),
neighboured AS (
  SELECT *, lead(ts) OVER alike AS next_ts, row_number() OVER alike = 1 AS is_first
  FROM mark
  WINDOW alike AS (PARTITION BY track_name, subject ORDER BY ts, id)),
span AS (
  SELECT iif(begins, ts, trace_start()) AS since, iif(begins, next_ts, ts) AS until, track_name,
    subject
  FROM neighboured
  WHERE begins OR is_first)
SELECT since AS ts, ifnull(until - since, -1) AS dur, ifnull(until, trace_end()) - since AS safe_dur,
  track_name, regexp_extract(subject, '"(.*)"') AS str_value, CAST(subject AS INT) AS int_value
FROM span;
