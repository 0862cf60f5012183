"""Makes random queries, and runs them with the planner on and off.

A long campaign, on the generated tables or on a recording's own:

    python3 tests/e2e/sql/random_queries.py build/sonde FIRST_SEED SEEDS [RECORDING]
"""

import collections
import math
import os
import random
import subprocess
import sys
import tempfile

# Each table's columns: i for integers, k for those that tables are joined on, r reals, t text.
GENERATED = {
    "a": dict(i="id ts dur wide huge", k="utid parent", r="value", t="name numeral"),
    "b": dict(i="ts dur wide mixed", k="id utid", r="value", t="name"),
    "c": dict(i="tid", k="utid", r="share", t="name"),
    "v": dict(i="ts dur tid", k="utid", r="ms", t="name thread"),
    "plain": dict(i="ts", k="utid", r="value", t="name"),
    "longer(50)": dict(i="dur", k="utid", t="name"),
    "meeting": dict(i="ts dur id_0", k="utid id_1"),
}
TABLES = """
CREATE PERFETTO TABLE a AS
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 4400)
SELECT i AS id, 1000 + i * 10 - i % 3 * 10 * (i % 3 = 1) AS ts,
  CASE WHEN i % 97 = 0 THEN -1 WHEN i % 501 = 0 THEN 9000 ELSE i * 7919 % 40 END AS dur,
  nullif(i * 31 % 23, 5) AS utid, iif(i % 4 = 0, NULL, i - i % 4) AS parent,
  iif(i % 11 = 0, NULL, i * 104729 % 70001 - 30000) AS wide,
  (i * 7 % 13 - 3) * 90000000000001 AS huge,
  iif(i % 13 = 0, NULL, (i * 17 % 41 - 20) / 10.0) AS value,
  CASE i * 13 % 9 WHEN 0 THEN NULL WHEN 1 THEN '' WHEN 2 THEN '7' WHEN 3 THEN 'Draw'
    WHEN 4 THEN 'é' || (i % 2) WHEN 5 THEN 'main' ELSE 'draw ' || (i % 17) END AS name,
  iif(i % 2, '007', '7') AS numeral
FROM n;
CREATE PERFETTO TABLE b AS SELECT id, ts, dur * 9 AS dur, utid, wide, value, name,
  CASE id % 7 WHEN 0 THEN name WHEN 1 THEN 0.5 ELSE dur END AS mixed FROM a WHERE id % 131 = 0;
CREATE PERFETTO TABLE c AS SELECT utid, 100 + utid % 7 AS tid, count(*) / 64.0 AS share,
  nullif('draw ' || (utid % 5), 'draw 2') AS name FROM a WHERE utid < 20 GROUP BY utid;
CREATE PERFETTO VIEW v AS SELECT a.ts, a.dur, c.tid, utid, a.dur / 1e3 AS ms, a.name,
  c.name AS thread FROM a LEFT JOIN c USING (utid) WHERE a.dur > 3;
CREATE TABLE plain(ts INT, utid INT, value REAL, name TEXT);
INSERT INTO plain SELECT ts, utid, value, name FROM b;
CREATE PERFETTO FUNCTION half(x DOUBLE, n LONG) RETURNS DOUBLE AS SELECT iif($n > 3, $x / 2, $n);
CREATE PERFETTO FUNCTION longer(n LONG) RETURNS TABLE(utid LONG, dur LONG, name STRING) AS
  SELECT name, dur, utid FROM b WHERE dur > $n ORDER BY wide;
CREATE PERFETTO VIEW meeting AS SELECT * FROM _interval_intersect!(
  ((SELECT * FROM a WHERE dur >= 0), (SELECT * FROM b WHERE dur >= 0)), (utid));
"""
RECORDED = {
    "slice": dict(i="ts dur depth arg_set_id", k="id track_id parent_id", t="name category"),
    "sched": dict(i="ts dur priority ts_end", k="utid cpu", t="end_state"),
    "counter": dict(i="ts", k="track_id", r="value"),
    "thread_state": dict(i="ts dur io_wait", k="utid waker_utid", t="state blocked_function"),
    "thread_slice": dict(i="ts dur tid arg_set_id", k="utid upid", t="name thread_name"),
    "args": dict(i="int_value", k="arg_set_id", t="key display_value value_type"),
    "thread": dict(i="tid is_main_thread machine_id", k="utid", t="name"),
    "process": dict(i="pid uid", k="upid", t="name"),
    "thread_track": dict(i="utid", k="id", t="name type"),
}
# Those that any other may be joined to, without making too many pairs.
SMALL = {"b", "c", "plain", "longer(50)", "thread", "process", "thread_track"}

LITERALS = {
    "i": "0 1 2 3 7 -1 10 100 1000 20000 1000000 0x10 NULL".split(),
    "r": "0.5 -0.0 2.5 -2.25 1e3 7.0 1e6 .1 1e-3".split(),
    "t": "'draw' 'Draw' '' '7' 'é1' 'main' 'Running' 'R' 'binder' NULL".split(),
}
ODD = "9223372036854775807 -9223372036854775808 1e308 x'37' '7' 7 TRUE \"text\"".split()
PATTERNS = ["LIKE 'draw%'", "LIKE '%A_'", "GLOB '*[1n]'", "GLOB 'D*'", "NOT LIKE '%in%'"]
COMPARISONS = ["=", "!=", "<", "<=", ">", ">=", "IS", "IS NOT"]
FRAME_BOUNDS = [
    *(f"{distance} PRECEDING" for distance in ("UNBOUNDED", 20, 3, 1)),
    "CURRENT ROW",
    *(f"{distance} FOLLOWING" for distance in (2, 10, "UNBOUNDED")),
]
ARG_KEYS = ["destination process", "flags", "code", "cookie", "no such key"]

Column = collections.namedtuple("Column", "sql kind")
Query = collections.namedtuple("Query", "sql is_exact")


class Maker:
    """SQL leaves the order of a join's rows open. So a query is either exact, with no join, or has
    nothing that depends on that order but the last digits of reals."""

    def __init__(self, seed, tables):
        self.draw = random.Random(seed)
        self.tables = tables
        self.pick = self.draw.choice

    def chance(self, share):
        return self.draw.random() < share

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def column(self, scope, kinds):
        fitting = [column.sql for column in scope if column.kind in kinds]
        return self.pick(fitting or LITERALS[kinds[0].replace("k", "i")])

    def value(self, scope, kind, depth=2):
        if self.chance(0.004):
            return self.pick(ODD)
        if self.chance(0.01):
            kind = self.pick("irt")
        if depth == 0 or self.chance(0.45):
            is_literal = depth < 2 and self.chance(0.3)
            return (
                self.pick(LITERALS[kind])
                if is_literal
                else self.column(scope, kind + "k" * (kind == "i"))
            )

        def like(other=kind):
            return self.value(scope, other, depth - 1)

        def test():
            return self.condition(scope, depth - 1)

        own_function = "half" if self.tables is GENERATED else "pow"
        shared = [
            lambda: f"CASE WHEN {test()} THEN {like()} WHEN {test()} THEN {like()} END",
            lambda: f"CASE {like('i')} WHEN 1 THEN {like()} ELSE {like()} END",
            lambda: f"iif({test()}, {like()}, {like()})",
            lambda: f"{self.pick(['coalesce', 'nullif', 'min', 'max'])}({like()}, {like()})",
        ]
        own = {
            "i": [
                lambda: f"{like()} {self.pick('+-*/%&|')} {like()}",
                lambda: f"({like()} {self.pick('+-/')} {like()})",
                lambda: f"{self.pick(['abs', '-', '+', '~'])}({like()})",
                lambda: f"CAST({like(self.pick('rt'))} AS INT)",
                lambda: f"({like()} {self.pick(['<<', '>>'])} {self.pick([3, -2, 70])})",
                lambda: f"length({like('t')})",
                lambda: f"({test()})",
                lambda: self.argument(scope),
            ],
            "r": [
                lambda: f"({like(self.pick('ir'))} {self.pick('+-*/')} {like()})",
                lambda: f"{like('i')} / 1e3",
                lambda: f"{self.pick(['round', 'abs', 'floor', 'sqrt', 'ln'])}({like()})",
                lambda: f"round({like()}, {self.pick([0, 1, 1, 3])})",
                lambda: f"{own_function}(({like()}) + 0, ({like('i')}) + 0)",
                lambda: f"pow({like()}, 2)",
                lambda: f"CAST({like('i')} AS REAL)",
                lambda: f"coalesce({like()}, 0)",
            ],
            "t": [
                lambda: f"{self.pick(['lower', 'upper', 'trim'])}({like()})",
                lambda: f"substr({like()}, 1, 4)",
                lambda: f"({like()} || {like(self.pick('ti'))})",
                lambda: f"str_split({like()}, ' ', 0)",
            ],
        }
        return self.pick(shared + own[kind] * 2)()

    def argument(self, scope):
        sets = [column.sql for column in scope if column.sql.endswith("arg_set_id")]
        return (
            f"extract_arg({sets[0]}, '{self.pick(ARG_KEYS)}')" if sets else self.column(scope, "k")
        )

    def condition(self, scope, depth=2):
        kind = self.pick("iiirt")

        def like():
            return self.value(scope, kind, min(depth, 1))

        def literal():
            return self.pick(LITERALS["r" if kind == "i" and self.chance(0.2) else kind])

        column = self.column(scope, kind + "k" * (kind == "i"))
        maybe_not = self.pick(["", "", "NOT "])
        choices = [
            lambda: f"{like()} {self.pick(COMPARISONS)} {like()}",
            lambda: f"{column} {self.pick(COMPARISONS)} {literal()}",
            lambda: f"{column} {self.pick(['>', '!=', '>='])} {literal()}",
            lambda: f"{like()} {maybe_not}BETWEEN {literal()} AND {like()}",
            lambda: f"{like()} {maybe_not}IN ({literal()}, {literal()}, {literal()})",
            lambda: f"{like()} {self.pick(['IS NULL', 'NOTNULL', 'IS NOT NULL', 'IS NOT TRUE'])}",
            lambda: f"{self.value(scope, 't', min(depth, 1))} {self.pick(PATTERNS)}",
        ]
        if self.chance(0.04):
            other = self.pick(["'7'", "7", "'DRAW' COLLATE NOCASE"])
            return f"{column} {self.pick(COMPARISONS)} {other}"
        if depth > 0:
            choices += [
                lambda: f"{maybe_not}({self.condition(scope, depth - 1)} OR {like()} > 3)",
                lambda: f"{self.condition(scope, depth - 1)} AND {self.condition(scope, 0)}",
            ]
        if depth == 2 and self.chance(0.25):
            return self.subquery_test(scope)
        return self.pick(choices)()

    def table(self, only_small=False):
        names = [name for name in self.tables if name in SMALL or not only_small]
        name = self.draw.choices(names, [0.2 if name == "plain" else 1 for name in names])[0]
        alias = self.name("t")
        kinds = self.tables[name].items()
        return f"{name} {alias}", [
            Column(f"{alias}.{column}", kind) for kind, names in kinds for column in names.split()
        ]

    def link(self, outer, inner, may_range=True):
        link = f"{self.column(inner, 'k')} = {self.column(outer, 'k')}"
        if self.chance(0.15):
            link = f"{self.column(inner, 't')} {self.pick(['=', 'IS'])} {self.column(outer, 't')}"
            return link if self.tables is GENERATED else f"{self.link(outer, inner)} AND {link}"
        if may_range and self.chance(0.35):
            own, other = self.column(inner, "iiir"), self.column(outer, "ir")
            length = self.column(inner, "i")
            link += self.pick(
                [
                    f" AND {own} {self.pick(['<', '<=', '>', '>='])} {other}",
                    f" AND {own} BETWEEN {other} - 99.5 AND {other} + 900",
                    f" AND {own} <= {other} AND {own} + {length} > {other}",
                ]
            )
        return link + (f" AND {self.condition(inner + outer, 0)}" if self.chance(0.2) else "")

    def subquery_test(self, outer):
        table, inner = self.table(only_small=self.tables is not GENERATED or self.chance(0.8))
        number = self.column(inner, "ik")
        rest = f"FROM {table} WHERE {self.condition(inner, 0)}"
        linked = f"FROM {table} WHERE {self.link(outer, inner)}"
        keyed = f"FROM {table} WHERE {self.link(outer, inner, may_range=False)}"
        bounded = f"{number} {self.pick(['<', '>='])} {self.column(outer, 'ik')}"
        compared = f"{self.column(outer, 'ik')} {self.pick(COMPARISONS)}"
        if not self.is_exact and self.chance(0.15):  # SQLite may run it as a join.
            sought, listed = (
                f"{self.column(scope, 'k')}, {self.column(scope, 't')}" for scope in (outer, inner)
            )
            return f"({sought}) IN (SELECT {listed} {rest})"
        return self.pick(
            [
                f"{self.column(outer, 'k')} {self.pick(['', 'NOT'])} IN (SELECT {number} {rest})",
                f"{compared} (SELECT {self.pick(['min', 'max', 'count'])}({number}) {rest})",
                f"{self.pick(['', 'NOT'])} EXISTS (SELECT 1 {linked})",
                f"{compared} (SELECT {self.pick(['max', 'count', 'sum'])}({number}) {linked})",
                f"{compared} (SELECT {self.pick(['min', 'max'])}({number}) {keyed} AND {bounded})",
                f"{compared} (SELECT {self.pick(['min', 'count', 'sum'])}({number}) {keyed})",
                f"{compared} (SELECT {number} {linked} ORDER BY 1 {self.direction()} LIMIT 1)",
                f"{compared} (SELECT {number} {keyed} "
                f"ORDER BY {self.column(inner, 'irt')} {self.direction()} LIMIT 1)",
            ]
        )

    def source(self, depth, only_small=False):
        if depth == 0 or self.chance(0.6):
            return self.table(only_small)
        alias = self.name("s")
        select, kinds = self.select(depth - 1, only_small)
        if self.chance(0.5):
            self.common.append(f"{alias} AS ({select})")
        source = (
            alias
            if self.common and self.common[-1].startswith(alias + " ")
            else f"({select}) {alias}"
        )
        return source, [Column(f"{alias}.c{number}", kind) for number, kind in enumerate(kinds)]

    def sources(self, depth, only_small):
        sql, scope = self.source(depth, only_small)
        for _ in range(0 if self.is_exact or only_small else self.pick([0, 1, 1, 2])):
            source, columns = self.source(depth, only_small=True)
            join = self.pick(["JOIN", "JOIN", "LEFT JOIN", "CROSS JOIN"])
            link = self.link(scope, columns)
            if join == "LEFT JOIN" and " JOIN " not in sql and self.chance(0.3):
                sql, source = source, sql
            sql += f" {join} {source} ON {link}"
            scope = scope + columns
        return sql, scope

    def direction(self):
        return self.pick(["", "", "DESC", "DESC", "NULLS LAST", "DESC NULLS FIRST"])

    def aggregate(self, scope, is_top):
        kind = self.pick("iir" if self.is_exact or is_top else "i")
        number, text = self.value(scope, kind, 1), self.value(scope, "t", 1)
        choices = [
            ("count(*)", "i"),
            (f"count({self.pick(['', 'DISTINCT'])} {self.pick([number, text])})", "i"),
            (f"sum({number})", kind),
            (f"sum({number}) FILTER (WHERE {self.condition(scope, 0)})", kind),
            (f"{self.pick(['min', 'max'])}({number})", kind),
            (f"max({number}) FILTER (WHERE {self.condition(scope, 0)})", kind),
            (f"{self.pick(['min', 'max'])}({text})", "t"),
            (f"percentile({self.column(scope, 'ir')}, {self.pick([0, 50, 99.5])})", "r"),
        ]
        if self.is_exact or is_top:
            choices += [(f"{self.pick(['avg', 'total'])}({number})", "r")] * 2
        if self.is_exact:
            choices += [(f"substr(group_concat({self.pick(['', 'DISTINCT'])} {text}), 1, 99)", "t")]
            choices += [(self.column(scope, "i"), "i")]
        return self.pick(choices)

    def window(self, scope):
        number = self.value(scope, self.pick("ir" if self.is_exact else "i"), 1)
        partition = self.pick(["", f"PARTITION BY {self.column(scope, 'kkt')}"])
        order = f"ORDER BY {self.value(scope, self.pick('iirt'), 0)} {self.direction()}"
        over = f"{partition} {self.pick([order, order, ''])}"
        adds = f"{self.pick(['sum', 'count', 'min', 'max'] + ['avg'] * self.is_exact)}({number})"
        calls = [f"{self.pick(['rank', 'dense_rank', 'percent_rank', 'cume_dist'])}()", adds]
        if self.is_exact:
            calls += ["row_number()", "ntile(7)", f"lead({number})", f"lag({number}, 2, 0)"]
            calls += [adds, adds, f"{self.pick(['first', 'last'])}_value({number})"]
            start, end = sorted(self.draw.choices(range(len(FRAME_BOUNDS)), k=2))
            start, end = FRAME_BOUNDS[min(start, len(FRAME_BOUNDS) - 2)], FRAME_BOUNDS[max(end, 1)]
            units = ["", "ROWS", "ROWS"] + ["RANGE"] * ("ORDER" in over)
            if unit := self.pick(units):
                over += f" {unit} BETWEEN {start} AND {end}"
        return f"{self.pick(calls)} OVER ({over})", "i"

    def select(self, depth, only_small=False, is_top=False):
        source, scope = self.sources(depth, only_small)
        kinds = self.draw.choices("kkirt", k=self.draw.randint(1, 3))
        results = [
            (self.column(scope, "k") if kind == "k" else self.value(scope, kind), kind)
            for kind in kinds
        ]
        if self.chance(0.12):
            results[0] = (self.subquery_test(scope), kinds[0])
        tail = f"WHERE {self.condition(scope)}" if self.chance(0.6) else ""
        shape = self.pick(
            ["group"] * 4 + ["total", "window", "window", "distinct", "rows", "union"]
        )
        if shape == "group":
            tail += " GROUP BY " + ", ".join(str(number + 1) for number in range(len(results)))
            tail += self.pick(["", "", " HAVING count(*) > 2"])
        if shape in ("group", "total"):
            results = results if shape == "group" else [("count(*)", "i")]
            results += [self.aggregate(scope, is_top) for _ in range(self.draw.randint(1, 3))]
            if self.is_exact and self.chance(0.15):
                results += [(f"{name}({self.column(scope, 'ir')})", "i") for name in ("min", "max")]
                results += [(self.column(scope, "i"), "i")]
        if shape == "window":
            results += [
                self.window(scope) for _ in range(1 if self.is_exact else self.pick([1, 2]))
            ]
        listed = ", ".join(f"{sql} AS c{number}" for number, (sql, _) in enumerate(results))
        sql = f"SELECT {'DISTINCT ' * (shape == 'distinct')}{listed} FROM {source} {tail}"
        if shape == "union":
            table, columns = self.table(only_small=True)
            others = ", ".join(self.column(columns, kind) for kind in kinds)
            operator = self.pick(["UNION", "UNION ALL", "UNION ALL", "EXCEPT", "INTERSECT"])
            sql += f" {operator} SELECT {others} FROM {table}"
        return sql + self.ending(results, shape, is_top), [kind for _, kind in results]

    def ending(self, results, shape, is_top):
        numbers = list(range(len(results)))
        if self.is_exact and shape not in ("distinct", "union"):
            numbers = self.draw.sample(numbers, self.draw.randint(0, min(2, len(numbers))))
        elif not is_top and not self.is_exact and self.chance(0.7):
            return ""
        terms = ", ".join(f"c{number} {self.direction()}" for number in numbers)
        limits = ["LIMIT 40", "LIMIT 9 OFFSET 30"] + [""] * (
            4 * (not is_top and shape not in ("distinct", "union"))
        )
        return f"{' ORDER BY ' * bool(terms)}{terms} {self.pick(limits)}"

    def query(self):
        self.names, self.common, self.is_exact = 0, [], self.chance(0.5)
        sql, _ = self.select(2, is_top=True)
        if self.chance(0.1):  # The planner knows no row values, so it gets only what is inside.
            sql = f"SELECT * FROM ({sql}) WHERE (1, 2) < (1, 3) AND (c0 IS NULL OR c0 != '7')"
        return Query(f"{'WITH ' * bool(self.common)}{', '.join(self.common)} {sql}", self.is_exact)


MARKER = "SELECT 'end' AS marker;\n"


def answers(run, preamble, queries, planner):
    """Each query's CSV, or its error. `run` takes a script and more environment, and gives the
    finished process."""
    found = []
    while len(found) < len(queries):
        rest = queries[len(found) :]
        done = run(preamble + "".join(f"{sql};\n{MARKER}" for sql in rest), planner)
        found += done.stdout.split("marker\r\nend\r\n")[:-1]
        if done.returncode != 0:
            found.append("error: " + done.stderr.splitlines()[0])
    return [answer.strip() for answer in found]


def is_close(ours, theirs):
    try:
        are_reals = all("." in text or "e" in text for text in (ours, theirs))
        return are_reals and math.isclose(float(ours), float(theirs), rel_tol=1e-9, abs_tol=1e-6)
    except ValueError:
        return False


def agree(query, ours, theirs):
    if ours == theirs or query.is_exact:
        return ours == theirs
    fields = [text.replace("\r\n", ",").split(",") for text in (ours, theirs)]
    return len(fields[0]) == len(fields[1]) and all(
        a == b or is_close(a, b) for a, b in zip(*fields)
    )


def compare(run, seed, count, tables):
    """The queries whose answers differ, each with both, and how many the planner ran whole."""
    maker = Maker(seed, tables)
    queries = [maker.query() for _ in range(count)]
    texts = [query.sql for query in queries]
    preamble = TABLES if tables is GENERATED else ""
    theirs = answers(run, preamble, texts, {"SONDE_PLANNER": "off"})
    always = {"SONDE_PLANNER": "always", "SONDE_THREADS": str(1 + seed % 4)}
    ours = answers(run, preamble, texts, always)
    plans = answers(run, preamble, [f"EXPLAIN QUERY PLAN {sql}" for sql in texts], always)
    differing = [each for each in zip(queries, ours, theirs, strict=True) if not agree(*each)]
    return differing, sum("COLUMNAR" in plan and "SQLITE" not in plan for plan in plans)


def campaign(program, first_seed, seeds, recording=None, count=200):
    with tempfile.NamedTemporaryFile("w", suffix=".folded") as empty:
        print("main 1", file=empty, flush=True)

        def run(script, env):
            command = [program, "query", recording or empty.name, "--format", "csv"]
            done = subprocess.run(
                command, input=script.encode(), capture_output=True, env={**os.environ, **env}
            )
            done.stdout, done.stderr = (
                text.decode(errors="replace") for text in (done.stdout, done.stderr)
            )
            assert done.returncode in (0, 1), done.stderr
            return done

        failures = 0
        for seed in range(int(first_seed), int(first_seed) + int(seeds)):
            differing, planned = compare(run, seed, count, RECORDED if recording else GENERATED)
            print(f"seed {seed}: planned {planned} of {count}, {len(differing)} differ", flush=True)
            for query, ours, theirs in differing:
                pairs = zip(ours.splitlines() + [None], theirs.splitlines() + [None])
                print(
                    f"{query.sql};\n  on, off: {next(pair for pair in pairs if pair[0] != pair[1])}"
                )
            failures += len(differing)
    return failures > 0


if __name__ == "__main__":
    sys.exit(campaign(*sys.argv[1:]))
