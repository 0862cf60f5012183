"""The small invented recordings that the stand-in's recorders give."""

from ..perf_builder import CYCLES, Event, PerfData
from ..trace_builder import Trace

APP_PID = 4321
START_NS = 1_000_000_000
MS = 1_000_000


def _packet(fields: dict) -> bytes:
    trace = Trace(kernel=None)
    trace.packet(fields, START_NS + MS)
    return trace.bytes()


def process_packets(app: str) -> bytes:
    trace = Trace(kernel=None)
    trace.clock_snapshot(dict.fromkeys(range(1, 7), START_NS))
    trace.process(APP_PID, app, uid=10057, ts=START_NS)
    return trace.bytes()


def ftrace_packet(app: str, slices: bool) -> bytes:
    """Ten frames: the app runs for 5 ms in every 16."""
    trace = Trace(kernel=None)
    for start in range(START_NS, START_NS + 160 * MS, 16 * MS):
        trace.switch(start, 0, APP_PID, app[-15:])
        if slices:
            trace.slice(start + MS, 3 * MS, APP_PID, "Choreographer#doFrame")
        trace.switch(start + 5 * MS, 0, 0, "swapper/0")
    return trace.bytes()


def native_heap_packet(allocates: bool, overran: bool) -> bytes:
    sample = {1: 1, 2: 8192, 3: 4096, 5: 2, 6: 1} if allocates else None
    profile = {
        1: [{1: 1, 2: "load_texture"}, {1: 2, 2: "libgame.so"}],
        4: {1: 1, 2: 2, 7: 2},
        2: {1: 1, 2: 1, 3: 1, 4: 64},
        3: {1: 1, 2: 1},
        5: {1: APP_PID, 7: overran, 9: START_NS + MS, 2: sample},
        7: 0,
    }
    return _packet({37: profile})


def java_heap_packet() -> bytes:
    cache = {1: 1, 3: "com.example.Cache", 4: 64}
    return _packet({56: {1: APP_PID, 9: cache, 2: {1: 1, 2: 1, 3: 64}, 7: {1: 1, 2: 1}, 6: 0}})


def perf_data(app: str, event: str) -> bytes:
    """Forty samples of libgame.so: main calls draw in thirty and update in ten."""
    base, library = 0x7000_0000, "/data/app/lib/libgame.so"
    symbols = {"main": 0x1000, "draw": 0x1100, "update": 0x1200}
    spec = CYCLES if event == CYCLES.name else Event(event)
    data = PerfData(spec, simpleperf=True, app_package_name=app)
    data.comm(APP_PID, app)
    data.mmap(APP_PID, base, 0x2000, library)
    data.symbols(library, {name: (address, 0x100) for name, address in symbols.items()})
    for index in range(40):
        stack = ("draw" if index % 4 else "update", "main")
        data.sample(APP_PID, [base + symbols[name] + 8 for name in stack])
    return data.to_bytes()
