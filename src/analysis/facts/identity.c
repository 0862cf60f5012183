#include "analysis/facts/identity.h"

#include <inttypes.h>

#include "analysis/facts/process_names.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

Upid identity_track_process(const Model *model, RowId track)
{
    Utid utid = track_utid(model, track);
    return utid != NO_ROW ? thread_upid(model, utid) : track_upid(model, track);
}

bool identity_is_kernel_thread(const Model *model, Upid upid)
{
    enum { KTHREADD_PID = 2 };
    Upid parent = upid == NO_ROW ? NO_ROW : process_parent_upid(model, upid);
    return parent != NO_ROW && process_pid(model, parent) == KTHREADD_PID;
}

Value identity_pid(const Model *model, Upid upid)
{
    return upid == NO_ROW ? value_null() : value_int(process_pid(model, upid));
}

Value identity_process_name(const Model *model, Upid upid)
{
    return upid == NO_ROW ? value_null() : value_text(process_names_get(model, upid));
}

const char *identity_describe_process(Arena *arena, const Model *model, Upid upid)
{
    if (upid == NO_ROW)
        return "an unknown process";
    Bytes name = process_names_get(model, upid);
    return name.len ? (const char *)name.ptr
                    : arena_printf(arena, "process %" PRId64, process_pid(model, upid));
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
    Bytes process = process_names_get(model, thread.upid);
    return process.len && !bytes_is(process, name)
               ? arena_printf(arena, "%s of %.*s", label, BYTES_ARG(process))
               : label;
}
