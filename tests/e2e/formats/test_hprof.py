"""Java heap dumps in hprof format, and the commands and modules that read Java heaps."""

import gzip
import resource
import shutil
import struct
import subprocess

import pytest
from conftest import ROOT
from support.damage import assert_survives_damage
from support.heap_builder import BOOLEAN, INT, JAVA_FRAME, LONG, OBJECT, Hprof, record

OBJECTS = "heap_graph_object o JOIN heap_graph_class c ON c.id = o.type_id"


def cache_dump(**options):
    """A static cache holds two entries, which share one of their three arrays."""
    dump = Hprof(**options)
    base = dump.add_class("com.example.Base", {"hits": INT, "shared": OBJECT})
    entry = dump.add_class("com.example.Entry", {"value": OBJECT, "stamp": LONG}, base)
    shared = dump.byte_array(5000)
    entries = [dump.instance(entry, value=dump.byte_array(n), shared=shared) for n in (1000, 300)]
    dump.add_class("com.example.Cache", statics={"entries": dump.array([0, *entries])})
    dump.instance(entry, value=dump.byte_array(70))
    return dump


def classes(sonde, path, *args):
    return {row["class"]: row for row in sonde.json("classes", path, *args)}


def steps(rows):
    return [(row["class"], row["field"]) for row in rows]


@pytest.mark.parametrize("id_size", [4, 8])
@pytest.mark.parametrize("jvm", [False, True])
def test_counts_and_retained_sizes(sonde, id_size, jvm):
    rows = classes(sonde, sonde.write("a.hprof", cache_dump(id_size=id_size, jvm=jvm).bytes()))
    entry_size = 12 + 2 * id_size
    entries = rows["com.example.Entry"]
    assert (entries["objects"], entries["unreachable_objects"]) == (2, 1)
    assert entries["self_bytes"] == 2 * entry_size
    assert entries["retained_bytes"] == 2 * entry_size + 1300
    assert rows["java.lang.Object[]"]["retained_bytes"] == 3 * id_size + 2 * entry_size + 6300
    assert (rows["byte[]"]["self_bytes"], rows["byte[]"]["unreachable_bytes"]) == (6300, 70)
    assert next(iter(rows)) == "java.lang.Class<com.example.Cache>"


def test_tables(sonde):
    dump = cache_dump()
    dump.begin_heap("zygote")
    dump.root(dump.root(dump.byte_array(9), JAVA_FRAME))
    path = sonde.write("a.hprof.gz", gzip.compress(dump.bytes()))
    sql = f"""SELECT self_size, root_distance, root_type, heap_type FROM {OBJECTS}
        WHERE name = 'byte[]'"""
    assert sorted(sonde.query(path, sql)) == [
        (9, 0, "JNI_GLOBAL", "zygote"),
        (70, -1, None, None),
        (300, 3, None, None),
        (1000, 3, None, None),
        (5000, 3, None, None),
    ]
    sql = "SELECT field_name, count(*) FROM heap_graph_reference GROUP BY 1"
    assert dict(sonde.query(path, sql)) == {
        "[1]": 1,
        "[2]": 1,
        "com.example.Base.shared": 2,
        "com.example.Cache.entries": 1,
        "com.example.Entry.value": 3,
    }


def test_sql_modules(sonde):
    path = sonde.write("a.hprof", cache_dump().bytes())
    sql = f"""INCLUDE PERFETTO MODULE android.memory.heap_graph.dominator_tree;
        SELECT o.self_size, d.depth, i.dominated_obj_count, i.dominated_size_bytes FROM {OBJECTS}
        JOIN heap_graph_dominator_tree d ON d.id = o.id
        JOIN heap_graph_dominator_tree i ON i.id = d.idom_id WHERE name = 'byte[]' ORDER BY 1"""
    assert sonde.query(path, sql) == [(300, 4, 2, 320), (1000, 4, 2, 1020), (5000, 3, 6, 6352)]
    sql = """INCLUDE PERFETTO MODULE android.memory.heap_graph.class_summary_tree;
        SELECT n.name, p.name AS parent, n.self_count, n.self_size, n.cumulative_size
        FROM android_heap_graph_class_summary_tree n
        JOIN android_heap_graph_class_summary_tree p ON p.id = n.parent_id ORDER BY 5"""
    assert sonde.query(path, sql) == [
        ("byte[]", "com.example.Entry", 3, 6300, 6300),
        ("com.example.Entry", "java.lang.Object[]", 2, 40, 6340),
        ("java.lang.Object[]", "java.lang.Class<com.example.Cache>", 1, 12, 6352),
    ]


def test_classes_in_sql(sonde):
    sql = """SELECT type_name, is_libcore_or_array, obj_count, size_bytes, reachable_obj_count,
        dominated_obj_count, dominated_size_bytes FROM android_heap_graph_class_aggregation
        WHERE type_name IN ('byte[]', 'com.example.Entry') ORDER BY 1"""
    assert sonde.query(sonde.write("a.hprof", cache_dump().bytes()), sql) == [
        ("byte[]", 1, 4, 6370, 3, 3, 6300),
        ("com.example.Entry", 0, 3, 60, 2, 4, 1340),
    ]


def test_explain_does_not_call_one_dump_healthy(sonde):
    text = sonde.run("explain", sonde.write("a.hprof", cache_dump().bytes())).stdout
    assert "Nothing could be tested" in text and "sonde diff" in text


def test_flame_graphs_by_path_and_by_dominator(sonde):
    path = sonde.write("a.hprof", cache_dump().bytes())
    array = "[STICKY_CLASS];java.lang.Class<com.example.Cache>;java.lang.Object[]"
    by_path = sonde.run("flame", path, "--folded").stdout
    assert f"{array};com.example.Entry;byte[] 6300\n" in by_path
    by_dominator = sonde.run("flame", path, "--folded", "--measure", "dominator-size").stdout
    assert f"{array};com.example.Entry;byte[] 1300\n" in by_dominator
    assert f"{array};byte[] 5000\n" in by_dominator


@pytest.mark.parametrize("name", ["com.example.Entry", "Entry", " entry", "com/example/E*y"])
def test_path_to_a_class(sonde, name):
    rows = sonde.json("paths", sonde.write("a.hprof", cache_dump().bytes()), name)
    assert steps(rows) == [
        ("java.lang.Class<com.example.Cache>", "entries"),
        ("java.lang.Object[]", "[1]"),
        ("com.example.Entry", None),
    ]
    assert (rows[0]["root_type"], rows[0]["path_objects"]) == ("STICKY_CLASS", 2)


def test_path_to_an_object(sonde):
    path = sonde.write("a.hprof", cache_dump().bytes())
    ids = dict(sonde.query(path, "SELECT self_size, id FROM heap_graph_object"))
    assert steps(sonde.json("paths", path, ids[5000]))[-2:] == [
        ("com.example.Entry", "Base.shared"),
        ("byte[]", None),
    ]
    assert "nothing keeps object" in sonde.error("paths", path, ids[70])
    assert "no object 999" in sonde.error("paths", path, 999)
    assert "Entry" in sonde.error("paths", path, "Entyr")
    assert "no object of Base" in sonde.error("paths", path, "Base")
    assert "no dump 2" in sonde.error("classes", path, "--dump", 2, status=2)


@pytest.mark.parametrize(
    "kind, retains",
    [("Soft", True), ("Weak", False), ("Phantom", False), ("Finalizer", False), ("Final", False)],
)
def test_which_references_retain(sonde, kind, retains):
    dump = Hprof()
    base = dump.add_class("java.lang.ref.Reference", {"referent": OBJECT, "queue": OBJECT})
    middle = dump.add_class(f"java.lang.ref.{kind}Reference", superclass=base)
    own = dump.add_class("com.example.Handle", superclass=middle)
    dump.root(dump.instance(own, referent=dump.byte_array(1000), queue=dump.byte_array(1)))
    rows = classes(sonde, sonde.write("a.hprof", dump.bytes()))
    assert rows["byte[]"]["self_bytes"] == (1001 if retains else 1)


def android_dump():
    dump = Hprof()
    activity = dump.add_class("android.app.Activity", {"mDestroyed": BOOLEAN})
    main = dump.add_class("com.example.MainActivity", {"photo": OBJECT}, activity)
    fields = {"mCalled": BOOLEAN, "mFragmentManager": OBJECT}
    fragment = dump.add_class("androidx.fragment.app.Fragment", fields)
    bitmap = dump.add_class("android.graphics.Bitmap", {"mWidth": INT, "mHeight": INT})
    photo = dump.instance(bitmap, mWidth=200, mHeight=100)

    reference = dump.add_class("java.lang.ref.Reference", {"referent": OBJECT})
    phantom = dump.add_class("java.lang.ref.PhantomReference", superclass=reference)
    cleaner = dump.add_class("sun.misc.Cleaner", {"thunk": OBJECT}, phantom)
    registry = dump.add_class("libcore.util.NativeAllocationRegistry", {"size": LONG})
    inner = dump.add_class("libcore.util.NativeAllocationRegistry$CleanerThunk", {"this$0": OBJECT})
    thunk = dump.instance(inner, **{"this$0": dump.instance(registry, size=80000)})
    dump.root(dump.instance(cleaner, referent=photo, thunk=thunk))

    listener = dump.add_class("com.example.Listener", {"owner": OBJECT})
    leaked = dump.instance(main, mDestroyed=True, photo=photo)
    statics = {
        "listener": dump.instance(listener, owner=leaked),
        "current": dump.instance(main),
        "detached": dump.instance(fragment, mCalled=True),
        "attached": dump.instance(fragment, mCalled=True, mFragmentManager=dump.byte_array(1)),
        "unused": dump.instance(fragment),
    }
    dump.add_class("com.example.Bus", statics=statics)
    dump.instance(main, mDestroyed=True)
    return dump


def test_leaks_and_bitmaps(sonde):
    heap = sonde.json("summary", sonde.write("a.hprof", android_dump().bytes()))["java_heap"]
    assert [(leak["kind"], leak["retained_bytes"]) for leak in heap["leaks"]] == [
        ("activity", 80013),
        ("fragment", 5),
    ]
    assert steps(heap["leak_paths"]) == [
        ("java.lang.Class<com.example.Bus>", "listener"),
        ("com.example.Listener", "owner"),
        ("com.example.MainActivity", None),
        ("java.lang.Class<com.example.Bus>", "detached"),
        ("androidx.fragment.app.Fragment", None),
    ]
    (bitmap,) = heap["bitmaps"]
    assert (bitmap["width"], bitmap["height"], bitmap["bytes"]) == (200, 100, 80000)
    assert bitmap["held_by"] == "com.example.MainActivity.photo"
    assert [array["bytes"] for array in heap["arrays"]] == [1]


def test_mapping_file(sonde):
    dump = Hprof()
    dump.root(dump.instance(dump.add_class("a.b", {"c": OBJECT}), c=dump.byte_array(1)))
    mapping = sonde.write("mapping.txt", "com.example.Store -> a.b:\n    byte[] data -> c\n")
    rows = sonde.json("paths", sonde.write("a.hprof", dump.bytes()), "byte[]", "--mapping", mapping)
    assert steps(rows) == [("com.example.Store", "data"), ("byte[]", None)]


def test_repeated_objects_and_circular_classes(sonde):
    dump = Hprof()
    first, second = dump.new_id(), dump.new_id()
    dump.add_class("First", {"a": INT}, superclass=second, id=first)
    dump.add_class("Second", superclass=first, id=second)
    dump.instance(first, id=dump.root(dump.instance(first)))
    dump.root(dump.instance(second))
    rows = classes(sonde, sonde.write("a.hprof", dump.bytes()))
    assert [(rows[n]["objects"], rows[n]["unreachable_objects"]) for n in ("First", "Second")] == [
        (1, 0),
        (1, 0),
    ]


def chain_dump(links, leaves, class_count=1):
    """A list whose links each hold some objects of their own. It is packed here for speed."""
    dump = Hprof(jvm=True)
    fields = {"next": OBJECT, **{f"leaf{i}": OBJECT for i in range(leaves)}}
    kinds = [dump.add_class(f"Link{i}", fields) for i in range(class_count)]
    first, step = 0x100000, 8 * (leaves + 1)
    shape = struct.Struct(">BIIII" + "I" * len(fields) + "BIIII" * leaves)
    tail = [0x21, 0, 0, dump.object_class, 0] * leaves
    for i, at in enumerate(range(first, first + links * step, step)):
        tail[1::5] = own = range(at + 8, at + step, 8)
        head = (0x21, at, 0, kinds[i % class_count], 4 * len(fields), at + step)
        dump.heap.append(shape.pack(*head, *own, *tail))
    dump.root(first)
    return dump.bytes()


def test_five_million_objects_in_a_chain_of_a_million(sonde):
    path = sonde.write("chain.hprof", chain_dump(1_000_000, leaves=4))
    sanitized = b"san_init" in sonde.program.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))

    heap = sonde.json("summary", path, "--no-cache", preexec_fn=limit, timeout=600)["java_heap"]
    path.unlink()
    top = heap["classes"][0]
    assert (top["class"], top["retained_objects"]) == ("Link0", 5_000_000)
    assert top["retained_bytes"] == 20_000_000


def test_long_paths_are_shortened(sonde):
    for class_count, most_steps in ((1, 2), (2, 60)):
        path = sonde.write(f"{class_count}.hprof", chain_dump(5000, 0, class_count))
        ((last,),) = sonde.query(path, "SELECT max(id) FROM heap_graph_object")
        rows = sonde.json("paths", path, last)
        assert (len(rows), sum(row["length"] for row in rows)) == (most_steps, 5000)
    stacks = [
        line.rsplit(" ", 1) for line in sonde.run("flame", path, "--folded").stdout.split("\n")[:-1]
    ]
    assert max(stack.count(";") for stack, _ in stacks) < 300
    assert sum(int(size) for _, size in stacks) == 20000


def test_damage_is_stated(sonde):
    data = cache_dump().bytes()
    done = sonde.run("classes", sonde.write("cut.hprof", data[:-150]))
    assert "truncated" in done.stderr and "com.example.Entry" in done.stdout
    assert "truncated" in sonde.error("summary", sonde.write("head.hprof", data[:25]))
    assert "no heap dump" in sonde.error("summary", sonde.write("empty.hprof", data[:31]))

    end = record(0x2C, b"")
    spoilt = data[: -len(end)] + record(0x1C, b"\x77" * 20) + end
    assert "20 bytes" in sonde.run("classes", sonde.write("spoilt.hprof", spoilt)).stderr
    twice = data + record(0x0C, b"")
    assert "several" in sonde.run("classes", sonde.write("twice.hprof", twice)).stderr


def test_joined_dumps_are_not_called_truncated(sonde):
    dump = cache_dump().bytes()
    joined = sonde.write("joined", dump * 2)
    said = sonde.run("classes", joined).stderr
    assert "only the first was read" in said and "truncated" not in said
    assert classes(sonde, joined) == classes(sonde, sonde.write("one", dump))
    sonde.run("export", joined, "-o", "a.sonde")
    assert "truncated" not in sonde.run("classes", "a.sonde").stderr


def test_survives_damage(sonde):
    assert_survives_damage(sonde, android_dump().bytes())


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_a_real_jvm(sonde):
    path = sonde.folder / "real.hprof"
    subprocess.run(["java", ROOT / "bench/programs/HeapDump.java", "20000", path], check=True)
    rows = sonde.json("paths", path, "ArrayList", "--top", 1)
    assert steps(rows)[0] == ("java.lang.Class<HeapDump>", "TABLE")
    assert rows[0]["path_objects"] == 20000


def test_kinds_of_loader_stay_apart_between_dumps(sonde):
    for name, sizes in (("a", {"Dex": 100}), ("b", {"Path": 7, "Dex": 100, "InMemoryDex": 50000})):
        dump = Hprof()
        for kind, count in sizes.items():
            loader = dump.root(dump.instance(dump.add_class(f"dalvik.system.{kind}ClassLoader")))
            plugin = dump.add_class("a.Plugin", {"x": INT}, loader=loader)
            dump.root(dump.array([dump.instance(plugin) for _ in range(count)]))
        sonde.write(name, dump.bytes())
    new, old = "a.Plugin (loader InMemoryDexClassLoader)", "a.Plugin (loader DexClassLoader)"
    changes = sonde.json("diff", "a", "b")["comparison"]["changes"]
    grown = {c["name"]: c["after"] - c["before"] for c in changes if c["kind"] == "java_class"}
    assert grown[new] == 200000 and not grown.get(old)
    sonde.run("export", "b", "--measure", "path-count", "-o", "b.folded")
    lines = (sonde.folder / "b.folded").read_text().splitlines()
    leaves = {line.rpartition(";")[2] for line in lines}
    assert {f"{new} 50000", f"{old} 100", "a.Plugin 7"} <= leaves
    assert [row["path_objects"] for row in sonde.json("paths", "b", old)] == [100, 100]


def test_classes_of_one_name_from_two_loaders_stay_apart(sonde):
    dump = Hprof()
    loader = dump.add_class("java.lang.ClassLoader")
    for count in (1, 2):
        plugin = dump.add_class("a.Plugin", {"x": INT}, loader=dump.root(dump.instance(loader)))
        dump.root(dump.array([dump.instance(plugin) for _ in range(count)]))
    path = sonde.write("a.hprof", dump.bytes())
    rows = {
        name: row["objects"] for name, row in classes(sonde, path).items() if name.startswith("a.")
    }
    assert sorted(rows.values()) == [1, 2]
    for name, count in rows.items():
        assert name.startswith("a.Plugin (loader ")
        assert sonde.json("paths", path, name)[0]["path_objects"] == count
    assert sonde.json("paths", path, "Plugin")[0]["path_objects"] == 3
