/* What `doctor` says about this machine. */
#include "record/check.h"
#include "record/host/linux/ftrace/instance.h"
#include "record/host/linux/heap/receiver.h"
#include "record/host/linux/perf/existing.h"
#include "symbols/frame_rules.h"

static HostCheck outcome(Arena *arena, const char *name, bool ok, const char *detail,
                         const Error *err)
{
    return ok ? (HostCheck){name, true, detail, NULL} : check_failed(arena, name, err->message);
}

static HostCheck check_profiles(Arena *arena)
{
    Error err;
    bool has_cycles = counters_probe(arena, "cpu-cycles", THIS_THREAD, &err);
    bool ok = has_cycles || counters_probe(arena, "cpu-clock", THIS_THREAD, &err);
    return outcome(arena, "CPU profiles", ok,
                   has_cycles ? "with hardware counters" : "by cpu-clock: no hardware counters",
                   &err);
}

static HostCheck check_unwinding(Arena *arena)
{
    Error err;
    bool ok = rule_reader_new(arena, &err) != NULL;
    return outcome(arena, "Callers", ok, "from unwind tables", &err);
}

static HostCheck check_kernel_frames(Arena *arena)
{
    Error err;
    bool ok = counters_probe(arena, "cpu-clock:k", THIS_THREAD, &err);
    if (ok && existing_kernel_address() == 0) {
        error_set(&err, ERROR_PERMISSION, "the kernel hides its functions' addresses");
        ok = error_hint(&err, "Run `sudo sysctl kernel.kptr_restrict=0`.");
    }
    return outcome(arena, "Kernel frames", ok, "with names", &err);
}

static HostCheck check_system_profiles(Arena *arena)
{
    Error err;
    bool ok = counters_probe(arena, "cpu-clock", ANY_THREAD, &err);
    return outcome(arena, "Whole-system profiles", ok, "allowed", &err);
}

static HostCheck check_traces(Arena *arena)
{
    Error err;
    Arena *scratch = arena_new(arena);
    bool ok = instance_new(scratch, &err) != NULL;
    arena_free(scratch);
    return outcome(arena, "System traces", ok, "through ftrace", &err);
}

static HostCheck check_heap(Arena *arena)
{
    Error err;
    bool ok = receiver_find_sampler(arena, &err) != NULL;
    return outcome(arena, "Native heap profiles", ok, "of commands that Sonde starts", &err);
}

const bool host_can_record = true;

HostChecks host_check(Arena *arena)
{
    HostChecks checks = {0};
    VEC_PUSH(arena, &checks, check_profiles(arena));
    VEC_PUSH(arena, &checks, check_unwinding(arena));
    VEC_PUSH(arena, &checks, check_kernel_frames(arena));
    VEC_PUSH(arena, &checks, check_system_profiles(arena));
    VEC_PUSH(arena, &checks, check_traces(arena));
    VEC_PUSH(arena, &checks, check_heap(arena));
    return checks;
}
