"""The stand-in's perfetto and simpleperf, with the habits and refusals of each API level."""

import os
import re
import signal
import sys
import time

from ..protobuf import decode
from . import recordings

DEVICE = os.environ["DEVICE"]
ARGS = sys.argv[1:]
IS_PUSHED = "/system/bin/" not in os.path.realpath(sys.argv[0])


def _read(path: str) -> bytes:
    try:
        with open(f"{DEVICE}/{path}", "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def _write(path: str, data: bytes) -> None:
    with open(os.path.join(DEVICE, path), "wb") as file:
        file.write(data)


def _text(path: str) -> str:
    return _read(path).decode().strip()


def _fault(name: str) -> bool:
    return os.path.exists(f"{DEVICE}/faults/{name}")


def _option(name: str, default: str = "") -> str:
    return ARGS[ARGS.index(name) + 1] if name in ARGS else default


def _log(text: str, status: int = 1) -> int:
    print(text, file=sys.stderr, flush=True)
    return status


API = int(_text("props/ro.build.version.sdk"))


def _record(seconds: float, stop_signals: set[int]) -> None:
    """Waits for the time (for ever if zero) or for one of the blocked signals."""
    _write("seen/recording", b"%d\n" % os.getpid())
    deadline = time.monotonic() + seconds if seconds else float("inf")
    while _fault("never_ends") or time.monotonic() < deadline:
        if signal.sigpending() & stop_signals and not _fault("never_ends"):
            break
        time.sleep(0.01)
    # Of recorders that overlap, the file names the latest.
    if _read("seen/recording") == b"%d\n" % os.getpid():
        os.unlink(f"{DEVICE}/seen/recording")


def _catch(stop_signals: set[int]) -> set[int]:
    signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals)
    for number in stop_signals:
        signal.signal(number, signal.SIG_DFL)
    return stop_signals


class _Config:
    """The few facts that the stand-in needs from a config in either form."""

    def __init__(self, data: bytes) -> None:
        if "--txt" in ARGS:
            text = data.decode()
            if "no_such_field" in text or not text.isascii():
                raise ValueError('-:3:1 error: No field named "no_such_field" in proto TraceConfig')
            self.duration_ms = int((re.findall(r"\bduration_ms: *(\d+)", text) or [0])[-1])
            self.sources = re.findall(r'\bname: *"(.*?)"', text)
            self.categories = re.findall(r'atrace_categories: *"(.*?)"', text)
            self.apps = re.findall(r'process_cmdline: *"(.*?)"', text)
            return
        config = decode(data)
        sources = [decode(decode(source)[1][0]) for source in config.get(2, [])]

        def strings(section: int, number: int) -> list[str]:
            sections = (decode(body) for source in sources for body in source.get(section, []))
            return [value.decode() for fields in sections for value in fields.get(number, [])]

        self.duration_ms = config.get(3, [0])[-1]
        self.sources = [source[1][0].decode() for source in sources]
        self.categories = strings(100, 2)
        self.apps = strings(105, 2) + strings(110, 1)


def _trace(config: _Config, atrace_works: bool) -> bytes:
    app = (config.apps or ["com.example.app"])[0]
    trace = recordings.process_packets(app)
    if "linux.ftrace" in config.sources:
        trace += recordings.ftrace_packet(app, atrace_works and not _fault("no_slices"))
    allowed = _text(f"apps/{app}/type") != "non_profileable" or _text("props/ro.debuggable") == "1"
    if allowed and _text(f"apps/{app}/pid"):
        if "android.heapprofd" in config.sources and API >= 29:
            trace += recordings.native_heap_packet(not _fault("idle_heap"), _fault("heap_overrun"))
        if "android.java_hprof" in config.sources and API >= 30:
            trace += recordings.java_heap_packet()
    return _read("perfetto.replay") or trace


def perfetto() -> int:
    _write("seen/perfetto.args", "\0".join(ARGS).encode())
    output = _option("-o")
    is_first_version = API == 28 and not IS_PUSHED
    if is_first_version and "--txt" in ARGS:
        return _log("perfetto: unrecognized option `--txt'")
    if _option("-c") != "-":
        return _log(f"Could not open {_option('-c')} (errno: 13, Permission denied)")
    data = sys.stdin.buffer.read()
    _write("seen/perfetto.config", data)
    try:
        config = _Config(data)
    except (ValueError, LookupError) as error:
        return _log(f"{error}\nperfetto_cmd.cc:704 The trace config is invalid, bailing out.")
    if not IS_PUSHED:
        if _text("props/init.svc.traced") != "running":
            return _log("perfetto_cmd.cc:1214 Could not connect to the traced socket.")
        if "/data/misc/perfetto-traces/" not in output:
            return _log(f"Failed to open {output} (errno: 13, Permission denied)")

    _write(output, b"")
    stop_signals = _catch({signal.SIGINT} if is_first_version else {signal.SIGINT, signal.SIGTERM})
    while _fault("silent_start"):
        time.sleep(0.05)
    _log("\033[2m[001.000] perfetto_cmd.cc:1164\033[0m Connected to the Perfetto traced service")
    if _fault("service_error"):
        os.unlink(output)
        return _log("perfetto_cmd.cc:1262 Service error: Too many concurrent tracing sesions", 0)

    # atrace enables nothing when it is given one category that it does not know.
    known = _text("props/categories").split()
    atrace_works = bool(config.categories) and all(name in known for name in config.categories)
    _write("props/debug.atrace.tags.enableflags", b"0xa\n" if atrace_works else b"0\n")
    _record(0.01 if _fault("size_limit") else config.duration_ms / 1000, stop_signals)
    _write("props/debug.atrace.tags.enableflags", b"0\n")

    trace = _trace(config, atrace_works)
    if _fault("full_while_recording"):
        _write(output, trace[:-20])
        return _log("perfetto_cmd.cc:1245 Failed to write packets (No space left on device)")
    _write(output, trace)
    return _log(f"perfetto_cmd.cc:1321 Wrote {len(trace)} bytes into {output}", 0)


def _simpleperf_refusal(app: str, events: list[str]) -> str | None:
    is_root = _text("props/service.adb.root") == "1"
    allowed = ("debuggable", "profileable") if API >= 29 else ("debuggable",)
    if app and not is_root and _text(f"apps/{app}/type") not in allowed:
        if API in (29, 30):
            return f"package is neither debuggable nor profileable from shell: {app}"
        return f"Package {app} doesn't exist or isn't debuggable/profileable."
    if "-a" in ARGS and not is_root:
        return "System wide profiling needs root privilege."
    if "-p" in ARGS and not app and not is_root:
        return "failed to open perf event file for event_type cpu-clock: Permission denied"
    for event in events:
        is_hardware = event in ("cpu-cycles", "instructions", "branch-misses")
        if is_hardware and _fault("no_pmu"):
            return f"Event type '{event}' is not supported on the device"
        if not is_hardware and not event.endswith(("-clock", "-faults", "-switches")):
            return f"Unknown event_type '{event}', try `simpleperf list`"
    return None


def _counts(events: list[str]) -> bytes:
    rows = [
        f"4.836454(ms),{event},0.004,cpus used," if event.endswith("-clock") else
        f"{224 * (index + 1)},{event},46.315,K/sec,"
        for index, event in enumerate(events)
    ]  # fmt: skip
    lines = ["Performance counter statistics,", *rows, "Total test time,1.000500,seconds,", ""]
    return "\n".join(lines).encode()


def simpleperf() -> int:
    _write("seen/simpleperf.args", "\0".join(ARGS).encode())
    _write("props/security.perf_harden", b"0\n")
    if ARGS[0] == "list":
        print("List of hardware events:\n  cpu-cycles\t\t# Cycles\n")
        print("List of software events:\n  # A remark.\n  cpu-clock\n  page-faults\n")
        return 0
    app, output = _option("--app"), _option("-o")
    default = "cpu-cycles" if ARGS[0] == "record" else "task-clock,context-switches,page-faults"
    events = [name.partition(":")[0] for name in _option("-e", default).split(",")]
    if refusal := _simpleperf_refusal(app, events):
        return _log(f"simpleperf E environment.cpp:829] {refusal}")

    _write(output, b"")
    if app and not _text(f"apps/{app}/pid"):
        _log(f"simpleperf I environment.cpp:541] Waiting for process of app {app}")
        while not _text(f"apps/{app}/pid"):
            time.sleep(0.01)
    stop_signals = _catch({signal.SIGINT, signal.SIGTERM})
    temporary = f"{os.path.dirname(output)}/TemporaryFile-x"
    _write(temporary, b"")
    _record(float(_option("--duration", "0")), stop_signals)
    os.unlink(temporary)

    if ARGS[0] == "stat":
        _write(output, _counts(events))
        return 0
    _write("props/debug.perf_event_mlock_kb", b"32800\n")
    if _fault("full_while_recording"):
        _write(output, bytes(500))
        return _log("simpleperf E record_file_writer.cpp:200] No space left on device")
    _write(output, _read("simpleperf.replay") or recordings.perf_data(app or "init", events[0]))
    return _log("simpleperf I cmd_record.cpp:800] Samples recorded: 40. Samples lost: 0.", 0)
