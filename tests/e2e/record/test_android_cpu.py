"""`sonde cpu`, `stat`, `devices` and `doctor` through the real adb, on stand-in devices."""

import re

import pytest
from support.android_device import (
    DEBUGGABLE_APP,
    PROFILEABLE_APP,
    RELEASE_APP,
    STOPPED_APP,
    Device,
)

pytest_plugins = ["support.android_fixtures"]

BRIEFLY = ("-t", "100ms")


def arguments(device):
    words = device.seen("simpleperf.args").decode().replace("\0", " ")
    return re.sub(r" --size-limit \d+", "", words)


def make_ndk(folder, architecture="arm64"):
    Device.write_recorder(
        "simpleperf", folder / f"simpleperf/bin/android/{architecture}/simpleperf"
    )
    return folder


@pytest.mark.parametrize("api", [29, 31, 35])
def test_profiles_an_app_and_writes_folded_stacks(sonde, attach, api):
    device = attach(api=api)
    done = sonde.run("cpu", "--app", PROFILEABLE_APP, *BRIEFLY, "-o", "p", "--folded", "stacks")
    assert arguments(device).startswith("record -f 1000 -g -e cpu-cycles:u -o ")
    assert arguments(device).endswith(f"--duration 0.100 --app {PROFILEABLE_APP}")
    assert not any(step.startswith("push") for step in device.steps)
    assert "draw" in done.stdout
    assert "main;draw 30000000\n" in (sonde.folder / "stacks").read_text()


@pytest.mark.parametrize("api", [21, 26, 28])
def test_older_devices_get_the_ndks_simpleperf(sonde, attach, api):
    device = attach(api=api, abi="armeabi-v7a")
    command = ("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY, "--no-summary")
    assert "--ndk DIR" in sonde.error(*command)
    make_ndk(sonde.folder / "sdk/ndk/27.1.5", "arm")
    sonde.run(*command, "--launch", env={"ANDROID_HOME": str(sonde.folder / "sdk")})
    assert device.seen("simpleperf.args")
    assert "no simpleperf for armeabi-v7a" in sonde.error(*command, "--ndk", make_ndk(sonde.folder))


def test_named_simpleperf_is_pushed_and_frame_pointers_are_doubted_on_arm32(sonde, attach):
    device = attach(abi="armeabi-v7a")
    binary = Device.write_recorder("simpleperf", sonde.folder / "-my build")
    options = ("--simpleperf=-my build", "--call-graph", "fp", "-c", "5000", "-e", "page-faults")
    done = sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY, *options)
    assert binary.exists() and any(step.startswith("push") for step in device.steps)
    assert arguments(device).startswith("record -c 5000 --call-graph fp -e page-faults ")
    assert "Use --call-graph dwarf" in done.stderr


@pytest.mark.parametrize("emulator", [True, False])
def test_falls_back_to_cpu_clock_and_says_so(sonde, attach, emulator):
    device = attach(emulator=emulator)
    device.add_fault("no_pmu")
    done = sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY)
    assert "no hardware counters; sampling cpu-clock" in done.stderr
    assert "-e cpu-clock:u" in arguments(device)
    named = sonde.error("cpu", "--app", DEBUGGABLE_APP, "-e", "instructions")
    assert "'instructions' is not supported" in named


def test_off_cpu_samples_a_clock(sonde, attach):
    device = attach()
    sonde.run("cpu", "--app", DEBUGGABLE_APP, *BRIEFLY, "--off-cpu")
    assert "--trace-offcpu -e cpu-clock:u" in arguments(device)


def test_does_not_wait_for_an_app_but_can_launch_it(sonde, attach):
    device = attach()
    assert "Start it, or add --launch" in sonde.error("cpu", "--app", STOPPED_APP)
    sonde.run("cpu", "--app", STOPPED_APP, "--launch", *BRIEFLY)
    order = [word for step in device.steps for word in (" record ", "am start") if word in step]
    assert order == [" record ", "am start"]


def test_app_that_dies_at_launch(sonde, attach):
    attach().add_fault("launch_crashes")
    command = ("cpu", "--app", STOPPED_APP, "--launch")
    assert "has no process" in sonde.error(*command, env={"SONDE_ADB_TIMEOUT": "4"})


@pytest.mark.parametrize(
    "api, cure",
    [
        (24, 'debuggable="true".'),
        (26, "wrap.sh"),
        (28, "wrap.sh"),
        (29, "<profileable"),
        (35, "<prof"),
    ],
)
def test_refusal_of_a_release_build_is_explained(sonde, attach, api, cure):
    attach(api=api)
    assert cure in sonde.error("cpu", "--app", RELEASE_APP)


def test_system_and_bare_pids_need_root(sonde, attach):
    plain, rooted = attach(), attach(root=True)
    assert "needs root" in sonde.error("cpu", "--device", plain.serial, "--system")
    assert "add --app" in sonde.error("cpu", "--device", plain.serial, "-p", "4321")
    sonde.run("cpu", "--device", rooted.serial, "--system", *BRIEFLY)
    assert "-e cpu-cycles -o" in arguments(rooted) and arguments(rooted).endswith(" -a")
    sonde.run("cpu", "-p", "7,8", "--app", RELEASE_APP, *BRIEFLY, "--device", rooted.serial)
    assert arguments(rooted).endswith(f"--app {RELEASE_APP} -p 7,8")


def test_stat_counts_events(sonde, attach):
    attach()
    rows = sonde.json("stat", "--app", DEBUGGABLE_APP, *BRIEFLY, "-e", "task-clock,page-faults")
    assert [(row["event"], row["count"]) for row in rows][:2] == [
        ("task-clock", 4836454),
        ("page-faults", 448),
    ]


def test_stat_lists_the_devices_events(sonde, attach):
    rows = sonde.json("stat", "--list", "--device", attach().serial)
    assert [tuple(row.values()) for row in rows] == [
        ("cpu-cycles", "hardware"),
        ("cpu-clock", "software"),
        ("page-faults", "software"),
    ]


@pytest.mark.parametrize(
    "options, message",
    [
        ([], "nothing to profile"),
        (["--app", "a", "--", "true"], "means a device"),
        (["--host", "--device", "d", "--system"], "means a device"),
        (["--launch", "--system"], "no app to launch"),
        (["-p", "12x"], "process ids"),
        (["--off-cpu", "--", "true"], "only on an Android device"),
        (["--app", "a", "--stack-size", "8kb"], "only on this machine"),
        (["--app", "a", "-F", "0"], "at least 1"),
        (["--app", "a", "-o", "."], "is a folder"),
    ],
)
def test_wrong_usage(sonde, adb, options, message):
    assert message in sonde.error("cpu", *options, status=2)


def test_devices(sonde, attach):
    assert sonde.json("devices") == []
    ready, locked = attach(api=31, root=True), attach(authorised=False)
    rows = {row.pop("serial"): tuple(row.values()) for row in sonde.json("devices")}
    assert rows[ready.serial] == ("android", "ready", "Stand-in 31", "12", 31, "arm64-v8a", True)
    assert rows[locked.serial][1] == "unauthorized"


def test_doctor_says_what_each_device_can_record(sonde, attach):
    old, new, locked = attach(api=28), attach(api=35), attach(authorised=False)
    rows = sonde.json("doctor", "--app", PROFILEABLE_APP)

    def passed(device):
        return {row["check"] for row in rows if row["target"] == device.serial and row["ok"]}

    assert passed(old) == {"System traces"}
    assert {"CPU profiles", "Java heap graphs", "Boot traces", PROFILEABLE_APP} <= passed(new)
    assert all(row["fix"] for row in rows if not row["ok"])
    assert "Allow USB debugging" in sonde.run("doctor", "--device", locked.serial).stdout
    assert any(row["target"] == "host" for row in sonde.json("doctor"))


def test_without_adb(sonde, adb):
    nowhere = {"ADB": "", "PATH": str(sonde.folder)}
    assert "platform tools" in sonde.error("record", env=nowhere)
    assert "platform tools" in sonde.run("doctor", env=nowhere).stdout
