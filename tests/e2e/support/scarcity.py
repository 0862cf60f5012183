"""Runs the program short of memory, or on a disk that is small or read-only."""

import os
import pathlib
import resource
import shutil
import subprocess

import pytest


def memory_cap(sonde, size=2 * 10**9, kind=resource.RLIMIT_AS):
    """The options with which `sonde.run` has no more address space, or data, than this."""
    if b"san_init" in sonde.program.read_bytes():
        pytest.skip("a sanitizer cannot start under a memory limit")
    return dict(preexec_fn=lambda: resource.setrlimit(kind, (size, size)))


class Disk:
    """A tmpfs of 256 KiB at `disk` in the test's folder, in a mount namespace that only `run`
    enters. The test itself sees it as `path`."""

    def __init__(self, sonde):
        if not (shutil.which("unshare") and shutil.which("nsenter")):
            pytest.skip("needs Linux's mount namespaces")
        self.sonde, self.place = sonde, sonde.folder / "disk"
        self.place.mkdir()
        self._as_root = os.geteuid() == 0
        script = 'mount -t tmpfs -o size=256k none "$0" && echo mounted && exec cat'
        command = ["unshare", "-m" if self._as_root else "-rm", "sh", "-c", script, self.place]
        self._keeper = subprocess.Popen(
            command, cwd=sonde.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        if not self._keeper.stdout.readline():
            self.close()
            pytest.skip("this user may not make a mount namespace")
        self.path = pathlib.Path(f"/proc/{self._keeper.pid}/cwd/disk")

    def close(self):
        self._keeper.communicate()

    def _enter(self):
        user = [] if self._as_root else ["-U", "--preserve-credentials"]
        return ["nsenter", "-t", str(self._keeper.pid), "-m", "-w", *user]

    def run(self, *args, **options):
        return self.sonde.run(*args, through=self._enter(), **options)

    def files(self):
        return sorted(path.name for path in self.path.rglob("*") if path.is_file())

    def fill(self):
        with open(self.path / "filler", "wb", buffering=0) as filler, pytest.raises(OSError):
            while True:
                filler.write(bytes(4096))

    def make_room(self):
        (self.path / "filler").unlink()

    def make_read_only(self):
        subprocess.run([*self._enter(), "mount", "-o", "remount,bind,ro", self.place], check=True)
