"""The times at which the tracing service says that it started and stopped."""

import pytest
from support.trace_builder import BOOTTIME, MONOTONIC, Trace


@pytest.mark.parametrize("clock, started", [(None, 1050), (BOOTTIME, 1050), (MONOTONIC, 150)])
def test_kernel_events_are_kept_when_the_trace_is_on_another_clock(sonde, clock, started):
    trace = Trace()
    trace.clock_snapshot({BOOTTIME: 1000, MONOTONIC: 100}, primary=MONOTONIC)
    trace.packet({69: {2: True}}, started, clock=clock)
    trace.slice(1010, 5, 10, "before tracing")
    trace.slice(1100, 50, 10, "work")
    path = sonde.write("t.pftrace", trace.bytes())
    query = "SELECT name, ts, extract_metadata('tracing_started_ns') FROM slice"
    assert sonde.query(path, query) == [("work", 200, 150)]
