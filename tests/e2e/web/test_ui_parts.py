"""Entries of `sonde ui` that hold several recordings: archives, and sets of runs."""

import zipfile

import pytest
from support.host import linux_only
from support.ui_server import UiServer


@pytest.fixture
def archive(sonde):
    with zipfile.ZipFile(sonde.folder / "both.zip", "w") as file:
        file.writestr("runs/small.folded", "main;small 1\nmain;other 2\n")
        file.writestr("runs/large.folded", "main;large 3\nmain;other 4\nmain;more 5\n")
    return "both.zip"


def functions(ui, recording):
    return set(ui.get(f"recordings/{recording}/profile")["functions"]["name"])


@pytest.mark.parametrize("part, number", [("", 2), ("#1", 1), ("#runs/small.folded", 1)])
@pytest.mark.parametrize("is_stored", [False, True])
def test_an_archive_opens_at_the_part_that_is_named(sonde, archive, part, number, is_stored):
    owner = sonde.run("import", archive).stdout.strip() if is_stored else "file1"
    with UiServer(sonde, "--no-browser", (owner if is_stored else archive) + part) as ui:
        assert ui.address.endswith(f"#recording={owner}%23{number}")
        parts = ui.get(f"recordings/{owner}/parts")
        assert [each["id"] for each in parts] == [f"{owner}#1", f"{owner}#2"]
        assert [each["is_default"] for each in parts] == [False, True]
        assert "small" in functions(ui, f"{owner}%231") - functions(ui, f"{owner}%232")
        assert "no file named 3" in ui.json("GET", f"recordings/{owner}%233", status=404)["error"]
        ui.json("GET", f"recordings/{owner}%23{'x' * 160}", status=400)


def test_another_file_has_no_parts_and_no_runs(sonde):
    sonde.write("one.folded", "main;work 1\n")
    with UiServer(sonde, "--no-browser", "one.folded") as ui:
        assert ui.get("recordings/file1/parts") == []
        ui.json("GET", "recordings/file1/runs", status=404)
    assert "no recording named 1" in sonde.run("ui", "one.folded#1", status=1).stderr


@linux_only
@pytest.mark.parametrize("commands", [["true"], ["true", "sleep 0.05"]])
def test_a_set_that_was_only_timed_reads_as_in_diff(sonde, commands):
    sonde.run("bench", "--no-profile", "--runs", 3, *commands)
    with UiServer(sonde, "--no-browser", "last") as ui:
        assert "#page=bench&set=" in ui.address
        runs = ui.get("recordings/last/runs")
        assert runs["sections"][0]["title"] == sonde.run("diff", "last").stdout.splitlines()[0]
        assert [(side["label"], side["runs"], side["has_recording"]) for side in runs["sides"]] == [
            (command, 3, False) for command in commands
        ]
        side = runs["sides"][0]["id"]
        reply = ui.json("GET", f"recordings/{side.replace('#', '%23')}", status=404)
        assert "only timed" in reply["error"]
        ui.json("GET", "comparison", status=400, before=side, after=side, per="second")
