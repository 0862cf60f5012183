"""A trace, and a profile and a log of the same moment. As a program, it writes them in a folder."""

import calendar
import pathlib
import sys

from support.perf_builder import PerfData
from support.protobuf import message

LOG = "03-01 10:30:00.500 10 11 W Shop: slow\n"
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


if __name__ == "__main__":
    folder = pathlib.Path(sys.argv[1])
    (folder / "moment.pftrace").write_bytes(trace())
    (folder / "moment.data").write_bytes(profile(60.25, clockid="monotonic"))
    (folder / "later.data").write_bytes(profile(70, clockid="monotonic"))
    (folder / "moment.log").write_text(LOG)
