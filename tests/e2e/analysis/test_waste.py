"""What misses no deadline: each kind planted, and in a twin that lacks it."""

import os
import subprocess

import pytest
from support import host
from support import phone as scenes
from support.phone import APP, GC, PERIOD, RENDER, WORKER, Phone, busy, ns

MS = 1_000_000
RECORD = ("record", "--host", "--preset", "cpu", "--no-summary", "-o", "trace")
WASTE = {
    "repeated_work",
    "periodic_work",
    "thread_churn",
    "background_cpu",
    "gc_churn",
    "main_thread_io",
}


@pytest.fixture(scope="module")
def wasteful(tmp_path_factory):
    return host.build(tmp_path_factory.mktemp("wasteful"), "wasteful.c", "-D_GNU_SOURCE")


def waste_in(sonde, *command):
    host.skip_if_forbidden(sonde, *RECORD, "-b", "1mb", "--", "true")
    if os.readlink("/proc/self/ns/pid") != "pid:[4026531836]":
        pytest.skip("in a pid namespace, ftrace's pids are not those of /proc")
    sonde.run(*RECORD, "--", *command)
    return [f for f in sonde.json("explain", "trace")["findings"] if f["kind"] in WASTE]


@host.linux_only
@pytest.mark.alone
@pytest.mark.parametrize(
    "planted, kind, title, slice_name",
    [
        ("poll", "periodic_work", "poller woke", "check"),
        ("threads", "thread_churn", "short-lived threads", "task"),
        ("spin", "background_cpu", "parser ran for", "parse"),
        ("disk", "main_thread_io", "on the main thread", "save"),
        ("writes", "repeated_work", "a wait for the disk in save", "save"),
    ],
)
def test_a_real_program(sonde, wasteful, planted, kind, title, slice_name):
    system = subprocess.check_output(["stat", "-f", "-c", "%T", sonde.folder], text=True)
    if slice_name == "save" and "tmpfs" in system:
        pytest.skip("the tests' folder is in memory")
    (finding,) = waste_in(sonde, wasteful, planted, "planted", "file")
    assert finding["kind"] == kind and title in finding["title"]
    assert finding["budget"][0]["culprits"][0]["slice"] == slice_name
    assert waste_in(sonde, wasteful, planted, "fixed", "file") == []


@host.linux_only
@pytest.mark.alone
def test_a_real_collector(sonde):
    subprocess.run(
        [host.needs("javac"), "-d", sonde.folder, host.PROGRAMS / "Garbage.java"], check=True
    )
    java = [host.needs("java"), "-XX:+UseParallelGC", "-Xms96m", "-Xmx96m", "-Xmn48m", "Garbage"]
    assert "gc_churn" in [finding["kind"] for finding in waste_in(sonde, *java, "planted")]
    assert "gc_churn" not in [finding["kind"] for finding in waste_in(sonde, *java, "fixed")]


def binding(scene):
    def in_own_slice(phone, at, dur):
        phone.slice(APP, at + 0.0005, dur - 0.001, "Feed.bind")
        scene(phone, at, dur)

    return in_own_slice


@pytest.mark.parametrize(
    "part, words, advice",
    [
        (
            dict(on_ui=scenes.calling("IStore::get")),
            "a binder call to system_server in onDraw",
            "Cache the answer",
        ),
        (dict(on_ui=binding(busy(APP, "inflate"))), "inflating views in Feed.bind", "Inflate less"),
        (dict(on_render=busy(RENDER, "Upload 900x900 Texture")), "a texture upload", "bitmaps"),
        (dict(on_ui=scenes.reading_disk(APP)), "a wait for the disk in load", "another thread"),
    ],
)
def test_the_same_thing_in_most_frames(sonde, part, words, advice):
    phone, twin = Phone(), Phone()
    phone.good_frames(30, **part)
    (finding,) = sonde.json("explain", phone.save(sonde))["findings"]
    assert (finding["kind"], finding["count"]) == ("repeated_work", 30)
    assert f"{words}, in 30 of 30 frames" in finding["title"] and advice in finding["next_step"]

    twin.good_frames(3, **part)
    twin.good_frames(27, at=3 * PERIOD)
    assert sonde.json("explain", twin.save(sonde))["findings"] == []


def test_collections_and_database_work(sonde):
    phone = Phone()
    for i in range(30):
        busy(GC, "Background young concurrent copying GC")(phone, i * 600, 20)
    busy(APP, "SQLiteConnection.execute")(phone, 100, 40)
    findings = sonde.json("explain", phone.save(sonde))["findings"]
    assert [(f["kind"], f["count"]) for f in findings] == [("gc_churn", 30), ("main_thread_io", 1)]
    assert [f["lost_ns"] / MS for f in findings] == pytest.approx([600, 40], rel=0.01)


def test_workers_of_an_app_that_draws_are_no_waste(sonde):
    phone = Phone()
    phone.good_frames(1250)
    for i in range(1250):
        busy(WORKER, "decode")(phone, i * PERIOD, 4)
    explanation = sonde.json("explain", phone.save(sonde))
    assert explanation["findings"] == []
    cpu = explanation["overview"]["cpu"]
    assert [(row["name"], row["role"]) for row in cpu["by_thread"]][2] == (
        "RenderThread",
        "rendering",
    )
    (decoding,) = cpu["by_slice"]
    assert (decoding["name"], decoding["count"]) == ("decode", 1250)
    assert decoding["cpu_time_ns"] == pytest.approx(5000 * MS, rel=0.01)


def test_nothing_found_is_said_only_of_what_was_tested(sonde):
    phone = Phone()
    phone.good_frames()
    text = sonde.run("explain", phone.save(sonde)).stdout
    assert "could be tested: frames, the main thread and the use of CPU time." in text
    phone.trace = type(phone.trace)()
    phone.trace.cpu_frequency(ns(0), 0, 300_000)
    text = sonde.run("explain", sonde.write("bare", phone.trace.bytes())).stdout
    assert text.startswith("Nothing could be tested in the recording")
