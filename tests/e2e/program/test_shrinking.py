"""A file that shrinks while it is mapped gives an error: no signal, and no result made of zeros."""

import io
import os
import subprocess
import sys
import zipfile

import pytest
from support import libraries
from support.heap_builder import Hprof
from support.protobuf import message
from support.ui_server import UiServer
from support.view_recordings import game, scrolling

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses LD_PRELOAD")

# Cuts the file VICTIM to KEEP bytes as soon as it has been mapped, so that no timing is involved.
CUTTER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void *mmap64(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
    void *(*next)(void *, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap64");
    void *start = next(at, size, access, flags, fd, offset);
    struct stat mapped, victim;
    if (fd >= 0 && fstat(fd, &mapped) == 0 && stat(getenv("VICTIM"), &victim) == 0 &&
        mapped.st_dev == victim.st_dev && mapped.st_ino == victim.st_ino)
        truncate(getenv("VICTIM"), atol(getenv("KEEP")));
    return start;
}
"""
SHRANK = "shrank while it was being read"


@pytest.fixture(scope="module")
def cutter(tmp_path_factory):
    path = tmp_path_factory.mktemp("cutter") / "cutter.so"
    command = ["cc", "-w", "-shared", "-fPIC", "-x", "c", "-", "-o", path, "-ldl"]
    subprocess.run(command, input=CUTTER, text=True, check=True)
    return path


@pytest.fixture
def cutting(sonde, cutter):
    """Gives the environment in which a file is cut."""
    asan = sonde.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    return lambda path, keep=0: dict(
        LD_PRELOAD=str(cutter), VICTIM=str(path), KEEP=str(keep), ASAN_OPTIONS=asan
    )


def heap_dump():
    dump = Hprof()
    dump.root(dump.array([dump.byte_array(100) for _ in range(2000)]))
    return dump.bytes()


def chrome_json():
    event = '{"ph":"X","pid":1,"tid":1,"ts":%d,"dur":1,"name":"work"}'
    return ("[" + ",".join(event % (2 * i) for i in range(2000)) + "]").encode()


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("heap.hprof", heap_dump())
    return file.getvalue()


RECORDINGS = [heap_dump, chrome_json, zipped, lambda: game(2000).bytes()]


@pytest.mark.parametrize("make", RECORDINGS, ids=["hprof", "json", "zip", "perf"])
@pytest.mark.parametrize("share", [0, 0.5, 0.99999])
def test_a_recording(sonde, cutting, make, share):
    path = sonde.write("recording", make())
    done = sonde.run("summary", path, status=1, env=cutting(path, int(path.stat().st_size * share)))
    assert SHRANK in done.stderr and "recording" in done.stderr and done.stdout == ""


def test_the_other_recordings_of_a_query_go_on(sonde, cutting):
    first, second = (sonde.write(name, chrome_json()) for name in ("first", "second"))
    sql = "select count(*) from slice"
    done = sonde.run("query", first, second, sql, "--format", "csv", status=1, env=cutting(first))
    assert SHRANK in done.stderr and done.stdout.split()[1:] == [f"{second},2000"]


def test_a_symbol_file_leaves_no_output_and_no_names(sonde, cutting):
    library = libraries.build(sonde.folder / "symbols")
    sonde.run("import", sonde.write("perf.data", libraries.record(library).to_bytes()))
    command = ["report", "last", "--symdir", "symbols", "-o", "out"]
    assert f"libgame.so {SHRANK}" in sonde.error(*command, env=cutting(library.path))
    assert not (sonde.folder / "out").exists() and not list(sonde.home.rglob("sonde-names"))


def cached(sonde):
    path = sonde.write("big", scrolling().bytes() + message({1: {900: bytes(5 << 20)}}))
    summary = sonde.run("summary", path).stdout
    (entry,) = (sonde.home / "cache").glob("*.tables")
    return path, summary, entry


def test_an_entry_of_the_cache(sonde, cutting):
    path, summary, entry = cached(sonde)
    assert f".tables {SHRANK}" in sonde.error("summary", path, env=cutting(entry))
    assert sonde.run("summary", path).stdout == summary


def test_the_server_outlives_a_recording(sonde, cutting):
    cut, whole = sonde.run("import", *[sonde.write("in", heap_dump())] * 2).stdout.split()
    (path,) = sonde.home.glob(f"traces/*{cut}/in")
    with UiServer(sonde, "--no-browser", env=cutting(path, 8192)) as ui:
        response = ui.raw("GET", f"recordings/{cut}/summary")
        assert response.status >= 400 and SHRANK in response.body.decode()
        assert ui.get(f"recordings/{whole}/summary")


def test_the_server_does_not_need_the_cache_once_it_has_read_it(sonde):
    path, _, entry = cached(sonde)
    with UiServer(sonde, "--no-browser", path) as ui:
        ui.get("recordings/file1/summary")
        os.truncate(entry, 0)
        assert ui.get("recordings/file1/findings")
