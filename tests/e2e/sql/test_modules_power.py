"""The SQL modules about the battery, wakelocks, clocks and background work."""

import pytest
from support.protobuf import packed
from support.trace_builder import Trace

SERVER = 500
MS = 1_000_000


@pytest.fixture
def trace():
    """A recording from 10 to 1000."""
    trace = Trace()
    trace.process(SERVER, "system_server", ts=10)
    trace.slice(10, 990, SERVER, "all")
    return trace


def rows(sonde, trace, query):
    return sonde.query(sonde.write("t.pftrace", trace.bytes()), query)


def test_charging_states_cover_the_recording(sonde, trace):
    query = "SELECT ts, dur, short_charging_state, charging_state FROM android_charging_states"
    assert rows(sonde, trace, query) == [(10, 990, "unknown", "Unknown")]
    for ts, status in ((100, 2), (200, 4), (300, 77), (400, 3), (500, 5)):
        trace.counter(ts, SERVER, "BatteryStatus", status)
    assert rows(sonde, trace, query) == [
        (10, 90, "unknown", "Unknown"),
        (100, 100, "charging", "Charging"),
        (200, 100, "not_charging", "Not charging"),
        (300, 100, "unknown", "Unknown"),
        (400, 100, "discharging", "Discharging"),
        (500, 500, "full", "Full"),
    ]


def test_the_two_kinds_of_doze_number_their_states_differently(sonde, trace):
    for name in ("DozeLightState", "DozeDeepState"):
        for ts, state in ((100, 4), (200, 5), (300, 9)):
            trace.counter(ts, SERVER, name, state)
    query = "SELECT dur, {0}_idle_state FROM android_{0}_idle_state ORDER BY ts"
    light = [(100, "idle"), (100, "waiting_for_network"), (700, "unmapped")]
    assert rows(sonde, trace, query.format("light")) == light
    deep = [(100, "locating"), (100, "idle"), (700, "unmapped")]
    assert rows(sonde, trace, query.format("deep")) == deep


def test_battery_stats_states(sonde, trace):
    trace.counter(100, SERVER, "battery_stats.data_conn", 13)
    trace.counter(200, SERVER, "battery_stats.data_conn", 20)
    trace.counter(300, SERVER, "battery_stats.audio", 2)
    trace.counter(400, SERVER, "battery_stats.brightness", 3)
    query = "SELECT ts, dur, safe_dur, value_name FROM android_battery_stats_state ORDER BY ts"
    assert rows(sonde, trace, query) == [
        (100, 100, 100, "4G (LTE)"),
        (200, -1, 800, "5G (NR)"),
        (300, -1, 700, "unknown"),
        (400, -1, 600, "3"),
    ]


def test_battery_stats_events_may_begin_before_the_recording_or_outlast_it(sonde, trace):
    for ts, mark in (
        (100, '-job=1:"early"'),
        (200, '+job=2:"a=b:c"'),
        (300, '+job=3:"late"'),
        (400, '-job=2:"a=b:c"'),
    ):
        trace.marker(ts, SERVER, f"N|{SERVER}|battery_stats.job|{mark}\n")
    assert rows(sonde, trace, "SELECT * FROM android_battery_stats_event_slices ORDER BY ts") == [
        (10, 90, 90, "battery_stats.job", "early", 1),
        (200, 200, 200, "battery_stats.job", "a=b:c", 2),
        (300, -1, 700, "battery_stats.job", "late", 3),
    ]


def test_a_wakelock_is_held_only_since_the_poll_that_left_it_out(sonde):
    trace = Trace()
    names = [{1: 1, 2: "wlan", 3: 1}, {1: 2, 2: "audio", 3: 2}]
    for at, gains in enumerate(({1: 900, 2: 50}, {1: 10}, {}, {1: 130, 2: 40}, {}), 1):
        poll = {1: names if at == 1 else None, 2: packed(gains), 3: packed(gains.values())}
        trace.packet({115: poll}, at * 100 * MS, sequence=2, flags=3 if at == 1 else 2)
    trace.slice(500 * MS, 0, 1, "the end")
    query = """SELECT name, type, ts / 1e6, awake_dur / 1e6, held_dur / 1e6, held_ratio
               FROM android_kernel_wakelocks ORDER BY name, ts"""
    assert rows(sonde, trace, query) == [
        ("audio", "native", 100, 200, 0, 0),
        ("audio", "native", 300, 100, 40, 0.4),
        ("audio", "native", 400, 100, None, None),
        ("wlan", "kernel", 100, 100, 10, 0.1),
        ("wlan", "kernel", 200, 100, 0, 0),
        ("wlan", "kernel", 300, 100, 130, 1),
        ("wlan", "kernel", 400, 100, None, None),
    ]


def test_entity_state_residency(sonde):
    trace = Trace()
    trace.packet({91: {1: {1: 1, 2: 2, 3: "Modem", 4: "Asleep"}}}, MS)
    for at, total in ((100, 1000), (200, 1025)):
        trace.packet({91: {2: {1: 1, 2: 2, 3: total}}}, at * MS)
    query = """SELECT entity_name, state_name, state_time_since_boot / 1e6, state_time_ratio, dur
               FROM android_entity_state_residency ORDER BY ts"""
    assert rows(sonde, trace, query) == [
        ("Modem", "Asleep", 1000, 0.25, 100 * MS),
        ("Modem", "Asleep", 1025, None, None),
    ]


def test_dvfs(sonde, trace):
    for ts, clock, rate in ((200, "domain@0", 100), (400, "domain@0", 500), (300, "uart", 9)):
        trace.event(ts, 16, {1: clock, 2: rate})
    name = "domain@0 Frequency"
    stats = rows(sonde, trace, "SELECT * FROM android_dvfs_counter_stats")
    assert stats == [(name, 500, 100, 200, 400)]
    residency = rows(sonde, trace, "SELECT * FROM android_dvfs_counter_residency ORDER BY value")
    assert residency == [(name, 100, 200, 25), (name, 500, 600, 75)]


def test_gpu_frequency(sonde, trace):
    for ts, khz in ((100, 300), (200, 700)):
        trace.event(ts, 332, {1: 0, 2: khz})
    assert rows(sonde, trace, "SELECT * FROM android_gpu_frequency ORDER BY ts") == [
        (100, 100, 0, 300, None, 700),
        (200, 800, 0, 700, 300, None),
    ]


@pytest.mark.parametrize(
    "capacities, types",
    [
        ((1024, 1024), [None, None]),
        ((1024, 200, 200), ["big", "little", "little"]),
        ((200, 500, 700, 1024), ["little", "medium", "medium", "big"]),
    ],
)
def test_cluster_types(sonde, trace, capacities, types):
    trace.packet({67: {1: [{1: "core", 3: each} for each in capacities]}}, 10)
    query = "SELECT cluster_type FROM android_cpu_cluster_mapping ORDER BY cpu"
    assert [each for each, in rows(sonde, trace, query)] == types


def test_jobs(sonde, trace):
    trace.marker(100, SERVER, f"G|{SERVER}|JobScheduler|*job*<10060>com.mail/.Sync$:bg#-3|7\n")
    trace.marker(300, SERVER, f"H|{SERVER}|JobScheduler|7\n")
    trace.marker(400, SERVER, f"G|{SERVER}|JobScheduler|*job*e<10060>com.mail/.Send#4|8\n")
    query = """SELECT job_id, uid, package_name, job_service_name, ts, dur
               FROM android_job_scheduler_events"""
    assert rows(sonde, trace, query) == [
        (-3, 10060, "com.mail", ".Sync$:bg", 100, 200),
        (4, 10060, "com.mail", ".Send", 400, 600),
    ]


def test_a_freeze_lasts_until_the_thaw_the_death_or_the_end(sonde, trace):
    trace.process(20, "com.mail:sync", ts=10)
    trace.process(30, "com.game", ts=10)
    trace.slice(20, 10, 30, "alive")
    trace.free(600, 30)
    for ts, mark in (
        (50, "Unfreeze com.game:30 1"),
        (100, "Freeze com.mail:sync:20 -1"),
        (200, "Freeze com.game:30 -1"),
        (300, "Unfreeze com.mail:sync:20 4"),
        (320, "Freeze com.mail:sync:20"),
        (330, "Unfreeze com.mail:sync:20 18"),
        (400, "Freeze com.mail:sync:20"),
    ):
        trace.marker(ts, SERVER, f"N|{SERVER}|Freezer|{mark}\n")
    query = """SELECT name, ts, dur, unfreeze_reason_str
               FROM android_freezer_events JOIN process USING (upid) ORDER BY ts"""
    assert rows(sonde, trace, query) == [
        ("com.mail:sync", 100, 200, "bind_service"),
        ("com.game", 200, 400, None),
        ("com.mail:sync", 320, 10, "binder_txns"),
        ("com.mail:sync", 400, 600, None),
    ]


def test_the_time_in_no_idle_state_is_c0(sonde):
    trace = Trace()
    for at, totals in ((1, [(0, 0), (0, 0)]), (2, [(100, 500), (300, 0)])):
        cpus = [
            {1: cpu, 2: [{1: "WFI", 2: light}, {1: "OFF", 2: deep}]}
            for cpu, (light, deep) in enumerate(totals)
        ]
        trace.packet({7: {16: cpus}}, at * MS)
    query = "SELECT state, idle_percentage FROM linux_{}_idle_time_in_state_counters"
    first = dict(rows(sonde, trace, query.format("per_cpu") + " WHERE cpu = 0"))
    assert first == {"WFI": 10, "OFF": 50, "C0": 40}
    assert dict(rows(sonde, trace, query.format("cpu"))) == {"WFI": 20, "OFF": 25, "C0": 55}
    query = "SELECT total_residency, time_slice FROM linux_cpu_idle_time_in_state_counters"
    assert rows(sonde, trace, query + " WHERE state = 'WFI'") == [(400, 2000)]


def test_cpu_per_uid_goes_on_when_its_writer_starts_afresh(sonde):
    trace = Trace()
    trace.package("com.mail", 10050)
    for at, is_fresh, times in (
        (100, True, {10050: (5000, 700), 90001: (900, 0), 1000: (1, 1)}),
        (200, False, {10050: (50, 0), 90002: (7, 0)}),
        (300, True, {10050: (5075, 900), 90001: (903, 0), 1000: (1, 1)}),
    ):
        flat = packed(each for pair in times.values() for each in pair)
        poll = {1: 2 if is_fresh else None, 2: packed(times), 3: flat}
        trace.packet({119: poll}, at * MS, sequence=2, flags=3 if is_fresh else 2)
    query = """SELECT uid, cluster, total_cpu_millis, package_name FROM android_cpu_per_uid_track
               WHERE total_cpu_millis ORDER BY 1, 2"""
    assert rows(sonde, trace, query) == [
        (10050, 0, 75, "com.mail"),
        (10050, 1, 200, "com.mail"),
        (90000, 0, 10, None),
    ]
    query = """SELECT diff_ms, cpu_ratio FROM android_cpu_per_uid_counter
               JOIN android_cpu_per_uid_track k ON k.id = track_id
               WHERE uid = 10050 AND cluster = 0 ORDER BY ts"""
    assert rows(sonde, trace, query) == [(50, 0.5), (25, 0.25)]
    query = "SELECT value FROM counters WHERE name = 'CPU for Apps CL0' ORDER BY ts"
    assert rows(sonde, trace, query) == [(0,), (57,), (85,)]


def test_an_app_ran_only_since_the_poll_that_left_it_out(sonde):
    trace = Trace()
    for at, times in enumerate(({10050: 5000}, {}, {}, {10050: 80}), 1):
        poll = {1: 1, 2: packed(times), 3: packed(times.values())}
        trace.packet({119: poll}, at * 100 * MS, sequence=2, flags=3 if at == 1 else 2)
    query = "SELECT ts / 1e6, dur / 1e6, cpu_ratio FROM android_cpu_per_uid_counter ORDER BY ts"
    assert rows(sonde, trace, query) == [(100, 200, 0), (300, 100, 0.8)]
