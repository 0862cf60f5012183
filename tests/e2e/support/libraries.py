"""Builds small libraries for several machines, and recordings that sampled them."""

import dataclasses
import pathlib
import re
import shutil
import subprocess
import sys
import unittest
import zipfile

from .perf_builder import PerfData

TARGETS = {
    "x86-64": ["--target=x86_64-linux-gnu"],
    "arm64": ["--target=aarch64-linux-android"],
    "thumb": ["--target=armv7a-linux-androideabi", "-mthumb"],
}
PAGE = 4096
PID = 5_000_000  # Larger than any real pid, so no file of this machine is about it.
FUNCTIONS = ["exported", "hidden_mix", "hidden_sum"]
SOURCE = """\
volatile int sink;
const char padding[20000] = {1};

static inline __attribute__((always_inline)) int innermost(int x)
{
    sink = x * 3;
    return sink + 1;
}

static inline __attribute__((always_inline)) int middle(int x)
{
    sink = innermost(x) ^ 5;
    return sink;
}

static __attribute__((noinline)) int hidden_mix(int x)
{
    sink = x;
    return middle(x) + padding[x];
}

static __attribute__((noinline)) int hidden_sum(int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += hidden_mix(i);
    return total;
}

int exported(int x)
{
    return hidden_sum(x) + hidden_mix(x + SALT);
}
"""

LACKS_TOOLCHAIN = sys.platform != "linux" and not shutil.which("llvm-objcopy")
# Not a mark of pytest's, since the browser tests use this module without it.
needs_toolchain = unittest.skipIf(LACKS_TOOLCHAIN, "LLVM is not in PATH")


def tool(*argv, **options):
    done = subprocess.run([*map(str, argv)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@dataclasses.dataclass
class Library:
    path: pathlib.Path

    @property
    def build_id(self):
        found = re.search(r"Build ID: (\w+)", tool("llvm-readelf", "-n", self.path))
        return bytes.fromhex(found[1]) if found else None

    @property
    def code(self):
        """The offset, address and size of the executable segment."""
        row = re.search(
            r"LOAD +(\w+) +(\w+) +\w+ +\w+ +(\w+) R E", tool("llvm-readelf", "-l", self.path)
        )
        return tuple(int(field, 16) for field in row.groups())

    @property
    def functions(self):
        """Each one's addresses."""
        rows = re.findall(r"(\w+) (\w+) [tT] (\w+)", tool("llvm-nm", "-S", self.path))
        thumb_bit = int("EM_ARM" in tool("llvm-readobj", "-h", self.path))
        starts = {name: (int(at, 16) & ~thumb_bit, int(size, 16)) for at, size, name in rows}
        return {name: range(at, at + size) for name, (at, size) in starts.items()}

    def copy(self, path, *objcopy_options):
        path.parent.mkdir(parents=True, exist_ok=True)
        tool("llvm-objcopy", *objcopy_options, self.path, path)
        return Library(path)

    def stripped(self, path, *more):
        return self.copy(path, "--strip-all", *more)

    def debug_only(self, path):
        return self.copy(path, "--only-keep-debug")


def build(folder, machine="arm64", salt=1, build_id=True, name="libgame.so", page=PAGE):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "game.c").write_text(SOURCE)
    flags = ["-O1", "-gdwarf-4", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", f"-DSALT={salt}"]
    flags += [f"-Wl,--build-id={'sha1' if build_id else 'none'},-z,max-page-size={page}"]
    tool("clang", *TARGETS[machine], *flags, folder / "game.c", "-o", folder / name)
    return Library(folder / name)


def add_mapping(data, library, path, base=0x7000_0000, shift=0, with_id=True, page=PAGE):
    """Maps the code as a loader would, `shift` bytes into its file. Addresses are base + vaddr."""
    offset, address, size = library.code
    start, end = address // page * page, -(-(address + size) // page) * page
    build_id = library.build_id if with_id else None
    data.mmap(
        PID, base + start, end - start, path, offset // page * page + shift, build_id=build_id
    )
    return base


def record(library, path="/data/app/lib/libgame.so", addresses=None, **mapping):
    """A sample at each address: by default, at the first and the last byte of each function."""
    data = PerfData()
    data.comm(PID, "game")
    base = add_mapping(data, library, path, **mapping)
    functions = library.functions
    for address in addresses or [functions[name][at] for name in FUNCTIONS for at in (0, -1)]:
        data.sample(PID, [base + address])
    return data


def names(sonde, recording, *options):
    """The function of each sample, or None."""
    rows = sonde.query(
        recording,
        """select nullif(f.name, '') from perf_sample s
           join stack_profile_callsite c on c.id = s.callsite_id
           join stack_profile_frame f on f.id = c.frame_id order by s.ts""",
        *options,
    )
    return [name for (name,) in rows]


ALL_NAMED = [name for name in FUNCTIONS for _ in range(2)]
NONE_NAMED = [None] * len(ALL_NAMED)


def archive(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as out:
        for name, source in members.items():
            out.writestr(name, source if isinstance(source, (str, bytes)) else source.read_bytes())
    return path


def aligned_apk(path, entry, library):
    """Stores a library at a page boundary, as zipalign does, and returns its offset."""
    with zipfile.ZipFile(path, "w") as out:
        out.writestr("classes.dex", bytes(5000))
        info = zipfile.ZipInfo(entry)
        info.extra = bytes(-(out.fp.tell() + 30 + len(entry)) % PAGE)
        out.writestr(info, library.path.read_bytes())
    return path.read_bytes().index(b"\x7fELF")
