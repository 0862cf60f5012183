#include "analysis/reports/thread_waits.h"

#include "model/schema_core.h"
#include "model/schema_profile.h"

/* The threads that serve a call. Where one is left, the sum is its row. */
typedef struct {
    uint64_t count, sum_of_rows;
} Servers;

typedef struct {
    IntMap counts, sums; /* By the call's hash, and by that with a process. */
} ServerIndex;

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

static uint64_t key_in_process(const Model *model, uint64_t call, RowId row)
{
    return hash_combine(call, thread_upid(model, dumped_thread_utid(model, row)));
}

static void add_server(Arena *arena, ServerIndex *index, uint64_t key, RowId row)
{
    ++*intmap_slot(arena, &index->counts, key, NULL);
    *intmap_slot(arena, &index->sums, key, NULL) += row;
}

static Servers servers_of(const ServerIndex *index, uint64_t key)
{
    return (Servers){.count = intmap_get(&index->counts, key, 0),
                     .sum_of_rows = intmap_get(&index->sums, key, 0)};
}

const ThreadWait *thread_waits_find(Arena *arena, const Model *model)
{
    RowId count = dumped_thread_row_count(model);
    ServerIndex index = {0};
    for (RowId row = 0; row < count; row++) {
        const char *call = served_call(arena, model, dumped_thread_callsite_id(model, row));
        if (!call)
            continue;
        uint64_t key = hash_bytes(bytes_of(call));
        add_server(arena, &index, key, row);
        add_server(arena, &index, key_in_process(model, key, row), row);
    }
    ThreadWait *waits = ARENA_ARRAY(arena, ThreadWait, count);
    for (RowId row = 0; row < count; row++) {
        DumpedThreadRow thread = dumped_thread_row(model, row);
        waits[row].blocker = thread.blocker_id;
        if (thread.blocker_id != NO_ROW || thread.waits_for != WAITS_FOR_BINDER)
            continue;
        const char *call = thread_waits_binder_call(arena, model, thread.callsite_id);
        if (!call)
            continue;
        uint64_t key = hash_bytes(bytes_of(call));
        Servers all = servers_of(&index, key),
                own = servers_of(&index, key_in_process(model, key, row));
        if (all.count - own.count == 1)
            waits[row] = (ThreadWait){.blocker = (RowId)(all.sum_of_rows - own.sum_of_rows),
                                      .is_inferred = true};
    }
    return waits;
}
