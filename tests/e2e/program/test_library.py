"""The library of recordings: import, list, rename and rm."""

import gzip
import json
import pathlib
import re
import resource
import signal

import pytest
from support.android_device import recordings

TRACE = recordings.process_names("com.example.app") + recordings.kernel_events(
    "app", {"sched_switch"}, {"gfx"}, False
)


def add(sonde, *options, name="frames.pftrace", data=TRACE):
    return sonde.run("import", sonde.write(name, data), *options).stdout.strip()


def folder_of(sonde, entry_id):
    (folder,) = (sonde.home / "traces").glob(f"*-{entry_id}")
    return folder


def test_entry_is_the_raw_file_beside_a_versioned_description(sonde):
    packed = gzip.compress(TRACE)
    folder = folder_of(sonde, add(sonde, "--name", 'caf\u00e9 "1"', name="a b.gz", data=packed))
    assert re.fullmatch(r"\d{8}-\d{6}-[0-9a-f]{8}", folder.name)
    meta = json.loads((folder / "meta.json").read_text())
    assert (meta["version"], meta["name"], meta["target"]) == (1, 'caf\u00e9 "1"', "a b.gz")
    assert (folder / meta["file"]).read_bytes() == packed


@pytest.mark.parametrize("name", ["meta.json", "sonde-names", ".hidden", "\udcff\n'", "x" * 250])
def test_oddly_named_file(sonde, name):
    add(sonde, name=name)
    (entry,) = sonde.json("list")
    assert entry["state"] == "complete"
    assert pathlib.Path(entry["path"]).read_bytes() == TRACE


def test_list_is_newest_first(sonde):
    assert sonde.json("list") == []
    assert "empty" in sonde.run("list").stderr
    first, second = add(sonde), sonde.run("import", "-", stdin=TRACE).stdout.strip()
    assert [entry["id"] for entry in sonde.json("list")] == [second, first]
    assert [entry["bytes"] for entry in sonde.json("list", "-n", "1")] == [len(TRACE)]


def test_recording_is_named_by_id_prefix_name_or_last(sonde):
    assert "no finished recording" in sonde.error("summary", "last")
    entry_id = add(sonde)
    sonde.run("rename", "last", "before fix")
    for key in (
        entry_id,
        entry_id[:3].upper(),
        folder_of(sonde, entry_id).name,
        "before fix",
        "last",
    ):
        assert sonde.query(key, "select count(*) from slice") == [(10,)]
    sonde.run("rename", entry_id, "")
    assert "no such file" in sonde.error("summary", "before fix").lower()


def test_ambiguous_or_wrong_key_removes_nothing(sonde):
    first, second = add(sonde, "--name", "same"), add(sonde, "--name", "same")
    message = sonde.error("rm", "same", status=2)
    assert first in message and second in message
    for key in ("frames.pftrace", "..", ""):
        assert "no recording" in sonde.error("rm", first, key)
    assert len(sonde.json("list")) == 2
    sonde.run("rm", first, first, "last")
    assert list((sonde.home / "traces").iterdir()) == []
    assert (sonde.folder / "frames.pftrace").exists()


def test_what_is_no_recording_is_refused_and_the_rest_imported(sonde):
    files = sonde.write("noise", b"\xff\xfe\xfd" * 9), sonde.write("good", TRACE)
    assert "noise" in sonde.error("import", *files)
    assert [entry["target"] for entry in sonde.json("list")] == ["good"]


@pytest.mark.parametrize("limit", [10, 500])
def test_full_disk_damages_nothing(sonde, limit):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    entry_id = add(sonde, "--name", "kept")
    before = sonde.json("list")
    sonde.error("import", "frames.pftrace", preexec_fn=limit_file_size)
    if limit == 10:
        sonde.error("rename", entry_id, "other", preexec_fn=limit_file_size)
    assert sonde.json("list") == before
    assert len(list((sonde.home / "traces").rglob("*"))) == 3


@pytest.mark.parametrize("meta", ["", "[1]", '{"version": 1, "file": "../../x"}'])
def test_damaged_entry_is_listed_readable_and_removable(sonde, meta):
    sound, damaged = add(sonde), add(sonde, name="trace")
    (folder_of(sonde, damaged) / "sonde-names").write_text("sonde-names 1\n")
    (folder_of(sonde, damaged) / "meta.json").write_text(meta)
    states = {entry["id"]: entry["state"] for entry in sonde.json("list")}
    assert states == {sound: "complete", damaged: "damaged"}
    assert sonde.query(damaged, "select count(*) from slice") == [(10,)]
    assert "damaged" in sonde.error("rename", damaged, "x")
    sonde.run("rm", damaged)


def test_last_never_passes_over_an_unfinished_entry(sonde):
    finished, crashed = add(sonde), add(sonde)
    meta = folder_of(sonde, crashed) / "meta.json"
    meta.write_text(json.dumps({**json.loads(meta.read_text()), "complete": False}))
    assert f"the last recording, {crashed}, is unfinished" in sonde.error("rm", "last")
    assert "unfinished" in sonde.run("list").stdout
    sonde.run("rm", crashed)
    assert finished in sonde.run("rm", "last").stderr


def test_a_name_that_would_open_another_recording_is_refused(sonde):
    assert "the newest recording" in sonde.error("rename", add(sonde), "last", status=2)
    assert "standard input" in sonde.error("import", "frames.pftrace", "--name=-", status=2)
    assert [entry["name"] for entry in sonde.json("list")] == [None]
