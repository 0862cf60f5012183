"""The planner gives SQLite's answers, takes the queries that it should, and says what it did."""

import signal

import pytest
import random_queries
from support.sql_trace import small_trace

COUNT = 150
OFF, ALWAYS = {"SONDE_PLANNER": "off"}, {"SONDE_PLANNER": "always"}


@pytest.fixture
def run(sonde):
    recording = sonde.write("one.folded", "main 1\n")

    def run_script(script, env=None):
        return sonde.run(
            "query", recording, "--format", "csv", stdin=script, env=env, status=(0, 1)
        )

    return run_script


def plan_of(run, sql, env=None, before=""):
    done = run(f"{random_queries.TABLES}{before}EXPLAIN QUERY PLAN {sql}", env)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(4))
def test_random_queries_get_sqlites_answers(run, seed):
    differing, planned = random_queries.compare(run, seed, COUNT, random_queries.GENERATED)
    assert differing == []
    assert planned > COUNT // 2


FINISHED = "(SELECT * FROM a WHERE dur >= 0)"
FEW = "(SELECT * FROM b WHERE dur >= 0 AND ifnull(utid, 13) = 13)"
NUMBERED = "row_number() OVER (PARTITION BY utid ORDER BY value DESC, id)"

# Each with what its plan must show.
CASES = {
    "SELECT name, count(*), sum(dur / 1e6) FROM v GROUP BY name": "COLUMNAR GROUP",
    "SELECT name, count(*) n FROM a GROUP BY name ORDER BY n DESC LIMIT 9": "COLUMNAR TOP",
    "SELECT utid, ts, max(dur) FROM a GROUP BY utid": "COLUMNAR GROUP",
    "SELECT name, min(value) FROM a WHERE value IS NULL": "COLUMNAR AGGREGATE",
    "SELECT *, count(*) FROM a WHERE dur > 1e9": "COLUMNAR AGGREGATE",
    "SELECT DISTINCT name FROM a": "COLUMNAR GROUP",
    "SELECT DISTINCT dur / 7 FROM a": "COLUMNAR GROUP",
    "SELECT avg(huge), total(huge) FROM a WHERE id < 4000 GROUP BY utid": "COLUMNAR GROUP",
    "SELECT sum(iif(id % 2, dur, value)) FROM a GROUP BY id % 4": "COLUMNAR GROUP",
    'SELECT count( * ), "dur" + 1, "no column" FROM a GROUP BY 2 LIMIT 3': "COLUMNAR GROUP",
    "SELECT dur AS utid, count(*) FROM a WHERE utid > 20 GROUP BY utid ORDER BY utid": "COLUMNAR",
    "SELECT * FROM a JOIN c USING (utid) WHERE c.tid = 103 AND wide > 39000": "JOIN c BY KEY",
    "SELECT c.tid, group_concat(a.id) FROM c CROSS JOIN a USING (utid) GROUP BY 1": "COLUMNAR",
    "SELECT count(*) FROM b JOIN a ON a.ts < b.ts + b.dur AND a.ts + a.dur > b.ts": "BY RANGE",
    "SELECT id, (SELECT max(dur) FROM b WHERE b.utid = a.utid) FROM a WHERE id < 9": "LOOK UP",
    "SELECT lead(ts) OVER w - ts FROM a WINDOW w AS (PARTITION BY utid ORDER BY ts)": "WINDOW",
    "WITH t(k, n) AS (SELECT utid, count(*) FROM a GROUP BY 1) "
    "SELECT x.k, y.k FROM t x JOIN t y ON y.n = x.n + 1 ORDER BY 1, 2": "COLUMNAR GROUP",
    "SELECT wide, (SELECT max(ts) FROM b WHERE utid = a.utid) FROM a ORDER BY 1 LIMIT 9": "LOOK UP",
    "SELECT utid, (SELECT name FROM c WHERE utid = a.utid), sum(dur) FROM a GROUP BY 1": "LOOK UP",
    "SELECT mixed, count(*) FROM b JOIN a USING (utid) GROUP BY mixed": "COLUMNAR GROUP",
    "SELECT count(*) FROM a UNION ALL SELECT avg(dur) FROM a UNION SELECT name FROM c": "UNION ALL",
    "SELECT round(dur / 1e6, 1), count(*), min(round(-dur / 1e6, 2)) FROM a GROUP BY 1": "GROUP",
    "SELECT value * 0, count(DISTINCT value * 0), sum(value * 0 IN (0.0, 5.0)) FROM a": "COLUMNAR",
    "SELECT id, max(ts) FROM a WHERE id < 4397": "COLUMNAR AGGREGATE",
    "SELECT id, max(dur), min(wide) FROM a GROUP BY utid HAVING max(value) > 0": "COLUMNAR GROUP",
    "SELECT max(dur) FILTER (WHERE dur < 20), min(DISTINCT dur) FROM a GROUP BY utid": "COLUMNAR",
    "SELECT (SELECT id FROM a WHERE utid = c.utid ORDER BY dur DESC LIMIT 1) FROM c": "LOOK UP",
    "SELECT (SELECT id FROM a WHERE dur <= b.dur ORDER BY dur DESC LIMIT 1) FROM b": "LOOK UP",
    "SELECT (SELECT id FROM a WHERE ts <= b.ts + 10 ORDER BY ts DESC LIMIT 1) FROM b": "LOOK UP",
    "SELECT DISTINCT utid, 1 FROM a": "COLUMNAR GROUP",
    "SELECT DISTINCT +dur FROM a": "COLUMNAR GROUP",
    "SELECT DISTINCT utid FROM (SELECT * FROM a ORDER BY wide)": "COLUMNAR GROUP",
    "SELECT utid FROM a INTERSECT SELECT utid FROM b UNION ALL SELECT 3 EXCEPT SELECT 4": "GROUP",
    "SELECT max(ts + dur) OVER (ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), "
    "count(*) OVER (ORDER BY ts RANGE 100 PRECEDING) FROM a": "WINDOW",
    "SELECT * FROM (SELECT utid, sum(dur) OVER (PARTITION BY utid ORDER BY id) FROM a) "
    "WHERE utid = 3": "WINDOW (191 rows)",
    "WITH t AS (SELECT utid, count(*) FROM a GROUP BY 1) "
    "SELECT * FROM t x, t y WHERE x.utid = 1 AND y.utid = 2": "GROUP (23 rows)",
    "SELECT round(wide / 7.0, 2), round(value / 8, 2), round(-dur / 1e5, 3), wide >> -3, "
    "pow(value, dur), half(dur, utid) FROM a WHERE id > 0": "COLUMNAR",
    "SELECT sum(dur = '3'), sum(numeral = 7), sum(dur IN ('1', '2')) FROM a": "COLUMNAR",
    "SELECT count(*) FROM a WHERE dur > 3 AND name = 'DRAW' COLLATE NOCASE": "COLUMNAR",
    "SELECT f.name, count(*) FROM longer(50) f JOIN a USING (utid) GROUP BY 1": "SCAN b",
    "SELECT sum(id) FROM a "
    "WHERE (utid, dur) IN (SELECT utid, max(dur) FROM a GROUP BY 1)": "LOOK UP",
    "SELECT count(*) FROM v WHERE thread = 'draw 1'": "0,JOIN c",
    "SELECT * FROM meeting": "COLUMNAR INTERSECT INTERVALS",
    # A part at a time.
    "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 3 FROM n WHERE i < 20) "
    "SELECT i, count(*) FROM n JOIN a ON utid = i GROUP BY i": "SQLITE SUBQUERY, for a recursive",
    "SELECT * FROM (SELECT utid, sum(dur) FROM a GROUP BY 1) NATURAL JOIN c": "SCAN __planned",
    "SELECT n > '9', u > '9' FROM (SELECT utid u, count(*) n FROM a GROUP BY 1) "
    "WHERE (u, 1) > (3, 0)": "SCAN __planned",
    "CREATE TABLE t AS SELECT name, utid + 0, CAST(ts AS REAL) FROM a GROUP BY 1; "
    "SELECT sql FROM sqlite_master WHERE name = 't'; SELECT * FROM t": "COLUMNAR GROUP",
    # What only SQLite knows the answer to.
    "SELECT max(huge * 99999) FROM a": "LEFT TO SQLITE, because of an overflow",
    "SELECT sum(abs(huge) * 99) FROM a": "LEFT TO SQLITE, because of an overflow",
    "SELECT count(*) FROM a WHERE dur = '03'": "because of a comparison of text with a number",
    "SELECT id, max(DISTINCT dur) FROM a GROUP BY utid": "because of a bare column",
    "SELECT * FROM (SELECT CAST(NULL AS REAL) UNION ALL SELECT dur FROM a) ORDER BY 1 LIMIT 9": (
        "because of a UNION of different types"
    ),
    "SELECT x FROM a, (SELECT CAST(NULL AS INT) x UNION SELECT value FROM b) WHERE id = 1": (
        "because of a UNION of different types"
    ),
    "SELECT count(*) AND 0 FROM a": "because of AND",
    "SELECT sum(iif(name = 'x' COLLATE NOCASE, '', name) = 'DRAW') FROM a": "because of COLLATE",
    "SELECT count(*) FROM (SELECT '[9]' json FROM a) WHERE EXISTS "
    "(SELECT 1 FROM json_each('[1]') WHERE json = '[1]')": "SQLITE SUBQUERY, for a name",
    "SELECT count(*) FROM _interval_intersect!((a, b), (utid))": "because of an interval",
    # A small set spares the other the rows that cannot meet it, but for any that are an error.
    f"SELECT * FROM _interval_intersect!(({FINISHED}, {FEW}), (utid))": "SELECT (378 rows)",
    f"SELECT * FROM _interval_intersect!(({FEW}, {FINISHED}), (utid, name))": "INTERSECT",
    f"SELECT * FROM _interval_intersect!(({FEW}, {FINISHED}, {FEW}), ())": "INTERSECT",
    f"SELECT * FROM _interval_intersect!(({FEW}, a), (utid))": "because of an interval",
    f"SELECT * FROM _interval_intersect!((a, {FEW}), ())": "because of an interval",
    # Rows that are in order already, and some that are so only at first.
    f"SELECT sum(id * n) FROM (SELECT id, {NUMBERED} n FROM (SELECT *, {NUMBERED} FROM a))": "WIN",
    "SELECT id FROM a ORDER BY id / 3000, iif(id = 4000, -1, id) LIMIT 9 OFFSET 2995": "TOP",
    "SELECT id FROM a ORDER BY id / 3000 DESC, id + 0 LIMIT 9 OFFSET 1395": "TOP",
    "SELECT count(*) FROM a GROUP BY iif(id % 2, 1, 1.0)": "because of values of mixed types",
    "SELECT * FROM (SELECT dur FROM a LIMIT 9) ORDER BY dur DESC": "because of a sort of rows",
    "SELECT max(name COLLATE NOCASE) FROM a": "because of COLLATE",
    "SELECT count(DISTINCT random()) > 9 FROM a": "because of random()",
    "SELECT max(percentile) FROM (SELECT percentile(name, 5) percentile FROM a)": "LEFT TO SQLITE",
    "SELECT count(*) FROM a WHERE extract_arg(name, 'x')": "because of a function that failed",
    "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) "
    "SELECT i, (SELECT count(*) FROM a) FROM n LIMIT 3": "because of a large subquery",
}


@pytest.mark.parametrize("sql", CASES, ids=range(len(CASES)))
def test_answers_names_errors_and_order_are_sqlites(run, sql):
    ours, theirs = (run(random_queries.TABLES + sql, env) for env in (None, OFF))
    assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    plan = plan_of(run, sql.split(";")[0])
    assert CASES[sql] in plan
    assert ("SQLITE" in plan) == any(word in CASES[sql] for word in ("SQLITE", "because", "__"))


def test_the_planner_can_be_turned_off_and_leaves_small_tables_alone(run):
    assert "COLUMNAR" not in plan_of(run, "SELECT count(*) FROM a", OFF)
    assert "COLUMNAR" not in plan_of(run, "SELECT count(*) FROM b")
    assert "COLUMNAR" in plan_of(run, "SELECT count(*) FROM b", ALWAYS)


@pytest.mark.parametrize(
    "change",
    [
        "PRAGMA case_sensitive_like = 1",
        "CREATE PERFETTO FUNCTION abs(x LONG) RETURNS LONG AS SELECT 5",
        "CREATE TEMP TABLE a AS SELECT 'DRAW' name, 1 dur",
        "DROP TABLE plain; CREATE TABLE plain(name TEXT COLLATE NOCASE); "
        "INSERT INTO plain VALUES ('DRAW')",
    ],
)
def test_what_a_script_redefines_is_heeded(run, change):
    sql = f"""{random_queries.TABLES}{change};
      SELECT sum(name LIKE 'draw%'), sum(abs(dur)) FROM a;
      SELECT count(*) FROM a JOIN plain ON plain.name = a.name"""
    assert run(sql).stdout == run(sql, OFF).stdout != ""


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT s.name, d.* FROM slice s, descendant_slice(s.id) d",
        "SELECT s.name, a.name FROM slice s LEFT JOIN ancestor_slice(s.parent_id) a ON a.dur > 9",
        "SELECT (SELECT group_concat(name) FROM ancestor_slice(s.id)) FROM slice s",
        "SELECT (SELECT name FROM ancestor_slice(s.id) ORDER BY depth DESC LIMIT 1) FROM slice s",
        "SELECT name FROM slice s WHERE NOT EXISTS (SELECT 1 FROM following_flow(s.id))",
    ],
    ids=range(5),
)
def test_a_walk_from_each_row_is_planned(sonde, sql):
    trace = sonde.write("small.pftrace", small_trace())
    ours, theirs, plan = (
        sonde.run("query", trace, text, "--format", "csv", env=env).stdout
        for text, env in ((sql, ALWAYS), (sql, OFF), (f"EXPLAIN QUERY PLAN {sql}", ALWAYS))
    )
    assert ours == theirs and len(ours.splitlines()) > 2
    assert "COLUMNAR WALK" in plan and "SQLITE" not in plan


def test_sqlite_runs_a_part_of_a_function_with_its_arguments(run):
    before = """CREATE PERFETTO FUNCTION every(step LONG) RETURNS TABLE(i LONG, n LONG) AS
      WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + $step FROM n WHERE i < 20)
      SELECT i, count(*) n FROM n JOIN a ON utid = i GROUP BY i;"""
    sql = "SELECT * FROM every(7)"
    assert "SCAN a (4401 rows)" in plan_of(run, sql, before=before)
    script = random_queries.TABLES + before + sql
    assert run(script).stdout == run(script, OFF).stdout != ""


def test_a_temporary_table_that_hides_nothing_leaves_the_planner_on(run):
    before = "CREATE TEMP TABLE few AS SELECT 3 utid; CREATE TEMP VIEW own AS SELECT * FROM a;"
    sql = "SELECT sum(dur) FROM own JOIN few USING (utid)"
    assert "SCAN a" in plan_of(run, sql, before=before)
    script = random_queries.TABLES + before + sql
    assert run(script).stdout == run(script, OFF).stdout != ""


def test_a_join_with_too_many_rows_to_sort_is_left_to_sqlite(run):
    """It has 658 million, and SQLite needs to keep only three."""
    plan = plan_of(run, "SELECT x.id FROM a x, a y, b ORDER BY b.name LIMIT 3")
    assert "because of a join with too many rows to keep" in plan


def test_a_table_has_the_same_rows_and_types(run):
    sql = f"""{random_queries.TABLES}
      CREATE PERFETTO TABLE t(a DOUBLE, b LONG, c STRING, d STRING, e DOUBLE, f LONG) AS
      SELECT dur a, iif(id % 2, dur, value) b, upper(name) c, NULL d, NULL e, iif(id, id, name) f
      FROM a WHERE wide > 0;
      SELECT * FROM t; SELECT name, type FROM pragma_table_info('t')"""
    assert run(sql).stdout == run(sql, OFF).stdout != ""


@pytest.mark.threads
def test_a_sum_of_reals_is_the_same_on_any_number_of_threads(run):
    sql = f"""{random_queries.TABLES}
      CREATE PERFETTO TABLE t AS SELECT a.utid, a.value * b.ts / 7 AS x FROM a, b;
      SELECT utid, sum(x), avg(x) FROM t GROUP BY utid"""
    answers = {run(sql, {"SONDE_THREADS": threads}).stdout for threads in "127"}
    assert answers == {run(sql, OFF).stdout}


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM a WHERE " + " + ".join(["dur"] * 900) + " > 0",
        "SELECT count(*) FROM " + "(SELECT * FROM " * 12 + "a" + ")" * 12,
        "WITH t0 AS (SELECT dur x FROM a)"
        + "".join(f", t{i + 1} AS (SELECT x + x x FROM t{i})" for i in range(15))
        + " SELECT max(x) FROM t15 WHERE x < 0",
    ],
    ids=["long", "deep", "doubling"],
)
def test_large_statements_still_run(run, sql):
    assert (
        run(random_queries.TABLES + sql).stdout
        == run(random_queries.TABLES + sql, OFF).stdout
        != ""
    )


def test_a_planned_query_can_be_cancelled(sonde):
    """The first result is flushed just before the second, which would count 4,401^4 rows."""
    sql = f"{random_queries.TABLES} SELECT hex(zeroblob(2000000)); SELECT count(*) FROM a, a, a, a"
    process = sonde.start("query", sonde.write("one.folded", "main 1\n"), sql, "--format", "csv")
    process.stdout.read(3_990_000)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1 and "cancelled" in errors


def test_a_span_join_takes_its_inputs_from_the_planner(run):
    sql = f"""{random_queries.TABLES}
      CREATE PERFETTO VIEW x AS SELECT ts, dur, utid, upper(name) name
      FROM a WHERE dur BETWEEN 1 AND 9;
      CREATE PERFETTO VIEW y AS SELECT ts, lead(ts, 1, 99999) OVER (ORDER BY ts) - ts dur, value
      FROM a WHERE id % 100 = 0;
      CREATE VIRTUAL TABLE j USING span_join(x PARTITIONED utid, y);
      SELECT * FROM j LIMIT 50; SELECT name, sum(dur * value) FROM j GROUP BY name"""
    assert run(sql).stdout == run(sql, OFF).stdout != ""
