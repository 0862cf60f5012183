"""Writes what dumpsys, smaps and Jetpack's benchmarks report."""

import json

MS = 1_000_000
COLUMNS = (
    "Flags,FrameTimelineVsyncId,IntendedVsync,Vsync,InputEventId,HandleInputStart,AnimationStart,"
    "PerformTraversalsStart,DrawStart,FrameDeadline,SyncQueued,SyncStart,IssueDrawCommandsStart,"
    "SwapBuffers,FrameCompleted,SwapBuffersCompleted,"
)


def frame_row(number, layout_ms, flags=0, due_ms=None):
    """Every other stage takes half a millisecond."""
    vsync = (number + 1) * 50 * MS
    before = [vsync + step * MS // 2 for step in (1, 2, 3)]
    draw, *after, swapped, completed = (before[-1] + layout_ms * MS + n * MS // 2 for n in range(7))
    due = 0 if due_ms is None else vsync + int(due_ms * MS)
    cells = [flags, 100 + number, vsync, vsync, 0, *before, draw, due, *after, completed, swapped]
    return ",".join(map(str, cells)) + ",\n"


def gfxinfo(layouts_ms=(), late=4, p90=30):
    text = f"""Applications Graphics Acceleration Info:

** Graphics info for pid 25 [com.example.shop] **

Total frames rendered: 210
Janky frames: {late} (1.90%)
Janky frames (legacy): 160 (76.19%)
50th percentile: 9ms
90th percentile: {p90}ms
99th percentile: 200ms
Number Slow UI thread: 3
50th gpu percentile: 4ms

Profile data in ms:

Window: com.example.shop/Dialog
Total frames rendered: 1
Janky frames: 0 (0.00%)
"""
    if layouts_ms:
        rows = "".join(frame_row(*frame) for frame in enumerate(layouts_ms))
        text += f"---PROFILEDATA---\n{COLUMNS}\n{rows}---PROFILEDATA---\n"
    return text + "\nView hierarchy:\n"


def meminfo(native, pid=25, name="com.example.shop"):
    return f"""** MEMINFO in pid {pid} [{name}] **
                   Pss  Private  Private  SwapPss      Rss
                 Total    Dirty    Clean    Dirty    Total
                ------   ------   ------   ------   ------
  Native Heap {native + 10:8} {native:8}        0        0     9999
     .so mmap      300        0      200        0      900
        TOTAL {native + 310:8}       20       30        0     9999

 App Summary
                       Pss(KB)                        Rss(KB)
           Java Heap:       64                            128
         Native Heap: {native:8}                           9999
             Unknown:                                       7
           TOTAL PSS: {native + 310:8}            TOTAL RSS:    20000       TOTAL SWAP PSS:        5

 Objects
               Views:      162         ViewRootImpl:        1
         AppContexts:        7           Activities:        2

 SQL
         MEMORY_USED:      500
"""


def smaps(sizes):
    return "".join(
        f"{(1 + at) << 12:x}-{(2 + at) << 12:x} rw-p 00000000 fd:00 {at}      {path}\n"
        f"Rss: {2 * pss} kB\nPss: {pss} kB\nPss_Dirty: 1 kB\nSwapPss: 0 kB\nVmFlags: rd wr\n"
        for at, (path, pss) in enumerate(sizes.items())
    )


def benchmarks(runs_by_name, **sampled):
    results = [
        {
            "name": name,
            "className": "com.example.Start",
            "metrics": {"timeToInitialDisplayMs": {"runs": runs}},
            "sampledMetrics": {metric: {"runs": frames} for metric, frames in sampled.items()},
        }
        for name, runs in runs_by_name.items()
    ]
    return json.dumps({"context": {"build": {"model": "Pixel 8"}}, "benchmarks": results}, indent=1)
