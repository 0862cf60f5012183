"""Completion in PowerShell, where that is installed."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import ROOT

COMPLETE = """
. $env:SCRIPT
$answers = @{}
foreach ($typed in $env:TYPED | ConvertFrom-Json) {
    $found = try { (TabExpansion2 $typed $typed.Length).CompletionMatches } catch { }
    $answers[$typed] = @($found | ForEach-Object CompletionText)
}
$answers | ConvertTo-Json
"""
COMPLETED = {
    "sonde fla": ["flame"],
    "sonde trend ch": ["check"],
    "sonde flame --tit": ["--title"],
    "sonde report --format j": ["json"],
    "sonde report --format=j": ["--format=json"],
    "sonde summary two": ["'./two words.folded'"],
    "sonde summary befo": ["before-fix"],
    "sonde report 'two words.folded' -g ": ["caller", "callee"],
    "sonde report $(New-Item ran) --chil": ["--children"],
    "sonde rm two": [],
}


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs pwsh")
def test_tab_completes(sonde):
    sonde.run("import", sonde.write("two words.folded", "main;draw 1\n"), "--name", "before-fix")
    (sonde.folder / "bin").mkdir()
    (sonde.folder / "bin/sonde").symlink_to(sonde.program)
    env = dict(
        sonde.env,
        PATH=f"{sonde.folder}/bin:{os.environ['PATH']}",
        HOME=str(sonde.home),
        SCRIPT=str(ROOT / "completions/sonde.ps1"),
        TYPED=json.dumps(list(COMPLETED)),
        POWERSHELL_TELEMETRY_OPTOUT="1",
        POWERSHELL_UPDATECHECK="Off",
    )
    command = ["pwsh", "-NoProfile", "-NonInteractive", "-Command", COMPLETE]
    assert json.loads(subprocess.check_output(command, cwd=sonde.folder, env=env)) == COMPLETED
    assert not (sonde.folder / "ran").exists()
