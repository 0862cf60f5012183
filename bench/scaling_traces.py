"""Traces for scaling.py. Each function makes `count` of what it is named after."""

import json
import sys
import zlib
from typing import Any, Callable

import harness
from track_event_trace import nested, number, packet

sys.path.insert(0, str(harness.ROOT / "tests" / "e2e"))
from support import phone as scenes  # type: ignore[import]  # noqa: E402
from support import protobuf, trace_builder as tb  # noqa: E402

APP, RENDER, SECOND, STEP = 100, 101, 10**9, 100_000
CPUS = 8
BEGIN, END, INSTANT = 1, 2, 3


def app_trace() -> Any:
    trace = tb.Trace(compact=True, bundle_size=1000)
    trace.clock_snapshot({tb.BOOTTIME: 0, tb.REALTIME: 0})
    trace.process(APP, "com.example.app", uid=10100, threads={RENDER: "RenderThread"})
    trace.slice(SECOND - STEP, STEP // 2, APP, "start")
    return trace


def times(count: int) -> enumerate[int]:
    return enumerate(range(SECOND, SECOND + count * STEP, STEP))


def word(number: int) -> str:
    """A name without digits, which some analyses take for a serial number."""
    return str(number).translate(str.maketrans("0123456789", "ghijklmnop"))


def run_once(trace: Any, ts: int, tid: int, name: str, pid: int) -> None:
    cpu = tid % CPUS
    trace.waking(ts, tid, name, cpu=cpu)
    trace.switch(ts + 100, cpu, tid, name)
    trace.slice(ts + 200, STEP // 2, tid, "work", pid)
    trace.switch(ts + STEP - 100, cpu, 0, "swapper")


def events(count: int) -> bytes:
    """One piece, repeated by changing the bytes of each time that number the piece."""
    piece_events, piece_ns, first = 5000, 1 << 28, 0x5A5A5A5
    trace = tb.Trace(kernel=None)
    for i in range(piece_events // 5):
        ts = first * piece_ns + i * STEP
        run_once(trace, ts, APP + i % 20, f"worker {i % 20}", APP)
    piece = trace.bytes()
    numbers = range(first, first + count // piece_events)
    pieces = (piece.replace(protobuf.varint(first), protobuf.varint(number)) for number in numbers)
    return b"".join(pieces)


def threads(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        trace.new_task(ts - 1, 1000 + i, word(i), APP, is_thread=True)
        run_once(trace, ts, 1000 + i, word(i), APP)
    return bytes(trace.bytes())


def processes(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        pid, name = 1000 + i, f"com.example.{word(i)}"
        trace.process(pid, name, uid=10200 + i, ts=ts)
        trace.package(name, 10200 + i)
        trace.process_memory(ts, pid, anon_kb=1000, file_kb=1000)
        trace.process_memory(ts + 6 * SECOND, pid, anon_kb=9000, file_kb=1000)
        run_once(trace, ts, pid, word(i), pid)
    return bytes(trace.bytes())


def names_and_counters(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        trace.slice(ts, STEP // 2, APP, f"load {word(i)}")
        trace.counter(ts, APP, f"queue {word(i)}", i)
    return bytes(trace.bytes())


def nesting(count: int) -> bytes:
    trace = app_trace()
    for _, ts in times(100):
        trace.switch(ts, 0, APP, "app")
        for depth in range(count):
            trace.slice(ts + depth, STEP // 2 - 2 * depth, APP, word(depth))
        trace.switch(ts + STEP // 2, 0, 0, "swapper")
    return bytes(trace.bytes())


def open_async_slices(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        trace.async_slice(ts, count * STEP, APP, "request", cookie=i)
    return bytes(trace.bytes())


def logs_and_clocks(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        trace.clock_snapshot({tb.BOOTTIME: ts, tb.REALTIME: ts + i})
        trace.log(ts + i, APP, word(i), f"line {i}")
        trace.cpu_frequency(ts, i % CPUS, 300_000 + i)
        run_once(trace, ts, APP, "app", APP)
    return bytes(trace.bytes())


def clocks(count: int) -> bytes:
    """A snapshot for each second."""
    trace = app_trace()
    for ts in range(SECOND, SECOND * (count + 1), SECOND):
        trace.clock_snapshot({tb.BOOTTIME: ts, tb.MONOTONIC: ts})
        run_once(trace, ts, APP, "app", APP)
    return bytes(trace.bytes())


def track_event(trace: Any, ts: int, kind: int, track: int, more: dict[int, Any]) -> None:
    trace.packet({11: {9: kind, 11: track, **more}}, ts)


def tracks_and_flows(count: int) -> bytes:
    trace = app_trace()
    trace.packet({60: {1: 1, 3: {1: APP}}})
    for i, ts in times(count):
        trace.packet({60: {1: 2 + i, 5: 1, 2: word(i)}})
        track_event(trace, ts, BEGIN, 2 + i, {23: "step", 36: [1, 2 + i, 3 + i]})
        track_event(trace, ts + STEP // 2, END, 2 + i, {})
    return bytes(trace.bytes())


def tracks(count: int) -> bytes:
    """Each has a name of its own and one slice."""
    packets = [packet(1, nested(60, number(1, 1), nested(3, number(1, APP))), flags=1)]
    begin, end = number(9, BEGIN) + nested(23, b"step"), number(9, END)
    for i, ts in times(count):
        track = number(11, 2 + i)
        packets += [
            packet(1, nested(60, number(1, 2 + i), number(5, 1), nested(2, b"track %d" % i))),
            packet(1, number(8, ts), nested(11, begin, track)),
            packet(1, number(8, ts + STEP // 2), nested(11, end, track)),
        ]
    return b"".join(packets)


def args(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(10):
        annotations = [{10: word(key), 4: key + i} for key in range(count)]
        track_event(trace, ts, INSTANT, 1, {23: "state", 4: annotations})
    return bytes(trace.bytes())


def on_phone(count: int, script: Callable[[Any, int], object]) -> bytes:
    phone = scenes.Phone()
    for i in range(count):
        script(phone, i)
    return bytes(phone.trace.bytes())


def frames(count: int) -> bytes:
    """Every other one is late, for one of several causes."""
    causes = [
        scenes.busy(APP, "inflate"),
        scenes.calling("IThing::get"),
        scenes.reading_disk(APP),
        scenes.waiting(APP, scenes.monitor(), waker=scenes.WORKER),
        scenes.behind_hog,
    ]

    def pair(phone: Any, i: int) -> None:
        phone.frame(64 * i, 1000 + 2 * i)
        phone.frame(64 * i + 16, 1001 + 2 * i, ui=30, on_ui=causes[i % len(causes)])
        phone.trace.sample(scenes.ns(64 * i + 20), APP, ["main", word(i)])

    return on_phone(count // 2, pair)


def swaps(count: int) -> bytes:
    def frame(phone: Any, i: int) -> None:
        at = 16 * i + 100 * (i // 20)
        phone.run(RENDER, at, 10)
        phone.slice(RENDER, at + 8, 1, "eglSwapBuffers")

    return on_phone(count, frame)


def stalls(count: int) -> bytes:
    def stall(phone: Any, i: int) -> None:
        wait = scenes.waiting(APP, scenes.monitor(holder=word(i)), waker=scenes.WORKER)
        phone.slice(APP, 200 * i, 150, word(i))
        wait(phone, 200 * i + 1, 140)
        scenes.busy(scenes.GC, "concurrent copying GC")(phone, 200 * i, 20)

    return on_phone(count, stall)


def launches(count: int) -> bytes:
    kinds, init = ("cold", "warm", "hot"), scenes.calling("IThing::get")
    return on_phone(
        count, lambda phone, i: phone.launch(2000 * i, 1200, kinds[i % 3], i + 1, init=init)
    )


def apps(count: int) -> bytes:
    """Each is started, calls the system server and draws a late frame."""
    trace = app_trace()
    server = scenes.SERVER
    trace.process(server, "system_server")
    for i, ts in times(count):
        pid, name, launch = 1000 + 2 * i, f"com.example.{word(i)}", f"launchingActivity#{i}"
        trace.process(pid, name, uid=10200 + i, threads={pid + 1: "RenderThread"}, ts=ts)
        trace.package(name, 10200 + i)
        trace.async_slice(ts, 9000, server, launch)
        trace.slice(ts + 10, 50, server, f"Start proc: {name}")
        trace.switch(ts + 100, 0, pid, word(i))
        trace.slice(ts + 200, 2000, pid, "bindApplication")
        trace.binder_call(ts + 300, 500, pid, server, server)
        trace.slice(ts + 3000, 1000, pid, "activityResume")
        trace.slice(ts + 5000, 1000, pid, f"Choreographer#doFrame {i + 1}")
        trace.slice(ts + 6000, 1000, pid + 1, f"DrawFrames {i + 1}", pid)
        trace.app_frame(ts + 5000, 3000, pid, i + 1, tb.JANK_APP, layer=word(i))
        trace.marker(ts + 9500, server, f"I|{server}|{launch}:completed-cold:{name}\n")
    return bytes(trace.bytes())


def waiters(count: int) -> bytes:
    """All wait for one monitor at once, and then for one CPU."""
    trace = app_trace()
    trace.switch(SECOND - 1, 1, scenes.WORKER, "worker")
    for i, ts in times(count):
        tid, later = 1000 + i, ts + count * STEP
        trace.switch(ts, 0, tid, word(i))
        trace.slice(ts + 10, count * STEP, tid, scenes.monitor(), APP)
        trace.waking(SECOND + count * STEP - 1, tid, word(i), scenes.WORKER, cpu=1)
        trace.switch(later, 0, tid, word(i))
    return bytes(trace.bytes())


def reuses_of_a_pid(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        trace.new_task(ts - 1, 1000, word(i), APP)
        run_once(trace, ts, 1000, word(i), 1000)
        trace.free(ts + STEP - 50, 1000)
    return bytes(trace.bytes())


def systrace(count: int) -> bytes:
    lines = ["# tracer: nop\n"]
    for i, ts in times(count):
        tid, name = 1000 + i, word(i)
        head = f"{name}-{tid} ({APP}) [00{i % CPUS}] ...1 {ts / SECOND:.6f}"
        lines += [
            f"{head}: sched_switch: prev_comm=a prev_pid={tid - CPUS} prev_prio=120 prev_state=S "
            f"==> next_comm={name} next_pid={tid} next_prio=120\n",
            f"{head}: tracing_mark_write: B|{APP}|{name}\n",
            f"{head}: tracing_mark_write: E|{APP}\n",
        ]
    return "".join(lines).encode()


def ctrace_chunks(count: int) -> bytes:
    lines = systrace(count).splitlines(keepends=True)
    chunks = (b"".join(lines[at : at + 3]) for at in range(0, len(lines), 3))
    return b"".join(b"TRACE:\n" + zlib.compress(chunk) for chunk in chunks)


def strace(count: int) -> bytes:
    """Every thread's call is open at once."""
    begun = (f"{9 + i} 1.{i:06} {word(i)}(3, <unfinished ...>\n" for i in range(count))
    ended = (f"{9 + i} 2.{i:06} <... {word(i)} resumed>1) = 1 <1.000000>\n" for i in range(count))
    return "".join((*begun, *ended)).encode()


def battery_history(count: int) -> bytes:
    """Every job is open at once."""
    names = (f'9,hsp,{i},10,"{word(i)}"\n' for i in range(count))
    jobs = (f"9,h,1,{sign}Ejb={i}\n" for sign in "+-" for i in range(count))
    return "".join((*names, "9,h,0:RESET:TIME:5\n", *jobs)).encode()


def devtools_export(count: int) -> bytes:
    performance = {"traceBinary": list(tracks_and_flows(count))}
    return json.dumps({"devToolsSnapshot": True, "performance": performance}).encode()


def chrome_threads(count: int) -> bytes:
    def of_thread(i: int) -> list[dict[str, Any]]:
        place = dict(pid=1 + i // 10, tid=i, ts=10 * i)
        return [
            dict(place, ph="M", name="thread_name", args=dict(name=word(i))),
            dict(place, ph="X", name=word(i), dur=5, args={word(i): i}),
            dict(place, ph="s", name="hop", id=i + 1),
            dict(place, ph="f", name="hop", id=i, bp="e"),
            dict(place, ph="C", name=word(i), args=dict(size=i)),
        ]

    return json.dumps([event for i in range(count) for event in of_thread(i)]).encode()


def slice_names(count: int) -> bytes:
    """Their lengths are so alike that a comparison has to test every one."""
    events = (
        dict(ph="X", pid=1, tid=1, ts=1000 * i, dur=100 + i * 7919 % 800, name=f"load {word(i)}")
        for i in range(count)
    )
    return json.dumps(list(events)).encode()


def chrome_overlaps(count: int) -> bytes:
    """They are written last first, and none nests in another."""
    spans = [dict(pid=1, tid=1, name="load", ts=i) for i in reversed(range(count))]
    complete = [dict(span, ph="X", dur=count) for span in spans]
    unfinished = [dict(span, ph="b", cat="net", id=span["ts"]) for span in spans]
    return json.dumps(complete + unfinished).encode()
