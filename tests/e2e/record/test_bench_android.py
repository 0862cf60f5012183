"""`sonde bench` on a stand-in device."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import zipfile

import pytest
from conftest import ROOT
from support.android_device import PROFILEABLE_APP
from support.android_device.apk import manifest, write_apk
from support.phone import APP, PACKAGE, Phone, busy
from support.waiting import wait_until

pytest_plugins = ["support.android_fixtures"]

BENCH = ("bench", "--app", PACKAGE, "--settle", "0")
QUICKLY = ("--warmup", "0", "--no-profile")
COLD = (*BENCH, "--startup", "cold")
BOTH = ("--apk", "old.apk", "--apk", "new.apk")
LAUNCHED_PID = 5000
PULLING = r"^exec cat .*pftrace"


def launch(ms=300, kind="cold"):
    phone = Phone()
    phone.launch(0, ms, kind, init=busy(APP, "openDatabase"))
    return phone.trace.bytes()


@pytest.fixture
def device(sonde, attach):
    """Has a release build from a store, in two APKs. The test fails unless that is put back."""
    device = attach()
    device.install(PACKAGE, "profileable")
    device.path(f"/data/app/{PACKAGE}/split_en.apk").write_text("words")
    device.replay(sonde.write("launch.pftrace", launch()))
    for build, ms in (("old", 300), ("new", 600)):
        write_apk(sonde.folder / f"{build}.apk", PACKAGE, build)
        device.replay_build(build, launch(ms))
    before = device.app_state(PACKAGE)
    yield device
    assert device.app_state(PACKAGE) == before
    assert not [step for step in device.steps if "uninstall" in step or "pm clear" in step]


def runs(sonde):
    (path,) = sonde.home.glob("traces/*/runs.json")
    return json.loads(path.read_text())


def headline(result):
    (row,) = (row for row in result["verdict"]["ns"] if "first display" in row["name"])
    return row


def test_two_builds_alternate_and_the_slower_start_is_explained(sonde, device):
    done = sonde.run(*COLD, *BOTH, "--runs", 2, "--check", "-o", "x.html", status=3, timeout=600)
    assert "Worse: cold start: time to first display rose" in done.stdout
    assert all(name in done.stdout for name in ("openDatabase", "draw", "mode speed."))
    assert "openDatabase" in (sonde.folder / "x.html").read_text()
    assert device.seen("installs").split() == [b"old", b"new", b"old", b"store"]
    assert sum("compile -f -m speed " in step for step in device.steps) == 3
    # A warm-up follows each install. Timed runs have no sampler.
    assert sum("am start -W" in step for step in device.steps) == 3 + 4
    assert b"linux.perf" not in device.seen("perfetto.config")
    assert sonde.run("diff", "last", "--check", status=3).stdout == done.stdout
    assert "600 ms" in sonde.run("explain", "last", "--launch").stdout
    assert "300 ms" in sonde.run("explain", "last#before", "--launch").stdout


@pytest.mark.parametrize("kind, flags", [("warm", "-W --activity-clear-task"), ("hot", "-W -a")])
def test_a_warm_or_hot_start_begins_in_the_background(sonde, device, kind, flags):
    device.replay(sonde.write("launch.pftrace", launch(100, kind)))
    result = sonde.json(*BENCH, "--startup", kind, "--runs", 1, *QUICKLY)
    assert headline(result)["name"] == f"{kind} start: time to first display"
    assert headline(result)["mean"] == pytest.approx(100e6, rel=0.02)
    signs = ("force-stop", "am start", "KEYCODE_HOME", "perfetto -c - -o /data")
    order = [sign for step in device.steps for sign in signs if sign in step]
    assert order == [*signs, "am start"]
    assert flags in [step for step in device.steps if "am start" in step][-1]


def test_a_start_of_another_type_is_no_measurement(sonde, device):
    said = sonde.error(*BENCH, "--startup", "hot", "--runs", 1, *QUICKLY, timeout=600)
    assert "3 runs in a row" in said and "no finished launch of that type" in said
    assert sonde.json("list") == []


def test_scrolling_is_recorded_from_first_swipe_to_last(sonde, device):
    phone = Phone()
    phone.good_frames()
    device.replay(sonde.write("frames.pftrace", phone.trace.bytes()))
    said = sonde.run(*BENCH, "--scroll", "--runs", 1, "--compile", "verify", *QUICKLY).stdout
    assert "frame time p90" in said and "mode verify." in said
    down, up = "swipe 540 918 540 432 150", "swipe 540 432 540 918 150"
    assert device.seen("input_while_recording").decode().splitlines() == [down] * 3 + [up] * 3


def test_a_scenario_runs_while_each_recorder_does(sonde, device):
    script = '#!/bin/sh\necho noise; "$ADB" shell input text "$SONDE_APP,$ANDROID_SERIAL,$1"\n'
    sonde.write("play.sh", script).chmod(0o755)
    result = sonde.json(*BENCH, "--scenario", "./play.sh 7", "--runs", 1, "--warmup", 0)
    played = device.seen("input_while_recording").decode().splitlines()
    assert played == [f"text {PACKAGE},{device.serial},7"] * 2
    assert [row["name"] for row in result["function_self"]["ns"]] == ["draw", "update"]


def test_a_throttled_run_is_dropped_and_the_device_left_to_cool(sonde, device):
    device.before(PULLING, lambda: device.add_fault("hot"))
    process = sonde.start(*COLD, "--runs", 1, *QUICKLY)
    wait_until(lambda: sum("thermalservice" in step for step in device.steps) >= 6)
    assert sum("am start" in step for step in device.steps) == 1
    device.remove_fault("hot")
    printed, said = process.communicate(timeout=300)
    assert "waiting for it to cool" in said
    assert f"Run 1 of {PACKAGE} was dropped: the device was throttled." in printed
    assert len(runs(sonde)["sides"][0]["runs"]) == 1


def test_a_device_that_never_cools_is_not_measured(sonde, device):
    device.add_fault("hot")
    assert "the time was up" in sonde.error(*COLD, "--max-time", "2s")
    assert not any("am start" in step for step in device.steps)


def test_a_crashed_run_is_dropped_and_fails_the_check(sonde, device):
    device.replay_build("new", launch(300))
    device.before(PULLING, lambda: device.end_process(PACKAGE, LAUNCHED_PID, "4 (APP CRASH)"))
    done = sonde.run(*COLD, *BOTH, "--runs", 1, "--check", *QUICKLY, status=1, timeout=600)
    assert f"Run 1 of old.apk was dropped: {PACKAGE} crashed with an uncaught" in done.stdout
    assert "A run of old.apk crashed, failed or hung" in done.stderr
    assert [len(side["runs"]) for side in runs(sonde)["sides"]] == [1, 1]
    sonde.run("diff", "last", "--check", "--allow-failed")


def test_a_trace_that_is_cut_short_is_dropped(sonde, device):
    device.add_fault("full_while_recording")
    device.before(PULLING, lambda: device.remove_fault("full_while_recording"))
    printed = sonde.run(*COLD, "--runs", 1, *QUICKLY).stdout
    assert re.search("Run 1 of .* was dropped: .*cut short", printed)


def test_ctrl_c_gives_the_verdict_so_far(sonde, device):
    process = sonde.start(*COLD, *BOTH, *QUICKLY)
    wait_until(lambda: list(sonde.home.glob("traces/*/runs.json")))
    wait_until(device.is_recording)
    process.send_signal(signal.SIGINT)
    printed, said = process.communicate(timeout=300)
    assert process.returncode == 0, said
    assert "Worse: cold start" in printed and "interrupted" in printed


@pytest.mark.parametrize(
    "package, traits, advice",
    [
        (PACKAGE, {"key": "b"}, "same key"),
        (PACKAGE, {"version": 0}, "same versionCode"),
        (PACKAGE, {"version": 70000}, "has versionCode 70000, and the installed app 1"),
        (PROFILEABLE_APP, {}, f"new.apk is a build of {PROFILEABLE_APP}, not"),
        (PROFILEABLE_APP, {"utf8": True}, f"new.apk is a build of {PROFILEABLE_APP}, not"),
    ],
)
def test_an_apk_that_cannot_replace_the_app_is_refused(sonde, device, package, traits, advice):
    write_apk(sonde.folder / "new.apk", package, "new", **traits)
    assert advice in sonde.error(*COLD, "--apk", "new.apk", status=(1, 2))
    assert not device.path("/seen/installs").exists()


def test_a_damaged_manifest_is_refused(sonde):
    whole = manifest("a.b", 1)
    for at in range(0, len(whole), 3):
        with zipfile.ZipFile(sonde.folder / "new.apk", "w") as archive:
            archive.writestr("AndroidManifest.xml", whole[:at] + b"\xff" + whole[at + 1 :])
        said = sonde.error(*COLD, "--apk", "new.apk", status=(1, 2), env={"ADB": "no-adb"})
        assert "new.apk is not an APK" in said or "new.apk is a build of" in said


def test_a_build_that_cannot_be_put_back_is_kept(sonde, attach):
    device = attach()
    device.replay_build("new", launch())
    write_apk(sonde.folder / "new.apk", PACKAGE, "new", version=2, debuggable=True)
    device.before(PULLING, lambda: device.path(f"/apps/{PACKAGE}/type").write_text("profileable"))
    said = sonde.run(*COLD, "--apk", "new.apk", "--runs", 1, *QUICKLY).stderr
    (saved,) = device.path("/data/local/tmp").glob("*/base.apk")
    assert "could not be put back" in said and saved.parent.name in said
    assert b" store " in saved.read_bytes()
    saved.unlink()
    saved.parent.rmdir()


def test_a_release_build_may_not_shut_out_a_lower_debuggable_one(sonde, attach):
    device = attach()
    write_apk(sonde.folder / "new.apk", PACKAGE, "new", version=2)
    assert "versionCode 2, and the installed app 1" in sonde.error(*COLD, "--apk", "new.apk")
    assert not device.path("/seen/installs").exists()


def test_two_builds_of_an_absent_app_must_be_able_to_take_turns(sonde, attach):
    device = attach()
    for build, version in (("old", 1), ("new", 2)):
        write_apk(sonde.folder / f"{build}.apk", "a.b", build, version=version)
    said = sonde.error("bench", "--app", "a.b", "--scroll", *BOTH)
    assert "new.apk has versionCode 2, and old.apk 1" in said
    assert not device.path("/seen/installs").exists()


def test_an_install_whose_shell_dies_is_undone(sonde, device):
    device.add_fault("install_cuts_link")
    device.before(r"sh \S+/undo", lambda: device.remove_fault("install_cuts_link"))
    sonde.error(*COLD, "--apk", "new.apk")
    assert device.seen("installs").split() == [b"new", b"store"]


def test_a_build_is_not_put_back_without_one_of_its_parts(sonde, attach):
    device = attach()
    device.path(f"/data/app/{PACKAGE}/split_en.apk").write_text("words")
    device.replay_build("new", launch())
    write_apk(sonde.folder / "new.apk", PACKAGE, "new")
    device.add_fault("split_refused")
    said = sonde.run(*COLD, "--apk", "new.apk", "--runs", 1, *QUICKLY).stderr
    (saved,) = device.path("/data/local/tmp").glob("*/split_en.apk")
    assert "could not be put back" in said and saved.parent.name in said
    shutil.rmtree(saved.parent)


def test_a_compilation_that_is_not_undone_is_reported(sonde, attach):
    device = attach()
    device.replay(sonde.write("launch.pftrace", launch()))
    device.before(PULLING, lambda: device.add_fault("compile_fails"))
    said = sonde.run(*COLD, "--runs", 1, *QUICKLY).stderr
    assert "could not be compiled as it was before: Failure" in said


def test_the_screen_stays_on_for_as_long_as_the_runs_may_take(sonde, device):
    setting, seen = device.path("/props/settings.screen_off_timeout"), []
    device.before("am start", lambda: seen.append(int(setting.read_text())))
    sonde.run(*COLD, "--runs", 1, "--max-time", "10m", *QUICKLY)
    assert [*seen, int(setting.read_text())] == [630_000, 30_000]
    device.add_fault("settings_refused")
    said = sonde.run(*COLD, "--runs", 1, *QUICKLY).stderr
    assert "Stay awake" in said and "could not" not in said


def test_a_locked_device_is_not_measured(sonde, device):
    device.add_fault("pin_lock")
    assert "lock screen" in sonde.error(*BENCH, "--scenario", "true", *BOTH, "--check", "--runs", 1)


def test_doctor_says_how_to_undo_a_killed_benchmark(sonde, adb, device):
    device.before("am force-stop", None)
    process = sonde.start(*COLD, "--apk", "new.apk")
    wait_until(lambda: any("am force-stop" in step for step in device.steps))
    process.kill()
    process.communicate()
    assert b" new " in device.app_state(PACKAGE)[0]["base.apk"]
    said = sonde.run("doctor", "--device", device.serial, status=(0, 1)).stdout
    adb.run(*shlex.split(re.search(r"not running now: adb (.*)", said)[1]))


def test_the_nightly_workflow_adds_to_a_trend_and_writes_a_comment(sonde, device):
    guide = (ROOT / "docs" / "nightly.md").read_text()
    nightly, pull_request = re.findall(r"run: \|\n((?: {10}.*\n)+)", guide)
    write_apk(sonde.folder / "base.apk", PACKAGE, "old")
    write_apk(sonde.folder / "app.apk", PACKAGE, "new")
    env = {
        "APP": PACKAGE,
        "GITHUB_SHA": "1a2b3c",
        "PATH": f"{sonde.program.parent}:{sonde.env['PATH']}",
    }

    def run_step(script, options):
        script = script.replace("sonde bench", f"sonde bench --settle 0 --warmup 0 {options}")
        command = ["bash", "-ec", script]
        return subprocess.run(command, cwd=sonde.folder, env={**sonde.env, **env}).returncode

    assert run_step(nightly, "--runs 2") == 0
    rows = sonde.json("trend", "show", "--db", "perf.db")
    starts = [row["value"] for row in rows if row["name"] == "cold start: time to first display"]
    assert starts == [pytest.approx(600e6, rel=0.01)] * 2
    assert "draw" in {row["name"] for row in rows}
    assert run_step(pull_request, "--runs 1 --no-profile") == 3
    assert "Worse: cold start" in (sonde.folder / "comment.md").read_text()
