"""Profiles and heaps for scaling.py. Each function makes `count` of what it is named after."""

import io
import json
import sys
import tarfile
import zipfile
from typing import Any

import harness
from scaling_traces import APP, SECOND, app_trace, times, word

sys.path.insert(0, str(harness.ROOT / "tests" / "e2e"))
from support import heap_builder, perf_builder  # type: ignore[import]  # noqa: E402
from support import method_traces, protobuf, reports, xctrace  # noqa: E402

CODE, FUNCTION_SIZE = 1 << 32, 0x100


def callers(i: int) -> list[int]:
    """A stack of functions' numbers from the root, in a tree that widens toward the leaf `i`."""
    return [0, i // 1000, i // 100, i // 10, i]


def perf_program(functions: int, *events: Any) -> Any:
    data = perf_builder.PerfData(*events, simpleperf=True)
    data.comm(APP, "app")
    data.mmap(APP, CODE, functions * FUNCTION_SIZE, "/nowhere/app")
    mangled = (f"_ZN3app{len(word(i))}{word(i)}Ev" for i in range(functions))
    table = {name: (i * FUNCTION_SIZE, FUNCTION_SIZE) for i, name in enumerate(mangled)}
    data.symbols("/nowhere/app", table)
    return data


def addresses(stack: list[int]) -> list[int]:
    return [CODE + function * FUNCTION_SIZE + 0x10 for function in reversed(stack)]


def perf_samples(count: int) -> bytes:
    data = perf_program(100)
    for i in range(count):
        data.sample(APP, addresses(callers(i % 100)))
        if i % 1000 == 0:
            data.end_round()
    return bytes(data.to_bytes())


def perf_functions(count: int) -> bytes:
    data = perf_program(count)
    for i in range(count):
        data.sample(APP, addresses(callers(i)))
    return bytes(data.to_bytes())


def perf_processes(count: int) -> bytes:
    data = perf_program(100)
    for i in range(count):
        data.fork(APP, 1000 + i)
        data.comm(1000 + i, word(i))
        data.sample(1000 + i, addresses(callers(i % 100)))
        data.exit(1000 + i)
    return bytes(data.to_bytes())


def perf_mappings(count: int) -> bytes:
    data = perf_program(1)
    for i in range(count):
        start, path = 2 * CODE + (i << 12), f"/nowhere/lib{word(i)}.so"
        data.mmap(APP, start, 1 << 12, path, build_id=i.to_bytes(20, "big"))
        data.sample(APP, [start + 0x10, CODE + 0x10])
    return bytes(data.to_bytes())


def perf_events(count: int) -> bytes:
    events = [perf_builder.Event(f"group:{word(i)}", type=2, config=i) for i in range(count)]
    data = perf_program(2000, *events)
    for i in range(2000):
        data.sample(APP, addresses(callers(i)), event=i % count)
    return bytes(data.to_bytes())


def perf_depth(count: int) -> bytes:
    data = perf_program(count + 20)
    for leaf in range(20):
        data.sample(APP, addresses([*range(count), count + leaf]))
    return bytes(data.to_bytes())


def sample_report(count: int) -> bytes:
    entries: list[dict[int, Any]] = [{5: {1: "cpu-clock"}}]
    for i, ts in times(count):
        frames = [{1: each, 2: 0, 3: each} for each in reversed(callers(i))]
        entries.append({1: {1: ts, 2: APP + i, 3: frames, 4: 1000, 5: 0}})
    entries.append({3: {1: 0, 2: "/nowhere/app", 3: list(map(word, range(count)))}})
    entries += [{4: {1: APP + i, 2: APP, 3: word(i)}} for i in range(count)]
    body = b"".join(perf_builder.u32(len(each)) + each for each in map(protobuf.message, entries))
    return b"SIMPLEPERF\1\0" + body + bytes(4)


def perf_script(count: int) -> bytes:
    def sample(i: int, ts: int) -> str:
        frames = (f"\t{n:x} {word(n)}+0x4 (/nowhere/{word(n // 10)})\n" for n in callers(i)[::-1])
        return f"{word(i)} {APP + i} {ts / SECOND:.6f}: 1000 cpu-clock:\n{''.join(frames)}\n"

    return "".join(sample(i, ts) for i, ts in times(count)).encode()


def folded_callees(count: int) -> bytes:
    return "".join(f"main;{word(i)};malloc {1 + i % 7}\n" for i in range(count)).encode()


def folded_recursion(count: int) -> bytes:
    stack = ";".join(["main", *["walk", "visit"] * (count // 2)])
    return "".join(f"{stack};{word(leaf)} 1\n" for leaf in range(10)).encode()


def folded_name_length(count: int) -> bytes:
    return "".join(f"main;{'a<b>, ' * (count // 6)}{word(i)} 1\n" for i in range(10)).encode()


def pprof(count: int) -> bytes:
    numbers = range(count)
    profile = {
        1: {1: 1, 2: 2},
        2: [{1: [1 + n for n in reversed(callers(i))], 2: 1000} for i in numbers],
        4: [{1: 1 + i, 4: {1: 1 + i, 2: i}} for i in numbers],
        5: [{1: 1 + i, 2: 3 + i} for i in numbers],
        6: ["", "cpu", "nanoseconds", *map(word, numbers)],
    }
    return bytes(protobuf.message(profile))


def instruments(count: int) -> bytes:
    export = xctrace.Export()
    for i in range(count):
        stack = [(word(n), 16 * n) for n in reversed(callers(i))]
        export.sample(*stack, thread=(word(i), 1 + i))
    return str(export.text()).encode()


def trace_samples(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        trace.sample(ts, APP + i, list(map(word, callers(i))), APP, library=word(i // 10))
    return bytes(trace.bytes())


def native_heap(dumps: int, stacks: int) -> bytes:
    trace = heap_builder.HeapTrace()
    names = [";".join(map(word, callers(i))) for i in range(stacks)]
    for dump in range(1, dumps + 1):
        trace.native_dump(dump * SECOND, {name: (10_000 * dump, 100 * dump) for name in names})
    return bytes(trace.bytes())


def heap_stacks(count: int) -> bytes:
    return native_heap(3, count)


def heap_dumps(count: int) -> bytes:
    return native_heap(count, 20)


def heap_processes(count: int) -> bytes:
    trace = heap_builder.HeapTrace()
    for i, ts in times(count):
        trace.process(1000 + i, f"com.example.{word(i)}")
        for dump in (1, 2, 3):
            totals = {";".join(map(word, callers(i))): (dump << 20, 0)}
            trace.native_dump(dump * ts, totals, pid=1000 + i)
        trace.java_dump(ts, {1: (f"app.Node{word(i)}", 16, {})}, [1], pid=1000 + i)
    return bytes(trace.bytes())


def heap_graph(dumps: int, classes: int) -> bytes:
    """A binary tree, in which the object `i` holds `2i` and `2i + 1`."""
    trace = heap_builder.HeapTrace()
    objects = {
        i: (f"app.Node{word(i)}", 16, {word(n): n for n in (2 * i, 2 * i + 1) if n <= classes})
        for i in range(1, classes + 1)
    }
    for dump in range(1, dumps + 1):
        trace.java_dump(dump * SECOND, objects, [1])
    return bytes(trace.bytes())


def graph_classes(count: int) -> bytes:
    return heap_graph(2, count)


def graph_dumps(count: int) -> bytes:
    return heap_graph(count, 20)


def hprof_chain(count: int) -> bytes:
    """A list linked both ways."""
    dump = heap_builder.Hprof()
    node = dump.add_class("app.Node", {"next": heap_builder.OBJECT, "back": heap_builder.OBJECT})
    ids = [0, *(dump.new_id() for _ in range(count)), 0]
    for at in range(1, count + 1):
        dump.instance(node, ids[at], back=ids[at - 1], next=ids[at + 1])
    dump.root(ids[1])
    return bytes(dump.bytes())


def hprof_classes(count: int) -> bytes:
    """Each is that of a leaked Activity, and these make one list."""
    dump = heap_builder.Hprof()
    fields = {"mDestroyed": heap_builder.BOOLEAN, "data": heap_builder.OBJECT}
    activity = dump.add_class("android.app.Activity", fields)
    last = dump.byte_array(16)
    for i in range(count):
        kind = dump.add_class(f"app.Node{word(i)}", superclass=activity)
        last = dump.instance(kind, mDestroyed=True, data=last)
    dump.root(last)
    return bytes(dump.bytes())


def method_trace(count: int) -> bytes:
    trace = method_traces.MethodTrace()
    for i in range(count):
        with_callers = [f"app.C.{word(n)}" for n in callers(i)]
        for name in with_callers:
            trace.enter(name, i, thread=1 + i % 60_000)
        for name in reversed(with_callers):
            trace.exit(name, i + 1, thread=1 + i % 60_000)
    return bytes(trace.classic())


def cpuprofile(count: int) -> bytes:
    nodes = [
        {"id": i, "callFrame": {"functionName": word(i)}, "parent": i // 10 if i else None}
        for i in range(count)
    ]
    samples = {"samples": list(range(count)), "timeDeltas": [100] * count}
    return json.dumps({"nodes": nodes, "startTime": 1, **samples}).encode()


def speedscope(count: int) -> bytes:
    profiles = [
        {"type": "sampled", "name": word(i), "samples": [callers(i)], "weights": [1]}
        for i in range(count)
    ]
    frames = [{"name": word(i)} for i in range(count)]
    return json.dumps({"shared": {"frames": frames}, "profiles": profiles}).encode()


def firefox(count: int) -> bytes:
    numbers = list(range(count))
    shared = {
        "stringArray": [word(i) for i in numbers],
        "funcTable": {"name": numbers},
        "frameTable": {"func": numbers},
        "stackTable": {"frame": numbers, "prefix": [i // 10 if i else None for i in numbers]},
    }
    threads = [{"tid": i, "samples": {"stack": [i], "time": [i]}} for i in numbers]
    meta = {"preprocessedProfileVersion": 60}
    return json.dumps({"meta": meta, "shared": shared, "threads": threads}).encode()


def tar_files(count: int) -> bytes:
    """One recording among stray files."""
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for i in range(count):
            contents = b"notes\n" if i else b"main;work 1\n"
            member = tarfile.TarInfo(word(i))
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return file.getvalue()


def thread_dump(count: int) -> bytes:
    """Each thread waits for the next."""
    return "".join(
        f'"{word(i) if i else "main"}" prio=5 tid={i + 1} Blocked\n  at app.C.{word(i)}(C.java:1)\n'
        f"  - waiting to lock <0x{i:x}> (a app.C) held by thread {i + 2}\n"
        for i in range(count)
    ).encode()


def crashlytics(count: int) -> bytes:
    return "".join(
        f"{word(i) if i else 'main'} (blocked):tid={i + 1} systid={i + 1} | waiting to lock "
        f"<0x{i:x}> (app.C) held by thread {i + 2}\n  at app.C.{word(i)}(C.java:1)\n\n"
        for i in range(count)
    ).encode()


def bug_report(count: int) -> bytes:
    """A zip whose main text has that many sections and threads."""
    others = "".join(f"------ {word(i)} (cat) ------\n{'text ' * 20}\n" for i in range(count))
    text = f"== dumpstate: 2025\n{others}------ VM TRACES JUST NOW (/data/anr) ------\n"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bugreport.txt", text.encode() + thread_dump(count))
        archive.writestr("version.txt", "2.0")
    return file.getvalue()


def bug_report_dumps(count: int) -> bytes:
    section = "DUMP OF SERVICE meminfo:\n" + reports.meminfo(1000)
    return f"== dumpstate: 2025\n{section}".encode() + b"DUMP OF SERVICE gfxinfo:\n" * count


def hangs(count: int) -> bytes:
    """Each has a sample."""
    thread = "<thread><tid>9</tid><process><pid>7</pid></process></thread>"
    tables = {
        "time-profile": [
            f"<sample-time>{ts + 1}</sample-time>{thread}<weight>1</weight>"
            f'<backtrace><frame name="{word(i)}" addr="0x{i:x}0"/></backtrace>'
            for i, ts in times(count)
        ],
        "potential-hangs": [
            f"<start-time>{ts}</start-time><duration>9</duration>{thread}" for _, ts in times(count)
        ],
    }
    return "".join(
        f'<trace-query-result><node><schema name="{name}"/><row>{"</row><row>".join(rows)}</row>'
        "</node></trace-query-result>\n"
        for name, rows in tables.items()
    ).encode()


def hermes(count: int) -> bytes:
    frames = {i: {"name": word(i), **({"parent": str(i // 10)} if i else {})} for i in range(count)}
    samples = [{"ts": 100 * i, "pid": 1, "tid": 2, "sf": i} for i in range(count)]
    return json.dumps({"traceEvents": [], "samples": samples, "stackFrames": frames}).encode()


def smaps_packets(count: int) -> bytes:
    trace = app_trace()
    for i, ts in times(count):
        trace.packet({68: {1: 1000 + i, 2: {1: f"/lib/{word(i)}.so", 15: 8}}}, ts=ts)
    return bytes(trace.bytes())


def gfxinfo(count: int) -> bytes:
    return str(reports.gfxinfo([8 + i % 20 for i in range(count)])).encode()


def meminfo(count: int) -> bytes:
    return "".join(reports.meminfo(1000, pid=1 + i, name=word(i)) for i in range(count)).encode()


def smaps(count: int) -> bytes:
    return str(reports.smaps({f"/lib/{word(i)}.so": i for i in range(count)})).encode()


def benchmarks(count: int) -> bytes:
    return str(reports.benchmarks({word(i): [1, 2, 3] for i in range(count)})).encode()


def logcat(count: int) -> bytes:
    return "".join(f"{i}.5 {1 + i} {1 + i} I {word(i)}: hello\n" for i in range(count)).encode()
