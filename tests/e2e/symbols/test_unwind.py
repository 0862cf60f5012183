"""Whole stacks from copies of the stack, for code without frame pointers."""

import re
import subprocess
import sys

import pytest
from support import host
from support import libraries as lib
from support.perf_builder import REGS_USER, STACK_USER, USUAL_FIELDS, Event, PerfData, u64

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="libdw is for Linux")

PROGRAM = """\
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#define KEPT __attribute__((noinline, noclone))
volatile long sink;

KEPT void leaf(void) { for (int i = 0; i < 300000; i++) sink += i; }
KEPT int compare(const void *a, const void *b) { leaf(); return *(int *)a - *(int *)b; }
KEPT void sorter(void) { int items[] = {2, 1}; qsort(items, 2, sizeof *items, compare); sink++; }
KEPT void handler(int number) { sorter(); sink += number; }
KEPT void outer(int n) { volatile char room[n]; room[0] = 1; raise(SIGUSR1); sink += room[0]; }

int main(int count, char **words)
{
    signal(SIGUSR1, handler);
    while (clock() < CLOCKS_PER_SEC / 4)
        outer(count * 100);
    return !words;
}
"""
WHOLE_STACK = re.compile(r"_start;.*;main;outer;.*;handler;sorter;.*;compare;leaf\b")


def build_program(sonde, *flags):
    source = sonde.write("program.c", PROGRAM)
    lib.tool("gcc", "-O2", "-fomit-frame-pointer", *flags, source, "-o", sonde.folder / "program")
    return sonde.folder / "program"


def assert_whole_stacks(sonde, recording):
    stacks = [
        s for s in sonde.run("flame", recording, "--folded").stdout.splitlines() if ";leaf" in s
    ]
    assert stacks and [s for s in stacks if not WHOLE_STACK.search(s)] == []


def test_a_program_recorded_by_sonde(sonde):
    host.skip_if_forbidden(sonde, "cpu", "-F", 500, "-o", "p.data", "--", build_program(sonde))
    assert_whole_stacks(sonde, "p.data")


@pytest.mark.parametrize(
    "flags", [[], ["-g", "-fno-asynchronous-unwind-tables"], ["-no-pie"]], ids=str
)
def test_a_program_recorded_by_perf(sonde, flags):
    program = build_program(sonde, *flags)
    options = "record -N -o p.data -e cpu-clock:u -F 500 --call-graph dwarf,16384".split()
    command = [host.needs("perf"), *options, program]
    if subprocess.run(command, cwd=sonde.folder, capture_output=True).returncode:
        pytest.skip("perf cannot record here")
    assert_whole_stacks(sonde, "p.data")

    sonde.run("export", "p.data", "-o", "run.sonde")
    sonde.run("import", "p.data")
    assert_whole_stacks(sonde, "last")
    program.unlink()
    assert_whole_stacks(sonde, "last")
    assert_whole_stacks(sonde, "run.sonde")


ARM64 = """\
.macro function name
.globl \\name
.type \\name, %function
\\name: .cfi_startproc
.endm
.macro end name
.cfi_endproc
.size \\name, . - \\name
.endm
function entry
    .cfi_undefined x30
    bl caller
    nop
end entry
function caller
    str x30, [sp, -48]!
    .cfi_def_cfa_offset 48
    .cfi_offset x30, -48
    bl leaf
    nop
end caller
function leaf
    nop
end leaf
function recorded
    stp x29, x30, [sp, -64]!
    .cfi_def_cfa_offset 64
    .cfi_offset x29, -64
    .cfi_offset x30, -56
    bl tableless
    nop
end recorded
.globl tableless
.type tableless, %function
tableless:
    nop
.size tableless, . - tableless
"""


STACK_POINTER = 0x9000


def unwind_arm64(sonde, make_sample):
    """From the functions' addresses, `make_sample` gives pc, x29, x30, a stack and its size."""
    path = sonde.folder / "liba.so"
    flags = ["-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id,--eh-frame-hdr,-Bsymbolic"]
    lib.tool("clang", *lib.TARGETS["arm64"], *flags, sonde.write("a.s", ARM64), "-o", path)
    library = lib.Library(path)
    data = PerfData(Event(fields=USUAL_FIELDS | REGS_USER | STACK_USER, regs_mask=2**33 - 1))
    data.text_feature(6, "aarch64")
    base = lib.add_mapping(data, library, "/system/liba.so")
    at = {name: base + addresses[0] for name, addresses in library.functions.items()}
    pc, frame, link, stack, copied = make_sample(at)
    registers = u64(2, *[0] * 29, frame, link, STACK_POINTER, pc)
    data.sample(lib.PID, [pc], tail=registers + u64(len(stack)) + stack + u64(copied))
    # As the kernel does for such events, leave the user's part out of the call chain.
    data.records[-1] = without_call_chain(data.records[-1], pc)
    recording = data.write(sonde.folder / "perf.data")

    folded = sonde.run("flame", recording, "--folded", "--symdir", path).stdout.split()[0]
    ((error,),) = sonde.query(recording, "select unwind_error from perf_sample", "--symdir", path)
    return folded, error


@pytest.mark.parametrize(
    "copied, expected", [(48, ("entry;caller;leaf", None)), (4, ("caller;leaf", "memory_invalid"))]
)
def test_arm64_with_a_signed_return_address(sonde, copied, expected):
    def sample(at):
        stack = u64(0x2A << 48 | at["entry"] + 4).ljust(48, b"\0")
        return at["leaf"], 0, at["caller"] + 8, stack, copied

    assert unwind_arm64(sonde, sample) == expected


def test_arm64_returns_to_its_tables_after_a_frame_pointer(sonde):
    def sample(at):
        # Each frame record is at the bottom of its frame, as GCC has it.
        stack = (
            u64(STACK_POINTER + 32, at["recorded"] + 8).ljust(32, b"\0")
            + u64(0, at["caller"] + 8).ljust(64, b"\0")
            + u64(at["entry"] + 4).ljust(48, b"\0")
        )
        return at["tableless"], STACK_POINTER, 0, stack, len(stack)

    assert unwind_arm64(sonde, sample) == ("entry;caller;recorded;tableless", None)


def without_call_chain(record, leaf):
    body = record[8:].replace(u64(2, 2**64 - 512, leaf), u64(0))
    return record[:6] + (8 + len(body)).to_bytes(2, "little") + body
