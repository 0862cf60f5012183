"""What the recorder sees of an app's death, and an earlier file, on a stand-in device."""

import signal

import pytest
from support.android_device import DEBUGGABLE_APP
from support.waiting import wait_until

pytest_plugins = ["support.android_fixtures"]

PID = 4321
APP = ("--app", DEBUGGABLE_APP, "--no-summary", "-o", "out")
TREND_ADD = ("trend", "add", "--db", "t.db", "--series", "s", "out")
WAITING = "echo running; true"  # The step that looks whether the recorder has ended.
NATIVE_CRASH, FORCE_STOP = "5 (APP CRASH(NATIVE))", "10 (USER REQUESTED)"


def record_while(sonde, device, command, scene):
    """Plays the scene during a recording, and gives its outcome."""
    process = sonde.start(command, *APP, "-t", "0")
    wait_until(lambda: any(WAITING in step for step in device.steps))
    wait_until(device.is_recording)
    scene()
    process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=120)
    assert process.returncode == 0, said
    outcome = sonde.json("summary", "out")["outcome"]
    assert outcome["failure"] is None or outcome["failure"] in said
    return outcome


@pytest.mark.parametrize("command", ["cpu", "record", "heap"])
def test_a_crash_is_kept_in_the_file(sonde, attach, command):
    device = attach()
    outcome = record_while(
        sonde, device, command, lambda: device.end_process(DEBUGGABLE_APP, PID, NATIVE_CRASH)
    )
    assert outcome["failure"] == f"{DEBUGGABLE_APP} crashed in native code during the recording"
    assert outcome["app_died"] and "--allow-failed" in sonde.error(*TREND_ADD)


@pytest.mark.parametrize(
    "api, reason, restarts, death",
    [
        (34, FORCE_STOP, False, None),
        (34, FORCE_STOP, True, None),
        (34, "3 (LOW_MEMORY)", False, "was killed for lack of memory"),
        (34, "4 (APP CRASH(EXCEPTION))", True, "crashed with an uncaught exception"),
        (29, "", False, "ended"),
        (29, "", True, None),
    ],
)
def test_a_cold_launch_is_told_from_a_death(sonde, attach, api, reason, restarts, death):
    device = attach(api=api)
    device.start_process(DEBUGGABLE_APP, 77)
    device.end_process(DEBUGGABLE_APP, 77, NATIVE_CRASH)

    def scene():
        device.end_process(DEBUGGABLE_APP, PID, reason)
        if restarts:
            device.start_process(DEBUGGABLE_APP, PID + 1)

    failure = record_while(sonde, device, "record", scene)["failure"]
    assert failure == (death and f"{DEBUGGABLE_APP} {death} during the recording")


@pytest.mark.parametrize("command", ["cpu", "record"])
def test_sondes_own_launch_and_stop_are_no_death(sonde, attach, command):
    attach()
    sonde.run(command, *APP, "--launch", "-t", "3s")
    assert sonde.json("summary", "out")["outcome"]["state"] == "running"
    sonde.run(*TREND_ADD)


@pytest.mark.parametrize("duration", ["3s", "1ms"], ids=["while tracing", "never tried"])
def test_a_launch_that_failed_is_no_measurement(sonde, attach, duration):
    attach()
    sonde.run("record", *APP, "--activity", ".Missing", "-t", duration)
    assert "did not start" in sonde.error(*TREND_ADD)


def test_a_failed_recording_leaves_the_earlier_file(sonde, attach):
    attach()
    sonde.run("record", *APP, "-t", "100ms")
    earlier = (sonde.folder / "out").read_bytes()
    said = sonde.error("record", "--app", "com.example.absent", "-o", "out")
    assert "The earlier out is unchanged" in said
    assert (sonde.folder / "out").read_bytes() == earlier
    assert [path.name for path in sonde.folder.glob("out*")] == ["out"]
