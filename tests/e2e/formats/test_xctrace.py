"""Reading `xctrace export` XML, and naming its addresses from Mach-O files."""

import pathlib
import re
import shutil

import pytest
from support import libraries as lib
from support.damage import assert_survives_damage, mutations
from support.xctrace import Export

MAIN, DRAW, SORT = ("main", 0x10), ("draw(A&, B<int>)", 0x20), ("sort", 0x30)


def example(form="frames", schema="time-profile"):
    export = Export(form, schema).sample(SORT, DRAW, MAIN).sample(DRAW, MAIN, weight=7)
    return export.sample(SORT, DRAW, MAIN).sample(SORT, MAIN, thread=("worker 0x1", 0x1B))


def report(sonde, text, *options):
    rows = sonde.json("report", sonde.write("run.xml", text), "--sort", "symbol", *options)
    return {row["symbol"]: (row["samples"], row["weight"], row["total_samples"]) for row in rows}


@pytest.mark.parametrize("form", ["frames", "tagged"])
def test_named_frames(sonde, form):
    assert report(sonde, example(form).text()) == {
        "sort": (3, 3_000_000, 3),
        DRAW[0]: (1, 7, 3),
        "main": (0, 0, 4),
    }


def test_stacks_of_addresses_keep_their_depth_and_their_leafs_name(sonde):
    rows = report(sonde, example("addresses").text())
    assert (rows["sort"], rows[DRAW[0]]) == ((3, 3_000_000, 3), (1, 7, 1))
    sql = """select depth from perf_sample
             join stack_profile_callsite c on c.id = callsite_id order by ts"""
    assert sonde.query("run.xml", sql) == [(2,), (1,), (2,), (1,)]


@pytest.mark.parametrize("form", ["frames", "tagged", "addresses"])
def test_threads_and_times(sonde, form):
    sql = """select ts, cpu, tid, t.name, pid, p.name as process from perf_sample
             join thread t using (utid) join process p using (upid) order by ts desc limit 2"""
    assert sonde.query(sonde.write("run.xml", example(form).text()), sql) == [
        (4_000_000, 3, 0x1B, "worker 0x1", 501, "My App (beta)"),
        (3_000_000, 3, 0x1A2, "Main Thread", 501, "My App (beta)"),
    ]


def test_units_waiting_and_missing_stacks(sonde):
    sql = """select e.name, unit, count(*), count(callsite_id) from perf_sample s
             join sonde_perf_event e on e.id = perf_session_id group by 1 order by 1"""
    assert sonde.query(sonde.write("a.xml", example(schema="cpu-profile").text()), sql) == [
        ("cpu-cycles", "count", 4, 4)
    ]
    text = example().sample().sample(MAIN, state="Blocked").text()
    assert sonde.query(sonde.write("b.xml", text), sql) == [
        ("cpu-clock", "ns", 5, 4),
        ("off-cpu", "ns", 1, 1),
    ]


def test_ids_need_not_be_small(sonde):
    text = example().text()
    assert report(sonde, re.sub(r'( id| ref)="(\d+)"', r'\1="\g<2>000000000000"', text)) == report(
        sonde, text
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_saved_by_an_editor(sonde, encoding):
    text = example().text()
    assert report(sonde, ("\n" + text).replace("\n", "\r\n").encode(encoding)) == report(
        sonde, text
    )


def test_a_truncated_export_gives_its_whole_rows(sonde):
    text = example().text()
    cut = text[: text.rindex("<row>") + 30]
    assert report(sonde, cut)["sort"][0] == 2
    assert sonde.json("summary", sonde.write("cut.xml", cut))["outcome"]["state"] == "failed"
    assert "only the 3 samples" in sonde.run("report", "run.xml").stderr


@pytest.mark.parametrize(
    "text, cause",
    [
        ('<?xml version="1.0"?>\n<trace-toc><run/></trace-toc>', "table of contents"),
        (Export(schema="os-signpost").sample(MAIN).text(), "the table os-signpost"),
        ("<trace-query-result><node/></trace-query-result>", "no table"),
        ("<trace-query-result>" + "<a>" * 100_000, "nest too deeply"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><trace-query-result>&b;</trace-query-result>', "DOCTYPE"),
    ],
    ids=["toc", "other-table", "empty", "deep", "doctype"],
)
def test_other_xml_is_explained(sonde, text, cause):
    said = sonde.error("report", sonde.write("run.xml", text))
    assert cause in said and "xcrun xctrace export" in said


@pytest.mark.parametrize("form", ["tagged", "addresses"])
def test_damage(sonde, form):
    assert_survives_damage(sonde, example(form).text().encode())


def test_references_to_the_wrong_kind_of_element(sonde):
    text = example().text()
    for wrong in range(1, 25):
        sonde.run("summary", sonde.write("run.xml", re.sub(r'ref="\d+"', f'ref="{wrong}"', text)))


def build_macho(folder, arch):
    folder.mkdir()
    (folder / "game.c").write_text(lib.SOURCE)
    target = f"--target={arch}-apple-macos11"
    lib.tool("clang", target, "-O1", "-g", "-DSALT=1", "-c", "game.c", cwd=folder)
    lib.tool(
        "clang",
        target,
        "-nostdlib",
        "-fuse-ld=lld",
        "-Wl,-e,_exported",
        "game.o",
        "-o",
        "Game",
        cwd=folder,
    )
    return folder / "Game"


@lib.needs_toolchain
def test_addresses_are_named_from_mach_o_files_and_dsyms(sonde, tmp_path):
    program, intel = build_macho(tmp_path / "arm", "arm64"), build_macho(
        tmp_path / "intel", "x86_64"
    )
    export = Export(uuid=lib.tool("llvm-dwarfdump", "--uuid", program).split()[1])
    starts = {
        name: int(at, 16)
        for at, name in re.findall(r"(\w+) [tT] _(\w+)", lib.tool("llvm-nm", program))
    }
    for name in lib.FUNCTIONS:
        export.sample((None, starts[name] - 0x1_0000_0000))
    recording = sonde.write("run.xml", export.text())
    lib.tool("dsymutil", program, "-o", tmp_path / "Game.dSYM")
    llvm_lipo = pathlib.Path(shutil.which("llvm-nm")).resolve().with_name("llvm-lipo")
    lib.tool(llvm_lipo, "-create", intel, program, "-output", tmp_path / "universal")
    lib.archive(tmp_path / "dSYMs.zip", {"Game": tmp_path / "universal"})

    for symbols in (program, "Game.dSYM", "universal", "dSYMs.zip"):
        assert lib.names(sonde, recording, "--symdir", symbols) == lib.FUNCTIONS
    assert lib.names(sonde, recording, "--symdir", intel) == [None] * 3
    sql = (
        "select count(*) from stack_profile_symbol where source_file like '%game.c' and not inlined"
    )
    assert sonde.query(recording, sql, "--symdir", "Game.dSYM", "--lines") == [(3,)]

    lib.tool("llvm-objcopy", "--discard-all", program, tmp_path / "stripped")
    assert lib.names(sonde, recording, "--symdir", "stripped") == ["exported", None, None]
    whole = program.read_bytes()
    for head in mutations(whole[:1024], 25):
        sonde.run("report", recording, "--symdir", sonde.write("damaged", head + whole[1024:]))
