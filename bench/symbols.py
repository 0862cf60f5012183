#!/usr/bin/env python3
"""Time naming a million distinct addresses of a large C++ library, beside perf and LLVM."""

import concurrent.futures
import json
import pathlib
import random
import re
import shutil
import struct
import subprocess
import sys

import harness

BASE = 0x7F00_0000_0000
PID = 1000


def output(*command: object) -> str:
    argv = [str(word) for word in command]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def default_library() -> pathlib.Path:
    found = sorted(pathlib.Path("/usr/lib").glob("*/libLLVM*.so.*"))
    if not found:
        sys.exit("Install llvm, or give --library.")
    return found[-1].resolve()


def functions(library: pathlib.Path) -> list[range]:
    listing = output("llvm-nm", "-S", library) or output("llvm-nm", "-SD", library)
    rows = re.findall(r"^(\w+) (\w+) [tTW] ", listing, re.MULTILINE)
    return [range(int(at, 16), int(at, 16) + int(size, 16)) for at, size in rows]


def choose_addresses(library: pathlib.Path, count: int) -> list[int]:
    generator = random.Random(1)
    candidates = functions(library)
    weights = [len(function) for function in candidates]
    if sum(weights) < 4 * count:
        sys.exit(f"{library} is too small for {count} addresses.")
    chosen: dict[int, None] = {}
    while len(chosen) < count:
        picks = generator.choices(candidates, weights, k=count - len(chosen))
        chosen.update((generator.choice(function), None) for function in picks)
    return list(chosen)


def record(kind: int, misc: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def write_recording(path: pathlib.Path, library: pathlib.Path, addresses: list[int]) -> None:
    """A perf.data with the library mapped, and one sample of cpu-clock at each address."""
    headers = output("llvm-readelf", "-ln", library)
    build_id = bytes.fromhex("".join(re.findall(r"Build ID: (\w+)", headers)[:1]))
    user, has_build_id, ip_and_tid = 2, 1 << 14, 3
    name = bytes(library) + bytes(8 - len(bytes(library)) % 8)
    data = b""
    for segment in re.findall(r"LOAD +(\w+) +(\w+) +\w+ +\w+ +(\w+) R.E", headers):
        offset, start, size = (int(field, 16) for field in segment)
        mapping = struct.pack("<IIQQQ", PID, PID, BASE + start, size, offset)
        mapping += struct.pack("<I20sII", len(build_id), build_id, 5, 2) + name
        data += record(10, user | (has_build_id if build_id else 0), mapping)
    data += b"".join(record(9, user, struct.pack("<QII", BASE + at, PID, PID)) for at in addresses)
    attr = struct.pack("<IIQQQ", 1, 112, 0, 1000, ip_and_tid).ljust(128, b"\0")
    header = struct.pack("<8sQQQQQQ", b"PERFILE2", 104, 128, 104, 128, 232, len(data))
    path.write_bytes(header.ljust(104, b"\0") + attr + data)


def write_inputs(
    library: pathlib.Path, count: int, recording: pathlib.Path, listing: pathlib.Path
) -> None:
    addresses = choose_addresses(library, count)
    write_recording(recording, library, addresses)
    listing.write_text("".join(f"{at:#x}\n" for at in addresses))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--library", type=pathlib.Path, help="default: the system's libLLVM")
    parser.add_argument("--addresses", type=int, default=1_000_000)
    options = parser.parse_args()
    library = options.library or default_library()
    recording, listing = options.work / "addresses.data", options.work / "addresses.txt"
    # A child's peak memory starts at its parent's, so this process must stay small.
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        pool.submit(write_inputs, library, options.addresses, recording, listing).result()

    given = [recording, "--no-cache", "--symdir", library]
    count = "select count(*) as frames, count(distinct name) as functions from stack_profile_frame"
    sql = count + " where name != ''"
    (named,) = json.loads(output(options.sonde, "query", *given, sql, "--format", "json"))
    if named["frames"] != options.addresses:
        sys.exit(f"Only {named['frames']} of {options.addresses} addresses were named.")
    print(f"{library.name}: {named['frames']:,} addresses in {named['functions']:,} functions\n")

    commands: dict[str, harness.Command] = {
        "sonde report": [options.sonde, "report", *given, "--sort", "symbol", "--format", "csv"]
    }
    if shutil.which("perf"):
        commands["perf report"] = ["perf", "report", "-i", recording, "--stdio", "--sort", "symbol"]
    script = 'exec llvm-symbolizer --no-inlines --obj="$0" < "$1"'
    commands["llvm-symbolizer"] = ["sh", "-c", script, library, listing]
    harness.print_comparison(harness.compare(commands, options.runs))


if __name__ == "__main__":
    main()
