"""Zips and tars of recordings."""

import gzip
import io
import tarfile
import zipfile

import pytest
from support import reports
from support.damage import assert_survives_damage

SMALL, LARGE = b"main;small 1\n", b"main;large 2\n" * 2
STRAY = b"nr_free_pages 100\nnr_zone_active 7\n" * 9
DEEP = "out/" + "folder/" * 18 + "small.txt"


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return file.getvalue()


def tarred(files, dialect=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w", format=dialect) as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return file.getvalue()


PACKERS = {
    "zip": zipped,
    "pax": tarred,
    "gnu": lambda files: tarred(files, tarfile.GNU_FORMAT),
    "ustar": lambda files: gzip.compress(tarred(files, tarfile.USTAR_FORMAT)),
    "zipped tar": lambda files: zipped({"artifact.tgz": gzip.compress(tarred(files))}),
}
SEVERAL = {"vmstat": STRAY, DEEP: SMALL, "._large.gz": SMALL, "large.gz": gzip.compress(LARGE)}


def stacks(sonde, name):
    return sonde.run("flame", name, "--folded").stdout


@pytest.mark.parametrize("packer", PACKERS)
def test_each_part_can_be_named(sonde, packer):
    sonde.write("a#b", PACKERS[packer](SEVERAL))
    said = sonde.error("summary", "a#b")
    assert "holds 2 recordings" in said and "'a#b#1'" in said and "vmstat" not in said
    assert "1  small.txt (folded stacks" in said and "2  large.gz" in said
    for part in ("1", "small.txt", DEEP):
        assert stacks(sonde, f"a#b#{part}") == "main;small 1\n"
    assert stacks(sonde, "a#b#2") == "main;large 4\n"
    assert "no file named all.txt" in sonde.error("summary", "a#b#all.txt")


def test_a_stray_file_is_never_the_recording(sonde):
    files = {
        "FS/proc/vmstat": STRAY,
        "log.gz": gzip.compress(b"hello\n" * 99),
        "bugreport-a": b"=\n",
    }
    assert "holds no recording" in sonde.error("report", sonde.write("none", zipped(files)))
    assert stacks(sonde, sonde.write("one", zipped({**files, "a": SMALL}))) == "main;small 1\n"


def test_a_stored_archive_opens_as_its_largest_recording(sonde):
    sonde.run("import", sonde.write("a.zip", zipped({"small": SMALL, "large": LARGE})))
    done = sonde.run("flame", "last", "--folded")
    assert done.stdout == "main;large 4\n" and "'last#1'" in done.stderr
    assert stacks(sonde, "last#small") == "main;small 1\n"


def test_parts_are_cached_apart(sonde):
    sonde.write("a.tar", tarred({name: b"main;%s 1\n" % name.encode() * 500_000 for name in "ab"}))
    for name in "abab":
        assert stacks(sonde, f"a.tar#{name}") == f"main;{name} 500000\n"


def test_a_cut_tar_gives_what_it_has(sonde):
    done = sonde.run("flame", sonde.write("cut", tarred({"a": LARGE}, 0)[:525]), "--folded")
    assert done.stdout == "main;large 2\n" and "cut short" in done.stderr


def test_joined_archives(sonde):
    assert "joined" in sonde.run("summary", sonde.write("zips", zipped({"a": SMALL}) * 2)).stderr
    tars = sonde.write("tars", tarred({"a": SMALL}) + tarred({"b": LARGE}))
    assert "holds 2 recordings" in sonde.error("summary", tars)


def test_a_log_is_opened_only_by_name(sonde):
    log = b"03-01 10:30:00.500 10 11 W Shop: slow\n"
    report = b"== dumpstate: 2025-03-01\n" + log
    sonde.write("a.zip", zipped({"bugreport-a.txt": report, "logcat": log, "stacks": SMALL}))
    assert stacks(sonde, "a.zip") == "main;small 1\n"
    assert sonde.query("a.zip#logcat", "select msg from android_logs") == [("slow",)]
    assert "bug report holds no recording" in sonde.error("summary", "a.zip#bugreport-a.txt")


def test_a_log_in_another_layout_is_named(sonde):
    log = "--------- beginning of main\n03-01 10:30:00.500 W/Shop(   10): slow\n"
    assert "-v threadtime" in sonde.error("summary", sonde.write("log", log))


def bug_report():
    def traces(name):
        thread = f'"{name}" prio=5 tid=1 Native\n  at a.B.c(B.java:1)\n'
        return f"----- pid 7 at 2025 -----\n{thread}----- end 7 -----\n"

    return f"""====================
== dumpstate: 2025-03-01 10:30:00
------ VM TRACES JUST NOW (/data/anr/dumptrace_a: 2025-03-01 10:30:01) ------
{traces("now")}------ VM TRACES AT LAST ANR (/data/anr/anr_1: 2025-03-01 09:00:00) ------
{traces("then")}------ DUMPSYS HIGH (/system/bin/dumpsys) ------
DUMP OF SERVICE HIGH meminfo:
{reports.meminfo(1000)}--------- 1.2s was the duration of dumpsys meminfo, ending at: 2025
DUMP OF SERVICE other:
{reports.meminfo(2000)}DUMP OF SERVICE gfxinfo:
{reports.gfxinfo()}"""


@pytest.mark.parametrize(
    "pack",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: zipped({"bugreport-a.txt": text, "version.txt": "2.0"}),
    ],
)
def test_the_sections_of_a_bug_report_are_parts(sonde, pack):
    sonde.write("report", pack(bug_report()))
    said = sonde.error("summary", "report")
    assert "holds 4 recordings" in said and "3  meminfo" in said
    threads = "select name from sonde_dumped_thread join thread using (utid)"
    assert sonde.query("report#vm-traces", threads) == [("now",)]
    assert sonde.query("report#last-anr", threads) == [("then",)]
    assert sonde.json("summary", "report#gfxinfo")["frames"]["count"] == 210
    sonde.run("import", "report#meminfo")
    native = "select value from sonde_stated_figure where name = 'native heap'"
    assert sonde.query("last", native) == [(1000 * 1024,)]


@pytest.mark.parametrize("packer", PACKERS)
def test_a_part_is_imported_and_bundled_alone(sonde, packer):
    sonde.write("a", PACKERS[packer](SEVERAL))
    sonde.run("import", "a#small.txt")
    sonde.run("export", "a#1", "-o", "a.sonde")
    assert stacks(sonde, "last") == stacks(sonde, "a.sonde") == "main;small 1\n"
    sonde.run("import", "a")
    sonde.run("export", "last", "-o", "largest.sonde")
    assert stacks(sonde, "largest.sonde") == "main;large 4\n"
    assert "no file named 9" in sonde.error("open", "a#9", "--no-browser")


def test_an_archive_is_not_overwritten_by_its_part_s_output(sonde):
    sonde.write("a.zip", zipped(SEVERAL))
    assert "recording itself" in sonde.run("export", "a.zip#1", "-o", "a.zip", status=2).stderr


def test_a_plain_file_has_no_parts(sonde):
    sonde.write("plain", SMALL)
    assert "no zip or tar" in sonde.error("summary", "plain#1")


def test_damage_is_survived(sonde):
    assert_survives_damage(sonde, tarred({DEEP: SMALL, "vmstat": STRAY})[:3600])
