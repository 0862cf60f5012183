#!/usr/bin/env python3
"""How often `sonde diff --check` raises a false alarm, and how often it catches a real slowdown.

Each trial compares seeded profiles of 100 functions. The first has 3% noise.
"""

import dataclasses
import json
import math
import pathlib
import random
import subprocess

import harness

FUNCTIONS = 100
SAMPLES = 10**8  # So many that sampling adds no noise of its own.
SLOWDOWNS = (1, 1.05, 1.1, 1.2)


@dataclasses.dataclass(frozen=True)
class Scene:
    runs: int
    has_mixed_noise: bool
    # "The total" slows every function, and each run as a whole then varies by a further 3%.
    slowed: str


def write_run(path: pathlib.Path, chance: random.Random, scene: Scene, slowdown: float) -> str:
    is_total = scene.slowed == "The total"
    whole = slowdown * math.exp(chance.gauss(0, 0.03)) if is_total else 1
    lines = []
    for i in range(FUNCTIONS):
        noise = 0.01 * 30 ** (i / FUNCTIONS) if scene.has_mixed_noise and i else 0.03
        own = 1 if i or is_total else slowdown
        lines.append(
            f"main;f{i} {round(SAMPLES * whole * own * chance.lognormvariate(0, noise))}\n"
        )
    path.write_text("".join(lines))
    return str(path)


def is_reported(command: list[str], scene: Scene, slowdown: float) -> bool:
    if scene.slowed == "A watched function":
        command = [*command, "--watch", "function_self:f0"]
    comparison = json.loads(subprocess.check_output(command))["comparison"]
    if scene.slowed != "Any function":
        return bool(comparison["verdict"] == "worse")
    worse = {row["name"] for row in comparison["changes"] if row["verdict"] == "worse"}
    return "f0" in worse if slowdown > 1 else bool(worse)


def share(sonde: str, work: pathlib.Path, trials: int, scene: Scene, slowdown: float) -> str:
    chance, alarms = random.Random(1), 0
    for _ in range(trials):
        before, after = (
            [write_run(work / f"{side}{i}.folded", chance, scene, by) for i in range(scene.runs)]
            for side, by in (("a", 1), ("b", slowdown))
        )
        command = [sonde, "diff", "--no-cache", "--format=json", *before, "--vs", *after]
        alarms += is_reported(command, scene, slowdown)
    return f"{alarms / trials:.1%}"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--trials", type=int, default=400)
    options = parser.parse_args()
    scenes = [
        Scene(runs, has_mixed_noise, slowed)
        for slowed in ("The total", "A watched function", "Any function")
        for has_mixed_noise in (False, True)
        for runs in (3, 5)
        if has_mixed_noise or slowed == "Any function"
    ]
    rows = [
        [scene.slowed, scene.runs, "1% to 30%" if scene.has_mixed_noise else "3%"]
        + [share(options.sonde, options.work, options.trials, scene, by) for by in SLOWDOWNS]
        for scene in scenes
    ]
    headings = ("What is slowed", "Runs a side", "The others' noise", "False alarms")
    harness.print_table((*headings, "5% caught", "10% caught", "20% caught"), rows)


if __name__ == "__main__":
    main()
