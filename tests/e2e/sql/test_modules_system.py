"""The SQL modules about CPUs, memory, power and slices, and those for any table."""

import itertools
import random

import pytest
from support.phone import Phone, calling
from support.trace_builder import BLOCKED, BOOTTIME, MONOTONIC, PREEMPTED, Trace

SECOND = 1_000_000_000


def save(sonde, trace):
    return sonde.write("t.pftrace", trace.bytes())


@pytest.fixture
def nothing(sonde):
    """A recording that ends at 100."""
    trace = Trace()
    trace.slice(1, 99, 10, "all")
    return save(sonde, trace)


def table(name, columns, rows):
    values = ", ".join(repr(tuple(row)) for row in rows)
    return f"CREATE TABLE {name}({columns}); INSERT INTO {name} VALUES {values};"


@pytest.mark.parametrize("kind", ["trace", "profile"])
def test_every_table_of_every_module_runs_and_is_described(sonde, kind):
    phone = Phone()
    phone.launch(0, 100, "cold", init=calling("IThing::get"))
    path = phone.save(sonde) if kind == "trace" else sonde.write("a.folded", "main;work 3\n")
    rows = sonde.json("query", path, "SELECT * FROM sonde_reference WHERE module NOTNULL")
    assert [r for r in rows if r["role"] == "column" and not r["description"]] == []

    statements = []
    for (module, name, what), members in itertools.groupby(
        rows, lambda row: (row["module"], row["name"], row["kind"])
    ):
        types = [row["type"] for row in members if row["role"] == "parameter"]
        arguments = ", ".join("'R'" if each == "STRING" else str(SECOND) for each in types)
        source = {"table": name, "view": name, "table function": f"{name}({arguments})"}.get(what)
        statements.append(f"INCLUDE PERFETTO MODULE {module};")
        if source or what == "function":
            statements.append(
                f"SELECT * FROM {source};" if source else f"SELECT {name}({arguments});"
            )
    assert len(statements) > 200
    assert sonde.query(path, "".join(statements) + "SELECT 'done'") == [("done",)]


@pytest.fixture
def two_cpus(sonde):
    """Thread 10 runs on CPU 0 from 1.5 s to 3.5 s, at 1 GHz and from 2.5 s at 2 GHz. Thread 11
    runs on CPU 1, whose frequency is not known, from 2 s to 2.5 s."""
    trace = Trace()
    trace.process(10, "app", threads={11: "helper"})
    trace.clock_snapshot({BOOTTIME: SECOND, MONOTONIC: SECOND})
    trace.cpu_frequency(SECOND, 0, 1_000_000)
    trace.cpu_frequency(5 * SECOND // 2, 0, 2_000_000)
    for cpu, tid, start, end in ((0, 10, 3, 7), (1, 11, 4, 5)):
        trace.switch(start * SECOND // 2, cpu, tid, f"thread{tid}")
        trace.switch(end * SECOND // 2, cpu, 0)
    trace.slice(2 * SECOND, SECOND, 10, "work")
    trace.slice(3 * SECOND, SECOND, 10, "half asleep")
    return save(sonde, trace)


def test_frequency_and_cycles(sonde, two_cpus):
    assert sonde.query(two_cpus, "SELECT cpu, dur, freq FROM cpu_frequency_counters") == [
        (0, 3 * SECOND // 2, 1_000_000),
        (0, 3 * SECOND // 2, 2_000_000),
    ]
    figures = "megacycles, runtime / 1e9, min_freq, max_freq, avg_freq"
    main = (3000, 2, 1_000_000, 2_000_000, 1_500_000)
    for name in ("cpu_cycles_per_thread", "cpu_cycles_per_cpu", "cpu_cycles_per_thread_per_cpu"):
        query = f"SELECT {figures} FROM {name} ORDER BY runtime"
        assert sonde.query(two_cpus, query) == [(None, 0.5, None, None, None), main]
    for name in ("cpu_cycles", "cpu_cycles_per_process"):
        assert sonde.query(two_cpus, f"SELECT {figures} FROM {name}") == [(3000, 2.5, *main[2:])]
    for part in ("", "_per_process", "_per_thread", "_per_cpu", "_per_thread_per_cpu"):
        query = (
            "SELECT sum(megacycles), sum(runtime) / 1e9 "
            f"FROM cpu_cycles{part}_in_interval({2 * SECOND}, {SECOND})"
        )
        assert sonde.query(two_cpus, query) == [(1500, 1.5)]


def test_a_long_run_counts_in_every_period_that_it_crosses(sonde, two_cpus):
    assert sonde.query(two_cpus, "SELECT * FROM cpu_utilization_per_second") == [
        (SECOND, 0.25, 0.5),
        (2 * SECOND, 0.75, 1.5),
        (3 * SECOND, 0.25, 0.5),
    ]
    of = "(SELECT {} FROM thread WHERE tid = 11)".format
    for kind, key, total in (("thread", "utid", 0.5), ("process", "upid", 2.5)):
        source = f"cpu_{kind}_utilization_per_second({of(key)})"
        query = f"SELECT sum(unnormalized_utilization) FROM {source}"
        assert sonde.query(two_cpus, query) == [(total,)]
    for kind in ("", "_process", "_thread"):
        source = f"cpu{kind}_utilization_in_interval({2 * SECOND}, {SECOND})"
        assert sonde.query(two_cpus, f"SELECT sum(awake_utilization) FROM {source}") == [(75,)]
    assert sonde.query(two_cpus, "SELECT * FROM cpu_utilization_per_period(0)") == []


def test_cpu_time_and_cycles_of_slices(sonde, two_cpus):
    assert sonde.query(
        two_cpus,
        "SELECT c.name, cpu_time / 1e9, megacycles FROM thread_slice_cpu_time "
        "JOIN thread_slice_cpu_cycles c USING (id) ORDER BY id",
    ) == [("work", 1, 1500), ("half asleep", 0.5, None)]
    assert sonde.query(
        two_cpus,
        "SELECT megacycles FROM "
        f"cpu_cycles_per_thread_slice_in_interval({5 * SECOND // 2}, {SECOND}) ORDER BY id",
    ) == [(1000,), (1000,)]
    assert sonde.query(two_cpus, "SELECT active_cpu_count FROM sched_active_cpu_count") == [
        (count,) for count in (1, 2, 1, 0)
    ]
    assert sonde.query(
        two_cpus, "SELECT thread_name, process_name FROM sched_with_thread_process WHERE dur > 1e9"
    ) == [("thread10", "app")]


def test_idle_states(sonde):
    trace = Trace()
    for ts, state in ((100, 0), (110, 0xFFFFFFFF), (150, 1), (170, 0xFFFFFFFF), (180, 1), (200, 0)):
        trace.event(ts, 13, {1: state, 2: 0})
    path = save(sonde, trace)
    assert sonde.query(path, "SELECT idle, dur FROM cpu_idle_counters LIMIT 3") == [
        (0, 10),
        (-1, 40),
        (1, 20),
    ]
    assert sonde.query(path, "SELECT * FROM cpu_idle_stats") == [
        (0, 1, 2, 10, 5, 10),
        (0, 2, 2, 40, 20, 40),
    ]


def test_waits_for_a_cpu(sonde):
    trace = Trace()
    trace.switch(100, 0, 20, "waker")
    trace.waking(110, 10, "app", waker=20)
    trace.switch(130, 0, 10, "app")
    trace.switch(140, 0, 20, "waker", prev_state=PREEMPTED)
    trace.switch(145, 0, 10, "app")
    trace.switch(160, 0, 0, prev_state=BLOCKED)
    trace.waking(210, 10, "app")
    trace.slice(135, 65, 10, "work")
    path = save(sonde, trace)
    app = "(SELECT utid FROM thread WHERE tid = 10)"
    assert sonde.query(
        path,
        "SELECT run.ts a, ready.ts b, woken.ts c FROM sched_previous_runnable_on_thread "
        "JOIN thread_state run USING (id) JOIN thread_state ready ON ready.id = prev_runnable_id "
        "JOIN thread_state woken ON woken.id = prev_wakeup_runnable_id ORDER BY 1",
    ) == [(130, 110, 110), (145, 140, 110)]
    assert sonde.query(path, "SELECT latency_dur FROM sched_latency_for_running_interval") == [
        (20,),
        (5,),
    ]
    inside = [("D", 40), ("Running", 20), ("R+", 5)]
    query = f"SELECT state, dur FROM sched_time_in_state_for_thread_in_interval(135, 65, {app})"
    assert sonde.query(path, query) == inside
    query = "SELECT state, dur FROM thread_slice_time_in_state ORDER BY dur DESC"
    assert sonde.query(path, query) == inside
    assert sonde.query(
        path,
        "SELECT running, runnable_preempted, uninterruptible_sleep, sleeping "
        f"FROM sched_percentage_of_time_in_state WHERE utid = {app}",
    ) == [(25, 5, 50, None)]


def test_states_and_times_in_words_and_units(sonde, nothing):
    assert sonde.query(
        nothing,
        "SELECT sched_state_to_human_readable_string('t'), "
        "sched_state_to_human_readable_string('DK'), sched_state_to_human_readable_string(NULL), "
        "sched_state_io_to_human_readable_string('D', 1), "
        "sched_state_io_to_human_readable_string('R', NULL)",
    ) == [("Traced", "DK", None, "Uninterruptible Sleep (IO)", "Runnable")]
    units = dict(ns=1, us=10**3, ms=10**6, s=SECOND, min=60 * SECOND, hours=3600 * SECOND)
    for unit, size in {**units, "days": 86400 * SECOND}.items():
        query = f"SELECT time_from_{unit}(3), time_to_{unit}({3 * size - 1})"
        assert sonde.query(nothing, query) == [(3 * size, 2)]


def test_interrupts_and_kernel_threads(sonde):
    trace = Trace()
    for pid, name, parent in [(1, "init", 0), (2, "kthreadd", 0), (9, "rcu", 2), (10, "app", 1)]:
        trace.process(pid, name, ppid=parent)
    trace.event(100, 36, {2: "timer"})
    trace.event(110, 37, {2: 1})
    trace.event(120, 24, {1: 3})
    trace.event(150, 25, {1: 3})
    path = save(sonde, trace)
    assert sonde.query(path, "SELECT name, dur FROM linux_hard_irqs") == [("IRQ (timer)", 10)]
    assert sonde.query(path, "SELECT name, dur FROM linux_soft_irqs") == [("NET_RX", 30)]
    assert sonde.query(path, "SELECT tid FROM linux_kernel_threads ORDER BY 1") == [(2,), (9,)]


def test_memory_of_a_process(sonde):
    trace = Trace()
    trace.process(10, "app")
    trace.process_memory(100, 10, anon_kb=8, file_kb=2)
    trace.process_memory(200, 10, anon_kb=3, swap_kb=4)
    trace.event(150, 326, {2: 905, 3: 10})
    trace.slice(250, 50, 10, "end")
    path = save(sonde, trace)
    assert sonde.query(
        path,
        "SELECT ts, dur, rss >> 10, swap >> 10, anon_rss_and_swap >> 10, rss_and_swap >> 10 "
        "FROM memory_rss_and_swap_per_process",
    ) == [(100, 100, 10, None, 8, 10), (200, 101, 5, 4, 7, 9)]
    query = "SELECT DISTINCT rss_high_watermark FROM memory_rss_high_watermark_per_process"
    assert sonde.query(path, query) == [(10 * 1024,)]
    assert sonde.query(
        path,
        "SELECT ts, bucket, rss >> 10 FROM memory_oom_score_with_rss_and_swap_per_process "
        "WHERE dur > 1",
    ) == [(100, None, 10), (150, "cached", 10), (200, "cached", 5)]


def test_screen_suspend_battery_and_rails(sonde):
    trace = Trace()
    trace.slice(100, 900, 10, "all")
    trace.counter(200, 10, "ScreenState", 2)
    trace.counter(300, 10, "ScreenState", 4)
    trace.event(400, 481, {1: 1})
    trace.event(700, 481, {1: 0})
    trace.packet({38: {1: 3000, 3: -50}}, 500)
    trace.packet({40: {1: {1: 0, 2: "S1", 3: "cpu"}}}, 100)
    for ts, energy in ((100, 10), (600, 35)):
        trace.packet({40: {2: {1: 0, 3: energy}}}, ts)
    path = save(sonde, trace)
    query = "SELECT ts, dur, simple_screen_state, short_screen_state FROM android_screen_state"
    assert sonde.query(path, query) == [
        (100, 100, "unknown", "unknown"),
        (200, 100, "on", "on"),
        (300, 700, "doze", "doze-suspend"),
    ]
    assert sonde.query(path, "SELECT ts, dur, power_state FROM android_suspend_state") == [
        (100, 300, "awake"),
        (400, 300, "suspended"),
        (700, 300, "awake"),
    ]
    query = "SELECT ts, charge_uah, current_ua, voltage_uv FROM android_battery_charge"
    assert sonde.query(path, query) == [(500, 3000, -50, None)]
    query = "SELECT raw_power_rail_name, average_power FROM android_power_rails_counters"
    assert sonde.query(path, query) == [("S1", 50_000), ("S1", None)]


def test_slices_by_stack_and_their_own_time(sonde):
    trace = Trace()
    for start, root in ((100, "a"), (200, "a"), (300, "b")):
        trace.slice(start, 50, 10, root)
        trace.slice(start + 10, 20, 10, "inner")
    path = save(sonde, trace)
    assert sonde.query(path, "SELECT self_dur FROM slice_self_dur") == [(30,), (20,)] * 3
    stack = "(SELECT stack_id FROM slice_with_stack_id WHERE ts = {})".format
    for source, times in (
        (f"ancestor_slice_by_stack({stack(110)})", (100, 110, 200, 210)),
        (f"descendant_slice_by_stack({stack(300)})", (300, 310)),
    ):
        assert sonde.query(path, f"SELECT ts FROM {source}") == [(ts,) for ts in times]


def test_samples_as_a_tree(sonde):
    trace = Trace()
    for ts, stack in enumerate((["main", "_Z4workv"], ["main", "_Z4workv"], ["main"]), 1):
        trace.sample(ts, 10, stack)
    path = save(sonde, trace)
    for name in ("cpu_profiling_summary_tree", "linux_perf_samples_summary_tree"):
        query = f"SELECT id, parent_id, name, self_count, cumulative_count FROM {name}"
        assert sonde.query(path, query) == [(0, None, "main", 1, 3), (1, 0, "work()", 2, 2)]
    assert sonde.query(path, "SELECT count(*), max(tid) FROM cpu_profiling_samples") == [(3, 10)]


def test_the_counter_macro_and_the_built_in_tables_keep_the_same_samples(sonde):
    trace = Trace()
    for ts, khz in enumerate((5, 5, 5, 5, 5, 7, 5, 5, 5, 5), 1):
        trace.cpu_frequency(ts, 0, khz)
    path = save(sonde, trace)
    spans = [(1, 1, 5), (2, 3, 5), (5, 1, 5), (6, 1, 7), (7, 1, 5), (8, 2, 5)]
    assert sonde.query(path, "SELECT ts, dur, freq FROM cpu_frequency_counters") == spans
    rows = sonde.query(
        path,
        "SELECT ts, dur, value, next_value, delta_value FROM counter_leading_intervals!(counter)",
    )
    assert [row[:3] for row in rows] == spans
    assert [row[3:] for row in rows] == [(5, None), (5, 0), (7, 0), (5, 2), (5, -2), (None, 0)]


def test_counting_and_merging_overlaps(sonde, nothing):
    rows = [(1, 10, "a"), (5, 2, "b"), (11, 4, "a"), (17, 3, "a"), (30, -1, "b")]

    def run(call):
        return sorted(
            sonde.query(nothing, table("t", "ts, dur, k", rows) + f"SELECT * FROM {call}")
        )

    counts = [(1, 1), (5, 2), (7, 1), (11, 1), (15, 0), (17, 1), (20, 0), (30, 1)]
    assert run("intervals_overlap_count!(t, ts, dur)") == counts
    grouped = run("intervals_overlap_count_by_group!(t, ts, dur, k)")
    assert [row[:2] for row in grouped if row[2] == "b"] == [(5, 1), (7, 0), (30, 1)]
    assert run("interval_merge_overlapping!(t, 0)") == [(1, 14), (17, 3)]
    assert run("interval_merge_overlapping!(t, 2)") == [(1, 19)]
    merged = [(1, 14, "a"), (5, 2, "b"), (17, 3, "a")]
    assert run("interval_merge_overlapping_partitioned!(t, (k))") == merged


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("keys", ["", "k", "n, k"])
def test_intersection_agrees_with_trying_every_choice(sonde, nothing, count, keys):
    chance = random.Random(count)
    tables = [
        [
            (
                i,
                chance.randrange(-5, 30),
                chance.randrange(8),
                chance.choice("ab"),
                chance.choice((1, 2.5)),
            )
            for i in range(25)
        ]
        for _ in range(count)
    ]
    positions = [{"k": 3, "n": 4}[key] for key in keys.split(", ") if key]
    expected = []
    for choice in itertools.product(*tables):
        start = max(row[1] for row in choice)
        partitions = {tuple(row[at] for at in positions) for row in choice}
        if len(partitions) == 1 and all(start < row[1] + max(row[2], 1) for row in choice):
            end = min(row[1] + row[2] for row in choice)
            expected.append((start, end - start, *(row[0] for row in choice), *partitions.pop()))

    script = "".join(table(f"t{i}", "id, ts, dur, k, n", rows) for i, rows in enumerate(tables))
    names = ", ".join(f"(SELECT * FROM t{i})" for i in range(count))
    found = sonde.query(
        nothing, f"{script} SELECT * FROM _interval_intersect!(({names}), ({keys}))"
    )
    assert expected and sorted(found) == sorted(expected)


def test_intersection_with_one_span_with_itself_and_with_nothing(sonde, nothing):
    script = table("t", "id, ts, dur", [(1, 0, 10), (2, 5, 10)])
    query = script + "SELECT * FROM _interval_intersect_single!(8, 4, t) ORDER BY id"
    assert sonde.query(nothing, query) == [(1, 8, 2), (2, 8, 4)]
    assert sonde.query(
        nothing, script + "SELECT * FROM interval_self_intersect!(t) ORDER BY 1, 4"
    ) == [
        (0, 5, 1, 1, 0),
        (5, 5, 2, 1, 0),
        (5, 5, 2, 2, 0),
        (10, 5, 3, 1, 1),
        (10, 5, 3, 2, 0),
        (15, 0, 4, 2, 1),
    ]
    query = script + "SELECT * FROM _interval_intersect!((t, sched), ())"
    assert sonde.query(nothing, query) == []


def test_intersection_refuses_what_it_cannot_answer(sonde, nothing):
    def refusal(tables):
        script = table("t", "id, ts, dur", [(1, 0, 5), (2, 5, -1)])
        query = f"{script} SELECT * FROM _interval_intersect!(({tables}), ())"
        return sonde.error("query", nothing, query)

    assert "WHERE dur >= 0" in refusal("t, t")
    assert "max 8" in refusal(", ".join(["slice"] * 9))
