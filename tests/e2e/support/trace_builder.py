"""Writes Perfetto traces for tests.

    trace = Trace()
    trace.process(10, "com.example", threads={11: "RenderThread"})
    trace.switch(1000, cpu=0, tid=10, comm="example")
    trace.slice(1100, 500, tid=10, name="work")
    sonde.write("a.pftrace", trace.bytes())

Events may be added in any order. Anything without a method is `trace.packet({field: value})` or
`trace.event(ts, field, {field: value})`; see `protobuf.message` for values.
"""

import collections
import itertools
import zlib

from .protobuf import message, packed

RUNNABLE, SLEEPING, BLOCKED, DEAD, PREEMPTED = 0, 1, 2, 0x10, 0x100
JANK_NONE, JANK_SF_CPU, JANK_APP, JANK_STUFFING = 1, 16, 64, 128
REALTIME, MONOTONIC, MONOTONIC_COARSE, BOOTTIME = 1, 3, 4, 6
STATE_CLEARED, NEEDS_STATE = 1, 2
CLONE_THREAD = 0x10000
COMPOSITOR_PID = 600

_PRINT, _SWITCH, _WAKING = 3, 4, 20


def deflated(packets):
    """Whole packets, such as `Trace.bytes()` gives, inside one compressed packet."""
    return message({1: {50: zlib.compress(packets)}})


def _deltas(events):
    times = [event.ts for event in events]
    return packed(b - a for a, b in zip([0] + times, times))


_Event = collections.namedtuple("_Event", "ts tid field body flags")


class Trace:
    """With `compact`, switches and wakings are written as Android 11 and later write them, and
    each CPU's first switch then only tells what it runs."""

    def __init__(self, kernel="5.10.0", fingerprint=None, compact=False, bundle_size=100):
        self.compact = compact
        self.bundle_size = bundle_size
        self.packets = []
        self._events = collections.defaultdict(list)
        self._kernel_symbols = {}
        self._ids = itertools.count(1)
        self._interned = {}
        if kernel:
            self.packet({45: {1: {1: "Linux", 3: kernel, 4: "aarch64"}, 2: fingerprint}})

    def packet(self, fields, ts=None, sequence=1, flags=None, clock=None):
        header = {8: ts, 58: clock, 13: flags}
        self.packets.append(message({1: {**header, **fields, 3: 9999, 10: sequence}}))

    def clock_snapshot(self, readings, primary=None, sequence=1):
        clocks = [{1: clock, 2: value} for clock, value in readings.items()]
        self.packet({6: {1: clocks, 2: primary}}, sequence=sequence)

    def tracing_started(self, ts):
        self.packet({69: {2: True}}, ts)

    # Processes

    def process(self, pid, name, ppid=1, uid=None, threads=None, ts=0):
        """`threads` is {tid: name}. The name may be a list: the command line."""
        tasks = [{1: tid, 2: comm, 3: pid} for tid, comm in (threads or {}).items()]
        self.packet({2: {1: {1: pid, 2: ppid, 3: name, 5: uid}, 2: tasks}}, ts)

    def package(self, name, uid, debuggable=False, profileable=False, version=1):
        self.packet({47: {1: {1: name, 2: uid, 3: debuggable, 4: profileable, 5: version}}})

    def process_memory(self, ts, pid, rss_kb=None, anon_kb=None, file_kb=None, swap_kb=None):
        self.packet({9: {1: {1: pid, 3: rss_kb, 4: anon_kb, 5: file_kb, 7: swap_kb}}}, ts)

    def meminfo(self, ts, total_kb=None, free_kb=None, available_kb=None):
        values = enumerate((total_kb, free_kb, available_kb), 1)
        self.packet({7: {1: [{1: key, 2: kb} for key, kb in values if kb is not None]}}, ts)

    def log(self, wall_ns, tid, tag, text, priority=4, pid=None):
        """Needs a clock snapshot with REALTIME."""
        self.packet({39: {1: {2: pid or tid, 3: tid, 5: wall_ns, 6: tag, 7: priority, 8: text}}})

    # Kernel events

    def event(self, ts, field, body, tid=0, cpu=0, flags=None):
        """`field` is the event's number in FtraceEvent, and `tid` the thread that was running."""
        self._events[cpu].append(_Event(ts, tid, field, body, flags))

    def kernel_symbol(self, name):
        """What an event holds in place of the function's address."""
        return self._kernel_symbols.setdefault(name, len(self._kernel_symbols) + 1)

    def switch(self, ts, cpu, tid, comm="", prev_state=SLEEPING, priority=120):
        """`tid` starts to run, and whoever ran before is left in `prev_state`."""
        self.event(ts, _SWITCH, {4: prev_state, 5: comm, 6: tid, 7: priority}, cpu=cpu)

    def waking(self, ts, tid, comm="", waker=0, cpu=0, flags=None):
        """`flags` are the kernel's, which tell whether an interrupt did it."""
        self.event(ts, _WAKING, {1: comm, 2: tid, 3: 120, 5: cpu}, waker, cpu, flags)

    def blocked_reason(self, ts, tid, function, io_wait=False, cpu=0):
        self.event(ts, 18, {1: tid, 2: self.kernel_symbol(function), 3: io_wait}, cpu=cpu)

    def new_task(self, ts, tid, comm, creator, is_thread=False):
        self.event(ts, 235, {1: tid, 2: comm, 3: CLONE_THREAD if is_thread else 0}, creator)

    def rename(self, ts, tid, comm):
        self.event(ts, 236, {1: tid, 3: comm}, tid)

    def free(self, ts, tid):
        self.event(ts, 240, {2: tid})

    def cpu_frequency(self, ts, cpu, khz):
        self.event(ts, 11, {1: khz, 2: cpu}, cpu=cpu)

    def binder_call(self, ts, dur, tid, server_tid, server_pid, code=1, delay=1):
        """A call that waits `dur` for its reply; each way takes `delay`."""
        call, reply = next(self._ids), next(self._ids)
        self.event(ts, 50, {1: call, 3: server_pid, 5: 0, 6: code, 7: 0x10}, tid)
        self.event(ts + delay, 51, {1: call}, server_tid)
        self.event(ts + dur - delay, 50, {1: reply, 4: tid, 5: 1}, server_tid)
        self.event(ts + dur, 51, {1: reply}, tid)

    # atrace. Without a pid, the thread is its process's main thread.

    def marker(self, ts, tid, text, cpu=0):
        self.event(ts, _PRINT, {2: text}, tid, cpu)

    def slice(self, ts, dur, tid, name, pid=None):
        """A `dur` of None leaves it unfinished. At equal times, markers keep the order of these
        calls."""
        self.marker(ts, tid, f"B|{pid or tid}|{name}\n")
        if dur is not None:
            self.marker(ts + dur, tid, f"E|{pid or tid}\n")

    def async_slice(self, ts, dur, pid, name, cookie=0):
        self.marker(ts, pid, f"S|{pid}|{name}|{cookie}\n")
        if dur is not None:
            self.marker(ts + dur, pid, f"F|{pid}|{name}|{cookie}\n")

    def counter(self, ts, pid, name, value):
        self.marker(ts, pid, f"C|{pid}|{name}|{value}\n")

    # Frames

    def _frame(self, ts, dur, kind, body):
        cookie = next(self._ids)
        self.packet({76: {kind: {1: cookie, **body}}}, ts)
        if dur is not None:
            self.packet({76: {5: {1: cookie}}}, ts + dur)

    def app_frame(self, ts, dur, pid, token, jank=JANK_NONE, **options):
        """Options: `layer`, `expected_dur` (None for none), `is_expired` and `display_token`."""
        display_token = options.get("display_token", token + 1_000_000)
        common = {2: token, 3: display_token, 4: pid, 5: options.get("layer", "Layer#0")}
        expected_dur = options.get("expected_dur", 16_000_000)
        if expected_dur is not None:
            self._frame(ts, expected_dur, 3, common)
        on_time = jank == JANK_NONE
        common[10] = 2 if options.get("is_expired") else 1
        self._frame(ts, dur, 4, {**common, 6: 1 if on_time else 2, 7: on_time, 9: jank})

    def display_frame(self, ts, dur, token, jank=JANK_NONE, pid=COMPOSITOR_PID):
        on_time = jank == JANK_NONE
        self._frame(ts, dur, 2, {2: token, 3: pid, 4: 1 if on_time else 2, 5: on_time, 7: jank})

    def expected_display_frame(self, ts, dur, token, pid=COMPOSITOR_PID):
        self._frame(ts, dur, 1, {2: token, 3: pid})

    # Samples

    def _intern(self, new, field, key, body):
        if (field, key) not in self._interned:
            self._interned[field, key] = next(self._ids)
            new.setdefault(field, []).append({1: self._interned[field, key], **body})
        return self._interned[field, key]

    def sample(self, ts, tid, stack, pid=None, cpu=0, library="libapp.so"):
        """`stack` is function names from the root. Samples are of cpu-clock at 1 kHz."""
        sequence = 3
        if not self._interned:
            self.packet({59: {12: {1: {2: 1000, 4: 1}}}}, sequence=sequence, flags=STATE_CLEARED)
        new = {}
        mapping = self._intern(new, 19, library, {7: self._intern(new, 17, library, {2: library})})
        frames = []
        for name in stack:
            name_iid = self._intern(new, 5, name, {2: name})
            body = {2: name_iid, 3: mapping, 4: 16 * name_iid}
            frames.append(self._intern(new, 6, (library, name), body))
        callstack = self._intern(new, 7, tuple(frames), {2: frames})
        sample = {1: cpu, 2: pid or tid, 3: tid, 4: callstack, 5: 2}
        self.packet({12: new or None, 66: sample}, ts, sequence, NEEDS_STATE)

    # Output

    def _bundle(self, cpu, events):
        switches = [e for e in events if self.compact and e.field == _SWITCH]
        wakings = [e for e in events if self.compact and e.field == _WAKING]
        others = [e for e in events if not self.compact or e.field not in (_SWITCH, _WAKING)]
        comms = sorted({e.body[5] for e in switches} | {e.body[1] for e in wakings})
        compact = {
            5: comms,
            1: _deltas(switches),
            2: packed(e.body[4] for e in switches),
            3: packed(e.body[6] for e in switches),
            4: packed(e.body[7] for e in switches),
            6: packed(comms.index(e.body[5]) for e in switches),
            7: _deltas(wakings),
            8: packed(e.body[2] for e in wakings),
            9: packed(e.body[5] for e in wakings),
            10: packed(e.body[3] for e in wakings),
            11: packed(comms.index(e.body[1]) for e in wakings),
        }
        plain = [{1: e.ts, 2: e.tid, 5: e.flags, e.field: e.body} for e in others]
        return {1: cpu, 2: plain, 4: compact if comms else None}

    def _in_order(self, cpu):
        """The CPU's events, with each switch naming the thread that it replaces."""
        previous = {1: "swapper", 2: 0, 3: 120}
        for event in sorted(self._events[cpu], key=lambda e: e.ts):
            if event.field == _SWITCH:
                event = event._replace(tid=previous[2], body={**previous, **event.body})
                previous = {1: event.body[5], 2: event.body[6], 3: event.body[7]}
            yield event

    def bytes(self):
        kernel = Trace(kernel=None)
        if self._kernel_symbols:
            symbols = [{1: iid, 2: name} for name, iid in self._kernel_symbols.items()]
            kernel.packet({12: {26: symbols}}, sequence=2, flags=STATE_CLEARED)
        for cpu in sorted(self._events):
            events = list(self._in_order(cpu))
            for at in range(0, len(events), self.bundle_size):
                bundle = self._bundle(cpu, events[at : at + self.bundle_size])
                kernel.packet({1: bundle}, sequence=2)
        return b"".join(self.packets + kernel.packets)
