"""A real adb server of one's own, which sees no USB device, emulator or network service."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

from ..waiting import PATIENCE_SECONDS, wait_until


class AdbServer:
    def __init__(self, folder: Path) -> None:
        program = shutil.which("adb")
        if program is None:
            raise FileNotFoundError("adb is not on PATH")
        self._program = program
        self._home = folder / "adb-home"
        self._home.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.env = {
            "ADB": program,
            "ANDROID_ADB_SERVER_PORT": str(self._port),
            "ANDROID_SERIAL": "",
            "ADB_MDNS": "0",
            "ADB_USB": "0",
            "ADB_LOCAL_TRANSPORT_MAX_PORT": "0",
        }

    def __enter__(self) -> "AdbServer":
        self._server = subprocess.Popen(
            [self._program, "nodaemon", "server"],
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_until(self._listening, "the adb server")
        return self

    def __exit__(self, *_: object) -> None:
        self._server.kill()
        self._server.wait()

    def run(self, *args: str) -> str:
        return subprocess.run(
            [self._program, *args],
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        ).stdout

    def state(self, serial: str) -> str | None:
        rows = (line.split("\t") for line in self.run("devices").splitlines())
        return next((row[1] for row in rows if row[0] == serial), None)

    def _environment(self) -> dict[str, str]:
        # adb writes its keys under HOME and its log under TMPDIR.
        private = {"HOME": str(self._home), "TMPDIR": str(self._home)}
        environment = {"PATH": os.environ["PATH"], **self.env, **private}
        del environment["ANDROID_SERIAL"]
        return environment

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
