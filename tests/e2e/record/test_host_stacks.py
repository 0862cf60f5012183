"""The callers that `sonde cpu` finds on this machine with no option, and the names it keeps."""

import collections
import os
import platform
import re
import resource
import shutil
import signal
import struct
import subprocess

import pytest
from support import host
from support.waiting import wait_until

pytestmark = host.linux_only

RECORD = ("cpu", "--no-summary", "-e", "cpu-clock:u", "-F", 1000, "-o", "perf.data", "--")
OPTIMISED = ("-O2", "-fomit-frame-pointer")


@pytest.fixture(autouse=True)
def perf_events(sonde):
    host.skip_if_forbidden(sonde, "stat", "-e", "task-clock", "--", "true")


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return host.build(tmp_path_factory.mktemp("shapes"), "stack_shapes.c", *OPTIMISED)


def stacks(sonde):
    """The samples of each stack."""
    lines = sonde.run("flame", "perf.data", "--folded", "--samples").stdout.splitlines()
    return collections.Counter({s: int(n) for s, n in (line.rsplit(" ", 1) for line in lines)})


def samples_matching(sonde, pattern):
    return sum(n for stack, n in stacks(sonde).items() if re.search(pattern, stack))


def assert_stacks(sonde, pattern, may_be_cut=False):
    """Nearly all samples are in the program's loop, and each of those has this stack.

    With `may_be_cut`, a few may lack its outer callers, as when Go has preempted the loop.
    """
    found = stacks(sonde)
    right = [stack for stack in found if re.search(pattern, stack)]
    assert sum(found[stack] for stack in right) >= max(50, 0.9 * sum(found.values())), found
    wrong = [stack for stack in found if re.search(r"\bleaf\b", stack) and stack not in right]
    if may_be_cut:
        whole = {stack.split("leaf")[0] for stack in right}
        wrong = [s for s in wrong if not any(w.endswith(s.split("leaf")[0]) for w in whole)]
    assert wrong == []


def broken_share(sonde):
    return sonde.json("summary", "perf.data")["samples"]["broken_share"]


@pytest.mark.parametrize(
    "shape, pattern",
    [
        (["plain"], r"^_start;.*;main;middle;leaf"),
        (["thread"], r"^[^;]*(clone|libc)[^;]*;(.*;)?worker;middle;leaf"),
        (["signal"], r"^_start;.*;main;.*;handler;middle;leaf"),
        (["clock"], r"^_start;.*;main;middle;leaf"),
        (["recursion", 20], r"^_start;.*;main(;recurse){20};middle;leaf"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_optimised_code_has_whole_stacks(sonde, shapes, shape, pattern):
    sonde.run(*RECORD, shapes, *shape)
    assert_stacks(sonde, pattern)
    assert broken_share(sonde) < 0.02


@pytest.mark.parametrize(
    "flags",
    [["-static"], ["-no-pie"], ["-g", "-gz", "-fno-asynchronous-unwind-tables"]],
    ids=" ".join,
)
def test_other_builds(sonde, tmp_path, flags):
    sonde.run(*RECORD, host.build(tmp_path, "stack_shapes.c", *OPTIMISED, *flags))
    assert_stacks(sonde, r"^_start;.*;main;middle;leaf")


def test_a_stub_without_a_table_keeps_its_caller(sonde, tmp_path):
    host.needs("ld.lld")
    program = host.build(tmp_path, "stack_shapes.c", *OPTIMISED, "-fuse-ld=lld")
    sonde.run(*RECORD, program, "stub")
    assert_stacks(sonde, r"^_start;.*;main;middle;leaf")
    assert broken_share(sonde) < 0.02


def test_frame_pointers_lead_on_from_where_the_copy_ends(sonde, tmp_path):
    program = host.build(tmp_path, "stack_shapes.c", "-fno-omit-frame-pointer")
    sonde.run(*RECORD, program, "recursion", 100)
    assert_stacks(sonde, r";main(;recurse){100};middle;leaf")
    assert broken_share(sonde) < 0.02


@pytest.mark.parametrize(
    "shape, pattern",
    [
        (["large_frame"], r"^large_frame;middle;leaf"),
        (["recursion", 100], r"^(recurse;)+middle;leaf"),
    ],
    ids=["large frame", "recursion"],
)
def test_a_stack_beyond_the_copy_is_cut_and_said_to_be(sonde, shapes, shape, pattern):
    sonde.run(*RECORD, shapes, *shape)
    assert_stacks(sonde, pattern)
    assert broken_share(sonde) > 0.9


def test_only_call_chains_are_kept_and_linux_perf_reads_them(sonde, shapes):
    sonde.run(*RECORD, shapes)
    assert host.size_of(sonde.folder / "perf.data") < 10_000 + 150 * sum(stacks(sonde).values())
    command = [host.needs("perf"), "script", "-F", "ip,sym", "-i", sonde.folder / "perf.data"]
    chains = re.findall(r"leaf\n.* middle\n.* main\n", subprocess.check_output(command, text=True))
    assert len(chains) == samples_matching(sonde, ";main;middle;leaf")


GO = """package main

import "time"

//go:noinline
func leaf() (sum int) {
    for i := 0; i < 1000000; i++ { sum += i * i }
    return
}

//go:noinline
func middle() int { return leaf() + 1 }

func main() {
    for i := 0; i < 400; i++ { middle(); time.Now() }
}
"""


def test_go_keeps_the_caller_of_a_function_without_a_frame(sonde):
    source = sonde.write("program.go", GO)
    subprocess.run([host.needs("go"), "build", source], cwd=sonde.folder, check=True)
    sonde.run(*RECORD, "./program")
    assert_stacks(
        sonde, r"^runtime.goexit[^;]*;runtime.main;main.main;main.middle;main.leaf", may_be_cut=True
    )


GO_BEYOND_THE_COPY = """package main

func bare()

//go:noinline
func leaf(room *[100000]byte) {
    for i := 0; i < 400000000; i++ { room[i&255]++ }
}

//go:noinline
func large() { var room [100000]byte; leaf(&room) }

//go:noinline
func middle() { bare() }

func main() { middle() }
"""


def test_go_gets_no_false_caller_beyond_the_copy(sonde):
    if platform.machine() != "x86_64":
        pytest.skip("the function without a frame is x86-64 code")
    sonde.write("go.mod", "module program\n")
    sonde.write("program.go", GO_BEYOND_THE_COPY)
    sonde.write(
        "bare.s", '#include "textflag.h"\nTEXT ·bare(SB),NOFRAME,$0\nCALL ·large(SB)\nRET\n'
    )
    subprocess.run([host.needs("go"), "build"], cwd=sonde.folder, check=True)
    sonde.run(*RECORD, "./program")
    assert_stacks(sonde, r"^main.bare[^;]*;(main.large[^;]*;)+main.leaf", may_be_cut=True)
    assert broken_share(sonde) > 0.9


def renamed(folder, name, *flags):
    """The program, with another name for `leaf`."""
    program = host.build(folder, "stack_shapes.c", f"-Dleaf={name}", *flags)
    return program.rename(folder / name)


def test_a_deleted_program_keeps_names_and_callers(sonde, shapes):
    sonde.run(*RECORD, "sh", "-c", 'cp "$0" copy; ./copy; rm copy', shapes)
    assert samples_matching(sonde, ";main;middle;leaf") > 100


def test_a_deleted_library_keeps_its_names(sonde):
    library = host.build(sonde.folder, "stack_shapes.c", "-shared", "-fPIC")
    subprocess.run(["cc", library, "-o", sonde.folder / "program"], check=True)
    sonde.run(*RECORD, "sh", "-c", './program; rm "$0"', library)
    assert samples_matching(sonde, ";main;middle;leaf") > 100


@pytest.mark.parametrize("replace", ["cp", "mv"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_each_build_at_one_path_has_its_own_names(sonde, replace, build_id):
    for name, level in (("first", "-O1"), ("other", "-O2")):
        renamed(sonde.folder, name, level, "-no-pie", f"-Wl,--build-id={build_id}")
    script = f"{replace} first program; ./program; {replace} other program; ./program thread"
    sonde.run(*RECORD, "sh", "-c", script)
    assert samples_matching(sonde, ";main;middle;first") > 100
    assert samples_matching(sonde, ";worker;middle;other") > 100
    assert samples_matching(sonde, ";main;middle;other|;worker;middle;first") == 0


def test_a_program_in_another_mount_namespace_has_its_own_names(sonde):
    private = [host.needs("unshare"), "--mount", "sh", "-c"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces are not allowed")
    (sonde.folder / "bin").mkdir()
    shutil.copy(renamed(sonde.folder, "outside"), sonde.folder / "bin" / "program")
    renamed(sonde.folder, "inside")
    sonde.run(*RECORD, *private, "mount -t tmpfs none bin; cp inside bin/program; bin/program")
    assert samples_matching(sonde, ";main;middle;inside") > 100
    assert samples_matching(sonde, "outside") == 0


def notes(sonde):
    return " ".join(sonde.run("summary", "perf.data").stdout.split())


def test_stacks_that_all_lack_their_callers_are_broken(sonde, shapes):
    sonde.run(*RECORD[:-1], "--call-graph", "fp", "--", shapes)
    assert broken_share(sonde) > 0.9
    assert "Record with --call-graph dwarf" in notes(sonde)


def test_a_stripped_program_is_judged_only_by_an_unwinder(sonde, tmp_path):
    program = host.build(tmp_path, "stack_shapes.c", *OPTIMISED, "-static", "-s")
    sonde.run(*RECORD, program)
    assert broken_share(sonde) < 0.02
    sonde.run(*RECORD[:-1], "--call-graph", "fp", "--", program)
    assert broken_share(sonde) is None
    assert "cannot be told whether the stack is whole" in notes(sonde)


def test_folded_stacks_with_unfamiliar_roots_are_not_judged(sonde):
    sonde.write("perf.data", "serve;parse 7\nserve;reply 3\n")
    assert broken_share(sonde) is None
    assert "this format does not say where threads start" in notes(sonde)


SCRIPT = """
function leaf() { let sum = 0; for (let i = 0; i < 1e5; i++) sum += Math.sqrt(i) % 3; return sum }
while (process.cpuUsage().user < 4e5) leaf()
"""


def test_jit_code_without_names_gets_its_runtimes_flag(sonde):
    sonde.run(*RECORD, host.needs("node"), "-e", SCRIPT)
    assert "JIT code without names. Start node with --perf-basic-prof" in notes(sonde)
    assert broken_share(sonde) < 0.05


def test_pythons_trampolines_are_walked_through(sonde, tmp_path):
    if platform.machine() != "x86_64":
        pytest.skip("the trampoline is x86-64 code")
    sonde.run(*RECORD, host.build(tmp_path, "stack_shapes.c", *OPTIMISED), "trampoline")
    assert_stacks(sonde, r"^_start;.*;main;\[JIT cache\];middle;leaf")


def test_a_full_disk_leaves_a_header_that_counts_every_whole_record(sonde, shapes):
    limit = 8000

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert "cannot write" in sonde.error(*RECORD, shapes, preexec_fn=limit_files)
    start, size = struct.unpack_from("<QQ", (sonde.folder / "perf.data").read_bytes(), 40)
    assert limit - 300 < start + size <= limit
    assert samples_matching(sonde, ";main;middle;leaf") > 40


def test_a_killed_recording_says_that_it_was_never_finished(sonde, shapes):
    sonde.run(*RECORD, shapes)
    assert "never finished" not in notes(sonde)
    (sonde.folder / "perf.data").unlink()
    script = '"$0"; exec sleep 60'
    recorder = sonde.start(*RECORD, "sh", "-c", script, shapes, start_new_session=True)
    with host.running(recorder):
        wait_until(lambda: host.size_of(sonde.folder / "perf.data") > 10_000)
        os.killpg(recorder.pid, signal.SIGKILL)
    assert "never finished" in notes(sonde)
    assert samples_matching(sonde, ";main;middle;leaf") > 50
