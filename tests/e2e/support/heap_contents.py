"""An app's hprof with a secret, a leak, bitmaps and each kind of waste."""

import pathlib
import struct
import sys

from .heap_builder import BOOLEAN, BYTE, CHAR, INT, LONG, OBJECT, Hprof

SECRET, PIN = "hunter2 é€😀", 0x5EC2E7AB
RED_AND_CLEAR = bytes([128, 0, 0, 128, 0, 0, 0, 0]) * 8
PNG = b"\x89PNG stands for an image"


def app_dump():
    dump = Hprof()
    string = dump.add_class("java.lang.String", {"value": OBJECT, "count": INT})
    array_list = dump.add_class("java.util.ArrayList", {"elementData": OBJECT, "size": INT})
    sides = {"mWidth": INT, "mHeight": INT, "mBuffer": OBJECT, "mNativePtr": LONG}
    fields = {"natives": OBJECT, "buffers": OBJECT, "format": INT}
    pictures = dump.instance(
        dump.add_class("android.graphics.Bitmap$DumpData", fields),
        natives=dump.primitive_array(LONG, struct.pack(">2q", 70, 77)),
        buffers=dump.array([0, dump.primitive_array(BYTE, PNG)]),
        format=1,
    )
    bitmap = dump.add_class("android.graphics.Bitmap", sides, statics={"dumpData": pictures})

    def text(value):
        return dump.instance(string, value=dump.primitive_array(CHAR, value.encode("utf-16-be")))

    def a_list(size, capacity):
        slots = dump.array([dump.object_class] * size + [0] * (capacity - size))
        return dump.instance(array_list, elementData=slots, size=size)

    def icon():
        pixels = dump.primitive_array(BYTE, RED_AND_CLEAR)
        return dump.instance(bitmap, mWidth=4, mHeight=4, mBuffer=pixels)

    activity = dump.add_class("android.app.Activity", {"mDestroyed": BOOLEAN})
    fields = {"password": OBJECT, "pin": INT, "next": OBJECT, "balance": LONG}
    login = dump.add_class("com.example.Login", fields, activity)
    text("repeated")
    statics = {
        "login": dump.instance(
            login, password=text(SECRET), pin=PIN, balance=2**64 - 5, mDestroyed=1
        ),
        "names": dump.array([text("repeated") for _ in range(3)] + [text("alone")]),
        "buffers": dump.array([dump.byte_array(500) for _ in range(3)] + [dump.byte_array(501)]),
        "icons": dump.array([icon(), icon()]),
        "photo": dump.instance(bitmap, mWidth=9, mHeight=3, mNativePtr=77),
        "lost": dump.instance(bitmap, mWidth=8, mHeight=3, mNativePtr=70),
        "idle": dump.array([a_list(0, 10), a_list(0, 10)]),
        "roomy": a_list(2, 1000),
        "full": a_list(60, 100),
    }
    dump.add_class("com.example.App", statics=statics)
    return dump.bytes()


if __name__ == "__main__":
    pathlib.Path(sys.argv[1]).write_bytes(app_dump())
