"""Reading perf.data and simpleperf's sample reports."""

import collections
import gzip
import random
import re
import shutil
import subprocess

import pytest
from support import perf_builder as pb
from support.damage import assert_survives_damage
from support.perf_builder import KERNEL_START, Event, PerfData, u32, u64
from support.protobuf import message

MAIN, WORK, IDLE = 0x1010, 0x1110, 0x1210
APP_SYMBOLS = {"main": (0x0, 0x100), "work": (0x100, 0x100), "idle": (0x200, 0x100)}


def app(*events, **options):
    data = PerfData(*events, **options)
    data.comm(10, "app")
    data.mmap(10, 0x1000, 0x1000, "/opt/test/app")
    data.symbols("/opt/test/app", APP_SYMBOLS)
    return data


def busy_app(**options):
    data = app(**options)
    for stack in [[WORK, MAIN]] * 3 + [[IDLE, MAIN]]:
        data.sample(10, stack)
    return data


def load(sonde, data):
    return sonde.write("perf.data", data if isinstance(data, bytes) else data.to_bytes())


def stacks(sonde, data, *args):
    lines = sonde.run("flame", load(sonde, data), "--folded", "--samples", *args).stdout
    return {line.rsplit(" ", 1)[0]: int(line.rsplit(" ", 1)[1]) for line in lines.splitlines()}


def report(sonde, data, keys, *columns):
    rows = sonde.json("report", load(sonde, data), "--sort", keys, "--raw")
    return sorted(tuple(row[name] for name in columns) for row in rows if row["samples"])


@pytest.mark.parametrize("simpleperf", [False, True])
def test_stacks_are_named_from_embedded_symbols(sonde, simpleperf):
    assert stacks(sonde, busy_app(simpleperf=simpleperf)) == {"main;work": 3, "main;idle": 1}


@pytest.mark.parametrize(
    "version, file_offset, address",
    [(2, 0x2000, 0x71010), (1, 0x2000, 0x71010), (1, None, 0x72010)],
)
def test_addresses_follow_the_segment_layout(sonde, version, file_offset, address):
    data = PerfData(simpleperf=True)
    data.mmap(10, 0x70000, 0x4000, "/data/lib.so", offset=0x3000)
    table = {"first": (0x5000, 0x2000), "second": (0x7000, 0x100)}
    data.symbols("/data/lib.so", table, min_vaddr=0x5000, file_offset=file_offset, version=version)
    data.sample(10, [address])
    assert stacks(sonde, data) == {"second": 1}


def test_a_return_address_past_its_function_names_the_caller(sonde):
    data = app()
    data.sample(10, [IDLE, 0x1100])
    assert stacks(sonde, data) == {"main;idle": 1}


def test_the_interrupted_address_below_a_kernel_stack_is_not_moved(sonde):
    data = app()
    data.symbols("[kernel.kallsyms]", {"fault": (KERNEL_START, 0x100)}, kind=pb.FILE_KERNEL)
    data.sample(10, [KERNEL_START + 8, 0x1100, MAIN])
    assert stacks(sonde, data) == {"main;work;fault": 1}


def test_a_stack_ends_at_an_address_in_no_mapping(sonde):
    data = app()
    data.sample(10, [WORK, 0xDEAD0000, MAIN])
    assert stacks(sonde, data) == {"work": 1}


def test_jit_and_dex_frames(sonde):
    data = PerfData(simpleperf=True)
    for index, method in enumerate(["com.x.A.first", "com.x.A.second"]):
        path = f"/data/perf.data_jit_app_cache:{index}00-{index}99"
        data.mmap(10, 0x9000, 0x100, path, prot=pb.PROT_JIT | 5)
        data.mmap(10, 0x20000, 0x1000, "/data/base.vdex", offset=0x400)
        data.symbols(path, {method: (0x9000, 0x100)}, min_vaddr=0x9000)
        data.sample(10, [0x9010, 0x20010])
    data.symbols("/data/base.vdex", {"com.x.A.run": (0x410, 8)}, kind=pb.FILE_DEX)
    assert stacks(sonde, data) == {"com.x.A.run;com.x.A.first": 1, "com.x.A.run;com.x.A.second": 1}
    assert report(sonde, data, "dso", "dso", "samples") == [("[JIT app cache]", 2)]


def test_kernel_symbols_in_a_split_record_cover_modules(sonde):
    filler = "".join(f"{KERNEL_START + 0x1000 + n:x} t filler_{n}\n" for n in range(4000))
    text = f"{KERNEL_START:x} T schedule\n{filler}{KERNEL_START + 2**31:x} t transmit\t[wlan]\n"
    text += f"{KERNEL_START + 2**31 + 64:x} t last\t[wlan]\n"
    data = PerfData(simpleperf=True)
    data.records.append(pb.simpleperf_record(32769, u32(len(text)) + pb.padded(text)))
    data.kernel_mmap()
    data.kernel_mmap(KERNEL_START + 2**31, 0x1000, "/vendor/wlan.ko", offset=0)
    data.sample(10, [KERNEL_START + 2**31 + 4, KERNEL_START + 4])
    assert stacks(sonde, data) == {"schedule;transmit": 1}


def test_symbol_records_of_early_simpleperf_come_after_the_samples(sonde):
    data = PerfData(simpleperf=True)
    data.mmap(10, 0x1000, 0x1000, "/system/bin/old")
    data.sample(10, [0x1010])
    data.records.append(
        pb.simpleperf_record(32770, u64(2, 7, 0x400) + pb.padded("/system/bin/old"))
    )
    data.records.append(pb.simpleperf_record(32771, u64(0x410, 4, 7) + pb.padded("ancient")))
    assert stacks(sonde, data) == {"ancient": 1}


def test_records_are_put_in_order_across_rounds(sonde):
    data = PerfData()
    data.symbols("/opt/test/app", APP_SYMBOLS)
    data.sample(10, [WORK], time=300)
    data.end_round()
    data.mmap(10, 0x1000, 0x1000, "/opt/test/app", time=100)
    data.sample(10, [IDLE], time=200)
    data.end_round()
    assert stacks(sonde, data) == {"work": 1, "idle": 1}
    assert sonde.query(load(sonde, data), "select ts from perf_sample") == [(200,), (300,)]


@pytest.mark.threads
@pytest.mark.parametrize("threads", ["1", "2"])
def test_many_samples_come_out_the_same_on_one_thread_or_two(sonde, threads):
    data = app()
    for index in range(30_000):
        data.sample(
            10, [WORK + index % 200, IDLE + index % 7, MAIN], tid=10 + index % 50, period=index
        )
        if index % 999 == 0:
            data.end_round()
    sql = """select count(*), sum(sonde_weight = s.id), count(distinct callsite_id), min(depth)
             from perf_sample s join stack_profile_callsite c on c.id = callsite_id"""
    (row,) = sonde.json("query", load(sonde, data), sql, env={"SONDE_THREADS": threads})
    assert tuple(row.values()) == (30_000, 30_000, 1400, 2)


@pytest.mark.threads
@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_stacks_that_repeat_in_part_keep_their_own_frames(sonde, threads):
    rng, data, expected = random.Random(1), app(), collections.Counter()
    names, stray = {MAIN: "main", WORK: "work", IDLE: "idle"}, 0x9000
    known = [[MAIN]]
    for index in range(12_000):
        if index == 9000:
            data.mmap(10, stray - 0x10, 0x100, "/opt/test/late")
            names[stray] = "[late]"
        stack = rng.choice(known[-40:])
        if index % 3 == 0:
            inner = rng.choices([MAIN, WORK, IDLE, stray], [20, 20, 20, 1], k=rng.randrange(12))
            stack = inner + stack[rng.randrange(10) :][-40:]
            known.append(stack)
        data.sample(10, [WORK, *stack])
        whole = ["work", *(names.get(address) for address in stack), None]
        expected[
            re.sub(r"(\[late\];)+", "[late];", ";".join(whole[whole.index(None) - 1 :: -1]))
        ] += 1
        if index % 700 == 0:
            data.end_round()
        if index % 5000 == 1:  # A record that describes the recording stops the stages.
            data.records.append(pb.record(78, u64(0, 0)))
    sonde.env["SONDE_THREADS"] = threads
    assert stacks(sonde, data) == expected


def test_forks_inherit_maps_and_a_reused_pid_starts_afresh(sonde):
    data = app()
    data.fork(10, 11)
    data.mmap(11, 0x1100, 0x100, "/opt/test/plugin")
    for pid in (10, 11):
        data.sample(pid, [WORK])
        data.sample(pid, [IDLE])
    data.exit(11)
    data.fork(10, 11)
    data.sample(11, [WORK])
    assert report(sonde, data, "pid,dso", "pid", "dso", "samples") == [
        (10, "/opt/test/app", 2),
        (11, "/opt/test/app", 2),
        (11, "/opt/test/plugin", 1),
    ]
    assert sonde.query(load(sonde, data), "select count(*) from process where pid = 11") == [(2,)]


def test_threads_keep_their_maps_after_the_main_thread_exits(sonde):
    data = app(simpleperf=True)
    data.exit(10)
    data.sample(10, [WORK, MAIN], tid=12)
    assert stacks(sonde, data) == {"main;work": 1}


def test_samples_keep_the_name_that_their_thread_had(sonde):
    data = app()
    data.sample(10, [WORK])
    data.comm(10, "renamed")
    data.sample(10, [WORK])
    assert report(sonde, data, "comm", "comm", "samples") == [("app", 1), ("renamed", 1)]


@pytest.mark.parametrize("fields", [pb.USUAL_FIELDS, pb.USUAL_FIELDS & ~pb.ID | pb.IDENTIFIER])
def test_events_are_kept_apart(sonde, fields):
    data = app(Event(fields=fields), Event("faults:u", config=2, period=5, fields=fields))
    data.sample(10, [WORK])
    data.sample(10, [WORK], event=1)
    expected = [("cpu-clock", 1_000_000), ("faults:u", 5)]
    assert report(sonde, data, "pid", "event", "weight") == expected
    assert report(sonde, data.to_pipe(), "pid", "event", "weight") == expected


def test_a_fixed_period_is_the_weight(sonde):
    data = app(Event(period=777, fields=pb.IP | pb.TID))
    data.sample(10, [WORK])
    assert report(sonde, data, "symbol", "symbol", "weight") == [("work", 777)]


def test_a_group_leader_samples_for_its_members(sonde):
    group = dict(type=0, fields=pb.USUAL_FIELDS | pb.READ, read_format=4 | 8)
    data = app(Event("cycles", **group), Event("instructions", config=1, **group))
    data.sample(10, [WORK], read=u64(2, 100, 100, 30, 101))
    data.sample(10, [IDLE], read=u64(2, 150, 100, 30, 101))
    assert report(sonde, data, "symbol", "event", "symbol", "weight") == [
        ("cycles", "idle", 50),
        ("cycles", "work", 100),
        ("instructions", "work", 30),
    ]


@pytest.mark.parametrize("has_switches, waited", [(True, 5000), (False, 7000)])
def test_waiting_is_kept_apart_from_cpu_time(sonde, has_switches, waited):
    data = app(Event(period=250), pb.SCHED_SWITCH, simpleperf=True, trace_offcpu="true")
    data.sample(10, [IDLE, MAIN], event=1, time=1000)
    if has_switches:
        data.switch(10, out=True, time=1001)
        data.switch(10, out=False, time=6000)
    data.sample(10, [WORK, MAIN], time=8000)
    assert report(sonde, data, "symbol", "event", "symbol", "weight") == [
        ("cpu-clock", "work", 250),
        ("off-cpu", "idle", waited),
    ]


def test_a_thread_that_never_runs_again_waits_until_the_end_unless_it_exited(sonde):
    data = app(Event(period=250), pb.SCHED_SWITCH, simpleperf=True, trace_offcpu="true")
    data.kernel_mmap()
    data.sample(10, [IDLE, MAIN], event=1, time=1000)
    data.sample(10, [IDLE, MAIN], tid=11, event=1, time=2000)
    data.exit(10, 11, time=2500)
    data.sample(10, [KERNEL_START + 16], tid=12, event=1, time=3000)
    data.sample(10, [WORK, MAIN], tid=13, time=8000)
    sql = "select tid, sonde_weight from perf_sample join thread using (utid) order by tid"
    assert sonde.query(load(sonde, data), sql) == [(10, 7000), (11, 500), (12, 0), (13, 250)]


@pytest.mark.parametrize("read_format, expected", [(0, 12), (16, 7)])
def test_lost_samples_are_counted_once(sonde, read_format, expected):
    data = app(Event(read_format=read_format))
    data.lost(5)
    data.lost_samples(7)
    assert sonde.query(load(sonde, data), "select lost_samples from sonde_perf_event") == [
        (expected,)
    ]


@pytest.mark.parametrize("kind", [81, 83])
def test_compressed_records_may_be_cut_anywhere(sonde, kind):
    data = busy_app()
    data.compress(kind, piece=37)
    data.records.insert(5, pb.record(68))
    assert stacks(sonde, data) == stacks(sonde, data.to_pipe()) == {"main;work": 3, "main;idle": 1}


def test_simpleperf_compresses_split_records_and_its_initial_maps(sonde):
    data = app(simpleperf=True)
    data.compress(81)
    data.features[134] = b"".join(data.records)
    data.records = [pb.simpleperf_record(32777, bytes(70_000))]
    data.sample(10, [WORK, MAIN])
    data.compress(81, piece=60_000)
    assert stacks(sonde, data) == {"main;work": 1}


def test_a_stack_from_the_branch_records(sonde):
    data = app(Event(fields=pb.USUAL_FIELDS | pb.BRANCH_STACK, branch_type=1 << 11))
    data.sample(10, [IDLE], tail=u64(2, WORK, 0x1200, 0, MAIN, 0x1100, 0))
    assert stacks(sonde, data) == {"main;work;idle": 1}


def test_a_hardware_trace_is_stepped_over(sonde):
    data = app()
    data.records.append(pb.record(71, u64(24) + bytes(32)) + b"\xff" * 24)
    data.sample(10, [WORK])
    assert stacks(sonde, data) == {"work": 1}
    assert "hardware trace" in sonde.run("report", load(sonde, data)).stderr


def test_build_ids_and_the_device_are_kept(sonde):
    data = app(simpleperf=True, product_props="Maker:Phone 9:p9", app_package_name="com.x")
    data.build_id("/opt/test/app", bytes.fromhex("a1b2c3d4"))
    data.mmap(10, 0x5000, 0x1000, "/opt/test/lib.so", build_id=bytes.fromhex("0102"))
    data.sample(10, [0x5010, MAIN])
    path = load(sonde, data)
    ids = sonde.query(path, "select build_id from stack_profile_mapping order by name")
    assert ids == [("a1b2c3d4",), ("0102",)]
    notes = dict(sonde.query(path, "select name, str_value from metadata"))
    assert (notes["android_device_model"], notes["app_package_name"]) == ("Phone 9", "com.x")


@pytest.mark.parametrize("simpleperf", [False, True])
def test_a_killed_recording_gives_every_complete_record(sonde, simpleperf):
    killed = busy_app(simpleperf=simpleperf).to_bytes(killed=True)[:-5]
    assert report(sonde, killed, "comm,dso", "comm", "dso", "samples") == [
        ("app", "/opt/test/app", 3)
    ]
    assert "never finished" in sonde.run("report", load(sonde, killed)).stderr


def test_a_truncated_file_gives_every_complete_record(sonde):
    data = busy_app()
    whole = data.to_bytes()
    end_of_records = whole.index(data.records[-1]) + len(data.records[-1])
    for size, samples in [(end_of_records - 1, 3), (end_of_records + 20, 4), (len(whole) - 1, 4)]:
        assert report(sonde, whole[:size], "pid", "samples") == [(samples,)]
        assert "truncated" in sonde.run("report", load(sonde, whole[:size])).stderr
    assert "ends inside its header" in sonde.error("report", load(sonde, whole[:30]))


def test_a_damaged_record_is_reported(sonde):
    data = busy_app()
    data.records.insert(3, pb.record(9, u64(WORK)))
    data.records.insert(5, bytes(8))
    assert report(sonde, data, "pid", "samples") == [(2,)]
    warnings = sonde.run("report", load(sonde, data)).stderr
    assert "could not be read" in warnings and "skipped" in warnings


def test_a_big_endian_file_is_refused_with_advice(sonde):
    assert "perf script" in sonde.error("report", load(sonde, b"2ELIFREP" + bytes(200)))


def sample_report():
    def sample(time, event, symbol):
        frames = [{1: 0x40 + each, 2: 0, 3: each} for each in (symbol, 0)]
        return {1: {1: time, 2: 11, 3: frames, 4: 250, 5: event}}

    entries = [
        {5: {1: ["cpu-clock", "sched:sched_switch"], 2: "com.x", 6: 1}},
        sample(1000, 0, 1),
        sample(2000, 1, 2),
        {6: {1: 1, 2: 9000, 3: 11}},
        {2: {1: 2, 2: 4}},
        {3: {1: 0, 2: "/data/libx.so", 3: ["main", "work", "wait"]}},
        {4: {1: 11, 2: 10, 3: "worker"}},
    ]
    body = b"".join(u32(len(entry)) + entry for entry in map(message, entries))
    return b"SIMPLEPERF\1\0" + body + u32(0)


def test_a_sample_report(sonde):
    data = gzip.compress(sample_report())
    assert report(sonde, data, "pid,comm,symbol", "event", "pid", "comm", "symbol", "weight") == [
        ("cpu-clock", 10, "worker", "work", 250),
        ("off-cpu", 10, "worker", "wait", 7000),
    ]
    assert "truncated" in sonde.run("report", load(sonde, sample_report()[:-10])).stderr


def compressed_pipe():
    data = busy_app()
    data.compress(83)
    return data.to_pipe()


@pytest.mark.parametrize(
    "make", [lambda: busy_app(simpleperf=True).to_bytes(), compressed_pipe, sample_report]
)
def test_damage_is_survived(sonde, make):
    assert_survives_damage(sonde, make())


SPINNER = """
__attribute__((noinline)) static void spin(void) { for (volatile long n = 0; n < 100000000; n++); }
__attribute__((noinline)) static void outer(void) { spin(); }
int main(void) { outer(); }
"""


@pytest.mark.skipif(not shutil.which("perf"), reason="needs Linux perf")
@pytest.mark.parametrize("options", ["-g", "-g -z", "-g -o-", "--call-graph=dwarf,1024"])
def test_what_linux_perf_records_here(sonde, options):
    source = sonde.write("spin.c", SPINNER)
    pointers = "-fomit-frame-pointer" if "dwarf" in options else "-fno-omit-frame-pointer"
    subprocess.check_call(["cc", "-O0", pointers, source, "-o", sonde.folder / "spin"])
    record = ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", "999", "-o", "perf.data"]
    done = subprocess.run(
        [*record, *options.split(), "./spin"], cwd=sonde.folder, capture_output=True
    )
    if done.returncode:
        pytest.skip(f"perf cannot record here: {done.stderr[:200]}")
    written = sonde.write("perf.data", done.stdout) if done.stdout else sonde.folder / "perf.data"
    listed = subprocess.check_output(["perf", "script", "-G", "-F", "period", "-i", written])
    found = stacks(sonde, written.read_bytes())
    assert sum(found.values()) == len(listed.split())
    assert max(found, key=found.get).endswith("main;outer;spin")
