-- Cold launches in a trace from Android's ProfilingManager, which holds only the app's own slices.
-- For a trace of the whole system, use android_startups.

-- Two rows for the first process that starts in the trace
CREATE PERFETTO TABLE android_profiling_manager_cold_startup(
  -- Start of its bindApplication
  ts TIMESTAMP,
  -- app_startup_ttff or app_startup_tti
  name STRING,
  -- Time to the checkpoint; null if the process did not reach it
  dur DURATION,
  -- TTFF, the end of its first Choreographer#doFrame, or TTI, the end of reportFullyDrawn
  startup_checkpoint STRING
) AS
SELECT bind.ts, 'app_startup_' || lower(column1) AS name,
  (SELECT s.ts + nullif(s.dur, -1) FROM thread_slice s
   WHERE s.upid = bind.upid AND s.ts > bind.ts AND s.name GLOB column2
   ORDER BY s.ts LIMIT 1) - bind.ts AS dur,
  column1 AS startup_checkpoint
FROM (SELECT ts, upid FROM thread_slice WHERE name = 'bindApplication' ORDER BY ts LIMIT 1) bind
CROSS JOIN (VALUES ('TTFF', 'Choreographer#doFrame [0-9]*'), ('TTI', 'reportFullyDrawn*'));
