"""Names and lines for native frames, from files built here for several machines."""

import gzip
import lzma
import os
import platform
import shutil
import struct
import sys

import pytest
from support import libraries as lib
from support.damage import mutations, truncations
from support.libraries import ALL_NAMED, NONE_NAMED, PID, names
from support.perf_builder import KERNEL_START, PerfData
from support.trace_builder import STATE_CLEARED, Trace

pytestmark = pytest.mark.skipif(lib.LACKS_TOOLCHAIN, reason="LLVM is not in PATH")


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return lib.build(tmp_path_factory.mktemp("game"))


@pytest.fixture(scope="module")
def other_build(tmp_path_factory):
    return lib.build(tmp_path_factory.mktemp("other"), salt=2)


@pytest.fixture
def recording(game, tmp_path):
    return lib.record(game).write(tmp_path / "perf.data")


def warnings(sonde, recording, *options):
    return sonde.run("report", recording, *options).stderr


def as_this_machine(data):
    data.text_feature(4, platform.release())
    return data


def addr2line(machine, library, addresses):
    """For each address, (function, line) from the innermost inlined function out."""
    gnu = {"x86-64": "x86_64-linux-gnu-addr2line", "arm64": "aarch64-linux-gnu-addr2line"}[machine]
    program = gnu if shutil.which(gnu) else "llvm-addr2line"
    text = lib.tool(program, "-afi", "-e", library.path, *map(hex, addresses))
    answers = [answer.splitlines()[1:] for answer in ("\n" + text).split("\n0x")[1:]]
    line = lambda place: int(place.split()[0].rpartition(":")[2].replace("?", "0"))  # noqa: E731
    return [list(zip(rows[::2], map(line, rows[1::2]))) for rows in answers]


@pytest.mark.parametrize("machine", ["x86-64", "arm64"])
@pytest.mark.parametrize("page", [4096, 16384])
def test_names_and_lines_from_a_debug_file_match_addr2line(sonde, tmp_path, machine, page):
    library = lib.build(tmp_path / "build", machine, page=page)
    debug = library.debug_only(tmp_path / "symbols" / "libgame.so.debug")
    assert debug.code[0] != library.code[0] != library.code[1]
    step = 4 if machine == "arm64" else 1
    addresses = [at for name in lib.FUNCTIONS for at in library.functions[name][::step]]
    recording = lib.record(library, addresses=addresses, page=page).write(tmp_path / "perf.data")
    expected = addr2line(machine, library, addresses)
    assert max(map(len, expected)) == 3

    assert names(sonde, recording, "--symdir", debug.path) == [rows[-1][0] for rows in expected]
    rows = sonde.query(
        recording,
        """select s.id, y.name, ifnull(y.line_number, 0), y.source_file from perf_sample s
           join stack_profile_callsite c on c.id = s.callsite_id
           join stack_profile_frame f on f.id = c.frame_id
           join stack_profile_symbol y using (symbol_set_id) order by s.id, y.id""",
        *("--symdir", debug.path, "--lines"),
    )
    found = [
        [(name, line) for id, name, line, _ in rows if id == at] for at in range(len(addresses))
    ]
    has_line = lambda levels: levels and (len(levels) > 1 or levels[0][1])  # noqa: E731
    assert found == [levels if has_line(levels) else [] for levels in expected]
    assert {file for *_, file in rows} - {None} == {str(tmp_path / "build" / "game.c")}


def test_a_symbol_file_with_code_at_other_offsets(sonde, game, tmp_path):
    """Unity's are linked or rewritten apart from the library that ships."""
    data = lib.record(game, shift=-lib.PAGE)
    assert names(sonde, data.write(tmp_path / "p.data"), "--symdir", game.path) == ALL_NAMED


def test_a_mapping_of_part_of_a_segment(sonde, game, tmp_path):
    offset, address, _ = game.code
    at = game.functions["hidden_sum"][0]
    data = PerfData()
    data.mmap(PID, 0x5000 + at, 4, "/libgame.so", at - address + offset, build_id=game.build_id)
    data.sample(PID, [0x5000 + at])
    assert names(sonde, data.write(tmp_path / "p.data"), "--symdir", game.path) == ["hidden_sum"]


def test_thumb_functions_start_at_their_even_address(sonde, tmp_path):
    library = lib.build(tmp_path / "build", "thumb")
    recording = lib.record(library).write(tmp_path / "perf.data")
    assert names(sonde, recording, "--symdir", library.path) == ALL_NAMED


@pytest.mark.parametrize(
    "name", ["libgame.so", "libgame.sym.so", "libgame.dbg.so", "libgame.so.debug"]
)
def test_unity_zip(sonde, game, other_build, recording, tmp_path, name):
    debug = game.debug_only(tmp_path / "debug")
    members = {
        f"armeabi-v7a/{name}": other_build.path,
        f"arm64-v8a/{name}": debug.path,
        "a.txt": "",
    }
    symbols = lib.archive(tmp_path / "symbols.zip", members)
    assert names(sonde, recording) == NONE_NAMED
    assert names(sonde, recording, "--symdir", symbols) == ALL_NAMED
    assert warnings(sonde, recording, "--symdir", symbols) == ""


def test_an_app_bundle_has_both_the_stripped_library_and_its_symbols(
    sonde, game, recording, tmp_path
):
    members = {
        "base/lib/arm64-v8a/libgame.so": game.stripped(tmp_path / "stripped").path,
        "BUNDLE-METADATA/com.android.tools.build.debugsymbols/arm64-v8a/libgame.so.sym": game.path,
    }
    bundle = lib.archive(tmp_path / "app.aab", members)
    assert names(sonde, recording, "--symdir", bundle) == ALL_NAMED
    nested = lib.archive(tmp_path / "artifacts.zip", {"out/app.aab": bundle})
    (tmp_path / "tmp").mkdir()
    done = sonde.run(
        "report", recording, "--symdir", nested, "--lines", env={"TMPDIR": f"{tmp_path}/tmp"}
    )
    assert "hidden_sum" in done.stdout and done.stderr == ""
    assert list((tmp_path / "tmp").iterdir()) == []


def test_folders_are_searched_recursively_whatever_files_are_called(
    sonde, game, recording, tmp_path
):
    game.copy(tmp_path / "deep" / "a b" / "c" / "renamed")
    sonde.write("deep/empty", "")
    sonde.write("deep/broken.zip", b"PK\3\4 and no more")
    (tmp_path / "none").mkdir()
    assert names(sonde, recording, "--symdir", "none", "--symdir", "deep") == ALL_NAMED
    assert "none holds no ELF or Mach-O file" in warnings(sonde, recording, "--symdir", "none")


@pytest.mark.parametrize("option", ["--symdir", "--symfs"])
def test_binary_cache(sonde, game, recording, tmp_path, option):
    game.copy(tmp_path / "binary_cache" / "0123" / "libgame.so")
    sonde.write("binary_cache/build_id_list", f"0x{game.build_id.hex()}=0123/libgame.so\r\n")
    assert names(sonde, recording, option, "binary_cache") == ALL_NAMED


@pytest.mark.parametrize("place", ["data/app/lib/libgame.so", "libgame.so"])
def test_symfs(sonde, game, recording, tmp_path, place):
    game.copy(tmp_path / "root" / place)
    assert names(sonde, recording, "--symfs", "root") == ALL_NAMED


@pytest.mark.parametrize("option", ["--symdir", "--symfs"])
def test_another_build_is_refused(sonde, game, other_build, recording, option):
    assert names(sonde, recording, option, other_build.path.parent) == NONE_NAMED
    said = warnings(sonde, recording, option, other_build.path.parent)
    assert (
        "was not used" in said
        and game.build_id.hex() in said
        and other_build.build_id.hex() in said
    )


def test_without_a_build_id_the_name_decides_with_a_warning(sonde, tmp_path):
    library = lib.build(tmp_path / "build", build_id=False)
    debug = library.debug_only(tmp_path / "symbols" / "libgame.sym.so")
    lib.build(tmp_path / "symbols", "thumb", build_id=False)
    recording = lib.record(library, "/data/app/x/lib/arm64/libgame.so").write(
        tmp_path / "perf.data"
    )
    assert names(sonde, recording, "--symdir", "symbols") == ALL_NAMED
    assert f"{debug.path.name} by name alone" in warnings(sonde, recording, "--symdir", "symbols")


def test_two_builds_of_one_name_are_not_guessed_between(sonde, game, other_build, tmp_path):
    recording = lib.record(game, with_id=False).write(tmp_path / "perf.data")
    options = ("--symdir", game.path, "--symdir", other_build.path)
    assert names(sonde, recording, *options) == NONE_NAMED
    assert "no build id to choose between" in warnings(sonde, recording, *options)


@pytest.mark.parametrize("option", ["--symdir", "--symfs"])
@pytest.mark.parametrize("named_entry", [True, False])
def test_a_library_mapped_from_an_apk(sonde, game, tmp_path, option, named_entry):
    entry = "lib/arm64-v8a/libgame.so"
    (tmp_path / "out").mkdir()
    offset = lib.aligned_apk(
        tmp_path / "out" / "base.apk", entry, game.stripped(tmp_path / "stripped")
    )
    debug = game.debug_only(tmp_path / "libgame.debug")
    if named_entry:
        data = lib.record(game, f"/data/app/x/base.apk!/{entry}", with_id=False)
    else:
        data = lib.record(game, "/data/app/x/base.apk", shift=offset, with_id=False)
    recording = data.write(tmp_path / "perf.data")
    assert names(sonde, recording, option, "out") == ALL_NAMED[:2] + NONE_NAMED[2:]
    assert names(sonde, recording, option, "out", "--symdir", debug.path) == ALL_NAMED


def test_of_several_apks_only_the_one_of_that_name_is_used(sonde, game, tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("a.apk", "b.apk", "split_config.arm64_v8a.apk", "z.apk"):
        offset = lib.aligned_apk(tmp_path / "out" / name, "lib/arm64-v8a/libgame.so", game)
    for name, expected in (("split_config.arm64_v8a.apk", ALL_NAMED), ("base.apk", NONE_NAMED)):
        data = lib.record(game, f"/data/app/x/{name}", shift=offset, with_id=False)
        assert names(sonde, data.write(tmp_path / "perf.data"), "--symdir", "out") == expected


def test_gnu_debugdata(sonde, game, recording, tmp_path):
    table = game.copy(tmp_path / "table", "--only-keep-debug", "--strip-debug")
    packed = sonde.write("table.xz", lzma.compress(table.path.read_bytes()))
    mini = game.stripped(tmp_path / "mini.so").copy(
        tmp_path / "m.so", f"--add-section=.gnu_debugdata={packed}"
    )
    assert names(sonde, recording, "--symdir", mini.path) == ALL_NAMED


def test_this_machines_file_and_its_separate_debug_file(sonde, game, other_build, tmp_path):
    debug = game.debug_only(tmp_path / "lib" / ".debug" / "game.dbg")
    installed = game.stripped(tmp_path / "lib" / "libgame.so", f"--add-gnu-debuglink={debug.path}")
    recording = as_this_machine(lib.record(game, str(installed.path))).write(tmp_path / "perf.data")
    assert names(sonde, recording) == ALL_NAMED

    other_build.debug_only(debug.path)
    assert names(sonde, recording) == ALL_NAMED[:2] + NONE_NAMED[2:]
    other_build.copy(installed.path)
    assert names(sonde, recording) == NONE_NAMED
    assert "another build" in warnings(sonde, recording)


def test_without_a_build_id_a_debug_link_is_checked_by_its_checksum(sonde, tmp_path):
    library = lib.build(tmp_path / "build", build_id=False)
    debug = library.debug_only(tmp_path / "lib" / "game.dbg")
    installed = library.stripped(
        tmp_path / "lib" / "libgame.so", f"--add-gnu-debuglink={debug.path}"
    )
    recording = as_this_machine(lib.record(library, str(installed.path))).write(tmp_path / "p.data")
    assert names(sonde, recording) == ALL_NAMED
    lib.build(tmp_path / "build", salt=2, build_id=False).debug_only(debug.path)
    assert names(sonde, recording) == ALL_NAMED[:2] + NONE_NAMED[2:]


def test_without_a_build_id_only_an_unchanged_file_of_this_machine_is_used(sonde, game, tmp_path):
    data = lib.record(game, str(game.path), with_id=False)
    assert names(sonde, data.write(tmp_path / "elsewhere.data")) == NONE_NAMED
    recording = as_this_machine(data).write(tmp_path / "here.data")
    assert names(sonde, recording) == ALL_NAMED
    os.utime(recording, (1e9, 1e9))
    assert names(sonde, recording) == NONE_NAMED
    assert "has changed since" in warnings(sonde, recording)


def test_stubs_are_named_after_their_target(sonde, tmp_path):
    source = sonde.write(
        "calls.c", "int first(void), second(void); int f(void) { return first() + second(); }"
    )
    path = tmp_path / "libcalls.so"
    flags = ["-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id"]
    lib.tool("clang", *lib.TARGETS["arm64"], *flags, source, "-o", path)
    listing = lib.tool("llvm-objdump", "-d", path).splitlines()
    stubs = {
        row.split()[1].strip("<>:"): int(row.split()[0], 16)
        for row in listing
        if row.endswith("@plt>:")
    }
    assert len(stubs) == 2
    recording = lib.record(lib.Library(path), addresses=stubs.values()).write(
        tmp_path / "perf.data"
    )
    assert names(sonde, recording, "--symdir", path) == list(stubs)


def kernel_recording(path, slide, offsets, build_id=None):
    data = PerfData()
    data.kernel_mmap(KERNEL_START + slide)
    if build_id:
        data.build_id("[kernel.kallsyms]", build_id)
    for offset in offsets:
        data.sample(PID, [KERNEL_START + slide + offset])
    return data.write(path)


@pytest.mark.parametrize("slide", [0, 6 << 20])
@pytest.mark.parametrize("end", ["\r\n", "\r"], ids=["CRLF", "CR"])
def test_kallsyms_of_any_boot(sonde, tmp_path, slide, end):
    rows = [
        (0, "T _text"),
        (0, "T startup"),
        (0x100, "t schedule"),
        (0x200, "D jiffies"),
        (0x300, "W idle"),
    ]
    kallsyms = sonde.write("k", "".join(f"{KERNEL_START + at:x} {rest}{end}" for at, rest in rows))
    recording = kernel_recording(tmp_path / "perf.data", slide, [0x10, 0x110, 0x310, 0x900000])
    assert names(sonde, recording) == [None] * 4
    assert names(sonde, recording, "--kallsyms", kallsyms) == ["startup", "schedule", "idle", None]


def test_hidden_kallsyms_is_explained(sonde, recording):
    kallsyms = sonde.write("k", "0000000000000000 T _text\n0000000000000000 t schedule\n")
    assert "as root" in sonde.error("report", recording, "--kallsyms", kallsyms)


def test_vmlinux(sonde, game, other_build, tmp_path):
    first = game.code[1]
    offsets = [game.functions[name][0] - first for name in lib.FUNCTIONS]
    recording = kernel_recording(tmp_path / "perf.data", 4 << 20, offsets, game.build_id)
    assert names(sonde, recording, "--vmlinux", game.path) == lib.FUNCTIONS
    assert names(sonde, recording, "--symdir", game.path) == lib.FUNCTIONS
    assert names(sonde, recording, "--vmlinux", other_build.path) == [None] * 3
    assert "another build of the kernel" in warnings(
        sonde, recording, "--vmlinux", other_build.path
    )


def test_perf_map(sonde, tmp_path):
    data = PerfData()
    data.mmap(PID, 0x10000, 0x1000, "//anon")
    for address in (0x10000, 0x10050, 0x10100):
        data.sample(PID, [address])
    recording = data.write(tmp_path / "perf.data")
    text = "10000 40 old code\nnonsense\n0x10040 0x20 JS:*add /app.js:3\n10000 40 new code\n"
    path = sonde.write(f"root/tmp/perf-{PID}.map", text)
    expected = ["new code", "JS:*add /app.js:3", None]
    assert names(sonde, recording, "--symdir", path) == expected
    assert names(sonde, recording, "--symfs", "root") == expected


def test_perf_map_of_this_machine(sonde, tmp_path):
    pid, data = os.getpid(), as_this_machine(PerfData())
    data.mmap(pid, 0x10000, 0x1000, "//anon")
    data.sample(pid, [0x10004])
    with open(f"/tmp/perf-{pid}.map", "w") as out:
        out.write("10000 40 compiled\n")
    try:
        assert names(sonde, data.write(tmp_path / "perf.data")) == ["compiled"]
    finally:
        os.remove(out.name)


def test_the_summary_ranks_libraries_without_symbols(sonde, game, other_build, tmp_path):
    data = PerfData()
    small = lib.add_mapping(data, other_build, "/lib/libsmall.so", base=0x1000_0000)
    large = lib.add_mapping(data, game, "/lib/liblarge.so", base=0x2000_0000)
    data.mmap(PID, 0x1000, 0x1000, "/bin/app")
    data.symbols("/bin/app", {"main": (0, 0x100)})
    at = game.functions["hidden_sum"][2]
    for stack, count in (
        ([small + at], 1),
        ([large + at, large + at], 60),
        ([0x1010, large + at], 39),
    ):
        for _ in range(count):
            data.sample(PID, stack)
    recording = data.write(tmp_path / "perf.data")
    assert [
        tuple(row.values()) for row in sonde.json("summary", recording)["symbols"]["unresolved"]
    ] == [
        (0.6, 0.99, "/lib/liblarge.so", game.build_id.hex()),
        (0.01, 0.01, "/lib/libsmall.so", other_build.build_id.hex()),
    ]
    both = ("--symdir", game.path, "--symdir", other_build.path)
    assert "symbols" not in sonde.json("summary", recording, *both)


def lines_of(sonde, recording, *options):
    return sonde.query(
        recording, "select name, line_number from stack_profile_symbol order by 1, 2", *options
    )


def test_symbols_stay_with_a_library_recording(sonde, game, recording, tmp_path):
    sonde.run("import", recording)
    assert names(sonde, "last") == NONE_NAMED
    symbols = game.copy(tmp_path / "libgame.so")
    lines = lines_of(sonde, "last", "--symdir", symbols.path, "--lines")
    sonde.run("report", "last", "--symdir", symbols.path)
    symbols.path.unlink()
    assert names(sonde, "last") == ALL_NAMED
    assert lines and lines_of(sonde, "last", "--lines") == lines
    assert lines_of(sonde, "last") == []
    assert names(sonde, recording) == NONE_NAMED
    rows = sonde.json("report", "last", "--dsos", "libgame.so", "--sort", "symbol")
    assert sorted(row["symbol"] for row in rows) == lib.FUNCTIONS


def test_damaged_kept_names_only_warn(sonde, game, recording):
    sonde.run("import", recording)
    sonde.run("report", "last", "--symdir", game.path, "--lines")
    (kept,) = sonde.home.rglob("sonde-names")
    whole = kept.read_bytes()
    for damaged in [*truncations(whole, 10), *mutations(whole, 20)]:
        kept.write_bytes(damaged)
        sonde.run("report", "last", "--lines")
    kept.write_bytes(whole.replace(b"names 1", b"names 2"))
    assert "newer Sonde" in warnings(sonde, "last")


def test_a_bundle_carries_names_to_another_machine(sonde, game, tmp_path):
    addresses = [at for name in lib.FUNCTIONS for at in game.functions[name][::4]] * 50
    recording = lib.record(game, addresses=addresses).write(tmp_path / "perf.data")
    symbols = game.copy(tmp_path / "libgame.so")
    expected = names(sonde, recording, "--symdir", symbols.path)
    lines = lines_of(sonde, recording, "--symdir", symbols.path, "--lines")
    sonde.run("export", recording, "--symdir", symbols.path, "--lines", "-o", "run.sonde")
    assert (tmp_path / "run.sonde").stat().st_size < recording.stat().st_size
    symbols.path.unlink()
    recording.unlink()

    assert None not in expected and names(sonde, "run.sonde") == expected
    assert lines_of(sonde, "run.sonde", "--lines") == lines
    assert warnings(sonde, "run.sonde") == ""
    sonde.run("import", "run.sonde")
    sonde.run("export", "last", "--to", "bundle", "-o", "again")
    assert names(sonde, "again") == expected


def test_a_bundle_keeps_its_names_however_it_travels(sonde, game, recording, tmp_path):
    sonde.run("export", recording, "--symdir", game.path, "-o", "run.sonde")
    bundle = (tmp_path / "run.sonde").read_bytes()
    sonde.write("packed", gzip.compress(bundle))
    lib.archive(tmp_path / "artifact.zip", {"out/": "", "out/run.sonde": bundle})
    sonde.run("export", "artifact.zip", "-o", "again.sonde")
    for name in ("packed", "artifact.zip", "again.sonde"):
        assert names(sonde, name) == ALL_NAMED
    assert "hidden_sum" in sonde.run("report", "-", stdin=bundle).stdout


def test_a_function_has_the_name_that_its_callers_use(sonde, game, recording, tmp_path):
    """As in glibc, whose debug files should not rename what the stripped library calls `pow`."""
    renamed = game.copy(
        tmp_path / "glibc.so",
        *("--redefine-sym", "exported=exported@@GLIBC_2.29"),
        *("--redefine-sym", "hidden_mix=example.org/game@v1.mix"),
    )
    found = names(sonde, recording, "--symdir", renamed.path)
    assert found[::2] == ["exported", "example.org/game@v1.mix", "hidden_sum"]

    sonde.write(
        "alias.c",
        "static int __GI___libc_write(int x) { return x + 1; }\n"
        'int write(int) __attribute__((weak, alias("__GI___libc_write")));\n'
        "void *in_use = __GI___libc_write;\n",
    )
    flags = [*lib.TARGETS["arm64"], "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id"]
    lib.tool("clang", *flags, tmp_path / "alias.c", "-o", tmp_path / "alias.so")
    alias = lib.Library(tmp_path / "alias.so")
    calls = lib.record(alias, addresses=alias.functions["__GI___libc_write"][:1])
    assert names(sonde, calls.write(tmp_path / "alias.data"), "--symdir", alias.path) == ["write"]


def test_a_symbol_file_that_is_cut_short_or_compressed_is_called_so(sonde, game, recording):
    whole = game.path.read_bytes()
    sonde.write("half.so", whole[:-1000])
    assert "half.so is cut short" in warnings(sonde, recording, "--symdir", "half.so")
    sonde.write("symbols.tgz", gzip.compress(whole))
    assert "Unpack it" in warnings(sonde, recording, "--symdir", "symbols.tgz")


def test_a_bundle_never_replaces_its_recording(sonde, recording):
    before = recording.read_bytes()
    sonde.error("export", recording, "--to", "bundle", "-o", recording, status=(1, 2))
    assert recording.read_bytes() == before


def test_one_function_by_line_and_address(sonde, game, tmp_path):
    addresses = game.functions["hidden_sum"][::4]
    recording = lib.record(game, addresses=[*addresses, game.functions["exported"][0]])
    path = recording.write(tmp_path / "perf.data")
    rows = sonde.json("report", path, "--annotate", "hidden_sum", "--symdir", game.path)
    assert len({row["address"] for row in rows}) == len(rows) == len(addresses)
    assert {row["symbol"] for row in rows} == {"hidden_sum"}
    loop_body = lib.SOURCE.splitlines().index("        total += hidden_mix(i);") + 1
    assert any(str(row["line"]).endswith(f"game.c:{loop_body}") for row in rows)


def test_missing_paths_and_programs_are_named(sonde, game, recording):
    for option in ("--symdir", "--symfs", "--kallsyms", "--vmlinux", "--mapping"):
        said = sonde.error("report", recording, option, "absent")
        assert option in said and "absent" in said
    said = sonde.error("report", recording, "--symdir", game.path, "--lines", env={"PATH": "/none"})
    assert "llvm-symbolizer" in said


def test_a_failing_symbolizer_is_quoted_by_its_first_line(sonde, game, recording):
    program = sonde.write("fail", "#!/bin/sh\nprintf 'the cause\\nmore\\n' >&2; exit 1\n")
    program.chmod(0o755)
    options = ("--symdir", game.path, "--lines")
    done = sonde.run("report", recording, *options, env={"SONDE_SYMBOLIZER": str(program)})
    assert "failed: the cause\n" in done.stderr


def test_damaged_symbol_files_do_no_harm(sonde, game, recording):
    whole = game.path.read_bytes()
    (sections_at,) = struct.unpack_from("<Q", whole, 40)
    copies = truncations(whole, 10)
    copies += [head + whole[1024:] for head in mutations(whole[:1024], 20)]
    copies += [whole[:sections_at] + tail for tail in mutations(whole[sections_at:], 20)]
    for damaged in copies:
        sonde.run("report", recording, "--symdir", sonde.write("libgame.so", damaged))


@pytest.mark.skipif(sys.platform != "linux", reason="it compiles for this machine")
def test_cxx_names_are_demangled_unless_asked_not_to(sonde, tmp_path):
    source = sonde.write(
        "a.cc", "namespace game { int tick(const char *p, long n) { return p[n]; } }"
    )
    path = tmp_path / "liba.so"
    lib.tool("g++", "-shared", "-fPIC", "-Wl,--build-id", source, "-o", path)
    library = lib.Library(path)
    data = lib.record(library, addresses=[library.functions["_ZN4game4tickEPKcl"][0]])
    report = ("report", data.write(tmp_path / "perf.data"), "--symdir", path, "--sort", "symbol")
    assert sonde.json(*report)[0]["symbol"] == "game::tick(char const*, long)"
    assert sonde.json(*report, "--no-demangle")[0]["symbol"] == "_ZN4game4tickEPKcl"


@pytest.mark.parametrize("knows_bias", [True, False], ids=["android-11", "android-10"])
@pytest.mark.parametrize(
    "path, start_offset", [("libgame.so", 0), ("base.apk!libgame.so", 1 << 20)]
)
def test_samples_and_allocations_of_a_trace(sonde, game, tmp_path, knows_bias, path, start_offset):
    offset, address, size = game.code
    bias = address - offset if knows_bias else 0
    start, end = address // lib.PAGE * lib.PAGE, -(-(address + size) // lib.PAGE) * lib.PAGE
    mapping = {1: 1, 2: 1, 3: start_offset, 4: start, 5: end, 6: bias, 7: 1}
    mapping[8] = start_offset + offset // lib.PAGE * lib.PAGE
    rel_pc = game.functions["hidden_mix"][0] - address + offset + bias
    interned = {16: {1: 1, 2: game.build_id}, 17: {1: 1, 2: path}, 19: mapping}
    interned |= {6: {1: 1, 3: 1, 4: rel_pc}, 7: {1: 1, 2: 1}}
    samples, heap = Trace(), Trace()
    samples.packet({12: interned, 66: {1: 0, 2: 9, 3: 9, 4: 1, 5: 2}}, 1000, flags=STATE_CLEARED)
    dump = {1: 9, 2: {1: 1, 2: 4096, 5: 1}, 9: 1000}
    heap.packet({12: interned, 37: {5: dump, 7: 0}}, 1000, flags=STATE_CLEARED)

    debug = game.debug_only(tmp_path / "libgame.sym.so")
    for trace in (samples, heap):
        recording = sonde.write("trace", trace.bytes())
        (row,) = sonde.json("summary", recording)["symbols"]["unresolved"]
        assert (row["share"], row["build_id"]) == (1, game.build_id.hex())
        sql = "select name from stack_profile_frame"
        assert sonde.query(recording, sql, "--symdir", debug.path) == [("hidden_mix",)]
