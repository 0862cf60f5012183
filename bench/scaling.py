#!/usr/bin/env python3
"""Checks that ten times the input costs about ten times as much, for every reader and command.

Each input is made at two sizes that differ tenfold in one dimension, and every command that takes
it runs on both. The exit code is 1 if a ratio of CPU time or of peak memory is above --worst.
"""

import argparse
import concurrent.futures
import contextlib
import dataclasses
import functools
import json
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import urllib.error
from typing import Callable, Iterator, Mapping

import harness
import scaling_profiles as profiles
import scaling_traces as traces
import ui

sys.path.insert(0, str(harness.ROOT / "tests" / "e2e"))
from support.trends import execute  # type: ignore[import]  # noqa: E402

FACTOR = 10
# A command's words. IN stands for the input, ALL for each file in it, and OUT for a free path.
Commands = Mapping[str, list[str]]


def words(*lines: str) -> Commands:
    return {re.sub(r" (IN|ALL)\b\S*|OUT", "", line): line.split() for line in lines}


ANY = words(
    "summary IN",
    "diff IN IN",
    "export IN -o OUT.sqlite",
    "export IN -o OUT.sonde",
    "import IN",
    "trend add IN --db OUT.db --series s --value v=1",
) | {
    "query, of every module's tables": ["query", "IN", "-f", "MODULES"],
    "ui, every view": ["ui", "IN", "--no-browser"],
}
TRACE = {**ANY, **words("explain IN", "export IN -o OUT.json")}
DUMP = {**ANY, **words("explain IN", "flame IN -o OUT.svg")}
SLICES = {**TRACE, **words("explain IN --slice *")}
STACKS = {
    **ANY,
    **words(
        "report IN --format json",
        "report IN -g --full-callgraph --format json",
        "report IN -g callee",
        "diff IN IN -o OUT.html",
        *(f"flame IN -o OUT.{ending}" for ending in ("html", "svg", "folded")),
        *(f"export IN -o OUT.{ending}" for ending in ("pb.gz", "speedscope", "firefox.json")),
        "export IN -o OUT.perf",
    ),
}
PROFILE = {**STACKS, **words("export IN -o OUT.json")}
JAVA = {
    **STACKS,
    **words("classes IN", "paths IN app.Node*", "flame IN --measure dominator-size -o OUT.svg"),
}
MANY = words(
    "report ALL",
    "diff ALL --vs ALL",
    "export IN -o OUT.sqlite",
    "import ALL",
) | {"query": ["query", "IN", "select count(*) from perf_sample"]}
TOGETHER = words("summary IN/trace --with IN/log", "explain IN/trace --with IN/log")
TREND = words("trend check --db IN", "trend show --db IN", "trend serve --db IN -o OUT.html")

Writer = Callable[[pathlib.Path, int, pathlib.Path], None]


@dataclasses.dataclass(frozen=True)
class OneFile:
    contents: Callable[[int], bytes]

    def __call__(self, path: pathlib.Path, count: int, sonde: pathlib.Path) -> None:
        path.write_bytes(self.contents(count))


def write_recordings(path: pathlib.Path, count: int, sonde: pathlib.Path) -> None:
    path.mkdir()
    contents = profiles.perf_functions(200)
    for i in range(count):
        (path / f"{i}.data").write_bytes(contents)


def write_moment(path: pathlib.Path, count: int, sonde: pathlib.Path) -> None:
    path.mkdir()
    (path / "trace").write_bytes(traces.clocks(count))
    (path / "log").write_bytes(profiles.logcat(count))


@dataclasses.dataclass(frozen=True)
class Trend:
    """A series whose figures all step up halfway. A size of zero is the one that grows."""

    runs: int = 0
    figures: int = 0

    def __call__(self, path: pathlib.Path, count: int, sonde: pathlib.Path) -> None:
        runs = self.runs or count
        values = [f"--value=time{i}=100" for i in range(self.figures or count)]
        add: harness.Command = [sonde, "trend", "add", "--db", path, "--series", "s", *values]
        subprocess.run(add, check=True, capture_output=True)
        execute(
            str(path),
            f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {runs})
            INSERT INTO sonde_run (series_id, run_key, commit_id, time)
            SELECT series_id, i, 'c' || i, time + i FROM n, sonde_run""",
        )
        execute(
            str(path),
            f"""INSERT INTO sonde_value SELECT r.id, f.id,
            100 - 20 * (2 * r.id > {runs}) + (r.id * r.id * 7919 + f.id * 104729) % 101 / 50.0
            FROM sonde_run r, sonde_figure f WHERE r.id > 1""",
        )


@dataclasses.dataclass(frozen=True)
class Shape:
    reader: str
    dimension: str
    count: int  # In the smaller input.
    write: Writer
    commands: Commands


SHAPES = [
    Shape("Perfetto", "events", 50_000, OneFile(traces.events), TRACE),
    Shape("Perfetto", "threads", 2000, OneFile(traces.threads), SLICES),
    Shape("Perfetto", "processes", 1000, OneFile(traces.processes), TRACE),
    Shape("Perfetto", "names and counters", 2000, OneFile(traces.names_and_counters), TRACE),
    Shape("Perfetto", "nesting", 50, OneFile(traces.nesting), SLICES),
    Shape("Perfetto", "open async slices", 2000, OneFile(traces.open_async_slices), TRACE),
    Shape("Perfetto", "logs and clocks", 2000, OneFile(traces.logs_and_clocks), TRACE),
    Shape("Perfetto", "tracks", 100_000, OneFile(traces.tracks), words("summary IN")),
    Shape("Perfetto", "tracks and flows", 2000, OneFile(traces.tracks_and_flows), TRACE),
    Shape("Perfetto", "args of an event", 1000, OneFile(traces.args), TRACE),
    Shape("Perfetto", "frames", 600, OneFile(traces.frames), TRACE),
    Shape("Perfetto", "buffer swaps", 2000, OneFile(traces.swaps), TRACE),
    Shape("Perfetto", "stalls", 400, OneFile(traces.stalls), TRACE),
    Shape("Perfetto", "launches", 150, OneFile(traces.launches), TRACE),
    Shape("Perfetto", "apps", 500, OneFile(traces.apps), TRACE),
    Shape("Perfetto", "waiters", 1000, OneFile(traces.waiters), SLICES),
    Shape("Perfetto", "reuses of a pid", 1000, OneFile(traces.reuses_of_a_pid), TRACE),
    Shape("Perfetto", "sampled threads", 2000, OneFile(profiles.trace_samples), STACKS),
    Shape("Perfetto", "heap stacks", 2000, OneFile(profiles.heap_stacks), STACKS),
    Shape("Perfetto", "heap dumps", 200, OneFile(profiles.heap_dumps), STACKS),
    Shape("Perfetto", "heaps", 400, OneFile(profiles.heap_processes), JAVA),
    Shape("Perfetto", "Java classes", 2000, OneFile(profiles.graph_classes), JAVA),
    Shape("Perfetto", "Java dumps", 100, OneFile(profiles.graph_dumps), JAVA),
    Shape("Perfetto", "smaps packets", 500, OneFile(profiles.smaps_packets), ANY),
    Shape("Systrace", "threads and names", 2000, OneFile(traces.systrace), TRACE),
    Shape("strace", "threads and calls", 2000, OneFile(traces.strace), ANY),
    Shape(
        "Battery history", "open jobs", 2000, OneFile(traces.battery_history), words("summary IN")
    ),
    Shape("ctrace", "chunks", 500, OneFile(traces.ctrace_chunks), words("summary IN")),
    Shape("DevTools", "tracks", 2000, OneFile(traces.devtools_export), words("summary IN")),
    Shape("Chrome JSON", "samples", 2000, OneFile(profiles.hermes), PROFILE),
    Shape("Chrome JSON", "threads and names", 2000, OneFile(traces.chrome_threads), TRACE),
    Shape("Chrome JSON", "slice names", 100_000, OneFile(traces.slice_names), words("diff IN IN")),
    Shape("Chrome JSON", "overlapping slices", 2000, OneFile(traces.chrome_overlaps), TRACE),
    Shape("perf.data", "samples", 10_000, OneFile(profiles.perf_samples), PROFILE),
    Shape("perf.data", "functions", 2000, OneFile(profiles.perf_functions), PROFILE),
    Shape("perf.data", "processes", 2000, OneFile(profiles.perf_processes), PROFILE),
    Shape("perf.data", "mappings", 2000, OneFile(profiles.perf_mappings), PROFILE),
    Shape("perf.data", "events", 10, OneFile(profiles.perf_events), PROFILE),
    Shape("perf.data", "stack depth", 800, OneFile(profiles.perf_depth), PROFILE),
    Shape("Sample report", "threads and functions", 2000, OneFile(profiles.sample_report), PROFILE),
    Shape("perf script", "threads and functions", 2000, OneFile(profiles.perf_script), PROFILE),
    Shape("Folded", "callees", 2000, OneFile(profiles.folded_callees), STACKS),
    Shape("Folded", "recursion depth", 2000, OneFile(profiles.folded_recursion), STACKS),
    Shape("Folded", "bytes in a name", 20_000, OneFile(profiles.folded_name_length), STACKS),
    Shape("pprof", "functions", 2000, OneFile(profiles.pprof), STACKS),
    Shape("Method trace", "threads and methods", 2000, OneFile(profiles.method_trace), PROFILE),
    Shape("cpuprofile", "functions", 2000, OneFile(profiles.cpuprofile), PROFILE),
    Shape("speedscope", "threads and functions", 2000, OneFile(profiles.speedscope), STACKS),
    Shape("Firefox", "threads and functions", 2000, OneFile(profiles.firefox), PROFILE),
    Shape("Thread dump", "waiting threads", 2000, OneFile(profiles.thread_dump), DUMP),
    Shape("Crashlytics", "waiting threads", 2000, OneFile(profiles.crashlytics), DUMP),
    Shape("Bug report", "sections and threads", 2000, OneFile(profiles.bug_report), DUMP),
    Shape("Bug report", "dumps", 1000, OneFile(profiles.bug_report_dumps), words("summary IN")),
    Shape("gfxinfo", "frames", 600, OneFile(profiles.gfxinfo), TRACE),
    Shape("meminfo", "processes", 500, OneFile(profiles.meminfo), ANY),
    Shape("smaps", "mappings", 2000, OneFile(profiles.smaps), ANY),
    Shape("Benchmark", "benchmarks", 100, OneFile(profiles.benchmarks), ANY),
    Shape("logcat", "processes and tags", 5000, OneFile(profiles.logcat), words("summary IN")),
    Shape("tar", "files", 1000, OneFile(profiles.tar_files), words("summary IN")),
    Shape("Instruments", "threads and functions", 2000, OneFile(profiles.instruments), PROFILE),
    Shape("Instruments", "hangs", 2000, OneFile(profiles.hangs), DUMP),
    Shape("hprof", "linked objects", 10_000, OneFile(profiles.hprof_chain), JAVA),
    Shape("hprof", "leaked classes", 1000, OneFile(profiles.hprof_classes), JAVA),
    Shape("Any", "recordings", 10, write_recordings, MANY),
    Shape("Trace and log", "lines and clocks", 2000, write_moment, TOGETHER),
    Shape("Trends", "runs", 400, Trend(figures=20), TREND),
    Shape("Trends", "figures", 200, Trend(runs=40), TREND),
]


def apart(function: Callable[..., None], *arguments: object) -> None:
    """Calls it in another process, since a measured program inherits this one's peak memory."""
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def make_input(shape: Shape, count: int, sonde: pathlib.Path, work: pathlib.Path) -> pathlib.Path:
    path = work / re.sub(r"\W+", "-", f"{shape.reader} {shape.dimension} {count}")
    if not path.exists():
        partial = empty(work / "partial") / "input"
        apart(shape.write, partial, count, sonde)
        partial.rename(path)
    return path


def empty(folder: pathlib.Path) -> pathlib.Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def write_module_queries(sonde: pathlib.Path, path: pathlib.Path) -> None:
    names = """select distinct name from sonde_reference
               where module notnull and kind in ('table', 'view')"""
    command: harness.Command = [sonde, "query", "-", names, "--format", "json"]
    rows = json.loads(subprocess.check_output(command, input=b"main;work 1\n"))
    path.write_text("".join(f"select count(*) from {row['name']};\n" for row in rows))


def expand(template: list[str], source: pathlib.Path, work: pathlib.Path) -> Iterator[str]:
    places = {"IN": source, "MODULES": work / "modules.sql"}
    for word in template:
        if word == "ALL":
            yield from map(str, sorted(source.iterdir()))
        elif word.startswith("IN/"):
            yield str(source / word.removeprefix("IN/"))
        else:
            yield str(places.get(word, word.replace("OUT", str(work / "scratch" / "out"))))


def visit_every_view(address: str) -> None:
    base = address.split("#")[0] + "api/recordings/file1"
    layout = json.loads(ui.fetch(f"{base}/tracks"))
    tracks, length = ui.screenful(layout["groups"]), layout["duration"]
    span = f"tracks={tracks}&start=0&end={length}"
    views = ["summary", "findings", "frames", "profile", "classes", "search?text=o"]
    urls = [f"{base}/{view}" for view in [*views, f"totals?{span}", f"profile?{span}"]]
    for url in [*urls, ui.timeline_url(base, tracks, 0, length)]:
        # No recording has every view.
        with contextlib.suppress(urllib.error.HTTPError):
            ui.fetch(url)


def measure(
    sonde: pathlib.Path, template: list[str], source: pathlib.Path, work: pathlib.Path
) -> harness.Measurement:
    """With an empty home, so that neither the cache nor the library carries over."""
    env = {"SONDE_HOME": str(empty(work / "scratch"))}
    command = [str(sonde), *expand(template, source, work)]
    client = functools.partial(apart, visit_every_view) if template[0] == "ui" else None
    return harness.run_once(command, env, client)


@dataclasses.dataclass(frozen=True)
class Growth:
    command: str
    large: harness.Measurement
    cpu: float
    memory: float


def grow(shape: Shape, options: argparse.Namespace) -> Iterator[Growth]:
    """Noise only ever adds, so the quickest of the runs counts."""
    sonde, work = options.sonde, options.work
    sources = [make_input(shape, shape.count * times, sonde, work) for times in (1, FACTOR)]
    for name, template in shape.commands.items():
        if not re.search(options.commands, name):
            continue
        least = []
        for source in sources:
            runs = [measure(sonde, template, source, work) for _ in range(options.runs)]
            least.append(min(runs, key=lambda run: run.cpu_seconds))
        small, large = least
        cpu, memory = large.cpu_seconds / small.cpu_seconds, large.peak_mb / small.peak_mb
        yield Growth(name, large, cpu, memory)


def describe(shape: Shape, growth: Growth, memory: float) -> list[str]:
    return [
        shape.reader,
        f"{shape.count * FACTOR:,} {shape.dimension}",
        growth.command,
        f"{growth.large.cpu_seconds:.3f} s",
        f"{growth.cpu:.1f}",
        f"{memory:.1f}",
    ]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--inputs", default="", help="only those that match this expression")
    parser.add_argument("--commands", default="", help="only those that match this expression")
    parser.add_argument("--all", action="store_true", help="list more than each input's worst")
    parser.add_argument("--worst", type=float, default=20, help="the highest ratio that passes")
    options = parser.parse_args()
    options.work = harness.work_folder(options.work / "scaling")
    write_module_queries(options.sonde, options.work / "modules.sql")

    rows, results = [], []
    for shape in SHAPES:
        if not re.search(options.inputs, f"{shape.reader} {shape.dimension}"):
            continue
        growths = list(grow(shape, options))
        results += growths
        if options.all:
            rows += [describe(shape, each, each.memory) for each in growths]
        elif growths:
            worst = max(growths, key=lambda each: each.cpu)
            rows.append(describe(shape, worst, max(each.memory for each in growths)))
    harness.print_table(("Reader", "Input", "Command", "CPU", "CPU ratio", "Memory ratio"), rows)
    median = statistics.median(each.cpu for each in results)
    cpu, memory = max(each.cpu for each in results), max(each.memory for each in results)
    print(f"{len(results)} pairs. CPU: median {median:.1f}, worst {cpu:.1f}. Memory: {memory:.1f}.")
    sys.exit(max(cpu, memory) > options.worst)


if __name__ == "__main__":
    main()
