-- Functions and macros that need no module.

-- The span of the recording
CREATE PERFETTO TABLE trace_bounds(
  -- The first event
  start_ts TIMESTAMP,
  -- The end of the last
  end_ts TIMESTAMP
) AS
SELECT ifnull(extract_metadata('trace_start_ts'), 0) AS start_ts,
  ifnull(extract_metadata('trace_end_ts'), 0) AS end_ts;

-- The time of the first event
CREATE PERFETTO FUNCTION trace_start() RETURNS TIMESTAMP AS
SELECT start_ts FROM trace_bounds;

-- The end of the last event
CREATE PERFETTO FUNCTION trace_end() RETURNS TIMESTAMP AS
SELECT end_ts FROM trace_bounds;

-- The length of the recording
CREATE PERFETTO FUNCTION trace_dur() RETURNS DURATION AS
SELECT end_ts - start_ts FROM trace_bounds;

-- A value from metadata, or null
CREATE PERFETTO FUNCTION extract_metadata(name STRING) RETURNS ANY AS
SELECT ifnull(str_value, int_value) FROM metadata WHERE name = $name LIMIT 1;

-- 1 if the first slice encloses the second
CREATE PERFETTO FUNCTION slice_is_ancestor(ancestor_id LONG, descendant_id LONG) RETURNS BOOL AS
SELECT EXISTS (SELECT 1 FROM ancestor_slice($descendant_id) WHERE id = $ancestor_id)
WHERE $ancestor_id IS NOT NULL AND $descendant_id IS NOT NULL;

CREATE PERFETTO MACRO _nearest_snapshot(value Expr, side Expr, direction Expr) RETURNS Expr AS
(SELECT $value FROM clock_snapshot WHERE $side ORDER BY ts $direction LIMIT 1);

-- Goes by the last snapshot before the time, or else by the first. A clock may have stood still
-- since, so the result is no later than the next snapshot's.
CREATE PERFETTO FUNCTION _on_clock(clock_id LONG, ts LONG) RETURNS LONG AS
SELECT min(
  $ts + ifnull(_nearest_snapshot!(clock_value - ts, clock_id = $clock_id AND ts <= $ts, DESC),
    _nearest_snapshot!(clock_value - ts, clock_id = $clock_id, ASC)),
  ifnull(_nearest_snapshot!(clock_value, clock_id = $clock_id AND ts > $ts, ASC),
    9223372036854775807));

-- A time on the monotonic clock, or null if the recording does not relate the two
CREATE PERFETTO FUNCTION to_monotonic(ts TIMESTAMP) RETURNS LONG AS
SELECT _on_clock(3, $ts);

-- A time in nanoseconds since 1970, or null if the recording does not say
CREATE PERFETTO FUNCTION to_realtime(ts TIMESTAMP) RETURNS LONG AS
SELECT _on_clock(1, $ts);

-- A time as a date in UTC: 2025-01-31T09:30:00.000000000
CREATE PERFETTO FUNCTION abs_time_str(ts TIMESTAMP) RETURNS STRING AS
SELECT strftime('%Y-%m-%dT%H:%M:%S', ns / 1000000000, 'unixepoch')
  || printf('.%09d', ns % 1000000000)
FROM (SELECT to_realtime($ts) AS ns);

-- Nanoseconds as hours, minutes, seconds and thousandths: 01:02:03 004 005 006
CREATE PERFETTO FUNCTION to_timecode(ts LONG) RETURNS STRING AS
SELECT printf('%02d:%02d:%02d %03d %03d %03d', $ts / 3600000000000, $ts / 60000000000 % 60,
  $ts / 1000000000 % 60, $ts / 1000000 % 1000, $ts / 1000 % 1000, $ts % 1000)
WHERE $ts IS NOT NULL;

-- The value as an integer
CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST(($value) AS INTEGER);

-- The value as a real
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST(($value) AS REAL);

-- The value as text
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST(($value) AS TEXT);
