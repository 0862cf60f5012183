"""What arrived against what was asked for: after each recording, and in `sonde doctor --test`."""

import json

import pytest
from support.android_device import DEBUGGABLE_APP, PROFILEABLE_APP

pytest_plugins = ["support.android_fixtures"]

RECORD = ("record", "-t", "100ms", "--no-summary", "-o", "r")
FRAMES = ("--preset", "frames")


@pytest.mark.parametrize(
    "preset, api, left",
    [
        ("frames", 35, {"memory", "samples"}),
        ("frames", 28, {"memory", "samples", "frame_timeline"}),
        ("startup", 31, {"memory", "samples"}),
        ("frames,memory", 35, {"samples"}),
    ],
)
def test_a_presets_recording_leaves_none_of_its_purpose_untested(sonde, attach, preset, api, left):
    attach(api=api)
    done = sonde.run(*RECORD, "--preset", preset, "--app", PROFILEABLE_APP)
    assert "missing" not in done.stderr
    untested = sonde.json("explain", "r")["overview"]["untested"]["questions"]
    assert {row["missing"] for row in untested} == left


@pytest.mark.parametrize(
    "fault, options, wanted",
    [
        ("ftrace_in_use", FRAMES, ["the kernel's events are missing: another program"]),
        ("no_slices", FRAMES, ["slices are missing", "timelines are missing", "binder calls"]),
        ("no_samples", ["--samples"], ["stack samples are missing: the app was idle"]),
        (None, ["--logcat"], ["logcat's messages are missing"]),
    ],
)
def test_each_empty_source_is_named_once(sonde, attach, fault, options, wanted):
    device = attach()
    if fault:
        device.add_fault(fault)
    warnings = [line for line in sonde.run(*RECORD, *options).stderr.splitlines() if "warn" in line]
    assert len(warnings) == len(wanted)
    assert all(text in line for text, line in zip(wanted, warnings))


def test_the_devices_own_reason_is_given(sonde, attach):
    attach().remove_events("sched_blocked_reason", "softirq_entry", "suspend_resume")
    said = sonde.run(*RECORD, "--preset", "cpu", "irq/softirq_entry").stderr
    assert "blocked threads are missing: the device's kernel lacks sched/sched_blocked" in said
    assert "lacks irq/softirq_entry" in said and "suspend_resume" not in said


def test_doctor_tries_each_kind_and_keeps_nothing(sonde, attach):
    attach().add_fault("outlasts_launch")
    rows = sonde.json("doctor", "--test", "--app", DEBUGGABLE_APP, "-t", "100ms")
    assert [(row["check"], row["fix"]) for row in rows if not row["ok"] or row["fix"]] == []
    details = {row["check"]: row["detail"] for row in rows}
    assert len(details) == 9 and details["CPU profile"] == "40 samples"
    assert details["Java heap dump"].endswith(" objects")
    assert "Stand-in 35, Android 15 (API 35), arm64-v8a, production build" in rows[0]["target"]
    assert sonde.json("list") == []


def test_doctors_report_says_what_failed_without_personal_data(sonde, attach):
    device = attach(api=29)
    device.install("com.secret.product", "non_profileable")
    device.add_fault("ftrace_in_use")
    device.add_fault("launch_refused")
    rows = sonde.json("doctor", "--test", "--app", "com.secret.product:x", "-t", "100ms")
    report = json.dumps(rows)
    assert not any(row["ok"] for row in rows)
    assert "another program" in report and "PACKAGE:x could not be launched" in report
    assert not [text for text in ("secret", device.serial, str(sonde.folder)) if text in report]


def test_doctor_without_an_app_or_a_device(sonde, attach):
    assert "no Android device" in sonde.error("doctor", "--test")
    attach()
    said = sonde.run("doctor", "--test", "-t", "100ms").stdout
    assert "ok  System trace" in said and "Add --app PACKAGE" in said
