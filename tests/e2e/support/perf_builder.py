"""Writes small perf.data files, in the dialects of Linux perf and simpleperf.

    data = PerfData()
    data.comm(10, "app")
    data.mmap(10, 0x1000, 0x1000, "/bin/app")
    data.symbols("/bin/app", {"main": (0x0, 0x100), "work": (0x100, 0x100)})
    data.sample(10, [0x1110, 0x1010])  # leaf first
    data.write(tmp_path / "perf.data")

Records get increasing times unless they are given one.
"""

import struct
from dataclasses import dataclass

from .protobuf import message

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << n for n in range(11))
BRANCH_STACK, REGS_USER, STACK_USER, IDENTIFIER = 1 << 11, 1 << 12, 1 << 13, 1 << 16
USUAL_FIELDS = IP | TID | TIME | CALLCHAIN | ID | CPU | PERIOD

CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
KERNEL_START = 0xFFFF_8000_0000_0000
MODE_KERNEL, MODE_USER = 1, 2
FILE_KERNEL, FILE_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP = range(5)
PROT_JIT = 0x4000

HEADER_SIZE, ATTR_SIZE = 104, 112
FIRST_ID = 100


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    period: int = 1_000_000
    fields: int = USUAL_FIELDS
    read_format: int = 0
    branch_type: int = 0
    regs_mask: int = 0


CYCLES = Event("cpu-cycles", type=0, config=0)
SCHED_SWITCH = Event("sched:sched_switch", type=2, config=300, period=1)


def u32(*values):
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


def u64(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text, alignment=8):
    raw = (text.encode() if isinstance(text, str) else text) + b"\0"
    return raw + bytes(-len(raw) % alignment)


def counted(text):
    raw = padded(text, 64)
    return u32(len(raw)) + raw


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def simpleperf_record(kind, body):
    """One of simpleperf's own records, split as it does when longer than 64 KiB."""
    size = 8 + len(body)
    whole = struct.pack("<IHH", kind, size >> 16, size & 0xFFFF) + body
    if size <= 0xFFFF:
        return whole
    step = 0xFFFF - 8
    return b"".join(record(32772, whole[at : at + step]) for at in range(0, size, step)) + record(
        32773
    )


def zstd_frame(raw, last=True):
    """A zstd frame of stored blocks. Linux perf leaves its one frame unfinished."""
    blocks = [raw[at : at + 1000] for at in range(0, len(raw), 1000)]
    out = b"\x28\xb5\x2f\xfd\x00\x50"
    for index, block in enumerate(blocks):
        out += (len(block) << 3 | (last and index == len(blocks) - 1)).to_bytes(3, "little") + block
    return out


class PerfData:
    def __init__(self, *events, simpleperf=False, **meta):
        self.events = list(events) or [Event()]
        self.meta = dict(meta)
        if simpleperf:
            self.meta["simpleperf_version"] = "1.test"
            self.meta["event_type_info"] = "\n".join(
                f"{e.name},{e.type},{e.config}" for e in self.events
            )
        self.simpleperf = simpleperf
        self.records = []
        self.features = {}
        self.now = 1_000_000_000

    def _time(self, time):
        self.now = self.now + 1_000_000 if time is None else time
        return self.now

    def _side_band(self, kind, body, pid, tid, time, misc=MODE_USER):
        fields, time = self.events[0].fields, self._time(time)
        parts = [(TID, u32(pid, tid)), (TIME, u64(time)), (ID, u64(FIRST_ID)), (STREAM_ID, u64(0))]
        parts += [(CPU, u64(0)), (IDENTIFIER, u64(FIRST_ID))]
        self.records.append(
            record(kind, body + b"".join(raw for bit, raw in parts if fields & bit), misc)
        )

    def comm(self, pid, name, tid=None, time=None, is_exec=False):
        tid = tid or pid
        self._side_band(3, u32(pid, tid) + padded(name), pid, tid, time, 1 << 13 if is_exec else 0)

    def mmap(self, pid, start, size, path, offset=0, time=None, prot=5, build_id=None):
        identity = bytes(24) if build_id is None else u32(len(build_id)) + build_id.ljust(20, b"\0")
        body = u32(pid, pid) + u64(start, size, offset) + identity + u32(prot, 2) + padded(path)
        self._side_band(10, body, pid, pid, time, MODE_USER | (0 if build_id is None else 1 << 14))

    def kernel_mmap(
        self, start=KERNEL_START, size=1 << 30, path="[kernel.kallsyms]_text", offset=None
    ):
        body = u32(-1, 0) + u64(start, size, start if offset is None else offset) + padded(path)
        self._side_band(1, body, -1, 0, 0, MODE_KERNEL)

    def fork(self, parent, pid, tid=None, time=None):
        tid, time = tid or pid, self._time(time)
        self._side_band(7, u32(pid, parent, tid, parent) + u64(time), pid, tid, time, 0)

    def exit(self, pid, tid=None, time=None):
        tid, time = tid or pid, self._time(time)
        self._side_band(4, u32(pid, pid, tid, tid) + u64(time), pid, tid, time, 0)

    def switch(self, pid, out, tid=None, time=None):
        self._side_band(14, b"", pid, tid or pid, time, 1 << 13 if out else 0)

    def lost(self, count):
        self._side_band(2, u64(FIRST_ID, count), 0, 0, None, 0)

    def lost_samples(self, count):
        self._side_band(13, u64(count), 0, 0, None, 0)

    def end_round(self):
        self.records.append(record(68))

    def sample(
        self, pid, stack, tid=None, time=None, period=None, event=0, cpu=0, read=b"", tail=b""
    ):
        """`stack` is leaf first. `read` and `tail` are raw fields before and after it."""
        spec, chain, context = self.events[event], [], None
        for address in stack:
            wanted = CONTEXT_KERNEL if address >= KERNEL_START else CONTEXT_USER
            chain += [address] if wanted == context else [wanted, address]
            context = wanted
        parts = [
            (IDENTIFIER, u64(FIRST_ID + event)),
            (IP, u64(stack[0])),
            (TID, u32(pid, tid or pid)),
            (TIME, u64(self._time(time))),
            (ADDR, u64(0)),
            (ID, u64(FIRST_ID + event)),
            (STREAM_ID, u64(0)),
            (CPU, u64(cpu)),
            (PERIOD, u64(spec.period if period is None else period)),
            (READ, read),
            (CALLCHAIN, u64(len(chain), *chain)),
        ]
        body = b"".join(raw for bit, raw in parts if spec.fields & bit) + tail
        self.records.append(record(9, body, MODE_KERNEL if stack[0] >= KERNEL_START else MODE_USER))

    def symbols(self, path, table, kind=FILE_ELF, min_vaddr=0, file_offset=0, version=2):
        """Embeds `table`, name to (address, size), in simpleperf's file section."""
        if version == 2:
            rows = [{1: at, 2: size, 3: name} for name, (at, size) in table.items()]
            fields = {1: path, 2: kind, 3: min_vaddr, 4: rows}
            if kind in (FILE_ELF, FILE_MODULE):
                fields[6 if kind == FILE_ELF else 7] = {1: file_offset}
            entry = message(fields)
        else:
            entry = padded(path, 1) + u32(kind) + u64(min_vaddr) + u32(len(table))
            entry += b"".join(
                u64(at) + u32(size) + padded(name, 1) for name, (at, size) in table.items()
            )
            entry += (
                u32(0) if kind == FILE_DEX else b"" if file_offset is None else u64(file_offset)
            )
        feature = 132 if version == 2 else 128
        self.features[feature] = self.features.get(feature, b"") + u32(len(entry)) + entry

    def build_id(self, path, build_id):
        body = u32(-1) + build_id.ljust(20, b"\0") + u32(len(build_id)) + padded(path, 64)
        self.features[2] = self.features.get(2, b"") + record(0, body, MODE_USER | 1 << 15)

    def text_feature(self, feature, text):
        """3 is the host name, 4 the kernel release, 6 the architecture."""
        self.features[feature] = counted(text)

    def compress(self, kind, piece=100):
        """Wraps the records so far in ones of type 81 or 83, which cut them anywhere."""
        stream = zstd_frame(b"".join(self.records), last=False)
        pieces = [stream[at : at + piece] for at in range(0, len(stream), piece)]
        self.records = [
            record(kind, p if kind == 81 else u64(len(p)) + p + bytes(-len(p) % 8)) for p in pieces
        ]

    @staticmethod
    def _attr(event):
        sample_id_all = 1 << 18
        head = u32(event.type, ATTR_SIZE) + u64(
            event.config, event.period, event.fields, event.read_format
        )
        return (
            (head + u64(sample_id_all)).ljust(72, b"\0") + u64(event.branch_type, event.regs_mask)
        ).ljust(ATTR_SIZE, b"\0")

    def _all_features(self):
        features = dict(self.features)
        if self.meta:
            features[129] = b"".join(
                padded(key, 1) + padded(value, 1) for key, value in self.meta.items()
            )
        if not self.simpleperf:
            features[12] = u32(len(self.events), ATTR_SIZE) + b"".join(
                self._attr(event) + u32(1) + counted(event.name) + u64(FIRST_ID + index)
                for index, event in enumerate(self.events)
            )
        return dict(sorted(features.items()))

    def to_bytes(self, killed=False):
        """With `killed`, there are no sizes or features, and from simpleperf no header."""
        count = len(self.events)
        ids = u64(*range(FIRST_ID, FIRST_ID + count))
        attrs = b"".join(
            self._attr(event) + u64(HEADER_SIZE + 8 * index, 8)
            for index, event in enumerate(self.events)
        )
        data, features = b"".join(self.records), self._all_features()
        attrs_at = HEADER_SIZE + len(ids)
        data_at = attrs_at + len(attrs)
        header = b"PERFILE2" + u64(HEADER_SIZE, ATTR_SIZE + 16, attrs_at, len(attrs), data_at)
        header += u64(0 if killed else len(data), 0, 0) + sum(1 << n for n in features).to_bytes(
            32, "little"
        )
        if killed:
            return (bytes(HEADER_SIZE) if self.simpleperf else header) + ids + attrs + data
        at, index = data_at + len(data) + 16 * len(features), b""
        for section in features.values():
            index += u64(at, len(section))
            at += len(section)
        return header + ids + attrs + data + index + b"".join(features.values())

    def to_pipe(self):
        """What `perf record -o -` writes."""
        attrs = [
            record(64, self._attr(event) + u64(FIRST_ID + index))
            for index, event in enumerate(self.events)
        ]
        features = [
            record(80, u64(number) + section) for number, section in self._all_features().items()
        ]
        return b"PERFILE2" + u64(16) + b"".join(attrs + features + self.records)

    def write(self, path, **options):
        path.write_bytes(self.to_bytes(**options))
        return path
