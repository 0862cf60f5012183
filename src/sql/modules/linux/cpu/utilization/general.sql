-- What the other modules of CPU utilization share. It has no public names.

CREATE PERFETTO VIEW _busy_sched AS
SELECT ts, dur, utid, ucpu, cpu FROM sched WHERE utid NOT IN (SELECT id FROM thread WHERE is_idle);

CREATE PERFETTO VIEW _finished_busy_sched AS
SELECT * FROM _busy_sched WHERE dur >= 0;

CREATE PERFETTO VIEW _frequency_span AS
SELECT ts, dur, ucpu, freq FROM cpu_frequency_counters WHERE ucpu NOTNULL;

CREATE VIRTUAL TABLE _run_at_frequency
USING span_left_join(_finished_busy_sched PARTITIONED ucpu, _frequency_span PARTITIONED ucpu);

CREATE PERFETTO FUNCTION _runs_within(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(ts TIMESTAMP, dur DURATION, utid LONG, ucpu LONG, cpu LONG, freq LONG) AS
SELECT max(r.ts, $ts) AS ts, _overlap_dur!(span, r) AS dur, r.utid, r.ucpu, r.cpu, r.freq
FROM (SELECT $ts AS ts, $dur AS dur) span
CROSS JOIN _run_at_frequency r ON _overlaps!(span, r);

-- The rest are lists of columns, for queries over rows with a ts, a dur and a freq in kHz.
CREATE PERFETTO MACRO _cycle_columns(runs TableOrSubquery) RETURNS Expr AS
sum($runs.dur * $runs.freq / 1000) AS millicycles,
sum($runs.dur * $runs.freq / 1000) / 1000000000 AS megacycles;

CREATE PERFETTO MACRO _runtime_columns(runs TableOrSubquery) RETURNS Expr AS
_cycle_columns!($runs), sum($runs.dur) AS runtime, min($runs.freq) AS min_freq,
max($runs.freq) AS max_freq,
sum($runs.dur * $runs.freq / 1000)
  / (sum($runs.dur) FILTER (WHERE $runs.freq NOTNULL) / 1000) AS avg_freq;

CREATE PERFETTO MACRO _awake_runtime_columns(runs TableOrSubquery) RETURNS Expr AS
_runtime_columns!($runs), sum(_awake_dur!($runs.ts, $runs.dur)) AS awake_runtime;

CREATE PERFETTO MACRO _awake_share_columns(start Expr, length Expr, digits Expr) RETURNS Expr AS
awake_runtime AS awake_dur,
round(100.0 * awake_runtime / _awake_dur!($start, $length) / (SELECT max(cpu) + 1 FROM cpu),
  $digits) AS awake_utilization,
round(100.0 * awake_runtime / _awake_dur!($start, $length), $digits)
  AS awake_unnormalized_utilization;

-- A run that crosses into the next period is split there.
CREATE PERFETTO MACRO _utilization_by_period(runs TableOrSubquery, period Expr)
RETURNS TableOrSubquery AS (
  WITH RECURSIVE first_piece AS NOT MATERIALIZED (
    SELECT ts - ts % $period AS period_start, ts AS run_start, ts + dur AS run_end
    FROM $runs
    WHERE dur >= 0 AND $period > 0),
  -- Recursion is slow, so it gets only the few runs that go on into another period.
  later_piece(period_start, run_end) AS (
    SELECT period_start + $period, run_end FROM first_piece WHERE run_end > period_start + $period
    UNION ALL
    SELECT period_start + $period, run_end FROM later_piece WHERE run_end > period_start + $period),
  piece AS (
    SELECT * FROM first_piece
    UNION ALL
    SELECT period_start, period_start, run_end FROM later_piece)
  SELECT ts, busy / (1.0 * $period * (SELECT max(cpu) + 1 FROM sched)) AS utilization,
    busy / (1.0 * $period) AS unnormalized_utilization
  FROM (
    SELECT period_start AS ts, sum(min(run_end, period_start + $period) - run_start) AS busy
    FROM piece
    GROUP BY 1)
);
