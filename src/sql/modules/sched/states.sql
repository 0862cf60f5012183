-- The kernel's thread states in words.

-- The name of a state. One that is not known comes back as it is.
CREATE PERFETTO FUNCTION sched_state_to_human_readable_string(
  -- R, S, D and so on
  short_name STRING
) RETURNS STRING AS
SELECT ifnull(max(column2), $short_name)
FROM (VALUES ('D', 'Uninterruptible Sleep'), ('I', 'Idle'), ('K', 'Wakekill'), ('N', 'No Load'),
  ('P', 'Parked'), ('R', 'Runnable'), ('R+', 'Runnable (Preempted)'), ('S', 'Sleeping'),
  ('T', 'Stopped'), ('W', 'Waking'), ('X', 'Exit (Dead)'), ('Z', 'Exit (Zombie)'), ('t', 'Traced'),
  ('x', 'Task Dead'))
WHERE column1 = $short_name;

-- The same, followed by (IO) or (non-IO) where that is known
CREATE PERFETTO FUNCTION sched_state_io_to_human_readable_string(
  -- R, S, D and so on
  sched_state STRING,
  -- thread_state.io_wait
  io_wait BOOL
) RETURNS STRING AS
SELECT ifnull(sched_state_to_human_readable_string($sched_state), '')
  || iif($io_wait IN (0, 1), iif($io_wait, ' (IO)', ' (non-IO)'), '');
