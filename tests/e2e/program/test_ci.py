""".ci/run, over scripts that only say that they ran."""

import pathlib
import shutil
import subprocess

import pytest
from conftest import ROOT
from support.host import linux_only
from support.waiting import PATIENCE_SECONDS, wait_until

pytestmark = linux_only
STUB = """#!/bin/sh
step="${0##*/} $*"
echo "ran $step."
case $step in
"$STUCK") echo $$ >stuck.new && mv stuck.new stuck && exec sleep 600 ;;
"$FAILING")
    while [ -n "$STUCK" ] && [ ! -e stuck ]; do sleep 0.02; done
    exit 7 ;;
esac
"""


def run_ci(folder, failing="", stuck=""):
    checkout = folder / "checkout"
    shutil.copytree(ROOT / ".ci", checkout / ".ci")
    (checkout / "scripts").mkdir()
    for script in (ROOT / "scripts").iterdir():
        (checkout / "scripts" / script.name).write_text(STUB)
        (checkout / "scripts" / script.name).chmod(0o755)
    command = ["env", f"FAILING={failing}", f"STUCK={stuck}", checkout / ".ci/run"]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def test_it_passes_if_all_do_and_shows_what_ran_in_the_background(tmp_path):
    done = run_ci(tmp_path)
    assert done.returncode == 0, done.stderr
    places = [
        done.stdout.index(f"ran {step}.") for step in ("lint --quick", "test ", "lint --tidy")
    ]
    assert places == sorted(places)


@pytest.mark.parametrize(
    "step",
    ["lint --quick", "check-windows --build", "check-portable ", "check-arm64 ", "lint --tidy"],
)
def test_any_failure_is_fatal_and_shown(tmp_path, step):
    done = run_ci(tmp_path, failing=step)
    assert done.returncode == 7
    assert done.stdout.endswith(f"ran {step}.\n")


def test_a_failure_ends_the_background_work(tmp_path):
    assert run_ci(tmp_path, failing="test ", stuck="check-arm64 --build").returncode == 7
    command = pathlib.Path("/proc", (tmp_path / "checkout/stuck").read_text().strip(), "cmdline")

    def has_ended():
        try:
            return not command.read_bytes()
        except OSError:
            return True

    wait_until(has_ended, "the background step to end")
