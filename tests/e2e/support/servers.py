"""Finds the programs of the database servers, unpacked by scripts/unpack-servers or installed."""

import os
import pathlib
import shutil

UNPACKED = pathlib.Path(__file__).resolve().parents[3] / "build" / "servers"
# Debian and Homebrew keep the servers' programs out of PATH.
PROGRAM_FOLDERS = ("usr/lib/postgresql/*/bin", "usr/sbin", "opt/homebrew/opt/postgresql@*/bin")


def find_program(tree, name):
    """The path of a program in an unpacked tree or else on this machine, or None."""
    for root in (tree, pathlib.Path("/")):
        for folder in PROGRAM_FOLDERS:
            if found := sorted(root.glob(f"{folder}/{name}")):
                return str(found[-1])
    return shutil.which(name)


def environment(tree):
    """In which a program finds the libraries that were unpacked with it."""
    folders = [*tree.glob("usr/lib/*-linux-*"), *tree.glob("lib/*-linux-*"), *tree.glob("usr/lib")]
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, folders))} if folders else None
