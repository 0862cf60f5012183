"""What the stand-in's recorders share: the device's files, their arguments and their waiting."""

import os
import shlex
import signal
import sys
import time

DEVICE = os.environ["DEVICE"]
ARGS = sys.argv[1:]
IS_PUSHED = "/system/bin/" not in os.path.realpath(sys.argv[0])


def read(path: str) -> bytes:
    try:
        with open(f"{DEVICE}/{path}", "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def write(path: str, data: bytes) -> None:
    with open(os.path.join(DEVICE, path), "wb") as file:
        file.write(data)


def text(path: str) -> str:
    return read(path).decode().strip()


def fault(name: str) -> bool:
    return os.path.exists(f"{DEVICE}/faults/{name}")


def option(name: str, default: str = "") -> str:
    return ARGS[ARGS.index(name) + 1] if name in ARGS else default


def log(line: str, status: int = 1) -> int:
    print(line, file=sys.stderr, flush=True)
    return status


API = int(text("props/ro.build.version.sdk"))
IS_DEBUG_BUILD = text("props/ro.debuggable") == "1"


def processes() -> list[tuple[int, str, str]]:
    """The pid, name and user of each."""
    names = os.listdir(f"{DEVICE}/processes")
    pairs = ((pid, name) for name in names for pid in os.listdir(f"{DEVICE}/processes/{name}"))
    return sorted((int(pid), name, text(f"processes/{name}/{pid}")) for pid, name in pairs)


def linger_in_exec() -> None:
    """While the kernel starts a program, its command line reads as empty. The fault slow_exec makes
    that last half a second, once, and is gone when it has begun."""
    if fault("slow_exec"):
        script = '/bin/rm "$DEVICE/faults/slow_exec"; /bin/sleep 0.5; eval "exec $PROGRAM"'
        os.execve("/bin/sh", ["sh", "-c", script], os.environ | {"PROGRAM": shlex.join(sys.argv)})


def catch(stop_signals: set[int]) -> set[int]:
    signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals)
    for number in stop_signals:
        signal.signal(number, signal.SIG_DFL)
    return stop_signals


def record(seconds: float, should_stop) -> None:
    """Waits for the time (for ever if zero), or until `should_stop()`."""
    write("seen/recording", b"%d\n" % os.getpid())
    deadline = time.monotonic() + seconds if seconds else float("inf")
    while fault("never_ends") or (time.monotonic() < deadline and not should_stop()):
        time.sleep(0.01)
    # Of recorders that overlap, the file names the latest.
    if read("seen/recording") == b"%d\n" % os.getpid():
        os.unlink(f"{DEVICE}/seen/recording")
