"""Generates a trace of track events in the form that the Perfetto SDK writes: interned names,
an incremental clock, nested slices with varied annotations, counters and flows."""

import pathlib
import random

THREADS, NAMES, PID = 16, 2000, 1000
EVENTS_IN_CHUNK = 200
BEGIN, END, COUNTER = 1, 2, 4
BOOTTIME, INCREMENTAL_CLOCK = 6, 64


def number(field: int, value: int) -> bytes:
    out = bytearray()
    for rest in (field << 3, value):
        while rest > 0x7F:
            out.append(0x80 | rest & 0x7F)
            rest >>= 7
        out.append(rest)
    return bytes(out)


def nested(field: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    header = number(field, len(body))
    return bytes([header[0] | 2]) + header[1:] + body


def packet(thread: int, *parts: bytes, flags: int = 2) -> bytes:
    return nested(1, *parts, number(13, flags), number(3, 9999), number(10, thread))


def names(field: int, texts: list[str]) -> bytes:
    entries = enumerate(texts, 1)
    return b"".join(nested(field, number(1, i), nested(2, t.encode())) for i, t in entries)


def preamble(thread: int) -> bytes:
    clocks = [
        nested(1, number(1, BOOTTIME), number(2, 10**9)),
        nested(1, number(1, INCREMENTAL_CLOCK), number(2, 10**9), number(3, 1)),
    ]
    defaults = nested(59, number(58, INCREMENTAL_CLOCK), nested(11, number(11, thread)))
    interned = nested(
        12,
        names(1, ["render", "io", "script"]),
        names(2, [f"Component{i}::Method{i % 37}" for i in range(NAMES)]),
        names(3, ["id", "url"]),
    )
    task = nested(4, number(1, PID), number(2, PID + thread), nested(5, b"worker"))
    counter = nested(60, number(1, 100 + thread), number(5, thread), nested(2, b"queue"), nested(8))
    return (
        packet(thread, defaults, interned, nested(6, *clocks), flags=1)
        + packet(thread, nested(60, number(1, thread), task))
        + packet(thread, counter)
    )


def event(generator: random.Random, thread: int, depth: int) -> tuple[bytes, int]:
    """The next event, and how many slices are open after it."""
    draw = generator.random()
    if draw < 0.05:
        value = number(30, generator.randrange(1000))
        return number(9, COUNTER) + number(11, 100 + thread) + value, depth
    if depth > 0 and (draw < 0.55 or depth > 10):
        return number(9, END), depth - 1
    name = 1 + int(NAMES * generator.random() ** 3)
    body = number(9, BEGIN) + number(3, 1 + name % 3) + number(10, name)
    if draw > 0.8:
        body += nested(4, number(1, 1), number(4, generator.randrange(1 << 30)))
    if draw > 0.95:
        url = b"https://example.com/%d" % generator.randrange(100_000)
        body += nested(4, number(1, 2), nested(6, url)) + number(36, generator.randrange(50_000))
    return body, depth + 1


def write(path: pathlib.Path, megabytes: int) -> None:
    generator = random.Random(1)
    depths = dict.fromkeys(range(1, THREADS + 1), 0)
    with path.open("wb") as out:
        out.writelines(map(preamble, depths))
        while out.tell() < megabytes * 1_000_000:
            thread = generator.randint(1, THREADS)
            for _ in range(EVENTS_IN_CHUNK):
                body, depths[thread] = event(generator, thread, depths[thread])
                out.write(packet(thread, number(8, generator.randrange(50_000)), nested(11, body)))
