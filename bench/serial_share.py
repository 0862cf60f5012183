#!/usr/bin/env python3
"""Profiles the loading and summarising of traces, and says how much of it cannot be divided.

Each sample of CPU time, the kernel's included, belongs to a phase. Within a phase, work is either
divisible or belongs to a strand: something that only one thread can do at a time, such as an
ordered stage. A phase takes at least as long as its longest strand, and the serial share is the
sum of those. Whatever is not recognised counts as serial. A stack can lose frames, in the C library
or below a function that keeps no frame pointer. If it has lost its stage, the sample belongs where
the last one of its thread did. Sonde runs with the threads that it would have on eight cores,
however many there are here. Needs Linux perf.

Two speed-ups follow. The lower is Amdahl's, as if nothing ran beside a strand. The higher lets the
divisible work of a phase run beside its strands, as it does. Neither knows of memory's bandwidth.
"""

import collections
import os
import pathlib
import subprocess
import tempfile
from typing import Iterator, NamedTuple, Optional

import harness

PERIOD_NS = 250_000
CORES = 8
DIVISIBLE = None
OUTSIDE, FIRST, SECOND = "Start and end", "First pass", "Second pass"
SUMMARY, FACTS = "Summary", "Summary's facts"
STATES = "Fill thread_state"
DIVIDED_FACTS = ("add_runs", "run_range", "count_cells", "place_rows", "find_roles")


class Role(NamedTuple):
    phase: str
    is_strand: bool
    step: str


# By the innermost of these functions on a sample's stack.
ROLES = {
    "read_ahead": Role(FIRST, False, "Read the file and open its packets"),
    "read_part": Role(FIRST, True, "Index packets and queue track events"),
    "pack_events": Role(FIRST, False, "Pack track events"),
    "queue_events": Role(FIRST, True, "Index packets and queue track events"),
    "sort_part": Role(SECOND, False, "Sort by time"),
    "take_round": Role(SECOND, True, "Sort by time"),
    "decode_round": Role(SECOND, False, "Decode kernel events"),
    "pass_on_pieces": Role(SECOND, True, "Sort by time"),
    "sort_window": Role(SECOND, False, "Sort by time"),
    "replay_window": Role(SECOND, True, "Settle threads; fill slices and counters"),
    "pack_slices_and_counters": Role(SECOND, False, "Pack slices and counters"),
    "expand_compact_items": Role(SECOND, False, STATES),
    "link_thread_states": Role(SECOND, True, STATES),
    "pack_thread_states": Role(SECOND, False, STATES),
    "append_thread_states": Role(SECOND, True, STATES),
    "write_cpu_turns": Role(SECOND, True, "Fill sched"),
    # Each block of memory has a thread for this, and its writer never waits for it.
    "warm": Role(SECOND, False, "Fault pages in ahead"),
    "prepare_fact": Role(FACTS, True, SUMMARY),
    "run_job": Role(SUMMARY, True, SUMMARY),
    "add_share": Role(SUMMARY, False, SUMMARY),
    **dict.fromkeys(DIVIDED_FACTS, Role(FACTS, False, SUMMARY)),
}
UNKNOWN = Role(OUTSIDE, True, OUTSIDE)
# A thread that waits for a lock or wakes another holds up no strand.
WAITS = Role(SECOND, False, "Hand work to other threads")
WAITING = ("futex", "lll_lock", "pthread_cond", "pthread_mutex")

Profile = dict[str, collections.Counter[Optional[str]]]
Steps = collections.Counter[str]


class Sample(NamedTuple):
    thread: str
    stack: list[tuple[str, str]]  # Addresses and functions, innermost first.
    should_show_role: bool  # It is in a stage, or shows nothing of Sonde.


def samples_of(sonde: pathlib.Path, trace: pathlib.Path) -> Iterator[Sample]:
    with tempfile.NamedTemporaryFile() as data:
        perf = ["perf", "record", "-q", "-g", "-e", "cpu-clock", "-c", str(PERIOD_NS), "-o", "-"]
        command: harness.Command = [*perf, "--", "sh", "-c", 'exec "$@" >/dev/null 2>&1', "sh"]
        summary: harness.Command = [sonde, "summary", "--no-cache", trace]
        threads = {"SONDE_THREADS": str(CORES)}
        # Otherwise getting memory back from a virtual machine's host would pass for divided work.
        harness.run_once(summary, threads)
        subprocess.run([*command, *summary], stdout=data, check=True, env={**os.environ, **threads})
        text = subprocess.check_output(
            ["perf", "script", "-i", data.name, "-F", "tid,ip,sym,dso"], text=True
        )
    for sample in text.strip().split("\n\n"):
        thread, *lines = sample.strip().splitlines()
        frames = (line.split()[:2] for line in lines)
        stack = [(address, function.split(".")[0]) for address, function in frames]
        is_in_a_stage = any(function == "run_turn" for _, function in stack)
        yield Sample(thread.strip(), stack, is_in_a_stage or f"({sonde.resolve()})" not in sample)


def place_of(stack: list[tuple[str, str]]) -> tuple[Role, Optional[str]]:
    for depth, (address, function) in enumerate(stack):
        if function not in ROLES:
            continue
        role = ROLES[function]
        if function == "prepare_fact":
            return role, f"the fact at {address}"
        if function == "run_job":
            return role, stack[max(depth - 1, 0)][1]
        return role, function if role.is_strand else DIVISIBLE
    if any(word in function for _, function in stack for word in WAITING):
        return WAITS, DIVISIBLE
    return UNKNOWN, "the main thread"


def profile(sonde: pathlib.Path, trace: pathlib.Path) -> tuple[Profile, Steps]:
    """Samples by phase and strand, and by step."""
    phases: Profile = collections.defaultdict(collections.Counter)
    steps: Steps = collections.Counter()
    latest: dict[str, tuple[Role, Optional[str]]] = {}
    for sample in samples_of(sonde, trace):
        role, strand = place_of(sample.stack)
        if role is UNKNOWN and sample.should_show_role:
            role, strand = latest.get(sample.thread, (role, strand))
        if role is not WAITS:
            latest[sample.thread] = role, strand
        phases[role.phase][strand] += 1
        steps[role.step] += 1
    return phases, steps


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


def print_steps(traces: dict[str, Steps]) -> None:
    names = dict.fromkeys(role.step for role in (*ROLES.values(), WAITS, UNKNOWN))
    rows = [
        (name, *(f"{steps[name] / sum(steps.values()):.0%}" for steps in traces.values()))
        for name in names
    ]
    harness.print_table(("Step", *traces), rows)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("traces", nargs="+", type=pathlib.Path)
    options = parser.parse_args()
    details, totals, steps = [], [], {}
    for trace in options.traces:
        runs = [profile(options.sonde, trace) for _ in range(options.runs)]
        runs.sort(key=lambda run: serial_share(run[0]))
        phases, steps[trace.stem] = runs[(len(runs) - 1) // 2]
        share = serial_share(phases)
        for phase, work in phases.items():
            strands = " and ".join(strand for strand, _ in longest_strands(phase, work))
            times = milliseconds(sum(work.values())), milliseconds(serial_samples(phase, work))
            details.append((trace.stem, phase, *times, "" if phase == FACTS else strands))
        gain = f"{least_speed_up(share):.1f} to {most_speed_up(phases):.1f}"
        load = {phase: work for phase, work in phases.items() if phase not in (SUMMARY, FACTS)}
        shares = f"{serial_share(load):.0%}", f"{share:.0%}"
        totals.append((trace.stem, milliseconds(total_samples(phases)), *shares, gain))
    print_steps(steps)
    harness.print_table(("Trace", "Phase", "CPU time", "Serial", "Longest strand"), details)
    gain = f"Times faster on {CORES} cores than on one"
    harness.print_table(
        ("Trace", "CPU time", "Serial share: the load", "With the summary", gain), totals
    )


if __name__ == "__main__":
    main()
