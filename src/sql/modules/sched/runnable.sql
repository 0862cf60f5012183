-- The waits for a CPU that came before running.

-- Each finished state Running, with the thread's last runnable states
CREATE PERFETTO VIEW sched_previous_runnable_on_thread(
  -- The state Running
  id JOINID(thread_state.id),
  -- The last R or R+ before it
  prev_runnable_id JOINID(thread_state.id),
  -- The last that another thread caused, and not an interrupt
  prev_wakeup_runnable_id JOINID(thread_state.id)
) AS
SELECT running_id AS id, runnable_id AS prev_runnable_id, woken_id AS prev_wakeup_runnable_id
FROM _run_after_wait;
