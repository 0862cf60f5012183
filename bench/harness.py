"""What the benchmarks share: timing programs side by side, and printing the result."""

import argparse
import dataclasses
import os
import pathlib
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Callable, Iterable, Iterator, Mapping, Optional, Sequence, Union

ROOT = pathlib.Path(__file__).resolve().parent.parent
Command = Sequence[Union[str, pathlib.Path]]
# A command that takes this long is not repeated.
SLOW_SECONDS = 8
# Some virtual machines hand idle memory back to their host, and getting it again can take longer
# than a whole job. So a command that takes less than this runs twice, and the second time counts.
QUICK_SECONDS = 2


@dataclasses.dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float


@dataclasses.dataclass(frozen=True)
class Contest:
    job: str
    ours: Measurement
    peers: Mapping[str, Measurement]


def parser(description: Optional[str]) -> argparse.ArgumentParser:
    """A parser with the options that every benchmark has."""
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--sonde", type=pathlib.Path, default=ROOT / "build" / "sonde")
    result.add_argument("--runs", type=int, default=3, help="the median of this many counts")
    result.add_argument(
        "--work",
        type=work_folder,
        default=str(ROOT / "build" / "bench"),
        help="where generated inputs are kept between runs",
    )
    return result


def work_folder(text: str) -> pathlib.Path:
    path = pathlib.Path(text).resolve()
    path.mkdir(parents=True, exist_ok=True)
    return path


def size_of(path: pathlib.Path) -> str:
    return f"{path.stat().st_size / 1e6:,.0f} MB"


def megabytes_of(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def run_once(
    command: Command,
    env: Optional[Mapping[str, str]] = None,
    client: Optional[Callable[[str], None]] = None,
) -> Measurement:
    """Runs a command with its output discarded. A failure ends the benchmark.

    A server is stopped once `client`, which gets the first line that it prints, has returned.
    A child's peak memory is never below this process's, so make large inputs in another one.
    """
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if client else subprocess.DEVNULL,
            stderr=errors,
            env={**os.environ, **(env or {})},
        )
        if client and process.stdout:
            try:
                client(process.stdout.readline().decode().strip())
            finally:
                os.kill(process.pid, signal.SIGTERM)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command[0]} failed: {errors.read().decode(errors='replace')[-2000:]}")
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, megabytes_of(usage))


def run_warm(command: Command, env: Optional[Mapping[str, str]]) -> Measurement:
    first = run_once(command, env)
    return run_once(command, env) if first.seconds < QUICK_SECONDS else first


def compare(
    commands: Mapping[str, Command], runs: int, env: Optional[Mapping[str, str]] = None
) -> dict[str, Measurement]:
    """Each command's medians. They take turns, so that drift affects them alike."""
    results: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, done in results.items():
            if not done or done[-1].seconds < SLOW_SECONDS:
                done.append(run_warm(commands[name], env))
    return {
        name: Measurement(
            statistics.median(each.seconds for each in done),
            statistics.median(each.cpu_seconds for each in done),
            statistics.median(each.peak_mb for each in done),
        )
        for name, done in results.items()
    }


def contest(
    job: str,
    ours: Command,
    peers: Mapping[str, Command],
    runs: int,
    env: Optional[Mapping[str, str]] = None,
) -> Iterator[Contest]:
    """Sonde beside those of its peers that have a program."""
    present = {name: command for name, command in peers.items() if command[0]}
    results = compare({"": ours, **present}, runs, env)
    yield Contest(job, results.pop(""), results)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, ready for the docs."""
    print("| " + " | ".join(headings) + " |")
    print("|" + "---|" * len(headings))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def print_comparison(results: Mapping[str, Measurement]) -> None:
    """Prints each result, and its ratio to the first, which is Sonde's."""
    ours = next(iter(results.values()))
    rows = [
        (name, f"{m.seconds:.3f} s", f"{m.peak_mb:.0f} MB", f"{m.seconds / ours.seconds:.1f}")
        for name, m in results.items()
    ]
    print_table(("Command", "Time", "Peak memory", "Times Sonde's"), rows)
