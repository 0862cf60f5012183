"""scripts/demo, in a copy of the little that it needs besides the built program."""

import shutil
import subprocess

import pytest

from conftest import ROOT


@pytest.mark.parametrize("may_record", [True, False])
def test_the_demo_ends_in_hot_functions_and_a_flame_graph(sonde, may_record):
    shutil.copytree(ROOT / "examples", sonde.folder / "examples")
    sonde.write("scripts/setup", "#!/bin/sh\n").chmod(0o755)
    refusal = "" if may_record else '[ "$1" = cpu ] && echo "no permission" >&2 && exit 1'
    sonde.write("build/sonde", f'#!/bin/sh\n{refusal}\nexec "$PROGRAM" "$@"\n').chmod(0o755)
    demo = shutil.copy(ROOT / "scripts" / "demo", sonde.folder / "scripts")

    env = {**sonde.env, "PROGRAM": str(sonde.program)}
    done = subprocess.run([demo], env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "intersect_spheres" in done.stdout
    assert (sonde.folder / "build" / "demo" / "flame.html").stat().st_size > 1000
    if not may_record:
        assert "no permission" in done.stderr and "examples/render.perf.data" in done.stderr
