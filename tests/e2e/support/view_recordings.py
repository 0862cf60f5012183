"""Small recordings with known figures, for the tests of reports, flame graphs and the web app.

As a program it writes them into a folder: python3 -m support.view_recordings FOLDER
"""

import pathlib
import sys

from .heap_builder import SECOND, HeapTrace
from .perf_builder import FILE_DEX, FILE_ELF, KERNEL_START, PerfData
from .trace_builder import BOOTTIME, JANK_APP, JANK_NONE, REALTIME, Trace

MS = 1_000_000
APP, RENDER, SERVER = 100, 101, 200
APP_LIBRARY = "/data/app/com.example/lib/arm64/libgame.so"
LIBC = "/apex/com.android.runtime/lib64/bionic/libc.so"
ART = "/apex/com.android.art/lib64/libart.so"
FRAMEWORK = "/system/framework/framework.jar"
MARKUP = '</script><img src=x onerror="window.injected=1">&'


class Samples:
    """A simpleperf recording of 1 ms samples, whose stacks are given as names from the root."""

    def __init__(self, libraries, *events, **meta):
        self.data = PerfData(*events, simpleperf=True, **meta)
        self.addresses = {"(kernel)": KERNEL_START + 0x100}
        self.data.kernel_mmap()
        self.data.comm(APP, "com.example")
        self.data.comm(APP, "RenderThread", tid=RENDER)
        for index, (path, names) in enumerate(libraries.items(), 1):
            start = index << 24
            self.data.mmap(APP, start, 1 << 24, path)
            table = {name: (0x100 * at, 0x100) for at, name in enumerate(names)}
            self.data.symbols(path, table, FILE_DEX if path.endswith(".jar") else FILE_ELF)
            self.addresses.update({name: start + at + 0x10 for name, (at, _) in table.items()})

    def add(self, count, stack, tid=APP, **options):
        addresses = [self.addresses.get(name, name) for name in reversed(stack)]
        for _ in range(count):
            self.data.sample(APP, addresses, tid=tid, **options)
        return self

    def bytes(self):
        return self.data.to_bytes()


def game(update=50):
    """With the default, 100 samples: 80 on the main thread, then 20 on RenderThread."""
    libraries = {
        APP_LIBRARY: ["main", "update", "_ZN4game4walkEii", "draw", MARKUP],
        LIBC: ["__start_thread", "memcpy"],
        FRAMEWORK: ["android.os.Looper.loop"],
    }
    samples = Samples(libraries, app_package_name="com.example")
    samples.add(update, ["main", "update"])
    samples.add(20, ["main", "update", "_ZN4game4walkEii", "_ZN4game4walkEii", "memcpy"])
    samples.add(6, ["main", "android.os.Looper.loop", "(kernel)"])
    samples.add(4, ["main", MARKUP])
    samples.add(10, ["__start_thread", "draw"], RENDER)
    samples.add(10, ["__start_thread", "draw", "memcpy"], RENDER)
    return samples


START, FRAME, FRAMES, LATE_FRAME = 1000 * MS, 100 * MS, 10, 4


def add_frame(trace, index, bind_ms):
    ts, token, late = START + index * FRAME, 500 + index, index == LATE_FRAME
    work = (bind_ms + 6 if late else 6) * MS
    trace.switch(ts, 0, APP, "com.example")
    trace.slice(ts, work, APP, f"Choreographer#doFrame {token}")
    trace.slice(ts + MS, work - 2 * MS, APP, "traversal")
    trace.slice(ts + 2 * MS, bind_ms * MS if late else MS, APP, "bindRow" if late else MARKUP)
    trace.waking(ts + work - MS, RENDER, "RenderThread", waker=APP)
    trace.switch(ts + work, 0, RENDER, "RenderThread")
    trace.slice(ts + work, 2 * MS, RENDER, f"DrawFrames {token}", pid=APP)
    trace.switch(ts + work + 2 * MS, 0, 0, "swapper")
    trace.app_frame(ts, work + 2 * MS, APP, token, JANK_APP if late else JANK_NONE)
    trace.counter(ts, APP, "queue", 90 if late else index)
    for at in range(MS // 2, work, MS):
        trace.sample(ts + at, APP, ["main", "bind_row" if late else "measure"])


def scrolling(bind_ms=40):
    """Ten frames, of which one is late in bindRow, with samples, a binder call and a log line."""
    trace = Trace()
    trace.clock_snapshot({BOOTTIME: START, REALTIME: START})
    trace.process(APP, "com.example", uid=10123, threads={RENDER: "RenderThread"}, ts=START)
    trace.process(SERVER, "system_server", uid=1000, ts=START)
    trace.switch(START, 0, 0, "swapper")
    for index in range(FRAMES):
        add_frame(trace, index, bind_ms)
    trace.binder_call(START + 80 * MS, 5 * MS, APP, SERVER, SERVER)
    trace.log(START + 450 * MS, APP, "List", "slow bind", priority=5)
    trace.slice(START + FRAMES * FRAME - MS, MS, SERVER, "end")
    return trace


def busier():
    """A second of short slices, which fill a tenth of its first half and most of its second."""
    trace = Trace()
    period = MS // 10
    for at in range(0, 1000 * MS, period):
        trace.slice(START + at, period * (1 if at < 500 * MS else 9) // 10, APP, "tick")
    return trace


def layers():
    """One vsync in which an app draws two windows."""
    trace = Trace()
    trace.process(APP, "com.example", uid=10123, ts=START)
    trace.slice(START, 3 * MS, APP, "Choreographer#doFrame 500")
    trace.app_frame(START, 8 * MS, APP, 500, layer="TX - com.example/Main#1")
    trace.app_frame(START, 4 * MS, APP, 500, layer="TX - Popup#2")
    return trace


def heaps():
    """Two dumps of a native heap, and a Java heap in which a cache holds two bitmaps."""
    trace = HeapTrace()
    trace.native_dump(2 * SECOND, {"main;load": (1000, 0)})
    trace.native_dump(3 * SECOND, {"main;load": (1000, 500), "main;leak": (2000, 0)})
    objects = {
        1: ("com.example.App", 16, {"com.example.App.cache": 2}),
        2: ("com.example.Cache", 24, {"com.example.Cache.first": 3, "com.example.Cache.last": 4}),
        3: ("com.example.Picture", 400, {}),
        4: ("com.example.Picture", 500, {}),
    }
    trace.java_dump(4 * SECOND, objects, [1])
    return trace


if __name__ == "__main__":
    folder = pathlib.Path(sys.argv[1])
    (folder / "game.data").write_bytes(game().bytes())
    (folder / "game-slower.data").write_bytes(game(update=400).bytes())
    (folder / "scrolling.pftrace").write_bytes(scrolling().bytes())
    (folder / "busier.pftrace").write_bytes(busier().bytes())
    (folder / "layers.pftrace").write_bytes(layers().bytes())
    (folder / "heaps.pftrace").write_bytes(heaps().bytes())
