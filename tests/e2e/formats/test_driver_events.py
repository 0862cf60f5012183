"""Kernel events of GPU, video and other drivers."""

from support.trace_builder import Trace
from test_perfetto_kernel import ask


def test_events_without_a_handler_have_named_args(sonde):
    trace = Trace()
    trace.event(100, 40, {1: "fence", 2: -110, 3: 1})
    assert ask(
        sonde,
        trace,
        "select name, key, display_value from ftrace_event join args using (arg_set_id)",
    ) == [
        ("sync_wait", "name", "fence"),
        ("sync_wait", "status", "-110"),
        ("sync_wait", "begin", "1"),
    ]
