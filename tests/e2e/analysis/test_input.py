"""The latency of touches, from each generation of markers."""

import pytest
from pytest import approx
from support.phone import APP, PACKAGE, PERIOD, SERVER, Phone, busy, ns, span
from support.trace_builder import BOOTTIME, MONOTONIC

MS = 1_000_000
READER, DISPATCHER = 210, 211
ROWS = """SELECT starts_at, ends_at, round(dur / 1e6), round(waiting_dur / 1e6)
          FROM sonde_input ORDER BY slice_id"""


def new_phone():
    phone = Phone()
    threads = {READER: "InputReader", DISPATCHER: "InputDispatcher"}
    phone.trace.process(SERVER, "system_server", threads=threads)
    return phone


def deliver(phone, at, dur, number=1, event_time=0):
    name = f"deliverInputEvent src=0x1002 eventTimeNano={event_time} id=0x{number}"
    phone.trace.async_slice(ns(at), span(dur), APP, "deliverInputEvent", number)
    phone.slice(APP, at, dur, name)


def touch(phone, read_at, at, dur, number=1):
    """With all that Android 14 writes on the way."""

    def system(tid, at, dur, name):
        phone.trace.slice(ns(at), span(dur), tid, name, SERVER)

    def message(verb, kind):
        return f"{verb}Message(inputChannel=1 {PACKAGE}, seq=0x{number}, type={kind})"

    system(READER, read_at, 0.1, f"UnwantedInteractionBlocker::notifyMotion(id=0x{number})")
    system(DISPATCHER, read_at + 0.2, 0.3, f"startDispatchCycle(inputChannel=1, id=0x{number})")
    system(DISPATCHER, read_at + 0.3, 0.1, message("send", "MOTION"))
    phone.slice(APP, at - 0.02, 0.01, message("receive", "MOTION"))
    deliver(phone, at, dur, number)
    phone.slice(APP, at + dur - 0.02, 0.01, message("send", "FINISHED"))
    system(DISPATCHER, at + dur + 0.1, 0.1, message("receive", "FINISHED"))


def shown_frame(phone, at, token, ui=4):
    """It is on screen 12 ms after the app has finished it."""
    phone.frame(at, token, ui=ui)
    phone.trace.display_frame(ns(at + ui + 4), 12 * MS, token + 1_000_000)


def inputs_in(sonde, path):
    return [f for f in sonde.json("explain", path)["findings"] if f["kind"] == "slow_input"]


def test_touch_to_display_agrees_with_perfettos_module(sonde):
    phone = new_phone()
    touch(phone, 0, 2, 1)
    shown_frame(phone, 10, 1)
    phone.slice(APP, 26, 4, "Choreographer#doFrame 2")
    touch(phone, 20, 26.5, 1, number=2)
    phone.slice(101, 30, 3, "DrawFrames 2")
    phone.trace.app_frame(ns(26), 8 * MS, APP, 2)
    phone.trace.display_frame(ns(34), 12 * MS, 1_000_002)
    path = phone.save(sonde)
    assert sonde.query(path, ROWS) == [("system", "display", 30, 2), ("system", "display", 26, 7)]
    theirs = """INCLUDE PERFETTO MODULE android.input;
                SELECT read_time, end_to_end_latency_dur, NOT is_speculative_frame
                FROM android_input_events ORDER BY 1"""
    assert sonde.query(path, "SELECT ts, dur, is_in_frame FROM sonde_input") == sonde.query(
        path, theirs
    )
    section = sonde.json("summary", path)["input"]
    assert section["p50_ns"] == approx(28 * MS)
    assert sum(stage["mean_ns"] for stage in section["stages"]) == approx(28 * MS)
    assert inputs_in(sonde, path) == []


def test_the_events_own_time_needs_the_monotonic_clock(sonde):
    phone = new_phone()
    deliver(phone, 10, 1, event_time=ns(4) - 500 * MS)
    assert sonde.query(phone.save(sonde), ROWS) == [("app", "handled", 1, 0)]
    phone.trace.clock_snapshot({BOOTTIME: ns(0), MONOTONIC: ns(0) - 500 * MS})
    assert sonde.query(phone.save(sonde, "b"), ROWS) == [("event_time", "handled", 7, 6)]


def test_old_queues_give_a_batch_its_oldest_event(sonde):
    phone = new_phone()
    window = f"wq:Window{{3c007ad u0 {PACKAGE}/com"

    def count(name, changes, pid=SERVER):
        for at, length in changes:
            phone.trace.counter(ns(at), pid, name, length)

    count("iq", [(0, 1), (1, 0), (8, 1), (9, 0), (16, 1), (17, 0)])
    count(window, [(2, 1), (10, 2), (18, 3), (22, 2), (22.1, 1), (38, 0)])
    count("wq:Window{72b7776 u0 StatusBar}", [(-5, 1), (21.5, 0)])
    count(f"aq:pending:{PACKAGE}/com.example.Main", [(19, 1), (19.5, 0), (35, 1), (35.5, 0)], APP)
    for number, at in enumerate((20, 36)):
        phone.trace.async_slice(ns(at), MS, APP, "deliverInputEvent", number)
    rows = [("system", "handled", 21, 20), ("system", "handled", 21, 20)]
    assert sonde.query(phone.save(sonde), ROWS) == rows


@pytest.mark.parametrize("is_busy, row", [(False, ("handled", 3)), (True, ("display", 520))])
def test_a_far_frame_counts_only_if_the_thread_worked_until_then(sonde, is_busy, row):
    phone = new_phone()
    touch(phone, 0, 2, 1)
    if is_busy:
        phone.run(APP, 4, 490)
    shown_frame(phone, 500, 1)
    assert [found[1:3] for found in sonde.query(phone.save(sonde), ROWS)] == [row]


def queued_touch(messages):
    """None of the messages is long enough to be a stall."""
    phone = new_phone()
    for i in range(messages):
        busy(APP, "Store.sync")(phone, i * 41, 40)
    end = messages * 41
    touch(phone, 0, end + 1, 1)
    shown_frame(phone, end + 3, 1)
    return phone


def test_a_touch_behind_other_messages_is_a_finding(sonde):
    (finding,) = inputs_in(sonde, queued_touch(4).save(sonde))
    assert (finding["cause"], finding["count"]) == ("work", 1)
    assert finding["title"].endswith("the worst 187 ms to display")
    assert sum(line["duration_ns"] for line in finding["budget"]) == 187 * MS
    assert finding["budget"][0]["culprits"][0]["slice"] == "Store.sync"
    assert inputs_in(sonde, queued_touch(1).save(sonde, "twin")) == []


def test_a_slow_dispatcher_is_not_the_apps_fault(sonde):
    phone = new_phone()
    touch(phone, 0, 200, 1)
    (finding,) = inputs_in(sonde, phone.save(sonde))
    assert finding["cause"] == "input_dispatch"


def test_a_late_frames_time_is_not_counted_again(sonde):
    phone = new_phone()
    phone.good_frames(5, at=-5 * PERIOD + 100)
    touch(phone, 200, 202, 1)
    shown_frame(phone, 210, 1, ui=300)
    (finding,) = sonde.json("explain", phone.save(sonde))["findings"]
    assert finding["kind"] == "late_frames"
    assert "A touch or key was waiting, and took 326 ms in all." in finding["notes"]


def test_every_command_has_the_same_latency(sonde):
    path = queued_touch(1).save(sonde)
    assert sonde.json("explain", path)["overview"]["input"]["p90_ns"] == 64 * MS
    changes = sonde.json("diff", path, queued_touch(4).save(sonde, "b"))["comparison"]["changes"]
    (p90,) = [change for change in changes if change["name"] == "input to display p90"]
    assert (p90["kind"], p90["before"], p90["after"]) == ("input", 64 * MS, 187 * MS)
    sonde.run("trend", "add", "--db", "db", "--series", "s", "--commit", "a", path)
    assert (
        "input to display p90" in sonde.run("trend", "show", "--db", "db", "--series", "s").stdout
    )
