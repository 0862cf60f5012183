"""The device's side of adb's wire protocol: one connection, and the streams within it."""

import contextlib
import itertools
import socket
import struct
import threading
from collections.abc import Callable

HEADER = struct.Struct("<4sIIIII")
VERSION = 0x01000001
MAX_PAYLOAD = 256 * 1024
AUTH_TOKEN = 1
AUTH_PUBLIC_KEY = 3


class Stream:
    """A byte stream that the host opened. Reads and writes raise EOFError once it is closed."""

    def __init__(self, link: "Link", own_id: int, host_id: int) -> None:
        self._link = link
        self._ids = (own_id, host_id)
        self._changed = threading.Condition()
        self._writing = threading.Lock()
        self._received = bytearray()
        self._acknowledged = True
        self.closed = threading.Event()

    def read(self, size: int) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: len(self._received) >= size or self.closed.is_set())
            if len(self._received) < size:
                raise EOFError
            data = bytes(self._received[:size])
            del self._received[:size]
            return data

    def write(self, data: bytes) -> None:
        with self._writing, self._changed:
            for start in range(0, len(data), MAX_PAYLOAD):
                self._acknowledged = False
                self._link.send(b"WRTE", *self._ids, data[start : start + MAX_PAYLOAD])
                self._changed.wait_for(lambda: self._acknowledged or self.closed.is_set())
                if not self._acknowledged:
                    raise EOFError

    def close(self) -> None:
        if not self.closed.is_set():
            self._link.send(b"CLSE", *self._ids)
        self.deliver(b"CLSE", b"")

    def deliver(self, command: bytes, payload: bytes) -> None:
        with self._changed:
            if command == b"WRTE":
                self._received += payload
                self._link.send(b"OKAY", *self._ids)
            elif command == b"OKAY":
                self._acknowledged = True
            elif command == b"CLSE":
                self.closed.set()
            self._changed.notify_all()


class Link:
    """Serves one adb server. `serve` is called on a new thread for each stream that it opens."""

    def __init__(
        self,
        connection: socket.socket,
        banner: bytes | None,
        serve: Callable[[str, Stream], None],
    ) -> None:
        """A device without a banner never authorises the host."""
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection = connection
        self._banner = banner
        self._serve = serve
        self._sending = threading.Lock()
        self._streams: dict[int, Stream] = {}
        self._ids = itertools.count(1)
        threading.Thread(target=self._receive, daemon=True).start()

    def send(self, command: bytes, arg0: int, arg1: int, payload: bytes = b"") -> None:
        magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
        with self._sending, contextlib.suppress(OSError):
            header = HEADER.pack(command, arg0, arg1, len(payload), 0, magic)
            self._connection.sendall(header + payload)

    def drop(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _receive(self) -> None:
        with self._connection, self._connection.makefile("rb") as wire:
            with contextlib.suppress(OSError):
                while len(header := wire.read(HEADER.size)) == HEADER.size:
                    command, arg0, arg1, size, _, _ = HEADER.unpack(header)
                    self._dispatch(command, arg0, arg1, wire.read(size))
        for stream in self._streams.values():
            stream.deliver(b"CLSE", b"")

    def _dispatch(self, command: bytes, arg0: int, arg1: int, payload: bytes) -> None:
        if command == b"CNXN" and self._banner:
            self.send(b"CNXN", VERSION, MAX_PAYLOAD, self._banner)
        elif command in (b"CNXN", b"AUTH"):
            if (command, arg0) != (b"AUTH", AUTH_PUBLIC_KEY):
                self.send(b"AUTH", AUTH_TOKEN, 0, bytes(20))
        elif command == b"OPEN":
            own_id = next(self._ids)
            self._streams[own_id] = stream = Stream(self, own_id, arg0)
            self.send(b"OKAY", own_id, arg0)
            service = payload.rstrip(b"\0").decode(errors="surrogateescape")
            threading.Thread(target=self._run, args=(service, stream), daemon=True).start()
        elif arg1 in self._streams:
            self._streams[arg1].deliver(command, payload)

    def _run(self, service: str, stream: Stream) -> None:
        with contextlib.closing(stream), contextlib.suppress(EOFError):
            self._serve(service, stream)
