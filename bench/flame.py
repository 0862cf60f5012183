"""Flame graphs of many samples, beside Linux perf and FlameGraph. A part of speed.py."""

import argparse
import json
import os
import pathlib
import shlex
import subprocess
from typing import Iterator

import harness

FREQUENCY = 20_000
BINARY_SAMPLES, TEXT_SAMPLES = 1_200_000, 200_000


def count_samples(sonde: pathlib.Path, recording: pathlib.Path) -> int:
    command: harness.Command = [sonde, "report", recording, "--sort", "pid", "--no-cache"]
    rows = json.loads(subprocess.check_output([*command, "--format", "json"]))
    return sum(row["samples"] for row in rows)


def record(sonde: pathlib.Path, work: pathlib.Path, samples: int) -> pathlib.Path:
    recording = work / f"workload-{samples}.data"
    if recording.exists():
        return recording
    program = work / "workload"
    flags = ["-O1", "-fno-inline", "-fno-omit-frame-pointer", "-pthread"]
    subprocess.check_call(["c++", *flags, "-o", program, harness.ROOT / "bench" / "workload.cc"])
    threads = os.cpu_count() or 1
    seconds = 1.1 * samples / FREQUENCY / threads
    partial = work / "partial.data"
    # The kernel lowers the rate if sampling costs too much, so one attempt may fall short.
    while True:
        perf: harness.Command = ["perf", "record", "-q", "-g", "-F", str(FREQUENCY), "-o", partial]
        workload: harness.Command = [program, str(seconds), str(threads)]
        subprocess.check_call([*perf, "--", *workload], stdout=subprocess.DEVNULL)
        recorded = count_samples(sonde, partial)
        if recorded >= samples:
            return partial.replace(recording)
        seconds *= 1.2 * samples / recorded
        partial.unlink()


def flame_command(sonde: pathlib.Path, recording: pathlib.Path, output: str) -> harness.Command:
    return [sonde, "flame", recording, "--no-cache", "-o", recording.with_name(output)]


def from_perf_data(options: argparse.Namespace) -> Iterator[harness.Contest]:
    recording = record(options.sonde, options.work, BINARY_SAMPLES)
    job = f"Draw {count_samples(options.sonde, recording):,} samples, {harness.size_of(recording)}"
    report: harness.Command = ["perf", "report", "--stdio", "-i", recording]
    peers = {
        "`perf report --children`": [*report, "--children"],
        "`perf report --no-children -g none`": [*report, "--no-children", "-g", "none"],
    }
    ours = flame_command(options.sonde, recording, "flame.html")
    return harness.contest(job, ours, peers, options.runs)


def from_text(options: argparse.Namespace) -> Iterator[harness.Contest]:
    recording = record(options.sonde, options.work, TEXT_SAMPLES)
    text = recording.with_suffix(".txt")
    if not text.exists():
        partial = text.with_name("partial.txt")
        with partial.open("wb") as output:
            subprocess.check_call(["perf", "script", "-i", recording], stdout=output)
        partial.replace(text)
    collapse = shlex.join(["perl", str(options.flamegraph / "stackcollapse-perf.pl"), str(text)])
    draw = shlex.join(["perl", str(options.flamegraph / "flamegraph.pl")])
    peers = {"FlameGraph's two scripts": ["sh", "-c", f"{collapse} | {draw}"]}
    ours = flame_command(options.sonde, text, "flame.svg")
    return harness.contest(
        f"Draw `perf script` text, {harness.size_of(text)}", ours, peers, options.runs
    )


def contests(options: argparse.Namespace) -> Iterator[harness.Contest]:
    yield from from_perf_data(options)
    if options.flamegraph:
        yield from from_text(options)
