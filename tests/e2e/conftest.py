"""Fixtures for tests that run the built program: build/sonde, or the one that SONDE names."""

import json
import os
import pathlib
import signal
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = pathlib.Path(os.environ.get("SONDE", ROOT / "build" / "sonde")).resolve()
# Distinct from Sonde's own exit codes, so that a sanitizer's report never passes for a refusal.
# GCC 12's leak checker crashes on the thread-local storage of a library loaded late, as libdw is.
SANITIZER_OPTIONS = "exitcode=99:intercept_tls_get_addr=0"


class Sonde:
    """Runs the program in a folder, and with a home, of the test's own."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder
        self.home = folder / "sonde-home"
        self.env = dict(os.environ, SONDE_HOME=str(self.home))
        self.env.update(
            {f"{tool}_OPTIONS": SANITIZER_OPTIONS for tool in ("ASAN", "UBSAN", "TSAN")}
        )

    def run(self, *args, status=0, stdin=b"", env=None, timeout=120, through=(), **options):
        """The finished process, with text output. `status` is one exit code or several, and
        `through` a command that starts the program."""
        done = subprocess.run(
            [*through, self.program, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.folder,
            env={**self.env, **(env or {})},
            timeout=timeout,
            **options,
        )
        done.stdout = done.stdout.decode(errors="surrogateescape")
        done.stderr = done.stderr.decode(errors="surrogateescape")
        expected = (status,) if isinstance(status, int) else status
        assert done.returncode in expected, f"exit {done.returncode}: {done.stderr}"
        return done

    def start(self, *args, env=None, **options):
        """The running process, with pipes for its text output."""
        defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen(
            [self.program, *map(str, args)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            **{**defaults, "text": True, **options},
        )

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--format", "json", **options).stdout)

    def query(self, recording, sql, *args):
        """The result's rows, as tuples."""
        return [tuple(row.values()) for row in self.json("query", recording, sql, *args)]

    def error(self, *args, status=1, **options):
        """What a failing command says."""
        return self.run(*args, status=status, **options).stderr

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path


@pytest.fixture
def sonde(tmp_path):
    return Sonde(tmp_path)


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time of day, and xdist stops if its workers name a test differently."""
    return argname if isinstance(val, bytes) else None


def pytest_configure():
    """A background job ignores these signals, and so would the programs that the tests signal.

    Unlike ignoring, a handler is not inherited.
    """
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
