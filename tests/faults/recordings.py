"""Writes the recordings of faults_test into the folder named. tests/e2e must be in PYTHONPATH.

The test's time grows with the square of a recording's size, so each has one of everything.
"""

import gzip
import json
import pathlib
import sys

from support import phone as scenes
from support import sql_trace, text_traces, view_recordings
from support.heap_builder import BOOLEAN, OBJECT, Hprof
from support.phone import APP, WORKER, Phone, busy, ns, waiting
from support.trace_builder import Trace
from support.xctrace import Export


def phone():
    """A cold launch with a binder call, good frames, and one that is late behind a lock."""
    device = Phone()
    device.launch(0, 900, "cold", init=scenes.calling("IStore::get"))
    device.good_frames(3, at=1000)
    locked = waiting(APP, scenes.monitor(), waker=WORKER, meanwhile=busy(WORKER, "fill"))
    device.frame(1100, 7, ui=40, on_ui=locked)
    device.trace.sample(ns(1110), WORKER, ["main", "fill"], pid=APP)
    device.trace.cpu_frequency(ns(0), 0, 300_000)
    for at, size in ((0, 1000), (1000, 2000)):
        device.trace.process_memory(ns(at), APP, rss_kb=size, anon_kb=size)
    return device.trace.bytes()


def track_events():
    """A slice whose argument is JSON, which jansson reads."""
    trace = Trace()
    trace.packet({60: {1: 1, 2: "track"}})
    annotation = {10: "data", 9: '{"list": [1, {"a": "b"}]}'}
    trace.packet({11: {9: 1, 11: 1, 23: "load", 4: annotation}}, ts=10)
    trace.packet({11: {9: 2, 11: 1}}, ts=20)
    return trace.bytes()


def hprof():
    dump = Hprof()
    cache = dump.add_class("com.example.Cache", {"data": OBJECT})
    activity = dump.add_class("android.app.Activity", {"mDestroyed": BOOLEAN})
    held = [dump.byte_array(100), dump.instance(activity, mDestroyed=True)]
    dump.root(dump.instance(cache, data=dump.array(held)))
    return dump.bytes()


def xctrace():
    return Export().sample(("draw", 0x20), ("main", 0x10)).sample(("main", 0x10)).text().encode()


FILES = {
    "phone.pftrace": phone(),
    "small.pftrace": sql_trace.small_trace(),
    "heaps.pftrace": view_recordings.heaps().bytes(),
    "track-events.pftrace": track_events(),
    "game.data": view_recordings.game(update=1).bytes(),
    "app.hprof": hprof(),
    "run.xml": xctrace(),
    "systrace.txt": text_traces.SYSTRACE.encode(),
    "events.json": json.dumps(text_traces.EVENTS).encode(),
    "utf-16.folded.gz": gzip.compress("main;work 30\nmain;draw 3\n".encode("utf-16"), mtime=0),
    "package/module.sql": b"CREATE PERFETTO TABLE first AS SELECT 1 a;"
    b"CREATE PERFETTO VIEW second AS SELECT a FROM first",
}

folder = pathlib.Path(sys.argv[1])
(folder / "package").mkdir(parents=True, exist_ok=True)
for name, contents in FILES.items():
    (folder / name).write_bytes(contents)
