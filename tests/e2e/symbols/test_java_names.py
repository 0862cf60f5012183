"""R8 and ProGuard mappings. tests/unit/symbols has the details of the format."""

import gzip

import pytest
from support.libraries import archive
from support.perf_builder import FILE_DEX, PerfData

MAPPING = """\
# compiler: R8
com.example.Shop -> a.b:
    java.util.List items -> c
    1:4:void checkout(int):20:23 -> d
"""
RESTORED = ["com.example.Shop.checkout", "com.example.Shop.onCreate", "java.lang.Thread.run"]


@pytest.fixture
def recording(tmp_path):
    data = PerfData(simpleperf=True)
    data.mmap(7, 0x1000, 0x1000, "/data/app/base.apk")
    table = {"a.b.d": (0, 16), "a.b.onCreate": (16, 16), "java.lang.Thread.run": (32, 16)}
    data.symbols("/data/app/base.apk", table, kind=FILE_DEX)
    data.sample(7, [0x1004, 0x1014, 0x1024])
    return data.write(tmp_path / "perf.data")


def symbols(sonde, *args):
    return sorted(row["symbol"] for row in sonde.json("report", *args, "--sort", "symbol"))


@pytest.mark.parametrize(
    "saved",
    [
        MAPPING.encode(),
        MAPPING.replace("\n", "\r\n").encode("utf-8-sig"),
        MAPPING.replace("\n", "\r").encode(),
        MAPPING.replace(" ", "\u00a0").encode(),
        MAPPING.encode("utf-16"),
        gzip.compress(MAPPING.encode()),
    ],
    ids=["plain", "crlf-bom", "cr", "no-break-spaces", "utf-16", "gzip"],
)
def test_frames(sonde, recording, saved):
    assert symbols(sonde, recording, "--mapping", sonde.write("mapping.txt", saved)) == RESTORED


def test_the_mapping_inside_an_app_bundle(sonde, recording, tmp_path):
    members = {
        "base/x": "",
        "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map": MAPPING,
    }
    assert (
        symbols(sonde, recording, "--mapping", archive(tmp_path / "app.aab", members)) == RESTORED
    )


def test_restored_names_stay_in_the_library_and_travel_in_a_bundle(sonde, recording):
    sonde.run("import", recording)
    sonde.run("summary", "last", "--mapping", sonde.write("mapping.txt", MAPPING))
    assert symbols(sonde, "last") == RESTORED
    sonde.run("export", "last", "-o", "run.sonde")
    assert symbols(sonde, "run.sonde") == RESTORED


def test_a_wrong_file_is_explained(sonde, recording):
    assert "mapping.txt" in sonde.error(
        "report", recording, "--mapping", sonde.write("seeds", "a.B\n")
    )
    other = sonde.write("other", "org.Other -> z.z:\n")
    assert "restored no name" in sonde.run("report", recording, "--mapping", other).stderr
