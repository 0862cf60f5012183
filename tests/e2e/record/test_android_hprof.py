"""`sonde heap --java` through the real adb, on stand-in devices."""

import pytest
from support.android_device import DEBUGGABLE_APP, PROFILEABLE_APP, RELEASE_APP, STOPPED_APP
from support.heap_builder import leaking_app

pytest_plugins = ["support.android_fixtures"]

JAVA = ("heap", "--java", "--app")


@pytest.mark.parametrize("api", [26, 28, 35])
def test_a_debuggable_app_gives_a_whole_hprof(sonde, attach, api):
    device = attach(api=api)
    sonde.run(*JAVA, DEBUGGABLE_APP, "-o", "a.hprof")
    assert (sonde.folder / "a.hprof").read_bytes() == leaking_app()
    assert (b" -g " in device.seen("dumpheap")) == (api >= 28)


def test_the_guide_finds_the_leak(sonde, attach):
    attach()
    sonde.run(*JAVA, DEBUGGABLE_APP)
    explanation = sonde.json("explain", "last")
    assert explanation["findings"][0]["leak"]["suspect"] == "com.example.app.Cache.screen"


def test_a_userdebug_device_dumps_any_app(sonde, attach):
    device = attach(root=True)
    sonde.run(*JAVA, RELEASE_APP, "--launch", "--bitmaps", "-o", "a.hprof")
    assert b" -b png " in device.seen("dumpheap")


@pytest.mark.parametrize(
    "args, reason",
    [
        ([PROFILEABLE_APP], "not debuggable"),
        ([DEBUGGABLE_APP, "-o", "a.pftrace"], "name asks for a trace"),
        ([DEBUGGABLE_APP, "-t", "100ms"], "ask for a trace"),
    ],
)
def test_a_graph_says_what_it_cannot_show(sonde, attach, args, reason):
    device = attach()
    errors = sonde.run(*JAVA, *args).stderr
    assert reason in errors and "no values of fields" in errors
    assert b"android.java_hprof" in device.seen("perfetto.config")


def test_each_failure_names_its_cause(sonde, attach):
    device = attach(api=34)
    assert "is not running" in sonde.error(*JAVA, STOPPED_APP)
    assert "not debuggable" in sonde.error(*JAVA, PROFILEABLE_APP, "-o", "a.hprof")
    assert "needs Android 15" in sonde.error(*JAVA, DEBUGGABLE_APP, "--bitmaps")
    assert "needs --java" in sonde.error("heap", "--app", DEBUGGABLE_APP, "--bitmaps", status=2)
    device.add_fault("dump_refused")
    assert "Unknown process" in sonde.error(*JAVA, DEBUGGABLE_APP)
    device.remove_fault("dump_refused")
    device.add_fault("dies_in_dump")
    assert "ended while its heap" in sonde.error(*JAVA, DEBUGGABLE_APP, "-o", "a.hprof")
    assert not (sonde.folder / "a.hprof").exists()
