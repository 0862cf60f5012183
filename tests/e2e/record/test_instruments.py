"""`sonde instruments`, against a stand-in for Xcode's tools."""

import json
import os
import shlex
import signal
import sys

import pytest
from support import xctrace
from support.waiting import wait_until

PHONE, TABLET = "A608E8B7-18BF-4E84-AA66-B34353B41F55", "060A61DF-1575-4086-98A9-056518D4B272"
APP = ("--app", "com.example.app")


class Mac:
    def __init__(self, sonde):
        self.folder = sonde.folder / "mac"
        for name in ("xcrun", "DevToolsSecurity", "open", "xdg-open"):
            command = shlex.join([sys.executable, xctrace.__file__, name])
            sonde.write(f"mac/{name}", f'#!/bin/sh\nexec {command} "$@"\n').chmod(0o755)
        sonde.env.update(STAND_IN=str(self.folder), PATH=f"{self.folder}{os.pathsep}{os.defpath}")
        sonde.env.update(DISPLAY=":99")
        self.set()

    def set(self, booted=(PHONE,), **behaviour):
        devices = [
            dict(
                udid=udid,
                name=name,
                state="Booted" if udid in booted else "Shutdown",
                isAvailable=True,
            )
            for udid, name in ((PHONE, "iPhone SE (3rd generation)"), (TABLET, "iPad Air"))
        ]
        runtimes = {"com.apple.CoreSimulator.SimRuntime.iOS-17-0": devices}
        (self.folder / "mac.json").write_text(json.dumps({"devices": runtimes, **behaviour}))

    def calls(self, *start):
        rows = map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines())
        return [" ".join(words) for words in rows if tuple(words[: len(start)]) == start]

    def records(self):
        return self.calls("xcrun", "xctrace", "record")


@pytest.fixture
def mac(sonde):
    return Mac(sonde)


def leaf(sonde, recording):
    row = sonde.json("report", recording, "--sort", "symbol")[0]
    return row["event"], row["symbol"]


def test_an_app_is_recorded_into_the_library(sonde, mac):
    assert "draw" in sonde.run("instruments", *APP, "--duration", "2").stdout
    (command,) = mac.records()
    assert command.endswith(f"--device {PHONE} --time-limit 2s --attach 501")
    assert "--no-prompt --template Time Profiler" in command
    assert leaf(sonde, "last") == ("cpu-clock", "draw")
    assert len(list(sonde.home.rglob("recording.trace"))) == 1
    assert "iPhone SE (3rd generation) (iOS 17.0 simulator)" in json.dumps(sonde.json("list"))


@pytest.mark.parametrize("output", ["run.xml", "run.trace"])
def test_all_processes_with_another_template(sonde, mac, output):
    sonde.run("instruments", "--template", "cpu profiler", "-t", "1.5s", "-o", output)
    assert mac.records()[0].endswith("--time-limit 1500ms --all-processes")
    assert leaf(sonde, "run.xml") == ("cpu-cycles", "draw")
    assert "run.trace" in sonde.error("instruments", "-o", output, status=2)
    assert (sonde.folder / "run.trace" / "template").read_text() == "CPU Profiler"


def test_a_launch_is_judged_by_its_export_and_not_its_exit_code(sonde, mac):
    sonde.run("instruments", "--app", "com.example.idle", "--launch")
    assert mac.records()[0].endswith("--launch -- com.example.idle")
    assert leaf(sonde, "last")[1] == "draw"


def test_a_template_without_samples_is_kept_and_opened(sonde, mac):
    done = sonde.run("instruments", "--template", "Allocations", "--open")
    assert "takes no CPU samples" in done.stderr
    (trace,) = sonde.home.rglob("recording.trace")
    wait_until(lambda: any(call.endswith(f"open {trace}") for call in mac.calls()))
    assert len(sonde.json("list")) == 1


def test_templates_are_listed_and_suggested(sonde, mac):
    assert [row["template"] for row in sonde.json("instruments", "--list")] == [*xctrace.TEMPLATES]
    assert "Time Profiler" in sonde.error("instruments", "--template", "Time Profile", status=2)


def test_choosing_a_simulator(sonde, mac):
    mac.set(booted=())
    assert "no simulator is booted" in sonde.error("instruments")
    mac.set()
    assert "not a booted simulator" in sonde.error("instruments", "--device", TABLET)
    mac.set(booted=(PHONE, TABLET))
    said = sonde.error("instruments", status=2)
    assert PHONE in said and TABLET in said
    assert mac.records() == [] and sonde.json("list") == []
    for device in (TABLET.lower(), "ipad air"):
        sonde.run("instruments", "--device", device)
    assert [TABLET in command for command in mac.records()] == [True, True]


def test_simctls_plain_listing(sonde, mac):
    rows = [
        f"    iPad Air ({TABLET}) (Shutdown) ",
        f"    iPhone SE (3rd generation) ({PHONE}) (Booted) ",
    ]
    mac.set(listing="\n".join(["== Devices ==", "-- iOS 16.1 --", *rows]))
    sonde.run("instruments")
    assert "iPhone SE (3rd generation) (iOS 16.1 simulator)" in json.dumps(sonde.json("list"))


def test_developer_mode_being_off_is_a_warning_and_explains_a_timeout(sonde, mac):
    mac.set(developer_mode="disabled")
    done = sonde.run("instruments")
    assert "sudo DevToolsSecurity -enable" in done.stderr and "draw" in done.stdout
    mac.set(developer_mode="disabled", record="hang")
    said = sonde.error("instruments", "-t", "0.1", "--timeout", "0.2")
    assert "DevToolsSecurity" in said.partition("did not start recording")[2]


def test_errors_on_standard_output_count(sonde, mac):
    mac.set(record="errors")
    assert "[Error] Failed to attach" in sonde.run("instruments").stderr
    mac.set(record="errors", export="empty")
    said = sonde.error("instruments")
    assert "[Error] Failed to attach" in said and "The trace is kept at" in said


def test_a_recording_without_samples_says_so(sonde, mac):
    mac.set(export="empty")
    assert "the samples are missing" in sonde.run("instruments", "--no-summary").stderr


def test_an_app_that_is_not_running(sonde, mac):
    assert "--launch" in sonde.error("instruments", "--app", "com.example.idle")
    assert "com.example.app" in sonde.error("instruments", "--app", "com.exampel.app")


def test_a_refusal_is_passed_on_and_leaves_no_entry(sonde, mac):
    mac.set(record="refuse")
    assert "Cannot find process" in sonde.error("instruments", *APP)
    assert sonde.json("list") == []


def test_a_failed_export_keeps_the_trace(sonde, mac):
    mac.set(export="fail")
    said = sonde.error("instruments")
    (trace,) = sonde.home.rglob("recording.trace")
    assert f"kept at {trace}" in said and "Missing Template" in said
    assert len(sonde.json("list")) == 1


def test_a_failed_export_leaves_the_earlier_one(sonde, mac):
    sonde.run("instruments", "-o", "run.xml")
    earlier = (sonde.folder / "run.xml").read_bytes()
    (sonde.folder / "run.trace").rename(sonde.folder / "old.trace")
    mac.set(export="fail")
    assert "The earlier run.xml is unchanged" in sonde.error("instruments", "-o", "run.xml")
    assert (sonde.folder / "run.xml").read_bytes() == earlier
    assert sorted(path.name for path in sonde.folder.glob("run*")) == ["run.trace", "run.xml"]


def test_a_hang_times_out_and_the_workaround_works(sonde, mac):
    mac.set(record="hang")
    assert "--through-mac" in sonde.error("instruments", "-t", "0.1", "--timeout", "0.2")
    assert "--app 501" in sonde.run("instruments", *APP, "--through-mac").stderr
    assert "--device" not in mac.records()[-1] and mac.records()[-1].endswith("--all-processes")


def test_ctrl_c_keeps_the_recording(sonde, mac):
    process = sonde.start("instruments", "--duration", "0")
    wait_until((mac.folder / "recording").exists)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 0 and "draw" in output, errors


def test_without_xcode(sonde):
    assert "Mac with Xcode" in sonde.error("instruments", env={"PATH": "/none"})


def test_hangs_are_exported_with_the_samples(sonde, mac):
    mac.set(hangs=True)
    sonde.run("instruments", *APP, "--duration", "2")
    assert leaf(sonde, "last") == ("cpu-clock", "draw")
    assert [finding["kind"] for finding in sonde.json("explain", "last")["findings"]] == ["hang"]


@pytest.fixture
def on_mac(sonde, mac):
    """The program as it is where it has no recorder of its own."""
    if sys.platform == "linux":
        sonde.program = sonde.program.parent / "tests" / "sonde_elsewhere"
    return sonde


def test_a_command_on_a_mac_goes_through_xctrace(on_mac, mac):
    done = on_mac.run("cpu", "--", "echo", "[Error] in two words")
    assert done.stdout.startswith("[Error] in two words\n") and "draw" in done.stdout
    assert "incomplete" not in done.stderr
    (command,) = mac.records()
    assert "--device" not in command and "--time-limit" not in command
    assert command.endswith("/echo [Error] in two words") and "--launch -- /" in command
    assert leaf(on_mac, "last") == ("cpu-clock", "draw")
    on_mac.run("diff", "last", "last")


@pytest.mark.parametrize(
    "script, said", [("exit 3", "exited with status 3"), ("kill -SEGV $$", "SIGSEGV")]
)
def test_a_command_that_failed_on_a_mac_is_no_whole_run(on_mac, script, said):
    done = on_mac.run("cpu", "-o", "run.xml", "--", "sh", "-c", script, status=(0, 1))
    assert said in done.stderr
    assert said in on_mac.error("trend", "add", "--db", "t.db", "--series", "s", "run.xml")


def test_a_command_that_outlasts_its_time_on_a_mac_did_not_fail(on_mac):
    assert "SIGKILL" not in on_mac.run("cpu", "-t", "50ms", "--", "sleep", "60").stderr
    assert "was stopped" in on_mac.error("trend", "add", "--db", "t.db", "--series", "s", "last")


@pytest.mark.parametrize(
    "words, end",
    [("-p 501", "--attach 501"), ("--host --system -e cpu-cycles", "--all-processes")],
)
def test_running_processes_of_a_mac(on_mac, mac, words, end):
    on_mac.run("cpu", "-t", "1", *words.split())
    (command,) = mac.records()
    assert command.endswith(f"--time-limit 1s {end}")
    assert ("CPU Profiler" in command) == ("cycles" in words)


@pytest.mark.parametrize(
    "words, said",
    [
        ("-F 99 -- true", "Instruments decides"),
        ("-e page-faults -- true", "cpu-clock or cpu-cycles"),
        ("-p 1,2", "one pid"),
        ("-- ./missing", "no such program"),
    ],
)
def test_what_a_mac_cannot_do_is_refused(on_mac, words, said):
    assert said in on_mac.run("cpu", *words.split(), status=(1, 2)).stderr
