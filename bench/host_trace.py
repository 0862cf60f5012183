#!/usr/bin/env python3
"""Records a large system trace on this machine, as input that does not repeat. Needs root."""

import pathlib
import subprocess

import harness


def record(sonde: pathlib.Path, work: pathlib.Path, output: pathlib.Path, megabytes: int) -> None:
    program = work / "busy_system"
    source = harness.ROOT / "bench" / "programs" / "busy_system.c"
    subprocess.run(["cc", "-O2", "-pthread", str(source), "-o", str(program)], check=True)
    options = ["--host", "--preset", "cpu,memory", "-b", "128mb", "-s", f"{megabytes}mb"]
    command = [str(sonde), "record", *options, "--no-summary", "-o", str(output)]
    subprocess.run([*command, "--", str(program)], check=True)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--output", type=pathlib.Path, help="default: host.pftrace in --work")
    args = parser.parse_args()
    record(args.sonde, args.work, args.output or args.work / "host.pftrace", args.megabytes)


if __name__ == "__main__":
    main()
