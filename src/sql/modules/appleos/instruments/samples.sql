-- The samples of an Instruments recording.

-- As cpu_profiling_summary_tree, and empty for any other kind of recording
CREATE PERFETTO VIEW appleos_instruments_samples_summary_tree AS
SELECT * FROM linux_perf_samples_summary_tree WHERE extract_metadata('trace_type') = 'xctrace';
