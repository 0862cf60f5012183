"""32-bit Arm stacks, by .ARM.exidx and by DWARF."""

import struct
import sys

import pytest
from support import libraries as lib
from support.perf_builder import REGS_USER, STACK_USER, USUAL_FIELDS, Event, PerfData, u64

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="unwinding needs libdw")

# Each function's mode, its directives for .ARM.exidx, and those for DWARF.
FUNCTIONS = {
    "entry": ("arm", ".cantunwind", ".cfi_undefined lr"),
    "framed": (
        "thumb",
        ".personality leaf; .save {r4, r7, lr}; .setfp r7, sp, #4; .pad #64",
        ".cfi_def_cfa r7, 8; .cfi_offset lr, -4; .cfi_offset r7, -8",
    ),
    "large": (
        "arm",
        ".save {r4-r11, lr}; .vsave {d8-d9}; .pad #1024",
        ".cfi_def_cfa_offset 1076; .cfi_offset lr, -4; .cfi_offset r7, -24",
    ),
    "small": ("thumb", ".save {r4, lr}; .pad #8", ".cfi_def_cfa_offset 16; .cfi_offset lr, -4"),
    "leaf": ("thumb", "", ""),
}
SMALL = "nop; push {r4, lr}; sub sp, #8; add sp, #8; pop {r4, pc}; bx lr; nop; nop"
SP = 0xBEFF_0000
WHOLE = "entry;framed;large;small;leaf"


def assembly(tables):
    text = ".syntax unified; .fpu neon; .cfi_sections .debug_frame\n"
    for name, (mode, exidx, dwarf) in FUNCTIONS.items():
        body = SMALL if name == "small" else "nop; nop; nop; nop"
        if tables == "exidx":
            body = f".fnstart; {exidx}; {body}; .fnend"
        else:
            body = f".cfi_startproc; {dwarf}; {body}; .cfi_endproc"
        text += f".{mode}; .balign 4; .globl {name}; .type {name}, %function\n"
        text += f"{name}: {body}; .size {name}, . - {name}\n"
    return text


def unwind(sonde, tables, kernel="armv7l", copied=None, start=("leaf", 2), popped=0):
    path = sonde.folder / "liba.so"
    flags = ["-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id,-Bsymbolic,-e,entry"]
    source = sonde.write("a.s", assembly(tables))
    lib.tool("clang", *lib.TARGETS["thumb"], *flags, source, "-o", path)
    library = lib.Library(path)
    count = 33 if kernel == "aarch64" else 16
    data = PerfData(Event(fields=USUAL_FIELDS | REGS_USER | STACK_USER, regs_mask=2**count - 1))
    data.text_feature(6, kernel)
    base = lib.add_mapping(data, library, "/system/lib/liba.so")
    at = library.functions

    def back(name):
        """In Thumb code the call is the last instruction, so the low bit leads past its end."""
        return base + at[name].stop + (1 if FUNCTIONS[name][0] == "thumb" else -4)

    small = [0, 0, 0, back("large")]
    frame_pointer = SP + 16 + 1076 + 100 + 4  # Below its frame, "framed" has used alloca.
    large = [0] * 260 + [0, 0, 0, frame_pointer, 0, 0, 0, 0, back("framed")]
    framed = [0] * 25 + [0, 0, back("entry")]
    words = small[popped:] + large + framed
    stack = struct.pack(f"<{len(words)}I", *words).ljust(1280, b"\0")
    registers = [0] * count
    registers[13:15] = SP + 4 * popped, back("large" if popped == len(small) else "small")
    registers[-1] = pc = base + at[start[0]][start[1]]
    data.sample(lib.PID, [pc], tail=u64(1, *registers, len(stack)) + stack + u64(copied or 1280))
    body = data.records[-1][8:].replace(u64(2, 2**64 - 512, pc), u64(0))
    data.records[-1] = data.records[-1][:6] + struct.pack("<H", 8 + len(body)) + body
    recording = data.write(sonde.folder / "perf.data")
    folded = sonde.run("flame", recording, "--folded", "--symdir", path).stdout.split()[0]
    ((error,),) = sonde.query(recording, "select unwind_error from perf_sample", "--symdir", path)
    return folded, error


@pytest.mark.parametrize("kernel", ["armv7l", "aarch64"])
@pytest.mark.parametrize("tables", ["exidx", "dwarf"])
def test_through_arm_and_thumb_frames(sonde, tables, kernel):
    assert unwind(sonde, tables, kernel) == (WHOLE, None)


def test_a_short_copy_ends_the_stack(sonde):
    assert unwind(sonde, "exidx", copied=64) == ("large;small;leaf", "memory_invalid")


@pytest.mark.parametrize("offset, popped", [(0, 4), (2, 4), (6, 0), (8, 2), (10, 4)])
def test_in_a_prologue_or_an_epilogue(sonde, offset, popped):
    found = unwind(sonde, "exidx", start=("small", offset), popped=popped)
    assert found == ("entry;framed;large;small", None)
