"""The name of the process, which an Android hprof holds in its heap."""

import zipfile

import pytest
from support.heap_builder import BYTE, CHAR, OBJECT, Hprof


def app_dump(name, kind=BYTE, padding=0):
    dump = Hprof()
    string = dump.add_class("java.lang.String", {"value": OBJECT})
    data = dump.add_class("android.app.ActivityThread$AppBindData", {"processName": OBJECT})
    dump.root(dump.primitive_array(BYTE, b"a.secret"))
    dump.byte_array(padding)
    value = dump.primitive_array(kind, name.encode("utf-16-be" if kind == CHAR else "latin-1"))
    dump.byte_array(padding)
    dump.root(dump.instance(data, processName=dump.instance(string, value=value)))
    return dump.bytes()


def app_of(sonde, path):
    return sonde.run("explain", path).stdout.splitlines()[0].partition(" in ")[2]


@pytest.mark.parametrize("kind, padding", [(BYTE, 0), (CHAR, 0), (BYTE, 9 << 20)])
def test_the_app_is_named(sonde, kind, padding):
    path = sonde.write("a.hprof", app_dump("com.example.shop:sync", kind, padding))
    assert app_of(sonde, path).startswith("com.example.shop")
    sql = "SELECT p.name FROM sonde_heap_dump JOIN process p USING (upid)"
    assert sonde.query(path, sql) == [("com.example.shop:sync",)]
    assert sonde.json("classes", path, "--app", "com.example.shop")


@pytest.mark.parametrize("text", ["", "a secret", "a\0b", "x" * 300])
def test_other_text_is_no_name(sonde, text):
    assert app_of(sonde, sonde.write("a.hprof", app_dump(text))) == "the recording"


def test_a_bundle_keeps_the_name_and_no_other_text(sonde):
    path = sonde.write("a.hprof", app_dump("com.example.shop"))
    sonde.run("export", path, "-o", "a.sonde")
    assert app_of(sonde, "a.sonde") == "com.example.shop"
    with zipfile.ZipFile(sonde.folder / "a.sonde") as bundle:
        assert not any(b"secret" in bundle.read(name) for name in bundle.namelist())
