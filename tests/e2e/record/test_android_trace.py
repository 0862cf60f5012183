"""`sonde record` and `sonde heap` through the real adb, on stand-in devices."""

import pytest
from support.android_device import (
    DEBUGGABLE_APP,
    PROFILEABLE_APP,
    RELEASE_APP,
    STOPPED_APP,
    Device,
)
from support.protobuf import decode
from support.waiting import wait_until

pytest_plugins = ["support.android_fixtures"]

BRIEFLY = ("-t", "100ms")
UNKNOWN_FIELD = """buffers { size_kb: 1024 }
data_sources { config { name: "linux.ftrace" %s { depth: 3 } } }
duration_ms: 100
"""


def sent_sources(device):
    config = decode(device.seen("perfetto.config"))
    return [decode(decode(source)[1][0])[1][0].decode() for source in config[2]]


@pytest.mark.parametrize("api", [28, 29, 31, 35])
def test_frames_preset_is_adapted_to_the_api_level(sonde, attach, api):
    device = attach(api=api)
    done = sonde.run("record", "--preset", "frames", "-a", DEBUGGABLE_APP, *BRIEFLY, "-o", "t")
    slices = dict(sonde.query("t", "select name, count(*) from slice group by 1"))
    assert (slices["Choreographer#doFrame"], slices["own marker"]) == (10, 1)
    assert "AIDL::java::IWindowSession::relayout::server" in slices
    assert "Choreographer#doFrame" in done.stdout
    assert b"--txt" not in device.seen("perfetto.args")
    assert ("android.surfaceflinger.frametimeline" in sent_sources(device)) == (api >= 31)
    assert ("cannot record frame timelines" in done.stderr) == (api < 31)
    assert any("setprop persist.traced.enable 1" in step for step in device.steps) == (api < 30)


def test_recording_goes_to_the_library_with_what_where_and_how(sonde, attach):
    attach(api=31)
    done = sonde.run("record", "--app", DEBUGGABLE_APP, *BRIEFLY, "--name", "a b", "sched")
    (entry,) = sonde.json("list")
    assert entry["id"] in done.stderr
    assert (entry["kind"], entry["target"], entry["name"]) == ("trace", DEBUGGABLE_APP, "a b")
    assert entry["device"] == "Stand-in 31 (Android 12)"
    assert entry["command"].startswith("sonde record sched --app=com.example.app --duration=100ms")


@pytest.mark.parametrize("api", [22, 26])
def test_old_device_needs_a_tracebox(sonde, attach, api):
    attach(api=api)
    assert "--tracebox FILE" in sonde.error("record", *BRIEFLY)
    assert sonde.json("list") == []
    tracebox = Device.write_recorder("perfetto", sonde.folder / "my tracebox")
    sonde.run("record", *BRIEFLY, "--tracebox", tracebox, "-o", "t")
    assert sonde.query("t", "select count(*) from sched") == [(20,)]


def test_missing_category_is_dropped_and_slices_still_arrive(sonde, attach):
    attach().remove_category("input")
    done = sonde.run("record", *BRIEFLY, "gfx", "input", "veiw", "-o", "t")
    assert "no atrace category input" in done.stderr
    assert "Did you mean view?" in done.stderr
    assert "slices are missing" not in done.stderr
    assert sonde.query("t", "select count(*) from slice where name glob 'Chor*'") == [(10,)]


def test_trace_without_slices_says_so(sonde, attach):
    attach().add_fault("no_slices")
    assert "atrace's slices are missing" in sonde.run("record", *BRIEFLY, "gfx").stderr


def test_trace_that_reaches_its_size_limit_says_so(sonde, attach):
    attach().add_fault("size_limit")
    assert "at the size limit of 1.00 MiB" in sonde.run("record", "-t", "1h", "-s", "1mb").stderr


def test_startup_stops_the_app_and_launches_it_while_tracing(sonde, attach):
    device = attach()
    process = sonde.start("record", "--preset", "startup", "--app", DEBUGGABLE_APP, "-t", "0")
    wait_until(device.path("seen/launched_while_recording").exists, "the launch")
    process.terminate()
    process.communicate(timeout=120)
    assert process.returncode == 0
    assert device.seen("launched_while_recording") == b"com.example.app\n"
    order = [
        word
        for step in device.steps
        for word in ("force-stop", " -c - -o /data", "am start")
        if word in step
    ]
    assert order == ["force-stop", " -c - -o /data", "am start"]
    assert any("'com.example.app/.Main$Launcher'" in step for step in device.steps)


def test_unknown_field_goes_to_the_device_as_text(sonde, attach):
    device = attach(api=31)
    done = sonde.run("record", "-c", "-", stdin=UNKNOWN_FIELD % "future_config")
    assert "standard input:2:46: Sonde does not know the field future_config" in done.stderr
    assert b"--txt" in device.seen("perfetto.args")
    assert b"future_config {\n      depth: 3\n" in device.seen("perfetto.config")
    refusal = sonde.error("record", "-c", "-", stdin=UNKNOWN_FIELD % "no_such_field")
    assert 'No field named "no_such_field"' in refusal


def test_unknown_field_cannot_reach_android_9(sonde, attach):
    attach(api=28)
    assert "only binary" in sonde.error("record", "-c", "-", stdin=UNKNOWN_FIELD % "future")


def test_bad_config_is_refused_before_the_device_is_touched(sonde, attach):
    device = attach()
    assert ":1:20:" in sonde.error("record", "-c", "-", stdin="buffers { size_kb: big }")
    assert "cannot write" in sonde.error("record", "-o", "no/such/folder/t")
    assert device.steps == []


@pytest.mark.parametrize("name", ["a b; echo >x", "it's $(echo >x) `echo >x`", 'q"\n\\'])
def test_names_reach_the_shell_as_one_word(sonde, attach, name):
    device = attach()
    device.install(name, "debuggable", pid=77)
    sonde.run("heap", "--app", name, *BRIEFLY, "--no-summary")
    sonde.run("cpu", "--app", name, *BRIEFLY, "--no-summary", "--launch", "--activity", name)
    assert name.encode() in device.seen("simpleperf.args").split(b"\0")
    assert not device.path("x").exists()


def test_boot_trace_is_recorded_and_undone(sonde, attach):
    device = attach(api=35)
    sonde.run("record", "--boot", *BRIEFLY, "-o", "t")
    assert "reboot" in device.steps
    assert b"duration_ms: 100\n" in device.seen("perfetto.config")
    assert sonde.query("t", "select count(*) from sched") == [(20,)]


def test_boot_trace_spares_an_existing_config(sonde, attach):
    device = attach(api=35)
    config = device.path("/data/misc/perfetto-configs/boottrace.pbtxt")
    config.write_text("mine")
    assert "already has a boot config" in sonde.error("record", "--boot")
    assert config.read_text() == "mine"
    config.unlink()


def test_boot_trace_needs_android_13(sonde, attach):
    device = attach(api=31)
    assert "need Android 13" in sonde.error("record", "--boot")
    assert "reboot" not in device.steps


def test_native_heap_with_interval_and_continuous_dumps(sonde, attach):
    device = attach(api=29)
    sonde.run("heap", "--app", PROFILEABLE_APP, "-i", "1kb", "--every", "5s", *BRIEFLY, "-o", "h")
    config = decode(device.seen("perfetto.config"))
    heap = decode(decode(decode(config[2][0])[1][0])[105][0])
    assert (heap[1], heap[2]) == ([1024], [PROFILEABLE_APP.encode()])
    assert decode(heap[6][0])[6] == [5000]
    assert b"load_texture" in (sonde.folder / "h").read_bytes()


def test_java_heap(sonde, attach):
    device = attach(api=31)
    done = sonde.run("heap", "--java", "--app", DEBUGGABLE_APP, *BRIEFLY, "-o", "h")
    assert "android.java_hprof" in sent_sources(device)
    assert "the trace has no" not in done.stderr


@pytest.mark.parametrize(
    "api, options, message",
    [
        (26, [], "native heap profiles need Android 10"),
        (28, [], "native heap profiles need Android 10"),
        (29, ["--java", *BRIEFLY], "Java heap graphs need Android 11"),
    ],
)
def test_heaps_on_older_devices(sonde, attach, api, options, message):
    attach(api=api)
    assert message in sonde.error("heap", "--app", DEBUGGABLE_APP, *options)


def test_each_empty_heap_has_its_own_reason(sonde, attach):
    device = attach()
    assert "is not running" in sonde.error("heap", "--app", STOPPED_APP)
    assert "Did you mean com.example.app?" in sonde.error("heap", "--app", "com.example.ap")
    assert "neither debuggable nor profileable" in sonde.error("heap", "--app", RELEASE_APP)
    device.add_fault("idle_heap")
    assert "was idle" in sonde.run("heap", "--app", DEBUGGABLE_APP, *BRIEFLY).stderr
    device.add_fault("heap_overrun")
    assert "larger --interval" in sonde.run("heap", "--app", DEBUGGABLE_APP, *BRIEFLY).stderr


def test_closed_app_is_explained_afterwards_where_the_device_cannot_tell(sonde, attach):
    attach(api=29)
    done = sonde.run("record", "--preset", "memory", "--app", RELEASE_APP, *BRIEFLY)
    assert "no heap profile: com.example.release is neither debuggable" in done.stderr
