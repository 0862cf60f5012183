"""The stand-in's perfetto, with the habits and refusals of each API level."""

import os
import re
import signal
import sys
import time

from ..protobuf import decode
from . import recordings
from .state import API, ARGS, IS_DEBUG_BUILD, IS_PUSHED, catch, fault, log, option, processes

from .state import read, record, text, write  # fmt: skip

# The level of the program, as opposed to that of the platform.
LEVEL = 99 if IS_PUSHED else API
# What Perfetto accepts as an event's name, and as a category's or an app's. One other name, and it
# drops the whole data source without a word.
EVENT_NAME, ATRACE_NAME = (
    (r"[\w.]*", r"[\w.]*") if LEVEL <= 28 else
    (r"(\w+/)?\w*\*?", r"[\w.*]*") if LEVEL <= 30 else
    (r"([ -)+-.0-~]+/)?[ -)+-.0-~]*\*?", r"[ -~]*")
)  # fmt: skip
# The level from which the policy of a user build allows an event.
ALLOWED_SINCE = {"sched_waking": 31, "sched_wakeup_new": 31, "rss_stat": 29}
EVENTS_OF_CATEGORY = {
    "sched": {"sched_switch", "sched_waking", "sched_blocked_reason"},
    "freq": {"cpu_frequency"},
}
SOURCES_SINCE = {
    "linux.sys_stats": 29,
    "android.log": 29,
    "android.heapprofd": 29,
    "android.java_hprof": 30,
    "linux.perf": 30,
    "android.surfaceflinger.frametimeline": 31,
}


class Config:
    """The few facts that the stand-in needs from a config in either form."""

    def __init__(self, data: bytes) -> None:
        self.encoded = None if "--txt" in ARGS else data
        if "--txt" in ARGS:
            config = data.decode()
            if "no_such_field" in config or not config.isascii():
                raise ValueError('-:3:1 error: No field named "no_such_field" in proto TraceConfig')
            self.duration_ms = int((re.findall(r"\bduration_ms: *(\d+)", config) or [0])[-1])
            self.sources = re.findall(r'\bname: *"(.*?)"', config)

            def values(name: str, *_: int) -> list:
                return re.findall(rf'\b{name}: *"?([^"\n]*)', config)

        else:
            fields = decode(data)
            sources = [decode(decode(source)[1][0]) for source in fields.get(2, [])]
            self.duration_ms = fields.get(3, [0])[-1]
            self.sources = [source[1][0].decode() for source in sources]

            def values(name: str, section: int, number: int) -> list:
                bodies = (decode(body) for source in sources for body in source.get(section, []))
                found = [value for body in bodies for value in body.get(number, [])]
                return [v.decode() if isinstance(v, bytes) else v for v in found]

        self.events = values("ftrace_events", 100, 1)
        self.categories = values("atrace_categories", 100, 2)
        self.atrace_apps = values("atrace_apps", 100, 3)
        self.polls_processes = bool(values("proc_stats_poll_ms", 103, 4))
        self.heap_names = values("process_cmdline", 105, 2) + values("process_cmdline", 110, 1)
        self.heap_pids = [int(pid) for pid in values("pid", 105, 4) + values("pid", 110, 2)]

    def has_source(self, name: str) -> bool:
        return name in self.sources and API >= SOURCES_SINCE.get(name, 0)

    def ftrace_works(self) -> bool:
        names = [(EVENT_NAME, name) for name in self.events]
        names += [(ATRACE_NAME, name) for name in self.categories + self.atrace_apps]
        is_valid = all(re.fullmatch(pattern, name, re.ASCII) for pattern, name in names)
        return self.has_source("linux.ftrace") and is_valid and not fault("ftrace_in_use")

    def enabled_categories(self) -> set[str]:
        """atrace enables nothing when it is given one category that it does not know."""
        are_known = set(self.categories) <= set(text("props/categories").split())
        return set(self.categories) if are_known and self.ftrace_works() else set()

    def enabled_events(self) -> set[str]:
        events = {name.rpartition("/")[2] for name in self.events}
        events = events.union(*(EVENTS_OF_CATEGORY.get(name, ()) for name in self.categories))
        events -= set(text("props/lacking_events").split())
        return {e for e in events if IS_DEBUG_BUILD or API >= ALLOWED_SINCE.get(e, 0)}


def _heaps(config: Config) -> bytes:
    trace = b""
    for pid, name, _ in processes():
        kind = text(f"apps/{name.partition(':')[0]}/type")
        is_open = kind != "non_profileable" or IS_DEBUG_BUILD
        if not is_open or (name not in config.heap_names and pid not in config.heap_pids):
            continue
        if config.has_source("android.heapprofd"):
            trace += recordings.native_heap(pid, not fault("idle_heap"), fault("heap_overrun"))
        if config.has_source("android.java_hprof"):
            trace += recordings.java_heap(pid)
    return trace


def _trace(config: Config) -> bytes:
    app = (config.heap_names or ["com.example.app"])[0]
    lacking = text("props/lacking_events").split()
    refused = [name for name in config.events if name.rpartition("/")[2] in lacking and API >= 33]
    trace = recordings.process_names(app) + recordings.setup(config.encoded, refused)
    if config.ftrace_works():
        categories = set() if fault("no_slices") else config.enabled_categories()
        has_own_markers = app in config.atrace_apps or "*" in config.atrace_apps
        trace += recordings.kernel_events(app, config.enabled_events(), categories, has_own_markers)
    if config.has_source("android.surfaceflinger.frametimeline") and not fault("no_slices"):
        trace += recordings.frame_timeline()
    if config.polls_processes and API >= 29:
        trace += recordings.memory_counters()
    if config.has_source("linux.perf") and not fault("no_samples"):
        trace += recordings.stack_sample()
    if config.has_source("android.log") and IS_DEBUG_BUILD:
        trace += recordings.log_message()
    return read("perfetto.replay") or trace + _heaps(config)


def main() -> int:
    output = option("-o")
    if LEVEL == 28 and "--txt" in ARGS:
        return log("perfetto: unrecognized option `--txt'")
    if option("-c") != "-":
        return log(f"Could not open {option('-c')} (errno: 13, Permission denied)")
    data = sys.stdin.buffer.read()
    if not data:
        return log("The TraceConfig is empty")
    has_service = "PERFETTO_CONSUMER_SOCK_NAME" not in os.environ
    if has_service:
        write("seen/perfetto.args", "\0".join(ARGS).encode())
        write("seen/perfetto.config", data)
    try:
        config = Config(data)
    except (ValueError, LookupError) as error:
        return log(f"{error}\nperfetto_cmd.cc:704 The trace config is invalid, bailing out.")
    if not IS_PUSHED and "/data/misc/perfetto-traces/" not in output:
        return log(f"Failed to open {output} (errno: 13, Permission denied)")

    write(output, b"")
    if not IS_PUSHED and (text("props/init.svc.traced") != "running" or not has_service):
        return log("perfetto_cmd.cc:1214 Could not connect to the traced socket.")
    stop_signals = catch({signal.SIGINT} if LEVEL == 28 else {signal.SIGINT, signal.SIGTERM})
    while fault("silent_start"):
        time.sleep(0.05)
    log("\033[2m[001.000] perfetto_cmd.cc:1164\033[0m Connected to the Perfetto traced service")
    if fault("service_error"):
        os.unlink(output)
        return log("perfetto_cmd.cc:1262 Service error: Too many concurrent tracing sesions", 0)

    flags = "props/debug.atrace.tags.enableflags"
    write(flags, b"0xa\n" if config.enabled_categories() else b"0\n")
    apps = {*config.heap_names, *config.atrace_apps} - {"*"}
    while fault("outlasts_launch") and not apps <= {name for _, name, _ in processes()}:
        time.sleep(0.01)
    seconds = 0.01 if fault("size_limit") else config.duration_ms / 1000
    record(seconds, lambda: signal.sigpending() & stop_signals)
    write(flags, b"0\n")

    trace = _trace(config)
    if fault("full_while_recording"):
        write(output, trace[:-20])
        return log("perfetto_cmd.cc:1245 Failed to write packets (No space left on device)")
    write(output, trace)
    return log(f"perfetto_cmd.cc:1321 Wrote {len(trace)} bytes into {output}", 0)
