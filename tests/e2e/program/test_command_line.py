"""What every command shares: help, mistakes, exit codes and the ways to name a recording."""

import gzip
import io
import os
import pathlib
import re
import subprocess
import zipfile

import pytest
from conftest import ROOT
from support.command_help import command_names
from support.scarcity import memory_cap

STACKS = b"main;parse 30\nmain;draw 10\n"


def test_every_command_has_help_with_examples(sonde):
    names = command_names(sonde)
    assert len(names) == len(list((ROOT / "src/cli/commands").glob("*.c")))
    for name in names:
        text = sonde.run(*name.split(), "--help").stdout
        assert f"Usage: sonde {name}" in text
        assert f"sonde {name}" in text.split("Examples")[-1]
        options = re.findall(r"^  (?:-(\w), |    )--([\w-]+)", text, re.MULTILINE)
        for spellings in zip(*options):
            given = [spelling for spelling in spellings if spelling]
            assert len(given) == len(set(given)), f"{name} has an option twice"
    assert sonde.run("help", "summary").stdout == sonde.run("summary", "-h").stdout


def test_version(sonde):
    assert re.fullmatch(r"sonde \d+\.\d+\.\d+\n", sonde.run("--version").stdout)


@pytest.mark.parametrize(
    "args, message",
    [
        (["sumary"], "Did you mean summary?"),
        (["xyzzy"], "lists the commands"),
        (["summary", "x", "--fromat", "json"], "Did you mean --format?"),
        (["summary", "x", "--format", "xml"], '"xml" is not one of table|csv|json'),
        (["summary", "x", "--top", "many"], '"many" is not a whole number'),
        (["summary", "x", "--top", "-1"], "--top: it must be at least 0"),
        (["ui", "--port", "65536"], "--port: it must be at most 65535"),
        (["trend", "serve", "--size-limit", "1g"], "at most 256 MiB"),
        (["diff", "x", "y", "--threshold", "5%%"], "is not a percentage"),
        (["export", "x", "--app", "a", "-o", "x.sqlite"], "--app applies to profiles"),
        (["summary", "x", "--app", "--top", "3"], "--app needs a value"),
        (["summary", "x", "--no-cache=1"], "takes no value"),
        (["summary"], "Usage: sonde summary RECORDING"),
        (["summary", "x", "y"], 'does not expect "y"'),
    ],
)
def test_wrong_usage_exits_with_2(sonde, args, message):
    assert message in sonde.error(*args, status=2)


def test_a_family_of_commands_is_not_a_command(sonde):
    assert sonde.run("trend", status=2).stdout == sonde.run("trend", "--help").stdout


@pytest.mark.parametrize("command", ["summary", "report", "diff many"])
def test_top_0_is_all(sonde, command):
    sonde.write("many", "".join(f"work_{chr(0x4E00 + i)} {100 + i}\n" for i in range(50)))
    counts = [
        len(set(re.findall("work_.", sonde.run(*command.split(), "many", "--top", top).stdout)))
        for top in (2, 0)
    ]
    assert counts == [2, 50]


def zipped(**files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, contents in files.items():
            writer.writestr(name, contents)
    return archive.getvalue()


@pytest.mark.parametrize(
    "name, contents",
    [
        ("trace 中文.json", STACKS),
        ("-dash", gzip.compress(STACKS)),
        ("a.zip", zipped(notes=b"\0\1\2", stacks=STACKS)),
        ("b.gz", gzip.compress(zipped(inner=gzip.compress(STACKS)))),
    ],
)
def test_the_format_comes_from_the_content(sonde, name, contents):
    expected = sonde.run("flame", "--folded", "-", stdin=STACKS).stdout
    sonde.write(name, contents)
    assert sonde.run("flame", "--folded", "--", name).stdout == expected != ""


@pytest.mark.parametrize(
    "contents, message",
    [
        (b"", "it is empty"),
        (b"\x7fELF\2\1\1" + bytes(100), "not a recording"),
        (b"\xfd7zXZ\0" + bytes(100), "xz -dc"),
        (b"\xf7\xf7\xf7\0" * 100, "not in a format that Sonde knows"),
        (zipped(a=b"\xf7\0", b=b"\xf7\0"), "holds no recording"),
        (zipped(a=STACKS)[:-10], "damaged or cut short"),
    ],
)
def test_what_is_no_recording_is_named(sonde, contents, message):
    assert message in sonde.error("summary", sonde.write("file", contents))


def test_a_name_cannot_drive_the_terminal(sonde):
    assert "\\x1b[2J" in sonde.error("summary", "\x1b[2J")


def test_csv_keeps_control_characters_except_on_a_terminal(sonde):
    command = ["report", sonde.write("stacks", "\x1b[2J 1\n"), "--format", "csv"]
    assert ",\x1b[2J," in sonde.run(*command).stdout
    terminal, far_end = os.openpty()
    sonde.start(*command, stdout=far_end).communicate()
    shown = b""
    while b"[2J" not in shown:
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(far_end)
    assert b",\\x1b[2J" in shown


def test_a_full_disk_is_an_error(sonde):
    if not pathlib.Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    with open("/dev/full", "w") as full:
        run = sonde.start("summary", sonde.write("stacks", STACKS), stdout=full)
        assert "No space left" in run.communicate()[1] and run.returncode == 1


def test_running_out_of_memory_is_an_error(sonde):
    cap = memory_cap(sonde, 48 << 20)
    stacks = "".join(f"a{i};b{i};c{i};d{i} 1\n" for i in range(400_000))
    assert "out of memory" in sonde.error("summary", sonde.write("many", stacks), **cap)


def test_the_layer_check_catches_an_upward_include(sonde):
    sonde.write("src/base/a.c", '#include "model/model.h"\n#include <linux/types.h>\n')
    sonde.write("src/model/b.c", '#include "base/arena.h"\n')
    check = [ROOT / "scripts/check-layers", sonde.folder / "src"]
    done = subprocess.run(check, capture_output=True, text=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 2)
    assert "model is above base" in done.stdout
