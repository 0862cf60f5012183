/* Commands of this machine. They are timed with no recorder attached. */
#include "analysis/facts/outcome.h"
#include "base/shell_words.h"
#include "base/subprocess.h"
#include "record/bench/subject.h"
#include "record/request/request.h"

bool subject_run_program(const Subject *subject, const char *const *argv, Try *attempt, Error *err)
{
    SubprocessTiming timing;
    int64_t start = clock_monotonic();
    if (!subprocess_time(attempt->arena, argv, subject->deadline, subject->monitor, &timing, err)) {
        attempt->wall_ns = clock_monotonic() - start;
        return false;
    }
    attempt->wall_ns = timing.wall_ns;
    attempt->cpu_ns = timing.cpu_ns;
    attempt->last_words = timing.last_words;
    attempt->left_processes = timing.left_processes;
    if (timing.exit_code || timing.signal_number)
        attempt->failure =
            outcome_describe_exit(attempt->arena, timing.exit_code, timing.signal_number);
    return true;
}

static bool profile(const Subject *subject, const char *const *argv, Try *attempt, Error *err)
{
    /* A clock, so that a function's change is in the unit of the change that it explains. */
    RecordRequest request = {.kind = RECORD_CPU,
                             .target = {.command = argv, .is_silent = true},
                             .has_duration = true,
                             .duration_ns = MAX_OF(subject->deadline - clock_monotonic(), 1),
                             .output = attempt->output};
    VEC_PUSH(attempt->arena, &request.perf.events, "cpu-clock");
    RecordResult result;
    int64_t start = clock_monotonic();
    bool ok = record_run(attempt->arena, &request, subject->monitor, &result, err);
    attempt->wall_ns = MIN_OF(clock_monotonic() - start, request.duration_ns);
    attempt->failure = ok ? result.failure : NULL;
    return ok;
}

static bool run(Subject *subject, Try *attempt, Error *err)
{
    const char *const *const *commands = subject->context;
    return (attempt->kind == TRY_PROFILED ? profile : subject_run_program)(
        subject, commands[attempt->side], attempt, err);
}

bool subject_of_commands(Arena *arena, Subject *subject, SubjectBody body, void *context,
                         Error *err)
{
    StringList typed = subject->request->commands;
    const char *const **commands = ARENA_ARRAY(arena, const char *const *, typed.len);
    for (size_t i = 0; i < typed.len; i++)
        if (!(commands[i] = shell_words(arena, typed.items[i], err)))
            return false;
    subject->device = library_host_name(arena);
    subject->run = run;
    subject->context = (void *)commands;
    return body(subject, context, err);
}
