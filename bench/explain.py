#!/usr/bin/env python3
"""The time of `sonde explain` on large traces, against the time to load them."""

import pathlib

import harness


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("traces", type=pathlib.Path, nargs="+")
    options = parser.parse_args()
    rows = []
    for trace in options.traces:
        commands: dict[str, harness.Command] = {
            "load": [options.sonde, "query", trace, "select 1", "--no-cache"],
            "explain": [options.sonde, "explain", trace, "--no-cache"],
        }
        load, explain = (each.seconds for each in harness.compare(commands, options.runs).values())
        rows.append((trace.stem, f"{load:.2f} s", f"{explain:.2f} s", f"{explain / load:.2f}"))
    harness.print_table(("Trace", "Load", "Load and explain", "Ratio"), rows)


if __name__ == "__main__":
    main()
