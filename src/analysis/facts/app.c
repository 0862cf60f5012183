#include "analysis/facts/app.h"

#include "base/suggest.h"
#include "model/schema_core.h"

static bool is_named(Bytes name, const char *app)
{
    Bytes rest = name;
    return bytes_is_ignoring_case(name, app) || bytes_is_ignoring_case(bytes_basename(name), app) ||
           bytes_is_ignoring_case(bytes_cut(&rest, ':'), app);
}

/* A recording without process names still has the last 15 characters, as the main thread's. */
static bool is_named_by_thread(const Model *model, const char *app, Utid utid)
{
    enum { COMM_LENGTH = 15 };
    size_t len = strlen(app);
    Bytes name = model_text(model, thread_name(model, utid));
    Bytes process = model_text(model, process_name(model, thread_upid(model, utid)));
    return bytes_is(name, app + len - MIN_OF(len, (size_t)COMM_LENGTH)) &&
           (process.len == 0 || bytes_equal(process, name));
}

bool app_has_main_thread(const Model *model, const char *app, Utid utid)
{
    Upid upid = thread_upid(model, utid);
    return *app && upid != NO_ROW && thread_is_main_thread(model, utid) == 1 &&
           (is_named(model_text(model, process_name(model, upid)), app) ||
            is_named_by_thread(model, app, utid));
}

const bool *app_select(Arena *arena, const Model *model, const char *app, Error *err)
{
    bool *selection = ARENA_ARRAY(arena, bool, process_row_count(model));
    int64_t pid;
    bool is_pid = bytes_to_int(bytes_of(app), &pid);
    for (Utid utid = 0; utid < thread_row_count(model) && !is_pid; utid++)
        if (app_has_main_thread(model, app, utid))
            selection[thread_upid(model, utid)] = true;

    bool found = false;
    for (Upid upid = 0; upid < process_row_count(model) && *app; upid++) {
        StrId name = process_name(model, upid);
        selection[upid] |=
            is_pid ? process_pid(model, upid) == pid : is_named(model_text(model, name), app);
        found |= selection[upid];
    }
    if (found)
        return selection;

    Suggestion suggestion = {.typed = bytes_of(app)};
    for (Upid upid = 0; upid < process_row_count(model) && !is_pid; upid++)
        suggest_consider(&suggestion, model_cstring(model, process_name(model, upid)));
    error_set(err, ERROR_NOT_FOUND, "the recording has no process \"%s\"", app);
    if (suggestion.best)
        suggest_hint(&suggestion, err);
    else
        error_hint(err, "To list them: sonde query RECORDING \"select pid, name from process\"");
    return NULL;
}

bool app_has_process(const bool *selection, Upid upid)
{
    return !selection || (upid != NO_ROW && selection[upid]);
}

bool app_has_thread(const bool *selection, const Model *model, Utid utid)
{
    return !selection || (utid != NO_ROW && app_has_process(selection, thread_upid(model, utid)));
}
