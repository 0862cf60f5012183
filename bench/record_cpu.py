#!/usr/bin/env python3
"""What recording a CPU profile costs in time and in bytes, with Sonde and with `perf record`."""

import dataclasses
import os
import pathlib
import shutil
import statistics
import subprocess
import sys

import harness

# The shell times the program alone, apart from the recorder around it.
TIMED = 'TIMEFORMAT="%3R %3U %3S"; { time "${@:2}"; } 2> "$1"'
# An interpreter has deep stacks, which cost the most to copy and to store.
SCRIPT = "import json\nfor _ in range(100000): json.loads(json.dumps({'a': [1, 2, 3] * 5}))"
BASELINE = "sonde cpu --call-graph fp -o"


@dataclasses.dataclass(frozen=True)
class Cost:
    program_seconds: float
    recorder_cpu_seconds: float
    whole_seconds: float
    file_bytes: int


def measure(recorder: harness.Command, program: harness.Command, folder: pathlib.Path) -> Cost:
    """The recorder writes to `folder`, or to the library there."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    times = folder / "times"
    command = [*recorder, "bash", "-c", TIMED, "bash", times, *program]
    whole = harness.run_once(command, {"LC_ALL": "C"})
    elapsed, user, system = map(float, times.read_text().split()[-3:])
    size = sum(path.stat().st_size for path in folder.rglob("perf.data"))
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


def print_pauses(recorders: dict[str, harness.Command], work: pathlib.Path, runs: int) -> None:
    """How long each sample stops the program, which whole runs are too noisy to show."""
    program = work / "pauses"
    source = harness.ROOT / "bench" / "programs" / "pauses.c"
    subprocess.run(["cc", "-O2", str(source), "-o", str(program)], check=True)

    def pause(recorder: harness.Command, kib: int) -> str:
        command = [*recorder, program, str(kib)]
        outputs = (subprocess.check_output(command, stderr=subprocess.DEVNULL) for _ in range(runs))
        return f"{statistics.median(int(text.split()[0]) for text in outputs) / 1000:.1f} µs"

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

    folder = args.work / "recorded"
    os.environ["SONDE_HOME"] = str(folder)
    rate = ["-e", "cpu-clock", "-F", args.frequency]
    to_file: harness.Command = ["-o", folder / "perf.data", "--"]
    sonde = [args.sonde, "cpu", "--no-summary", *rate]
    perf = ["perf", "record", "--no-buildid-cache", *rate, "--call-graph"]
    recorders: dict[str, harness.Command] = {
        "No recorder": [],
        "sonde cpu": [*sonde, "--"],
        "sonde cpu -o": [*sonde, *to_file],
        BASELINE: [*sonde, "--call-graph", "fp", *to_file],
        "perf record --call-graph dwarf": [*perf, "dwarf", *to_file],
        "perf record --call-graph dwarf,32768": [*perf, "dwarf,32768", *to_file],
    }
    programs: dict[str, harness.Command] = {
        "render.c at -O2": [render],
        "Python": [sys.executable, "-c", SCRIPT],
        "The C++ compiler": [
            "c++",
            "-O2",
            "-S",
            harness.ROOT / "bench/workload.cc",
            "-o",
            os.devnull,
        ],
    }
    for title, program in programs.items():
        costs: dict[str, list[Cost]] = {name: [] for name in recorders}
        for _ in range(args.runs):
            for name, recorder in recorders.items():
                costs[name].append(measure(recorder, program, folder))
        print_costs(title, costs)
    print_pauses(recorders, args.work, args.runs)


if __name__ == "__main__":
    main()
