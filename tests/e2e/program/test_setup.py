"""Setting up for the tests installs no service."""

import shutil
import subprocess

import pytest
from conftest import ROOT

SERVERS = ("postgresql", "clickhouse")


@pytest.mark.skipif(not shutil.which("apt-cache"), reason="asks apt")
def test_no_listed_package_is_or_needs_a_database_server():
    lines = [
        line.split()
        for path in (ROOT / "scripts" / "packages").glob("*.txt")
        for line in path.read_text().splitlines()
    ]
    packages = [words[0] for words in lines if words and words[0][0] not in "#-"]
    weak = ("recommends", "suggests", "conflicts", "breaks", "replaces", "enhances")
    command = ["apt-cache", "depends", "--recurse", *(f"--no-{kind}" for kind in weak), *packages]
    needed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert "cmake" in needed
    assert [name for name in {*needed, *packages} if name.startswith(SERVERS)] == []
