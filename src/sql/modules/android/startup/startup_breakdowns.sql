-- What the main thread spent each launch on.

-- Stretches of each launch, with one reason each. `sonde explain` goes further: it follows waits to
-- the threads that caused them.
CREATE PERFETTO VIEW android_startup_opinionated_breakdown(
  -- Start
  ts TIMESTAMP,
  -- Length
  dur DURATION,
  -- The launch
  startup_id JOINID(android_startups.startup_id),
  -- The innermost slice that has a reason
  slice_id JOINID(slice.id),
  -- The thread's state
  thread_state_id JOINID(thread_state.id),
  -- launch_delay before the thread's first state; else io, the slice's (binder, inflate,
  -- bind_application and so on), irq or the state
  reason STRING
) AS
SELECT ts, dur, startup_id, slice_id, thread_state_id, reason FROM _startup_reason;
