"""A trace with a profile or a log of the same moment."""

import pytest
from support.damage import assert_survives_damage
from support.one_moment import DATE, LOG, profile, trace


def test_a_profile_names_the_functions_in_a_slice(sonde):
    sonde.write("trace", trace())
    sonde.write("perf.data", profile(59, 60.25, 60.5, 62, clockid="monotonic"))
    sql = "select ts, tid from perf_sample join thread using (utid)"
    expected = [(100_250_000_000, 10), (100_500_000_000, 10)]
    assert sonde.query("trace", sql, "--with", "perf.data") == expected
    explained = sonde.json("explain", "trace", "--with", "perf.data", "--slice", "work")
    assert [function["name"] for function in explained["selection"]["functions"]] == ["parse"]
    assert sonde.query("trace", sql) == []


@pytest.mark.parametrize(
    "time",
    [
        "03-01 10:30:00.500",
        "2025-03-01 10:30:00.500000",
        "03-01 04:00:00.500 -0500",
        "03-01 10:30:00.500 u0_a12",
        f"  {DATE}.500",
        "  60.500",
        "\033[38;5;166m60.500",
    ],
)
def test_each_way_in_which_logcat_writes_a_time(sonde, time):
    sonde.write("log", f"--------- beginning of main\n{time}    10    11 W Shop    : slow: yes\n")
    sql = "select ts, tid, prio, tag, msg from android_logs join thread using (utid)"
    rows = sonde.query(sonde.write("trace", trace()), sql, "--with", "log")
    assert rows == [(100_500_000_000, 11, 5, "Shop", "slow: yes")]


@pytest.mark.parametrize(
    "first, second, cause",
    [
        (trace(), profile(60.5), "does not say which"),
        (trace(), profile(70, clockid="monotonic"), "9.00 s apart"),
        (trace(snapshots=False), profile(60.5, clockid="monotonic"), "no snapshot"),
        (trace(zone_minutes=None), LOG.encode(), "-v epoch"),
        (profile(60.5), trace(), "Name the system trace first"),
    ],
)
def test_what_cannot_be_related_is_refused(sonde, first, second, cause):
    paths = sonde.write("first", first), sonde.write("second", second)
    assert cause in sonde.error("summary", paths[0], "--with", paths[1])


def test_a_damaged_log_is_survived(sonde):
    assert_survives_damage(sonde, (LOG * 3).encode())


@pytest.fixture
def moment(sonde):
    sonde.write("trace", trace())
    sonde.write("other", trace())
    sonde.write("two", profile(59, 60.25, 60.5, clockid="monotonic"))
    sonde.write("three", profile(60.25, 60.5, 60.75, clockid="monotonic"))
    return sonde


@pytest.mark.parametrize(
    "words, expected",
    [
        ("report trace --with two", "parse"),
        ("flame --with two trace --folded --samples", "parse 2\n"),
        ("flame trace --with two other --with three --folded --samples", "parse 5\n"),
        ("export trace --with two --to folded", "parse"),
        ("trace-processor query trace SQL --with two", "2\n"),
        ("query trace other --with three SQL --format csv", "trace,0\r\nother,3\r\n"),
        ("query trace SQL --with two --format csv", "2\r\n"),
    ],
)
def test_each_goes_to_the_trace_named_before_it(moment, words, expected):
    sql = "select count(*) from perf_sample"
    assert (
        expected in moment.run(*(sql if word == "SQL" else word for word in words.split())).stdout
    )


@pytest.mark.parametrize("between", [[], ["--vs"]])
def test_diff_gives_each_side_its_own(moment, between):
    result = moment.json("diff", "trace", "--with", "two", *between, "other", "--with", "three")
    (row,) = [row for row in result["comparison"]["changes"] if row["kind"] == "function_self"]
    assert (row["name"], row["relative"]) == ("parse", 0.5)


def test_a_trend_gets_the_functions(moment):
    moment.run("trend", "add", "--db", "t.db", "--series", "s", "trace", "--with", "two")
    assert "parse" in moment.run("trend", "show", "--db", "t.db", "--format", "json").stdout


@pytest.mark.parametrize(
    "words, cause",
    [
        ("export trace --with two -o both.sonde", "holds one recording"),
        ("query . --with two select(1)", "is a folder"),
        ("ui --with two", "needs a trace"),
    ],
)
def test_it_is_never_ignored(moment, words, cause):
    assert cause in moment.run(*words.split(), status=2).stderr
