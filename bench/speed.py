#!/usr/bin/env python3
"""Prints the tables of docs/speed.md: Sonde beside the tools that it replaces.

Inputs are made on first use and kept in the work folder. That needs perf, a C++ compiler and a
JDK, and root for a trace of this machine. A peer that is not given is left out.
"""

import argparse
import pathlib
import resource
from typing import Callable, Iterator

import flame
import harness
import java_heap
import method_trace
import queries
import short_of_memory
import trace_load
import track_event_trace

START_RUNS = 51


def start_up(options: argparse.Namespace) -> Iterator[harness.Contest]:
    yield from harness.contest("Start and exit", [options.sonde, "--version"], {}, START_RUNS)
    trace = options.work / "tiny.pftrace"
    trace.write_bytes(track_event_trace.preamble(1))
    query = ["query", trace, trace_load.FIRST_QUERY]
    peers = {"Trace processor": [options.trace_processor, *query]}
    yield from harness.contest("Query a tiny trace", [options.sonde, *query], peers, START_RUNS)


PARTS: dict[str, Callable[[argparse.Namespace], Iterator[harness.Contest]]] = {
    "start": start_up,
    "traces": trace_load.contests,
    "methods": method_trace.contests,
    "memory": short_of_memory.contests,
    "flame": flame.contests,
    "heap": java_heap.contests,
}


def describe(measured: harness.Measurement) -> str:
    seconds = measured.seconds
    time = f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:#.3g}".rstrip(".") + " s"
    # A child's peak starts at this process's, so a small one says nothing.
    floor = harness.megabytes_of(resource.getrusage(resource.RUSAGE_SELF))
    return f"{time}, {measured.peak_mb:,.0f} MB" if measured.peak_mb > floor else time


def rows_of(contest: harness.Contest) -> Iterator[tuple[str, ...]]:
    ours = contest.job, describe(contest.ours)
    if not contest.peers:
        yield *ours, "", "", ""
    for name, theirs in contest.peers.items():
        yield *ours, name, describe(theirs), f"{theirs.seconds / contest.ours.seconds:.1f}"
        ours = "", ""


def main() -> None:
    parser = harness.parser(__doc__)
    parser.set_defaults(runs=5)
    parser.add_argument("traces", nargs="*", type=pathlib.Path, help="Perfetto traces of your own")
    parser.add_argument("--trace-processor", type=pathlib.Path, help="trace_processor_shell")
    parser.add_argument("--flamegraph", type=pathlib.Path, help="a checkout of FlameGraph")
    parser.add_argument("--large", type=pathlib.Path, help="a longer trace like the first")
    parser.add_argument("--only", action="append", choices=[*PARTS, "queries"], help="may repeat")
    options = parser.parse_args()
    wanted = options.only or [*PARTS, "queries"]

    contests = (each for name, part in PARTS.items() if name in wanted for each in part(options))
    rows = (row for contest in contests for row in rows_of(contest))
    harness.print_table(("Job", "Sonde", "Peer", "Its figures", "Times Sonde's"), rows)
    if "queries" in wanted and options.trace_processor:
        queries.print_times(options, options.traces or [trace_load.recorded_trace(options)])


if __name__ == "__main__":
    main()
