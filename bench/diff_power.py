#!/usr/bin/env python3
"""How often `sonde diff` raises a false regression, and how often it catches a real one.

Each trial compares seeded profiles of 100 functions, one of which is slowed.
"""

import json
import math
import pathlib
import random
import subprocess

import harness

FUNCTIONS = 100
SAMPLES = 10**8  # So many that sampling adds no noise of its own.


def write_run(path: pathlib.Path, chance: random.Random, slowdown: float, mixed: bool) -> str:
    lines = []
    for i in range(FUNCTIONS):
        noise = 0.01 * 30 ** (i / FUNCTIONS) if mixed and i else 0.03
        weight = SAMPLES * (1 if i else slowdown) * math.exp(chance.gauss(0, noise))
        lines.append(f"main;f{i} {round(weight)}\n")
    path.write_text("".join(lines))
    return str(path)


def share(
    sonde: str, work: pathlib.Path, trials: int, runs: int, slowdown: float, mixed: bool
) -> str:
    chance, alarms = random.Random(1), 0
    for _ in range(trials):
        before = [write_run(work / f"a{i}.folded", chance, 1, mixed) for i in range(runs)]
        after = [write_run(work / f"b{i}.folded", chance, slowdown, mixed) for i in range(runs)]
        output = subprocess.check_output([sonde, "diff", "--format=json", *before, "--vs", *after])
        worse = {
            r["name"]
            for r in json.loads(output)["comparison"]["changes"]
            if r["verdict"] == "worse"
        }
        alarms += "f0" in worse if slowdown > 1 else bool(worse)
    return f"{alarms / trials:.1%}"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--trials", type=int, default=400)
    options = parser.parse_args()
    rows = [
        [runs, "1% to 30%" if mixed else "3%"]
        + [
            share(options.sonde, options.work, options.trials, runs, s, mixed)
            for s in (1, 1.05, 1.1, 1.2)
        ]
        for mixed in (False, True)
        for runs in (3, 5)
    ]
    headings = (
        "Runs a side",
        "The others' noise",
        "False alarms",
        "5% caught",
        "10% caught",
        "20% caught",
    )
    harness.print_table(headings, rows)


if __name__ == "__main__":
    main()
