"""Writes ART's method traces, in each of their layouts. Times are microseconds."""

import struct

ENTER, EXIT, UNWIND = range(3)
START = 1_000_000
TICKS_PER_US, FIRST_TICK = 25, 777


def leb(value, signed=False):
    out = bytearray()
    while not (-64 <= value < 64 if signed else value < 128):
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value & 0x7F])


def counted(text):
    return struct.pack("<H", len(text)) + text.encode()


class MethodTrace:
    def __init__(self, clock="dual", **settings):
        self.settings = {"clock": clock, "pid": 50, **settings}
        self.is_dual = clock == "dual"
        self.methods, self.threads, self.events = {}, {1: "main"}, []

    def enter(self, name, wall, cpu=None, thread=1, action=ENTER):
        method = self.methods.setdefault(name, 4 * (len(self.methods) + 1))
        self.threads.setdefault(thread, f"worker{thread}")
        self.events.append((thread, method, action, wall, wall if cpu is None else cpu))

    def exit(self, name, wall, cpu=None, thread=1, action=EXIT):
        self.enter(name, wall, cpu, thread, action)

    def _lines(self):
        for name, method in self.methods.items():
            yield method, "\t".join([*name.rsplit(".", 1), "()V", "A.java\n"])

    def _text(self, version, lists=True):
        text = f"*version\n{version}\n"
        text += "".join(f"{key.replace('_', '-')}={it}\n" for key, it in self.settings.items())
        if lists:
            text += "*threads\n" + "".join(f"{n}\t{name}\n" for n, name in self.threads.items())
            text += "*methods\n" + "".join(f"{n:#x}\t{line}" for n, line in self._lines())
        return (text + "*end\n").encode()

    def _records(self, version):
        for thread, method, action, wall, cpu in self.events:
            times = [time % 2**32 for time in ([cpu, wall] if self.is_dual else [wall])]
            layout = "<" + ("B" if version == 1 else "H") + "I" * (1 + len(times))
            yield struct.pack(layout, thread, method | action, *times)

    def _header(self, version):
        fields = struct.pack("<HHQH", version, 32, START, 14 if self.is_dual else 10)
        return (b"SLOW" + fields).ljust(32, b"\0")

    def classic(self, version=3):
        return self._text(version) + self._header(version) + b"".join(self._records(version))

    def streaming(self, version=3):
        data = self._header(0xF0 | version)
        for method, line in self._lines():
            data += b"\0\0\1" + counted(f"{method:#x}\t{line}")
        for thread, name in self.threads.items():
            data += b"\0\0\2" + struct.pack("<H", thread) + counted(name)
        text = self._text(version, lists=False)
        data += b"".join(self._records(version))
        return data + b"\0\0\3" + struct.pack("<I", len(text)) + text

    def _block(self, events, ticks):
        data, last_first, last_method, last_wall, last_cpu = b"", 0, 0, 0, 0
        for _, method, action, wall, cpu in events:
            first = ((FIRST_TICK + wall * TICKS_PER_US) << 2 if ticks else method) | action
            data += leb(first - last_first, signed=True)
            data += b"" if ticks else leb((wall - last_wall) * 1000)
            data += leb((cpu - last_cpu) * 1000) if self.is_dual else b""
            if ticks and action == ENTER:
                data += leb(method - last_method, signed=True)
                last_method = method
            last_first, last_wall, last_cpu = first, wall, cpu
        return struct.pack("<I", len(events))[:3] + struct.pack("<I", len(data)) + data

    def packets(self, ticks=True, states_frequency=True):
        version = 5 if self.is_dual else 4
        counter = (FIRST_TICK, TICKS_PER_US * 10**6) if ticks and states_frequency else (0, 0)
        data = b"SLOW" + struct.pack("<HQQQH", version, START * 1000, *counter, 0)
        for method, line in self._lines():
            data += b"\1" + struct.pack("<Q", method) + counted(line)
        for thread, name in self.threads.items():
            data += b"\0" + struct.pack("<I", thread) + counted(name)
            events = [event for event in self.events if event[0] == thread]
            data += b"\2" + struct.pack("<I", thread) + self._block(events, ticks)
        return data + b"\3" + counted(self._text(version, lists=False).decode())


def one_call():
    trace = MethodTrace()
    trace.enter("shop.Cart.total", 0)
    trace.exit("shop.Cart.total", 100)
    return trace.streaming()
