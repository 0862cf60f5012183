"""Finding a leak in a JVM's heap dump, beside the trace processor's retained sizes alone.

A part of speed.py.
"""

import argparse
import json
import pathlib
import subprocess
from typing import Iterator

import harness

OBJECTS, OBJECTS_PER_ENTRY = 5_100_000, 6
RETAINED = """
INCLUDE PERFETTO MODULE android.memory.heap_graph.dominator_tree;
SELECT count(*) AS objects, max(dominated_size_bytes) AS most_bytes FROM heap_graph_dominator_tree
"""


def make_dump(work: pathlib.Path, objects: int) -> pathlib.Path:
    dump = work / f"leaky-map-{objects}.hprof"
    if not dump.exists():
        partial = work / "partial.hprof"
        partial.unlink(missing_ok=True)
        programs, classes = harness.ROOT / "bench" / "programs", work / "classes"
        source = programs / "LeakyHeapDump.java"
        subprocess.check_call(["javac", "-sourcepath", programs, "-d", classes, source])
        entries = str(objects // OBJECTS_PER_ENTRY)
        subprocess.check_call(["java", "-Xmx4g", "-cp", classes, "LeakyHeapDump", entries, partial])
        partial.replace(dump)
    return dump


def contests(options: argparse.Namespace) -> Iterator[harness.Contest]:
    dump = make_dump(options.work, OBJECTS)
    ours: harness.Command = [options.sonde, "explain", dump, "--no-cache"]
    findings = json.loads(subprocess.check_output([*ours, "--format", "json"]))["findings"]
    if [finding["kind"] for finding in findings] != ["leak"]:
        raise SystemExit(f"explain did not find the leak in {dump}")
    count: harness.Command = [options.sonde, "query", dump, RETAINED, "--no-cache"]
    (answer,) = json.loads(subprocess.check_output([*count, "--format", "json"]))
    job = f"A leak among {answer['objects']:,} Java objects, {harness.size_of(dump)}"
    peers = {"Trace processor": [options.trace_processor, "query", dump, RETAINED]}
    return harness.contest(job, ours, peers, options.runs)
