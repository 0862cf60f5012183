"""A small trace with a little of everything, for the tests of SQL."""

from .trace_builder import Trace

APP, WORKER, SERVER = 100, 101, 200


def small_trace(name="draw"):
    trace = Trace()
    trace.clock_snapshot({6: 1000, 3: 400, 1: 1_700_000_000_000_000_000})
    trace.process(APP, "com.example.app", threads={WORKER: "worker"})
    trace.process(SERVER, "server")
    for ts, tid in ((1000, APP), (1400, WORKER), (1600, SERVER), (2000, 0)):
        trace.switch(ts, 0, tid)
    for ts, khz in ((1000, 300), (1500, 600)):
        trace.cpu_frequency(ts, 0, khz)
    trace.slice(1000, 900, APP, "frame")
    trace.slice(1100, 300, APP, name)
    trace.slice(1150, 100, APP, "text")
    trace.binder_call(1500, 200, APP, SERVER, SERVER, code=7, delay=10)
    trace.slice(1200, 50, WORKER, "decode", pid=APP)
    trace.counter(1000, APP, "queue", 3)
    trace.counter(1800, APP, "queue", 5)
    trace.app_frame(1000, 800, APP, token=9, expected_dur=700)
    trace.sample(1300, APP, ["main", "draw"])
    trace.sample(1350, APP, ["main", "draw"])
    trace.sample(1450, APP, ["main", "wait"])
    return trace.bytes()
