"""adbd's services: shell, exec, and enough of file transfer for `adb push`."""

import contextlib
import os
import signal
import struct
import subprocess
import threading
from collections.abc import Callable
from typing import IO, TYPE_CHECKING

from .transport import Stream

if TYPE_CHECKING:
    from .device import Device

FRAME = struct.Struct("<BI")
STDIN, STDOUT, STDERR, STATUS, STDIN_CLOSED = range(5)
SYNC = struct.Struct("<4sI")
SYNC_CHUNK = 64 * 1024


def _pump(pipe: IO[bytes], send: Callable[[bytes], None]) -> None:
    with pipe, contextlib.suppress(EOFError):
        while data := os.read(pipe.fileno(), SYNC_CHUNK):
            send(data)


def _feed(stream: Stream, process: subprocess.Popen) -> None:
    """Passes standard input on, and hangs up on the command when the host goes, as adbd does."""
    with contextlib.suppress(EOFError, OSError):
        while True:
            kind, size = FRAME.unpack(stream.read(FRAME.size))
            data = stream.read(size)
            if kind == STDIN:
                process.stdin.write(data)
            elif kind == STDIN_CLOSED:
                process.stdin.close()
    stream.closed.wait()
    process.stdin.close()
    process.send_signal(signal.SIGHUP)


def shell_v2(device: "Device", command: str, stream: Stream) -> None:
    def sender(kind: int) -> Callable[[bytes], None]:
        def send(data: bytes) -> None:
            data = device.as_seen_on_device(data)
            stream.write(FRAME.pack(kind, len(data)) + data)

        return send

    process = device.spawn(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    threading.Thread(target=_feed, args=(stream, process), daemon=True).start()
    errors = threading.Thread(target=_pump, args=(process.stderr, sender(STDERR)), daemon=True)
    errors.start()
    _pump(process.stdout, sender(STDOUT))
    errors.join()
    status = process.wait()
    stream.write(FRAME.pack(STATUS, 1) + bytes([status if status >= 0 else 128 - status]))


def shell_v1(device: "Device", command: str, stream: Stream) -> None:
    """Before Android 7: a terminal's line ends, one stream and no status."""
    process = device.spawn(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
    output = device.as_seen_on_device(process.communicate()[0])
    stream.write(output.replace(b"\n", b"\r\n"))


def exec_out(device: "Device", command: str, stream: Stream) -> None:
    process = device.spawn(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
    data = process.communicate()[0]
    stream.write(data[: len(data) // 2] if device.has_fault("short_pull") else data)


def _fail(stream: Stream, reason: str) -> None:
    stream.write(SYNC.pack(b"FAIL", len(reason)) + reason.encode())


def _stat(device: "Device", path: str, stream: Stream) -> None:
    fields = (0, 0, 0)
    with contextlib.suppress(OSError):
        status = device.path(path).stat()
        fields = (status.st_mode, status.st_size, int(status.st_mtime))
    stream.write(b"STAT" + struct.pack("<III", *fields))


def _push(device: "Device", request: str, stream: Stream) -> None:
    path = request.rpartition(",")[0]
    data = bytearray()
    while (header := SYNC.unpack(stream.read(SYNC.size)))[0] == b"DATA":
        data += stream.read(header[1])
    device.step(f"push {path}", stream)
    if device.has_fault("full_before_start"):
        return _fail(stream, "write failed: No space left on device")
    device.path(path).parent.mkdir(parents=True, exist_ok=True)
    device.path(path).write_bytes(data)
    stream.write(SYNC.pack(b"OKAY", 0))


def sync(device: "Device", stream: Stream) -> None:
    handlers = {b"STAT": _stat, b"SEND": _push}
    while (header := SYNC.unpack(stream.read(SYNC.size)))[0] in handlers:
        handlers[header[0]](device, stream.read(header[1]).decode(), stream)
