"""dumpsys gfxinfo and meminfo, smaps, and the results of Jetpack's benchmarks."""

import json
from pathlib import Path

import pytest
from support import reports
from support.damage import assert_survives_damage
from support.protobuf import message, packed
from support.reports import MS
from support.text_traces import event

KIB = 1024


def summary(sonde, text, *args):
    return sonde.json("summary", sonde.write("report", text), *args)


def check(sonde, before, after, status):
    paths = sonde.write("before", before), sonde.write("after", after)
    return sonde.run("diff", *paths, "--check", status=status).stdout


def test_gfxinfo_totals_are_the_process_s_and_not_a_window_s(sonde):
    frames = summary(sonde, reports.gfxinfo())["frames"]
    wanted = {"count": 210, "late": 4, "p50_ns": 9 * MS, "p90_ns": 30 * MS, "gpu_p50_ns": 4 * MS}
    assert {key: frames[key] for key in wanted} == wanted
    assert frames["by_reason"] == [{"frames": 3, "reason": "Slow UI thread"}]


def test_framestats_are_frames_with_stages(sonde):
    text = reports.gfxinfo([1, 1, 30, 1])
    flagged = reports.frame_row(7, 99, flags=1)
    result = summary(
        sonde, text.replace("---PROFILEDATA---\n\n", flagged + reports.frame_row(0, 1))
    )
    assert (result["frames"]["count"], result["frames"]["late"]) == (4, 1)
    stages = {row["stage"]: row["max_ns"] for row in result["frame_totals"]["by_stage"]}
    assert stages.pop("measure and layout") == 30 * MS
    assert len(stages) == 9 and set(stages.values()) == {MS // 2}
    assert "layout" in sonde.run("explain", "report").stdout


def test_a_frame_is_judged_by_its_stated_deadline(sonde):
    """The second is late only by its wait to start and by the GPU."""
    rows = reports.frame_row(0, 20, due_ms=33) + reports.frame_row(1, 4, due_ms=8.25)
    path = sonde.write("stats", f"---PROFILEDATA---\n{reports.COLUMNS}\n{rows}")
    overruns = sonde.query(path, "select overrun_dur from sonde_frame order by ts")
    assert overruns == [(-8.5 * MS,), (0.25 * MS,)]
    assert sonde.json("summary", path)["frames"]["late"] == 1


def launch_trace(inflate_ms):
    events = [
        event("X", "inflate", 0, dur=inflate_ms * 1000),
        event("X", "bind", 900_000, dur=9000),
    ]
    return json.dumps(events)


def test_a_benchmark_s_traces_explain_its_change(sonde):
    folders = []
    for side, runs, inflate in (("before", FAST, 20), ("after", SLOW, 300)):
        results = reports.benchmarks({"cold[mode=A]": runs, "cold": FAST})
        folder = Path(sonde.write(f"{side}/app-benchmarkData.json", results)).parent
        for n in range(3):
            for name, year, ms in (
                ("cold[mode_A]", 2025, inflate),
                ("cold[mode_A]", 2024, 700),
                ("cold", 2026, 5),
            ):
                sonde.write(
                    f"{side}/Start_{name}_iter00{n}_{year}-01-01.perfetto-trace", launch_trace(ms)
                )
        folders.append(folder)
    said = " ".join(sonde.run("diff", *folders, "--check", status=3).stdout.split())
    assert "traces of Start.cold[mode=A] (3 before and 3 after" in said
    assert "inflate, from 20.0 ms to 300 ms." in said and said.count("The traces of") == 1
    sonde.write("after/Start_cold[mode_A]_iter000_2025-01-01.perfetto-trace", "")
    assert "could not be compared" in sonde.run("diff", *folders, "--check", status=3).stdout


def test_profile_rows_may_have_decimal_commas(sonde):
    text = reports.gfxinfo() + "\tDraw\tPrepare\tProcess\tExecute\n\t1,50\t2,00\t3,00\t4,25\n"
    stages = summary(sonde, text)["frames"]["by_stage"]
    assert [row["p50_ns"] / MS for row in stages] == [1.5, 2, 3, 4.25]


def test_a_profile_row_that_is_cut_short_is_noticed(sonde):
    text = reports.gfxinfo() + "\tDraw\tPrepare\tProcess\tExecute\n\t1.50\t2.0"
    assert "truncated" in sonde.run("summary", sonde.write("cut", text)).stderr


def test_gfxinfo_is_compared(sonde):
    assert "late frames" in check(sonde, reports.gfxinfo(), reports.gfxinfo(late=90), (0, 3))
    paths = [sonde.write(f"{n}", reports.gfxinfo(p90=n)) for n in (30, 31, 29, 30, 60, 61, 59, 60)]
    sonde.run("diff", *paths[:4], "--vs", *paths[4:], "--check", status=3)


@pytest.mark.parametrize(
    "package, status",
    [("com.example.shop.debug", 0), ("com.example.shopping", 1), ("org.other.app", 1)],
)
def test_another_app_does_not_pass_the_gate(sonde, package, status):
    paths = [
        sonde.write("before", reports.meminfo(5000)),
        sonde.write("after", reports.meminfo(5000, name=package)),
    ]
    text = sonde.run("diff", *paths, "--check", status=status).stdout
    assert (f"another of {package}" in text) == status
    sonde.run("diff", *paths, "--check", "--system")


def sizes(result, table):
    return {row["name"]: row["bytes"] // KIB for row in result["memory_report"][table]}


def test_meminfo(sonde):
    result = summary(sonde, reports.meminfo(5000))
    kinds = {"total PSS": 5310, "total RSS": 20000, "swapped PSS": 5}
    assert sizes(result, "by_kind") == {**kinds, "native heap": 5000, "Java heap": 64}
    assert sizes(result, "by_mapping") == {"Native Heap": 5010, ".so mmap": 300}
    objects = {row["name"]: row["count"] for row in result["memory_report"]["objects"]}
    assert objects == {"Views": 162, "ViewRootImpl": 1, "AppContexts": 7, "Activities": 2}
    assert "native heap" in check(sonde, reports.meminfo(5000), reports.meminfo(9000), (0, 3))


def test_meminfo_of_a_native_process(sonde):
    text = "Applications Memory Usage (in Kilobytes):\n" + reports.meminfo(5).split("\n", 1)[1]
    assert sizes(summary(sonde, text), "by_mapping") == {"Native Heap": 15, ".so mmap": 300}


def test_meminfo_of_the_system(sonde):
    text = """Applications Memory Usage (in Kilobytes):
Total RSS by process:
    900,000K: system (pid 12)
Total PSS by process:
    123,456K: system (pid 12)
      2,000K: com.example.shop (pid 25 / activities)
Total PSS by OOM adjustment:
          1K: com.example.shop (pid 25 / activities)
"""
    rows = summary(sonde, text)["memory_report"]["by_kind"]
    found = {row["process"]: row["bytes"] // KIB for row in rows}
    assert found == {"system": 123456, "com.example.shop": 2000}


MAPPINGS = {
    "[anon:dalvik-main space (region space)]": 1,
    "[anon:scudo:primary]": 2,
    "/dev/kgsl-3d0": 4,
    "/data/my lib.so (deleted)": 8,
    "[stack]": 16,
    "": 32,
}
KINDS = dict(
    zip(["Java heap", "native heap", "graphics", "code", "stacks", "other"], [1, 2, 4, 8, 16, 32])
)


def by_kind(measure):
    return {f"total {measure}": 63, **{f"{measure} of {kind}": kib for kind, kib in KINDS.items()}}


def test_smaps(sonde):
    result = summary(sonde, reports.smaps(MAPPINGS))
    assert sizes(result, "by_kind") == by_kind("PSS")
    assert sizes(result, "by_mapping")["/data/my lib.so"] == 8
    grown = reports.smaps({**MAPPINGS, "/dev/kgsl-3d0": 9000})
    assert "/dev/kgsl-3d0" in check(sonde, reports.smaps(MAPPINGS), grown, (0, 3))


@pytest.mark.parametrize(
    "fields, measure",
    [
        ({2: [{1: path, 3: kib} for path, kib in MAPPINGS.items()]}, "dirty memory"),
        ({2: [{1: path, 3: 1, 15: kib} for path, kib in MAPPINGS.items()]}, "PSS"),
        ({3: {1: list(MAPPINGS), 13: packed(MAPPINGS.values())}}, "PSS"),
    ],
)
def test_the_last_smaps_packet_counts(sonde, fields, measure):
    packets = [{8: 1, 68: {1: 25, 2: {1: "[heap]", 15: 999}}}, {8: 2, 68: {1: 25, **fields}}]
    assert sizes(summary(sonde, message({1: packets})), "by_kind") == by_kind(measure)


FAST, SLOW = [400, 402, 398, 401, 399], [500, 502, 498, 501, 499]


def test_benchmarks_are_summed_up(sonde):
    text = reports.benchmarks({"cold": [1, 2, 6]}, frameOverrunMs=[[-4, 0, 6], [-2, -1, 0]])
    rows = {row["metric"]: row for row in summary(sonde, text)["benchmarks"]["metrics"]}
    start = rows["timeToInitialDisplayMs"]
    assert (start["benchmark"], start["runs"], start["median"]) == ("Start.cold", 3, 2 * MS)
    assert rows["frameOverrunMs p90"]["maximum"] == pytest.approx(4.8 * MS)


def test_each_iteration_is_a_run_of_a_diff(sonde):
    before = reports.benchmarks({"cold": FAST, "warm": FAST})
    check(sonde, before, before, 0)
    assert "Start.warm" in check(sonde, before, reports.benchmarks({"cold": FAST, "warm": SLOW}), 3)


@pytest.mark.parametrize("shift, status", [(0, 0), (4, 0), (10, 3)])
def test_an_overrun_may_be_negative(sonde, shift, status):
    def results(by):
        frames = [[-8 + by + n / 50] for n in range(5)]
        return reports.benchmarks({"scroll": FAST}, frameOverrunMs=frames)

    check(sonde, results(0), results(shift), status)


def test_a_folder_of_results_stands_for_them(sonde):
    sonde.write("out/app-benchmarkData.json", reports.benchmarks({"cold": FAST}))
    sonde.write("out/cold_iter000.perfetto-trace", "")
    assert sonde.json("summary", "out")["benchmarks"]["metrics"][0]["runs"] == 5


def test_each_benchmark_is_a_series(sonde):
    path = sonde.write("results", reports.benchmarks({"cold": [400, 400, 401], "warm": [90]}))
    add = ("trend", "add", "--db", "t.db", "--series", "s", "--commit", "c", path)
    stored = [(row["series"], row["added"]) for row in sonde.json(*add)]
    assert stored == [("s/Start.cold", True)] * 3 + [("s/Start.warm", True)]
    assert not any(row["added"] for row in sonde.json(*add))
    assert "device=Pixel 8" in sonde.run("trend", "show", "--db", "t.db").stdout


SAMPLES = {
    "gfxinfo": (reports.gfxinfo([1, 30]), "99th"),
    "meminfo": (reports.meminfo(5), ".so mmap"),
    "smaps": (reports.smaps(MAPPINGS), "Pss: 32"),
    "benchmarks": (reports.benchmarks({"cold": FAST}), "399"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_cut_report_says_so(sonde, name):
    text, mark = SAMPLES[name]
    assert "truncated" in sonde.run("summary", sonde.write("cut", text[: text.index(mark)])).stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_is_survived(sonde, name):
    assert_survives_damage(sonde, SAMPLES[name][0].encode())


def test_meminfo_with_kinds_as_columns(sonde):
    text = """** MEMINFO in pid 25 [shop] **
                    native   dalvik    other    total
            size:     5000     6000      N/A    11000
           (Pss):        1        2        4        7
"""
    path = sonde.write("old", text)
    sizes = dict(sonde.query(path, "select name, value / 1024 from sonde_stated_figure"))
    assert sizes == {"native heap": 1, "Java heap": 2, "other": 4, "total PSS": 7}
    assert "truncated" not in sonde.run("summary", path).stderr


def test_a_benchmark_s_name_may_follow_its_many_samples(sonde):
    samples = {"frameMs": {"runs": [[1.5] * 20_000]}}
    result = {"sampledMetrics": samples, "name": "cold", "className": "Start"}
    rows = summary(sonde, json.dumps({"benchmarks": [result]}))["benchmarks"]["metrics"]
    assert (rows[0]["benchmark"], rows[0]["median"]) == ("Start.cold", 1.5 * MS)


def test_a_frame_of_framestats_goes_by_its_vsync_id(sonde):
    path = sonde.write("report", reports.gfxinfo([1, 1, 60, 1]))
    assert sonde.query(path, "select frame_id from sonde_frame where is_late") == [(102,)]
    assert "Frame 102 took" in sonde.run("explain", path, "--frame", 102).stdout
