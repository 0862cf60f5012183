"""The pages and Markdown of `sonde explain` and `sonde diff`. web/test/share.test.ts draws them."""

import json
import re

import pytest
from support.phone import APP, Phone, waiting

JOINER = "&#8288;"


def launch(sonde, name, ms=1500, init="Sdk.init"):
    phone = Phone()
    phone.launch(0, ms, "cold", init=waiting(APP, init))
    return phone.save(sonde, name)


def page_of(sonde, *args):
    sonde.run(*args, "-o", "page.html")
    text = (sonde.folder / "page.html").read_text()
    assert str(sonde.folder) not in text
    return json.loads(re.search(r'id="page" type="application/json">(.*?)</script>', text)[1])


def test_a_page_has_the_budget_and_the_worst_moment(sonde):
    trace = launch(sonde, "a")
    (recording,) = page_of(sonde, "explain", trace)["recordings"]
    first, printed = recording["findings"][0], sonde.json("explain", trace)["findings"][0]
    assert first["finding"]["budget"] == printed["budget"]
    assert first["sketch"]["moment"]["duration"] == printed["duration_ns"]
    boxes = {box.get("name"): box for box in first["sketch"]["threads"][0]["slices"]}
    ((dur, depth),) = sonde.query(trace, "select dur, depth from slice where name = 'Sdk.init'")
    assert (boxes["Sdk.init"]["duration"], boxes["Sdk.init"]["depth"]) == (dur, depth)


def test_a_sketch_stays_small_and_loses_no_slice(sonde):
    phone = Phone()
    phone.slice(APP, 0, 1000, "load")
    for i in range(5000):
        phone.slice(APP, 0.1 + i * 0.19, 0.1, "step")
    page = page_of(sonde, "explain", phone.save(sonde), "--slice", "load")
    boxes = page["recordings"][0]["findings"][0]["sketch"]["threads"][0]["slices"]
    assert len(boxes) < 10
    assert sum(box.get("count", 1) for box in boxes) == 5001


def test_a_profile_gets_its_summary_and_flame_graph(sonde):
    stacks = sonde.write("stacks", "main;work 50\n")
    page = page_of(sonde, "explain", stacks)
    assert "work" in page["profile"]["functions"]["name"] and page["sections"]
    assert "no slices" in sonde.error("explain", stacks, "--launch", "-o", "page.html")


def test_a_comparison_without_stacks_has_both_sides_findings(sonde):
    page = page_of(sonde, "diff", launch(sonde, "a", 200), launch(sonde, "b"))
    assert page["sections"][0]["title"].startswith("Worse: cold start")
    assert [side["label"] for side in page["recordings"]] == ["Before (a)", "After (b)"]
    assert "Sdk.init" in json.dumps(page["recordings"][1]) and "profile" not in page


def test_a_failed_check_still_writes_its_page(sonde):
    sides = launch(sonde, "a", 200), launch(sonde, "b")
    sonde.run("diff", *sides, "--check", "-o", "page.html", status=3)
    assert "Sdk.init" in (sonde.folder / "page.html").read_text()


def test_a_differential_graph_matches_stable_names(sonde):
    before, after = (
        sonde.write(n, f"main;A$$Lambda.0x00007f11a400{n}.run 50\n") for n in ("1234", "abcd")
    )
    (measure,) = page_of(sonde, "diff", before, after)["profile"]["measures"]
    assert (measure["rows"]["weight"], measure["rows"]["baseline"]) == ([50], [50])


def test_a_page_repeats_the_recordings_warnings(sonde):
    trace = launch(sonde, "a")
    trace.write_bytes(trace.read_bytes()[:-5])
    assert page_of(sonde, "explain", trace)["warnings"]


@pytest.mark.parametrize("command", [["explain", "a"], ["diff", "a", "a"]])
def test_only_a_page_is_written(sonde, command):
    launch(sonde, "a")
    assert "--format markdown" in sonde.error(*command, "-o", "x.md", status=2)


def test_markdown_leads_with_the_verdict_and_has_whole_tables(sonde):
    sides = launch(sonde, "a", 200), launch(sonde, "b")
    text = sonde.run("diff", *sides, "--format", "markdown").stdout
    assert text.startswith(
        "### Worse: cold start: time to first display rose from 200 ms to 1.50 s"
    )
    assert text.count("<details>") == text.count("</details>") > 0
    for table in re.findall(r"(?m)(?:^\|.*\n)+", text):
        assert len({line.count("|") for line in table.splitlines()}) == 1
    text = sonde.run("explain", sides[1], "--format", "markdown").stdout
    assert re.search(r"(?m)^\|.*sleeping in Sdk\.init \|$", text)
    assert re.search(r"(?mi)^Evidence:\n\n    (select|with)", text)


@pytest.mark.parametrize(
    "name, written",
    [
        ("a|b", r"a\|b"),
        ("<img src=x>", r"\<img src=x\>"),
        ("[a](http://b)", rf"\[a\](http:{JOINER}//b)"),
        ("www.b.org", f"www.{JOINER}b.org"),
        ("@team #x", rf"@{JOINER}team \#{JOINER}x"),
        (":tada:", f":{JOINER}tada:"),
        ("A::b_c`*", r"A::b\_c\`\*"),
        ("- item", r"\- item"),
        ("1. item", r"1\. item"),
        ("a\x1bb", r"a\\x1bb"),
    ],
)
def test_a_name_stays_text_in_markdown(sonde, name, written):
    stacks = sonde.write("stacks", f"main;{name};leaf 50\nmain;other 50\n")
    assert f"| {written} |\n" in sonde.run("diff", stacks, stacks, "--format", "markdown").stdout
