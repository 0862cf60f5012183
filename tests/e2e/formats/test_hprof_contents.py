"""What an hprof's objects hold: reading it, finding waste in it, and keeping it private."""

import gzip
import shutil
import struct
import subprocess
import zipfile

import pytest
from support.damage import assert_survives_damage
from support.heap_builder import HeapTrace
from support.heap_contents import PIN, PNG, SECRET, app_dump
from support.ui_server import UiServer


def held_by(sonde, path, field):
    sql = f"SELECT owned_id FROM heap_graph_reference WHERE field_name GLOB '*.{field}'"
    return sonde.query(path, sql)[0][0]


def values(sonde, path, object_id, *args):
    fields = sonde.json("object", path, object_id, *args)["object"]["fields"]
    return {row["field"]: row["value"] for row in fields}


def test_an_objects_fields_and_a_strings_text(sonde):
    path = sonde.write("a.hprof.gz", gzip.compress(app_dump()))
    assert values(sonde, path, held_by(sonde, path, "login")) == {
        "password": f'"{SECRET}"',
        "pin": str(PIN),
        "next": "null",
        "balance": "-5",
        "Activity.mDestroyed": "true",
    }
    assert sonde.json("object", path, held_by(sonde, path, "password"))["object"]["text"] == SECRET
    assert values(sonde, path, held_by(sonde, path, "natives"), "--top", 1) == {"[0]": "70"}
    assert values(sonde, path, held_by(sonde, path, "icons")) == {"[0]": "4 x 4", "[1]": "4 x 4"}
    assert "no object 99999" in sonde.error("object", path, 99999)


def test_each_kind_of_waste(sonde):
    waste = sonde.json("waste", sonde.write("a.hprof", app_dump()))["waste"]
    found = {
        total["kind"]: [
            (r["wasted_bytes"], r["objects"], r["held_by"], r["value"])
            for r in waste[total["kind"]]
        ]
        for total in waste["totals"]
    }
    assert found == {
        "equal_strings": [(2 * (8 + 16), 3, "App.names", '"repeated"')],
        "equal_arrays": [(1000, 3, "App.buffers", "length 500, all zeros")],
        "equal_bitmaps": [(64, 2, "App.icons", "4 x 4")],
        "oversized_collections": [(998 * 4, 1, "App.roomy", "2 in 1000 slots")],
        "empty_collections": [(2 * (8 + 40), 2, "App.idle", None)],
    }
    assert (waste["bitmaps"][0]["bytes"], waste["bitmaps"][0]["value"]) == (64, "4 x 4")


def test_a_heap_graph_has_only_references(sonde):
    trace = HeapTrace()
    trace.java_dump(1000, {1: ("A", 8, {"next": 2}), 2: ("B", 8, {})}, [1])
    path = sonde.write("a.pftrace", trace.bytes())
    assert values(sonde, path, 0) == {"next": None}
    assert "only references and sizes" in sonde.error("waste", path)


def has_secrets(data):
    secrets = (
        SECRET.encode(),
        SECRET.encode("utf-16-be"),
        b"%d" % PIN,
        struct.pack(">I", PIN),
        PNG,
    )
    return any(secret in data for secret in secrets)


def unzipped(path):
    with zipfile.ZipFile(path) as bundle:
        return b"".join(map(bundle.read, bundle.namelist()))


def test_contents_are_in_no_export_unless_asked_for(sonde):
    path = sonde.write("a.hprof", app_dump())
    sonde.run("export", path, "-o", "whole.sonde", "--contents")
    assert has_secrets(unzipped(sonde.folder / "whole.sonde"))
    assert sonde.json("waste", "whole.sonde") == sonde.json("waste", path)
    for source, name in ((path, "a.sonde"), ("whole.sonde", "b.sonde"), ("a.sonde", "c.sonde")):
        sonde.run("export", source, "-o", name)
        assert not has_secrets(unzipped(sonde.folder / name))
        assert sonde.json("summary", name)["java_heap"] == sonde.json("summary", path)["java_heap"]
    assert "without --contents" in sonde.error("waste", "a.sonde")
    assert values(sonde, "a.sonde", held_by(sonde, path, "login")) == {"password": None}
    sonde.run("export", path, "-o", "a.sqlite")
    assert not has_secrets((sonde.folder / "a.sqlite").read_bytes())
    assert not has_secrets(
        sonde.run("explain", path, "--format", "json", "-o", "a.html").stdout.encode()
    )
    page = (sonde.folder / "a.html").read_bytes()
    assert b"com.example.Login" in page and b"hunter2" not in page and not has_secrets(page)


@pytest.mark.parametrize("damage", ["cut", "corrupt", "twice"])
def test_what_cannot_be_read_is_left_out_of_a_bundle_too(sonde, damage):
    data = app_dump()
    at = data.index(SECRET.encode("utf-16-be"))
    data = {
        "cut": data[: at + len(SECRET) * 2 + 1].replace(b"\0h\0u", b"\0H\0U"),
        "corrupt": data[: at - 1] + b"\x77" + data[at:],
        "twice": data + data[31:],
    }[damage]
    path = sonde.write("a.hprof", data)
    sonde.run("export", path, "-o", "a.sonde")
    assert "nter2".encode("utf-16-be") not in unzipped(sonde.folder / "a.sonde")
    assert sonde.json("summary", "a.sonde")["java_heap"] == sonde.json("summary", path)["java_heap"]


@pytest.mark.parametrize("command", ["waste", "explain", "export -o a.sonde"])
def test_damage(sonde, command):
    assert_survives_damage(sonde, app_dump(), *command.split())


def test_the_page_gets_pictures(sonde):
    path = sonde.write("a.hprof", app_dump())
    icon = sonde.json("waste", path)["waste"]["equal_bitmaps"][0]["object_id"]
    with UiServer(sonde, "--no-browser", path) as ui:
        route = "recordings/file1/picture"
        assert ui.raw("GET", route, id=held_by(sonde, path, "photo")).body == PNG
        assert "no pixels" in ui.get(route, id=held_by(sonde, path, "lost"), status=404)["error"]
        bmp = ui.raw("GET", route, id=icon).body
    assert struct.unpack_from("<2sI12xii", bmp) == (b"BM", len(bmp), 4, -4)
    assert bmp[122:] == bytes([255, 0, 0, 128, 0, 0, 0, 0]) * 8


PROGRAM = """
import java.util.*;
public class Program {
    static final List<String> copies = new ArrayList<>();
    static final Map<String, String> roomy = new HashMap<>(1 << 16);
    static final String wide = new String("gr\\u00fc\\u00df \\u20ac");
    static final String narrow = new String("gr\\u00fc\\u00df");
    static final Double boxed = 2.5;
    static final Thread.State state = Thread.State.BLOCKED;
    static final float real = 0.1f;
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 5000; i++)
            copies.add(new StringBuilder("the same").append(" text").toString());
        roomy.put("a", "b");
        java.lang.management.ManagementFactory
            .getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
            .dumpHeap(args[0], true);
    }
}"""


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_a_real_jvm(sonde):
    path = sonde.folder / "real.hprof"
    subprocess.run(["java", sonde.write("Program.java", PROGRAM), path], check=True)
    statics = values(
        sonde, path, sonde.json("paths", path, "java.lang.Class<Program>")[-1]["object_id"]
    )
    shown = [statics[name] for name in ("wide", "narrow", "boxed", "state", "real")]
    assert shown == ['"grüß €"', '"grüß"', "2.5", "BLOCKED", "0.1"]
    waste = sonde.json("waste", path)["waste"]
    strings, roomy = waste["equal_strings"][0], waste["oversized_collections"][0]
    assert (strings["value"], strings["objects"], strings["held_by"]) == (
        '"the same text"',
        5000,
        "Program.copies",
    )
    assert (roomy["value"], roomy["held_by"]) == ("1 in 65536 slots", "Program.roomy")
