-- Names of threads.

-- A thread's name without its numbering, to group by: binder for binder:5543_E, pool for
-- pool-3-thread-5, and kworker for all the kernel's workers. Any other number becomes `<num>`.
CREATE PERFETTO FUNCTION android_standardize_thread_name(
  -- The name
  thread_name STRING
) RETURNS STRING AS
SELECT _without_numbers!(regexp_extract($thread_name, '^(kworker(?=/)|[^-\[: ]*)'), '1');
