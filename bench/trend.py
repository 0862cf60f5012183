#!/usr/bin/env python3
"""Times a trend server on two years of 10 daily series with 500 figures a run."""

import statistics
import sys
import tempfile
import time
from typing import Any, Callable

import harness

sys.path.insert(0, str(harness.ROOT / "tests" / "e2e"))
from support.trends import Postgres, Server, execute  # type: ignore[import]  # noqa: E402

SERIES, DAYS, FIGURES = 10, 730, 500
DAY = 86400
START = 1704067200  # 2024-01-01
STEP_DAY = 400
REQUESTS = 15


def run(series: int, day: int) -> dict[str, Any]:
    figures = [
        dict(kind="function_self", name=f"engine::Part{i}::update(float)", unit="ns", value=1e6)
        for i in range(FIGURES)
    ]
    when = str(START + day * DAY)
    return dict(series=f"scene{series}", commit=f"c{day}", time=when, figures=figures)


def fill(server: Server, database: str) -> None:
    """The first day is uploaded and the rest made in SQL, in the order in which days arrive.

    Values have 3% of noise, and one figure in fifty steps up by a fifth.
    """
    for series in range(SERIES):
        server.ask("runs", run(series, 0))
    is_postgres = database.startswith("postgresql:")
    uniform = "random()" if is_postgres else "(random() / 18446744073709551616.0 + 0.5)"
    execute(
        database,
        f"""WITH RECURSIVE days(day) AS (SELECT 1 UNION ALL
                                         SELECT day + 1 FROM days WHERE day + 1 < {DAYS})
        INSERT INTO sonde_run (series_id, run_key, commit_id, time)
        SELECT id, 'k' || day, 'c' || day, {START} + day * {DAY}
        FROM days, sonde_series ORDER BY day, id""",
    )
    execute(
        database,
        f"""INSERT INTO sonde_value
        SELECT r.id, f.id, 1e6 * (0.91 + 0.06 * ({uniform} + {uniform} + {uniform})) *
            CASE WHEN f.id % 50 = 0 AND r.time >= {START + STEP_DAY * DAY} THEN 1.2 ELSE 1 END
        FROM sonde_run r JOIN sonde_figure f USING (series_id)
        WHERE r.time > {START} ORDER BY r.id, f.id""",
    )
    # Two years would have given autovacuum the time to do this.
    execute(database, "VACUUM ANALYZE" if is_postgres else "ANALYZE")


def median_ms(count: int, work: Callable[[int], object]) -> str:
    times = []
    for turn in range(count):
        start = time.perf_counter()
        work(turn)
        times.append(time.perf_counter() - start)
    return f"{1000 * statistics.median(times):.0f} ms"


def measure(sonde: str, database: str, runs: int) -> list[str]:
    with Server(sonde, database) as server:
        fill(server, database)

        def chart(turn: int) -> None:
            query = f"series=scene{turn % SERIES}&figure=*Part{turn}::*"
            (figure,) = server.ask(f"history?{query}")[1]["series"][0]["figures"]
            assert len(figure["values"]) == DAYS and None not in figure["values"]

        def check(turn: int) -> None:
            (series,) = server.ask(f"check?series=scene{turn % SERIES}")[1]["series"]
            assert f"c{STEP_DAY}" in [change["to"]["commit"] for change in series["changes"]]

        def upload(turn: int) -> None:
            assert server.ask("runs", run(0, DAYS + turn))[1]["added"]

        return [median_ms(REQUESTS, chart), median_ms(runs, check), median_ms(REQUESTS, upload)]


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory(dir=options.work) as folder:
        rows = [["SQLite", *measure(options.sonde, f"{folder}/trends.db", options.runs)]]
    with Postgres() as cluster:
        rows.append(["PostgreSQL", *measure(options.sonde, cluster.new_database(), options.runs)])
    harness.print_table(("Database", "One chart", "Check a series", "Add a run"), rows)


if __name__ == "__main__":
    main()
