-- Converts between nanoseconds and other units. Results are rounded towards zero.

-- The same number of nanoseconds
CREATE PERFETTO FUNCTION time_from_ns(nanos LONG) RETURNS LONG AS
SELECT $nanos;

-- The same number of nanoseconds
CREATE PERFETTO FUNCTION time_to_ns(nanos LONG) RETURNS LONG AS
SELECT $nanos;

-- Microseconds as nanoseconds
CREATE PERFETTO FUNCTION time_from_us(micros LONG) RETURNS LONG AS
SELECT $micros * 1000;

-- Nanoseconds as microseconds
CREATE PERFETTO FUNCTION time_to_us(nanos LONG) RETURNS LONG AS
SELECT $nanos / 1000;

-- Milliseconds as nanoseconds
CREATE PERFETTO FUNCTION time_from_ms(millis LONG) RETURNS LONG AS
SELECT $millis * 1000000;

-- Nanoseconds as milliseconds
CREATE PERFETTO FUNCTION time_to_ms(nanos LONG) RETURNS LONG AS
SELECT $nanos / 1000000;

-- Seconds as nanoseconds
CREATE PERFETTO FUNCTION time_from_s(seconds LONG) RETURNS LONG AS
SELECT $seconds * 1000000000;

-- Nanoseconds as seconds
CREATE PERFETTO FUNCTION time_to_s(nanos LONG) RETURNS LONG AS
SELECT $nanos / 1000000000;

-- Minutes as nanoseconds
CREATE PERFETTO FUNCTION time_from_min(minutes LONG) RETURNS LONG AS
SELECT $minutes * 60000000000;

-- Nanoseconds as minutes
CREATE PERFETTO FUNCTION time_to_min(nanos LONG) RETURNS LONG AS
SELECT $nanos / 60000000000;

-- Hours as nanoseconds
CREATE PERFETTO FUNCTION time_from_hours(hours LONG) RETURNS LONG AS
SELECT $hours * 3600000000000;

-- Nanoseconds as hours
CREATE PERFETTO FUNCTION time_to_hours(nanos LONG) RETURNS LONG AS
SELECT $nanos / 3600000000000;

-- Days as nanoseconds
CREATE PERFETTO FUNCTION time_from_days(days LONG) RETURNS LONG AS
SELECT $days * 86400000000000;

-- Nanoseconds as days
CREATE PERFETTO FUNCTION time_to_days(nanos LONG) RETURNS LONG AS
SELECT $nanos / 86400000000000;
