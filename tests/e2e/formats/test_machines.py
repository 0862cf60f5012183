"""Traces of several machines, and archives with a manifest."""

import io
import json
import tarfile
import zipfile

import pytest
from support import damage
from support import trace_builder as tb
from support.protobuf import decode, message
from support.trace_builder import BOOTTIME, MONOTONIC, REALTIME, Trace
from support.ui_server import UiServer

MS = 1_000_000
PLACES = """select s.name, ts, m.name as machine from slice s
    join track k on k.id = track_id join machine m on m.id = k.machine_id order by s.id"""


def on_machine(machine, trace):
    packets = decode(trace.bytes())[1]
    return message({1: [packet + message({98: machine}) for packet in packets]})


def busy_machine(name, start=0, hog=None):
    """Every machine has the same pids, tids, CPUs and sequence ids."""
    trace = Trace(fingerprint=f"brand/product/{name}:14/a/b:user/keys")
    trace.process(10, "com.example.app")
    trace.process(20, hog or "other")
    trace.switch(start + 1 * MS, 0, 10, f"{name}-ui")
    trace.switch(
        start + 5 * MS, 0, 20, hog or "other", prev_state=tb.RUNNABLE if hog else tb.SLEEPING
    )
    trace.switch(start + 305 * MS, 0, 10, f"{name}-ui")
    trace.switch(start + 310 * MS, 0, 0)
    trace.slice(start + 2 * MS, 306 * MS, 10, "Choreographer#doFrame 1")
    trace.slice(start + 3 * MS, MS, 10, name)
    trace.binder_call(start + 306 * MS, MS, 10, 20, 20)
    trace.sample(start + 4 * MS, 10, ["main", f"draw_{name}"])
    trace.event(start + 6 * MS, 332, {1: 0, 2: 500})
    return trace


def relayed():
    """The guest's clock is 50 s ahead, and a message takes 100 ns each way."""
    ahead = 50_000 * MS
    guest = busy_machine("guest", ahead + MS // 2, hog="miner")
    exchanges = [
        {2: {1: {1: BOOTTIME, 2: ahead + ts}}, 3: {1: {1: BOOTTIME, 2: ts + 100}}}
        for ts in (1000, 1200)
    ]
    guest.packet({107: {1: exchanges}})
    return busy_machine("host").bytes() + on_machine(7, guest)


@pytest.fixture
def rows(sonde):
    sonde.write("a.pftrace", relayed())
    return lambda sql: sonde.query("a.pftrace", sql)


def test_a_cpu_runs_at_its_own_machines_frequency(sonde):
    host, guest = busy_machine("host"), busy_machine("guest")
    host.event(MS, 11, {1: 1000, 2: 0})
    guest.event(MS, 11, {1: 3000, 2: 0})
    path = sonde.write("two.pftrace", host.bytes() + on_machine(7, guest))
    query = """select machine_id, runtime / 1e6, min_freq, max_freq
        from cpu_cycles_per_cpu join cpu using (ucpu) order by 1"""
    assert sonde.query(path, query) == [(0, 309, 1000, 1000), (1, 309, 3000, 3000)]


def test_sql_has_every_machine_on_the_hosts_clock(rows):
    assert rows("select id, raw_id, label_index, num_cpus from machine") == [
        (0, 0, 0, 1),
        (1, 7, 1, 1),
    ]
    assert rows("select * from android_device_name") == [("host", 0), ("guest", 1)]
    assert (
        rows(
            """select s.name, ts, t.name as thread, t.machine_id, p.machine_id as of_process,
        (select ts from slice where id = s.parent_id) as parent
        from slice s join thread_track k on k.id = track_id join thread t using (utid)
        join process p using (upid) where s.name in ('host', 'guest')"""
        )
        == [
            ("host", 3 * MS, "host-ui", 0, 0, 2 * MS),
            ("guest", 3_500_000, "guest-ui", 1, 1, 2_500_000),
        ]
    )
    assert rows("select * from trace_bounds") == [(1 * MS, 310_500_000)]
    times = rows("select ts from sched order by ts")
    assert len(times) == 8 and times == sorted(times)


def test_the_first_machine_keeps_its_ids(sonde, rows):
    for sql in "select id, ts, track_id from slice", "select id, ts, utid from thread_state":
        alone = sonde.query("a.pftrace#machine=0", sql + " order by id")
        assert alone and rows(sql + " order by id")[: len(alone)] == alone


def test_rows_refer_to_their_own_machines(rows):
    for table in "sched", "ftrace_event":
        assert (
            rows(
                f"""select distinct c.machine_id, t.machine_id as of_thread, c.cpu from {table}
            join cpu c using (ucpu) join thread t using (utid) order by 1"""
            )
            == [(0, 0, 0), (1, 1, 0)]
        )
    assert (
        rows(
            """select f.name, machine_id from perf_sample join thread using (utid)
        join stack_profile_callsite c on c.id = callsite_id
        join stack_profile_frame f on f.id = frame_id order by 2"""
        )
        == [("draw_host", 0), ("draw_guest", 1)]
    )
    assert rows(
        "select client_thread, server_process from android_binder_txns order by client_ts"
    ) == [
        ("host-ui", "other"),
        ("guest-ui", "miner"),
    ]
    assert rows(
        "select k.machine_id, g.machine_id as own from gpu_counter_track k join gpu g using (ugpu)"
    ) == [(0, 0), (1, 1)]
    sql = """select distinct extract_arg(dimension_arg_set_id, 'utid') = utid
        from thread_track join track using (id)"""
    assert rows(sql) == [(1,)]


@pytest.mark.parametrize("command", ["summary", "explain"])
def test_verdicts_are_of_one_machine_as_if_it_were_alone(sonde, command):
    def verdict(data, part=""):
        sonde.write("a.pftrace", data)
        done = sonde.run(command, "a.pftrace" + part, "--app", "com.example.app")
        lines = done.stdout.replace(part, "").replace("'a.pftrace'", "a.pftrace").splitlines()
        return [
            line for line in lines if "achine" not in line and "Perfetto trace" not in line
        ], done.stderr

    host, warning = verdict(relayed())
    assert "FILE#machine=7" in warning
    assert verdict(relayed(), "#machine=0") == verdict(busy_machine("host").bytes())
    assert not any("miner" in line or "guest" in line for line in host)
    guest, warning = verdict(relayed(), "#machine=7")
    assert warning == "" and guest != host and (command == "summary" or "miner" in str(guest))
    assert not any("host-ui" in line for line in guest)


@pytest.mark.parametrize(
    "part, own, other", [("", "other", "miner"), ("#machine=7", "miner", "other")]
)
def test_the_timeline_shows_one_machine(sonde, part, own, other):
    sonde.write("a.pftrace", relayed())
    with UiServer(sonde, "--no-browser", "a.pftrace" + part) as ui:
        timeline = json.dumps(ui.get(f"recordings/{ui.address.split('recording=')[1]}/tracks"))
    assert own in timeline and other not in timeline


def test_facts_need_one_machine(sonde, rows):
    assert "FILE#machine=0" in sonde.error("query", "a.pftrace", "select * from sonde_core")
    assert sonde.query("a.pftrace#machine=7", "select count(*) from sonde_core") == [(1,)]
    assert sonde.query("a.pftrace#machine=7", "select id, raw_id from machine") == [(0, 7)]
    assert "no machine 8\nIt has: 0, 7" in sonde.error("summary", "a.pftrace#machine=8").replace(
        "\n  ", "\n"
    )


def test_too_many_machines_are_refused(sonde):
    sonde.write("a.pftrace", b"".join(on_machine(machine, Trace()) for machine in range(100)))
    assert "more than 64 machines" in sonde.error("query", "a.pftrace", "select 1")
    assert sonde.query("a.pftrace#machine=99", "select raw_id from machine") == [(99,)]


def clocked(name, ts, clocks):
    trace = Trace(kernel=None)
    trace.clock_snapshot(clocks)
    trace.slice(ts, 100, 10, name)
    return trace.bytes()


def chrome(name):
    return json.dumps([{"ph": "X", "pid": 10, "tid": 10, "ts": 2, "dur": 1, "name": name}])


def archive(members, save=json.dumps, **manifest):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for name, contents in members.items():
            packed.writestr(name, contents)
        packed.writestr("any name", save({"perfetto_manifest": {"version": 1, **manifest}}))
    return buffer.getvalue()


def named(path, name, **more):
    return {"path": path, "machine": {"name": name}, **more}


PHONE = clocked("tap", 1100, {BOOTTIME: 1000, MONOTONIC: 400, REALTIME: 9000})
WATCH = clocked("buzz", 5100, {BOOTTIME: 5000, REALTIME: 9500})
PAIR = {"phone.pb": PHONE, "watch.pb": WATCH}
NAMED = [named("phone.pb", "phone"), named("watch.pb", "watch")]


@pytest.mark.parametrize(
    "save",
    [
        json.dumps,
        lambda value: "\ufeff" + json.dumps(value, indent=2).replace("\n", "\r\n"),
        lambda value: json.dumps(value).encode("utf-16"),
    ],
)
def test_machines_are_placed_by_their_wall_clocks(sonde, save):
    sonde.write("a.zip", archive(PAIR, save, files=NAMED, attributes={"run": 4}))
    assert sonde.query("a.zip", PLACES) == [("tap", 1100, "phone"), ("buzz", 1600, "watch")]
    done = sonde.run("query", "a.zip", "select extract_metadata('manifest_attribute.run') * 11")
    assert "44" in done.stdout and "watch.pb is placed by its wall clock" in done.stderr


def test_a_manifest_relates_clocks_and_chooses_the_timeline(sonde):
    clocks = {
        "clock": "BOOTTIME",
        "offset_ns": -4500,
        "sync_to": {"file": "phone.pb", "clock": "MONOTONIC"},
    }
    files = [NAMED[0], named("watch.pb", "watch", clocks=clocks)]
    sonde.write("a.zip", archive(PAIR, files=files))
    assert sonde.query("a.zip", PLACES) == [("tap", 1100, "phone"), ("buzz", 1200, "watch")]
    assert "wall clock" not in sonde.run("query", "a.zip", "select 1").stderr
    sonde.write(
        "a.zip", archive(PAIR, files=files, trace_time={"file": "watch.pb", "clock": "REALTIME"})
    )
    assert sonde.query("a.zip", PLACES) == [("tap", 9500, "phone"), ("buzz", 9600, "watch")]


def test_a_clock_that_cannot_be_placed_is_left_out_and_said(sonde):
    files = {"phone.pb": PHONE, "watch.pb": clocked("buzz", 5100, {BOOTTIME: 5000})}
    sonde.write("a.zip", archive(files, files=NAMED, trace_time={"clock": "REALTIME"}))
    assert sonde.query("a.zip", PLACES) == [("tap", 9100, "phone")]
    sql = "select value from stats where name = 'clock_sync_unrelatable_clock_domains'"
    assert sonde.query("a.zip", sql) == [(1,)]
    assert "watch.pb is left out" in sonde.run("query", "a.zip", sql).stderr


def test_files_of_one_machine_share_its_threads(sonde):
    pinned = {"path": "app.json", "clocks": {"offset_ns": 7, "sync_to": {"file": "phone.pb"}}}
    data = archive(
        {"app.json": chrome("js"), "phone.pb": PHONE}, files=[pinned, {"path": "phone.pb"}]
    )
    with zipfile.ZipFile(io.BytesIO(data)) as packed, tarfile.open(
        sonde.write("a.tgz", b""), "w:gz"
    ) as tar:
        for member in packed.infolist():
            info = tarfile.TarInfo(member.filename)
            info.size = member.file_size
            tar.addfile(info, packed.open(member))
    assert sonde.query("a.tgz", PLACES) == [("tap", 1100, None), ("js", 2007, None)]
    assert sonde.query("a.tgz", "select count(distinct utid) from thread_slice") == [(1,)]
    assert sonde.query("a.tgz#app.json", PLACES) == [("js", 2000, None)]
    assert "SQL reads them all" in sonde.run("summary", "a.tgz").stderr


def test_a_manifest_names_a_traces_machines(sonde):
    machines = [{"id": 0, "name": "car"}, {"id": 7, "name": "vm"}]
    sonde.write(
        "a.zip", archive({"a.pb": relayed()}, files=[{"path": "a.pb", "machines": machines}])
    )
    assert sonde.query("a.zip", "select name, label_index from machine") == [("car", 1), ("vm", 2)]
    assert sonde.query("a.zip#a.pb#machine=7", "select name from android_device_name") == [
        ("guest",)
    ]


@pytest.mark.parametrize(
    "manifest, cause",
    [
        ({"version": 2}, "`version` must be 1"),
        ({"trace_time": {"clock": "BOOTIME"}}, "no clock named BOOTIME"),
        ({"trace_time": {"file": "ghost.pb"}}, "ghost.pb, which is not among its `files`"),
        ({"files": [{"path": "ghost.pb"}], "trace_time": {"file": "ghost.pb"}}, "does not hold"),
        ({"files": [named("a.pb", "")]}, "a.pb: its machine has no name"),
        ({"files": [named("a.pb", "car")]}, "needs `machines`"),
        (
            {"files": [{"path": "a.pb", "machines": [{"id": 0, "name": "car"}]}]},
            "not list machine 7",
        ),
        ({"files": [{"path": "a.pb", "clocks": {}}]}, "needs `sync_to`"),
        ({"attributes": {"flags": []}}, "flags is neither"),
    ],
)
def test_a_wrong_manifest_is_refused(sonde, manifest, cause):
    sonde.write("a.zip", archive({"a.pb": relayed()}, **manifest))
    assert cause in sonde.error("query", "a.zip", "select 1")


def test_survives_damage(sonde):
    sql = "select count(*) from ftrace_event, machine"
    damage.assert_survives_damage(sonde, relayed(), "query", sql)
    clocks = {"clock": "BOOTTIME", "offset_ns": 5, "sync_to": {"file": "phone.pb"}}
    text = json.dumps(
        {
            "perfetto_manifest": {
                "version": 1,
                "files": [NAMED[0], named("watch.pb", "w", clocks=clocks)],
            }
        }
    ).encode()
    for damaged in [*damage.truncations(text), *damage.mutations(text)]:
        sonde.write("a.zip", archive(PAIR, lambda _, saved=damaged: saved))
        sonde.run("query", "a.zip", sql, status=(0, 1))
