#!/usr/bin/env python3
"""Time loading Perfetto traces, beside the trace processor.

For each trace: load plus summary without the cache, and a second open from the cache. With
--large, also how load time grows from the first trace to a larger one of the same kind.
With --track-events, also a generated trace of track events.
Without any trace, one is recorded on this machine, which needs root.
"""

import pathlib
import subprocess
import tempfile
from typing import Optional

import harness
import host_trace
import track_event_trace

# Needs the tables to be there, and hardly any time of its own.
FIRST_QUERY = "select count(*) from thread"
RECORDED_MEGABYTES = 200
GENERATED_MEGABYTES = 100


def first_load(
    sonde: pathlib.Path, peer: Optional[pathlib.Path], trace: pathlib.Path, runs: int
) -> None:
    commands: dict[str, harness.Command] = {
        "sonde summary --no-cache": [sonde, "summary", "--no-cache", trace]
    }
    if peer:
        commands["trace processor"] = [peer, "query", trace, FIRST_QUERY]
        commands["with --no-ftrace-raw"] = [peer, "query", "--no-ftrace-raw", trace, FIRST_QUERY]
    harness.print_comparison(harness.compare(commands, runs))


def second_open(
    sonde: pathlib.Path,
    peer: Optional[pathlib.Path],
    trace: pathlib.Path,
    runs: int,
    work: pathlib.Path,
) -> None:
    with tempfile.TemporaryDirectory(dir=work) as folder:
        env = {"SONDE_HOME": folder}
        commands: dict[str, harness.Command] = {
            "sonde query, cached": [sonde, "query", trace, FIRST_QUERY],
            "sonde summary, cached": [sonde, "summary", trace],
        }
        filling = harness.run_once(commands["sonde query, cached"], env)
        print(f"Loading and writing the cache: {filling.seconds:.3f} s\n")
        if peer:
            export = pathlib.Path(folder) / "export"
            exporting: harness.Command = [peer, "export", "perfetto", "-o", export, trace]
            subprocess.run(exporting, check=True, capture_output=True)
            commands["trace processor, its export"] = [peer, "query", export, FIRST_QUERY]
        harness.print_comparison(harness.compare(commands, runs, env))


def megabytes(trace: pathlib.Path) -> str:
    return f"{trace.stat().st_size / 1e6:.0f} MB"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("traces", nargs="*", type=pathlib.Path)
    parser.add_argument("--peer", type=pathlib.Path, help="the path of trace_processor_shell")
    parser.add_argument("--large", type=pathlib.Path, help="a larger trace like the first")
    parser.add_argument("--track-events", action="store_true", help="add a generated trace")
    args = parser.parse_args()
    if args.track_events:
        args.traces.append(args.work / "track-events.pftrace")
        if not args.traces[-1].exists():
            track_event_trace.write(args.traces[-1], GENERATED_MEGABYTES)
    if not args.traces:
        args.traces = [args.work / "host.pftrace"]
        if not args.traces[0].exists():
            host_trace.record(args.sonde, args.work, args.traces[0], RECORDED_MEGABYTES)

    for trace in args.traces:
        print(f"## {trace.name}, {megabytes(trace)}\n")
        first_load(args.sonde, args.peer, trace, args.runs)
        second_open(args.sonde, args.peer, trace, args.runs, args.work)
    if args.large:
        print("## Growth\n")
        commands: dict[str, harness.Command] = {
            megabytes(trace): [args.sonde, "summary", "--no-cache", trace]
            for trace in (args.traces[0], args.large)
        }
        harness.print_comparison(harness.compare(commands, args.runs))


if __name__ == "__main__":
    main()
