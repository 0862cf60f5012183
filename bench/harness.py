"""What the benchmarks share: timing programs side by side, and printing the result."""

import argparse
import dataclasses
import os
import pathlib
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Callable, Mapping, Optional, Sequence, Union

ROOT = pathlib.Path(__file__).resolve().parent.parent
Command = Sequence[Union[str, pathlib.Path]]


@dataclasses.dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float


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
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def compare(
    commands: Mapping[str, Command], runs: int, env: Optional[Mapping[str, str]] = None
) -> dict[str, Measurement]:
    """Each command's medians. They take turns, so that drift affects them alike."""
    rounds = [{name: run_once(c, env) for name, c in commands.items()} for _ in range(runs)]
    return {
        name: Measurement(
            statistics.median(each[name].seconds for each in rounds),
            statistics.median(each[name].cpu_seconds for each in rounds),
            statistics.median(each[name].peak_mb for each in rounds),
        )
        for name in commands
    }


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints Markdown, ready for the docs."""
    print("| " + " | ".join(headings) + " |")
    print("|" + "---|" * len(headings))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def print_comparison(results: Mapping[str, Measurement]) -> None:
    """Prints each result, and its ratio to the first, which is Sonde's."""
    ours = next(iter(results.values()))
    rows = [
        (name, f"{m.seconds:.3f} s", f"{m.peak_mb:.0f} MB", f"{m.seconds / ours.seconds:.1f}")
        for name, m in results.items()
    ]
    print_table(("Command", "Time", "Peak memory", "Times Sonde's"), rows)
