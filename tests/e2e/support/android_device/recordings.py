"""The small invented recordings that the stand-in's recorders give, and protobuf's wire format."""

import struct

APP_PID = 4321
START_NS = 1_000_000_000
MS = 1_000_000


def _varint(value: int) -> bytes:
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def encode(*fields: tuple[int, int | str | bytes]) -> bytes:
    out = bytearray()
    for number, value in fields:
        if isinstance(value, int):
            out += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += _varint(number << 3 | 2) + _varint(len(data)) + data
    return bytes(out)


def decode(data: bytes) -> dict[int, list]:
    """Values by field number. Raises ValueError or IndexError on what is not a message."""
    at = 0

    def varint() -> int:
        nonlocal at
        value = shift = 0
        while True:
            at += 1
            value |= (data[at - 1] & 0x7F) << shift
            if data[at - 1] < 0x80:
                return value
            shift += 7

    fields: dict[int, list] = {}
    while at < len(data):
        number, kind = divmod(varint(), 8)
        if kind == 0:
            fields.setdefault(number, []).append(varint())
            continue
        size = varint() if kind == 2 else {1: 8, 5: 4}.get(kind, len(data))
        if at + size > len(data):
            raise ValueError("not a protobuf message")
        fields.setdefault(number, []).append(data[at : at + size])
        at += size
    return fields


def packet(*fields: tuple[int, int | str | bytes]) -> bytes:
    return encode((1, encode((10, 1), *fields)))


def process_packets(app: str) -> bytes:
    clocks = (encode((1, clock), (2, START_NS)) for clock in range(1, 7))
    tree = encode((1, encode((1, APP_PID), (2, 1), (3, app), (5, 10057))))
    return packet((6, encode(*((1, clock) for clock in clocks)))) + packet((8, START_NS), (2, tree))


def ftrace_packet(app: str, slices: bool) -> bytes:
    """Ten frames: the app runs for 5 ms in every 16."""
    idle, busy = ("swapper/0", 0), (app[-15:], APP_PID)

    def event(time: int, pid: int, kind: int, body: bytes) -> tuple[int, bytes]:
        return 2, encode((1, time), (2, pid), (kind, body))

    def switch(time: int, old: tuple[str, int], new: tuple[str, int]) -> tuple[int, bytes]:
        body = encode((1, old[0]), (2, old[1]), (3, 120), (4, 1), (5, new[0]), (6, new[1]))
        return event(time, old[1], 4, body + encode((7, 120)))

    events = []
    for start in range(START_NS, START_NS + 160 * MS, 16 * MS):
        events.append(switch(start, idle, busy))
        if slices:
            begin = f"B|{APP_PID}|Choreographer#doFrame\n"
            events.append(event(start + MS, APP_PID, 3, encode((2, begin))))
            events.append(event(start + 4 * MS, APP_PID, 3, encode((2, f"E|{APP_PID}\n"))))
        events.append(switch(start + 5 * MS, busy, idle))
    return packet((1, encode((1, 0), *events)))


def native_heap_packet(allocates: bool, overran: bool) -> bytes:
    dump = encode((1, APP_PID), (7, int(overran)), (9, START_NS + MS))
    if allocates:
        dump += encode((2, encode((1, 1), (2, 8192), (3, 4096), (5, 2), (6, 1))))
    profile = encode(
        (1, encode((1, 1), (2, "load_texture"))),
        (1, encode((1, 2), (2, "libgame.so"))),
        (4, encode((1, 1), (2, 2), (7, 2))),
        (2, encode((1, 1), (2, 1), (3, 1), (4, 64))),
        (3, encode((1, 1), (2, 1))),
        (5, dump),
        (7, 0),
    )
    return packet((8, START_NS + MS), (37, profile))


def java_heap_packet() -> bytes:
    graph = encode(
        (1, APP_PID),
        (9, encode((1, 1), (3, "com.example.Cache"), (4, 64))),
        (2, encode((1, 1), (2, 1), (3, 64))),
        (7, encode((1, 1), (2, 1))),
        (6, 0),
    )
    return packet((8, START_NS + MS), (56, graph))


def _padded(text: str) -> bytes:
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def perf_data(app: str, event: str) -> bytes:
    """Forty samples of libgame.so: main calls draw in thirty and update in ten."""
    base, library = 0x7000_0000, "/data/app/lib/libgame.so"
    symbols = {"main": 0x1000, "draw": 0x1100, "update": 0x1200}

    def record(kind: int, body: bytes) -> bytes:
        return struct.pack("<IHH", kind, 2, len(body) + 8) + body

    ids = struct.pack("<II", APP_PID, APP_PID)
    data = record(3, ids + _padded(app))
    data += record(1, ids + struct.pack("<QQQ", base, 0x2000, 0) + _padded(library))
    for index in range(40):
        stack = [base + symbols[name] + 8 for name in ("draw" if index % 4 else "update", "main")]
        fields = struct.pack("<QQQQQ", START_NS + index * MS, MS, len(stack), *stack)
        data += record(9, struct.pack("<Q", stack[0]) + ids + fields)

    table = library.encode() + b"\0" + struct.pack("<IQI", 2, 0, len(symbols))
    for name, address in symbols.items():
        table += struct.pack("<QI", address, 0x100) + name.encode() + b"\0"
    table += struct.pack("<Q", 0)
    kind, config = (0, 0) if event.startswith("cpu-cycles") else (1, 0)
    meta = f"event_type_info\0{event},{kind},{config}\0app_package_name\0{app}\0".encode()
    features = [struct.pack("<I", len(table)) + table, meta]  # Features 128 and 129.

    ip_tid_time_callchain_period = 0x127
    attr = struct.pack("<IIQQQ", kind, 112, config, 1000, ip_tid_time_callchain_period)
    attr = attr.ljust(112 + 16, b"\0")
    sections = struct.pack("<8Q", 104, len(attr), 104, len(attr), 104 + len(attr), len(data), 0, 0)
    out = b"PERFILE2" + sections + (3 << 128).to_bytes(32, "little") + attr + data
    offset = len(out) + 16 * len(features)
    for feature in features:
        out += struct.pack("<QQ", offset, len(feature))
        offset += len(feature)
    return out + b"".join(features)
