"""Times a flame graph of over a million samples, beside Linux perf and FlameGraph.

The input is recorded here on first use, from bench/workload.cc, and kept in the work folder.
"""

import json
import os
import pathlib
import shlex
import subprocess
import sys

import harness

FREQUENCY = 20_000


def count_samples(sonde: pathlib.Path, recording: pathlib.Path) -> int:
    command: harness.Command = [sonde, "report", recording, "--sort", "pid", "--no-cache"]
    rows = json.loads(subprocess.check_output([*command, "--format", "json"]))
    return sum(row["samples"] for row in rows)


def record(sonde: pathlib.Path, work: pathlib.Path, samples: int) -> pathlib.Path:
    recording = work / f"workload-{samples}.data"
    if recording.exists():
        return recording
    program = work / "workload"
    flags = ["-O1", "-fno-inline", "-fno-omit-frame-pointer", "-pthread"]
    subprocess.check_call(["c++", *flags, "-o", program, harness.ROOT / "bench" / "workload.cc"])
    threads = os.cpu_count() or 1
    seconds = 1.1 * samples / FREQUENCY / threads
    partial = work / "partial.data"
    # The kernel lowers the rate if sampling costs too much, so one attempt may fall short.
    while True:
        perf: harness.Command = ["perf", "record", "-q", "-g", "-F", str(FREQUENCY), "-o", partial]
        workload: harness.Command = [program, str(seconds), str(threads)]
        subprocess.check_call([*perf, "--", *workload], stdout=subprocess.DEVNULL)
        recorded = count_samples(sonde, partial)
        if recorded >= samples:
            return partial.replace(recording)
        seconds *= 1.2 * samples / recorded
        partial.unlink()


def compare_with_perf(sonde: pathlib.Path, recording: pathlib.Path, runs: int) -> None:
    flame: harness.Command = [sonde, "flame", recording, "--no-cache"]
    report: harness.Command = ["perf", "report", "--stdio", "-i", recording]
    commands: dict[str, harness.Command] = {
        "sonde flame -o flame.html": [*flame, "-o", recording.with_name("flame.html")],
        "perf report --no-children -g none": [*report, "--no-children", "-g", "none"],
    }
    results = harness.compare(commands, runs)
    # This takes a minute, so once is enough.
    results["perf report --children"] = harness.run_once([*report, "--children"])
    harness.print_comparison(results)


def compare_with_flamegraph(
    sonde: pathlib.Path, recording: pathlib.Path, scripts: pathlib.Path, runs: int
) -> None:
    text = recording.with_suffix(".txt")
    if not text.exists():
        partial = text.with_name("partial.txt")
        with partial.open("wb") as output:
            subprocess.check_call(["perf", "script", "-i", recording], stdout=output)
        partial.replace(text)
    print(f"{text.stat().st_size / 1e6:,.0f} MB of perf script text\n")
    collapse = shlex.join(["perl", str(scripts / "stackcollapse-perf.pl"), str(text)])
    draw = shlex.join(["perl", str(scripts / "flamegraph.pl")])
    flame: harness.Command = [sonde, "flame", text, "--no-cache"]
    commands: dict[str, harness.Command] = {
        "sonde flame -o flame.svg": [*flame, "-o", text.with_name("flame.svg")],
        "stackcollapse-perf.pl, flamegraph.pl": ["sh", "-c", f"{collapse} | {draw}"],
    }
    harness.print_comparison(harness.compare(commands, runs))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--samples", type=int, default=1_200_000, help="at least this many")
    parser.add_argument(
        "--flamegraph",
        type=pathlib.Path,
        help="a checkout of FlameGraph: time perf script text against it instead",
    )
    options = parser.parse_args()
    if not sys.platform.startswith("linux"):
        sys.exit("This benchmark needs Linux perf.")

    recording = record(options.sonde, options.work, options.samples)
    size = recording.stat().st_size / 1e6
    print(f"{count_samples(options.sonde, recording):,} samples in {size:,.0f} MB of perf.data\n")
    if options.flamegraph:
        compare_with_flamegraph(options.sonde, recording, options.flamegraph, options.runs)
    else:
        compare_with_perf(options.sonde, recording, options.runs)


if __name__ == "__main__":
    main()
