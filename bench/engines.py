#!/usr/bin/env python3
"""Compares SQLite and DuckDB as engines to embed: their rules, and what it costs to start them.

It runs each engine's own shell, on a database in memory.
"""

import pathlib
import subprocess

import harness

QUERIES = [
    "SELECT 7 / 2",
    "SELECT 1 / 0",
    "SELECT CAST(1.7 AS INTEGER)",
    "SELECT 'A' LIKE 'a'",
    "SELECT name, max(dur) FROM (SELECT 'short' AS name, 1 AS dur UNION ALL SELECT 'long', 2)",
]


def command_of(shell: pathlib.Path, query: str) -> harness.Command:
    return [shell, "-csv", "-noheader", "-nullvalue", "NULL", ":memory:", query]


def answer_of(shell: pathlib.Path, query: str) -> str:
    result = subprocess.run(command_of(shell, query), capture_output=True, text=True)
    return "An error" if result.returncode else result.stdout.strip()


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--sqlite", type=pathlib.Path, default="sqlite3")
    parser.add_argument("--duckdb", type=pathlib.Path, default="duckdb")
    parser.set_defaults(runs=21)
    options = parser.parse_args()
    shells = {"SQLite": options.sqlite, "DuckDB": options.duckdb}
    starts = harness.compare(
        {name: command_of(shell, "SELECT 1") for name, shell in shells.items()}, options.runs
    )
    rows = [[f"`{query}`", *(answer_of(s, query) for s in shells.values())] for query in QUERIES]
    times = (f"{start.seconds * 1e3:.1f} ms" for start in starts.values())
    harness.print_table(("", *shells), [*rows, ["Start, run `SELECT 1` and exit", *times]])


if __name__ == "__main__":
    main()
