#!/usr/bin/env python3
"""Profiles the loading and summarising of traces, and says how much of it cannot be divided.

Each sample of CPU time, the kernel's included, belongs to a phase. Within a phase, work is either
divisible or belongs to a strand: something that only one thread can do at a time, such as an
ordered stage. A phase takes at least as long as its longest strand, and the serial share is the
sum of those. Whatever is not recognised counts as serial. Sonde runs with the threads that it would
have on eight cores, however many there are here. Needs Linux perf.

Two speed-ups follow. The lower is Amdahl's, as if nothing ran beside a strand. The higher lets the
divisible work of a phase run beside its strands, as it does. Neither knows of memory's bandwidth.
"""

import collections
import os
import pathlib
import statistics
import subprocess
import tempfile
from typing import Iterator, Optional

import harness

PERIOD_NS = 250_000
CORES = 8
DIVISIBLE = None
OUTSIDE = "Start and end"
SUMMARY, FACTS = "Summary", "Summary's facts"
# By the innermost of these functions on a sample's stack: its phase, and whether it is a strand.
ROLES = {
    "read_ahead": ("First pass", False),
    "read_part": ("First pass", True),
    "take_round": ("Second pass", True),
    "decode_round": ("Second pass", False),
    "pass_on_pieces": ("Second pass", True),
    "sort_window": ("Second pass", False),
    "replay_window": ("Second pass", True),
    "write_thread_states": ("Second pass", True),
    "write_cpu_turns": ("Second pass", True),
    "warm": ("Second pass", True),
    "prepare_fact": (FACTS, True),
    "run_job": (SUMMARY, True),
    "add_share": (SUMMARY, False),
    "add_runs": (FACTS, False),
}
# A thread that waits for a lock or wakes another holds up no strand.
WAITING = ("futex", "lll_lock", "pthread_cond", "pthread_mutex")

Profile = dict[str, collections.Counter[Optional[str]]]


def stacks_of(sonde: pathlib.Path, trace: pathlib.Path) -> Iterator[list[tuple[str, str]]]:
    """Each sample's addresses and functions, innermost first."""
    with tempfile.NamedTemporaryFile() as data:
        perf = ["perf", "record", "-q", "-g", "-e", "cpu-clock", "-c", str(PERIOD_NS), "-o", "-"]
        command: harness.Command = [*perf, "--", "sh", "-c", 'exec "$@" >/dev/null 2>&1', "sh"]
        command = [*command, sonde, "summary", "--no-cache", trace]
        threads = {"SONDE_THREADS": str(CORES)}
        subprocess.run(command, stdout=data, check=True, env={**os.environ, **threads})
        text = subprocess.check_output(
            ["perf", "script", "-i", data.name, "-F", "ip,sym"], text=True
        )
    for sample in text.strip().split("\n\n"):
        frames = (line.strip().partition(" ") for line in sample.strip().splitlines())
        yield [(address, function.split(".")[0]) for address, _, function in frames]


def place_of(stack: list[tuple[str, str]]) -> tuple[str, Optional[str]]:
    for depth, (address, function) in enumerate(stack):
        if function not in ROLES:
            continue
        phase, is_strand = ROLES[function]
        if function == "prepare_fact":
            return phase, f"the fact at {address}"
        if function == "run_job":
            return phase, stack[max(depth - 1, 0)][1]
        return phase, function if is_strand else DIVISIBLE
    if any(word in function for _, function in stack for word in WAITING):
        return "Second pass", DIVISIBLE
    return OUTSIDE, "the main thread"


def profile(sonde: pathlib.Path, trace: pathlib.Path) -> Profile:
    """Samples by phase and strand."""
    phases: Profile = collections.defaultdict(collections.Counter)
    for stack in stacks_of(sonde, trace):
        phase, strand = place_of(stack)
        phases[phase][strand] += 1
    return phases


def longest_strands(phase: str, work: collections.Counter[Optional[str]]) -> list[tuple[str, int]]:
    """One fact may wait for another, so two of those count."""
    strands = [(strand, samples) for strand, samples in work.most_common() if strand]
    return strands[: 2 if phase == FACTS else 1]


def serial_samples(phase: str, work: collections.Counter[Optional[str]]) -> int:
    return sum(samples for _, samples in longest_strands(phase, work))


def total_samples(phases: Profile) -> int:
    return sum(sum(work.values()) for work in phases.values())


def serial_share(phases: Profile) -> float:
    return sum(serial_samples(*each) for each in phases.items()) / total_samples(phases)


def least_speed_up(share: float) -> float:
    return 1 / (share + (1 - share) / CORES)


def most_speed_up(phases: Profile) -> float:
    """No core waits unless a strand holds it up."""
    return total_samples(phases) / sum(
        max(sum(work.values()) / CORES, serial_samples(phase, work))
        for phase, work in phases.items()
    )


def milliseconds(samples: int) -> str:
    return f"{samples * PERIOD_NS / 1e6:.0f} ms"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("traces", nargs="+", type=pathlib.Path)
    options = parser.parse_args()
    details, totals = [], []
    for trace in options.traces:
        harness.run_once([options.sonde, "summary", "--no-cache", trace])
        runs = [profile(options.sonde, trace) for _ in range(options.runs)]
        share = statistics.median_low(map(serial_share, runs))
        phases = next(run for run in runs if serial_share(run) == share)
        for phase, work in phases.items():
            strands = " and ".join(strand for strand, _ in longest_strands(phase, work))
            times = milliseconds(sum(work.values())), milliseconds(serial_samples(phase, work))
            details.append((trace.stem, phase, *times, "" if phase == FACTS else strands))
        gain = f"{least_speed_up(share):.1f} to {most_speed_up(phases):.1f}"
        totals.append((trace.stem, milliseconds(total_samples(phases)), f"{share:.0%}", gain))
    harness.print_table(("Trace", "Phase", "CPU time", "Serial", "Longest strand"), details)
    gain = f"Times faster on {CORES} cores than on one"
    harness.print_table(("Trace", "CPU time", "Serial share", gain), totals)


if __name__ == "__main__":
    main()
