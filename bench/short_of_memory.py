#!/usr/bin/env python3
"""A trace that is larger than the memory that Sonde may use. Also a part of speed.py.

The limit is `ulimit -d`, which only Linux applies to mappings. Pages of files do not count against
it, though the peak memory that is printed includes them.
"""

import argparse
import pathlib
import tempfile
from typing import Iterator

import harness
import queries

# As 2 GiB is of 5 GB.
SHARE_OF_TRACE = (2 << 30) / 5e9


def contests(options: argparse.Namespace) -> Iterator[harness.Contest]:
    """For `options.large`, if there is one. The summary reads it, and the others use the cache."""
    trace = options.large
    if not trace:
        return
    kibibytes = round(trace.stat().st_size * SHARE_OF_TRACE / 1024)
    limited = ["sh", "-c", f'ulimit -d {kibibytes} && exec "$@"', "sh", options.sonde]
    jobs = {
        "Load and summarise": ["summary", trace],
        "Explain": ["explain", trace],
        "Run the queries on": ["query", trace, ";".join(queries.QUERIES.values())],
    }
    with tempfile.TemporaryDirectory(dir=options.work) as home:
        for job, words in jobs.items():
            title = f"{job} {trace.stem}, {harness.size_of(trace)}, in {kibibytes / 1024:,.0f} MiB"
            yield harness.Contest(
                title, harness.run_once(limited + words, {"SONDE_HOME": home}), {}
            )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("large", type=pathlib.Path, help="a trace, of 5 GB for a limit of 2 GiB")
    rows = (
        (each.job, f"{each.ours.seconds:.1f} s", f"{each.ours.cpu_seconds:.1f} s")
        for each in contests(parser.parse_args())
    )
    harness.print_table(("Job", "Time", "CPU time"), rows)


if __name__ == "__main__":
    main()
