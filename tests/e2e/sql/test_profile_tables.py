"""Perfetto's tables for samples and heaps: stack_sample, heap_graph, flame graphs and the like."""

import pytest
from support.heap_builder import HeapTrace, leaking_app
from support.protobuf import packed
from support.trace_builder import STATE_CLEARED, Trace

NANOSECONDS, INSTRUCTIONS, PAGE_FAULTS = 1, 3, 5
STACK_SAMPLE, DEFAULTS, ART_PROCESS = 135, 100, 131


def save(sonde, trace):
    return sonde.write("t.pftrace", trace.bytes())


def stack(*names):
    return {1: [{1: name} for name in names]}


@pytest.fixture
def samples(sonde):
    trace = Trace()
    trace.process(10, "app", threads={11: "worker"})
    defaults = {1: "py.wall", 2: {2: "wall", 3: NANOSECONDS}, 3: {2: "ops", 3: INSTRUCTIONS}}
    fibers = [{1: 1, 2: "pool", 4: 2}, {1: 2, 2: "job", 3: "fiber", 4: 1}]  # A cycle.
    trace.packet({59: {DEFAULTS: defaults}, 12: {51: fibers}}, 0, flags=STATE_CLEARED)
    for ts, sample in (
        (100, {1: {2: 10, 3: 11}, 3: {2: 1, 3: 1}, 11: 5, 14: packed([70])}),
        (100, {1: {2: 10, 4: 2}, 11: 6}),
        (300, {11: 7}),
        (400, {1: {2: 10, 3: 11}, 9: {2: "faults", 3: PAGE_FAULTS}, 11: 1}),
    ):
        trace.packet({STACK_SAMPLE: {5: stack("main", "work"), **sample}}, ts)
    return save(sonde, trace)


def test_a_sample_has_only_the_contexts_that_it_was_given(sonde, samples):
    query = """SELECT s.ts, s.source, p.pid, t.tid, a.name, up.name AS above,
                 up.parent_id, ucpu, cpu_mode
               FROM stack_sample s
               LEFT JOIN stack_sample_task_context task ON task.id = s.task_context_id
               LEFT JOIN process p ON p.id = task.upid
               LEFT JOIN thread t ON t.id = task.utid
               LEFT JOIN stack_sample_async_context a ON a.id = task.async_context_id
               LEFT JOIN stack_sample_async_context up ON up.id = a.parent_id
               LEFT JOIN stack_sample_execution_context e ON e.id = s.execution_context_id
               WHERE s.ts < 400 ORDER BY s.id"""
    assert sonde.query(samples, query) == [
        (100, "py.wall", 10, 11, None, None, None, 1, "user"),
        (100, "py.wall", 10, None, "job", "pool", None, None, None),
        (300, "py.wall", None, None, None, None, None, None, None),
    ]


def test_counters_belong_to_their_sample_even_at_equal_times(sonde, samples):
    query = """SELECT stack_sample_id, name, unit, is_timebase, value FROM stack_sample_counter c
               JOIN stack_sample_counter_track k ON k.id = c.track_id ORDER BY c.id"""
    assert sonde.query(samples, query) == [
        (0, "wall", "ns", 1, 5),
        (0, "ops", "instructions", 0, 70),
        (1, "wall", "ns", 1, 6),
        (2, "wall", "ns", 1, 7),
        (3, "faults", "page-faults", 1, 1),
    ]


def test_page_faults_are_no_cpu_profile(sonde, samples):
    query = """SELECT (SELECT count(*) FROM cpu_profiling_samples) AS cpu,
                 (SELECT sum(self_count) FROM cpu_profiling_summary_tree) AS cpu_tree,
                 (SELECT sum(self_count) FROM linux_perf_samples_summary_tree) AS whole_tree,
                 (SELECT group_concat(timebase_unit) FROM stack_sample_session) AS units"""
    assert sonde.query(samples, query) == [(3, 3, 4, "ns,page-faults")]


def flames(sonde, path, arguments, columns="depth, name, size, cumulative_size"):
    return sonde.query(path, f"SELECT {columns} FROM experimental_flamegraph({arguments})")


UPID = "(SELECT upid FROM process WHERE pid = 10)"


@pytest.fixture
def heaps(sonde):
    trace = HeapTrace()
    trace.native_dump(100, {"main;load": (500, 0), "main;draw": (200, 0)}, extra={15: 40})
    trace.native_dump(200, {"main;load": (900, 300), "main;draw": (200, 200)})
    objects = {
        1: ("Root", 10, {"list": 2, "icon": 4}),
        2: ("Node", 20, {"next": 3, "icon": 4}),
        3: ("Node", 20, {}),
        4: ("Icon", 100, {}),
        5: ("Garbage", 1000, {}),
    }
    trace.java_dump(300, objects, [1])
    return save(sonde, trace)


def test_flame_graph_of_a_java_heap(sonde, heaps):
    assert flames(sonde, heaps, f"'graph', 300, NULL, {UPID}, NULL, NULL") == [
        (0, "Root [ROOT_JNI_GLOBAL]", 10, 150),
        (1, "Node", 20, 40),
        (2, "Node", 20, 20),
        (1, "Icon", 100, 100),
    ]
    focused = flames(sonde, heaps, f"'graph', 300, NULL, {UPID}, NULL, 'ICO'")
    assert focused == [(0, "Root [ROOT_JNI_GLOBAL]", 10, 110), (1, "Icon", 100, 100)]


def test_flame_graph_of_a_native_heap(sonde, heaps):
    columns = "id, parent_id, name, cumulative_size, cumulative_alloc_size"
    assert flames(sonde, heaps, f"'native', 200, NULL, {UPID}, NULL, NULL", columns) == [
        (0, None, "main", 600, 1100),
        (1, 0, "load", 600, 900),
        (2, 0, "draw", 0, 200),
    ]
    assert flames(sonde, heaps, f"'native', 199, NULL, {UPID}, NULL, NULL")[0][3] == 700


def test_flame_graph_of_samples(sonde):
    trace = Trace()
    for ts, tid, names in ((10, 10, "ab"), (20, 10, "ab"), (30, 10, "ac"), (20, 99, "ac")):
        trace.sample(ts, tid, list(names))
    path = save(sonde, trace)
    within = flames(sonde, path, f"'perf', NULL, '>10,<=30', {UPID}, NULL, NULL")
    assert within == [(0, "a", 0, 2), (1, "b", 1, 1), (1, "c", 1, 1)]
    everyone = "(SELECT group_concat(upid) FROM process)"
    assert flames(sonde, path, f"'perf', NULL, '<30', NULL, {everyone}, NULL")[0][3] == 3


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("'java', 1, NULL, 1, NULL, NULL", "must be 'graph', 'native' or 'perf'"),
        ("'graph', 301, NULL, 1, NULL, NULL", "no dump with that ts and upid"),
        ("'native', NULL, NULL, 1, NULL, NULL", "needs a ts and a upid"),
        ("'perf', NULL, 'soon', 1, NULL, NULL", "ts_constraints must be like"),
        ("'perf', NULL, '>1', NULL, 'all', NULL", "needs a upid"),
    ],
)
def test_a_flame_graph_that_cannot_be_made(sonde, heaps, arguments, message):
    query = f"SELECT * FROM experimental_flamegraph({arguments})"
    assert message in sonde.error("query", heaps, query)


def test_native_dumps_and_their_stacks(sonde, heaps):
    assert sonde.query(heaps, "SELECT ts, ts_end, dur FROM heap_profile") == [
        (40, 100, 60),
        (200, 200, 0),
    ]
    query = "SELECT ts, dur, retained, allocated, delta FROM _android_heap_profile_intervals"
    assert sonde.query(heaps, query) == [(40, 60, 700, 700, 700), (101, 99, 100, 400, -100)]
    query = """SELECT name, self_size FROM _android_heap_profile_callstacks_for_allocations!((
                 SELECT *, 0 AS alloc_size, 0 AS alloc_count FROM heap_profile_allocation
                 WHERE size > 300)) ORDER BY id"""
    assert sonde.query(heaps, query) == [("main", 0), ("load", 900)]
    query = "SELECT name, self_count FROM _callstacks_for_callsites!(heap_profile_allocation)"
    assert sonde.query(heaps, query) == [("main", 0), ("load", 3), ("draw", 2)]


def test_trees_of_objects_and_classes(sonde, heaps):
    by_steps = """_heap_graph_path_hashes_to_class_tree!(_heap_graph_path_hash_aggregate!(
        _heap_graph_type_path_hash!((
          SELECT id, parent_id FROM _heap_graph_object_min_depth_tree WHERE id < 4))))"""
    for tree in ("_heap_graph_class_tree", "_heap_graph_dominator_class_tree", by_steps):
        query = f"""SELECT c.name, p.name AS parent, c.self_count, c.self_size
                    FROM {tree} c LEFT JOIN {tree} p ON p.id = c.parent_id ORDER BY 1"""
        expected = [("Icon", "Root", 1, 100), ("Node", "Root", 2, 40), ("Root", None, 1, 10)]
        assert sonde.query(heaps, query) == expected
    query = """SELECT id, parent_id, cumulative_size FROM _heap_graph_object_tree_aggregation
               LEFT JOIN _heap_graph_object_min_depth_tree USING (id) ORDER BY id"""
    expected = [(0, None, 150), (1, 0, 40), (2, 1, 20), (3, 0, 100), (4, None, 1000)]
    assert sonde.query(heaps, query) == expected


def test_an_out_of_memory_error_with_its_stack(sonde):
    trace = HeapTrace()
    frames = [{1: "byte[] a.b(int)", 2: "A.java", 3: 12}, {1: "void Main.run()", 3: 5}]
    error = {1: 30, 2: 10300, 3: "com.shop", 4: "com.shop", 5: 64, 6: 8, 8: {1: frames}, 9: "full"}
    trace.packet({ART_PROCESS: error}, 500)
    lines = [
        {1: "b", 2: "Pool.take", 3: 10, 4: 14, 5: 70, 6: 74},
        {1: "b", 2: "fill", 3: 10, 4: 14, 5: 33},
        {1: "b", 2: "other", 3: 15, 4: 20, 5: 90},
    ]
    trace.packet({64: {1: "com.other", 3: {1: "a", 2: "Wrong", 4: lines}}})
    trace.packet({64: {1: "com.shop", 3: {1: "a", 2: "Cart", 4: lines}}})
    path = save(sonde, trace)
    query = """SELECT ts, name, dump_reason, allocation_size_bytes, total_bytes_free, error_msg
               FROM heap_graph g JOIN process USING (upid)
               JOIN android_heap_graph_java_oome_details d ON d.heap_graph_id = g.id"""
    assert sonde.query(path, query) == [(500, "com.shop", "OOME", 64, 8, "full")]
    query = "SELECT name, line_number FROM _callstacks_for_callsites!(heap_graph_thread_callsite)"
    assert sonde.query(path, query) == [("Main.run", 5), ("Cart.fill", 33), ("Pool.take", 72)]


def test_bitmaps(sonde):
    trace = HeapTrace()
    trace.process(77, "sender")
    objects = [{1: 1, 2: 1, 11: 101_000_005, 12: 772_000_009, 13: 30, 14: 20}, {1: 2, 2: 1, 12: -1}]
    trace.graph_packet(50, {1: 10, 2: objects, 9: {1: 1, 3: "android.graphics.Bitmap"}})
    path = save(sonde, trace)
    query = """SELECT width, height, bitmap_pid, bitmap_storage_type, source_storage_type,
                 source_process_name FROM heap_graph_bitmaps"""
    assert sonde.query(path, query) == [(30, 20, 10, "heap", "ashmem", "sender"), (None,) * 6]
    query = """SELECT field_type, int_value, long_value FROM heap_graph_object o
               JOIN heap_graph_object_data d ON d.id = o.object_data_id
               JOIN heap_graph_primitive USING (field_set_id)
               WHERE o.id = 0 AND substr(field_name, 25) IN ('mId', 'mWidth') ORDER BY 1"""
    assert sonde.query(path, query) == [("int", 30, None), ("long", None, 101_000_005)]


@pytest.mark.parametrize("table", ["heap_graph_primitive", "heap_graph_object_data"])
def test_the_values_of_an_hprof_are_refused_rather_than_empty(sonde, table):
    path = sonde.write("app.hprof", leaking_app())
    assert "are in no table" in sonde.error("query", path, f"SELECT * FROM {table}")


def test_mappings_in_each_form(sonde):
    trace = Trace()
    trace.packet({68: {1: 10, 2: {1: "/a.so (deleted)", 2: 20, 15: 9}}}, 10)
    listed = {1: ["[heap]", "/b.so"], 2: packed([1, 1, 0]), 4: packed([1, 2, 3])}
    trace.packet({68: {1: 10, 3: listed}}, 20)
    trace.packet({68: {1: 10, 3: {1: ["/b.so"], 3: packed([2]), 13: packed([7])}}}, 30)
    query = """SELECT ts, path, is_deleted, aggregate_count, size_kb, pss_kb
               FROM process_memory_mappings"""
    assert sonde.query(save(sonde, trace), query) == [
        (10, "/a.so", 1, 1, 20, 9),
        (20, "/b.so", 0, 1, 1, 0),
        (20, "/b.so", 0, 1, 2, 0),
        (20, "[heap]", 0, 1, 3, 0),
        (30, "/b.so", 0, 2, 0, 7),
    ]


def test_annotated_stack(sonde):
    frames = [
        ("start", "libart.so", None),
        ("Main.run", "base.odex", "aot"),
        ("nterp_helper", "libart.so", "common-frame-interp"),
        ("Main.call", "base.apk", "interp"),
        ("art_jni_trampoline", "boot.oat", "common-frame"),
        ("Method_invoke", "libart.so", None),
        ("Invoke", "libart.so", "common-frame"),
        ("memcpy", "libc.so", None),
    ]
    ids = range(1, len(frames) + 1)
    interned = {
        5: [{1: i, 2: frames[i - 1][0]} for i in ids],
        17: [{1: i, 2: frames[i - 1][1]} for i in ids],
        19: [{1: i, 7: i} for i in ids],
        6: [{1: i, 2: i, 3: i, 7: 3 if i == 4 else None} for i in ids],
        7: {1: 1, 2: list(ids)},
    }
    trace = Trace()
    trace.packet({12: interned, 66: {2: 10, 3: 10, 4: 1}}, 10, flags=STATE_CLEARED)
    query = """SELECT name, annotation, type
               FROM perf_sample s, experimental_annotated_callstack(s.callsite_id) c
               JOIN stack_profile_frame f ON f.id = c.frame_id ORDER BY depth"""
    assert sonde.query(save(sonde, trace), query) == [
        (name, note, "interpreted" if name == "Main.call" else None) for name, _, note in frames
    ]
