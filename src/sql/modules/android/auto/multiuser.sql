-- A switch of users in Android Automotive, where user 10 is the driver at boot.

CREATE PERFETTO TABLE _user_switch_end AS
SELECT ts + dur AS ts, name FROM slice WHERE name GLOB 'finishUserStopped-10*' AND dur >= 0
UNION
SELECT ts_end, package FROM android_startups;

-- The time from the last switch to the end of each launch after it, and to the stop of user 10
CREATE PERFETTO TABLE android_auto_multiuser_timing(
  -- The user who was switched to
  event_start_user_id STRING,
  -- When the switch began
  event_start_time LONG,
  -- When the launch or the stop ended
  event_end_time LONG,
  -- The app's package, or the name of the stop's slice
  event_end_name STRING,
  -- The name of the switch's slice
  event_start_name STRING,
  -- The time between the two
  duration LONG
) AS
SELECT regexp_extract(switch.name, '-(\d+)') AS event_start_user_id, switch.ts AS event_start_time,
  e.ts AS event_end_time, e.name AS event_end_name, switch.name AS event_start_name,
  e.ts - switch.ts AS duration
FROM (
  SELECT max(ts) AS ts, name FROM slice
  WHERE name GLOB 'UserController.startUser*' AND regexp_extract(name, '-(\d+)') IS NOT '10') switch
CROSS JOIN _user_switch_end e ON e.ts > switch.ts;

CREATE PERFETTO TABLE _first_user_growth AS
SELECT c.ts, max(c.value - lag(c.value) OVER (PARTITION BY c.track_id ORDER BY c.ts), 0) AS bytes
FROM process p
CROSS JOIN process_counter_track k ON k.upid = p.id
CROSS JOIN counter c ON c.track_id = k.id
WHERE p.android_user_id = 10 AND k.name = 'mem.rss';

-- The same, with what user 10's processes used meanwhile
CREATE PERFETTO VIEW android_auto_multiuser_timing_with_previous_user_resource_usage(
  -- The user who was switched to
  event_start_user_id STRING,
  -- When the switch began
  event_start_time LONG,
  -- When the launch or the stop ended
  event_end_time LONG,
  -- The app's package, or the name of the stop's slice
  event_end_name STRING,
  -- The name of the switch's slice
  event_start_name STRING,
  -- The time between the two
  duration LONG,
  -- 10, or null if none of its processes ran
  user_id LONG,
  -- Their time on a CPU, in runs that began in the span
  total_cpu_time LONG,
  -- The sum of the rises in their resident memory, in units of 1000 bytes
  total_memory_usage_kb LONG
) AS
SELECT event_start_user_id, event_start_time, event_end_time, event_end_name, event_start_name,
  duration, iif(cpu_time NOTNULL, 10, NULL) AS user_id, cpu_time AS total_cpu_time,
  (SELECT CAST(nullif(sum(bytes), 0) / 1000 AS INT) FROM _first_user_growth
   WHERE ts > event_start_time AND ts <= event_end_time) AS total_memory_usage_kb
FROM (
  SELECT timing.*,
    (SELECT sum(s.dur) FROM process p
     CROSS JOIN thread t ON t.upid = p.id
     CROSS JOIN sched s ON s.utid = t.id
     WHERE p.android_user_id = 10 AND s.dur > 0
       AND s.ts BETWEEN event_start_time AND event_end_time) AS cpu_time
  FROM android_auto_multiuser_timing timing);
