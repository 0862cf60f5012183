"""What `sonde heap` keeps of programs, files and recorders that do not last."""

import subprocess

import pytest
from support import host
from support.waiting import wait_until

pytestmark = host.linux_only

TRACE = "heap.pftrace"
RECORD = ("heap", "--no-summary", "-o", TRACE)
MIB = 1 << 20


@pytest.fixture(scope="module")
def brief(tmp_path_factory):
    return host.build(tmp_path_factory.mktemp("heap"), "brief_heap.c")


def allocated(sonde, trace=TRACE):
    rows = sonde.json("report", trace, "--measure", "total-size", "--sort", "symbol")
    return {row["symbol"]: row["weight"] for row in rows}


def test_a_program_that_is_deleted_as_it_ends_keeps_its_names(sonde, brief):
    sonde.run(*RECORD, "--", "sh", "-c", 'cp "$0" copy; ./copy hold </dev/null; rm copy', brief)
    assert allocated(sonde)["allocate"] == MIB


def test_a_library_that_is_rebuilt_and_loaded_again_has_new_names(sonde, brief):
    for name in ("first", "other"):
        flags = ("-shared", "-fPIC", f"-DPLUGIN={name}", "-Wl,--build-id=none")
        host.build(sonde.folder, "brief_heap.c", *flags).rename(sonde.folder / name)
    sonde.run(*RECORD, "--", brief, "load", "first", "other")
    sizes = allocated(sonde)
    assert (sizes["first"], sizes["other"]) == (MIB, MIB)


@pytest.mark.parametrize("end", ["exit", "_exit", "quick_exit", "execv", "execle", "execlp"])
def test_a_peak_just_before_the_end_is_recorded(sonde, brief, end):
    said = sonde.run(*RECORD, "--", brief, "peak", end).stderr
    assert "status 7" in said
    mark = """select max(value) from counter join track on track.id = track_id
              where name = 'mem.rss.watermark'"""
    assert 63 * MIB < sonde.query(TRACE, mark)[0][0] < 80 * MIB


@pytest.mark.parametrize("killed", [True, False], ids=["killed", "finished"])
def test_a_provisional_dump_stays_only_if_the_recorder_is_killed(sonde, brief, killed):
    def unfinished():
        return [path for path in sonde.folder.glob("*heap*") if b"libc.malloc" in path.read_bytes()]

    with host.running(sonde.start(*RECORD, "--", brief, "hold", stdin=subprocess.PIPE)) as recorder:
        wait_until(unfinished)
        if killed:
            recorder.kill()
        recorder.stdin.close()
        recorder.wait(60)
    (trace,) = unfinished()
    assert allocated(sonde, trace)["allocate"] == MIB
    assert sonde.query(trace, "select count(*) from sonde_heap_dump") == [(1,)]
    assert sonde.query(trace, "select count(*) from sonde_warning") == [(0,)]


def test_a_stack_that_is_too_deep_is_marked_as_cut(sonde, brief):
    sonde.run(*RECORD, "--", brief, "deep")
    folded = sonde.run("flame", TRACE, "--folded").stdout
    assert f"[outer frames cut];{'descend;' * 255}allocate {MIB}" in folded
