"""What the tests of recording on this machine share."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import pytest

PROGRAMS = pathlib.Path(__file__).resolve().parents[2] / "programs"
NOBODY = 65534
# For a recorded shell: the pid of the sonde that records it, which is its parent's parent.
RECORDER = '$(cut -d " " -f 4 /proc/$PPID/stat)'

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="recording here needs Linux")


def build(folder, source, *flags):
    """Compiles a file of tests/programs."""
    program = folder / pathlib.Path(source).stem
    compiler = "c++" if source.endswith(".cc") else "cc"
    command = [compiler, "-O1", "-pthread", *flags, PROGRAMS / source, "-o", program]
    subprocess.run(command, check=True)
    return program


def skip_if_forbidden(sonde, *args):
    """Skips the test if the kernel refuses this command. Any other failure is the test's."""
    done = sonde.run(*args, status=(0, 1))
    if any(sign in done.stderr for sign in ("no permission", "has no perf_", "has no tracefs")):
        pytest.skip(done.stderr.splitlines()[0])
    assert done.returncode == 0, done.stderr


def needs(program):
    path = shutil.which(program)
    if not path:
        pytest.skip(f"{program} is not installed")
    return path


def size_of(path):
    return path.stat().st_size if path.exists() else 0


@contextlib.contextmanager
def running(process):
    """Makes sure that the process does not outlive the test."""
    with process:
        try:
            yield process
        finally:
            process.kill()


def paranoia():
    return int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())


@contextlib.contextmanager
def unprivileged(sonde):
    """Gives the options with which `sonde.run` runs a copy of the program without root."""
    if os.geteuid() != 0:
        yield {}
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        sonde.folder = pathlib.Path(name)
        sonde.program = shutil.copy(sonde.program, name)
        sonde.env["SONDE_HOME"] = name
        os.chown(name, NOBODY, NOBODY)
        yield dict(user=NOBODY, group=NOBODY, extra_groups=[])
