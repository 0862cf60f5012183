#include "cli/options/open_options.h"

#include "base/file.h"
#include "library/run_set.h"

const Option open_options[] = {
    {"no-cache", 0, OPTION_FLAG, NULL, "Neither read nor write the cache"},
    {0},
};

const Option companion_options[] = {
    {"with", 0, OPTION_TEXT, "RECORDING",
     "Add a profile or a log to the trace named before it; may be repeated"},
    {0},
};

/* Some arguments are SQL, or the name of a subcommand. */
static bool is_recording(Arena *arena, const char *word)
{
    Error ignored;
    const char *part;
    SetChoice runs;
    return (run_set_choose(arena, word, &runs, &ignored) && runs.set) || file_is_folder(word) ||
           recording_path(arena, word, &part, &ignored);
}

/* The last recording before that option, or else the first after it. NULL if there is none. */
static const char *trace_of(const Invocation *call, size_t position)
{
    const char *trace = NULL;
    size_t argument = 0;
    for (size_t i = 0; i <= position; i++) {
        const GivenOption *given = &call->given.items[i];
        for (; argument < given->arguments_before; argument++)
            if (is_recording(call->arena, call->arguments.items[argument]))
                trace = call->arguments.items[argument];
        if (strcmp(given->option->name, "vs") == 0)
            trace = given->text;
    }
    for (; !trace && argument < call->arguments.len; argument++)
        if (is_recording(call->arena, call->arguments.items[argument]))
            trace = call->arguments.items[argument];
    return trace;
}

/* If no argument is a recording, the first is taken for one, and opening it will say why not. */
static Companions read_companions(const Invocation *call)
{
    Companions companions = {0};
    for (size_t i = 0; call->arguments.len && i < call->given.len; i++) {
        if (call->given.items[i].option != &companion_options[0])
            continue;
        const char *trace = trace_of(call, i);
        VEC_PUSH(call->arena, &companions,
                 (Companion){.trace = trace ? trace : call->arguments.items[0],
                             .name = call->given.items[i].text});
    }
    return companions;
}

bool open_options_check(const Invocation *call, Error *err)
{
    if (option_given(call, "with") && call->arguments.len == 0)
        return error_set(err, ERROR_USAGE, "--with needs a trace to add to");
    Companions companions = read_companions(call);
    for (size_t i = 0; i < companions.len; i++) {
        const char *trace = companions.items[i].trace;
        SetChoice runs;
        if (!run_set_choose(call->arena, trace, &runs, err))
            return false;
        if (runs.set || file_is_folder(trace))
            return error_set(err, ERROR_USAGE, "--with adds to one trace, and %s is a %s", trace,
                             runs.set ? "set of runs" : "folder");
    }
    return true;
}

OpenOptions open_options_read(const Invocation *call)
{
    return (OpenOptions){.no_cache = option_given(call, "no-cache"),
                         .symbols = symbol_options_read(call),
                         .monitor = call->monitor,
                         .companions = read_companions(call)};
}

const Model *open_recording(const Invocation *call, const char *name, Error *err)
{
    OpenOptions options = open_options_read(call);
    return recording_open(call->arena, name, &options, err);
}
