"""Whoever may not read a recording may not read what Sonde makes from it."""

import os
import stat

import pytest
from support.protobuf import message
from support.view_recordings import game, scrolling

OUTPUTS = [
    "export in -o out.sonde",
    "export in -o out.sqlite",
    "export in -o out.pb.gz",
    "export in -o out.json",
    "export public in -o out.speedscope.json",
    "flame in -o out.html",
    "report in -o out.txt",
    "diff public in -o out.html",
]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def output_mode(sonde, command, input_mode, umask=0o022):
    sonde.write("public", game().bytes()).chmod(0o644)
    sonde.write("in", game().bytes()).chmod(input_mode)
    sonde.run(*command.split(), umask=umask)
    return mode(sonde.folder / command.split()[-1])


def readable_by_others(path):
    """The files that another user could reach from here, and read."""
    if not path.is_dir():
        return [path] if mode(path) & 0o044 else []
    return [f for p in path.iterdir() for f in readable_by_others(p)] if mode(path) & 0o011 else []


@pytest.mark.parametrize("command", OUTPUTS)
def test_an_output_is_private_also_in_place_of_a_public_one(sonde, command):
    assert output_mode(sonde, command, 0o644) == 0o644
    assert output_mode(sonde, command, 0o600) == 0o600


def test_a_group_keeps_its_access_and_the_umask_still_counts(sonde):
    assert output_mode(sonde, "report in -o shared", 0o640) == 0o640
    assert output_mode(sonde, "report in -o masked", 0o644, umask=0o077) == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file to any group")
def test_access_does_not_pass_to_another_group(sonde):
    os.chown(sonde.write("in", ""), -1, os.getegid() + 1)
    assert output_mode(sonde, "report in -o out", 0o640) == 0o600


def test_standard_input_counts_if_it_is_a_file(sonde):
    sonde.write("in", game().bytes()).chmod(0o600)
    sonde.run("report", "-", "-o", "file", through=["sh", "-c", '"$@" <in', "sh"], umask=0o022)
    sonde.run("report", "-", "-o", "pipe", stdin=game().bytes(), umask=0o022)
    assert (mode(sonde.folder / "file"), mode(sonde.folder / "pipe")) == (0o600, 0o644)


def test_the_library_and_the_cache_are_private_and_so_is_what_leaves_them(sonde):
    sonde.write("in", scrolling().bytes() + message({1: {900: bytes(5 << 20)}})).chmod(0o600)
    sonde.run("import", "in", umask=0o022)
    sonde.run("export", "last", "-o", "out.sonde", umask=0o022)
    assert list(sonde.home.rglob("*.tables")) and readable_by_others(sonde.home) == []
    assert mode(sonde.folder / "out.sonde") == 0o600


@pytest.mark.parametrize("command", ["serve -o", "check --markdown"])
@pytest.mark.parametrize("expected", [0o600, 0o644])
def test_what_is_made_from_a_trend_database_is_as_private(sonde, command, expected):
    sonde.run("trend", "add", "--db", "db", "--series", "s", "--value", "load=1ms")
    (sonde.folder / "db").chmod(expected)
    sonde.run("trend", *command.split(), "out", "--db", "db", umask=0o022)
    assert mode(sonde.folder / "out") == expected


def test_a_new_trend_database_is_private_until_its_owner_shares_it(sonde):
    add = "trend add --series s --commit {} in --db out"
    assert output_mode(sonde, add.format("a"), 0o600) == 0o600
    (sonde.folder / "out").chmod(0o644)
    assert output_mode(sonde, add.format("b"), 0o600) == 0o644
