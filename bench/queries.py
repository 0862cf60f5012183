"""Everyday queries, beside the trace processor on the same traces. A part of speed.py.

Loading is left out on both sides. Sonde starts afresh for every run, so its time includes building
any index, and the trace processor stays loaded and warm. Both pay for making a module's tables.
The answers must agree.
"""

import argparse
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
from typing import Iterator, Mapping, Sequence

import harness

# Ids differ between the programs, so none is in a result and every order is total. The trace
# processor's shell times only the first row, so each query sorts by what it computes.
QUERIES = {
    "Slices by name": """
        SELECT name, count(*) n, sum(dur) total FROM slice WHERE dur > 0
        GROUP BY name ORDER BY total DESC, name LIMIT 20""",
    "CPU time by process": """
        SELECT p.pid, sum(s.dur) total FROM sched s JOIN thread t USING (utid)
        JOIN process p USING (upid) WHERE s.dur > 0
        GROUP BY p.upid ORDER BY total DESC, p.pid LIMIT 20""",
    "Time in each thread state": """
        SELECT state, count(*) n, sum(dur) total FROM thread_state
        GROUP BY state ORDER BY n DESC, state""",
    "Slices by thread name": """
        SELECT t.name, count(*) n, sum(s.dur) total FROM slice s
        JOIN thread_track k ON k.id = s.track_id JOIN thread t USING (utid)
        GROUP BY t.name ORDER BY n DESC, t.name LIMIT 20""",
    "Longest slices, with their threads": """
        SELECT s.ts, s.dur, s.name, t.tid FROM slice s JOIN thread_track k ON k.id = s.track_id
        JOIN thread t USING (utid) ORDER BY s.dur DESC, s.ts, s.depth LIMIT 20""",
    "Thread states in the longest slices": """
        WITH longest AS (
          SELECT s.ts, s.dur, k.utid FROM slice s JOIN thread_track k ON k.id = s.track_id
          WHERE s.depth = 0 ORDER BY s.dur DESC, s.ts LIMIT 200)
        SELECT x.state, count(*) n, sum(x.dur) total FROM longest l JOIN thread_state x
        ON x.utid = l.utid AND x.ts >= l.ts AND x.ts < l.ts + l.dur
        GROUP BY x.state ORDER BY n DESC, x.state""",
    "CPU use in a time window": """
        SELECT cpu, count(*) n, sum(dur) total FROM sched
        WHERE ts BETWEEN trace_start() + trace_dur() / 2 AND trace_start() + trace_dur() * 6 / 10
        GROUP BY cpu ORDER BY n DESC, cpu""",
    "The range of the busiest counters": """
        SELECT k.name, count(*) n, CAST(min(c.value) AS INT) low, CAST(max(c.value) AS INT) high
        FROM counter c JOIN counter_track k ON k.id = c.track_id
        GROUP BY k.name ORDER BY n DESC, k.name LIMIT 20""",
    "Slices that match a pattern": """
        SELECT count(*) n, sum(dur) total, max(dur) longest FROM slice
        WHERE name GLOB '*binder*'""",
    "Slices by their parent's name": """
        SELECT p.name, count(*) n FROM slice s JOIN slice p ON p.id = s.parent_id
        WHERE s.dur > 100000 GROUP BY p.name ORDER BY n DESC, p.name LIMIT 20""",
    "Milliseconds by thread, through a view": """
        SELECT thread_name, count(*) n, CAST(sum(dur / 1e6) AS INT) ms FROM thread_slice
        WHERE dur > 0 GROUP BY thread_name ORDER BY n DESC, thread_name LIMIT 20""",
    "Running and runnable, in a CTE": """
        WITH times AS (
          SELECT utid, sum(iif(state = 'Running', dur, 0)) ran,
            sum(iif(state IN ('R', 'R+'), dur, 0)) ready
          FROM thread_state WHERE dur > 0 GROUP BY utid)
        SELECT t.tid, ran, ready FROM times JOIN thread t USING (utid)
        ORDER BY ran DESC, t.tid LIMIT 20""",
    "Self time, by a join to a subquery": """
        SELECT s.name, sum(s.dur - ifnull(c.inside, 0)) own FROM slice s LEFT JOIN (
          SELECT parent_id, sum(dur) inside FROM slice WHERE dur > 0 GROUP BY 1) c
        ON c.parent_id = s.id WHERE s.dur > 0
        GROUP BY s.name ORDER BY own DESC, s.name LIMIT 20""",
    "Moves between CPUs, by a window": """
        SELECT cpu, count(*) n FROM (
          SELECT cpu, lag(cpu) OVER (PARTITION BY utid ORDER BY ts) last
          FROM sched WHERE utid != 0)
        WHERE cpu != last GROUP BY cpu ORDER BY n DESC, cpu""",
    "The three longest of each name": """
        SELECT count(*) n, sum(dur) total FROM (
          SELECT dur, row_number() OVER (PARTITION BY name ORDER BY dur DESC) place FROM slice)
        WHERE place <= 3""",
    "Slices by an argument": """
        SELECT extract_arg(arg_set_id, 'destination process') pid, count(*) n FROM slice
        GROUP BY pid ORDER BY n DESC, pid LIMIT 20""",
    "One process's main thread": """
        SELECT name, count(*) n, sum(dur) total FROM thread_slice
        WHERE process_name = 'com.android.systemui' AND is_main_thread
        GROUP BY name ORDER BY total DESC, name LIMIT 20""",
    "Slices inside each frame": """
        SELECT d.name, count(*) n FROM slice s, descendant_slice(s.id) d
        WHERE s.name GLOB 'Choreographer#doFrame*'
        GROUP BY d.name ORDER BY n DESC, d.name LIMIT 20""",
}
VIEWS = "INCLUDE PERFETTO MODULE slices.with_context;"
# The trace processor makes a module's tables or a span join only once, so it runs these once.
MODULE_QUERIES = {
    "Binder calls, from a module": """
        INCLUDE PERFETTO MODULE android.binder;
        SELECT count(*) n, sum(client_dur) total FROM android_binder_txns WHERE is_sync""",
    "Lock contention, from a module": """
        INCLUDE PERFETTO MODULE android.monitor_contention;
        SELECT count(*) n, sum(dur) total FROM android_monitor_contention""",
    "Thread states in frames, by a span join": """
        CREATE PERFETTO VIEW drawing AS SELECT ts, dur, utid FROM thread_slice
        WHERE name GLOB 'DrawFrame*' AND dur > 0;
        CREATE PERFETTO VIEW states AS SELECT ts, dur, utid, state FROM thread_state WHERE dur > 0;
        CREATE VIRTUAL TABLE during
        USING span_join(drawing PARTITIONED utid, states PARTITIONED utid);
        SELECT state, sum(dur) total FROM during GROUP BY state ORDER BY state""",
    "The same, by intersecting intervals": """
        INCLUDE PERFETTO MODULE intervals.intersect;
        SELECT state, sum(met.dur) total FROM _interval_intersect!((
          (SELECT id, ts, dur, utid FROM thread_slice WHERE name GLOB 'DrawFrame*' AND dur > 0),
          (SELECT id, ts, dur, utid FROM thread_state WHERE dur > 0)), (utid)) met
        JOIN thread_state s ON s.id = met.id_1 GROUP BY state ORDER BY state""",
}
ALL_QUERIES = QUERIES | MODULE_QUERIES
CLOCK = "SELECT CAST((julianday('now') - 2440587.5) * 86400000 AS INT) AS clock;"

Rows = list[str]


def read_rows(text: str) -> Rows:
    """CSV without its heading, and without the quoting and nulls that each spells its own way."""
    return [re.sub(r"""["']|\[NULL]""", "", line) for line in text.strip().splitlines()[1:]]


def time_sonde(
    sonde: pathlib.Path, trace: pathlib.Path, sql: str, runs: int, env: Mapping[str, str]
) -> tuple[float, Rows]:
    command: harness.Command = [sonde, "query", trace, sql, "--timer", "--format", "csv"]
    done = [
        subprocess.run(command, capture_output=True, text=True, check=True, env=env)
        for _ in range(runs + 1)
    ]
    times = [float(re.findall(r"took ([\d.]+) ms", each.stderr)[0]) for each in done[1:]]
    return statistics.median(times), read_rows(done[0].stdout)


def time_peer(peer: pathlib.Path, trace: pathlib.Path, runs: int) -> list[tuple[float, Rows]]:
    """One load: the queries run once for their answers, then in its shell, which times them."""
    lines = [" ".join(sql.split()) + ";\n" for sql in QUERIES.values()]
    done = subprocess.run(
        [str(peer), "query", "-i", str(trace), VIEWS + "".join(lines) + "SELECT 1 AS last_answer"],
        input="".join(lines * runs),
        capture_output=True,
        text=True,
        check=True,
    )
    answers, timed = done.stdout.split('"last_answer"')
    times = [float(ms) for ms in re.findall(r"Query executed in ([\d.]+) ms", timed)]
    if len(times) != len(lines) * runs:
        sys.exit(f"{peer} failed: {done.stderr[-2000:]}")
    return [
        (statistics.median(times[number :: len(lines)]), read_rows(answer))
        for number, answer in enumerate(answers.strip().split("\n\n"))
    ]


def time_peer_modules(peer: pathlib.Path, trace: pathlib.Path) -> list[tuple[float, Rows]]:
    script = VIEWS + CLOCK + "".join(f"{sql};{CLOCK}" for sql in MODULE_QUERIES.values())
    command = [str(peer), "query", str(trace), script]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    parts = re.split(r'^"clock"\n(\d+)\n', done.stdout, flags=re.MULTILINE)
    clocks = [int(clock) for clock in parts[1::2]]
    return [
        (max(after - before, 1), read_rows(answer))
        for before, after, answer in zip(clocks, clocks[1:], parts[2::2])
    ]


def time_both(options: argparse.Namespace, trace: pathlib.Path) -> Iterator[tuple[float, float]]:
    theirs = time_peer(options.trace_processor, trace, options.runs)
    theirs += time_peer_modules(options.trace_processor, trace)
    with tempfile.TemporaryDirectory(dir=options.work) as home:
        env = {**os.environ, "SONDE_HOME": home}
        for (title, sql), (their_ms, their_rows) in zip(ALL_QUERIES.items(), theirs, strict=True):
            our_ms, our_rows = time_sonde(options.sonde, trace, sql, options.runs, env)
            if our_rows != their_rows:
                sys.exit(f"{title}: the answers differ\n{our_rows}\n{their_rows}")
            yield our_ms, their_ms


def print_times(options: argparse.Namespace, traces: Sequence[pathlib.Path]) -> None:
    headings, columns = ["Query, in ms"], [[*ALL_QUERIES, "Geometric mean of the ratios"]]
    for trace in traces:
        times = list(time_both(options, trace))
        mean = statistics.geometric_mean(theirs / ours for ours, theirs in times)
        headings += [f"{trace.stem}: Sonde", "Trace processor"]
        for side, last in zip(zip(*times), ("", f"{mean:.1f} times")):
            columns.append([*(f"{ms:,.{1 if ms < 10 else 0}f}" for ms in side), last])
    harness.print_table(headings, zip(*columns))
