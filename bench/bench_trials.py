#!/usr/bin/env python3
"""How often `sonde bench` calls equal commands different, and catches and names a slower function.

Each trial is one `sonde bench` of programs/stages.c, with its default settings. The exit code is 1
if over 5% of equal trials were called different, or under 90% of slower ones caught and named.
"""

import argparse
import collections
import dataclasses
import os
import pathlib
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time

import harness

SLOWED = "layout"
MOST_FALSE_ALARMS, LEAST_NAMED = 0.05, 0.9
# The first row under the verdict's "Largest rises", whose last word is a function.
FIRST_NAMED = re.compile(r"Largest rises.*\n.*\n.* (\S+)\n")


@dataclasses.dataclass(frozen=True)
class Trial:
    verdict: str
    named: str
    runs: int
    seconds: float


def run_trial(sonde: pathlib.Path, program: pathlib.Path, percent: int) -> Trial:
    commands = [shlex.join([str(program), str(added)]) for added in (0, percent)]
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as home:
        printed = subprocess.run(
            [sonde, "bench", *commands],
            env=dict(os.environ, SONDE_HOME=home),
            capture_output=True,
            text=True,
            check=True,
        ).stdout
    named = FIRST_NAMED.search(printed)
    return Trial(
        verdict=re.split(r"[:\n]", printed)[0],
        named=named[1] if named else "",
        runs=int(re.findall(r"Runs after +(\d+)", printed)[0]),
        seconds=time.monotonic() - start,
    )


def print_row(title: str, count: int, trials: list[Trial]) -> None:
    verdicts = collections.Counter(trial.verdict.lower() for trial in trials)
    print(
        f"| {title} | {count} of {len(trials)} "
        f"| {', '.join(f'{n} {verdict}' for verdict, n in verdicts.most_common())} "
        f"| {statistics.median(trial.runs for trial in trials):g} "
        f"| {statistics.median(trial.seconds for trial in trials):.1f} s |"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sonde", type=pathlib.Path, default=harness.ROOT / "build" / "sonde")
    parser.add_argument("--trials", type=int, default=40, help="of each kind")
    options = parser.parse_args()
    equal, slower = [], []
    with tempfile.TemporaryDirectory() as work:
        program = pathlib.Path(work) / "stages"
        source = harness.ROOT / "bench" / "programs" / "stages.c"
        subprocess.run(["cc", "-O1", source, "-o", program], check=True)
        for _ in range(options.trials):
            equal.append(run_trial(options.sonde, program, 0))
            slower.append(run_trial(options.sonde, program, 10))

    different = sum(trial.verdict in ("Worse", "Better") for trial in equal)
    named = sum(trial.verdict == "Worse" and trial.named == SLOWED for trial in slower)
    print("| Outcome | Trials | Verdicts | Median runs a side | Median time |")
    print("|---|---|---|---|---|")
    print_row("Equal commands called different", different, equal)
    print_row("A 10% slowdown caught, with its function named first", named, slower)
    return int(different > MOST_FALSE_ALARMS * len(equal) or named < LEAST_NAMED * len(slower))


if __name__ == "__main__":
    sys.exit(main())
