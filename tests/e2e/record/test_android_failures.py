"""What goes wrong between Sonde and a device. The `attach` fixture checks that it is left clean."""

import os
import pty
import re
import resource
import select
import shlex
import signal
import threading

import pytest
from support import host
from support.android_device import DEBUGGABLE_APP, Device
from support.waiting import wait_until

pytest_plugins = ["support.android_fixtures"]

TRACE = ("record", "--no-summary")
PROFILE = ("cpu", "--app", DEBUGGABLE_APP, "--no-summary")
BRIEFLY = ("-t", "100ms")
UNTIL_STOPPED = ("-t", "0")
BOOT_TRACE = "/data/misc/perfetto-traces/boottrace.perfetto-trace"
IMPATIENT = {"SONDE_ADB_TIMEOUT": "4"}
each_recorder = pytest.mark.parametrize("command", [TRACE, PROFILE], ids=["trace", "profile"])


def finish(process):
    errors = process.communicate(timeout=120)[1]
    return process.returncode, errors


def start_recording(sonde, device, *command, **options):
    """Returns once Sonde has seen the recorder start: it then no longer asks for the log."""
    process = sonde.start(*command, **options)
    wait_until(lambda: any("echo running; true" in step for step in device.steps), "the start")
    wait_until(device.is_recording, "the recorder")
    return process


def start_boot_trace(sonde, device):
    """Returns once the device has restarted and Sonde has reached it again."""
    process = sonde.start(*TRACE, "--boot", "-t", "1h")
    wait_until(device.path(BOOT_TRACE).exists, "the boot trace")
    seen = len(device.steps)
    wait_until(lambda: len(device.steps) > seen, "Sonde to come back")
    return process


def fetch_as_told(sonde, message):
    command = shlex.split(re.search(r"sonde (import .*)", message)[1])
    return sonde.run(*command).stdout.strip()


def test_no_device(sonde, adb):
    assert "no Android device is attached" in sonde.error(*TRACE)
    assert sonde.json("list") == []


def test_two_devices(sonde, attach):
    first, second = attach(), attach()
    message = sonde.error(*TRACE)
    assert "more than one" in message and first.serial in message and second.serial in message
    assert "device other is not attached" in sonde.error(*TRACE, "--device", "other")
    sonde.run(*TRACE, *BRIEFLY, env={"ANDROID_SERIAL": second.serial})
    assert second.steps and not first.steps


def test_unauthorised_device(sonde, attach):
    attach(authorised=False)
    assert "Allow USB debugging" in sonde.error(*TRACE)


def test_service_error_with_status_zero(sonde, attach):
    attach().add_fault("service_error")
    message = sonde.error(*TRACE, "-o", "t")
    assert "Service error: Too many concurrent" in message and "x1b" not in message
    assert not (sonde.folder / "t").exists()


def test_service_that_stays_off(sonde, attach):
    attach(api=29).add_fault("traced_stays_off")
    assert "service did not start" in sonde.error(*TRACE, env=IMPATIENT)


def test_recorder_that_never_says_it_started(sonde, attach):
    attach().add_fault("silent_start")
    assert "perfetto did not start recording" in sonde.error(*TRACE, env=IMPATIENT)


def test_recorder_that_never_ends_is_killed(sonde, attach):
    attach().add_fault("never_ends")
    assert "was killed" in sonde.error(*TRACE, *BRIEFLY, env=IMPATIENT)


def test_hung_step_times_out_and_is_named(sonde, attach):
    attach().before("^push ", None)
    assert re.search(
        "no answer for .* while sending the config", sonde.error(*TRACE, env=IMPATIENT)
    )


def test_interrupt_ends_a_hung_step(sonde, attach):
    device = attach()
    device.before("^push ", None)
    process = sonde.start(*TRACE, env={"SONDE_ADB_TIMEOUT": "1h"})
    wait_until(lambda: any(step.startswith("push") for step in device.steps), "the push")
    process.send_signal(signal.SIGINT)
    assert "before anything was recorded" in finish(process)[1]


def test_full_device(sonde, attach):
    device = attach()
    device.add_fault("full_before_start")
    assert "ran out of storage" in sonde.error(*TRACE)
    device.remove_fault("full_before_start")
    device.add_fault("full_while_recording")
    assert "Free some space" in sonde.error(*PROFILE, *BRIEFLY)
    assert "may be cut short" in sonde.run(*TRACE, *BRIEFLY).stderr
    assert [entry["kind"] for entry in sonde.json("list")] == ["trace"]


def test_full_disk_here_leaves_the_recording_on_the_device(sonde, attach):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    attach()
    earlier = sonde.write("p", "earlier")
    message = sonde.error(*PROFILE, *BRIEFLY, "--force", "-o", earlier, preexec_fn=limit_file_size)
    assert earlier.read_text() == "earlier"
    assert sonde.query(fetch_as_told(sonde, message), "select count(*) from perf_sample") == [(40,)]


@each_recorder
def test_short_pull_keeps_only_the_recording(sonde, attach, command):
    device = attach(api=29)
    device.add_fault("short_pull")
    message = sonde.error(*command, *BRIEFLY)
    assert "bytes arrived" in message
    (leftover,) = device.leftovers()
    assert leftover in message
    device.remove_fault("short_pull")
    fetched = fetch_as_told(sonde, message)
    assert [entry["id"] for entry in sonde.json("list")] == [fetched]


def test_fetching_a_boot_trace_undoes_its_set_up(sonde, attach):
    device = attach()
    process = start_boot_trace(sonde, device)
    process.kill()
    finish(process)
    sonde.run("import", "--device", device.serial, BOOT_TRACE)
    assert device.leftovers() == []


def test_fetching_another_programs_file_leaves_it(sonde, attach):
    device = attach()
    path = "/data/local/tmp/sonde-notes.txt"
    device.path(path).write_text("main;draw 3\n")
    sonde.run("import", "--device", device.serial, path)
    device.path(path).unlink()
    assert "not on the device" in sonde.error("import", "--device", device.serial, path)


@each_recorder
def test_link_that_comes_back_costs_nothing(sonde, attach, command):
    device = attach()
    process = start_recording(sonde, device, *command, *UNTIL_STOPPED, "-o", "r")
    device.unplug()
    assert "out of reach" in process.stderr.readline()
    device.plug()
    seen = len(device.steps)
    wait_until(lambda: len(device.steps) > seen, "Sonde to come back")
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == 0
    assert (sonde.folder / "r").stat().st_size > 500


@each_recorder
def test_link_that_stays_lost_names_the_recording(sonde, attach, command):
    device = attach(api=29)
    device.before(
        "echo running; true", lambda: (wait_until(device.is_recording, ""), device.unplug())
    )
    message = sonde.error(*command, *UNTIL_STOPPED, env=IMPATIENT)
    assert "connection to the device was lost" in message
    assert device.is_recording()
    device.plug()
    assert "com.example.app" in sonde.run("summary", fetch_as_told(sonde, message)).stdout


def test_doctor_finds_what_a_killed_sonde_left(sonde, attach):
    device = attach(api=29)
    process = start_recording(sonde, device, *TRACE, *UNTIL_STOPPED)
    process.kill()
    process.communicate()
    fetched = fetch_as_told(sonde, sonde.run("doctor", "--device", device.serial).stdout)
    assert sonde.query(fetched, "select count(*) from sched") == [(20,)]


def test_link_lost_before_recording_says_how_to_tidy_up(sonde, adb, attach):
    device = attach(api=28)
    device.before("^push ", device.unplug)
    message = sonde.error(*TRACE)
    device.plug()
    assert device.leftovers()
    adb.run(*shlex.split(re.search(r"run: adb (.*)", message)[1]))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@each_recorder
def test_signal_ends_early_and_keeps_the_recording(sonde, attach, command, stop):
    device = attach(api=28 if command == TRACE else 35)
    process = start_recording(sonde, device, *command[:-1], "-t", "1h")
    process.send_signal(stop)
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert "com.example.app" in output
    assert sonde.json("list")[0]["duration_ns"] < 600e9


def test_interrupt_ends_a_boot_trace_early_even_if_it_is_not_found_at_first(sonde, attach):
    device = attach()
    device.add_fault("silent_start")
    process = start_boot_trace(sonde, device)
    process.send_signal(signal.SIGINT)
    wait_until(lambda: sum("pidof perfetto" in step for step in device.steps) > 1, "a second try")
    device.remove_fault("silent_start")
    assert finish(process)[0] == 0


@each_recorder
def test_interrupt_reaches_a_recorder_that_is_still_starting(sonde, attach, command):
    device = attach()
    device.add_fault("slow_exec")
    started = threading.Event()

    def interrupt():
        started.wait()
        wait_until(lambda: not device.has_fault("slow_exec"), "the recorder's exec")
        process.send_signal(signal.SIGINT)

    device.before("echo running; cat", interrupt)
    process = sonde.start(*command, *UNTIL_STOPPED)
    started.set()
    status, errors = finish(process)
    assert status == 0 or "stopped before" in errors, errors
    assert device.leftovers() == []


@pytest.mark.parametrize("kind", ["startup", "pushed-profile", "boot"])
def test_interruption_at_each_step(sonde, adb, attach, kind):
    simpleperf = Device.write_recorder("simpleperf", sonde.folder / "simpleperf")
    api, command = {
        "startup": (28, (*TRACE, "--preset", "startup", "--app", DEBUGGABLE_APP)),
        "pushed-profile": (26, (*PROFILE, "--launch", "--simpleperf", simpleperf)),
        "boot": (35, (*TRACE, "--boot")),
    }[kind]
    device = attach(api=api)
    statuses = []
    for index in range(100):
        started, interrupted = threading.Event(), threading.Event()

        def interrupt():
            started.wait()
            process.send_signal(signal.SIGINT)
            interrupted.set()

        device.before(len(device.steps) + index, interrupt)
        process = sonde.start(*command, *BRIEFLY)
        started.set()
        status, errors = finish(process)
        assert status == 0 or (status == 1 and "stopped before" in errors), errors
        if "sonde import" in errors:
            assert kind == "boot"
            wait_until(lambda: adb.state(device.serial) == "device", "the restart")
            wait_until(device.path(BOOT_TRACE).exists, "the boot trace")
            sonde.run("rm", fetch_as_told(sonde, errors))
        assert device.leftovers() == [], f"after step {index}"
        statuses.append(status)
        if not interrupted.is_set():
            break
    assert statuses[0] == 1 and statuses[-2:] == [0, 0]
    assert [entry["state"] for entry in sonde.json("list")] == ["complete"] * statuses.count(0)


@pytest.mark.parametrize(
    "command, api, name, needed",
    [(TRACE, 29, "persist.traced.enable", "1"), (PROFILE, 35, "security.perf_harden", "0")],
    ids=["trace", "profile"],
)
def test_the_last_of_two_recordings_restores_the_device(
    sonde, adb, attach, command, api, name, needed
):
    device = attach(api=api)
    first = start_recording(sonde, device, *command, *UNTIL_STOPPED)
    second = sonde.start(*command, *UNTIL_STOPPED)
    looks = lambda: {step.split(";")[0] for step in device.steps if "running; true" in step}  # noqa
    wait_until(lambda: len(looks()) == 2, "the second recorder")
    first.send_signal(signal.SIGINT)
    assert finish(first)[0] == 0
    assert adb.run("-s", device.serial, "shell", "getprop", name).strip() == needed
    second.send_signal(signal.SIGINT)
    assert finish(second)[0] == 0


def test_a_recording_without_a_limit_shows_its_time(sonde, attach):
    attach()
    screen, terminal = pty.openpty()
    process = sonde.start(*TRACE, *UNTIL_STOPPED, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while not re.search(rb"Recording \(Ctrl-C ends\): [1-9]\d?\.\d s", shown):
        assert select.select([screen], [], [], 60)[0] and len(shown) < 20_000
        shown += os.read(screen, 1000)
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == 0
    os.close(screen)


@host.linux_only
def test_the_system_is_this_machine_only_while_no_device_is_attached(sonde, attach):
    command = ("cpu", "--system", "--no-summary", *BRIEFLY)
    assert "means this machine" in sonde.run(*command, status=(0, 1)).stderr
    assert "no Android device" in sonde.error(*command, env={"ANDROID_SERIAL": "unplugged"})
    attach(root=True)
    sonde.run(*command)
    newest = sonde.json("list")[0]
    assert newest["target"] == "system" and "Stand-in" in newest["device"]
