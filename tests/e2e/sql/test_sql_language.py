"""PerfettoSQL: its tables, statements, functions and modules, and what its errors say."""

import itertools
import json
import math
import random

import pytest
from support.sql_trace import APP, WORKER, small_trace


@pytest.fixture
def trace(sonde):
    return sonde.write("small.pftrace", small_trace())


def slice_id(name):
    return f"(SELECT id FROM slice WHERE name = '{name}')"


@pytest.mark.parametrize(
    "sql, rows",
    [
        ("SELECT * FROM trace_bounds", [(1000, 2000)]),
        ("SELECT trace_start(), trace_end(), trace_dur()", [(1000, 2000, 1000)]),
        (
            "SELECT s.name, tid FROM slice s JOIN thread_track k ON k.id = s.track_id "
            "JOIN thread USING (utid) WHERE s.dur <= 100 ORDER BY s.ts",
            [("text", APP), ("decode", WORKER)],
        ),
        (
            "SELECT pid FROM slice s JOIN track t ON t.id = s.track_id "
            "JOIN thread_track k ON k.id = t.id JOIN thread USING (utid) JOIN process USING (upid) "
            "WHERE s.name = 'decode'",
            [(APP,)],
        ),
        (
            "SELECT value FROM counter c JOIN process_counter_track k ON k.id = c.track_id",
            [(3.0,), (5.0,)],
        ),
        ("SELECT name, cpu FROM cpu_counter_track", [("cpufreq", 0)]),
        ("SELECT ts, ts_end, ucpu FROM sched LIMIT 1", [(1000, 1400, 0)]),
        ("SELECT dur, jank_type FROM actual_frame_timeline_slice", [(800, "None")]),
        ("SELECT dur, surface_frame_token FROM expected_frame_timeline_slice", [(700, 9)]),
        ("SELECT count(*) FROM ftrace_event WHERE name = 'sched_switch'", [(4,)]),
        (
            "SELECT extract_arg(arg_set_id, 'destination process'), extract_arg(arg_set_id, 'no') "
            "FROM slice WHERE name = 'binder transaction'",
            [(200, None)],
        ),
        (
            "SELECT value_type, display_value FROM slice JOIN args USING (arg_set_id) "
            "WHERE name = 'binder transaction' AND key = 'reply transaction?'",
            [("bool", "false")],
        ),
        (
            "SELECT count(*) FROM args; SELECT int_value FROM ftrace_event "
            "JOIN args USING (arg_set_id) WHERE ts = 1400 AND key = 'next_pid'",
            [(WORKER,)],
        ),
        (f"SELECT name FROM ancestor_slice({slice_id('text')})", [("frame",), ("draw",)]),
        (
            f"SELECT name FROM descendant_slice({slice_id('frame')}) WHERE dur < 300 ORDER BY dur",
            [("text",), ("binder transaction",)],
        ),
        ("SELECT DISTINCT kind FROM sonde_perf_event WHERE kind != 'other'", [("on_cpu",)]),
        ("SELECT count(*) FROM ancestor_slice(NULL)", [(0,)]),
        (f"SELECT slice_is_ancestor({slice_id('frame')}, {slice_id('text')}) AS yes", [(1,)]),
        (
            "SELECT s.name, (SELECT count(*) FROM following_flow(s.id)), "
            "(SELECT count(*) FROM preceding_flow(s.id)), "
            "(SELECT count(*) FROM directly_connected_flow(s.id)) "
            "FROM slice s WHERE name IN ('frame', 'binder reply') ORDER BY ts",
            [("frame", 1, 0, 0), ("binder reply", 0, 1, 1)],
        ),
        (
            "SELECT f.name FROM perf_sample s "
            "JOIN experimental_ancestor_stack_profile_callsite(s.callsite_id) c "
            "JOIN stack_profile_frame f ON f.id = c.frame_id WHERE s.ts = 1450",
            [("main",)],
        ),
    ],
)
def test_tables(sonde, trace, sql, rows):
    assert sonde.query(trace, sql) == rows


@pytest.mark.parametrize(
    "expression, value",
    [
        ("str_split('a::b::c', '::', 1)", "b"),
        ("str_split('a', ',', 1)", None),
        ("'abc12' REGEXP '^[a-c]+\\d{2}$'", 1),
        ("regexp('ABC', 'abc') + regexp('ABC', 'abc', 'i')", 1),
        ("regexp_extract('id=42;', 'id=(\\d+)')", "42"),
        ("regexp_replace_simple('a1b22', '\\d*', '-')", "-a-b-"),
        ("regexp_extract('中文', '^.') || regexp_replace_simple('éñ', '', '-')", "中-é-ñ-"),
        ("regexp_extract(CAST(x'61ff6263' AS TEXT), 'b.')", "bc"),
        ("string_agg(column1, '-') FROM (VALUES ('a'), (NULL), (1))", "a-1"),
        ("reverse('añb')", "bña"),
        ("hash('a', 5)", 7130468644316125097),
        ("unhex(' 0xFF')", 255),
        ("base64_encode(x'010203ff') || hex(base64_decode('AQID/w=='))", "AQID/w==010203FF"),
        ("demangle('_ZN3app4drawEv') || ifnull(demangle('main'), '.')", "app::draw()."),
        ("concat('a', NULL, 1) || concat_ws('-', 'b', NULL, 2)", "a1b-2"),
        ("if(0, 'a', 1, 'b', 'c') || ifnull(iif(0, 'x'), '.')", "b."),
        ("to_timecode(3723004005006)", "01:02:03 004 005 006"),
        ("to_monotonic(1500)", 900),
        ("abs_time_str(1001)", "2023-11-14T22:13:20.000000001"),
        ("cast_int!(7.9 + 1)", 8),
        ("1_000_000", 1000000),
        ('"double quotes"', "double quotes"),
        ("percentile(column1, 25) FROM (VALUES (40), (NULL), (10), (20), (30))", 17.5),
        ("median(column1) FROM (VALUES (3), (1), (2))", 2.0),
        ("percentile_disc(column1, 0.5) FROM (VALUES (1), (2))", 1.0),
        ("value_at_max_ts(column1, column2) FROM (VALUES (2, 'b'), (3, 'c'), (1, 'a'))", "c"),
    ],
)
def test_functions(sonde, trace, expression, value):
    assert sonde.query(trace, f"SELECT {expression}") == [(value,)]


def test_a_real_arg_is_displayed_with_the_digits_it_needs(sonde):
    events = [{"ph": "i", "ts": 1, "pid": 1, "tid": 1, "args": {"a": 0.1, "b": 0.1 + 0.2}}]
    sql = "SELECT display_value FROM args WHERE value_type = 'real' ORDER BY key"
    rows = sonde.query(sonde.write("reals.json", json.dumps(events)), sql)
    assert rows == [("0.1",), ("0.30000000000000004",)]


def test_window_functions_forget_rows_that_leave(sonde, trace):
    sql = """SELECT last_non_null(column2) OVER w, median(column2) OVER w
      FROM (VALUES (1, 4), (2, 8), (3, NULL), (4, NULL))
      WINDOW w AS (ORDER BY column1 ROWS 1 PRECEDING)"""
    assert sonde.query(trace, sql) == [(4, 4.0), (8, 6.0), (8, 8.0), (None, None)]


@pytest.mark.parametrize(
    "sql, rows",
    [
        (
            "CREATE PERFETTO TABLE t(b DOUBLE, a STRING) AS SELECT 'x' AS a, 2 AS b;"
            "CREATE PERFETTO INDEX i ON t(a, b); DROP PERFETTO INDEX i ON t; SELECT * FROM t",
            [("x", 2.0)],
        ),
        (
            "CREATE PERFETTO TABLE t AS SELECT 1 AS n;"
            "CREATE OR REPLACE PERFETTO TABLE t AS SELECT n + 1 AS n FROM t; SELECT * FROM t",
            [(2,)],
        ),
        (
            "CREATE PERFETTO TABLE t AS VALUES (1), ('a'), (NULL), (-9223372036854775807 - 1);"
            "SELECT * FROM t WHERE column1 IS NOT 1 ORDER BY 1",
            [(None,), (-(2**63),), ("a",)],
        ),
        (
            "CREATE PERFETTO VIEW v(n LONG) AS SELECT 1 AS n;"
            "CREATE OR REPLACE PERFETTO VIEW v AS SELECT 2 AS n; SELECT * FROM v",
            [(2,)],
        ),
        (
            "CREATE PERFETTO FUNCTION fib(n LONG) RETURNS LONG AS "
            "SELECT iif($n < 2, $n, fib($n - 1) + fib($n - 2)); SELECT fib(15)",
            [(610,)],
        ),
        (
            "CREATE PERFETTO FUNCTION named(n STRING) RETURNS TABLE(dur LONG, ts TIMESTAMP) AS "
            "SELECT ts, dur FROM slice WHERE name = $n;"
            "SELECT f.* FROM (SELECT 'text' AS n UNION SELECT 'none') x JOIN named(x.n) f",
            [(100, 1150)],
        ),
        (
            "CREATE PERFETTO FUNCTION f(n LONG) RETURNS TABLE(a LONG, b LONG) AS "
            "SELECT $n AS a, 2 AS b UNION ALL VALUES (3, 4), (5, 6);"
            "SELECT * FROM f(1) WHERE a = 1 OR b = 6",
            [(1, 2), (5, 6)],
        ),
        (
            "CREATE PERFETTO FUNCTION half(x DOUBLE) RETURNS DOUBLE AS SELECT $x / 2;"
            "SELECT experimental_memoize('half'); SELECT half(3)",
            [(1.5,)],
        ),
        (
            "SELECT count(*) AS samples FROM perf_sample GROUP BY NULL HAVING samples > 1",
            [(3,)],
        ),
        (
            "CREATE PERFETTO MACRO minus(x Expr) RETURNS Expr AS -$x;"
            "CREATE PERFETTO MACRO pick(t TableOrSubquery, c ColumnName) RETURNS TableOrSubquery "
            "AS (SELECT minus!($c) AS v, minus!(-1) AS w, 'minus!(;)' AS s FROM $t);"
            "SELECT * FROM pick!((SELECT max(1, 2) AS a), a)",
            [(-2, 1, "minus!(;)")],
        ),
        (
            "CREATE PERFETTO MACRO twice(x Expr) RETURNS Expr AS 2 * $x;"
            "SELECT __intrinsic_token_apply!(twice, (1, 4)), __intrinsic_stringify!(a.b)",
            [(2, 8, "a.b")],
        ),
        (
            "SELECT CREATE_FUNCTION('half(n INT)', 'INT', 'SELECT $n / 2');"
            "SELECT CREATE_VIEW_FUNCTION('one(n INT)', 'v INT', 'SELECT half($n) AS v');"
            "SELECT * FROM one(8); SELECT IMPORT('slices.with_context')",
            [(4,)],
        ),
        (
            "CREATE TABLE a(n); CREATE TABLE b(n);"
            "CREATE TRIGGER copy AFTER INSERT ON a BEGIN INSERT INTO b VALUES (new.n); END;"
            "INSERT INTO a VALUES (3); SELECT * FROM b",
            [(3,)],
        ),
        ("BEGIN; SELECT count(*) FROM thread_track; ROLLBACK; SELECT count(*) FROM cpu", [(1,)]),
        # The built-in table still finds the slice that it was written for.
        (
            "CREATE VIEW slice AS SELECT 1; SELECT dur FROM actual_frame_timeline_slice",
            [(800,)],
        ),
    ],
)
def test_statements(sonde, trace, sql, rows):
    assert sonde.query(trace, sql) == rows


SPANS = """
  CREATE TABLE a AS SELECT column1 ts, column2 dur, column3 p, column4 x
    FROM (VALUES (10, 10, 1, 'a'), (30, 5, 1, 'b'), (10, 5, 2, 'c'), (0, 99, NULL, 'none'));
  CREATE VIEW b AS SELECT column1 ts, column2 dur, column3 p, column4 y
    FROM (VALUES (15, 17, 1, 'A'), (0, 4, 3, 'B'));
  CREATE VIEW whole AS SELECT ts, dur, y FROM b;"""
MET = [(15, 5, 1, "a", "A"), (30, 2, 1, "b", "A")]
LEFT_ONLY = [(10, 5, 1, "a", None), (32, 3, 1, "b", None), (10, 5, 2, "c", None)]
RIGHT_ONLY = [(20, 10, 1, None, "A"), (0, 4, 3, None, "B")]


@pytest.mark.parametrize(
    "join, rows",
    [
        ("span_join(a PARTITIONED p, b PARTITIONED p)", MET),
        ("SPAN_LEFT_JOIN(a partitioned p, b partitioned p)", MET + LEFT_ONLY),
        ("span_outer_join(a PARTITIONED p, b PARTITIONED p)", MET + LEFT_ONLY + RIGHT_ONLY),
        ("span_left_join(a PARTITIONED p, whole)", MET + LEFT_ONLY),
    ],
)
def test_span_joins(sonde, trace, join, rows):
    sql = f"{SPANS} CREATE VIRTUAL TABLE j USING {join}; SELECT * FROM j ORDER BY p, ts"
    assert sonde.query(trace, sql) == sorted(rows, key=lambda row: (row[2], row[0]))


def gaps_between(spans):
    end = -math.inf
    for start, stop, _ in sorted(spans):
        if start > end:
            yield end, start, None
        end = max(end, stop)
    yield end, math.inf, None


@pytest.mark.parametrize("join", ["span_join", "span_left_join", "span_outer_join"])
@pytest.mark.parametrize("b_is_partitioned", [True, False])
def test_a_span_join_of_overlapping_spans_gives_every_pair(sonde, trace, join, b_is_partitioned):
    rng = random.Random(1)
    a, b = (
        [(rng.randrange(2000), rng.randrange(1, 150), rng.randrange(3), i) for i in range(count)]
        for count in (30, 60)
    )
    expected = []
    for p in range(3):
        left = [(ts, ts + dur, i) for ts, dur, own, i in a if own == p]
        right = [(ts, ts + dur, i) for ts, dur, own, i in b if own == p or not b_is_partitioned]
        left += [*gaps_between(left)] if join == "span_outer_join" else []
        right += [*gaps_between(right)] if join != "span_join" else []
        for x, y in itertools.product(left, right):
            start, end = max(x[0], y[0]), min(x[1], y[1])
            if start < end and (x[2], y[2]) != (None, None):
                expected.append((start, end - start, p, x[2], y[2]))
    sql = f"""CREATE VIEW a(ts, dur, p, x) AS VALUES {str(a)[1:-1]};
      CREATE VIEW b(ts, dur, {"p" if b_is_partitioned else "q"}, y) AS VALUES {str(b)[1:-1]};
      CREATE VIRTUAL TABLE j USING {join}(a PARTITIONED p, b {"PARTITIONED p" * b_is_partitioned});
      SELECT ts, dur, p, x, y FROM j"""
    assert sorted(sonde.query(trace, sql), key=str) == sorted(expected, key=str)


@pytest.mark.parametrize("join", ["span_join", "span_left_join"])
@pytest.mark.parametrize("partitions", [("p", "p"), ("p", None), (None, "p"), (None, None)])
@pytest.mark.parametrize("few_come_first", [True, False])
def test_a_span_join_of_few_spans_with_many(sonde, trace, join, partitions, few_come_first):
    [(start,)] = sonde.query(trace, "SELECT trace_start()")
    few = [(start + 100, 30, 1, 0), (start + 135, 7, 3, 1)]
    many = [(start + i * 7, 7, p, i) for i in range(40) for p in (1, 2, 3) if i % 5]
    sides = [few, many] if few_come_first else [many, few]
    sides = [
        side if partition or side is few else [span for span in side if span[2] == 2]
        for side, partition in zip(sides, partitions)
    ]
    expected = []
    keys = {span[2] for side, partition in zip(sides, partitions) if partition for span in side}
    for key in keys or [None]:
        left, right = (
            [(ts, ts + dur, i) for ts, dur, own, i in side if own == key or not partition]
            for side, partition in zip(sides, partitions)
        )
        right += [*gaps_between(right)] if join == "span_left_join" else []
        for x, y in itertools.product(left, right):
            if (ts := max(x[0], y[0])) < (end := min(x[1], y[1])):
                expected.append((ts, end - ts, x[2], y[2]))
    sql, inputs = "", []
    for name, side, partition in zip("xy", sides, partitions):
        sql += f"""CREATE PERFETTO TABLE {name}s AS SELECT column1 ts, column2 dur,
          column3 {partition or name + "p"}, column4 {name} FROM (VALUES {str(side)[1:-1]});"""
        inputs.append(f"{name}s {'PARTITIONED p' if partition else ''}")
    sql += f"CREATE VIRTUAL TABLE j USING {join}({', '.join(inputs)}); SELECT ts, dur, x, y FROM j"
    assert sorted(sonde.query(trace, sql), key=str) == sorted(expected, key=str) != []


def join_rows(few, many, inputs="a, b"):
    """The times count from the trace's start. `few` is read first."""
    tables = (
        f"""CREATE PERFETTO TABLE {name} AS SELECT trace_start() + column1 ts, column2 dur,
          column3 {column} FROM (VALUES {str(rows)[1:-1]});"""
        for name, rows, column in zip("ab", (few, many), "pp" if "PARTITIONED" in inputs else "xy")
    )
    return "".join(tables) + f"CREATE VIRTUAL TABLE j USING span_join({inputs});"


@pytest.mark.parametrize("partitions", [["x", "y"], [1, "x"], [1, 2.5]])
def test_a_partition_that_is_no_integer_is_an_error_where_it_could_not_match(
    sonde, trace, partitions
):
    many = [(0, 5, p) for p in partitions]
    sql = join_rows([(0, 5, 1)], many, "a PARTITIONED p, b PARTITIONED p") + "SELECT * FROM j"
    assert "must hold integers" in sonde.error("query", trace, sql)


def test_a_distant_overlap_counts_for_an_instant_however_brief_the_other_input(sonde, trace):
    many = [(0, 5, 1), (5, 5, 2), (100, 50, 3), (110, 5, 4)]
    sql = join_rows([(5, 0, 0), (20, 1, 0)], many, "b, a") + "SELECT dur, y FROM j"
    assert sonde.query(trace, sql) == [(0, 2)]
    many = [(5, 0, 1), (100, 50, 2), (110, 5, 3)]
    sql = join_rows([(0, 5, 1), (5, 5, 2)], many) + "SELECT x, y FROM j"
    assert sonde.query(trace, sql) == [(2, 1)]


def test_a_distant_real_makes_a_span_joins_column_real(sonde, trace):
    sql = join_rows([(0, 5, 0)], [(0, 5, 3), (200, 5, 3)], "a, mixed").replace(
        "CREATE VIRTUAL",
        "CREATE VIEW mixed AS SELECT ts, dur, iif(ts > trace_start(), 2.5, y) y FROM b;"
        "CREATE VIRTUAL",
    )
    assert sonde.query(trace, sql + "SELECT y / 2 FROM j") == [(1.5,)]


def test_an_error_at_the_bottom_of_many_span_joins_comes_at_once(sonde, trace):
    sql = "CREATE VIEW j0 AS SELECT 1 ts, 1 dur, 'x' p;"
    for i in range(40):
        inputs = f"j{i} PARTITIONED p, j{max(i - 1, 0)} PARTITIONED p"
        sql += f"CREATE VIRTUAL TABLE j{i + 1} USING span_join({inputs});"
    assert "j1: a partition column must" in sonde.error("query", trace, sql + "SELECT * FROM j40")


def test_a_span_join_follows_changes_to_its_inputs(sonde, trace):
    sql = f"""{SPANS} CREATE VIRTUAL TABLE j USING span_join(a PARTITIONED p, b PARTITIONED p);
      SELECT count(*) FROM j; DELETE FROM a WHERE x = 'a'; SELECT x FROM j WHERE y = 'A'"""
    assert sonde.query(trace, sql) == [("b",)]


def test_tables_show_in_sqlite_master(sonde, trace):
    names = {name for (name,) in sonde.query(trace, "SELECT name FROM sqlite_master")}
    assert {"slice", "sched", "thread_track", "args", "trace_bounds", "perf_sample"} <= names
    columns = sonde.query(trace, "SELECT name FROM pragma_table_info('flow')")
    assert ("slice_out",) in columns


@pytest.mark.parametrize("include", ["", "slices.with_context", "slices.*", "*"])
def test_a_modules_table_works_with_or_without_its_include(sonde, trace, include):
    head = f"INCLUDE PERFETTO MODULE {include};" if include else ""
    sql = head + "SELECT thread_name FROM thread_slice WHERE name = 'decode'"
    assert sonde.query(trace, sql) == [("worker",)]


def test_every_built_in_table_can_be_read(sonde, trace):
    listed = "SELECT name FROM sonde_reference WHERE kind IN ('table', 'view') AND role IS NULL"
    names = [name for (name,) in sonde.query(trace, listed)]
    assert len(names) == len(set(names)) > 50
    sonde.run("query", trace, stdin="".join(f"SELECT * FROM {name};" for name in names))


def test_a_users_package(sonde, trace):
    sonde.write("team/base.sql", "\ufeffCREATE PERFETTO MACRO n() RETURNS Expr AS 7; -- seven\r\n")
    sonde.write(
        "team/deep/more.sql",
        "INCLUDE PERFETTO MODULE team.base; CREATE TABLE t(n); INSERT INTO t VALUES (n!());",
    )
    sonde.write("team/broken.sql", "SELECT 1;\nCREATE PERFETTO TABLE x(")
    include = "INCLUDE PERFETTO MODULE team.deep.*;"
    for sql in (include * 2 + "SELECT * FROM t", "SELECT * FROM t"):
        assert sonde.query(trace, sql, "--add-sql-package", "team/") == [(7,)]
    renamed = "INCLUDE PERFETTO MODULE our.x.base; SELECT n!()"
    assert sonde.query(trace, renamed, "--add-sql-package", "team@our.x") == [(7,)]
    error = sonde.error(
        "query", trace, "INCLUDE PERFETTO MODULE team.broken", "--add-sql-package=team"
    )
    assert "broken.sql, line 2" in error


def test_modules_that_include_each_other(sonde, trace):
    sonde.write("p/a.sql", "INCLUDE PERFETTO MODULE p.b")
    sonde.write("p/b.sql", "INCLUDE PERFETTO MODULE p.a")
    error = sonde.error("query", trace, "INCLUDE PERFETTO MODULE p.a", "--add-sql-package", "p")
    assert "p.a depends on itself" in error


def test_an_error_points_at_its_place(sonde, trace):
    error = sonde.error("query", trace, "SELECT 1;\r\nSELECT 'é',\ts.nme FROM slice s")
    assert error.splitlines() == [
        "sonde: no such column: s.nme",
        "  at line 2, column 13:",
        "    SELECT 'é', s.nme FROM slice s",
        "                ^",
        "Did you mean name?",
    ]


MACRO = "CREATE PERFETTO MACRO m(x Expr) RETURNS Expr AS "
FUNCTION = "CREATE PERFETTO FUNCTION f(n LONG) RETURNS LONG AS "


@pytest.mark.parametrize(
    "sql, message",
    [
        ("SELECT * FROM thread_trak", "Did you mean thread_track?"),
        ("SELECT extract_args(1, 'a')", "Did you mean extract_arg?"),
        ("SELECT cast_it!(1)", "Did you mean cast_int?"),
        ("INCLUDE PERFETTO MODULE slices.with_contxt", "Did you mean slices.with_context?"),
        ("INCLUDE PERFETTO MODULE chrome.tasks", "Perfetto has the module chrome.tasks, but Sonde"),
        ("SELECT * FROM chrome_tasks", "has the table chrome_tasks, in chrome.tasks, but Sonde"),
        ("SELECT RUN_METRIC('a.sql')", "Perfetto has the function RUN_METRIC, but Sonde"),
        ("SELECT * FROM slice WHERE name = ‘a’", "typographic quotes"),
        ("SELECT * FORM slice", 'near "FORM": syntax error'),
        ("SELECT 'open", "unrecognized token"),
        ("CREATE PERFETTO TABLE t(a LNG) AS SELECT 1 a", "Did you mean LONG?"),
        ("CREATE PERFETTO TABLE t(a LONG) AS SELECT 1 b", "declares the column a"),
        ("CREATE PERFETTO TABLE t(a LONG) AS SELECT 'x' a", "declared LONG, but holds text"),
        ("CREATE PERFETTO VIEW v AS SELECT 1;" * 2, "Use CREATE OR REPLACE"),
        ("CREATE PERFETTO INDEX i ON slice(nothing)", "slice has no column nothing"),
        ("DELETE FROM slice", "may not be modified"),
        (FUNCTION + "SELECT $m", "f has no parameter $m"),
        (FUNCTION + "VALUES (1), (2); SELECT f(1)", "more than one row"),
        (FUNCTION + "SELECT $n; SELECT f('a')", "declared LONG, but was given text"),
        (FUNCTION + "SELECT f($n); SELECT f(1)", "nest more than 200 deep"),
        (MACRO + "$x; SELECT m!(1, 2)", "takes 1 argument, not 2"),
        (MACRO + "m!($x); SELECT m!(1)", "does m call itself?"),
        (MACRO + "$x + $x + $x; SELECT " + "m!(" * 20 + "1" + ")" * 20, "more than 2000000 tokens"),
        (SPANS + "CREATE VIRTUAL TABLE j USING span_join(a, b)", "both inputs have a column p"),
        (SPANS + "CREATE VIRTUAL TABLE j USING span_join(a)", "takes two inputs"),
        (
            SPANS
            + "CREATE VIRTUAL TABLE j USING span_join(a PARTITIONED x, whole); SELECT * FROM j",
            "must hold integers",
        ),
        ("SELECT * FROM ancestor_slice", "needs its arguments"),
        ("SELECT * FROM cpu_cycles_in_interval(1)", "lacks its argument dur"),
        ("SELECT * FROM descendant_slice(999)", "no row with id 999"),
        ("SELECT regexp('(', 'a')", "regular expression is wrong"),
        ("SELECT percentile(1, 101)", "from 0 to 100"),
    ],
)
def test_errors(sonde, trace, sql, message):
    assert message in sonde.error("query", trace, sql)


@pytest.mark.parametrize("planner", ["off", "always"])
@pytest.mark.parametrize(
    "sql",
    [
        "FROM (SELECT ts, dur FROM slice) LEFT JOIN sched USING (ts, dur) WHERE {} > 0",
        "FROM (SELECT ts, dur FROM slice) NATURAL LEFT JOIN sched WHERE {} > 0",
        'FROM slice a WHERE EXISTS (SELECT 1 FROM (SELECT 1 ts, 2 dur) "a" WHERE {a} > 9)',
        """FROM (WITH late AS (SELECT 1 FROM (SELECT 1 ts, 2 dur) a WHERE {a} > 9)
           SELECT * FROM (SELECT * FROM slice a WHERE EXISTS (SELECT * FROM late)))""",
    ],
)
def test_the_end_of_a_span_is_never_another_tables(sonde, trace, sql, planner):
    def count(first, second):
        text = sql.format(f"{first} + {second}", a=f"a.{first} + a.{second}")
        return sonde.run("query", trace, f"SELECT count(*) {text}", env={"SONDE_PLANNER": planner})

    assert count("ts", "dur").stdout == count("dur", "ts").stdout


def test_the_end_of_a_span_may_be_ambiguous(sonde, trace):
    sql = "SELECT count(*) FROM (SELECT ts, dur FROM slice), sched WHERE ts + dur > 0"
    assert "ambiguous column name: ts" in sonde.error("query", trace, sql)


def test_a_join_on_overlapping_time_searches_by_the_end(sonde, trace):
    sql = """EXPLAIN QUERY PLAN SELECT count(*) FROM slice a
             JOIN thread_state b ON b.ts + b.dur > a.ts AND b.ts < a.ts + a.dur"""
    assert "__ts_plus_dur" in sonde.run("query", trace, sql, env={"SONDE_PLANNER": "off"}).stdout
