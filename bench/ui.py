#!/usr/bin/env python3
"""Times the web app's server on a large cached trace: its first views, and the timeline's requests.

One trace is nearly all scheduling events. It is recorded on this machine, which needs root, and
kept for the next run. --trace adds another, such as a phone's. Exits with 1 if a bound is missed.

Each view is timed twice: with only the trace's tables in the cache, and with what an earlier server
derived for that view too. The bound is for the second.
"""

import argparse
import contextlib
import json
import pathlib
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time
import urllib.request
from typing import Any, Iterator

import harness
import host_trace

SCREEN_PIXELS, SCREEN_LANES = 1100, 45
# As the page asks: a fifth of the window more on each side, in steps of one to two pixels.
MARGIN = 0.2
REQUESTS_A_ZOOM = 40
NARROWEST_WINDOW_NS = 100_000
FIRST_VIEW_BOUND_S, REQUEST_BOUND_MS = 1, 50

# Until the view has arrived, and the CPU time of the whole server, which saves as it stops.
Times = tuple[float, float]


@contextlib.contextmanager
def serving(sonde: pathlib.Path, trace: pathlib.Path, home: pathlib.Path) -> Iterator[str]:
    """The address of the trace in the API of a new server."""
    command = ["env", f"SONDE_HOME={home}", str(sonde), "ui", "--no-browser", str(trace)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().decode().split("#")[0] + "api/recordings/file1"
        finally:
            server.terminate()


def fetch(url: str) -> bytes:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url) as response:
        return bytes(response.read())


def screenful(groups: list[Any]) -> str:
    """The tracks that fill a tall screen, when the timeline opens."""
    ids, lanes = [], 0
    for track in (track for group in groups if group["open"] for track in group["tracks"]):
        if lanes < SCREEN_LANES:
            ids.append(str(track["id"]))
            lanes += track["depth"]
    return ",".join(ids)


def timeline_url(base: str, tracks: str, start: int, length: int) -> str:
    step = 1 << (length // SCREEN_PIXELS).bit_length()
    margin = int(length * MARGIN)
    span = f"start={max(start - margin, 0)}&end={start + length + margin}"
    return f"{base}/timeline?tracks={tracks}&{span}&step={step}"


def open_timeline(base: str) -> tuple[str, int]:
    layout = json.loads(fetch(f"{base}/tracks"))
    tracks = screenful(layout["groups"])
    fetch(timeline_url(base, tracks, 0, layout["duration"]))
    return tracks, layout["duration"]


def judge(value: float, bound: float) -> str:
    return "met" if value <= bound else "MISSED"


def zoom_rows(base: str, tracks: str, duration: int) -> Iterator[tuple[str, ...]]:
    chance = random.Random(1)
    length = duration
    while length >= NARROWEST_WINDOW_NS:
        times, size = [], 0
        for _ in range(REQUESTS_A_ZOOM):
            url = timeline_url(base, tracks, chance.randint(0, duration - length), length)
            start = time.perf_counter()
            size = max(size, len(fetch(url)))
            times.append((time.perf_counter() - start) * 1000)
        median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        figures = f"{median:.1f} ms", f"{p95:.1f} ms", f"{size // 1000} kB"
        yield f"{length / 1e9:.3g} s", *figures, judge(p95, REQUEST_BOUND_MS)
        length //= 10


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def medians(runs: list[Times]) -> Times:
    return statistics.median(run[0] for run in runs), statistics.median(run[1] for run in runs)


def measure(args: argparse.Namespace, trace: pathlib.Path) -> bool:
    """Prints a trace's tables. False if a bound was missed."""
    home = args.work / "ui-home"
    shutil.rmtree(home, ignore_errors=True)
    harness.run_once([args.sonde, "query", trace, "select 1"], {"SONDE_HOME": str(home)})
    tables = set(home.glob("cache/*"))

    def first_view(view: str) -> Times:
        start, cpu_before = time.perf_counter(), children_cpu_seconds()
        with serving(args.sonde, trace, home) as base:
            fetch(base)
            if view == "timeline":
                open_timeline(base)
            else:
                fetch(f"{base}/{view}")
            seconds = time.perf_counter() - start
        return seconds, children_cpu_seconds() - cpu_before

    def first_view_ever(view: str) -> Times:
        for derived in set(home.glob("cache/*")) - tables:
            derived.unlink()
        return first_view(view)

    rows = []
    for view in ("summary", "findings", "timeline"):
        ever = medians([first_view_ever(view) for _ in range(args.runs)])
        again = medians([first_view(view) for _ in range(args.runs)])
        # Findings arrive above a summary that is already on show.
        verdict = "" if view == "findings" else judge(again[0], FIRST_VIEW_BOUND_S)
        rows.append((view, *(f"{seconds:.2f} s" for seconds in ever + again), verdict))
    print(f"{trace.name}, {harness.size_of(trace)}\n")
    headings = "First view", "Never shown", "CPU time", "Shown before", "CPU time", "Bound"
    harness.print_table(headings, rows)
    with serving(args.sonde, trace, home) as base:
        zooms = list(zoom_rows(base, *open_timeline(base)))
    harness.print_table(("Window", "Median", "95th percentile", "Largest answer", "Bound"), zooms)
    return all(row[-1] != "MISSED" for row in [*rows, *zooms])


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--trace", type=pathlib.Path)
    parser.add_argument("--megabytes", type=int, default=1000, help="to record; 0 for none")
    args = parser.parse_args()
    traces = [args.trace] if args.trace else []
    if args.megabytes:
        traces.append(args.work / f"host-{args.megabytes}.pftrace")
        if not traces[-1].exists():
            host_trace.record(args.sonde, args.work, traces[-1], args.megabytes)
    results = [measure(args, trace) for trace in traces]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
