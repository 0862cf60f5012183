"""An Android app's death, read from a trace's own events."""

import gzip

import pytest
from support.phone import APP, PACKAGE, RENDER, SERVER, Phone, ns

TREND_ADD = ("trend", "add", "--db", "t.db", "--series", "s", "--commit", "c")
REALTIME, BOOTTIME = 1, 6
LMKD, NEXT = 400, 500


def phone_with(*scenes):
    phone = Phone()
    phone.trace.clock_snapshot({REALTIME: 0, BOOTTIME: 0})
    phone.trace.tracing_started(ns(-20))
    phone.good_frames()
    for scene in scenes:
        scene(phone.trace)
    return phone


def logs(tid, tag, text, at=400):
    return lambda trace: trace.log(ns(at), tid, tag, text, pid=APP if tid == RENDER else tid)


def ends(trace):
    trace.free(ns(450), APP)


def starts(name):
    def scene(trace):
        trace.new_task(ns(500), NEXT, "main", SERVER)
        trace.process(NEXT, name, ts=ns(501))

    return scene


def helper_ends(trace):
    starts(f"{PACKAGE}:remote")(trace)
    trace.free(ns(600), NEXT)


def killed_by_lmkd(pid):
    return lambda trace: trace.slice(ns(400), 1000, LMKD, f"lmk,{pid},1,0,0")


JAVA_CRASH = f"FATAL EXCEPTION: main\nProcess: {PACKAGE}, PID: {APP}\njava.lang.Error"
NATIVE_CRASH = "Fatal signal 11 (SIGSEGV), code 1 in tid 101 (RenderThread), pid 100 (example.app)"
FORCE_STOP = f"Force stopping {PACKAGE} appid=10100 user=0: from pid 7"

DEATHS = {
    "ended": ([ends], "ended"),
    "java": ([logs(APP, "AndroidRuntime", JAVA_CRASH)], "crashed with an uncaught exception"),
    "native": ([logs(RENDER, "libc", NATIVE_CRASH), ends], "crashed in native code"),
    "restarted": (
        [logs(APP, "AndroidRuntime", JAVA_CRASH), ends, starts(PACKAGE)],
        "crashed with an uncaught exception",
    ),
    "lmkd": ([killed_by_lmkd(APP), ends], "was killed for lack of memory"),
    "lmkd's log": (
        [logs(LMKD, "lowmemorykiller", f"Kill '{PACKAGE}' ({APP}), uid 10100")],
        "was killed for lack of memory",
    ),
}
NO_DEATHS = {
    "nothing": [],
    "cold launch": [ends, starts(PACKAGE)],
    "force-stop": [logs(SERVER, "ActivityManager", FORCE_STOP), ends],
    "helper": [helper_ends],
    "another's crash": [logs(SERVER, "AndroidRuntime", JAVA_CRASH.replace(PACKAGE, "com.other"))],
    "another's kill": [killed_by_lmkd(SERVER)],
    "earlier crash": [logs(APP, "AndroidRuntime", JAVA_CRASH, at=-500)],
}


@pytest.mark.parametrize("name", DEATHS)
def test_a_death_is_stated_and_refused(sonde, name):
    scenes, what = DEATHS[name]
    trace = phone_with(*scenes).save(sonde)
    outcome = sonde.json("summary", trace, "--app", PACKAGE)["outcome"]
    assert outcome["failure"] == f"{PACKAGE} {what} during the recording"
    assert outcome["app_died"] and outcome["death_ts"] == ns(450 if name == "ended" else 400)
    assert what in sonde.error(*TREND_ADD, trace)
    sonde.run(*TREND_ADD, trace, "--allow-failed")


@pytest.mark.parametrize("name", NO_DEATHS)
def test_what_is_no_death(sonde, name):
    trace = phone_with(*NO_DEATHS[name]).save(sonde)
    assert "outcome" not in sonde.json("summary", trace, "--app", PACKAGE)
    sonde.run(*TREND_ADD, trace)


def test_diff_notes_a_death_and_its_check_refuses_one(sonde):
    whole = phone_with().save(sonde, "whole")
    died = phone_with(ends).save(sonde, "died")
    assert f"{PACKAGE} ended" in sonde.run("summary", died).stdout
    (note,) = (n for n in sonde.json("diff", whole, died)["comparison"]["notes"] if "whole" in n)
    assert note.startswith("Run 1 after") and f"{PACKAGE} ended" in note
    for sides in ((whole, died), (died, whole)):
        assert f"died: {PACKAGE} ended" in sonde.error("diff", "--check", *sides)
        sonde.run("diff", "--check", "--allow-failed", *sides)


def test_a_truncated_trace_is_no_whole_run(sonde):
    trace = phone_with().save(sonde)
    trace.write_bytes(trace.read_bytes()[:-5])
    assert "cut short" in sonde.error(*TREND_ADD, trace)


def test_nor_is_one_whose_compressed_data_ends_between_packets(sonde):
    trace = phone_with().save(sonde)
    trace.write_bytes(gzip.compress(trace.read_bytes())[:-8])
    assert "cut short" in sonde.error(*TREND_ADD, trace)


def test_explain_says_that_the_app_died(sonde):
    trace = phone_with(ends).save(sonde)
    failure = sonde.json("summary", trace)["outcome"]["failure"]
    assert f"This is not a whole run: {failure}." in sonde.run("explain", trace).stdout
    assert sonde.json("explain", trace)["overview"]["app"]["failure"] == failure
    assert "whole run" not in sonde.run("explain", phone_with().save(sonde)).stdout
