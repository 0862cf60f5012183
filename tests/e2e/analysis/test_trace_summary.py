"""Each figure of a trace's summary, against SQL on the same trace."""

import random

import pytest
from support.phone import APP, HOG, PACKAGE, RENDER, SERVER, SERVER_THREAD, WORKER, Phone, busy
from support.phone import ns, span
from support.trace_builder import Trace

UNKNOWN_BIT = 1 << 20
# Each jank type's bits, and who is at fault.
JANKS = {1: None, 4: None, 128: None, 2048: None, 4 | 128: None, 64: "app", 64 | 16 | 128: "app"}
JANKS.update({16: "compositor", 8 | 4: "compositor", 256: "unknown", 1 | UNKNOWN_BIT: "unknown"})


@pytest.fixture
def trace(sonde):
    chance, phone = random.Random(5), Phone()
    for step in range(60):
        at = 50 * step
        for tid in (APP, RENDER, WORKER, SERVER_THREAD, HOG):
            phone.slice(tid, at - 1, 45, f"outer {step}")
            busy(tid, chance.choice(["draw", "load", "parse"]))(phone, at, chance.uniform(1, 40))
        pid = APP if step % 3 else SERVER
        jank = list(JANKS)[step % len(JANKS)]
        dur = span(chance.uniform(5, 45))
        phone.trace.app_frame(ns(at), dur, pid, step + 1, jank, layer=f"Layer#{step % 2}")
        phone.trace.display_frame(ns(at), dur, 9000 + step, 16)
        phone.trace.meminfo(ns(at), 8000, chance.randrange(1000, 4000))
        phone.trace.process_memory(ns(at), pid, rss_kb=chance.randrange(1000, 9000))
    phone.trace.slice(ns(4000), None, APP, "load")
    phone.trace.app_frame(ns(4000), None, APP, 99)
    return phone.save(sonde)


def rows(table, *keys):
    return [tuple(row[key] for key in keys) for row in table]


@pytest.fixture(params=[None, PACKAGE])
def scope(request, sonde, trace):
    """The summary, and a way to ask SQL about the same processes."""
    summary = sonde.json("summary", trace, *(["--app", request.param] if request.param else []))
    mine = f"upid in (select upid from process where pid = {APP})" if request.param else "1"
    return summary, lambda sql: sonde.query(trace, sql.replace("MINE", mine))


def test_cpu(scope):
    summary, ask = scope
    runs = "from sched join thread using (utid) left join process using (upid) "
    runs += "where dur > 0 and tid != 0 and MINE"
    cpu, duration = summary["cpu"], summary["recording"]["duration_ns"]
    assert [(duration,)] == ask("select end_ts - start_ts from trace_bounds")
    assert [(cpu["cpu_time_ns"],)] == ask(f"select sum(dur) {runs}")
    [(scheduled,)] = ask("select max(ts) - min(ts) from sched")
    assert cpu["busy_share"] == pytest.approx(cpu["cpu_time_ns"] / scheduled / 7)
    for table, key in ("by_process", "pid"), ("by_thread", "tid"):
        expected = ask(f"select {key}, sum(dur) {runs} group by 1 order by 2 desc, 1")
        assert rows(cpu[table], key, "cpu_time_ns") == expected
    busy_cpus = [row for row in rows(cpu["by_cpu"], "cpu", "cpu_time_ns") if row[1]]
    assert busy_cpus == ask(f"select cpu, sum(dur) {runs} group by 1")


def test_frames(scope):
    summary, ask = scope
    frames = summary["frames"]
    source = "from actual_frame_timeline_slice where surface_frame_token not null and dur >= 0"
    source += " and MINE"
    for share in (50, 90, 99):
        ((expected,),) = ask(f"select percentile(dur, {share}) {source}")
        assert frames[f"p{share}_ns"] == pytest.approx(expected)
    by_type = {}
    for name, count in rows(frames["by_jank_type"], "jank_type", "frames"):
        by_type[name] = by_type.get(name, 0) + count
    assert by_type == dict(ask(f"select jank_type, count(*) {source} group by 1"))

    tokens = [token for (token,) in ask(f"select surface_frame_token {source}")]
    faults = [list(JANKS.values())[(token - 1) % len(JANKS)] for token in tokens]
    assert (frames["count"], frames["late"]) == (len(tokens), len(faults) - faults.count(None))
    for fault in ("app", "compositor", "unknown"):
        assert frames[f"late_by_{fault}"] == faults.count(fault) > 0
    assert sum(layer["late"] for layer in frames["late_by_layer"]) == frames["late"]


def test_slices_ignore_the_unfinished_and_their_frame_numbers(scope):
    summary, ask = scope
    expected = ask(
        "select rtrim(s.name, ' 0123456789'), count(*), sum(max(dur, 0)), max(dur) from slice s "
        "join thread_track t on t.id = track_id join thread using (utid) where MINE "
        "group by 1 order by 3 desc"
    )
    by_name = summary["slices"]["by_name"]
    assert rows(by_name, "name", "count", "total_ns", "longest_ns") == expected
    assert summary["slices"]["unfinished"] == 1
    assert sum(row["self_ns"] for row in by_name) == by_name[0]["total_ns"]


def test_memory(scope):
    summary, ask = scope
    assert rows(summary["memory"]["by_process"], "pid", "highest_rss_seen_bytes") == ask(
        "select pid, max(value) from counter join process_counter_track t on t.id = track_id "
        "join process using (upid) where t.name = 'mem.rss' and MINE group by 1 order by 2 desc"
    )
    if summary["recording"]["app"] is None:
        assert sorted(
            rows(summary["memory"]["system"], "counter", "lowest_bytes", "highest_bytes")
        ) == ask(
            "select name, min(value), max(value) from counter join counter_track t "
            "on t.id = track_id where type = 'meminfo' group by 1"
        )


def test_health_says_what_was_lost_and_what_is_missing(sonde):
    trace = Trace()
    trace.switch(1000, 0, 10, "a")
    trace.switch(9000, 0, 0)
    trace.packet({1: {1: 1, 3: True, 2: {1: 5000, 2: 10, 3: {2: "C|10|n|1\n"}}}}, sequence=2)
    summary = sonde.json("summary", sonde.write("lossy", trace.bytes()))
    assert rows(summary["health"]["gaps"], "cpu", "start_ts", "end_ts") == [(1, 1000, 5000)]
    assert summary["health"]["losses"][0]["severity"] == "data_loss"
    missing = rows(summary["health"]["cannot_answer"], "missing")
    assert ("wakeups",) in missing and ("scheduling",) not in missing
    assert "frames" not in summary and "memory" not in summary


def test_a_mistyped_app_gets_a_suggestion(sonde, trace):
    assert f"Did you mean {PACKAGE}?" in sonde.error("summary", trace, "--app", "com.exmaple.app")
