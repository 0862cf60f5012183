"""Source text and instructions, in `report --annotate` and in a flame graph's page."""

import json
import os
import re

import pytest
from support import libraries as lib
from support import unity

pytestmark = pytest.mark.skipif(lib.LACKS_TOOLCHAIN, reason="LLVM is not in PATH")


@pytest.fixture
def game(tmp_path):
    return unity.Game(tmp_path / "game")


def given(game):
    recording = game.record(game.folder / "perf.data")
    return [recording, "--symdir", game.symbols, "--symdir", game.maps]


def annotate(sonde, game, *more):
    return sonde.run("report", *given(game), "--annotate", "Player.Update", *more).stdout


def row(text, pattern):
    """The words of the one line that matches."""
    (line,) = [line for line in text.splitlines() if re.search(pattern, line)]
    return line.split()


@pytest.mark.parametrize("machine", ["arm64", "arm", "thumb", "x86-64"])
def test_a_planted_hot_line_and_its_instruction(sonde, tmp_path, machine):
    game = unity.Game(tmp_path / "game", machine)
    text = annotate(sonde, game, "--symdir", game.apk, "--source", game.folder / "project")
    assert row(text, "Enemy_Boss.health")[:2] == ["70.0%", "70.0%"]
    assert row(text, r"Think\(\);")[0] == "20.0%"
    assert row(text, r"score \+= 7")[0] == "9"
    division = row(text, "sdiv|idivl")
    assert division[:2] == ["70.0%", "70.0%"] and division[-1] == "Player.cs:10"
    assert hex(game.instruction({"sdiv", "idivl"})[0]) in division
    call = row(text, r"(bl|callq) 0x\w+ <<Think>d__1.MoveNext>")
    assert (call[0], call[-1]) == ("20.0%", "Player.cs:11")
    assert "</script><b>" in text and "\x1b" not in text and "<unknown>" not in text


def test_what_is_missing_is_said_and_the_weights_stay(sonde, game):
    text = annotate(sonde, game)
    assert "give --source its folder" in text and "give --symdir the library or APK too" in text
    assert row(text, "ms +10$")[0] == row(text, "Player.cs:10$")[0] == "70.0%"
    assert "several recordings" in annotate(sonde, game, given(game)[0], "--symdir", game.apk)
    assert "is not a folder" in sonde.error(
        "report", *given(game), "--annotate", "Player.Update", "--source", "absent"
    )
    assert "Player.Update" in sonde.error("report", *given(game), "--annotate", "Player.Updat")


def test_the_file_with_most_of_the_path_is_taken_and_a_tie_is_not(sonde, game):
    project = game.folder / "project"
    sonde.write(project / "Other" / "Player.cs", "wrong\n" * 20)
    assert unity.HOT_TEXT in annotate(sonde, game, "--source", project)
    sonde.write(project / "Copy" / "Assets" / "Scripts" / "Player.cs", "wrong\n" * 20)
    text = annotate(sonde, game, "--source", project)
    assert "it may be" in text and "wrong" not in text and unity.HOT_TEXT not in text


def test_a_changed_file_is_doubted(sonde, game):
    source = ["--source", game.folder / "project"]
    game.script.write_bytes(unity.PLAYER.replace("\n", "\r\n").encode("utf-16"))
    text = annotate(sonde, game, *source)
    assert unity.HOT_TEXT in text and "newer than the recording" not in text
    os.utime(game.script, (2**32 - 1, 2**32 - 1))
    assert "newer than the recording" in annotate(sonde, game, *source)
    game.script.write_text("class Player {}\n")
    assert "is shorter than the file that was built" in annotate(sonde, game, *source)


def test_recorded_paths_reach_only_source_files_below_the_chosen_folders(
    sonde, game, tmp_path_factory
):
    outside = tmp_path_factory.mktemp("outside")
    private = "private\n" * 20
    (outside / "Private.cs").write_text(private)
    sonde.write("notes.txt", private)
    sonde.write("Public.cs", "public\n" * 20)
    (sonde.folder / "Link.cs").symlink_to(outside / "Private.cs")
    (sonde.folder / "Notes.cs").symlink_to("notes.txt")
    os.mkfifo(sonde.folder / "Pipe.cs")
    listed = game.maps / "LineNumberMappings.json"
    original = listed.read_text()

    def text_from(path, *more):
        listed.write_text(original.replace(json.dumps(unity.SOURCE_PATH), json.dumps(str(path))))
        return annotate(sonde, game, *more)

    upwards = os.path.relpath(outside / "Private.cs", sonde.folder)
    for path in [outside / "Private.cs", upwards, "notes.txt", "Link.cs", "Notes.cs", "Pipe.cs"]:
        for more in ([], ["--source", "."]):
            assert not re.search(r"\d  private", text_from(path, *more)), path
    assert "10  public" in text_from("Public.cs")
    assert "10  private" in text_from(outside / "Private.cs", "--source", outside)


def test_a_page_holds_source_only_when_asked_and_says_so(sonde, game):
    flame = ["flame", *given(game), "-o", "-"]
    source = ["--source", game.folder / "project"]
    assert "Enemy_Boss.health" not in sonde.run(*flame, "--lines").stdout
    assert "--source needs --annotate" in sonde.error(*flame, *source, status=2)
    assert "needs an .html page" in sonde.error(*flame, "--folded", "--annotate", "*", status=2)
    assert "'absent'" in sonde.error(*flame, "--annotate", "absent")

    done = sonde.run(*flame, *source, "--annotate", "Player.Up*")
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', done.stdout, re.S)[1])
    assert "holds source code from 1 file." in done.stderr
    assert data["notes"] == ["This page holds source code from 1 file."]
    (annotation,) = data["annotations"]
    rows = [row for listing in annotation["sources"] for row in listing["rows"]]
    hottest = max(rows, key=lambda row: row["self"])
    assert (hottest["position"], hottest["text"].strip()) == ("10", unity.HOT_TEXT)
    assert sum(row["total"] for row in rows) == annotation["total"]
    assert "UnityEngine" not in done.stdout  # Too far from a line that has weight.


def test_a_bundle_keeps_csharp_lines_and_no_source_text(sonde, game):
    sonde.run("export", *given(game), "--lines", "-o", "run.sonde")
    report = ["report", "run.sonde", "--annotate", "Player.Update"]
    assert unity.HOT_TEXT not in sonde.run(*report).stdout
    assert unity.HOT_TEXT in sonde.run(*report, "--source", game.folder / "project").stdout
