"""What older and production phones refuse or get wrong, and how Sonde records there."""

import re
import signal

import pytest
from support.android_device import DEBUGGABLE_APP, PROFILEABLE_APP, RELEASE_APP, STOPPED_APP
from support.waiting import wait_until

pytest_plugins = ["support.android_fixtures"]

BRIEFLY = ("-t", "100ms", "--no-summary", "-o", "r")
REMOTE = f"{DEBUGGABLE_APP}:remote"
BOOT = ("record", "--boot", "--no-summary", "-o", "r")


def count(sonde, rows):
    return sonde.query("r", f"select count(*) from {rows}")[0][0]


def sampled_pids(sonde):
    return {row["pid"] for row in sonde.json("report", "r", "--sort", "pid")}


# Traces


@pytest.mark.parametrize("api, words", [(28, []), (30, []), (30, ["sched"]), (31, [])])
def test_production_builds_give_kernel_events_and_wakeups(sonde, attach, api, words):
    attach(api=api)
    sonde.run("record", *words, *BRIEFLY)
    assert count(sonde, "sched") == 20
    wakeups = "_sched_wakeup" if api < 31 else "thread_state where waker_utid is not null"
    assert count(sonde, wakeups) >= 9


@pytest.mark.parametrize("api, has_markers", [(28, False), (29, True), (30, True)])
def test_a_second_process_does_not_cost_the_kernel_events(sonde, attach, api, has_markers):
    attach(api=api).start_process(REMOTE, 4330)
    done = sonde.run("record", "--preset", "frames", "--app", REMOTE, *BRIEFLY)
    assert count(sonde, "sched") == 20
    assert count(sonde, "slice where name = 'own marker'") == has_markers
    assert ("own markers are left out" in done.stderr) != has_markers


@pytest.mark.parametrize("api, name", [(28, "irq/*"), (30, "irq/irq-entry"), (35, "irq/*_entry")])
def test_a_refused_event_does_not_cost_the_others(sonde, attach, api, name):
    attach(api=api)
    done = sonde.run("record", "sched/sched_switch", name, *BRIEFLY)
    assert f"refuses the name {name}" in done.stderr
    assert count(sonde, "sched") == 20


def test_a_config_of_ones_own_is_fitted_to_android_9(sonde, attach):
    attach(api=28)
    config = """buffers { size_kb: 1024 } data_sources { config { name: "linux.ftrace"
        ftrace_config { ftrace_events: ["sched/sched_switch", "sched/sched_waking"] } } }"""
    sonde.run("record", "-c", "-", *BRIEFLY, stdin=config)
    assert (count(sonde, "sched"), count(sonde, "_sched_wakeup")) == (20, 10)


@pytest.mark.parametrize("api", [28, 29])
def test_traces_that_cannot_be_removed_share_one_empty_file(sonde, attach, api):
    device = attach(api=api)
    device.forbid_unlinking_traces()
    for _ in range(2):
        assert "tidied" not in sonde.run("record", *BRIEFLY).stderr
    (left,) = device.path("/data/misc/perfetto-traces").iterdir()
    assert left.stat().st_size == 0
    assert "Unfetched" not in sonde.run("doctor", "--device", device.serial).stdout


def test_a_long_trace_has_room_for_its_duration_but_spares_the_device(sonde, attach):
    device = attach()
    device.add_fault("size_limit")
    assert "size limit of 9.38 GiB" in sonde.run("record", "-t", "10m", "--no-summary").stderr
    device.set_property("free_kb", 200 * 1024)
    assert "size limit of 100 MiB" in sonde.run("record", "-t", "10m", "--no-summary").stderr


# Launching


def test_the_screen_is_woken_for_a_launch(sonde, attach):
    device = attach()
    device.add_fault("asleep")
    device.add_fault("swipe_lock")
    command = ("cpu", "--app", STOPPED_APP, "--launch", *BRIEFLY)
    assert "locked" not in sonde.run(*command).stderr
    assert not device.has_fault("asleep") and not device.has_fault("swipe_lock")
    device.add_fault("pin_lock")
    assert "the device is locked" in sonde.run(*command).stderr


@pytest.mark.parametrize(
    "activities, wanted, is_a_guess",
    [
        (["leakcanary.internal.activity.LeakLauncherActivity", "org.a.Main"], "org.a.Main", False),
        (["org.library.Settings", ".Main", ".Other"], ".Main", True),
    ],
)
def test_an_app_with_several_launcher_activities(sonde, attach, activities, wanted, is_a_guess):
    device = attach()
    device.set_launcher_activities(STOPPED_APP, *activities)
    done = sonde.run("cpu", "--app", STOPPED_APP, "--launch", *BRIEFLY)
    assert device.seen("activity").decode() == f"{STOPPED_APP}/{wanted}\n"
    assert ("--activity picks another" in done.stderr) == is_a_guess


@pytest.mark.parametrize("api, is_mute", [(29, False), (30, True)])
def test_a_profileable_app_is_launched_on_android_10_and_11(sonde, attach, api, is_mute):
    device = attach(api=api)
    if is_mute:
        device.add_fault("mute_app_runner")
    timeout = {"SONDE_ADB_TIMEOUT": "5" if is_mute else "30"}
    sonde.run("cpu", "--app", PROFILEABLE_APP, "--launch", *BRIEFLY, env=timeout)
    assert sampled_pids(sonde) == {5000}


@pytest.mark.parametrize("api, app", [(35, DEBUGGABLE_APP), (30, PROFILEABLE_APP)])
def test_a_failed_launch_leaves_no_simpleperf_waiting(sonde, attach, api, app):
    device = attach(api=api)
    said = sonde.error("cpu", "--app", app, "--activity", ".Missing")
    assert "could not be launched" in said and "still waits" not in said
    assert device.leftovers() == []


def test_a_simpleperf_that_nothing_can_stop_is_named(sonde, attach):
    device = attach()
    device.add_fault("launch_refused")
    said = sonde.error("cpu", "--app", PROFILEABLE_APP, "--launch", env={"SONDE_ADB_TIMEOUT": "4"})
    assert "still waits" in said and "Open the app once" in said
    device.start_process(PROFILEABLE_APP, 4400)
    wait_until(lambda: not device.leftovers(), "simpleperf to end")


def test_the_app_runners_refusal_arrives(sonde, attach):
    attach(api=30)
    assert "neither debuggable nor profileable" in sonde.error("cpu", "--app", RELEASE_APP)


# Profiles and counts


def test_one_process_of_a_package_is_profiled_alone(sonde, attach):
    attach().start_process(REMOTE, 4330)
    sonde.run("cpu", "--app", REMOTE, *BRIEFLY)
    assert sampled_pids(sonde) == {4330}
    sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY)
    assert sampled_pids(sonde) == {4321, 4330}
    assert "first moments" in sonde.run("cpu", "--app", REMOTE, "--launch", *BRIEFLY).stderr
    assert sampled_pids(sonde) == {5100}


@pytest.mark.parametrize("api", [29, 30, 35])
def test_counts_that_shared_a_counter_are_scaled_and_marked(sonde, attach, api):
    attach(api=api)
    events = "instructions:u,instructions:k,cpu-cycles:u,cache-misses:u,page-faults"
    rows = sonde.json("stat", "--app", DEBUGGABLE_APP, "-t", "100ms", "-e", events)
    assert [(row["count"], row["counted"]) for row in rows[:-1]] == [
        (224, 0.5),
        (448, 0.5),
        (672, 0.5),
        (896, 0.5),
        (1120, 1),
    ]


def test_lost_samples_are_stated(sonde, attach):
    attach().add_fault("lost_samples")
    assert "lost 98" in sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY).stderr


def test_a_profile_ends_before_it_fills_the_device(sonde, attach):
    attach().set_property("free_kb", 4)
    assert "storage ran out" in sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY).stderr
    assert count(sonde, "perf_sample") == 40


# Users


@pytest.mark.parametrize(
    "api, kind, is_current", [(35, "profileable", False), (30, "debuggable", True)]
)
def test_an_app_that_only_another_user_has(sonde, attach, api, kind, is_current):
    device = attach(api=api)
    device.add_user(10, is_current)
    device.install("com.example.work", kind, pid=7010, user=10)
    sonde.run("cpu", "--app", "com.example.work", *BRIEFLY)
    assert sampled_pids(sonde) == {7010}
    sonde.run("cpu", "--app", "com.example.work", "--launch", *BRIEFLY)
    assert sampled_pids(sonde) == {5010}


@pytest.mark.parametrize("root", [False, True])
def test_the_copy_that_runs_is_taken_and_the_current_users_first(sonde, attach, root):
    device = attach(root=root)
    device.add_user(10)
    device.install(DEBUGGABLE_APP, "debuggable", pid=7010, user=10)
    assert "of user 0; --user picks" in sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY).stderr
    assert sampled_pids(sonde) == {4321}
    device.end_process(DEBUGGABLE_APP, 4321)
    sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY)
    assert sampled_pids(sonde) == {7010}


def test_a_user_is_named(sonde, attach):
    device = attach()
    device.add_user(10)
    device.install(DEBUGGABLE_APP, "debuggable", user=10)
    command = ("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY, "--user")
    assert "not running for that user" in sonde.error(*command, "10")
    sonde.run(*command, "10", "--launch")
    assert sampled_pids(sonde) == {5010}
    assert device.path(f"processes/{DEBUGGABLE_APP}/4321").exists()
    assert "one of these ids: 0 10" in sonde.error(*command, "work")
    assert "user 10 does not have" in sonde.error("heap", "--app", STOPPED_APP, "--user", "10")
    assert "Add --app" in sonde.error("record", "--user", "10", status=2)


def test_heaps_of_two_users_are_not_added_up(sonde, attach):
    device = attach()
    device.add_user(10, is_current=True)
    device.install(DEBUGGABLE_APP, "debuggable", pid=7010, user=10)
    sonde.run("heap", "--app", DEBUGGABLE_APP, *BRIEFLY)
    pids = "select distinct pid from heap_profile_allocation join process using (upid)"
    assert sonde.query("r", pids) == [(7010,)]


def test_android_11_cannot_profile_another_users_release_build(sonde, attach):
    device = attach(api=30)
    device.add_user(10)
    device.install("com.example.work", "profileable", pid=7010, user=10)
    assert "only a debuggable app" in sonde.error("cpu", "--app", "com.example.work")


# Boots


def test_a_boot_trace_reconnects_a_network_link(sonde, attach):
    attach().add_fault("link_dropped_at_boot")
    sonde.run(*BOOT, "-t", "100ms")
    assert count(sonde, "sched") == 20


def test_ctrl_c_ends_the_wait_for_a_device_that_does_not_come_back(sonde, attach):
    device = attach()
    device.add_fault("never_boots")
    process = sonde.start(*BOOT, "-t", "1h")
    wait_until(device.is_recording, "the boot trace")
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "stopped before the device had restarted" in said
    device.plug()
    sonde.run(*re.search(r"sonde (import .*)", said)[1].split())
