"""Scripts what an Android app does, on top of trace_builder. Times are in milliseconds."""

from .trace_builder import BLOCKED, JANK_APP, JANK_NONE, SLEEPING, Trace

APP, RENDER, WORKER, GC = 100, 101, 102, 103
SERVER, SERVER_THREAD, HOG = 200, 201, 300
PACKAGE = "com.example.app"
PERIOD = 16

_NAMES = {
    APP: "com.example.app",
    RENDER: "RenderThread",
    WORKER: "worker",
    GC: "HeapTaskDaemon",
    SERVER: "system_server",
    SERVER_THREAD: "binder:200_1",
    HOG: "hog",
}
_CPUS = {tid: cpu for cpu, tid in enumerate(_NAMES)}


def ns(ms):
    return round((ms + 1000) * 1_000_000)


def span(ms):
    return round(ms * 1_000_000)


class Phone:
    """Each thread has a CPU to itself unless a scene says otherwise."""

    def __init__(self, api=35):
        self.trace = Trace()
        self.trace.packet({45: {2: "brand/product/device:15/id/1:user/keys", 5: api}})
        threads = {tid: _NAMES[tid] for tid in (APP, RENDER, WORKER, GC)}
        self.trace.process(APP, PACKAGE, uid=10100, threads=threads)
        self.trace.process(SERVER, "system_server", threads={SERVER_THREAD: _NAMES[SERVER_THREAD]})
        self.trace.process(HOG, "hog")
        for tid in _NAMES:
            self.run(tid, -10, 1)

    def run(self, tid, at, dur, then=SLEEPING, waker=0, ready=None, cpu=None):
        cpu = _CPUS[tid] if cpu is None else cpu
        self.trace.waking(ns(at if ready is None else ready) - 1, tid, _NAMES[tid], waker, cpu)
        self.trace.switch(ns(at), cpu, tid, _NAMES[tid])
        self.trace.switch(ns(at + dur) - 2, cpu, 0, prev_state=then)

    def slice(self, tid, at, dur, name):
        """Ends a little early, so that slices that follow each other do not nest."""
        pid = SERVER if tid == SERVER_THREAD else APP if tid < SERVER else tid
        self.trace.slice(ns(at), span(dur) - 3, tid, name, pid)

    def frame(self, at, token, ui=4, render=3, gpu=1, timeline=True, jank=None, **scenes):
        """`on_ui` and `on_render` script those parts, each as scene(phone, at, dur)."""
        self.slice(APP, at, ui, f"Choreographer#doFrame {token}")
        scenes.get("on_ui", busy(APP, "traversal"))(self, at, ui)
        self.slice(RENDER, at + ui, render, f"DrawFrames {token}")
        scenes.get("on_render", busy(RENDER, "flush commands"))(self, at + ui, render)
        dur = ui + render + gpu
        if timeline:
            jank = jank or (JANK_APP if dur > PERIOD else JANK_NONE)
            self.trace.app_frame(ns(at), span(dur), APP, token, jank)

    def good_frames(self, count=20, at=0, **options):
        for i in range(count):
            self.frame(at + i * PERIOD, 1000 + i, **options)

    def launch(self, at, dur, kind, number=1, marker=True, init=None):
        """The first frame is drawn by `at + dur`. `init` scripts all but 20 ms of the time."""
        if marker:
            self.trace.async_slice(ns(at), span(dur + 1), SERVER, f"launchingActivity#{number}")
            outcome = f"launchingActivity#{number}:completed-{kind}:{PACKAGE}"
            self.trace.marker(ns(at + dur + 2), SERVER, f"I|{SERVER}|{outcome}\n")
        step = {"cold": "bindApplication", "warm": "activityStart", "hot": "activityResume"}[kind]
        self.slice(APP, at + 1, dur - 20, step)
        (init or busy(APP, "init"))(self, at + 1, dur - 20)
        busy(APP, "activityResume")(self, at + dur - 19, 12)
        self.frame(at + dur - 7, 5000 + number)

    def save(self, sonde, name="phone.pftrace"):
        self.run(HOG, 20_000, 1)
        return sonde.write(name, self.trace.bytes())


def busy(tid, name):
    def scene(phone, at, dur):
        phone.slice(tid, at + 0.001, dur - 0.002, name)
        phone.run(tid, at, dur)

    return scene


def waiting(tid, name, state=SLEEPING, waker=0, meanwhile=None):
    """Runs for a tenth of a millisecond at each end, and waits in between."""

    def scene(phone, at, dur):
        if name:
            phone.slice(tid, at + 0.001, dur - 0.002, name)
        phone.run(tid, at, 0.1, then=state)
        phone.run(tid, at + dur - 0.1, 0.1, waker=waker)
        if meanwhile:
            meanwhile(phone, at + 0.2, dur - 0.25)

    return scene


def reading_disk(tid, function="filemap_fault", io_wait=True):
    def scene(phone, at, dur):
        waiting(tid, "load", BLOCKED)(phone, at, dur)
        phone.trace.blocked_reason(ns(at + dur - 0.1) - 1, tid, function, io_wait, _CPUS[tid])

    return scene


def calling(method, meanwhile=None):
    def scene(phone, at, dur):
        phone.trace.binder_call(ns(at + 0.05), span(dur - 0.1), APP, SERVER_THREAD, SERVER, 1, 1000)
        phone.slice(SERVER_THREAD, at + 0.1, dur - 0.2, f"AIDL::java::{method}::server")
        serve = meanwhile or busy(SERVER_THREAD, "lookup")
        waiting(APP, "onDraw", waker=SERVER_THREAD)(phone, at, dur)
        serve(phone, at + 0.11, dur - 0.22)

    return scene


def behind_hog(phone, at, dur):
    phone.run(HOG, at - 0.5, dur - 0.5, cpu=_CPUS[APP])
    phone.run(APP, at + dur - 1, 1, ready=at)


def monitor(owner=WORKER, holder="Cache.fill", waiter="Cache.get"):
    return (
        f"monitor contention with owner {_NAMES[owner]} ({owner}) at void com.example.{holder}()"
        f"(Cache.java:10) waiters=0 blocking from int com.example.{waiter}(int)(Cache.java:20)"
    )
