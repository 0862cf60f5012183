-- What woke the device, or kept it from falling asleep.

CREATE PERFETTO MACRO _instants_on(track_name Expr) RETURNS TableOrSubquery AS (
  SELECT s.ts, s.name
  FROM track k
  CROSS JOIN slice s ON s.track_id = k.id
  WHERE k.name = $track_name AND s.dur = 0
);

-- A reason and its attribution start with the same stamp. A note on backing off comes just before
-- the reason that it is about.
CREATE PERFETTO TABLE _wakeup AS
WITH moment AS (
  SELECT ts, 0 AS step, name FROM _instants_on!('suspend_backoff')
  UNION ALL SELECT ts, 1, name FROM _instants_on!('wakeup_reason')),
wakeup AS MATERIALIZED (
  SELECT ts, str_split(name, ' ', 0) AS stamp, substr(name, instr(name, ' ') + 1) AS reason, backoff
  FROM (
    SELECT *, iif(lag(step) OVER in_time = 0, lag(name) OVER in_time, NULL) AS backoff
    FROM moment
    WINDOW in_time AS (ORDER BY ts, step))
  WHERE step = 1),
attribution AS MATERIALIZED (
  SELECT str_split(name, ' ', 0) AS stamp, min(ts), substr(name, instr(name, ' ') + 1) AS blamed
  FROM _instants_on!('wakeup_attribution')
  GROUP BY stamp)
SELECT * FROM (
  SELECT *, lead(ts) OVER (ORDER BY ts) - ts AS until_next
  FROM (
    SELECT ts, reason, blamed, backoff FROM wakeup LEFT JOIN attribution USING (stamp)
    UNION ALL
    SELECT ts, NULL, NULL, NULL FROM android_suspend_state WHERE power_state = 'suspended'))
WHERE reason IS NOT NULL;

-- Each cause of each wake-up, or of each failure to suspend
CREATE PERFETTO TABLE android_wakeups(
  -- When
  ts TIMESTAMP,
  -- The time awake that is blamed on it: how long the system then backed off, or else up to five
  -- seconds, until the next wake-up or suspend
  dur DURATION,
  -- The kernel's whole reason
  raw_wakeup STRING,
  -- What Android blamed, if anything
  on_device_attribution STRING,
  -- normal; or, for a failure, abort_pending, abort_last_active or abort_other
  type STRING,
  -- The one cause: an interrupt, a wakeup source or a message
  item STRING,
  -- good, or bad if the sleep failed or was short
  suspend_quality STRING,
  -- Whether backing off is new or continues
  backoff_state STRING,
  -- short, failed or none
  backoff_reason STRING,
  -- How often the system has backed off
  backoff_count LONG,
  -- For how long it does so now
  backoff_millis LONG
) AS
WITH RECURSIVE form(type, opening, separator) AS (
  VALUES ('abort_pending', 'Abort: Pending Wakeup Sources: ', ' '),
    ('abort_last_active', 'Abort: Last active Wakeup Source: ', char(10)),
    ('abort_other', 'Abort: ', char(10)), ('normal', '', ':')),
typed AS MATERIALIZED (
  SELECT w.*, type, separator, substr(reason, max(length(opening)) + 1) AS causes
  FROM (SELECT *, row_number() OVER () AS number FROM _wakeup) w
  JOIN form ON substr(reason, 1, length(opening)) = opening
  GROUP BY number),
position(at) AS (SELECT 0 UNION ALL SELECT at + 1 FROM position WHERE at < 15)
SELECT ts,
  CASE str_split(backoff, ' ', 0)
    WHEN 'good' THEN min(ifnull(until_next, 5000000000), 5000000000)
    WHEN 'bad' THEN CAST(str_split(backoff, ' ', 4) AS INTEGER) * 1000000
    ELSE 0 END AS dur,
  reason AS raw_wakeup, blamed AS on_device_attribution, type,
  -- An interrupt's number precedes its name.
  ifnull(iif(type = 'normal', str_split(cause, ' ', 1), NULL), cause) AS item,
  str_split(backoff, ' ', 0) AS suspend_quality, str_split(backoff, ' ', 1) AS backoff_state,
  ifnull(str_split(backoff, ' ', 2), 'none') AS backoff_reason,
  CAST(str_split(backoff, ' ', 3) AS INTEGER) AS backoff_count,
  CAST(str_split(backoff, ' ', 4) AS INTEGER) AS backoff_millis
FROM (SELECT *, str_split(causes, separator, at) AS cause FROM typed CROSS JOIN position)
WHERE cause IS NOT NULL
ORDER BY ts, at;
