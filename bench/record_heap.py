#!/usr/bin/env python3
"""How much `sonde heap` and heaptrack slow down programs that allocate heavily."""

import subprocess
import sys

import harness

# With PYTHONMALLOC=malloc, each of Python's objects is a block of its own.
JSON_ROUND_TRIPS = """
import json
rows = [{"id": n, "name": f"row {n}", "tags": [str(n), str(-n)]} for n in range(20000)]
for _ in range(10):
    rows = json.loads(json.dumps(rows))
"""


def main() -> None:
    args = harness.parser(__doc__).parse_args()
    cache = args.work / "cache"
    source = harness.ROOT / "bench" / "programs" / "cache.c"
    subprocess.run(["cc", "-O2", str(source), "-o", str(cache)], check=True)
    programs: dict[str, harness.Command] = {
        "cache.c, 6 million blocks of 56 bytes on average": [cache, "2"],
        "cache.c, 3 million blocks of 1,456 bytes on average": [cache, "1", "32"],
        "Python and JSON": [sys.executable, "-c", JSON_ROUND_TRIPS],
    }
    sonde = [args.sonde, "heap", "--no-summary", "-o", args.work / "heap.pftrace", "--"]
    heaptrack = ["heaptrack", "-o", args.work / "heaptrack"]

    rows = []
    for title, program in programs.items():
        commands = {"alone": program, "sonde": [*sonde, *program], "peer": [*heaptrack, *program]}
        results = harness.compare(commands, args.runs, {"PYTHONMALLOC": "malloc"})
        alone, ours, theirs = (result.seconds for result in results.values())
        rows.append(
            (
                title,
                f"{alone:.2f} s",
                f"{ours:.2f} s ({ours / alone:.2f}x)",
                f"{theirs:.2f} s ({theirs / alone:.1f}x)",
            )
        )
    harness.print_table(("Program", "Alone", "sonde heap", "heaptrack"), rows)


if __name__ == "__main__":
    main()
