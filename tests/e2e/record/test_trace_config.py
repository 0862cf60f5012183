"""Trace configs, through `--dry-run`, which needs no device."""

import gzip

import pytest
from support import protobuf
from support.damage import mutations, truncations

CONFIG = """# Scheduling, and two categories.
buffers: {
    size_kb: 8960
    fill_policy: DISCARD
}
data_sources: {
    config {
        name: "linux.ftrace"
        ftrace_config {
            ftrace_events: "sched/sched_switch"
            atrace_categories: "gfx"
            atrace_categories: "view"
            compact_sched { enabled: true }
        }
    }
}
duration_ms: 10000
"""
BUFFER = "buffers { size_kb: 64 }\n"
SOURCE = 'data_sources { config { name: "linux.ftrace" } }\n'


def plan(sonde, *options, command="record", **keywords):
    return sonde.run(command, *options, "--dry-run", **keywords).stdout


def binary(sonde, *options, **keywords):
    done = sonde.run("record", *options, "--dry-run=binary", **keywords)
    return done.stdout.encode(errors="surrogateescape")


def test_text_is_encoded_with_perfettos_numbers(sonde):
    config = protobuf.decode(binary(sonde, "-c", "-", stdin=CONFIG))
    assert config[3] == [10000]
    assert config[1][0] == protobuf.message({1: 8960, 4: 2})
    ftrace = {1: "sched/sched_switch", 2: ["gfx", "view"], 12: {1: 1}}
    assert config[2][0] == protobuf.message({1: {1: "linux.ftrace", 100: ftrace}})


def test_names_are_added_to_any_config_in_a_buffer_of_their_own(sonde):
    text = " ".join(plan(sonde, "-c", "-", stdin=CONFIG).split())
    assert 'name: "linux.process_stats" target_buffer: 1 process_stats_config {' in text
    assert "scan_all_processes_on_start: true record_thread_names: true" in text


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.replace("\n", "\r\n").encode(),
        CONFIG.replace("\n", "\r").encode(),
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace(" ", "\u00a0").encode(),
        CONFIG.replace(' "', " \u201c").replace('"', "\u201d").encode(),
        CONFIG.replace('"', "'").replace("{", "<").replace("}", ">;").encode(),
        CONFIG.replace("DISCARD", "discard").replace("8960", "0x2300").encode(),
        CONFIG.replace('"gfx"\n            atrace_categories: "view"', '["g" "fx", "\\x76iew"]'),
        CONFIG.replace("Scheduling", "Caf\u00e9").encode("latin-1"),
        gzip.compress(CONFIG.encode()),
    ],
    ids=range(11),
)
def test_config_as_people_save_it(sonde, saved):
    done = sonde.run("record", "-c", sonde.write("my config", saved), "--dry-run")
    assert (done.stdout, done.stderr) == (plan(sonde, "-c", "-", stdin=CONFIG), "")


@pytest.mark.parametrize("preset", ["cpu", "frames", "memory", "startup"])
def test_both_forms_read_back_as_they_were_written(sonde, preset):
    options = ("--preset", preset, "-a", 'cafe"\\', "--samples", "-t", "5m")
    options += ("--logcat-tags", "caf\u00e9")
    text, encoded = plan(sonde, *options), binary(sonde, *options)
    assert binary(sonde, "-c", "-", stdin=text) == encoded
    assert plan(sonde, "-c", "-", stdin=encoded) == text


def test_unknown_binary_field_is_passed_on(sonde):
    future = protobuf.message({999: "later"})
    assert future in binary(sonde, "-c", "-", stdin=binary(sonde) + future)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "c: the config is empty"),
        (SOURCE, "there is no buffer"),
        (BUFFER, "there is no data source"),
        ("buffers {}\n" + SOURCE, "c:1:1: this buffer has no size"),
        ("\n\u00a0buffers { size_kb: 32mb }", "c:2:21: expected a whole number, not `32mb`"),
        ("duration_ms: 4294967296", "up to 4294967295"),
        ("duration_ms: -1", "c:1:14: expected a whole number"),
        ("buffers { fill_policy: RINGBUFFER }", "Did you mean RING_BUFFER?"),
        ("write_into_file: yes", "expected true or false"),
        ("buffers {\n size_kb: 1\n", "c:1:9: this block is never closed"),
        (BUFFER + "}", "c:2:1: there is no block to close"),
        ("duration_ms = 5", "c:1:13: expected `:` or `{`"),
        ("duration_ms: 1\nduration_ms: 2", "c:2:1: duration_ms was already given on line 1"),
        ('unique_session_name: "a\n', "c:1:22: this string has no closing quote"),
        ("unique_session_name: a", "expected text in quotes"),
        (BUFFER + SOURCE.replace("name", "target_buffer: 1 name"), "c:2:25: there is no such buf"),
        (BUFFER + SOURCE.replace("linux.ftrace", "android.heapprofd"), "sampling interval"),
        (BUFFER + "data_sources { config {} }", "c:2:1: this data source has no name"),
        ("a {" * 100_000, "nest more than 16 deep"),
        ("a: 1\n" * 100_000, "10000 fields at most"),
        (b"\x0a\x05\x08", "nor a whole binary one"),
    ],
    ids=range(21),
)
def test_fault_is_named_with_its_place(sonde, text, message):
    sonde.write("c", text)
    assert message in sonde.error("record", "-c", "c", "--dry-run")


@pytest.mark.parametrize(
    "text, warning",
    [
        (CONFIG.replace("duration_ms", "duraton_ms"), ":17:1: Sonde does not know the field"),
        (CONFIG.replace("duration_ms", "duraton_ms"), "Did you mean duration_ms?"),
        (CONFIG.replace("linux.ftrace", "linux.ftrce"), "Did you mean linux.ftrace?"),
        (CONFIG.replace("linux.ftrace", "linux.sys_stats"), "ignores ftrace_config"),
        (CONFIG + 'output_path: "/data/x"', "output_path is left out"),
    ],
    ids=range(5),
)
def test_likely_mistake_is_a_warning(sonde, text, warning):
    assert warning in sonde.run("record", "-c", "-", "--dry-run", stdin=text).stderr


def test_short_syntax(sonde):
    text = plan(
        sonde, "-t", "30s", "-b", "32mb", "-a", "*", "-a", "b", "gfx", "irq/irq_handler_exit"
    )
    for line in [
        "duration_ms: 30000",
        "size_kb: 32768",
        'atrace_apps: "*"',
        'atrace_apps: "b"',
        'atrace_categories: "gfx"',
        'ftrace_events: "irq/irq_handler_exit"',
        'name: "android.surfaceflinger.frametimeline"',
    ]:
        assert line + "\n" in text
    assert "write_into_file" not in text and "sched_switch" not in text


def test_long_trace_streams_with_a_cap(sonde):
    assert "write_into_file" not in plan(sonde)
    assert "write_into_file: true\nmax_file_size_bytes: 1073741824\n" in plan(sonde, "-t", "1m")
    assert "max_file_size_bytes: 5242880\n" in plan(sonde, "-c", "-", "-s", "5mb", stdin=CONFIG)
    assert "DISCARD" not in plan(sonde, "-t", "10m", "--preset", "memory", "-a", "b")
    assert "duration_ms" not in plan(sonde, "-t", "0")


def test_ring_of_a_short_trace_grows_with_its_duration(sonde):
    assert "size_kb: 65536\n" in plan(sonde, "-t", "2s")
    assert "size_kb: 245760\n" in plan(sonde, "-t", "15s")


def test_memory_preset(sonde):
    text = plan(sonde, "--preset", "memory")
    assert "meminfo_period_ms: 250\n" in text and "proc_stats_poll_ms: 250\n" in text
    assert "heapprofd" not in text
    assert 'process_cmdline: "a.b"' in plan(sonde, "--preset", "memory", "--app", "a.b")
    old = sonde.run("record", "--preset", "memory", "--app", "a.b", "--dry-run", "--api", "28")
    assert "heapprofd" not in old.stdout and "cannot record native heap profiles" in old.stderr


def test_no_heap_profiler_slows_the_frames_that_are_measured(sonde):
    done = sonde.run("record", "--preset", "memory,frames", "--app", "a.b", "--dry-run")
    assert "proc_stats_poll_ms" in done.stdout and "heapprofd" not in done.stdout
    assert "native heap is left out" in done.stderr


def test_logcat_and_samples(sonde):
    log = ("--logcat-priority", "warn", "--logcat-tags", "A,B", "--logcat-buffers", "main,crash")
    text = " ".join(plan(sonde, *log, "--sample-frequency", "250", "--app", "a.b").split())
    assert 'filter_tags: "A" filter_tags: "B" min_prio: PRIO_WARN' in text
    assert "log_ids: LID_DEFAULT log_ids: LID_CRASH" in text
    assert 'frequency: 250 } callstack_sampling { scope { target_cmdline: "a.b"' in text


def test_java_dump_gets_the_time_that_its_api_level_needs(sonde):
    java = ("--java", "--app", "a.b")
    assert "duration_ms: 20000\n" in plan(sonde, *java, "--api", "30", command="heap")
    assert "data_source_stop_timeout_ms: 100000\n" in plan(sonde, *java, command="heap")


@pytest.mark.parametrize(
    "options, message",
    [
        (["--preset", "frame"], "Did you mean frames?"),
        (["--preset", "startup"], "needs an app"),
        (["-c", "-", "gfx"], "cannot be combined"),
        (["-b", "64"], "as in 64mb"),
        (["-t", "200h"], "seven days"),
        (["--logcat-buffers", "all"], "no buffer"),
        (["--boot", "-t", "0"], "needs a duration"),
    ],
)
def test_wrong_usage(sonde, options, message):
    assert message in sonde.error("record", *options, "--dry-run", status=2)


@pytest.mark.parametrize("form", ["text", "binary"])
def test_damaged_config_gives_an_answer_or_an_error(sonde, form):
    data = CONFIG.encode() if form == "text" else binary(sonde, "--preset", "memory", "-a", "b")
    for damaged in [*truncations(data), *mutations(data)]:
        done = sonde.run("record", "-c", "-", "--dry-run", stdin=damaged, status=(0, 1))
        assert done.stdout or done.stderr.startswith("sonde: ")
