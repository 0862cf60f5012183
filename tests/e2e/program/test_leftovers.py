"""What a killed run leaves is swept up later; what a live one has is left alone."""

import contextlib
import os

from support.view_recordings import game
from support.waiting import wait_until

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"


def leftovers(folder):
    return sorted(folder.glob(".sonde-*"))


@contextlib.contextmanager
def endless_export(sonde):
    """Holds a temporary file, until it is killed at the end."""
    sonde.write("in", game().bytes())
    with sonde.start("export", "in", "--sql", ENDLESS, "-o", "out.db", umask=0) as process:
        try:
            wait_until(lambda: list(sonde.folder.glob(".sonde-*/unfinished")))
            yield process
        finally:
            process.kill()


def test_only_the_files_of_a_dead_run_are_swept(sonde):
    with endless_export(sonde):
        (temporary,) = leftovers(sonde.folder)
        assert temporary.stat().st_mode & 0o077 == 0
        os.utime(temporary, (1, 1))
        sonde.run("report", "in", "-o", "report")
        assert (temporary / "unfinished").exists()
    assert leftovers(sonde.folder) == [temporary]
    sonde.run("report", "in", "-o", "report")
    assert leftovers(sonde.folder) == []


def test_an_interrupted_run_leaves_nothing(sonde):
    with endless_export(sonde) as process:
        process.terminate()
        process.wait()
    assert leftovers(sonde.folder) == []


def test_a_sweep_takes_nothing_that_only_looks_temporary(sonde):
    kept = [sonde.write(name, "mine") for name in (".sonde-tmp-abcdef", ".sonde-notes/a", "mine/a")]
    (sonde.folder / ".sonde-tmp-linked").symlink_to("mine")
    sonde.run("report", sonde.write("in", game().bytes()), "-o", "report")
    assert [path.read_text() for path in kept] == ["mine"] * 3


def unfinished_entry(sonde, files):
    """An entry as a killed run leaves it, with these files in place of its own."""
    sonde.run("import", sonde.write("in", "main;work 3\n"))
    folder = next((sonde.home / "traces").iterdir())
    meta = folder / "meta.json"
    meta.write_text(meta.read_text().replace('"complete":true', '"complete":false'))
    (folder / "in").unlink()
    for name, size in files.items():
        sonde.write(folder / name, bytes(size))
    return folder


def listed(sonde):
    return [(entry["state"], entry["bytes"]) for entry in sonde.json("list")]


def test_a_killed_import_shows_its_size_until_it_is_swept(sonde):
    unfinished_entry(sonde, {".sonde-tmp-abcdef/unfinished": 5000})
    assert listed(sonde) == [("unfinished", 5000)]
    sonde.run("import", "in")
    assert listed(sonde) == [("complete", 12)]


def test_a_killed_recording_is_never_swept(sonde):
    unfinished_entry(sonde, {"in": 700, "run.trace/data": 30, ".sonde-tmp-abcdef/unfinished": 1})
    sonde.run("import", "in")
    assert listed(sonde) == [("complete", 12), ("unfinished", 730)]


def test_a_damaged_or_newer_entry_shows_all_that_it_holds(sonde):
    folder = unfinished_entry(sonde, {"a": 10, "b": 9000})
    for state, meta in [("damaged", "{"), ("newer", '{"version": 99}')]:
        (folder / "meta.json").write_text(meta)
        assert listed(sonde) == [(state, 9010)]
