"""Fixtures that attach stand-in devices. A test file takes them with `pytest_plugins`."""

import contextlib
import itertools

import pytest

from .android_device import AdbServer, Device


@pytest.fixture
def adb(sonde, tmp_path):
    """A private adb server, which is the only one that `sonde` can reach. No SDK is in sight."""
    with AdbServer(tmp_path) as server:
        for name in [name for name in sonde.env if name.startswith(("ANDROID_", "ADB"))]:
            del sonde.env[name]
        sonde.env.update(server.env, HOME=str(tmp_path))
        started, start = [], sonde.start

        def start_and_note(*args, **options):
            started.append(start(*args, **options))
            return started[-1]

        sonde.start = start_and_note
        yield server
        # One that outlived a failed test would start another server.
        for process in started:
            process.kill()


@pytest.fixture
def attach(adb, tmp_path):
    """Attaches a device. The test fails if it is not left as it was found."""
    numbers = itertools.count()
    devices = []
    with contextlib.ExitStack() as stack:

        def attach_device(**traits):
            device = Device(adb, tmp_path / f"device{next(numbers)}", **traits)
            devices.append(stack.enter_context(device))
            return device

        yield attach_device
        assert [device.leftovers() for device in devices] == [[] for _ in devices]
