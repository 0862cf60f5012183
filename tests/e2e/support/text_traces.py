"""A small trace as the kernel's text, and another as Chrome's JSON events."""

SYSTRACE = """\
# tracer: nop
#
#           TASK-PID    TGID   CPU#  ||||    TIMESTAMP  FUNCTION
          <idle>-0     (-----) [000] d..2  10.000000: sched_switch: prev_comm=swapper/0 \
prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=UI [1] thread next_pid=21 next_prio=110
   UI [1] thread-21    (   20) [000] ...1  10.000100: tracing_mark_write: B|20|draw: a frame
   UI [1] thread-21    (   20) [000] ...1  10.000200: tracing_mark_write: C|20|queued|3
   UI [1] thread-21    (   20) [000] ...1  10.000250: cpu_frequency: state=300000 cpu_id=1
   UI [1] thread-21    (   20) [000] ...1  10.000300: tracing_mark_write: E|20
   UI [1] thread-21    (   20) [000] d..2  10.000400: sched_switch: prev_comm=UI [1] thread \
prev_pid=21 prev_prio=110 prev_state=D|K ==> next_comm=swapper/0 next_pid=0 next_prio=120
          <idle>-0     (-----) [000] d..2  10.000500: sched_wakeup: comm=UI [1] thread pid=21 \
prio=110 target_cpu=000
"""


def page(*sections):
    opening = '<script class="trace-data" type="application/text">'
    scripts = "".join(f"{opening}\n{section}\n</script>\n" for section in sections)
    return f"<!DOCTYPE html>\n<html><title>Android System Trace</title>{scripts}</html>"


def event(phase, name, ts, pid=1, tid=2, **more):
    return dict(ph=phase, name=name, ts=ts, pid=pid, tid=tid, **more)


EVENTS = [
    event("X", "inner", 10, dur=2.5, cat="c", args={"n": 1, "list": [{"ok": True}], "s": "é\n"}),
    event("X", "outer", 10, dur=10),
    event("B", "open 🔥", 30),
    event("B", "empty", 31),
    event("E", "empty", 31),
    event("X", "other", 12, pid=5, dur=3),
    event("s", "hop", 11, id=7),
    event("f", "hop", 13, pid=5, id=7, bp="e"),
    event("b", "load", 5, id="0x1", cat="net"),
    event("b", "dns", 6, id="0x1", cat="net"),
    event("e", "dns", 9, id="0x1", cat="net"),
    event("e", "load", 9, id="0x1", cat="net"),
    event("C", "heap", 8, args={"used": 1.5}),
    event("M", "thread_name", 0, args={"name": "Main"}),
]
