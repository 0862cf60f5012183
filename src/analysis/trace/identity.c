#include "analysis/trace/identity.h"

#include <inttypes.h>

#include "model/schema_core.h"
#include "model/schema_trace.h"

Upid identity_track_process(const Model *model, RowId track)
{
    Utid utid = track_utid(model, track);
    return utid != NO_ROW ? thread_upid(model, utid) : track_upid(model, track);
}

Utid identity_main_thread(const Model *model, Upid upid)
{
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        if (thread_upid(model, utid) == upid && thread_is_main_thread(model, utid) == 1)
            return utid;
    return NO_ROW;
}

Value identity_pid(const Model *model, Upid upid)
{
    return upid == NO_ROW ? value_null() : value_int(process_pid(model, upid));
}

Value identity_process_name(const Model *model, Upid upid)
{
    return upid == NO_ROW ? value_null() : value_text(model_text(model, process_name(model, upid)));
}

const char *identity_describe_process(Arena *arena, const Model *model, Upid upid)
{
    if (upid == NO_ROW)
        return "an unknown process";
    const char *name = model_cstring(model, process_name(model, upid));
    return *name ? name : arena_printf(arena, "process %" PRId64, process_pid(model, upid));
}

const char *identity_describe_thread(Arena *arena, const Model *model, Utid utid, Upid own)
{
    if (utid == NO_ROW)
        return "an unknown thread";
    ThreadRow thread = thread_row(model, utid);
    const char *name = model_cstring(model, thread.name);
    const char *label = *name ? arena_printf(arena, "%s (%" PRId64 ")", name, thread.tid)
                              : arena_printf(arena, "thread %" PRId64, thread.tid);
    if (thread.upid == NO_ROW)
        return label;
    if (thread.upid == own)
        return thread.is_main_thread == 1 ? "the main thread" : label;
    const char *process = model_cstring(model, process_name(model, thread.upid));
    return *process && strcmp(process, name) != 0 ? arena_printf(arena, "%s of %s", label, process)
                                                  : label;
}
