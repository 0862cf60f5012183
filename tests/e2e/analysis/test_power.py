"""Energy, the battery, sleep and wakelocks."""

import pytest
from pytest import approx
from support import protobuf
from support.phone import APP, SERVER, WORKER, Phone, ns
from support.trace_builder import Trace

SECOND = 1_000_000_000
JOULE = 1_000_000  # In microwatt-seconds.


def add_rails(trace, rails):
    """`rails` is {name: readings}, a second apart."""
    trace.packet({40: {1: [{1: i, 2: name, 3: "any"} for i, name in enumerate(rails)]}}, SECOND)
    for index, readings in enumerate(rails.values()):
        for second, energy in enumerate(readings, 1):
            trace.packet({40: {2: {1: index, 3: energy}}}, second * SECOND)


def with_rails(sonde, rails, name="rails.pftrace"):
    trace = Trace()
    add_rails(trace, rails)
    return sonde.write(name, trace.bytes())


def with_battery(sonde, charges, volts=None, name="battery.pftrace"):
    trace = Trace()
    for i, charge in enumerate(charges):
        trace.packet({38: {1: charge, 7: volts}}, (1 + 60 * i) * SECOND)
    return sonde.write(name, trace.bytes())


def test_a_rail_inside_another_counts_once(sonde):
    rails = {
        "S6M_LLDO1": [50 * JOULE, 53 * JOULE, 56 * JOULE],
        "L22M_DISP": [JOULE, 2 * JOULE, 3 * JOULE],
        "S2M_VDD_CPUCL2": [0, JOULE // 4, JOULE // 2],
    }
    path = with_rails(sonde, rails)
    assert sonde.query(path, "SELECT name, part_of, energy_j, power_w FROM sonde_power_rail") == [
        ("ldo.main.a", None, approx(6), approx(3)),
        ("ldo.main.a.display", "ldo.main.a", approx(2), approx(1)),
        ("cpu.big", None, approx(0.5), approx(0.25)),
    ]
    power = sonde.json("summary", path)["power"]
    assert (power["energy_j"], power["power_w"]) == (approx(6.5), approx(3.25))
    text = sonde.run("summary", path).stdout
    assert "6.50 J" in text and "250 mW" in text

    del rails["S6M_LLDO1"]
    assert sonde.json("summary", with_rails(sonde, rails, "b"))["power"]["energy_j"] == approx(2.5)


@pytest.mark.parametrize(
    "joules, gap",
    [
        ([9000, 9002, 1, 3, 5], SECOND),  # A reset.
        ([9000, 9002, 0, 9006, 9008], 0),  # A failed reading.
        ([0, 9002, 9004, 9006, 9008], SECOND),  # The first failed.
    ],
)
def test_a_counter_that_jumps_keeps_its_mean_power(sonde, joules, gap):
    path = with_rails(sonde, {"VDD": [value * JOULE for value in joules]})
    rows = sonde.query(path, "SELECT energy_j, power_w, gap_dur FROM sonde_power_rail")
    assert rows == [(approx(8), approx(2), gap)]
    assert ("was reset" in sonde.run("summary", path).stdout) == bool(gap)


@pytest.mark.parametrize("volts", [4_000_000, 4000])
def test_drain_in_charge_and_in_energy(sonde, volts):
    path = with_battery(sonde, [3_000_000, 2_998_000, 2_990_000], volts)
    query = "SELECT state, drain_ah, step_ah, energy_j, power_w FROM sonde_battery"
    assert sonde.query(path, query) == [
        ("discharging", approx(0.01), approx(0.002), approx(144), approx(1.2))
    ]
    assert "10.0 mAh" in sonde.run("summary", path).stdout


@pytest.mark.parametrize(
    "charges, state",
    [
        ([3_000_000, 3_010_000], "charging"),
        ([3_000_000, 2_980_000, 2_990_000], "charging"),
        ([3_000_000, 3_000_000], "unknown"),
        ([3_000_000, 1_000_000, 999_000], "unknown"),
    ],
)
def test_no_drain_unless_it_fell_steadily(sonde, charges, state):
    path = with_battery(sonde, charges, 4_000_000)
    assert sonde.query(path, "SELECT state, drain_ah, energy_j FROM sonde_battery") == [
        (state, None, None)
    ]


def sleep(phone, at, dur, reason=None):
    phone.trace.event(ns(at), 481, {1: 1})
    phone.trace.event(ns(at + dur), 481, {1: 0})
    if reason:
        phone.trace.marker(ns(at + dur + 5), SERVER, f"N|{SERVER}|wakeup_reason|123 {reason}\n")


def test_sleep_and_what_ended_it(sonde):
    phone = Phone()
    sleep(phone, 1000, 2000, "170 rtc")
    phone.trace.marker(ns(3500), SERVER, f"N|{SERVER}|wakeup_reason|124 Abort: busy\n")
    sleep(phone, 4000, 1000)
    sleep(phone, 6000, 500, "170 rtc")
    path = phone.save(sonde)
    assert sonde.query(path, "SELECT dur, wakeup_reason FROM sonde_suspend") == [
        (2 * SECOND, "170 rtc"),
        (SECOND, None),
        (SECOND // 2, "170 rtc"),
    ]
    power = sonde.json("summary", path)["power"]
    assert (power["suspended_ns"], power["wakeups"]) == (3.5 * SECOND, 3)
    assert power["by_wakeup_reason"] == [{"count": 2, "reason": "170 rtc"}]


def hold(phone, at, dur, tag="sync", pid=APP):
    phone.trace.marker(ns(at), pid, f"G|{pid}|WakeLocks|{tag}|7\n")
    if dur:
        phone.trace.marker(ns(at + dur), pid, f"H|{pid}|WakeLocks|7\n")


def wakelocks(sonde, phone):
    query = """SELECT w.name, source, pid, dur / 1000000, is_open
               FROM sonde_wakelock w LEFT JOIN process USING (upid) ORDER BY ts"""
    return sonde.query(phone.save(sonde), query)


def test_each_source_of_wakelocks(sonde):
    phone = Phone()
    hold(phone, 0, 100)
    phone.trace.async_slice(ns(200), SECOND, APP, "WakeLock (old)")
    described = [
        {1: 1, 2: "sync", 3: 1, 4: APP, 5: 10100},
        {1: 2, 2: "*job*", 3: 1, 4: SERVER, 5: 1000, 6: 10100},
        {1: 3, 2: "screen", 3: 10, 4: APP, 5: 10100},
    ]
    events = [(1, 0, 1), (1, 99, 0), (2, 300, 1), (2, 700, 0), (3, 0, 1)]
    bundle = {
        1: protobuf.packed([iid for iid, _, _ in events]),
        2: protobuf.packed([ms * 2_000_000 + acquired for _, ms, acquired in events]),
    }
    phone.trace.packet({12: {42: described}, 116: bundle}, ns(0), sequence=9, flags=1)
    mark = f'N|{SERVER}|battery_stats.longwake|-longwake=10100:"from before"\n'
    phone.trace.marker(ns(5000), SERVER, mark)
    assert wakelocks(sonde, phone) == [
        ("from before", "battery_stats", APP, 5010, 0),
        ("sync", "power_service", APP, 99, 0),
        ("old", "atrace", APP, 1000, 0),
        ("*job*", "power_service", APP, 400, 0),
    ]


def test_a_lock_taken_twice_ends_with_its_one_release(sonde):
    phone = Phone()
    hold(phone, 0, None)
    hold(phone, 100, 100)
    assert [row[3:] for row in wakelocks(sonde, phone)] == [(200, 0), (100, 0)]
    assert sonde.json("summary", "phone.pftrace")["power"]["wakelocks"][0]["held_ns"] == SECOND / 5


def test_no_lock_outlasts_falling_asleep(sonde):
    phone = Phone()
    hold(phone, 0, None)
    sleep(phone, 300, 10_000)
    assert wakelocks(sonde, phone) == [("sync", "atrace", APP, 300, 0)]


@pytest.mark.parametrize("api, has_voltage", [("34", False), ("35", True)])
def test_the_preset_asks_for_the_meters(sonde, api, has_voltage):
    config = sonde.run("record", "--preset", "power", "--dry-run", "--api", api).stdout
    for wanted in "collect_power_rails: true", 'atrace_apps: "*"', "sched_switch", "suspend_resume":
        assert wanted in config
    assert ("BATTERY_COUNTER_VOLTAGE" in config) == has_voltage


def idle_locks(sonde, phone):
    findings = sonde.json("explain", phone.save(sonde), "--app", str(APP))["findings"]
    return [finding for finding in findings if finding["kind"] == "idle_wakelock"]


def work(phone, start, end):
    for at in range(start, end, 200):
        phone.run(WORKER, at, 5)


def test_a_lock_that_outlasts_its_work_is_a_finding(sonde):
    phone = Phone()
    hold(phone, 0, None)
    hold(phone, 0.5, None, tag="second")
    work(phone, 0, 2001)
    (finding,) = idle_locks(sonde, phone)
    assert finding["title"].startswith("Wakelock sync was held for 20.0 s")
    assert finding["lost_ns"] == finding["total_ns"] == approx(18 * SECOND, rel=0.001)
    assert "still held" in finding["notes"][0]
    assert sonde.query("phone.pftrace", finding["evidence"])[0][2] == "sync"


@pytest.mark.parametrize(
    "held, worked, options",
    [
        (2100, 2000, {}),
        (19_000, 19_000, {}),
        (8000, 0, {}),
        (None, 0, {"pid": SERVER}),
        (None, 0, {"tag": "ExoPlayer:WakeLockManager"}),
    ],
)
def test_a_lock_in_good_use_is_none(sonde, held, worked, options):
    phone = Phone()
    hold(phone, 0, held, **options)
    work(phone, 0, worked)
    assert idle_locks(sonde, phone) == []


def runs_with(sonde, modem_watts):
    def rails(run):
        return {"VSYS_PWR_MODEM": [0, round((modem_watts + run / 100) * JOULE)], "GPS": [0, JOULE]}

    return [with_rails(sonde, rails(run), f"{modem_watts}-{run}") for run in range(3)]


def test_more_energy_fails_the_gate_and_names_the_rail(sonde):
    before, after = runs_with(sonde, 1), runs_with(sonde, 2)
    sonde.run("diff", *before, "--vs", *before, "--check")
    text = sonde.run("diff", *before, "--vs", *after, "--check", status=3).stdout
    assert "energy of all rails" in text and "3.01 J" in text and "modem" in text
    assert sonde.json("explain", after[0])["overview"]["power"]["energy_j"] == approx(3)


def test_a_budget_takes_units_of_energy(sonde):
    sonde.run(
        "trend", "add", "--db", "db", "--series", "s", "--commit", "a", runs_with(sonde, 1)[0]
    )
    for limit, status in ("2.5J", 0), ("1900 mJ", 3), ("5ms", 2):
        budgets = sonde.write("budgets", f"energy of all rails <= {limit}\n")
        sonde.run(
            "trend", "check", "--db", "db", "--series", "s", "--budgets", budgets, status=status
        )


def test_a_drain_of_few_steps_is_no_figure(sonde):
    long = with_battery(sonde, range(3_000_000, 2_980_000, -2000), name="long")
    (change,) = sonde.json("diff", long, long)["comparison"]["changes"]
    assert (change["name"], change["before"]) == ("battery drain", approx(0.018))
    short = with_battery(sonde, [3_000_000, 2_998_000], name="short")
    assert "it has no" in sonde.error("diff", short, short)


def test_a_new_wakelock_fails_the_gate(sonde):
    def run(held, number):
        phone = Phone()
        phone.trace.packet({33: {2: {1: {1: "linux.ftrace", 100: {2: "power"}}}}})
        if held:
            hold(phone, 0, held + number)
        return phone.save(sonde, f"{held}-{number}")

    before, after = [run(0, i) for i in range(3)], [run(5000, i) for i in range(3)]
    done = sonde.run("diff", *before, "--vs", *after, "--app", str(APP), "--check", status=3)
    assert "wakelocks held" in done.stdout and "sync" in done.stdout
