"""Times loading a JVM's heap dump with retained sizes, beside Perfetto's trace processor.

The dump is made here on first use, which needs a JDK, and is kept in the work folder. The trace
processor takes minutes and several gigabytes, so it runs once, whatever --runs says.
"""

import json
import pathlib
import subprocess

import harness

OBJECTS_PER_ENTRY = 6
RETAINED = """
INCLUDE PERFETTO MODULE android.memory.heap_graph.dominator_tree;
SELECT count(*) AS objects, max(dominated_size_bytes) AS most_bytes FROM heap_graph_dominator_tree
"""


def make_dump(work: pathlib.Path, objects: int) -> pathlib.Path:
    dump = work / f"map-{objects}.hprof"
    if not dump.exists():
        partial = work / "partial.hprof"
        partial.unlink(missing_ok=True)
        program = harness.ROOT / "bench" / "programs" / "HeapDump.java"
        entries = str(objects // OBJECTS_PER_ENTRY)
        subprocess.check_call(["java", "-Xmx4g", program, entries, partial])
        partial.replace(dump)
    return dump


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--objects", type=int, default=5_100_000)
    parser.add_argument("--trace-processor", type=pathlib.Path, help="trace_processor_shell")
    args = parser.parse_args()
    dump = make_dump(args.work, args.objects)

    query: harness.Command = [args.sonde, "query", dump, RETAINED, "--no-cache"]
    (answer,) = json.loads(subprocess.check_output([*query, "--format", "json"]))
    print(f"{dump.stat().st_size / 1e6:.0f} MB, {answer['objects']:,} reachable objects\n")
    commands: dict[str, harness.Command] = {
        "sonde query": query,
        "sonde summary": [args.sonde, "summary", dump, "--no-cache"],
        "sonde flame": [args.sonde, "flame", dump, "--no-cache", "-o", args.work / "heap.html"],
    }
    results = harness.compare(commands, args.runs)
    if args.trace_processor:
        results["trace processor"] = harness.run_once([args.trace_processor, "-Q", RETAINED, dump])
    ours = results["sonde query"].cpu_seconds
    rows = [
        (name, f"{m.seconds:.2f} s", f"{m.cpu_seconds:.2f} s", f"{m.peak_mb:.0f} MB")
        + (f"{m.cpu_seconds / ours:.1f}",)
        for name, m in results.items()
    ]
    harness.print_table(("Command", "Time", "CPU time", "Peak memory", "Times Sonde's CPU"), rows)


if __name__ == "__main__":
    main()
