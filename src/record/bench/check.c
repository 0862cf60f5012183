/* The faults of a request. Messages call each field by its option on the command line. */
#include "base/shell_words.h"
#include "record/android/apk.h"
#include "record/bench/bench.h"
#include "record/bench/set_figures.h"

static const char *usage_fault(const BenchRequest *request)
{
    bool is_for_device = request->device || request->user || request->activity ||
                         request->action != ACTION_NONE || request->apks.len;
    if (!request->app && is_for_device)
        return "those options are for an Android app\nAdd --app PACKAGE.";
    if (!request->app && !request->commands.len)
        return "there is nothing to measure\nGive one or two commands in quotes, or --app PACKAGE.";
    if (request->app && request->commands.len)
        return "a command means this machine, but --app means a device\n"
               "To drive the app with a command, give that to --scenario.";
    if (request->commands.len > RUN_SET_MOST_SIDES)
        return "bench takes one command, or two to compare\nPut each in quotes: './old input'.";
    if (request->app && request->action == ACTION_NONE)
        return "what should the app do?\nAdd --startup cold, --scroll or --scenario COMMAND.";
    if (request->app && strchr(request->app, ':'))
        return "bench takes a package, not one of its processes";
    if (request->apks.len > RUN_SET_MOST_SIDES)
        return "give one --apk, or two to compare";
    if (request->most_ns <= 0)
        return "--max-time must be more than zero";
    return NULL;
}

bool bench_check(Arena *arena, const BenchRequest *request, Error *err)
{
    const char *fault = usage_fault(request);
    if (fault)
        return error_set(err, ERROR_USAGE, "%s", fault);
    if (!set_figures_check_basis(request->app, request->gate.basis, err))
        return false;
    for (size_t i = 0; i < request->apks.len; i++) {
        Apk apk;
        if (!apk_read(arena, request->apks.items[i], &apk, err))
            return false;
        if (strcmp(apk.package, request->app) != 0)
            return error_set(err, ERROR_USAGE, "%s is a build of %s, not of %s", apk.path,
                             apk.package, request->app);
    }
    return !request->scenario || shell_words(arena, request->scenario, err);
}
