#!/usr/bin/env python3
"""What recording a CPU profile costs, with Sonde and with `perf record`."""

import pathlib
import statistics
import subprocess

import harness

# The shell times the program alone, apart from the recorder around it.
TIMED = 'TIMEFORMAT="%3R %3U %3S"; { time "$0"; } 2> "$1"'


def measure(recorder: harness.Command, program: pathlib.Path) -> tuple[float, float, float]:
    """The program's own time, the recorder's CPU time, and the time of the whole command."""
    times = program.with_suffix(".times")
    whole = harness.run_once([*recorder, "bash", "-c", TIMED, program, times], {"LC_ALL": "C"})
    elapsed, user, system = map(float, times.read_text().split())
    return elapsed, whole.cpu_seconds - user - system, whole.seconds


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--frequency", default="1000", help="samples a second")
    parser.set_defaults(runs=11)
    args = parser.parse_args()
    program = args.work / "render"
    source = harness.ROOT / "examples" / "render.c"
    flags = ["-O1", "-fno-omit-frame-pointer", "-fno-inline"]
    subprocess.run(["cc", *flags, str(source), "-o", str(program), "-lm"], check=True)

    common = ["-e", "cpu-clock", "-F", args.frequency, "--call-graph", "fp", "-o"]
    recorders: dict[str, harness.Command] = {
        "no recorder": [],
        "sonde cpu": [args.sonde, "cpu", "--no-summary", *common, args.work / "sonde.data", "--"],
        "perf record": ["perf", "record", "--no-buildid-cache", *common, args.work / "perf.data"],
    }
    rounds = [{n: measure(r, program) for n, r in recorders.items()} for _ in range(args.runs)]
    rows = []
    for name in recorders:
        elapsed, recorder, whole = zip(*(each[name] for each in rounds))
        rows.append(
            (
                name,
                f"{statistics.median(elapsed):.3f} s ({min(elapsed):.3f} to {max(elapsed):.3f})",
                f"{statistics.median(recorder) * 1000:.0f} ms",
                f"{statistics.median(whole):.2f} s",
            )
        )
    harness.print_table(("Recorder", "Program's time", "Recorder's CPU", "Whole command"), rows)


if __name__ == "__main__":
    main()
