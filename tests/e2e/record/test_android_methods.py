"""`sonde cpu --methods` through the real adb, on stand-in devices."""

import pytest
from support.android_device import DEBUGGABLE_APP, RELEASE_APP, STOPPED_APP

pytest_plugins = ["support.android_fixtures"]

METHODS = ("cpu", "--methods", "-t", "50ms", "--app")


@pytest.mark.parametrize(
    "args, expected",
    [
        ([], b"profile start --streaming "),
        (["-F", "500"], b" --sampling 2000 "),
        (["--launch"], b"start --start-profiler /"),
    ],
)
def test_the_whole_trace_is_fetched(sonde, attach, args, expected):
    device = attach()
    done = sonde.run(*METHODS, DEBUGGABLE_APP, *args)
    assert expected in device.seen("profile") and "warning" not in done.stderr
    assert sonde.query("last", "select name from slice") == [("shop.Cart.total: ()V",)]
    assert device.leftovers() == []


def test_each_failure_names_its_cause(sonde, attach):
    assert "only on an Android device" in sonde.error("cpu", "--methods", "--", "true", status=2)
    assert "samples no event" in sonde.error(*METHODS, DEBUGGABLE_APP, "--off-cpu", status=2)
    attach()
    assert "is not running" in sonde.error(*METHODS, STOPPED_APP)
    assert "profileable" in sonde.error(*METHODS, RELEASE_APP)
