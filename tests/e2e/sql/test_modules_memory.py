"""The SQL modules about bitmaps, buffers, the kinds of memory, disks and sampled counters."""

import pytest
from support.heap_builder import HeapTrace, Hprof
from support.trace_builder import STATE_CLEARED, Trace
from support.view_recordings import game

APP, ZYGOTE, ALLOCATOR = 20, 5, 7


@pytest.fixture
def trace():
    """A recording from 10 to 1000."""
    trace = Trace()
    trace.process(ZYGOTE, "zygote64", ts=10)
    trace.process(APP, "app", ppid=ZYGOTE, ts=10)
    trace.slice(10, 990, APP, "all")
    return trace


def rows(sonde, trace, query):
    return sonde.query(sonde.write("t.pftrace", trace.bytes()), query)


def test_bitmaps(sonde, trace):
    for ts, size, count in ((100, 4000, 1), (500, 9000, 2)):
        trace.counter(ts, APP, "Bitmap Memory", size)
        trace.counter(ts + 1, APP, "Bitmap Count", count)
    trace.counter(50, ZYGOTE, "Bitmap Count", 7)
    query = """SELECT process_name, ts, dur, bitmap_memory, bitmap_count
               FROM android_bitmap_counters_per_process ORDER BY ts"""
    assert rows(sonde, trace, query) == [
        ("app", 101, 399, 4000, 1),
        ("app", 500, 1, 9000, 1),
        ("app", 501, 499, 9000, 2),
    ]


def test_gpu_memory(sonde, trace):
    for ts, size in ((100, 4096), (300, 8192)):
        trace.event(ts, 340, {1: 0, 2: APP, 3: size}, APP)
    query = "SELECT ts, dur, gpu_memory FROM android_gpu_memory_per_process ORDER BY ts"
    assert rows(sonde, trace, query) == [(100, 200, 4096), (300, 701, 8192)]
    trace.free(600, APP)
    assert rows(sonde, trace, query) == [(100, 200, 4096), (300, 301, 8192)]


def test_sizes_that_perfetto_gives_as_reals_divide_as_reals(sonde, trace):
    for name in ("Bitmap Memory", "mem.swap"):
        trace.counter(100, APP, name, 1536)
    for table in ("android_bitmap_memory", "android_process_memory_intervals"):
        assert rows(sonde, trace, f"SELECT value / 1024 FROM {table}") == [(1.5,)]


def test_only_a_child_of_the_zygote_has_its_share_taken_off(sonde, trace):
    trace.process(30, "daemon", ts=10)
    for ts, pid, kb in ((100, ZYGOTE, 30), (100, APP, 20), (400, APP, 200_030), (100, 30, 50)):
        trace.process_memory(ts, pid, anon_kb=kb)
    trace.event(600, 326, {2: 900, 3: APP}, APP)
    query = """SELECT process_name, ts, dur, value >> 10, zygote_adjusted_value >> 10,
                 track_has_spike_gt_100mib
               FROM android_process_memory_intervals ORDER BY 1, 2"""
    assert rows(sonde, trace, query) == [
        ("app", 100, 300, 20, 0, 1),
        ("app", 400, 600, 200_030, 200_000, 1),
        ("daemon", 100, 900, 50, 50, 0),
        ("zygote64", 100, 900, 30, 30, 0),
    ]
    query = f"""SELECT ts, dur, bucket FROM android_process_memory_intervals_by_oom_bucket
                WHERE pid = {APP} ORDER BY ts"""
    expected = [(100, 300, "unknown"), (400, 200, "unknown"), (600, 400, "cached")]
    assert rows(sonde, trace, query) == expected


def test_a_dmabuf_counts_for_the_process_that_asked_the_allocator(sonde, trace):
    name = "/vendor/bin/hw/android.hardware.graphics.allocator-service"
    trace.process(ALLOCATOR, name, ts=10)
    trace.binder_call(100, 100, APP, ALLOCATOR, ALLOCATOR)
    for ts, tid, inode, size in (
        (150, ALLOCATOR, 1, 4096),
        (250, ALLOCATOR, 2, 512),
        (300, ZYGOTE, 1, -4096),
        (400, ZYGOTE, 3, -64),
    ):
        trace.event(ts, 351, {1: inode, 2: size, 3: 0}, tid)
    query = "SELECT pid, buf_size FROM android_dmabuf_allocs ORDER BY ts"
    assert rows(sonde, trace, query) == [(APP, 4096), (ALLOCATOR, 512), (APP, -4096)]
    query = "SELECT value FROM android_memory_cumulative_dmabuf ORDER BY ts"
    assert rows(sonde, trace, query) == [(4096,), (512,), (0,)]


def test_requests_in_flight_on_each_disk(sonde, trace):
    disk, other = 179 << 8, 7 << 8 | 0x100003
    for start, end, dev, sector in ((100, 300, disk, 8), (200, 400, disk, 16), (250, 0, other, 8)):
        trace.event(start, 546, {1: dev, 2: sector})
        if end:
            trace.event(end, 547, {1: dev, 2: sector})
    query = """SELECT ops_in_queue_or_device, linux_device_major_id(dev), linux_device_minor_id(dev)
               FROM linux_active_block_io_operations_by_device ORDER BY ts"""
    expected = [(1, 179, 0), (2, 179, 0), (1, 7, 259), (1, 179, 0), (0, 179, 0)]
    assert rows(sonde, trace, query) == expected


def test_samples_at_one_time_have_the_counters_of_their_own_cpu(sonde, trace):
    defaults = {12: {1: {2: 1000, 4: 1}, 4: {1: 11}}}
    trace.packet({59: defaults}, sequence=3, flags=STATE_CLEARED)
    for cpu in (0, 1):
        trace.packet({66: {1: cpu, 2: APP, 3: APP, 5: 2, 6: 10 + cpu, 7: [70 + cpu]}}, 100, 3)
    query = "SELECT cpu, counter_value FROM linux_perf_sample_with_counters ORDER BY 1, 2"
    assert rows(sonde, trace, query) == [(0, 10), (0, 70), (1, 11), (1, 71)]
    query = """SELECT linux_perf_counter_for_sample(id, 'instructions'),
                 linux_perf_counter_for_sample(id, 'absent') FROM perf_sample ORDER BY cpu"""
    assert rows(sonde, trace, query) == [(70, None), (71, None)]


def test_the_samples_of_perf_data_count_their_own_event(sonde):
    profile = sonde.write("game.data", game().bytes())
    query = """INCLUDE PERFETTO MODULE linux.perf.counters;
      SELECT count(*), max(counter_value) = sum(sonde_weight),
        sum(counter_value = linux_perf_counter_for_sample(s.id, e.name))
      FROM linux_perf_sample_with_counters JOIN perf_sample s ON s.id = sample_id
      JOIN sonde_perf_event e ON e.id = s.perf_session_id"""
    assert sonde.query(profile, query) == [(100, 1, 100)]


def test_each_java_dump_has_its_own_sizes_and_cause(sonde):
    trace = HeapTrace()
    trace.process_memory(150, 10, anon_kb=3, swap_kb=1)
    trace.process_memory(190, 10, anon_kb=5, swap_kb=2)
    trace.process_memory(201, 10, anon_kb=9, swap_kb=2)
    trace.java_dump(100, {1: ("Root", 16, {"next": 2}), 2: ("A", 24, {}), 3: ("A", 24, {})}, [1])
    trace.packet({131: {1: 10}}, 100, trace.DUMPER)
    trace.graph_packet(200, {1: 10, 2: {1: 1, 2: 1, 3: 8}, 9: {1: 1, 3: "Root"}, 6: 0, 10: 77})
    trace.packet({131: {1: 10, 5: 4096, 7: 512}}, 200, trace.DUMPER)
    query = """SELECT total_heap_size, total_obj_count, reachable_heap_size, reachable_obj_count,
                 anon_rss_and_swap_size >> 10, art_bytes_allocated, is_out_of_memory_error,
                 oome_failing_allocation_size, oome_remaining_art_free_bytes
               FROM android_heap_graph_stats ORDER BY graph_sample_ts"""
    assert rows(sonde, trace, query) == [
        (64, 3, 40, 2, 4, None, None, None, None),
        (8, 1, 0, 0, 7, 77, 1, 4096, 512),
    ]


def test_the_descendants_of_a_class(sonde):
    dump = Hprof()
    view = dump.add_class("View")
    dump.add_class("Button", superclass=dump.add_class("Text", superclass=view))
    dump.add_class("Other")
    query = """SELECT name, ancestor_class_name
               FROM android_heap_graph_class_find_descendants!(
                 (SELECT id FROM heap_graph_class WHERE name = 'View'))
               JOIN heap_graph_class USING (id) ORDER BY name"""
    found = sonde.query(sonde.write("a.hprof", dump.bytes()), query)
    assert found == [("Button", "View"), ("Text", "View"), ("View", "View")]
