"""A kernel event gives the same slices and counters from text as from a Perfetto trace."""

import pytest
from support.damage import assert_survives_damage
from support.trace_builder import Trace

TID, CPU, STEP_NS = 10, 1, 1000
RESULTS = """
    select ts, dur, s.name, k.type, k.name as track,
           (select group_concat(key || '=' || display_value) from args
            where arg_set_id = s.arg_set_id and key not glob '*gfp_flags') as detail
    from slice s join track k on k.id = s.track_id
    union all
    select ts, value, null, k.type, k.name, null from counter c join track k on k.id = c.track_id
    order by 1, 3, 4, 5"""
FENCE = "driver=kgsl timeline=3d0 (app) context=13 seqno=7", {1: 13, 3: 7, 4: "3d0 (app)"}
HEAP = "heap_name=system, len=4096, total_allocated=8192", {1: "system", 2: 4096, 3: 8192}


class Symbol(str):
    """The name of a kernel function, which a Perfetto trace interns."""


# Each event is its name, its field of FtraceEvent, its text and its message.
CASES = {
    "irq": [
        ("irq_handler_entry", 36, "irq=630 name=dwc3 usb", {1: 630, 2: "dwc3 usb"}),
        ("irq_handler_exit", 37, "irq=630 ret=handled", {1: 630, 2: 1}),
        ("local_timer_entry", 559, "vector=236", {1: 236}),
        ("local_timer_exit", 560, "vector=236", {1: 236}),
        ("softirq_entry", 24, "vec=9 [action=RCU]", {1: 9}),
        ("softirq_exit", 25, "vec=9 [action=RCU]", {1: 9}),
    ],
    "work": [
        ("hrtimer_expire_entry", 553, "hrtimer=00ff function=tick now=5", {3: Symbol("tick")}),
        ("hrtimer_expire_exit", 554, "hrtimer=00ff", {1: 255}),
        ("workqueue_execute_start", 58, "work struct ff38: function flush", {2: Symbol("flush")}),
        ("workqueue_execute_end", 57, "work struct ff38", {1: 1}),
    ],
    "signals": [
        ("signal_generate", 325, "sig=9 errno=0 code=0 comm=a b pid=20 grp=1 res=0", {4: 20, 6: 9}),
        ("signal_deliver", 324, "sig=9 errno=0 code=0 sa_handler=0 sa_flags=0", {3: 9}),
    ],
    "hotplug": [
        ("cpuhp_enter", 345, "cpu: 0010 target: 209 step:  42 (prepare)", {1: 10, 3: 42}),
        ("cpuhp_exit", 343, " cpu: 0010  state:  42 step:  42 ret: 0", {1: 10}),
    ],
    "reclaim": [
        ("mm_vmscan_direct_reclaim_begin", 46, "order=3 may_writepage=1 gfp_flags=X", {1: 3, 2: 1}),
        ("mm_vmscan_direct_reclaim_end", 47, "nr_reclaimed=32", {1: 32}),
        ("mark_victim", 334, "pid=20 comm=big total-vm=9kB", {1: 20}),
    ],
    "memory": [
        ("rss_stat", 313, "member=1 size=4096B", {1: 1, 2: 4096}),
        ("rss_stat", 313, "mm_id=7 curr=1 member=0 size=8192B", {1: 0, 2: 8192, 3: 1, 4: 7}),
        ("rss_stat", 313, "mm_id=7 curr=0 type=MM_SWAPENTS size=12B", {1: 2, 2: 12, 3: 0, 4: 7}),
        ("rss_stat_throttled", 359, "mm_id=7 curr=1 member=3 size=5", {1: 1, 2: 3, 3: 7, 4: 5}),
        ("oom_score_adj_update", 326, "pid=10 comm=app oom_score_adj=-900", {2: -900, 3: 10}),
        ("gpu_mem_total", 340, "gpu_id=0 pid=10 size=77", {1: 0, 2: 10, 3: 77}),
    ],
    "buffers": [
        ("ion_heap_grow", 315, *HEAP),
        ("ion_heap_shrink", 314, *HEAP),
        ("ion_stat", 335, "buffer_id=5 len=2048B total_allocated=9B", {1: 5, 2: 2048, 3: 9}),
        ("dma_heap_stat", 351, "inode=5 len=-2048B total_allocated=9B", {1: 5, 2: -2048, 3: 9}),
    ],
    "levels": [
        ("cpu_idle", 13, "state=4294967295 cpu_id=1", {1: 4294967295, 2: 1}),
        ("cpu_frequency_limits", 12, "min=300 max=900 cpu_id=2", {1: 300, 2: 900, 3: 2}),
        ("gpu_frequency", 332, "state=500 gpu_id=1", {1: 1, 2: 500}),
        ("gpu_frequency", 509, "gpu_freq=257Khz gpu_id=0", {1: 257, 2: 0}),
        ("clock_set_rate", 16, "bus_clk state=19200 cpu_id=0", {1: "bus_clk", 2: 19200}),
        ("devfreq_frequency", 541, "dev_name=mif     freq=421    prev_freq=2", {1: "mif", 2: 421}),
        (
            "thermal_temperature",
            341,
            "thermal_zone=skin id=3 temp_prev=1 temp=-2",
            {2: -2, 4: "skin"},
        ),
        ("cdev_update", 342, "type=fan target=2", {1: 2, 2: "fan"}),
        ("netif_receive_skb", 360, "dev=lo skbaddr=00ff len=3000", {1: 3000, 2: "lo"}),
        ("net_dev_xmit", 361, "dev=lo skbaddr=00ff len=3000 rc=0", {1: 3000, 2: "lo"}),
    ],
    "graphics": [
        ("dma_fence_init", 414, *FENCE),
        ("dma_fence_wait_start", 417, *FENCE),
        ("dma_fence_signaled", 416, *FENCE),
        ("dma_fence_wait_end", 418, *FENCE),
        ("drm_vblank_event", 409, "crtc=1, seq=60, time=5, high-prec=true", {1: 1, 3: 60}),
    ],
    "power": [
        ("wakeup_source_activate", 404, "radio lock state=0x10001", {1: "radio lock"}),
        ("wakeup_source_deactivate", 405, "radio lock state=0x20000", {1: "radio lock"}),
        ("suspend_resume", 113, "suspend_enter[3] begin", {1: "suspend_enter", 2: 3, 3: 1}),
        ("suspend_resume", 113, "suspend_enter[3] end", {1: "suspend_enter", 2: 3, 3: 0}),
        ("rpm_status", 489, "usb1 status=RPM_RESUMING", {1: "usb1", 2: 1}),
    ],
    "files": [
        (
            "android_fs_dataread_start",
            432,
            "entry_name /a b, offset 8, bytes 64, cmdline app, pid 10, i_size 99, ino 5",
            {1: 64, 4: 5, 5: 8, 6: "/a b"},
        ),
        ("android_fs_dataread_end", 431, "ino 5, offset 8, bytes 64", {1: 64, 2: 5, 3: 8}),
    ],
}


def as_text(events):
    return "# tracer: nop\n" + "".join(
        f" app-{TID} [{CPU:03}] .... 0.{step:06}: {name}: {text}\n"
        for step, (name, _, text, _) in enumerate(events, 1)
    )


def as_trace(events):
    trace = Trace()
    for step, (_, field, _, message) in enumerate(events, 1):
        body = {
            number: trace.kernel_symbol(value) if isinstance(value, Symbol) else value
            for number, value in message.items()
        }
        trace.event(step * STEP_NS, field, body, TID, CPU)
    return trace.bytes()


@pytest.mark.parametrize("events", CASES.values(), ids=CASES)
def test_text_and_binary_agree(sonde, events):
    expected = sonde.query(sonde.write("a.pftrace", as_trace(events)), RESULTS)
    assert len(expected) >= len(events) / 2
    assert sonde.query(sonde.write("a.txt", as_text(events)), RESULTS) == expected


def test_a_field_that_text_leaves_out_is_no_arg(sonde):
    text = as_text([("mm_vmscan_direct_reclaim_begin", 0, "order=3 gfp_flags=GFP_KERNEL", {})])
    args = "select key, int_value from slice join args using (arg_set_id)"
    assert sonde.query(sonde.write("a.txt", text), args) == [("direct_reclaim_order", 3)]


def test_damage_is_survived(sonde):
    assert_survives_damage(sonde, as_text(sum(CASES.values(), [])).encode())
