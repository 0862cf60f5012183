"""Writes Java heap dumps and native heap profiles for tests."""

import itertools
import struct

from .trace_builder import BOOTTIME, MONOTONIC_COARSE, STATE_CLEARED, Trace

OBJECT, BOOLEAN, CHAR, BYTE, INT, LONG = 2, 4, 5, 8, 10, 11
JNI_GLOBAL, JAVA_FRAME, STICKY_CLASS = 1, 3, 5
SECOND = 1_000_000_000
_SIZES = {BOOLEAN: 1, CHAR: 2, BYTE: 1, INT: 4, LONG: 8}


class Hprof:
    """Classes and objects are known by the ids that the methods return. With `jvm`, names are
    spelt as a JVM spells them and the dump is one record; otherwise it is as Android's."""

    def __init__(self, id_size=4, jvm=False):
        self.id_size = id_size
        self.jvm = jvm
        self.records = []
        self.heap = []
        self._ids = itertools.count(0x1000 if id_size == 4 else 0x7F_0000_1000, 16)
        self._strings = {}
        self._fields = {0: []}
        self.object_class = self.add_class("java.lang.Object", superclass=0)
        self.array_class = self.add_class("[Ljava.lang.Object;" if jvm else "java.lang.Object[]")
        self.add_class("[B" if jvm else "byte[]")

    def new_id(self):
        return next(self._ids)

    def _value(self, kind, value):
        return int(value).to_bytes(_SIZES.get(kind, self.id_size), "big")

    def _id(self, value):
        return self._value(OBJECT, value)

    def _string(self, text):
        if text not in self._strings:
            self._strings[text] = self.new_id()
            self.records.append(record(1, self._id(self._strings[text]) + text.encode()))
        return self._id(self._strings[text])

    def add_class(self, name, fields=None, superclass=None, statics=None, id=None, loader=0):
        """`fields` is {name: type}, and `statics` {name: object}. The class is a root."""
        id, fields, statics = id or self.new_id(), fields or {}, statics or {}
        superclass = self.object_class if superclass is None else superclass
        self._fields[id] = [*fields.items(), *self._fields.get(superclass, [])]
        name = self._string(name.replace(".", "/") if self.jvm else name)
        self.records.append(record(2, bytes(4) + self._id(id) + bytes(4) + name))
        size = sum(_SIZES.get(kind, self.id_size) for _, kind in self._fields[id])
        body = b"\x20" + self._id(id) + bytes(4) + self._id(superclass)
        body += self._id(loader) + bytes(4 * self.id_size)
        body += struct.pack(">IHH", size, 0, len(statics))
        for field, value in statics.items():
            body += self._string(field) + bytes([OBJECT]) + self._id(value)
        body += struct.pack(">H", len(fields))
        for field, kind in fields.items():
            body += self._string(field) + bytes([kind])
        self.heap.append(body)
        self.root(id, STICKY_CLASS)
        return id

    def instance(self, class_id, id=None, **values):
        id = id or self.new_id()
        data = b"".join(self._value(k, values.get(name, 0)) for name, k in self._fields[class_id])
        head = b"\x21" + self._id(id) + bytes(4) + self._id(class_id)
        self.heap.append(head + struct.pack(">I", len(data)) + data)
        return id

    def array(self, elements):
        id = self.new_id()
        head = b"\x22" + self._id(id) + struct.pack(">II", 0, len(elements))
        self.heap.append(head + self._id(self.array_class) + b"".join(map(self._id, elements)))
        return id

    def byte_array(self, length):
        return self.primitive_array(BYTE, bytes(length))

    def primitive_array(self, kind, data):
        id = self.new_id()
        head = b"\x23" + self._id(id) + struct.pack(">IIB", 0, len(data) // _SIZES[kind], kind)
        self.heap.append(head + data)
        return id

    def root(self, id, kind=JNI_GLOBAL):
        rest = {JNI_GLOBAL: self.id_size, JAVA_FRAME: 8}.get(kind, 0)
        self.heap.append(bytes([kind]) + self._id(id) + bytes(rest))
        return id

    def begin_heap(self, name):
        self.heap.append(b"\xfe" + bytes(4) + self._string(name))

    def bytes(self):
        version = b"1.0.1" if self.jvm else b"1.0.3"
        header = b"JAVA PROFILE %s\0" % version + struct.pack(">IQ", self.id_size, 1700000000000)
        if self.jvm:
            dump = [record(0x0C, b"".join(self.heap))]
        else:
            starts = range(0, len(self.heap), 8)
            dump = [record(0x1C, b"".join(self.heap[at : at + 8])) for at in starts]
            dump.append(record(0x2C, b""))
        return b"".join([header, *self.records, *dump])


def record(tag, body):
    return struct.pack(">BII", tag, 0, len(body)) + body


def leaking_app():
    """An hprof in which a static field holds a destroyed Activity."""
    dump = Hprof()
    activity = dump.add_class("android.app.Activity", {"mDestroyed": BOOLEAN})
    main = dump.add_class("com.example.app.MainActivity", superclass=activity)
    dump.add_class("com.example.app.Cache", statics={"screen": dump.instance(main, mDestroyed=1)})
    return dump.bytes()


class HeapTrace(Trace):
    """A trace of the process 10, com.example, with dumps of its heaps."""

    PROFILER, DUMPER = 7, 8

    def __init__(self, **options):
        super().__init__(**options)
        self.clock_snapshot({BOOTTIME: 0, MONOTONIC_COARSE: 0})
        self.process(10, "com.example", uid=10123)
        self._stacks, self._functions = {}, {}
        self._index = itertools.count()
        path = "/data/app/~~a==/com.example-b==/base.apk"
        library = {17: {1: 1, 2: path}, 16: {1: 1, 2: b"\x12\x34"}, 19: {1: 1, 2: 1, 7: 1}}
        self.packet({12: library}, 0, self.PROFILER, STATE_CLEARED)

    def _callstack(self, ts, stack):
        if stack not in self._stacks:
            names = stack.split(";")
            new = [name for name in dict.fromkeys(names) if name not in self._functions]
            for name in new:
                self._functions[name] = len(self._functions) + 1
            ids = {name: self._functions[name] for name in new}
            self._stacks[stack] = len(self._stacks) + 1
            interned = {
                5: [{1: iid, 2: name} for name, iid in ids.items()],
                6: [{1: iid, 2: iid, 3: 1, 4: iid * 16} for iid in ids.values()],
                7: {1: self._stacks[stack], 2: [self._functions[name] for name in names]},
            }
            self.packet({12: interned}, ts, self.PROFILER)
        return self._stacks[stack]

    def native_dump(self, ts, totals, heap="libc.malloc", pid=10, continued=False, extra=None):
        """`totals` is {"main;f": (allocated, freed)} since the start, in blocks of 100 bytes."""
        samples = [
            {1: self._callstack(ts, stack), 2: got, 3: freed, 5: got // 100, 6: freed // 100}
            for stack, (got, freed) in totals.items()
        ]
        dump = {1: pid, 2: samples, 9: ts, 11: heap, 12: 4096, **(extra or {})}
        self.packet({37: {5: dump, 6: continued, 7: next(self._index)}}, ts, self.PROFILER)

    def java_dump(self, ts, objects, roots, pid=10, finished=True):
        """`objects` is {id: (class, size, {field: id})}. Names come last, as Android sends them."""
        types = {name: i for i, name in enumerate(dict.fromkeys(o[0] for o in objects.values()), 1)}
        fields = {}
        rows = [
            {
                1: id,
                2: types[name],
                3: size,
                4: [fields.setdefault(f"{name}.{field}", len(fields) + 1) for field in references],
                5: list(references.values()),
            }
            for id, (name, size, references) in objects.items()
        ]
        self.graph_packet(ts, {1: pid, 2: rows, 7: {1: roots, 2: JNI_GLOBAL}, 5: True, 6: 0})
        names = {
            9: [{1: id, 3: name} for name, id in types.items()],
            4: [{1: id, 2: name} for name, id in fields.items()],
        }
        self.graph_packet(ts, {1: pid, **names, 5: not finished, 6: 1})

    def graph_packet(self, ts, graph):
        self.packet({56: graph}, ts, self.DUMPER)
