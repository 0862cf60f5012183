"""`sonde heap -- COMMAND`."""

import collections
import os
import pathlib
import shutil
import subprocess

import pytest
from support import host

pytestmark = host.linux_only

TRACE = "heap.pftrace"
RECORD = ("heap", "--no-summary", "-o", TRACE)
EXACT = (*RECORD, "--interval", 1)
RELATIVES_BYTES = (1 << 20) - (1 << 10)

Usage = collections.namedtuple("Usage", "unreleased allocated blocks")


@pytest.fixture(scope="module")
def allocate(tmp_path_factory):
    return host.build(tmp_path_factory.mktemp("heap"), "allocate.c", "-fomit-frame-pointer")


def usage(sonde, function):
    """For each process, what was allocated in or below a function."""
    rows = sonde.query(
        TRACE,
        f"""with recursive below(id) as (
              select c.id from stack_profile_callsite c join stack_profile_frame f
                on f.id = frame_id where f.name = '{function}'
              union select c.id from stack_profile_callsite c join below on parent_id = below.id)
            select sum(size), sum(max(size, 0)), sum(count) from heap_profile_allocation
            where callsite_id in below group by upid order by 1""",
    )
    return [Usage(*row) for row in rows]


def test_estimates_are_within_sampling_error(sonde, allocate):
    sonde.run(*RECORD, "--", allocate, "leak")
    ((leak,), (churn,)) = usage(sonde, "leak"), usage(sonde, "churn")
    # About 4,800 and 43,000 samples: each bound is five standard errors.
    assert leak.unreleased == pytest.approx(20e6, rel=0.07)
    assert leak.blocks == pytest.approx(100_000, rel=0.07)
    assert churn.allocated == pytest.approx(200e6, rel=0.025)
    assert (churn.unreleased, churn.blocks) == (0, 0)
    # The program has no frame pointers.
    assert usage(sonde, "main")[0].unreleased == leak.unreleased


def test_the_leak_ranks_first_and_churn_is_told_apart(sonde, allocate):
    sonde.run(*RECORD, "--every", "100ms", "--", allocate, "leak")
    growth = sonde.json("summary", TRACE)["growth"]
    assert [stack["name"] for stack in growth["stacks"]] == ["leak"]
    assert growth["stacks"][0]["last_bytes"] == pytest.approx(20e6, rel=0.07)
    assert growth["churn"][0]["name"] == "churn"


def test_the_samplers_ring_is_not_counted_as_the_programs_memory(sonde, allocate):
    sonde.run(*RECORD, "--", allocate, "leak")
    peak = """select max(value) from counter join track on track.id = track_id
              where name = 'mem.rss.shmem'"""
    assert sonde.query(TRACE, peak)[0][0] < 1 << 20


def test_every_relative_of_malloc_is_seen_once(sonde, allocate):
    sonde.run(*EXACT, "--", allocate, "relatives")
    (relatives,) = usage(sonde, "relatives")
    assert (relatives.unreleased, relatives.blocks) == (RELATIVES_BYTES, 10)


def test_new_and_delete(sonde, tmp_path):
    done = sonde.run(*EXACT, "--", host.build(tmp_path, "new_delete.cc", "-std=c++17"))
    assert "exited with" not in done.stderr
    assert usage(sonde, "_ZN4shop5stockEv") == [Usage(7000, 7000 + 50000 + 4096, 3)]


def test_threads_and_forks(sonde, allocate):
    sonde.run(*EXACT, "--", allocate, "threads")
    assert [each.unreleased for each in usage(sonde, "leak")] == [5000] * 10 + [400_000]
    assert usage(sonde, "churn") == [Usage(0, 8_000_000, 0)]


def test_exec_frees_the_old_heap_and_profiles_the_new(sonde, allocate):
    sonde.run(*EXACT, "--", allocate, "exec")
    assert usage(sonde, "leak") == [Usage(0, 10_000, 0)]
    assert usage(sonde, "relatives")[0].unreleased == RELATIVES_BYTES


def test_a_program_that_closes_its_files_and_is_killed(sonde, allocate):
    assert "SIGKILL" in sonde.run(*EXACT, "--", allocate, "crash").stderr
    assert usage(sonde, "leak") == [Usage(10_000, 10_000, 10)]


def test_the_program_runs_on_if_the_recorder_is_killed(sonde, allocate):
    recorder = sonde.start(*EXACT, "--", allocate, "wait", stdin=subprocess.PIPE)
    with host.running(recorder):
        assert recorder.stdout.readline() == "ready\n"
        recorder.kill()
        assert recorder.communicate(timeout=60)[0] == "done\n"


def test_a_static_program_is_explained(sonde, tmp_path):
    program = host.build(tmp_path, "allocate.c", "-static")
    message = sonde.error(*RECORD, "--", program, "relatives")
    assert "did not load the heap sampler" in message and "statically" in message


def test_an_idle_program_is_explained(sonde, allocate):
    assert "no allocation was sampled" in sonde.run(*RECORD, "--", allocate, "nothing").stderr


def test_an_install_finds_its_sampler_wherever_it_is_moved(sonde, allocate):
    build = pathlib.Path(sonde.program).parent
    if not (build / "cmake_install.cmake").exists():
        pytest.skip("the program is not in its build folder")
    install = ["cmake", "--install", build, "--prefix", sonde.folder / "usr"]
    done = subprocess.run(install, capture_output=True, text=True)
    if "cannot find" in done.stderr and "libsonde-heap" not in done.stderr:
        pytest.skip("only some of the targets have been built")
    assert done.returncode == 0, done.stderr
    sonde.program = shutil.move(sonde.folder / "usr", sonde.folder / "odd: name") / "bin" / "sonde"
    sonde.run(*EXACT, "--", allocate, "relatives")
    assert usage(sonde, "relatives")[0].unreleased == RELATIVES_BYTES
    os.remove(next(sonde.folder.rglob("libsonde-heap.so")))
    assert "the heap sampler is missing" in sonde.error(*RECORD, "--", "true")


def test_the_trace_processor_loads_it(sonde, allocate):
    shell = host.needs("trace_processor_shell")
    sonde.run(*RECORD, "--every", "200ms", "--", allocate, "leak")
    sql = """select sum(size), sum(count), count(distinct ts),
             (select count(*) from stats where severity != 'info' and value > 0)
             from heap_profile_allocation"""
    text = subprocess.check_output([shell, "-Q", sql, sonde.folder / TRACE], text=True)
    theirs = tuple(map(int, text.strip().splitlines()[-1].split(",")))
    assert sonde.query(TRACE, sql) == [theirs]
    assert theirs[-1] == 0
