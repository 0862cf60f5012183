"""Text and method traces that stop early, or that have another file joined to them."""

import pytest
from support import reports
from support.method_traces import MethodTrace, one_call
from test_thread_dumps import APP as ANR

TREND_ADD = ("trend", "add", "--db", "t.db", "--series", "s", "--commit", "c")
MARKER = "app-10 (10) [000] ...1 {}: tracing_mark_write: {}\n"
SYSTRACE = "# tracer: nop\n" + MARKER.format(1.0, "B|10|work") + MARKER.format(2.5, "E|10")
TEXTS = {
    "gfxinfo": reports.gfxinfo([1, 30]),
    "meminfo": reports.meminfo(5000),
    "system": "Total PSS by process:\n  900K: a (pid 1)\n  800K: b (pid 2)\n\nTotal RAM: 9K\n",
    "smaps": reports.smaps({"/a.so": 10, "/b.so": 20}),
    "anr": ANR,
    "folded": "main;parse 30\nmain;draw 20\nmain;idle 10\n",
    "systrace": SYSTRACE,
    "page": f'<html><script class="trace-data">\n{SYSTRACE}</script></html>\n',
    "strace": "1 1.000000 close(3) = 0 <0.000010>\n1 2.000000 close(4) = 0 <0.000010>\n",
}


def cuts(sonde, contents):
    sql = "select count(*) from stats where name = 'recording_unfinished' and value > 0"
    return sonde.query(sonde.write("input", contents), sql)[0][0]


@pytest.mark.parametrize(
    "kind, missing",
    [
        ("gfxinfo", "99th"),
        ("gfxinfo", "0,101,"),
        ("meminfo", ".so mmap"),
        ("meminfo", "Unknown:"),
        ("meminfo", "10            TOTAL RSS"),
        ("system", "800K"),
        ("smaps", "Pss: 20"),
        ("smaps", "SwapPss"),
        ("anr", '"loader"'),
        ("folded", "le 10"),
        ("systrace", ".5:"),
        ("page", "app-10"),
        ("strace", "4) = 0"),
    ],
)
def test_no_gate_takes_a_cut_text(sonde, kind, missing):
    text = TEXTS[kind]
    whole, cut = sonde.write("whole", text), sonde.write("cut", text[: text.rindex(missing)])
    assert "truncated" in sonde.run("summary", cut).stderr
    assert "cut short" in sonde.error("diff", "--check", whole, cut)
    assert "cut short" in sonde.error(*TREND_ADD, cut)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_whole_text_needs_no_last_newline(sonde, kind):
    assert cuts(sonde, TEXTS[kind].rstrip()) == 0
    assert sonde.run("summary", "input").stderr == ""


def test_a_streamed_method_trace_that_ends_between_records_is_cut(sonde):
    trace = one_call()
    assert (cuts(sonde, trace), cuts(sonde, trace[: trace.rindex(b"\0\0\3")])) == (0, 1)


TITLES = {
    "gfxinfo": "dumpsys gfxinfo",
    "meminfo": "dumpsys meminfo",
    "smaps": "smaps",
    "anr": "ANR or thread dump",
    "folded": "folded stacks",
    "systrace": "systrace text",
    "strace": "strace output",
    "log": "logcat text",
    "script": "perf script text",
    "json": "JSON",
    "binary": "binary data",
}
PARTS = {
    **TEXTS,
    "log": "01-31 10:15:02.123  10  11 I Tag: attempt 7\n",
    "script": "app 1 1.0: 1 cycles:\n\t10 main (/app)\n\n",
    "json": '{"shared": {"frames": []}, "profiles": []}\n',
    "binary": "\n\2\0\1",
}


@pytest.mark.parametrize(
    "first, second, unread",
    [
        *(("gfxinfo", other, other) for other in ("meminfo", "folded", "systrace", "strace")),
        *(("meminfo", other, other) for other in ("smaps", "script", "binary")),
        *((other, "meminfo", other) for other in ("log", "json")),
        ("meminfo", "gfxinfo", "gfxinfo"),
        ("anr", "meminfo", "meminfo"),
        ("gfxinfo", "anr", "anr"),
    ],
)
def test_the_unread_part_of_joined_text_is_named(sonde, first, second, unread):
    filler = "\n" * (0 if unread == first else 1024)
    said = sonde.run("summary", sonde.write("two", PARTS[first] + filler + PARTS[second])).stderr
    assert said.count("was not read") == 1 and f"was not read: {TITLES[unread]}, at line" in said


def test_other_text_among_folded_stacks_gives_no_samples(sonde):
    stacks = TEXTS["folded"] * 100
    path = sonde.write("three", stacks + PARTS["log"] + TEXTS["meminfo"] + stacks)
    assert sonde.query(path, "select sum(sonde_weight) from perf_sample") == [(2 * 100 * 60,)]
    assert "the first, line 301," in sonde.run("report", path).stderr


@pytest.mark.parametrize("other, lines", [("folded", 3), ("systrace", 2)])
def test_nor_does_it_among_the_samples_of_perf_script(sonde, other, lines):
    path = sonde.write("two", PARTS["script"] * 30 + TEXTS[other])
    assert sonde.query(path, "select count(*) from perf_sample") == [(30,)]
    assert f"{lines} lines were skipped" in sonde.run("report", path).stderr


def test_a_method_trace_ends_after_the_records_that_it_states(sonde):
    trace = MethodTrace(num_method_calls=2)
    trace.enter("shop.Cart.total", 0)
    trace.exit("shop.Cart.total", 100)
    path = sonde.write("two", trace.classic() + TEXTS["meminfo"].encode())
    assert sonde.query(path, "select dur from slice") == [(100_000,)]
    assert f"{len(TEXTS['meminfo'])} bytes follow" in sonde.run("summary", path).stderr
    assert (cuts(sonde, trace.classic()), cuts(sonde, trace.classic()[:-14])) == (0, 1)
