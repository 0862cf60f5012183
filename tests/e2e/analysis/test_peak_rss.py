"""Only the kernel's high-water mark is called a peak."""

from support.trace_builder import Trace

KIB = 1024
PID = 100


def polls(sonde, name, *readings):
    """A trace of one process. Each reading is its RSS and its high-water mark, in KiB."""
    trace = Trace()
    for second, (rss, mark) in enumerate(readings, 1):
        trace.packet({9: {1: {1: PID, 3: rss, 9: mark}}}, second * 10**9)
    return sonde.write(name, trace.bytes())


def extremes(sonde, trace):
    (row,) = sonde.json("summary", trace)["memory"]["by_process"]
    return row["peak_rss_bytes"], row["highest_rss_seen_bytes"]


def check(sonde, trace, status):
    sonde.run("trend", "add", "--db", "t.db", "--series", "s", "--commit", trace.name, trace)
    budgets = sonde.write("budgets", "peak RSS <= 50MiB\n")
    done = sonde.run("trend", "check", "--db", "t.db", "--budgets", budgets, status=status)
    return done.stdout + done.stderr


def test_a_peak_between_two_polls_is_the_peak(sonde):
    trace = polls(sonde, "a.pftrace", (2000, 2000), (2100, 100_000))
    assert extremes(sonde, trace) == (100_000 * KIB, 2100 * KIB)
    assert "97.7 MiB" in check(sonde, trace, status=3)


def test_polls_alone_give_no_peak_and_pass_no_budget_on_it(sonde):
    trace = polls(sonde, "a.pftrace", (2000, None), (2100, None))
    assert extremes(sonde, trace) == (None, 2100 * KIB)
    assert "peak RSS" in check(sonde, trace, status=(1, 3))
    compared = sonde.run("diff", trace, trace, "--format", "json").stdout
    assert "highest RSS seen" in compared and "peak RSS" not in compared
