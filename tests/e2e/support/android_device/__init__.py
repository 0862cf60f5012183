"""A stand-in Android device on loopback, reached through the real adb client and server.

    with AdbServer(folder) as adb, Device(adb, folder / "phone", api=31) as phone:
        subprocess.run([sonde, "record", "-t", "1s"], env={**os.environ, **adb.env})
        assert phone.leftovers() == []

It also runs as a program: `python3 tests/e2e/support/android_device --help`.
"""

from .adb_server import AdbServer
from .device import DEBUGGABLE_APP, PROFILEABLE_APP, RELEASE_APP, STOPPED_APP, Device

__all__ = ["AdbServer", "Device", "DEBUGGABLE_APP", "PROFILEABLE_APP", "RELEASE_APP", "STOPPED_APP"]
