-- When the device slept.

-- The time that passed on the monotonic clock, which stands still during a suspend.
CREATE PERFETTO TABLE _monotonic_offset AS
SELECT ts, clock_value - ts AS offset FROM clock_snapshot
WHERE clock_id = 3 AND machine_id = 0
ORDER BY ts;

CREATE PERFETTO MACRO _offset_at(ts Expr) RETURNS Expr AS
ifnull((SELECT m.offset FROM _monotonic_offset m WHERE m.ts <= $ts ORDER BY m.ts DESC LIMIT 1),
  (SELECT offset FROM _monotonic_offset LIMIT 1));

CREATE PERFETTO MACRO _awake_dur(ts Expr, dur Expr) RETURNS Expr AS
($dur + _offset_at!($dur + $ts) - _offset_at!($ts));

-- The whole recording, divided into times awake and suspended. Other machines than the first are
-- here only if they slept.
CREATE PERFETTO TABLE android_suspend_state(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The machine
  machine_id JOINID(machine.id),
  -- awake or suspended
  power_state STRING
) AS
WITH changes AS (
  SELECT trace_start() AS ts, 'awake' AS power_state, id AS machine_id FROM machine
  WHERE id = 0 OR id IN (SELECT machine_id FROM sonde_suspend)
  UNION ALL SELECT ts, 'suspended', machine_id FROM sonde_suspend
  UNION ALL SELECT ts + dur, 'awake', machine_id FROM sonde_suspend)
SELECT * FROM (
  SELECT ts,
    lead(ts, 1, trace_end()) OVER (PARTITION BY machine_id ORDER BY ts, power_state) - ts AS dur,
    machine_id, power_state
  FROM changes)
WHERE dur > 0;
