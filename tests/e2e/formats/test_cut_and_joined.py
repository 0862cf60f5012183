"""Text and method traces that stop early, or that have another file joined to them."""

import pytest
from support import reports
from support.method_traces import one_call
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
