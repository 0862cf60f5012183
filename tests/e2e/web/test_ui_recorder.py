"""A command that the page records behaves as it does on the command line."""

import pathlib

import pytest
from support import host
from support.ui_server import UiServer
from support.waiting import wait_until

pytestmark = host.linux_only


@pytest.fixture
def ui(sonde):
    with UiServer(sonde, "--no-browser") as server:
        yield server


def start(ui, command, **options):
    return ui.json("POST", "recorder", device="host", kind="heap", command=command, **options)


def ended(ui):
    return ui.recorder_when(lambda status: status["state"] != "running")


def test_no_shell_stands_between(sonde, ui):
    sonde.write("a file", "")
    start(ui, "cp 'a file' \"another file\"")
    recording = ended(ui)["result"]
    assert (sonde.folder / "another file").exists()
    names = sonde.query(recording, "select name from process where name is not null")
    assert [pathlib.Path(name).name for name, in names] == ["cp"]


def test_a_mistyped_command_fails_and_leaves_no_entry(ui):
    start(ui, "./absent --flag")
    assert ended(ui)["failure"].startswith("cannot run ./absent")
    assert ui.get("recordings") == []


@pytest.mark.parametrize(
    "command, said",
    [
        ("true > made", "sh -c 'true > made'"),
        ("echo $(touch made)", "only a shell"),
        ("echo 'open", "not closed"),
        ("$SONDE_NO_SUCH_VARIABLE", "names no program"),
    ],
)
def test_what_needs_a_shell_is_refused(sonde, ui, command, said):
    assert said in start(ui, command, status=400)["error"]
    assert not (sonde.folder / "made").exists()


def test_stop_ends_the_program_and_its_children(sonde, ui):
    start(ui, "sh -c 'sleep 600 & echo $$ $! >pids.new; mv pids.new pids; wait'")
    wait_until((sonde.folder / "pids").exists)
    ui.recorder_when(lambda status: status["step"].startswith("Recording"))
    ui.json("POST", "recorder/stop")
    status = ended(ui)
    assert status["state"] == "done" and not any("command" in line for line in status["warnings"])
    pids = (sonde.folder / "pids").read_text().split()
    assert [pathlib.Path("/proc", pid).exists() for pid in pids] == [False, False]


def test_processes_are_listed_without_ps(sonde):
    sonde.env["PATH"] = "/none"
    with UiServer(sonde, "--no-browser") as ui:
        assert f"{ui.process.pid} sonde" in ui.get("devices/host/apps")
