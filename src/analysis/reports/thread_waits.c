#include "analysis/reports/thread_waits.h"

#include "model/schema_core.h"
#include "model/schema_profile.h"

#define SEVERAL_SERVERS (NO_ROW - 1)

Bytes thread_waits_frame_name(const Model *model, RowId callsite)
{
    FrameRow frame =
        stack_profile_frame_row(model, stack_profile_callsite_frame_id(model, callsite));
    return model_text(model, frame.deobfuscated_name.index ? frame.deobfuscated_name : frame.name);
}

static Bytes after_last_dot(Bytes name)
{
    size_t dot = bytes_find_last_byte(name, '.');
    return dot == BYTES_NOT_FOUND ? name : bytes_skip(name, dot + 1);
}

/* `stub` is a method of the class that AIDL makes for an interface. */
static const char *call_name(Arena *arena, Bytes stub, Bytes method)
{
    Bytes interface = after_last_dot(bytes_take(stub, bytes_find(stub, BYTES("$Stub"))));
    return arena_printf(arena, "%.*s.%.*s", BYTES_ARG(interface),
                        BYTES_ARG(after_last_dot(method)));
}

const char *thread_waits_binder_call(Arena *arena, const Model *model, RowId callsite)
{
    for (; callsite != NO_ROW; callsite = stack_profile_callsite_parent_id(model, callsite)) {
        Bytes name = thread_waits_frame_name(model, callsite);
        if (bytes_contains(name, "$Stub$Proxy."))
            return call_name(arena, name, name);
    }
    return NULL;
}

/* The innermost call that a stack serves, or NULL. */
static const char *served_call(Arena *arena, const Model *model, RowId callsite)
{
    for (Bytes callee = {0}; callsite != NO_ROW;
         callsite = stack_profile_callsite_parent_id(model, callsite)) {
        Bytes name = thread_waits_frame_name(model, callsite);
        if (bytes_contains(name, "$Stub.onTransact$"))
            continue; /* A large interface moves some cases to methods of their own. */
        if (bytes_ends_with(name, "$Stub.onTransact"))
            return callee.len ? call_name(arena, name, callee) : NULL;
        callee = name;
    }
    return NULL;
}

const ThreadWait *thread_waits_find(Arena *arena, const Model *model)
{
    RowId count = dumped_thread_row_count(model);
    IntMap servers = {0}; /* By the call's hash: the only thread that serves it. */
    for (RowId row = 0; row < count; row++) {
        const char *call = served_call(arena, model, dumped_thread_callsite_id(model, row));
        bool added;
        uint64_t *server =
            call ? intmap_slot(arena, &servers, hash_bytes(bytes_of(call)), &added) : NULL;
        if (server)
            *server = added ? row : SEVERAL_SERVERS;
    }
    ThreadWait *waits = ARENA_ARRAY(arena, ThreadWait, count);
    for (RowId row = 0; row < count; row++) {
        DumpedThreadRow thread = dumped_thread_row(model, row);
        waits[row].blocker = thread.blocker_id;
        if (thread.blocker_id != NO_ROW || thread.waits_for != WAITS_FOR_BINDER)
            continue;
        const char *call = thread_waits_binder_call(arena, model, thread.callsite_id);
        RowId server =
            call ? (RowId)intmap_get(&servers, hash_bytes(bytes_of(call)), NO_ROW) : NO_ROW;
        if (server < count && thread_upid(model, dumped_thread_utid(model, server)) !=
                                  thread_upid(model, thread.utid))
            waits[row] = (ThreadWait){.blocker = server, .is_inferred = true};
    }
    return waits;
}
