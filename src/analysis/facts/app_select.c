/* Finds the processes that a name means. */
#include "analysis/facts/app.h"
#include "analysis/facts/process_names.h"
#include "base/suggest.h"
#include "model/attributes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

static bool is_named(Bytes name, const char *app)
{
    Bytes rest = name;
    return bytes_is_ignoring_case(name, app) || bytes_is_ignoring_case(bytes_basename(name), app) ||
           bytes_is_ignoring_case(bytes_cut(&rest, ':'), app);
}

/* A recording without process names still has the last 15 characters, as the main thread's. */
static bool is_named_by_thread(const Model *model, const char *app, Utid utid)
{
    size_t len = strlen(app);
    Bytes name = model_text(model, thread_name(model, utid));
    Bytes process = model_text(model, process_name(model, thread_upid(model, utid)));
    return bytes_is(name, app + len - MIN_OF(len, (size_t)THREAD_NAME_LENGTH)) &&
           (process.len == 0 || bytes_equal(process, name));
}

bool app_has_main_thread(const Model *model, const char *app, Utid utid)
{
    Upid upid = thread_upid(model, utid);
    return *app && upid != NO_ROW && thread_is_main_thread(model, utid) == 1 &&
           (is_named(process_names_get(model, upid), app) || is_named_by_thread(model, app, utid));
}

/* NULL if there are none. */
static bool *select_named(Arena *arena, const Model *model, const char *app)
{
    bool *selection = ARENA_ARRAY(arena, bool, process_row_count(model));
    int64_t pid;
    bool is_pid = bytes_to_int(bytes_of(app), &pid);
    for (Utid utid = 0; utid < thread_row_count(model) && !is_pid; utid++)
        if (app_has_main_thread(model, app, utid))
            selection[thread_upid(model, utid)] = true;

    bool found = false;
    for (Upid upid = 0; upid < process_row_count(model) && *app; upid++) {
        selection[upid] |= is_pid ? process_pid(model, upid) == pid
                                  : is_named(process_names_get(model, upid), app);
        found |= selection[upid];
    }
    return found ? selection : NULL;
}

Upid app_find_command(const Model *model)
{
    int64_t pid = attributes_int(model, ATTRIBUTE_COMMAND_PID, 0);
    for (Upid upid = process_row_count(model); pid && upid-- > 0;)
        if (process_pid(model, upid) == pid)
            return upid;
    return NO_ROW;
}

const bool *app_select_command(Arena *arena, const Model *model)
{
    Upid command = app_find_command(model);
    if (command == NO_ROW)
        return NULL;
    bool *family = ARENA_ARRAY(arena, bool, process_row_count(model));
    family[command] = true;
    /* A process is seen to start after its parent, so it has the higher id. */
    for (Upid upid = command + 1; upid < process_row_count(model); upid++) {
        Upid parent = process_parent_upid(model, upid);
        family[upid] = parent != NO_ROW && family[parent];
    }
    return family;
}

const uint32_t *app_groups(Arena *arena, const Model *model)
{
    RowId count = process_row_count(model);
    uint32_t *groups = ARENA_ARRAY(arena, uint32_t, count);
    StrPool *names = strpool_new(arena);
    for (Upid upid = 0; upid < count; upid++) {
        Bytes name = process_names_get(model, upid);
        groups[upid] = name.len ? count + strpool_intern(names, bytes_cut(&name, ':')).index : upid;
    }
    return groups;
}

const bool *app_select(Arena *arena, const Model *model, const char *app, Error *err)
{
    const bool *selection = select_named(arena, model, app);
    if (selection) {
        bool is_command =
            sched_row_count(model) && app_has_process(selection, app_find_command(model));
        return is_command ? app_select_command(arena, model) : selection;
    }

    int64_t pid;
    bool is_pid = bytes_to_int(bytes_of(app), &pid);
    Suggestion suggestion = {.typed = bytes_of(app)};
    for (Upid upid = 0; upid < process_row_count(model) && !is_pid; upid++)
        if (process_names_get(model, upid).len)
            suggest_consider(&suggestion, (const char *)process_names_get(model, upid).ptr);
    error_set(err, ERROR_NOT_FOUND, "the recording has no process \"%s\"", app);
    if (suggestion.best)
        suggest_hint(&suggestion, err);
    else
        error_hint(err,
                   "To list them: sonde query RECORDING \"select pid, name from sonde_process\"");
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
