"""The stand-in's simpleperf, with the habits and refusals of each API level.

Without root, `--app` makes the real one start a copy of itself as the app, which does the work.
The first passes a stop on by closing a pipe, and the copy looks at that only once it records.
"""

import fcntl
import os
import select
import signal
import stat
import subprocess
import sys
import time

from . import recordings
from .state import API, ARGS, DEVICE, catch, fault, log, option, processes, read, record, text

from .state import write  # fmt: skip

IS_ROOT = text("props/service.adb.root") == "1"
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
HARDWARE_EVENTS = ("cpu-cycles", "instructions", "branch-misses", "cache-misses")
HARDWARE_COUNTERS = 2
TRACEPOINTS = f"{DEVICE}/data/local/tmp/tracepoint_events"


def _fail(reason: str) -> int:
    return log(f"simpleperf E environment.cpp:829] {reason}")


def _refusal(app: str, events: list[str]) -> str | None:
    if "-a" in ARGS and not IS_ROOT:
        return "System wide profiling needs root privilege."
    if "-p" in ARGS and not app and not IS_ROOT:
        return "failed to open perf event file for event_type cpu-clock: Permission denied"
    for event in (name.partition(":")[0] for name in events):
        if event in HARDWARE_EVENTS and fault("no_pmu"):
            return f"Event type '{event}' is not supported on the device"
        if event not in HARDWARE_EVENTS and not event.endswith(("-clock", "-faults", "-switches")):
            return f"Unknown event_type '{event}', try `simpleperf list`"
    return None


def _counts(events: list[str]) -> bytes:
    """Two threads each run for a second. With more hardware events than counters, each event is
    counted for a share of that, and nothing is scaled up. From Android 14, each thread has a
    counter on each CPU, which is enabled also while the thread runs on another."""
    names = [event.partition(":")[0] for event in events]
    share = HARDWARE_COUNTERS / max(sum(n in HARDWARE_EVENTS for n in names), HARDWARE_COUNTERS)
    counters = [(tid, cpu) for tid in (4321, 4330) for cpu in ((0, 1) if API >= 34 else (-1,))]
    details, rows = [], []
    for index, (event, name) in enumerate(zip(events, names)):
        part = share if name in HARDWARE_EVENTS else 1
        count = 4836454 if name.endswith("-clock") else round(224 * (index + 1) * part)
        running = round(2e9 * part / len(counters))
        details += [
            f"{name},tid,{tid},cpu,{cpu},count,{count // len(counters)},time_enabled,1000000000,"
            f"time running,{running},id,7,"
            for tid, cpu in counters
        ]
        amount = f"{count / 1e6:f}(ms)" if name.endswith("-clock") else count
        rows.append(f"{amount},{event},46.315,K/sec," + (f"({part:.0%})," if API < 30 else ""))
    lines = ["Performance counter statistics,", *(details if "--verbose" in ARGS else []), *rows]
    return "\n".join([*lines, "Total test time,1.000500,seconds,", ""]).encode()


def _targets(app: str, user: str | None) -> list[tuple[int, str]]:
    """Those of the wanted processes that run, and that `user` can see."""
    pids = option("-p").split(",")
    return [
        (pid, name)
        for pid, name, owner in processes()
        if (str(pid) in pids if "-p" in ARGS else name.partition(":")[0] == app)
        and user in (None, owner)
    ]


def _work(app: str, user: str | None, stop_pipe: int | None) -> int:
    default = "cpu-cycles" if ARGS[0] == "record" else "task-clock,context-switches,page-faults"
    events, output = option("-e", default).split(","), option("-o")
    if refusal := _refusal(app, events):
        return _fail(refusal)
    if app and "-p" not in ARGS and not _targets(app, user):
        log(f"simpleperf I environment.cpp:541] Waiting for process of app {app}")
        while not _targets(app, user):
            time.sleep(0.01)
    targets = _targets(app, user)
    if user and not targets:
        return _fail("failed to open perf event file for event_type cpu-clock: Permission denied")

    def should_stop() -> bool:
        is_closed = stop_pipe is not None and select.select([stop_pipe], [], [], 0)[0]
        has_died = targets and not _targets(app, user)
        return bool(signal.sigpending() & STOP_SIGNALS or is_closed or has_died)

    catch(STOP_SIGNALS)
    temporary = f"{os.path.dirname(output)}/TemporaryFile-x"
    write(temporary, b"")
    record(float(option("--duration", "0")), should_stop)
    os.unlink(temporary)

    if ARGS[0] == "stat":
        write(output, _counts(events))
        return 0
    profile = recordings.perf_data(app or "init", events[0].partition(":")[0], targets)
    # It needs room for a copy of its file, and knows only the limit that it is given.
    size = min(len(profile), int(option("--size-limit", str(len(profile)))))
    if fault("full_while_recording") or 2 * size > int(text("props/free_kb")) * 1024:
        write(output, bytes(500))
        return log("simpleperf E record_file_writer.cpp:200] No space left on device")
    write(output, read("simpleperf.replay") or profile)
    lost = "1,960 (kernelspace: 0, userspace: 1,960)" if fault("lost_samples") else "0"
    return log(f"simpleperf I cmd_record.cpp:800] Samples recorded: 40. Samples lost: {lost}.", 0)


def _lose_forbidden_output() -> None:
    """The app runner of Android 10 and 11 may write to the shell's files, but may not append to
    them or write to its pipes. SELinux puts /dev/null in the place of such a descriptor."""
    appends = fcntl.fcntl(2, fcntl.F_GETFL) & os.O_APPEND
    if appends or not stat.S_ISREG(os.fstat(2).st_mode) or fault("mute_app_runner"):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _as_app(app: str, stop_pipe: int) -> int:
    """`am` and `run-as` are found through PATH, as the real one finds them."""

    def ask(*words: str) -> str:
        return subprocess.run(words, capture_output=True, text=True).stdout.strip()

    kind = text(f"apps/{app}/type")
    user = ask("am", "get-current-user") if API >= 31 else "0"
    if kind == "debuggable":
        named = ("--user", user) if API >= 31 else ()
        user = ask("run-as", app, *named, "sh", "-c", "echo $APP_USER")
    elif API in (29, 30):
        _lose_forbidden_output()
        if kind != "profileable":
            return log(f"simpleperf_app_runner: package isn't profileable from shell: {app}")
    if not user or kind == "non_profileable" or (kind == "profileable" and API < 29):
        return _fail(f"Package {app} doesn't exist or isn't debuggable/profileable.")
    return _work(app, user, stop_pipe)


def _through_a_copy(app: str) -> int:
    write(TRACEPOINTS, b"")
    stop_read, stop_write = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(stop_write)
        status = _as_app(app, stop_read)
        sys.stderr.flush()
        os._exit(status)
    catch(STOP_SIGNALS)
    while (ended := os.waitpid(child, os.WNOHANG))[0] == 0:
        if signal.sigpending() & STOP_SIGNALS:
            os.close(stop_write)
            ended = os.waitpid(child, 0)
            break
        time.sleep(0.01)
    if os.path.exists(TRACEPOINTS):
        os.unlink(TRACEPOINTS)
    return int(ended[1] != 0)


def main() -> int:
    write("seen/simpleperf.args", "\0".join(ARGS).encode())
    write("props/security.perf_harden", b"0\n")
    if ARGS[0] == "list":
        print("List of hardware events:\n  cpu-cycles\t\t# Cycles\n")
        print("List of software events:\n  # A remark.\n  cpu-clock\n  page-faults\n")
        return 0
    if ARGS[0] == "record":
        write("props/debug.perf_event_mlock_kb", b"32800\n")
    write(option("-o"), b"")
    app = option("--app")
    return _through_a_copy(app) if app and not IS_ROOT else _work(app, None, None)
