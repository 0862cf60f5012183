-- Samples of call stacks, from any profiler.

-- Each sample that has a stack, if it samples time on a CPU, cycles or instructions
CREATE PERFETTO VIEW cpu_profiling_samples(
  -- Its row of perf_sample
  id LONG,
  -- When
  ts TIMESTAMP,
  -- The thread
  utid JOINID(thread.id),
  -- The thread's id on the system
  tid LONG,
  -- The thread's name
  thread_name STRING,
  -- The CPU's row of cpu
  ucpu LONG,
  -- The CPU's number
  cpu LONG,
  -- The innermost frame of its stack
  callsite_id LONG,
  -- The profiler, such as linux.perf
  source STRING
) AS
SELECT s.id, s.ts, task.utid, t.tid, t.name AS thread_name, place.ucpu, place.ucpu AS cpu,
  s.callsite_id, s.source
FROM stack_sample s
LEFT JOIN stack_sample_task_context task ON task.id = s.task_context_id
LEFT JOIN stack_sample_execution_context place ON place.id = s.execution_context_id
LEFT JOIN thread t ON t.id = task.utid
WHERE s.session_id IN (SELECT id FROM _cpu_session);

-- Those samples as a tree of calls
CREATE PERFETTO VIEW cpu_profiling_summary_tree(
  -- The node
  id LONG,
  -- Its caller; null at a root
  parent_id LONG,
  -- Function, demangled
  name STRING,
  -- Its library
  mapping_name STRING,
  -- Its file
  source_file STRING,
  -- The line
  line_number LONG,
  -- Samples that end here
  self_count LONG,
  -- Samples that end here or in a callee
  cumulative_count LONG
) AS
SELECT * FROM _summary_tree!(cpu_self, cpu_cumulative);
