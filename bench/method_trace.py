"""Loading an ART method trace, beside the trace processor. A part of speed.py."""

import argparse
import concurrent.futures
import pathlib
import random
import sys
from typing import Iterator

import harness
import trace_load

sys.path.insert(0, str(harness.ROOT / "tests" / "e2e"))
from support import method_traces  # type: ignore[import]  # noqa: E402

MEGABYTES, RECORD_BYTES = 100, 14
METHODS, CALLEES, THREADS, MOST_DEPTH = 20_000, 4, 8, 40
EVENTS_IN_TURN = 500

# The thread, the method's id, whether it is entered or left, and the wall and CPU times.
Event = tuple[int, int, int, int, int]


def events(ids: list[int]) -> Iterator[Event]:
    """Threads take turns to walk a call graph, in which a method prefers its first callees."""
    chance = random.Random(1)
    callees = {method: chance.choices(ids, k=CALLEES) for method in ids}
    stacks: dict[int, list[int]] = {thread: [] for thread in range(1, THREADS + 1)}
    cpu_times, now = dict.fromkeys(stacks, 0), 0
    for _ in range(MEGABYTES * 1_000_000 // RECORD_BYTES // EVENTS_IN_TURN):
        thread = chance.randint(1, THREADS)
        stack = stacks[thread]
        for _ in range(EVENTS_IN_TURN):
            step = chance.randint(1, 8)
            now += step
            cpu_times[thread] += step
            if chance.random() * MOST_DEPTH < len(stack):
                method, action = stack.pop(), method_traces.EXIT
            else:
                caller = stack[-1] if stack else ids[thread]
                method = callees[caller][int(CALLEES * chance.random() ** 6)]
                action = method_traces.ENTER
                stack.append(method)
            yield thread, method, action, now, cpu_times[thread]


def write(path: pathlib.Path) -> None:
    trace = method_traces.MethodTrace()
    trace.methods = {f"com.example.Class{i // 10}.method{i}": 4 * (i + 1) for i in range(METHODS)}
    trace.threads = {thread: f"worker{thread}" for thread in range(1, THREADS + 1)}
    trace.events = events(list(trace.methods.values()))
    path.with_suffix(".partial").write_bytes(trace.classic())
    path.with_suffix(".partial").replace(path)


def contests(options: argparse.Namespace) -> Iterator[harness.Contest]:
    trace = options.work / "methods.trace"
    if not trace.exists():
        with concurrent.futures.ProcessPoolExecutor(1) as pool:  # See harness.run_once.
            pool.submit(write, trace).result()
    query = [trace, trace_load.FIRST_QUERY]
    ours = [options.sonde, "query", "--no-cache", *query]
    peers = {"Trace processor": [options.trace_processor, "query", *query]}
    job = f"Load a method trace, {harness.size_of(trace)}"
    return harness.contest(job, ours, peers, options.runs)
