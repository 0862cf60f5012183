"""Perfetto's trace summaries, from the command line. test_trace_processor.py has the server's."""

import re

import pytest
from support.protobuf import message
from support.sql_trace import small_trace

SLICES = 'table { table_name: "thread_slice" }'


def summarize(sonde, spec, *words, status=0):
    paths = sonde.write("trace", small_trace()), sonde.write("spec", spec)
    words = words or ("--metrics-v2", "all")
    done = sonde.run("trace-processor", "summarize", *words, *paths, status=status)
    return done.stderr if status else done.stdout


def rows(text):
    """Each row's dimensions and values."""
    found = re.findall(r"^  row \{\n(.*?)^  \}", text, re.DOTALL | re.MULTILINE)
    cells = (re.findall(r"_value(?:: (.*)| \{)", row) for row in found)
    return [tuple(cell.strip('"').removesuffix(".0") for cell in row) for row in cells]


def metric(query, dimensions='dimensions: "name"'):
    return f'metric_spec {{ id: "m" {dimensions} value: "dur" query {{ {query} }} }}'


@pytest.mark.parametrize(
    "query, expected",
    [
        (
            SLICES
            + """filters { column_name: "name" op: GLOB string_rhs: ["d*", "it's", "text"] }
                 filters { column_name: "dur" op: GREATER_THAN double_rhs: 50.5 }
                 order_by { ordering_specs { column_name: "dur" direction: DESC } }""",
            [("draw", "300"), ("text", "100")],
        ),
        (
            SLICES + 'order_by { ordering_specs { column_name: "ts" } } limit: 1 offset: 1',
            [("draw", "300")],
        ),
        (
            """simple_slices { slice_name_glob: "d*" process_name_glob: "com.*" }
               group_by {
                 column_names: "process_name"
                 aggregates { column_name: "dur" op: PERCENTILE percentile: 50
                              result_column_name: "p" } }
               select_columns { column_name: "process_name" alias: "name" }
               select_columns { column_name_or_expression: "p" alias: "dur" }""",
            [("com.example.app", "175")],
        ),
        (
            """sql { sql: "CREATE PERFETTO TABLE t AS SELECT 2 AS n; "
                          "SELECT name, dur * n AS dur FROM $some, t; -- The end"
                     dependencies { alias: "some" query { inner_query_id: "texts" } } }""",
            [("text", "200")],
        ),
        (
            """interval_intersect {
                 base { inner_query_id: "texts" }
                 interval_intersect { simple_slices { slice_name_glob: "decode" } } }""",
            [("text", "50")],
        ),
        (
            """sql { sql: "SELECT NULL AS name, 1 AS dur UNION ALL SELECT 'x', NULL" }""",
            [("", "1")],
        ),
    ],
)
def test_queries(sonde, query, expected):
    shared = f"""query {{ id: "texts" {SLICES}
                   filters {{ column_name: "name" op: EQUAL string_rhs: "text" }} }}"""
    assert rows(summarize(sonde, shared + metric(query))) == expected


TEMPLATE = """metric_template_spec {
  id_prefix: "work" dimensions_specs { name: "tid" type: INT64 }
  value_column_specs { name: "n" unit: COUNT } value_column_specs { name: "most" }
  interned_dimension_specs {
    key_column_spec { name: "tid" type: INT64 } data_column_specs { name: "name" type: STRING }
    query { table { table_name: "thread" } } }
  query { %s filters { column_name: "tid" op: EQUAL int64_rhs: [101, -1] }
    group_by { column_names: "tid" aggregates { op: COUNT result_column_name: "n" }
      aggregates { column_name: "dur" op: MAX result_column_name: "most" } } } }
query { id: "about" sql { sql: "SELECT 'device' AS key, 'test' AS value" } }"""


def test_a_template_is_one_bundle(sonde):
    text = summarize(sonde, TEMPLATE % SLICES, "--metrics-v2", "all", "--metadata-query", "about")
    assert rows(text) == [("101", "1", "50")]
    assert re.findall(r'^    id: "(.*)"', text, re.MULTILINE) == ["work_n", "work_most"]
    assert re.findall('string_value: "(.*)"', text) == ["worker"]
    assert "unit: COUNT" in text and 'metadata {\n  key: "device"\n  value: "test"\n}' in text
    assert rows(summarize(sonde, TEMPLATE % SLICES, "--metrics-v2", "work_most")) == [("101", "50")]


def test_specs_as_they_are_saved(sonde):
    text = metric('sql { sql: "SELECT 1 AS name, 2 AS dur" }')
    binary = message({1: {1: "m", 2: "name", 3: "dur", 4: {3: {1: "SELECT 1 AS name, 2 AS dur"}}}})
    for spec in (binary, (text + "\r\n").encode("utf-8-sig"), text.encode("utf-16")):
        assert summarize(sonde, spec) == summarize(sonde, text)
    old = "--summary", "--summary-spec", "spec", "--summary-metrics-v2", "m", "trace"
    assert rows(sonde.run("trace-processor", *old).stdout) == [("1", "2")]


def nested(depth):
    query = {2: {1: "slice"}}
    for _ in range(depth):
        query = {5: query}
    return message({1: {1: "m", 4: query}})


@pytest.mark.parametrize(
    "spec, said",
    [
        (metric('tabel { table_name: "slice" }'), "Did you mean table?"),
        (metric("experimental_union {}"), "does not know the field experimental_union"),
        (metric(""), "exactly one source"),
        (metric(SLICES, 'dimensions: "nothing"'), "has no column nothing"),
        (metric(SLICES, 'dimensions_specs { name: "name" type: INT64 }'), "not of its type"),
        (metric(SLICES, 'dimensions: "pid" dimension_uniqueness: UNIQUE'), "the same dimensions"),
        (metric(SLICES + 'filters { column_name: "dur" op: EQUAL }'), "needs a string_rhs"),
        (metric('id: "a" inner_query_id: "b"') + 'query { id: "b" inner_query_id: "b" }', "cycle"),
        (metric(SLICES) * 2, "more than one spec has the id m"),
        ("", "no spec defines a metric"),
        (nested(100), "is no whole TraceSummarySpec"),
    ],
    ids=range(11),
)
def test_faults(sonde, spec, said):
    assert said in summarize(sonde, spec, status=1)
