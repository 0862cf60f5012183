"""Loading Perfetto traces, beside the trace processor. A part of speed.py."""

import argparse
import pathlib
import subprocess
import tempfile
from typing import Iterator

import harness
import host_trace
import track_event_trace

# Needs the tables to be there, and hardly any time of its own.
FIRST_QUERY = "select count(*) from thread"
RECORDED_MEGABYTES = 200
GENERATED_MEGABYTES = 100


def recorded_trace(options: argparse.Namespace) -> pathlib.Path:
    trace: pathlib.Path = options.work / "host.pftrace"
    if not trace.exists():
        host_trace.record(options.sonde, options.work, trace, RECORDED_MEGABYTES)
    return trace


def generated_trace(options: argparse.Namespace) -> pathlib.Path:
    trace: pathlib.Path = options.work / "track-events.pftrace"
    if not trace.exists():
        track_event_trace.write(trace.with_suffix(".partial"), GENERATED_MEGABYTES)
        trace.with_suffix(".partial").replace(trace)
    return trace


def first_load(
    options: argparse.Namespace, trace: pathlib.Path, peer_flags: dict[str, list[str]]
) -> Iterator[harness.Contest]:
    job = f"Load and summarise {trace.stem}, {harness.size_of(trace)}"
    peers = {
        name: [options.trace_processor, "query", *flags, trace, FIRST_QUERY]
        for name, flags in peer_flags.items()
    }
    ours = [options.sonde, "summary", "--no-cache", trace]
    return harness.contest(job, ours, peers, options.runs)


def second_open(options: argparse.Namespace, trace: pathlib.Path) -> Iterator[harness.Contest]:
    with tempfile.TemporaryDirectory(dir=options.work) as folder:
        env = {"SONDE_HOME": folder}
        ours = [options.sonde, "query", trace, FIRST_QUERY]
        harness.run_once(ours, env)
        peer, export = options.trace_processor, pathlib.Path(folder) / "export"
        if peer:
            exporting = [peer, "export", "perfetto", "-o", export, trace]
            subprocess.run(exporting, check=True, capture_output=True)
        peers = {"Trace processor, from its export": [peer, "query", export, FIRST_QUERY]}
        yield from harness.contest(f"Open {trace.stem} again", ours, peers, options.runs, env)


def contests(options: argparse.Namespace) -> Iterator[harness.Contest]:
    plain: dict[str, list[str]] = {"Trace processor": []}
    lean = {"With `--no-ftrace-raw`": ["--no-ftrace-raw"]}
    traces = [*options.traces, recorded_trace(options)]
    for trace in traces:
        yield from first_load(options, trace, plain | lean)
    yield from first_load(options, generated_trace(options), plain)
    if options.large:
        yield from first_load(options, options.large, {})
    yield from second_open(options, traces[0])
