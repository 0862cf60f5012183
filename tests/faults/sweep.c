#include "sweep.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/guard.h"
#include "base/os/file.h"
#include "injector.h"
#include "model/derived.h"

enum { MOST_REPORTS = 3, MOST_ANSWER_BYTES = 1 << 20, SHOWN_BYTES = 200 };

#ifdef SONDE_SANITIZED
enum { ALLOCATION_STRIDE = 2 }; /* For speed: odd ones fail alone, and even ones with the rest. */
#else
enum { ALLOCATION_STRIDE = 1 };
#endif

static const char *const FAULT_NAMES[FAULT_KIND_COUNT] = {
    [FAULT_ONE_ALLOCATION] = "allocation",
    [FAULT_ALL_ALLOCATIONS] = "allocations from",
    [FAULT_CANCELLATION] = "cancellation at check",
};

typedef struct {
    const Job *job;
    Handle handle;
    Arena *scratch;
    Out *expected, *answer;
    Error err;
    bool was_injected;
} Trial;

static bool run_job(void *context, Error *err)
{
    Trial *trial = context;
    return trial->job->run(trial->job, &trial->handle, trial->scratch, trial->answer, err);
}

static bool set_up(void *context, Error *err)
{
    Trial *trial = context;
    Handle *handle = &trial->handle;
    *handle = (Handle){.arena = arena_new(NULL)};
    if (trial->job->model) {
        handle->model = *trial->job->model;
        handle->model.derived = derived_store_new(handle->arena);
    }
    return !trial->job->set_up || trial->job->set_up(trial->job, handle, err);
}

/* A `number` of zero injects nothing. */
static bool call(Trial *trial, FaultKind kind, int64_t number)
{
    trial->scratch = arena_new(trial->handle.arena);
    trial->answer->len = 0;
    trial->err = (Error){0};
    injector_arm(kind, number);
    bool ok = guard_run(run_job, trial, &trial->err);
    arena_free(trial->scratch);
    trial->was_injected |= injector_disarm() && number > 0;
    trial->handle.monitor.stop_requested = false;
    return ok;
}

/* What a job writes before it fails must be right too. */
static bool has_right_answer(Trial *trial, bool is_whole)
{
    Bytes expected = out_contents(trial->expected), answer = out_contents(trial->answer);
    if (bytes_equal(is_whole ? expected : bytes_take(expected, answer.len), answer))
        return true;
    while (expected.len && answer.len) {
        Bytes wanted = bytes_cut(&expected, '\n'), got = bytes_cut(&answer, '\n');
        if (!bytes_equal(wanted, got)) {
            expected = wanted;
            answer = got;
            break;
        }
    }
    return error_set(&trial->err, ERROR_CORRUPT, "it gave \"%.*s\" for \"%.*s\"",
                     BYTES_ARG(bytes_take(answer, SHOWN_BYTES)),
                     BYTES_ARG(bytes_take(expected, SHOWN_BYTES)));
}

static bool survives(Trial *trial, FaultKind kind, int64_t number)
{
    Error *err = &trial->err;
    ErrorKind cause = kind == FAULT_CANCELLATION ? ERROR_CANCELLED : ERROR_LIMIT;
    bool is_whole = call(trial, kind, number);
    if (!is_whole && err->kind != cause)
        return error_wrap(err, "it blamed another cause");
    if (!has_right_answer(trial, is_whole))
        return false;
    const char *library = injector_crossed_library();
    if (library)
        return error_set(err, ERROR_CORRUPT, "a jump crossed %s", library);
    return trial->job->keeps_nothing || (call(trial, kind, 0) && has_right_answer(trial, true)) ||
           error_wrap(err, "the next time");
}

static int lowest_free_descriptor(void)
{
    int fd = os_duplicate(OS_STDERR);
    os_close(fd);
    return fd;
}

static bool try_fault(Trial *trial, FaultKind kind, int64_t number)
{
    int64_t blocks = injector_live_blocks();
    int descriptor = lowest_free_descriptor();
    trial->was_injected = false;
    bool ok = guard_run(set_up, trial, &trial->err) && survives(trial, kind, number);
    arena_free(trial->handle.arena);
    if (ok && lowest_free_descriptor() != descriptor)
        return error_set(&trial->err, ERROR_CORRUPT, "a descriptor leaked");
    blocks = injector_live_blocks() - blocks;
    return ok && (blocks == 0 ||
                  error_set(&trial->err, ERROR_CORRUPT, "%lld blocks leaked", (long long)blocks));
}

static bool learn_answer(Trial *trial)
{
    bool ok = guard_run(set_up, trial, &trial->err) && call(trial, FAULT_ONE_ALLOCATION, 0);
    arena_free(trial->handle.arena);
    out_bytes(trial->expected, out_contents(trial->answer));
    return ok;
}

bool sweep(const Job *job)
{
    Arena *arena = arena_new(NULL);
    Trial trial = {.job = job, .expected = out_to_memory(arena), .answer = out_to_memory(arena)};
    out_reserve(trial.answer, MOST_ANSWER_BYTES); /* So that writing it meets no fault. */
    size_t failures = !learn_answer(&trial);
    if (failures)
        printf("FAILED %s, with no fault: %s\n", job->name, trial.err.message);

    int64_t counts[FAULT_KIND_COUNT] = {0};
    for (FaultKind kind = 0; kind < FAULT_KIND_COUNT && !failures; kind++) {
        int64_t stride = kind == FAULT_CANCELLATION ? 1 : ALLOCATION_STRIDE;
        counts[kind] = kind == FAULT_ONE_ALLOCATION ? 1 - stride : 0;
        do {
            if (!try_fault(&trial, kind, counts[kind] += stride) && ++failures)
                printf("FAILED %s, %s %lld: %s\n", job->name, FAULT_NAMES[kind],
                       (long long)counts[kind], trial.err.message);
        } while (trial.was_injected && failures < MOST_REPORTS);
    }
    if (!failures)
        printf("%s: %lld allocations, %lld checks, an answer of %zu bytes\n", job->name,
               (long long)counts[FAULT_ONE_ALLOCATION] - 1,
               (long long)counts[FAULT_CANCELLATION] - 1, trial.expected->len);
    arena_free(arena);
    return failures == 0;
}
