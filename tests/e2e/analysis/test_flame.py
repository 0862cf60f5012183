"""sonde flame. The page's behaviour is tested in a browser, under web/test."""

import json
import re
from xml.etree import ElementTree

import pytest
from support.view_recordings import APP_LIBRARY, LIBC, MARKUP, MS, Samples, game

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def profile(sonde):
    return sonde.write("game.data", game().bytes())


def page_data(sonde, *args):
    page = sonde.run("flame", *args, "-o", "-").stdout
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])


def test_folded_stacks_carry_weights_and_name_the_unit(sonde, profile):
    done = sonde.run("flame", profile, "--folded", "--comms", "RenderThread")
    assert done.stdout == f"__start_thread;draw {10 * MS}\n__start_thread;draw;memcpy {10 * MS}\n"
    assert "ns of cpu-clock" in done.stderr


def test_folded_stacks_by_thread(sonde, profile):
    lines = sonde.run("flame", profile, "--folded", "--threads", "--samples").stdout.splitlines()
    assert "RenderThread;__start_thread;draw 10" in lines
    assert "com.example;main;update 50" in lines


def test_a_folded_line_is_written_once_and_cannot_be_broken_by_a_name(sonde):
    samples = Samples({APP_LIBRARY: ["a;b\nc", "same"], LIBC: ["same"]})
    samples.add(1, ["a;b\nc"]).add(2, ["same"]).add(3, [(1 << 24) + 0x110])
    done = sonde.run("flame", sonde.write("a.data", samples.bytes()), "--folded", "--samples")
    assert done.stdout == "a:b\\nc 1\nsame 5\n"


def test_folded_stacks_read_back(sonde, profile):
    sonde.run("flame", profile, "-o", "a.folded")
    assert (
        sonde.run("flame", "a.folded", "--folded").stdout == (sonde.folder / "a.folded").read_text()
    )


def test_a_filter_by_function_keeps_whole_stacks(sonde, profile):
    done = sonde.run("flame", profile, "--folded", "--samples", "--symbols", "game::walk")
    assert done.stdout == "main;update;game::walk(int, int);game::walk(int, int);memcpy 20\n"


def test_svg_has_boxes_in_proportion_with_real_units(sonde, profile):
    sonde.run("flame", profile, "-o", "a.SVG", "--title", "<b>")
    root = ElementTree.parse(sonde.folder / "a.SVG").getroot()
    boxes = {g.find(f"{SVG}title").text: g.find(f"{SVG}rect") for g in root.iter(f"{SVG}g")}
    update, everything = boxes["update (70.0 ms, 70.00%)"], boxes["All (100 ms, 100.00%)"]
    assert float(update.get("width")) / float(everything.get("width")) == pytest.approx(0.7, 0.01)
    assert f"{MARKUP} (4.00 ms, 4.00%)" in boxes
    assert not list(root.iter(f"{SVG}script"))


def test_colour_says_whose_code_it_is(sonde, profile):
    functions = page_data(sonde, profile)["functions"]
    origins = dict(zip(functions["name"], functions["origin"]))
    names = ["update", "android.os.Looper.loop", "memcpy", "[kernel.kallsyms]"]
    assert [origins[name] for name in names] == [0, 1, 2, 3]


def test_the_page_has_each_threads_time_when_it_ran(sonde, profile):
    data = page_data(sonde, profile)
    main, render = (each["weights"] for each in data["measures"][0]["activity"]["threads"])
    assert (sum(main), sum(render)) == pytest.approx((80 * MS, 20 * MS), abs=1.1 * MS)
    assert not any(render[: len(render) * 3 // 4])


def test_the_page_flags_the_false_roots_of_broken_stacks(sonde):
    samples = Samples({APP_LIBRARY: ["main", "middle", "leaf"]})
    samples.add(80, ["main", "middle", "leaf"]).add(20, ["middle", "leaf"])
    data = page_data(sonde, sonde.write("broken.data", samples.bytes()))
    (measure,) = data["measures"]
    assert [data["functions"]["name"][each] for each in measure["false_roots"]] == ["middle"]
    assert "20.0% of samples have a stack that stops short" in " ".join(measure["notes"])


def test_the_default_is_a_page_in_the_current_folder(sonde, profile):
    assert "flame.html" in sonde.run("flame", profile).stderr
    assert (sonde.folder / "flame.html").read_text().startswith("<!doctype html>")


def test_an_output_is_refused_if_it_tells_no_format_or_is_the_input(sonde, profile):
    assert "--to" in sonde.error("flame", profile, "-o", "a.png", status=2)
    assert "itself" in sonde.error("flame", profile, "--folded", "-o", profile, status=2)


def test_a_failure_leaves_no_file(sonde, profile):
    sonde.error("flame", profile, "-o", "a.html", "--comms", "nobody")
    assert not (sonde.folder / "a.html").exists()


def test_a_very_deep_stack(sonde):
    line = ";".join(f"f{depth % 7}" for depth in range(60_000)) + " 1\n"
    path = sonde.write("deep.folded", line)
    assert sonde.run("flame", path, "--folded").stdout == line
    sonde.run("flame", path, "-o", "deep.svg")
    assert len(sonde.json("report", path, "-g", "callee")) == 60_000
