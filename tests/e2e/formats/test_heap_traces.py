"""Native heap profiles and Java heap graphs in Perfetto traces, and growth."""

import pytest
from support import libraries
from support.damage import assert_survives_damage
from support.heap_builder import SECOND, HeapTrace
from support.protobuf import packed
from support.trace_builder import Trace

MB = 1_000_000
USER_BUILD = "google/shiba/shiba:15/AP4A/1:user/release-keys"
OBJECTS = "heap_graph_object o JOIN heap_graph_class c ON c.id = o.type_id"


def save(sonde, trace):
    return sonde.write("heap.pftrace", trace.bytes())


def folded(sonde, path, *args):
    lines = sonde.run("flame", path, "--folded", *args).stdout.splitlines()
    return {stack: int(size) for stack, size in (line.rsplit(" ", 1) for line in lines)}


def three_dumps():
    trace = HeapTrace()
    trace.native_dump(1 * SECOND, {"main;load": (1000, 0), "main;draw": (500, 200)})
    trace.native_dump(2 * SECOND, {"main;load": (3000, 0)}, continued=True)
    trace.native_dump(2 * SECOND, {"main;draw": (900, 900)})
    trace.native_dump(3 * SECOND, {"main;load": (7000, 100)})
    return trace


def test_rows_are_differences_between_dumps(sonde):
    path = save(sonde, three_dumps())
    sql = f"""SELECT ts / {SECOND}, f.name, a.count, a.size FROM heap_profile_allocation a
        JOIN stack_profile_callsite c ON c.id = callsite_id
        JOIN stack_profile_frame f ON f.id = frame_id ORDER BY 1, 2, 3"""
    assert sonde.query(path, sql) == [
        (1, "draw", -2, -200),
        (1, "draw", 5, 500),
        (1, "load", 10, 1000),
        (2, "draw", -7, -700),
        (2, "draw", 4, 400),
        (2, "load", 20, 2000),
        (3, "load", -1, -100),
        (3, "load", 40, 4000),
    ]
    assert sonde.query(path, "SELECT count(*) FROM sonde_heap_dump") == [(3,)]


@pytest.mark.parametrize(
    "args, expected",
    [
        ((), {"main;load": 6900}),
        (("--dump", 1), {"main;load": 1000, "main;draw": 300}),
        (("--since-dump", 1, "--dump", 2), {"main;load": 2000}),
        (("--start", "1.5s"), {"main;load": 3900}),
        (("--measure", "total-size"), {"main;load": 7000, "main;draw": 900}),
        (("--measure", "unreleased-count"), {"main;load": 69}),
        (("--measure", "total-count", "--since-dump", 1), {"main;load": 60, "main;draw": 4}),
    ],
)
def test_dumps_and_measures(sonde, args, expected):
    assert folded(sonde, save(sonde, three_dumps()), *args) == expected


def test_wrong_dumps_are_refused(sonde):
    path = save(sonde, three_dumps())
    assert "has 3" in sonde.error("report", path, "--dump", 4, status=2)
    assert "below 3" in sonde.error("report", path, "--since-dump", 3, status=2)
    assert "sonde report" in sonde.error("classes", path)


def test_says_that_earlier_allocations_are_invisible(sonde):
    path = save(sonde, three_dumps())
    assert "invisible" in sonde.run("summary", path).stdout
    assert "invisible" in sonde.run("report", path).stdout
    sonde.run("flame", path, "-o", "heap.html")
    assert "sampling began is invisible" in (sonde.folder / "heap.html").read_text()


def test_heaps_stay_apart_and_java_allocations_are_no_leak(sonde):
    trace = HeapTrace()
    for second in (1, 2, 3):
        trace.native_dump(second * SECOND, {"main;f": (100, 0)}, heap="pool")
        trace.native_dump(second * SECOND, {"main;f": (second * MB, 100)}, heap="com.android.art")
    path = save(sonde, trace)
    assert folded(sonde, path) == {"[pool];main;f": 100, "[com.android.art];main;f": 3 * MB}
    growth = sonde.json("summary", path)["growth"]
    assert {p["pool"]: p["shape"] for p in growth["pools"]} == {
        "pool": "flat",
        "com.android.art": "churn",
    }


def test_symbols_and_maps_inside_the_trace(sonde):
    trace = HeapTrace()
    trace.native_dump(SECOND, {"a.b;_Z4growv": (500, 100)})
    lines = [{1: "inner", 2: "grow.h", 3: 7}, {1: "_Z4growv", 2: "grow.cc", 3: 20}]
    path = "/data/app/~~a==/com.example-b==/base.apk"
    trace.packet({61: {1: path, 2: b"\x12\x34", 3: {1: 32, 2: lines}}})
    for package, name in (("com.other", "Wrong"), ("com.example", "Shop")):
        methods = [{1: "b", 2: "open"}, {1: "b", 2: "Door.close"}]
        trace.packet({64: {1: package, 3: {1: "a", 2: name, 4: methods}}})
    sql = """INCLUDE PERFETTO MODULE android.memory.heap_profile.summary_tree;
        SELECT name, line_number, self_size, cumulative_size, cumulative_alloc_size
        FROM android_heap_profile_summary_tree"""
    assert sonde.query(save(sonde, trace), sql) == [
        ("Door.close | Shop.open", None, 0, 400, 500),
        ("grow()", 20, 0, 400, 500),
        ("inner", 7, 400, 400, 500),
    ]


@libraries.needs_toolchain
def test_symbols_can_be_added_later_and_a_library_picked(sonde):
    library = libraries.build(sonde.folder / "symbols")
    offset, address, size = library.code
    path = "/data/app/lib/libgame.so"
    interned = {
        16: {1: 2, 2: library.build_id},
        17: {1: 2, 2: path},
        19: {1: 2, 2: 2, 4: address, 5: address + size, 6: address - offset, 7: 2, 8: offset},
        6: {1: 99, 3: 2, 4: library.functions["hidden_sum"][1]},
        7: {1: 99, 2: 99},
    }
    trace = HeapTrace()
    trace.packet({12: interned}, 0, trace.PROFILER)
    trace.native_dump(SECOND, {"elsewhere": (300, 0)})
    trace.native_dump(2 * SECOND, {}, extra={2: {1: 99, 2: 500}})
    path = save(sonde, trace)
    assert folded(sonde, path) == {"elsewhere": 300, "[libgame.so]": 500}
    assert folded(sonde, path, "--symdir", "symbols", "--dsos", "libgame.so") == {"hidden_sum": 500}


def test_mapping_file_names_frames(sonde):
    trace = HeapTrace()
    trace.native_dump(SECOND, {"a.b": (500, 0)})
    mapping = sonde.write("mapping.txt", "com.example.Shop -> a:\n    void open() -> b\n")
    assert folded(sonde, save(sonde, trace), "--mapping", mapping) == {"com.example.Shop.open": 500}


@pytest.mark.parametrize(
    "options, warning",
    [
        ({"extra": {7: True}}, "overrun"),
        ({"extra": {4: True}}, "rejected"),
        ({"extra": {10: True}}, "limit"),
        ({"continued": True}, "unfinished"),
    ],
)
def test_troubles_are_stated(sonde, options, warning):
    trace = three_dumps()
    trace.native_dump(4 * SECOND, {}, **options)
    done = sonde.run("report", save(sonde, trace))
    assert warning in done.stderr and "load" in done.stdout


def test_idle_absent_and_closed_apps_are_told_apart(sonde):
    def said_of(app, idle=False):
        trace = HeapTrace(fingerprint=USER_BUILD)
        trace.packet({33: {2: {1: {1: "android.heapprofd", 105: {2: app}}}}})
        trace.process(11, "com.closed")
        trace.package("com.example", 10123, profileable=True)
        trace.package("com.closed", 10124)
        if idle:
            trace.native_dump(SECOND, {})
        return sonde.error("report", sonde.write(f"{app}.pftrace", trace.bytes()))

    assert "was idle" in said_of("com.example", idle=True)
    assert "com.absent was not running" in said_of("com.absent")
    assert "com.closed is not profileable" in said_of("com.closed")


def test_the_evidence_of_growth_is_that_heaps_alone(sonde):
    trace = HeapTrace()
    for second in (1, 2, 3):
        trace.native_dump(second * SECOND, {"main;f": (second * 9 * MB, 0)}, heap="Bob's")
        trace.native_dump(second * SECOND, {"main;f": (100, 0)}, heap="flat")
    path = save(sonde, trace)
    (finding,) = sonde.json("explain", path)["findings"]
    assert [size for _, size in sonde.query(path, finding["evidence"])] == [
        9 * MB,
        18 * MB,
        27 * MB,
    ]


def test_growth_tells_a_climb_from_a_step_a_plateau_and_churn(sonde):
    trace = HeapTrace()
    for i in range(13):
        churned = 500 * MB * (i + 1)
        totals = {
            "main;tick;leak;malloc": (i * 2 * MB, 0),
            "main;open_level": (10 * MB if i >= 6 else 0, 0),
            "main;fill_cache": (min(i, 4) * MB, 0),
            "main;scratch": (churned, churned - (i % 2) * MB - MB),
            "main;start": (90 * MB, 0),
        }
        trace.native_dump(i * 10 * SECOND, totals)
    summary = sonde.json("summary", save(sonde, trace))
    stacks = summary["growth"]["stacks"]
    assert [(s["name"], s["shape"]) for s in stacks] == [
        ("leak", "steady"),
        ("open_level", "step"),
        ("fill_cache", "plateau"),
    ]
    assert (stacks[0]["bytes_per_minute"], stacks[0]["last_bytes"]) == (12 * MB, 24 * MB)
    assert (stacks[0]["callers"], stacks[0]["stack"]) == ("tick < main", "main;tick;leak;malloc")
    assert [(s["name"], s["allocated_bytes"]) for s in summary["growth"]["churn"]] == [
        ("scratch", 6500 * MB)
    ]
    assert summary["growth"]["pools"][0]["shape"] == "steady"
    assert summary["native_heap"]["stacks"][0]["name"] == "start"


def test_freeing_at_exit_does_not_hide_a_climb(sonde):
    trace = HeapTrace()
    for i in range(1, 6):
        trace.native_dump(i * SECOND, {"main;remember": (i * MB, 0)})
    trace.native_dump(6 * SECOND, {"main;remember": (5 * MB, 5 * MB)})
    summary = sonde.json("summary", save(sonde, trace))
    (stack,) = summary["growth"]["stacks"]
    assert (stack["shape"], stack["bytes_per_minute"]) == ("steady", 60 * MB)
    assert "then freed" in summary["growth"]["notes"][0]
    assert summary["native_heap"]["heaps"][0]["unreleased_bytes"] == 0


def test_requested_bytes_stand_beside_rss(sonde):
    trace = HeapTrace()
    trace.process_memory(0, 10, anon_kb=10 * 1024, swap_kb=0)
    trace.native_dump(SECOND, {"untouched": (1 << 30, 0), "touched": (10 << 20, 0)})
    heap = sonde.json("summary", save(sonde, trace))["native_heap"]
    assert heap["heaps"][0]["unreleased_bytes"] == (1 << 30) + (10 << 20)
    assert heap["heaps"][0]["rss_bytes"] == 10 << 20
    assert "never touched" in heap["notes"][0]


def test_growth_of_counters_adds_swap_and_skips_what_is_flat(sonde):
    trace = Trace()
    trace.process(10, "leaky")
    trace.process(11, "calm")
    for i in range(31):
        trace.process_memory(i * SECOND, 10, anon_kb=50_000, swap_kb=i * 1024, file_kb=9000)
        trace.process_memory(i * SECOND, 11, anon_kb=80_000 + i % 2 * 3000, swap_kb=0)
    (pool,) = sonde.json("summary", save(sonde, trace))["growth"]["pools"]
    assert (pool["process"], pool["shape"]) == ("leaky", "steady")
    assert pool["bytes_per_minute"] == 60 << 20


def growing_java_heap():
    trace = HeapTrace()
    trace.process(11, "com.small")
    for dump in (1, 2, 3):
        items = {10 + i: ("Item", 1000, {}) for i in range(dump * 5)}
        holder = ("Holder", 16, {f"f{id}": id for id in items})
        trace.java_dump(dump * 30 * SECOND, {1: holder, 2: ("Config", 500, {}), **items}, [1, 2])
    trace.java_dump(95 * SECOND, {1: ("Tiny", 8, {})}, [1], pid=11)
    return trace


def test_several_java_dumps_and_processes(sonde):
    path = save(sonde, growing_java_heap())
    summary = sonde.json("summary", path)
    assert [(c["name"], c["bytes_per_minute"]) for c in summary["growth"]["classes"]] == [
        ("Item", 10000)
    ]
    assert summary["java_heap"]["reachable_objects"] == 17
    assert summary["java_heap"]["other_processes"][0]["process"] == "com.small"
    assert sonde.json("classes", path, "--dump", 1)[0]["retained_bytes"] == 5016
    assert sonde.json("classes", path, "--app", "com.small")[0]["class"] == "Tiny"
    stacks = folded(sonde, path, "--dump", 2, "--app", "com.example")
    assert stacks["[ROOT_JNI_GLOBAL];Holder;Item"] == 10000


def test_a_heap_without_a_live_object_is_not_blamed_on_a_filter(sonde):
    trace = HeapTrace()
    trace.java_dump(SECOND, {1: ("Garbage", 8, {})}, [])
    assert "no allocation or object is live" in sonde.error("report", save(sonde, trace))


def test_an_unfinished_java_dump_is_read_but_is_no_fall(sonde):
    trace = growing_java_heap()
    trace.java_dump(120 * SECOND, {1: ("Holder", 16, {"lost": 99})}, [1], finished=False)
    path = save(sonde, trace)
    assert "incomplete" in sonde.run("summary", path).stderr
    assert sonde.json("summary", path)["growth"]["pools"][0]["shape"] == "steady"


def modern_graph():
    """As Android 12 and later write it: ids as differences, and sizes and fields by class."""
    trace = HeapTrace()
    fields = [
        "java.lang.Object java.lang.ref.Reference.referent",
        "sun.misc.Cleaner.thunk",
        "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0",
        "a.b",
    ]
    types = [
        {1: 1, 3: "java.lang.ref.Reference", 6: packed([1])},
        {1: 2, 3: "sun.misc.Cleaner", 4: 24, 5: 1, 6: packed([2]), 7: 11},
        {1: 3, 3: "Thunk", 4: 16, 6: packed([3])},
        {1: 4, 3: "Registry", 4: 32},
        {1: 5, 3: "a", 4: 8, 6: packed([4]), 2: 1},
    ]
    objects = [
        {1: 1000, 2: 2, 6: 1000, 5: packed([8, 24]), 9: 2},
        {7: 8, 2: 3, 5: packed([1016]), 9: 1},
        {7: 8, 2: 4, 8: 4097},
        {7: 8, 2: 5, 5: packed([0])},
        {7: 8, 2: 5, 5: packed([1024])},
    ]
    names = [{1: iid, 2: name} for iid, name in enumerate(fields, 1)]
    location = {1: 1, 2: "/data/app/com.example-1/base.apk"}
    roots = {1: packed([1032]), 2: 3}
    trace.graph_packet(SECOND, {1: 10, 2: objects, 9: types, 4: names, 8: location, 7: roots})
    for package, name in (("com.example", "Shop"), ("com.other", "Wrong")):
        members = {1: "b", 2: "next"} if package == "com.example" else None
        trace.packet({64: {1: package, 3: {1: "a", 2: name, 3: members}}})
    return trace


def test_heap_graph_of_android_12(sonde):
    path = save(sonde, modern_graph())
    sql = f"""SELECT coalesce(deobfuscated_name, name), self_size, native_size, root_type,
        root_distance FROM {OBJECTS} ORDER BY o.id"""
    assert sonde.query(path, sql) == [
        ("sun.misc.Cleaner", 24, 0, "ROOT_VM_INTERNAL", 0),
        ("Thunk", 16, 0, None, 1),
        ("Registry", 32, 0, None, 2),
        ("Shop", 8, 4096, None, 1),
        ("Shop", 8, 0, "ROOT_JAVA_FRAME", 0),
    ]
    rows = sonde.json("paths", path, 3)
    assert [(row["class"], row["field"]) for row in rows] == [("Shop", "next"), ("Shop", None)]
    assert folded(sonde, path)["[ROOT_JAVA_FRAME];Shop;[native] Shop"] == 4096


@pytest.mark.parametrize("make", [three_dumps, growing_java_heap, modern_graph])
def test_survives_damage(sonde, make):
    assert_survives_damage(sonde, make().bytes())


def test_an_unwinders_markers_are_broken_stacks_and_no_allocators(sonde):
    trace = HeapTrace()
    stacks = {"ERROR 2;malloc": (40000, 0), "ERROR 3;load;malloc": (20000, 0), "main;f": (10000, 0)}
    trace.native_dump(1000, stacks)
    path = sonde.write("a.pftrace", trace.bytes())
    assert "[broken stack];load;malloc 20000" in sonde.run("flame", path, "--folded").stdout
    heap = sonde.json("summary", path)["native_heap"]
    assert [stack["name"] for stack in heap["stacks"]] == ["[broken stack]", "load", "f"]
    assert heap["heaps"][0]["broken_stack_bytes"] == 60000
    assert "ERROR" not in str(heap) and "has broken stacks" in str(heap["notes"])


@pytest.mark.parametrize("interval", [4096, 0])
def test_an_estimate_from_samples_has_a_margin(sonde, interval):
    """Android 10 and 11 do not record the interval."""
    trace = HeapTrace()
    for second in range(1, 6):
        totals = {"main;leak": (second << 20, 0), "main;churn": (second << 22, second << 22)}
        trace.native_dump(second * 10**9, totals, extra={12: interval})
    growth = sonde.json("summary", sonde.write("a.pftrace", trace.bytes()))["growth"]
    assert growth["pools"][0]["margin_bytes_per_minute"] > 0
    margins = [row["sampling_error_bytes"] for key in ("stacks", "churn") for row in growth[key]]
    assert len(margins) == 2 and min(margins) > 0
