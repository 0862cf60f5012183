"""Packets of a device's GPUs, network, input, jobs and lists, and the modules that show them."""

import struct

from support import damage
from support import trace_builder as tb
from support.protobuf import Float, packed
from support.trace_builder import Trace
from test_perfetto_kernel import ask

SECOND = 10**9


def gpu_trace():
    trace = Trace()
    trace.packet({128: {1: {1: "Adreno", 5: b"\x01\xab", 6: {1: "driver", 2: "7"}}}})
    specs = [{1: 1, 2: "Busy", 10: [1, 5]}, {1: 2, 2: "Misses"}]
    groups = [{1: 5, 2: "Memory"}, {1: 90, 2: "L2", 4: [2]}]
    for _ in range(2):
        trace.packet({52: {1: {1: specs, 6: groups}, 3: 1}})
    trace.packet({52: {2: {1: 1, 2: 5}}})
    trace.packet({63: {1: 4, 2: "driver", 3: "slow path"}}, 50)
    interned = {
        23: {1: 3, 2: 10, 3: 4},
        24: [{1: 1, 2: "queue"}, {1: 2, 2: "Kernel"}],
        1000: {1: 1, 2: "add", 5: {2: "registers", 4: 32}},
        1001: {1: 1, 2: "shared"},
    }
    launch = {1: {1: 256}, 3: {1: 1, 5: 0.5}}
    stage = {2: 10, 5: 3, 13: 1, 14: 2}
    trace.packet({12: interned, 53: {**stage, 1: 1, 19: 1, 21: launch}}, 100, 5, tb.STATE_CLEARED)
    trace.packet({53: {**stage, 1: 2, 18: [1, 77]}}, 200, 5)
    return trace


def test_gpus_are_those_described_and_those_with_tracks(sonde):
    sql = "select ugpu, name, uuid, extract_arg(arg_set_id, 'driver') from gpu"
    assert ask(sonde, gpu_trace(), sql) == [(0, "Adreno", "01ab", "7"), (1, None, None, None)]
    assert ask(sonde, gpu_trace(), "select context_id, pid, api from gpu_context") == [
        (3, 10, "CUDA")
    ]


def test_gpu_counters_are_in_each_group_once(sonde):
    sql = """select k.name, group_id, g.name as own from gpu_counter_group g
        join gpu_counter_track k on k.id = track_id order by 1, 2"""
    assert ask(sonde, gpu_trace(), sql) == [
        ("Busy", 1, None),
        ("Busy", 5, "Memory"),
        ("Misses", 0, None),
        ("Misses", 90, "L2"),
    ]
    sql = """select (select count(*) from counter), value from stats
        where name = 'gpu_counters_missing_timestamp'"""
    assert ask(sonde, gpu_trace(), sql) == [(0, 1)]


def test_compute_kernels_have_args_and_flows(sonde):
    sql = "select key, display_value from slice join args using (arg_set_id) where ts <= 100"
    args = dict(ask(sonde, gpu_trace(), sql))
    assert (args["kernel_name"], args["registers"], args["shared"]) == ("add", "32", "0.5")
    assert (args["launch.grid_size.x"], args["message"]) == ("256", "slow path")
    assert ask(sonde, gpu_trace(), "select slice_out, slice_in from flow") == [(1, 2)]


def test_calls_lead_to_the_stages_that_they_submit(sonde):
    trace = gpu_trace()
    trace.packet({11: {9: 3, 23: "launch", 3000: {1: 1}, 3001: 4}}, 90, 6)
    trace.packet({11: {9: 3, 23: "wait", 3000: {2: [2, 55]}}}, 300, 6)
    sql = """select a.ts, b.ts as next, extract_arg(a.arg_set_id, 'gpu_api') from flow
        join slice a on a.id = slice_out join slice b on b.id = slice_in order by 1"""
    assert ask(sonde, trace, sql) == [(90, 100, "GPU_API_CUDA"), (100, 200, None), (200, 300, None)]


def network_trace():
    trace = Trace()
    trace.package("com.example", 10123)
    tcp = {1: 2, 2: "wlan0", 4: 1010123, 5: 0xFF, 6: 6, 7: 0x12, 8: 4000, 9: 443}
    trace.packet({88: {**tcp, 3: 60}}, 5)
    bundle = {1: 1, 3: packed([0, 15]), 4: packed([100, 200])}
    context = {30: {1: 1, 2: {1: 1, 2: "wlan0", 4: 1000, 6: 17}}}
    trace.packet({12: context, 92: bundle}, 7, 4, tb.STATE_CLEARED)
    trace.packet({92: {2: tcp, 5: 9, 6: 5, 7: 900}}, 20)
    trace.packet({92: {**bundle, 1: 2}}, 30, 4)
    return trace


def test_network_packets(sonde):
    sql = """select ts, dur, package_name, iface, direction, packet_count, packet_length,
        packet_transport, packet_tcp_flags, packet_tcp_flags_int, socket_tag_int, remote_port
        from android_network_packets order by ts"""
    tcp = ("IPPROTO_TCP", ".s..a...", 0x12, 0xFF, 443)
    udp = ("IPPROTO_UDP", None, None, 0, None)
    assert ask(sonde, network_trace(), sql) == [
        (5, 0, "com.example", "wlan0", "Transmitted", 1, 60, *tcp),
        (7, 0, "uid=1000", "wlan0", "Received", 1, 100, *udp),
        (20, 5, "com.example", "wlan0", "Transmitted", 9, 900, *tcp),
        (22, 0, "uid=1000", "wlan0", "Received", 1, 200, *udp),
    ]
    sql = "select value from stats where name = 'network_trace_intern_errors'"
    assert ask(sonde, network_trace(), sql) == [(1,)]


def test_a_radio_stays_on_after_each_packet(sonde):
    sql = "select * from android_network_uptime_spans!(android_network_packets, (iface), 10)"
    assert ask(sonde, network_trace(), sql) == [
        ("wlan0", 5, 12, 2, 160),
        ("wlan0", 20, 15, 10, 1100),
    ]
    sql = """select uptime_cost from android_network_uptime_cost!(
        (select id, iface, ts * 10 as ts, dur * 10 as dur, packet_count
         from android_network_packets),
        (iface), 100) order by id"""
    assert ask(sonde, network_trace(), sql) == [(100,), (20,), (145,), (5,)]


def input_trace():
    trace = Trace()
    trace.clock_snapshot({tb.BOOTTIME: 1000, tb.MONOTONIC: 400})
    event_id = b"\x0d" + struct.pack("<I", 4_000_000_000)
    pointers = [{1: [{1: axis, 2: Float(10 * at + axis)} for axis in (0, 1)]} for at in (1, 2)]
    motion = tb.message({2: 450, 3: 4098, 4: 2, 6: 1, 9: pointers, 18: Float("nan")})
    trace.packet({112: {5: {1: event_id + motion}}}, 1100)
    trace.packet({112: {5: {6: event_id + tb.message({2: 7, 3: 42})}}}, 1110)
    trace.packet({112: {5: {4: {5: 1, 8: 24}}}}, 1200)
    trace.packet({112: {1: {1: 1}}}, 1300)
    return trace


def test_input_events(sonde):
    sql = """select ts, source, action, display_id, window_id, vsync_id,
        extract_arg(m.arg_set_id, 'kernel_time') as kernel,
        extract_arg(m.arg_set_id, 'pointer[1].axis_value[1].value') as y
        from android_motion_events m join android_input_event_dispatch using (event_id)
        where event_id = 4000000000"""
    assert ask(sonde, input_trace(), sql) == [(1100, 4098, 2, -1, 42, 7, 1050, 21)]
    sql = "select id, ts, action, key_code from android_key_events"
    assert ask(sonde, input_trace(), sql) == [(0, 1200, 1, 24)]


def job_trace():
    trace = Trace()
    trace.slice(10, 990, 500, "all")
    trace.counter(300, 500, "BatteryStatus", 2)
    steps = [(100, 2, {}), (200, 1, {7: True, 34: True, 39: 1002}), (450, 3, {}), (500, 0, {4: -1})]
    job = {1: {1: 10123}, 2: "@sync@com.example/org.Job", 6: 7}
    atoms = [{8: {**job, 3: state, **more}} for _, state, more in steps]
    unfinished = {8: {**job, 3: 1, 6: 8}}
    times = [ts for ts, _, _ in steps] + [600, 700]
    trace.packet({84: {1: [*atoms, unfinished, {29: {1: 2, 3: "x"}}], 2: times}}, 900)
    return trace


def test_jobs_from_statsd(sonde):
    sql = """select ts, dur, uid, package_name, job_namespace, has_charging_constraint,
        has_flex_constraint, proc_state, internal_stop_reason from android_job_scheduler_states"""
    assert ask(sonde, job_trace(), sql) == [
        (200, 300, 10123, "com.example", "sync", 1, None)
        + ("PROCESS_STATE_TOP", "INTERNAL_STOP_REASON_UNKNOWN")
    ]
    sql = """select ts, dur, job_dur, charging_state
        from android_job_scheduler_with_screen_charging_states order by ts"""
    assert ask(sonde, job_trace(), sql) == [(200, 100, 300, "Unknown"), (300, 200, 300, "Charging")]
    sql = "select name, key, display_value from slice join args using (arg_set_id) where ts = 700"
    assert ask(sonde, job_trace(), sql) == [
        ("atom_29", "field_1", "2"),
        ("atom_29", "field_3", "x"),
    ]


def test_each_cause_of_a_wakeup_is_a_row(sonde):
    trace = Trace()
    for ts, track, name in [
        (1 * SECOND, "suspend_backoff", "good"),
        (2 * SECOND, "wakeup_reason", "77 170 mbox:440 wlan"),
        (3 * SECOND, "suspend_backoff", "bad new failed 1 200"),
        (4 * SECOND, "wakeup_reason", "78 Abort: Pending Wakeup Sources: a b"),
        (5 * SECOND, "wakeup_attribution", "77 Wifi"),
        (6 * SECOND, "wakeup_reason", "79 Abort: Device 1:2 failed"),
    ]:
        trace.marker(ts, 500, f"N|500|{track}|{name}\n")
    sql = """select ts / 1000000000 as s, dur / 1000000 as ms, type, item, on_device_attribution,
        backoff_reason from android_wakeups"""
    assert ask(sonde, trace, sql) == [
        (2, 2000, "normal", "mbox", "Wifi", "none"),
        (2, 2000, "normal", "wlan", "Wifi", "none"),
        (4, 200, "abort_pending", "a", None, "failed"),
        (4, 200, "abort_pending", "b", None, "failed"),
        (6, 0, "abort_other", "Device 1:2 failed", None, "none"),
    ]


def test_the_dsus_frequency(sonde):
    trace = Trace()
    for ts, device, khz in (100, "dsu", 5), (200, "mif", 9), (300, "dsu", 7), (400, "mif", 8):
        trace.event(ts, 541, {1: f"17000090.devfreq_{device}", 2: khz})
    sql = "select ts, dur, dsu_freq from linux_devfreq_dsu_counter"
    assert ask(sonde, trace, sql) == [(100, 200, 5), (300, 100, 7)]


def listing_trace():
    trace = Trace()
    for _ in range(2):
        trace.packet({123: {1: {1: "GUEST", 2: 11}}})
        trace.packet({130: {1: {1: 9, 2: "timer"}}})
        trace.packet({67: {1: {1: "arm", 2: [300, 600], 4: {4: 0xD08}, 5: 1}}})
    trace.packet({127: {1: {2: "dark", 3: "com.ui", 5: "enabled", 7: 2}, 2: "timed out"}}, 10)
    trace.packet({83: {1: {1: "com.game", 3: 2, 4: {1: 2, 3: Float(0.5), 4: Float(60)}}}})
    trace.packet({132: {1: 70, 5: 3, 6: "sshd", 7: "refused", 10: "ssh.service"}}, 20)
    trace.process(77, "com.game", uid=1_110_050, ts=10)
    trace.packet({132: {20: 1, 21: 0}}, 30)
    for ts, sectors, ms in (100, 2048, 10), (200, 3 * 2048, 510):
        trace.packet({7: {13: {1: "sda", 2: sectors, 3: ms}}}, ts)
    return trace


def test_what_a_device_lists(sonde):
    def rows(sql):
        return ask(sonde, listing_trace(), sql)

    assert rows("select * from android_user_list") == [(11, "GUEST")]
    assert rows("select user_type from android_process_metadata where pid = 77") == [("GUEST",)]
    assert rows("select irq_id, name from linux_interrupt_mapping") == [(9, "timer")]
    assert rows("select cpu, freq from cpu_available_frequencies") == [(0, 300), (0, 600)]
    assert rows("select extract_arg(arg_set_id, 'cpu_features.mte') from cpu") == [(1,)]
    assert rows("select ts, name, permission from android_aflags") == [(10, "dark", "read-write")]
    assert rows("select value from stats where name = 'device_lists_unread'") == [(1,)]
    assert (
        rows(
            """select package_name, standard_mode_supported, perf_mode_supported,
        perf_mode_downscale from android_game_intervention_list"""
        )
        == [("com.game", 0, 1, 0.5)]
    )
    assert (
        rows(
            """select tid, prio, msg, systemd_unit
        from linux_systemd_journald_logs join thread using (utid)"""
        )
        == [(70, 3, "refused", "ssh.service")]
    )
    assert rows("select count(*) from android_logs") == [(0,)]
    assert rows("select name, value, unit from counters where name like '%.read%'") == [
        ("diskstat.[sda].read_amount", 2, "MB"),
        ("diskstat.[sda].read_throughput", 4, "MB/s"),
    ]


def test_survives_damage(sonde):
    for traces in (gpu_trace, network_trace), (input_trace, job_trace, listing_trace):
        data = b"".join(trace().bytes() for trace in traces)
        damage.assert_survives_damage(sonde, data, "query", "select count(*) from args, gpu")
