-- Samples of call stacks, under their older name.

-- The same as cpu_profiling_summary_tree
CREATE PERFETTO VIEW linux_perf_samples_summary_tree AS
SELECT * FROM cpu_profiling_summary_tree;
