"""Whatever Sonde does to answer sooner, the answer is the one SQLite gives on a plain table."""

import random

import pytest

ROWS = 9000
# Arithmetic on the row number, so that both kinds of table get the same rows.
COLUMNS = """
  i AS id,
  1000 + i * 10 - i % 3 * 10 * (i % 3 = 1) AS ts,
  CASE WHEN i % 97 = 0 THEN -1 WHEN i % 501 = 0 THEN 9000 ELSE i * 7919 % 40 END AS dur,
  nullif(i * 31 % 23, 5) AS utid,
  iif(i % 11 = 0, NULL, i * 104729 % 70001 - 30000) AS wide,
  iif(i % 13 = 0, NULL, (i * 17 % 41 - 20) / 4.0) AS value,
  CASE i * 13 % 9 WHEN 0 THEN NULL WHEN 1 THEN '' WHEN 2 THEN '7' WHEN 3 THEN 'Draw'
    WHEN 4 THEN 'é' || (i % 2) ELSE 'draw ' || (i % 17) END AS name,
  iif(i % 2, '007', '7') AS numeral"""
TYPES = "id INT, ts INT, dur INT, utid INT, wide INT, value REAL, name TEXT, numeral TEXT"
ROW_SOURCE = f"""WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})
  SELECT {COLUMNS} FROM n"""
FEW = "SELECT * FROM a WHERE id % 211 = 0"
SONDE_TABLES = f"CREATE PERFETTO TABLE a AS {ROW_SOURCE}; CREATE PERFETTO TABLE b AS {FEW};"
PLAIN_TABLES = f"""CREATE TABLE a({TYPES}); INSERT INTO a {ROW_SOURCE};
  CREATE TABLE b({TYPES}); INSERT INTO b {FEW};"""

NUMBERS = ["ts", "dur", "utid", "wide", "value"]
TEXTS = ["name", "numeral"]
VALUES = (
    "0 1 -1 7 7.0 2.5 -2.25 -0.0 20000 45001 '7' '2.5' 'Draw' 'draw' '' 'é1' x'37' NULL 1e30 -1e30 "
    "9223372036854775807 -9223372036854775808 (3+4) '+7' '007' '.5e1' '7.' '7e' '-' '0x7' "
    "'1e999' '99999999999999999999'"
).split() + ["' 7 '"]
COMPARISONS = ["=", "!=", "<", "<=", ">", ">=", "IS", "IS NOT"]


def condition(draw, alias=""):
    column = alias + draw.choice(NUMBERS + TEXTS)
    one, two, three = (draw.choice(VALUES) for _ in range(3))
    return draw.choice(
        [
            f"{column} {draw.choice(COMPARISONS)} {one}",
            f"{column} {draw.choice(COMPARISONS)} {one}",
            f"{one} {draw.choice(COMPARISONS)} {column}",
            f"{column} BETWEEN {one} AND {two}",
            f"{column} IN ({one}, {two}, {three})",
            f"{column} IS {draw.choice(['NULL', 'NOT NULL'])}",
            f"{column} GLOB '{draw.choice(['draw*', '*1', '?raw', '[dD]*', 'é*', '*'])}'",
            f"{column} LIKE '{draw.choice(['draw%', '%1', '_'])}'",
            f"{alias}name {draw.choice(COMPARISONS)} 'draw' COLLATE NOCASE",
            f"{alias}name != '7  ' COLLATE RTRIM",
            f"({column}, {alias}utid) {draw.choice(COMPARISONS)} ({one}, 3)",
            f"{column} > {one} IS NULL",
            f"{alias}ts + {alias}dur > {draw.choice(['50000', '89000.5', one])}",
            f"({column} = {one} OR {alias}utid = 3)",
        ]
    )


def conditions(draw, alias=""):
    return " AND ".join(condition(draw, alias) for _ in range(draw.randint(1, 2)))


def filter_query(draw):
    return f"SELECT count(*), sum(id * id % 1009) FROM a WHERE {conditions(draw)}"


def order_query(draw):
    keys = draw.sample(NUMBERS + TEXTS, draw.randint(1, 2))
    order = ", ".join(key + draw.choice(["", " DESC"]) for key in keys)
    limit = draw.choice(["7", "5 OFFSET 1100", "3 OFFSET 4000"])
    where = draw.choice(["1", condition(draw)])
    return f"SELECT {', '.join(keys)} FROM a WHERE {where} ORDER BY {order} LIMIT {limit}"


def join_query(draw):
    links = [
        "a.utid = b.utid",
        "a.name = b.name",
        "a.value = b.value",
        "a.value = b.utid",
        "a.utid IS b.utid",
        "a.name = b.utid",
        "a.numeral = b.utid",
        "a.wide <= b.wide",
        "a.value > b.value",
        "a.utid IN (b.utid, b.dur)",
        "a.ts BETWEEN b.ts AND b.ts + 500",
        "a.ts < b.ts + b.dur AND a.ts + a.dur > b.ts",
        condition(draw, "a."),
    ]
    link = " AND ".join(draw.sample(links, draw.randint(1, 3)))
    if draw.random() < 0.3:
        key = draw.choice(NUMBERS + ["name"])
        order = draw.choice(["", "DESC"])
        return f"SELECT (SELECT {key} FROM a WHERE {link} ORDER BY {key} {order} LIMIT 1) FROM b"
    join = draw.choice(["JOIN", "CROSS JOIN", "LEFT JOIN"])
    return f"SELECT count(*), sum(a.id * b.id % 1009) FROM b {join} a ON {link}"


def group_query(draw):
    def aggregate():
        number = "a." + draw.choice(NUMBERS)
        function = draw.choice(["count", "sum", "total", "avg", "min", "max"])
        others = ["count(*)", "count(a.name)", "max(a.name)", "count(DISTINCT a.utid)", "count(1)"]
        return draw.choice([f"{function}({number})"] * 5 + others + [f"sum({number} > 0)"])

    results = f"{aggregate()}, {aggregate()} + 1 AS ts, {aggregate()} dur"
    joins = ["", "", "JOIN b USING (utid)", "LEFT JOIN b ON b.name = a.name AND b.id < 900"]
    source = f"FROM a {draw.choice(joins)} WHERE {draw.choice(['1', conditions(draw, 'a.')])}"
    keys = ", ".join(draw.sample(["a.utid", "a.name", "a.value", "a.dur / 10"], draw.randint(0, 2)))
    if not keys:
        return f"SELECT {results} {source}"
    having = draw.choice(["", "HAVING count(*) > 3"])
    return f"SELECT {keys}, {results} {source} GROUP BY {keys} {having} ORDER BY dur DESC, {keys}"


def answers(sonde, tables, queries):
    recording = sonde.write("one.folded", "main 1\n")
    script = tables + "".join(f"{query}; SELECT 'end' AS marker;" for query in queries)
    output = sonde.run("query", recording, "--format", "csv", stdin=script).stdout
    return output.split("marker\r\nend\r\n")[:-1]


@pytest.mark.parametrize(
    "make, count", [(filter_query, 500), (order_query, 150), (join_query, 120), (group_query, 150)]
)
def test_answers_match_plain_sqlite(sonde, make, count):
    draw = random.Random(make.__name__)
    queries = [make(draw) for _ in range(count)]
    ours = answers(sonde, SONDE_TABLES, queries)
    theirs = answers(sonde, PLAIN_TABLES, queries)
    assert len(ours) == count
    assert [query for query, a, b in zip(queries, ours, theirs) if a != b] == []


def large_table(name, rows):
    return f"""CREATE PERFETTO TABLE {name} AS
      WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {rows} - 1)
      SELECT i * 7 % {rows} * 10 AS ts, iif(i = 0, {rows} * 10, 10) AS dur, i % 2 AS utid,
        'n' || i AS name FROM n;"""


@pytest.mark.parametrize(
    "link, expected",
    [
        ("y.name = x.name", 200_000),
        ("y.utid = x.utid AND y.ts = x.ts", 200_000),
        ("y.ts > x.ts AND y.ts <= x.ts + 20", 399_997),
        # Each span meets itself, and the one long span meets all the others.
        ("y.ts < x.ts + x.dur AND y.ts + y.dur > x.ts", 599_998),
    ],
)
def test_large_joins_are_not_quadratic(sonde, link, expected):
    """Trying every pair would take many minutes, and so fail on the timeout."""
    sql = large_table("t", 200_000) + f"SELECT count(*) FROM t x JOIN t y ON {link}"
    assert sonde.query(sonde.write("one.folded", "main 1\n"), sql) == [(expected,)]


def test_a_subquery_stops_at_its_first_match_even_with_an_index(sonde):
    """Finding all matches for each outer row would fail on the timeout."""
    sql = large_table("t", 200_000) + (
        "SELECT count(*) FROM t x "
        "WHERE EXISTS (SELECT 1 FROM t y WHERE y.ts > 9 AND y.dur + x.dur > 0)"
    )
    assert sonde.query(sonde.write("one.folded", "main 1\n"), sql) == [(200_000,)]


def test_a_sum_that_overflows_fails_as_in_sqlite(sonde):
    sql = large_table("t", 5000) + (
        "CREATE PERFETTO TABLE u AS SELECT 4000000000000000000 AS n FROM t; SELECT sum(n) FROM u"
    )
    assert "integer overflow" in sonde.error("query", sonde.write("one.folded", "main 1\n"), sql)


@pytest.mark.parametrize(
    "sql",
    [
        "WITH t AS (SELECT 1 AS utid) SELECT count(*) FROM t",
        "CREATE TEMP TABLE t AS SELECT 1 AS utid; SELECT count(*) FROM t",
    ],
)
def test_a_name_that_hides_a_table_is_not_taken_for_it(sonde, sql):
    recording = sonde.write("one.folded", "main 1\n")
    assert sonde.query(recording, large_table("t", 5000) + sql) == [(1,)]


def test_an_inner_sum_does_not_borrow_an_outer_tables_columns(sonde):
    sql = large_table("t", 10) + (
        "SELECT (SELECT count(*) FROM (SELECT 1 AS ts, 1 AS dur) x WHERE x.ts + x.dur > 5) "
        "FROM t x WHERE x.ts = 70"
    )
    assert sonde.query(sonde.write("one.folded", "main 1\n"), sql) == [(0,)]


def test_conditions_on_row_numbers_match_plain_sqlite(sonde):
    recording = sonde.write("many.folded", "".join(f"main;f{i};g{i} 1\n" for i in range(2500)))
    tests = [f"id {operator} {value}" for operator in COMPARISONS for value in VALUES]
    tests += [
        "id IN (4, 4000, -1, 99999, '7', 2.5, NULL)",
        "id IN (1, 2, 4097) AND id > 1 AND depth = 1",
        "id BETWEEN 2040 AND 2050 AND parent_id > 0",
        "id = 2 AND depth = 0",
    ]
    parts = [
        f"SELECT (SELECT total(id) FROM t WHERE {test}), "
        f"(SELECT id FROM t WHERE {test} ORDER BY id DESC LIMIT 1)"
        for test in tests
    ]
    sql = " t AS SELECT * FROM stack_profile_callsite;" + " UNION ALL ".join(parts)
    assert sonde.query(recording, "CREATE VIEW" + sql) == sonde.query(
        recording, "CREATE TABLE" + sql
    )


def test_a_table_can_be_replaced_by_its_own_totals(sonde):
    sql = large_table("t", 5000) + (
        "CREATE OR REPLACE PERFETTO TABLE t AS SELECT utid, count(*) FROM t WHERE dur = 10 "
        "GROUP BY utid; SELECT * FROM t"
    )
    assert sonde.query(sonde.write("one.folded", "main 1\n"), sql) == [(0, 2499), (1, 2500)]


@pytest.mark.parametrize(
    "where", ["wide > 100", "wide > 9 * 9", "utid IN (9, 2, 4)", "utid = 3 AND value < 0"]
)
def test_a_repeated_query_gives_the_same_rows_once_it_has_an_index(sonde, where):
    queries = [f"SELECT id FROM a WHERE {where} LIMIT 5 OFFSET 100"]
    queries = [f"SELECT total(id * 2) FROM a WHERE {where}"] * 12 + queries
    assert answers(sonde, SONDE_TABLES, queries) == answers(sonde, PLAIN_TABLES, queries)


@pytest.mark.parametrize(
    "test", ["x.name != 'n1'", "name GLOB 'n1*'", "x.utid IS NOT 1", "(x.name LIKE 'n1' AND 1)"]
)
@pytest.mark.parametrize("form", ["{}", "CREATE VIEW v AS {}; SELECT * FROM v"])
def test_a_left_join_keeps_the_rows_that_fail_its_condition(sonde, test, form):
    sql = f"SELECT count(*) FROM t x LEFT JOIN (SELECT 0 AS n) y ON y.n = x.utid AND {test}"
    sql = large_table("t", 20) + form.format(sql)
    assert sonde.query(sonde.write("one.folded", "main 1\n"), sql) == [(20,)]
