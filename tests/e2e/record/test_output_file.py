"""What becomes of an earlier file when a recording is given its name."""

import contextlib
import stat

import pytest
from support import host
from support.scarcity import Disk
from support.waiting import wait_until

pytestmark = host.linux_only

# Each writes at least its header at once.
RECORDERS = {
    "cpu": ("cpu", "-e", "cpu-clock"),
    "trace": ("record", "-b", "1mb"),
    "heap": ("heap", "--every", "50ms"),
}
UNTIL_TOLD = ("sh", "-c", "until [ -e done ]; do sleep 0.02; done")


@pytest.fixture(params=RECORDERS)
def record(sonde, request):
    """The start of a command that records to `out`, where it has already left one recording."""
    words = (*RECORDERS[request.param], "--no-summary", "-o", "out", "--")
    host.skip_if_forbidden(sonde, *words, "true")
    yield words
    (sonde.folder / "done").touch()


def names(sonde):
    return sorted(path.name for path in sonde.folder.glob("out*"))


def test_a_finished_recording_takes_the_earlier_ones_place(sonde, record):
    out = sonde.folder / "out"
    earlier = out.read_bytes()
    out.chmod(0o644)
    sonde.run(*record, "true")
    assert out.read_bytes() != earlier and names(sonde) == ["out"]
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    sonde.run("summary", "out")


@pytest.mark.parametrize("has_earlier_file", [False, True])
def test_a_recording_outlives_a_command_that_removes_its_folder(sonde, record, has_earlier_file):
    (sonde.folder / "build").mkdir()
    out = sonde.folder / "build" / "out"
    if has_earlier_file:
        (sonde.folder / "out").rename(out)
    sonde.run(*record[:-2], "build/out", "--", "sh", "-c", "rm -r build; exit 7")
    assert sonde.json("summary", out)["outcome"]["exit_code"] == 7
    assert list(out.parent.iterdir()) == [out] and stat.S_IMODE(out.stat().st_mode) == 0o600


def test_a_mistyped_command_leaves_the_earlier_file_and_nothing_else(sonde, record):
    earlier = (sonde.folder / "out").read_bytes()
    assert "cannot run ./absent" in sonde.error(*record, "./absent")
    assert (sonde.folder / "out").read_bytes() == earlier and names(sonde) == ["out"]


def test_a_mistyped_command_in_a_shell_leaves_the_earlier_file(sonde, record):
    earlier = (sonde.folder / "out").read_bytes()
    assert "out.unfinished" in sonde.run(*record, "sh", "-c", "./absent", status=1).stderr
    assert (sonde.folder / "out").read_bytes() == earlier


def test_a_full_disk_leaves_the_earlier_file(sonde, record):
    earlier = (sonde.folder / "out").read_bytes()
    with contextlib.closing(Disk(sonde)) as disk:
        (disk.path / "out").write_bytes(earlier)
        disk.fill()
        said = disk.run(*record[:-2], "disk/out", "--", "true", status=1).stderr
        assert "No space left" in said and "The earlier disk/out is unchanged" in said
        assert (disk.path / "out").read_bytes() == earlier and disk.files() == ["filler", "out"]


def test_a_killed_recording_lies_beside_the_earlier_file_and_is_never_replaced(sonde, record):
    earlier = (sonde.folder / "out").read_bytes()
    unfinished = sonde.folder / "out.unfinished"
    with host.running(sonde.start(*record, *UNTIL_TOLD)):
        wait_until(lambda: host.size_of(unfinished) > 600)
    assert (sonde.folder / "out").read_bytes() == earlier
    assert sonde.json("summary", unfinished)["outcome"]["failure"] == "the recording is cut short"
    assert "cut short" in sonde.error("trend", "add", "--db", "t.db", "--series", "s", unfinished)
    kept = unfinished.read_bytes()
    sonde.run(*record, "true")
    assert unfinished.read_bytes() == kept and names(sonde) == ["out", "out.unfinished"]


@pytest.mark.parametrize("working", ["out", "out.unfinished"])
def test_a_second_recorder_to_one_name_is_refused(sonde, record, working):
    if working == "out":
        (sonde.folder / "out").unlink()
    with host.running(sonde.start(*record, *UNTIL_TOLD)) as first:
        wait_until(lambda: host.size_of(sonde.folder / working))
        assert "another recording is being written to out" in sonde.error(*record, "true")
        (sonde.folder / "done").touch()
        assert first.wait(timeout=60) == 0
    assert names(sonde) == ["out"] and "could not be read" not in sonde.run("summary", "out").stderr


def test_a_link_stays_a_link(sonde, record):
    (sonde.folder / "out").rename(sonde.folder / "target")
    (sonde.folder / "out").symlink_to("target")
    earlier = (sonde.folder / "target").read_bytes()
    sonde.run(*record, "true")
    assert (sonde.folder / "out").is_symlink()
    assert (sonde.folder / "target").read_bytes() != earlier


def test_a_program_that_cannot_be_profiled_leaves_the_earlier_file(sonde):
    sonde.run("heap", "--no-summary", "-o", "out", "--", "true")
    earlier = (sonde.folder / "out").read_bytes()
    program = host.build(sonde.folder, "split.c", "-static")
    said = sonde.error("heap", "-o", "out", "-t", "0.1", "--", program, "1")
    assert "did not load the heap sampler" in said
    assert (sonde.folder / "out").read_bytes() == earlier and names(sonde) == ["out"]
