#!/usr/bin/env python3
"""What recording a CPU profile costs in time and in bytes, with Sonde and with `perf record`."""

import dataclasses
import pathlib
import statistics
import subprocess
import sys

import harness

# The shell times the program alone, apart from the recorder around it.
TIMED = 'TIMEFORMAT="%3R %3U %3S"; { time "${@:2}"; } 2> "$1"'
# An interpreter has deep stacks, which cost the most to copy and to store.
SCRIPT = "import json\nfor _ in range(100000): json.loads(json.dumps({'a': [1, 2, 3] * 5}))"
BASELINE = "sonde cpu --call-graph fp"


@dataclasses.dataclass(frozen=True)
class Cost:
    program_seconds: float
    recorder_cpu_seconds: float
    whole_seconds: float
    file_bytes: int


def measure(recorder: harness.Command, program: harness.Command, output: pathlib.Path) -> Cost:
    times = output.with_suffix(".times")
    output.unlink(missing_ok=True)
    command = [*recorder, "bash", "-c", TIMED, "bash", times, *program]
    whole = harness.run_once(command, {"LC_ALL": "C"})
    elapsed, user, system = map(float, times.read_text().split()[-3:])
    size = output.stat().st_size if recorder else 0
    return Cost(elapsed, whole.cpu_seconds - user - system, whole.seconds, size)


def print_costs(title: str, costs: dict[str, list[Cost]]) -> None:
    baseline = statistics.median(cost.file_bytes for cost in costs[BASELINE])
    rows = []
    for name, runs in costs.items():
        elapsed = [cost.program_seconds for cost in runs]
        size = statistics.median(cost.file_bytes for cost in runs)
        rows.append(
            (
                name,
                f"{statistics.median(elapsed):.3f} s ({min(elapsed):.3f} to {max(elapsed):.3f})",
                f"{statistics.median(cost.recorder_cpu_seconds for cost in runs) * 1000:.0f} ms",
                f"{statistics.median(cost.whole_seconds for cost in runs):.2f} s",
                f"{size / 1e6:.2f} MB ({size / baseline:.1f}×)" if size else "",
            )
        )
    headings = (title, "Program's time (range)", "Recorder's CPU", "Whole command", "File")
    harness.print_table(headings, rows)


def print_pauses(recorders: dict[str, harness.Command], work: pathlib.Path) -> None:
    """How long each sample stops the program, which whole runs are too noisy to show."""
    program = work / "pauses"
    source = harness.ROOT / "bench" / "programs" / "pauses.c"
    subprocess.run(["cc", "-O2", str(source), "-o", str(program)], check=True)

    def pause(recorder: harness.Command, kib: int) -> str:
        command = [*recorder, program, str(kib)]
        done = subprocess.run(command, check=True, capture_output=True, text=True)
        return f"{int(done.stdout.split()[0]) / 1000:.1f} µs"

    rows = [(name, pause(r, 0), pause(r, 64)) for name, r in recorders.items() if r]
    harness.print_table(("Pause for each sample", "Shallow stack", "64 KiB of stack"), rows)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--frequency", default="4000", help="samples a second")
    parser.set_defaults(runs=5)
    args = parser.parse_args()
    render = args.work / "render"
    source = harness.ROOT / "examples" / "render.c"
    subprocess.run(["cc", "-O2", "-fno-inline", str(source), "-o", str(render), "-lm"], check=True)

    output = args.work / "recorded.data"
    common: harness.Command = ["-e", "cpu-clock", "-F", args.frequency, "-o", output, "--"]
    sonde = [args.sonde, "cpu", "--no-summary"]
    perf = ["perf", "record", "--no-buildid-cache"]
    recorders: dict[str, harness.Command] = {
        "No recorder": [],
        "sonde cpu": [*sonde, *common],
        BASELINE: [*sonde, "--call-graph", "fp", *common],
        "perf record --call-graph dwarf": [*perf, "--call-graph", "dwarf", *common],
    }
    programs: dict[str, harness.Command] = {
        "render.c at -O2": [render],
        "Python": [sys.executable, "-c", SCRIPT],
    }
    for title, program in programs.items():
        costs: dict[str, list[Cost]] = {name: [] for name in recorders}
        for _ in range(args.runs):
            for name, recorder in recorders.items():
                costs[name].append(measure(recorder, program, output))
        print_costs(title, costs)
    print_pauses(recorders, args.work)


if __name__ == "__main__":
    main()
