-- Samples of call stacks, under their older name.

-- As cpu_profiling_summary_tree, but for samples of any event other than waiting
CREATE PERFETTO VIEW linux_perf_samples_summary_tree AS
SELECT * FROM _summary_tree!(any_self, any_cumulative);
