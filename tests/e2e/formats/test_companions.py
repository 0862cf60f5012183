"""A trace with a profile or a log of the same moment."""

import calendar

import pytest
from support.damage import assert_survives_damage
from support.perf_builder import PerfData
from support.protobuf import message

SECOND = 10**9
DATE = calendar.timegm((2025, 3, 1, 9, 0, 0))
REALTIME, MONOTONIC, BOOTTIME = 1, 3, 6


def trace(zone_minutes=90, snapshots=True):
    """Thread 10 works from second 100 to 101 since boot, of which the device slept for 40."""
    readings = {BOOTTIME: 100 * SECOND, MONOTONIC: 60 * SECOND, REALTIME: DATE * SECOND}
    marks = [(100 * SECOND, "B|10|work\n"), (101 * SECOND, "E|10\n")]
    events = [{1: ts, 2: 10, 3: {2: text}} for ts, text in marks]
    events.insert(0, {1: 100 * SECOND, 2: 0, 4: {2: 0, 5: "app", 6: 10}})
    events.append({1: 101 * SECOND, 2: 10, 4: {2: 10, 4: 1, 6: 0}})
    packets = [{1: {1: 0, 2: events}}]
    if snapshots:
        packets.insert(0, {6: {1: [{1: clock, 2: value} for clock, value in readings.items()]}})
    if zone_minutes is not None:
        packets.append({45: {7: zone_minutes}})
    return message({1: packets})


def profile(*seconds, **meta):
    data = PerfData(simpleperf=True, **meta)
    data.comm(10, "app", time=1)
    data.mmap(10, 0x1000, 0x1000, "/bin/app", time=2)
    data.symbols("/bin/app", {"parse": (0x0, 0x100)})
    for second in seconds:
        data.sample(10, [0x1010], time=int(second * SECOND))
    return data.to_bytes()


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


LOG = "03-01 10:30:00.500 10 11 W Shop: slow\n"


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
