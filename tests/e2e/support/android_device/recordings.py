"""The small invented recordings that the stand-in's recorders give."""

from ..perf_builder import CYCLES, Event, PerfData
from ..trace_builder import BLOCKED, Trace

APP_PID, SERVER_PID = 4321, 900
START_NS = 1_000_000_000
MS = 1_000_000
FRAMES = range(START_NS, START_NS + 160 * MS, 16 * MS)


def _packet(fields: dict) -> bytes:
    trace = Trace(kernel=None)
    trace.packet(fields, START_NS + MS)
    return trace.bytes()


def process_names(app: str) -> bytes:
    trace = Trace(kernel=None)
    trace.clock_snapshot(dict.fromkeys(range(1, 7), START_NS))
    trace.process(APP_PID, app, uid=10057, ts=START_NS)
    trace.process(SERVER_PID, "system_server", uid=1000, ts=START_NS)
    return trace.bytes()


def kernel_events(app: str, events: set[str], categories: set[str], own_markers: bool) -> bytes:
    """Ten frames: the app runs for 5 ms in every 16. Each event and category adds its part."""
    trace = Trace(kernel=None)
    for start in FRAMES:
        if "sched_waking" in events:
            trace.waking(start - 2000, APP_PID, app[-15:], waker=SERVER_PID, cpu=1)
        if "sched_wakeup" in events:
            trace.event(start - 1000, 17, {1: app[-15:], 2: APP_PID, 3: 120, 4: 1}, SERVER_PID, 1)
        if "sched_switch" in events:
            trace.switch(start, 0, APP_PID, app[-15:])
            trace.switch(start + 5 * MS, 0, 0, "swapper/0", BLOCKED)
        if "sched_blocked_reason" in events:
            trace.blocked_reason(start + 6 * MS, APP_PID, "filemap_fault", io_wait=True)
        if "cpu_frequency" in events:
            trace.cpu_frequency(start, 0, 1_800_000)
        if categories & {"gfx", "view"}:
            trace.slice(start + MS, 3 * MS, APP_PID, "Choreographer#doFrame")
    at = START_NS + 4 * MS
    if own_markers and categories:
        trace.slice(at + 10_000, 1000, APP_PID, "own marker")
    if "am" in categories:
        trace.slice(at + 20_000, 1000, APP_PID, "activityResume")
    if "dalvik" in categories:
        trace.slice(at + 30_000, 1000, APP_PID, "VerifyClass com.example.Main")
    if "binder_driver" in categories:
        trace.binder_call(at + 40_000, 9000, APP_PID, SERVER_PID, SERVER_PID)
    if "aidl" in categories:
        trace.slice(at + 42_000, 1000, SERVER_PID, "AIDL::java::IWindowSession::relayout::server")
    return trace.bytes()


def setup(config: bytes | None, refused_events: list[str]) -> bytes:
    """Perfetto copies its config into the trace, and says which events it could not find."""
    return _packet({33: config}) + _packet({34: {1: 1, 6: refused_events}})


def frame_timeline() -> bytes:
    trace = Trace(kernel=None)
    for token, start in enumerate(FRAMES, 1):
        trace.app_frame(start, 5 * MS, APP_PID, token)
    return trace.bytes()


def memory_counters() -> bytes:
    trace = Trace(kernel=None)
    for ts in (FRAMES[0], FRAMES[-1]):
        trace.process_memory(ts, APP_PID, rss_kb=90_000)
        trace.meminfo(ts, total_kb=8_000_000, available_kb=3_000_000)
    return trace.bytes()


def stack_sample() -> bytes:
    trace = Trace(kernel=None)
    trace.sample(START_NS + MS, APP_PID, ["main", "draw"])
    return trace.bytes()


def log_message() -> bytes:
    trace = Trace(kernel=None)
    trace.log(START_NS + MS, APP_PID, "Example", "drawn")
    return trace.bytes()


def native_heap(pid: int, allocates: bool, overran: bool) -> bytes:
    sample = {1: 1, 2: 8192, 3: 4096, 5: 2, 6: 1} if allocates else None
    profile = {
        1: [{1: 1, 2: "load_texture"}, {1: 2, 2: "libgame.so"}],
        4: {1: 1, 2: 2, 7: 2},
        2: {1: 1, 2: 1, 3: 1, 4: 64},
        3: {1: 1, 2: 1},
        5: {1: pid, 7: overran, 9: START_NS + MS, 2: sample},
        7: 0,
    }
    return _packet({37: profile})


def java_heap(pid: int) -> bytes:
    cache = {1: 1, 3: "com.example.Cache", 4: 64}
    return _packet({56: {1: pid, 9: cache, 2: {1: 1, 2: 1, 3: 64}, 7: {1: 1, 2: 1}, 6: 0}})


def perf_data(app: str, event: str, processes: list[tuple[int, str]]) -> bytes:
    """Forty samples of libgame.so in each process: main calls draw in thirty and update in ten."""
    base, library = 0x7000_0000, "/data/app/lib/libgame.so"
    symbols = {"main": 0x1000, "draw": 0x1100, "update": 0x1200}
    spec = CYCLES if event == CYCLES.name else Event(event)
    data = PerfData(spec, simpleperf=True, app_package_name=app)
    data.symbols(library, {name: (address, 0x100) for name, address in symbols.items()})
    for pid, process in processes or [(APP_PID, app)]:
        data.comm(pid, process)
        data.mmap(pid, base, 0x2000, library)
        for index in range(40):
            stack = ("draw" if index % 4 else "update", "main")
            data.sample(pid, [base + symbols[name] + 8 for name in stack])
    return data.to_bytes()
