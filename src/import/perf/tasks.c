#include "import/perf/tasks.h"

#include "base/cursor.h"

enum {
    PROT_JIT_CODE = 0x4000,
    KSYMBOL_REMOVED = 1,
    FILE_IDENTITY_SIZE = 24,
    BUILD_ID_AT = 4,
    GENERATION_AT = 16
};

static Task *find_task(const Tasks *tasks, int32_t tid)
{
    const uint64_t *index = intmap_find(&tasks->by_tid, (uint32_t)tid);
    return index ? tasks->list.items[*index] : NULL;
}

/* Simpleperf stores the symbols of a JIT's perf-PID.map, but no mapping of the code they name. */
static void map_jit_symbols(Tasks *tasks, Task *task)
{
    StrId path = embedded_symbol_map(tasks->embedded, task->pid);
    const EmbeddedLibrary *library = path.index ? embedded_library(tasks->embedded, path) : NULL;
    if (library) {
        PerfMap *map = ARENA_NEW(tasks->pool.arena, PerfMap);
        *map = (PerfMap){.path = path,
                         .build = path,
                         .upid = thread_upid(tasks->model, task->utid),
                         .holds_jit_code = true,
                         .row = NO_ROW};
        for (size_t at = 0; at < library->symbols.len; at++) {
            Symbol symbol = library->symbols.items[at];
            if (symbol.address + symbol.size > symbol.address &&
                !space_find(task->space, symbol.address))
                space_insert(&tasks->pool, task->space, symbol.address,
                             symbol.address + symbol.size, map);
        }
    }
}

/* `leader` is NULL for the first thread of a process. */
static Task *add_task(Tasks *tasks, int32_t pid, int32_t tid, const Task *leader)
{
    Arena *arena = tasks->pool.arena;
    Task *task = ARENA_NEW(arena, Task);
    *task = (Task){
        .pid = pid,
        .tid = tid,
        .utid = threads_get_in(tasks->threads, tid, pid),
        .name = leader ? leader->name : NO_STR,
        .space = leader ? leader->space : ARENA_NEW(arena, AddressSpace),
    };
    if (!leader)
        map_jit_symbols(tasks, task);
    task->blank_version = leader ? leader->blank_version : task->space->version;
    if (tid == 0)
        task->name = model_intern(tasks->model, BYTES("swapper"));
    intmap_put(arena, &tasks->by_tid, (uint32_t)tid, tasks->list.len);
    VEC_PUSH(arena, &tasks->list, task);
    return task;
}

Task *tasks_get(Tasks *tasks, int32_t pid, int32_t tid)
{
    Task *task = find_task(tasks, tid);
    /* The kernel reports a pid of -1 once a process has nearly gone. */
    if (LIKELY(task && (task->pid == pid || pid == -1)))
        return task;
    Task *leader = pid == tid ? NULL : find_task(tasks, pid);
    if (pid != tid && (!leader || leader->pid != pid))
        leader = add_task(tasks, pid, pid, NULL);
    return add_task(tasks, pid, tid, leader);
}

static void set_name(Tasks *tasks, Task *task, StrId name)
{
    task->name = name;
    threads_set_name(tasks->threads, task->utid, name, THREAD_NAME_PROCESS_TREE);
    Upid upid = thread_upid(tasks->model, task->utid);
    if (task->pid == task->tid && upid != NO_ROW)
        threads_set_process_name(tasks->threads, upid, name, PROCESS_NAME_SYSTEM);
}

static bool apply_comm(Tasks *tasks, Cursor *cursor)
{
    int32_t pid = (int32_t)cursor_u32(cursor);
    int32_t tid = (int32_t)cursor_u32(cursor);
    if (cursor->failed)
        return false;
    set_name(tasks, tasks_get(tasks, pid, tid),
             model_intern(tasks->model, record_text(cursor->rest)));
    return true;
}

static void start_task(Tasks *tasks, int32_t pid, int32_t tid, Task *parent, bool shares_maps)
{
    Task *task = find_task(tasks, tid);
    if (task && task->has_exited) {
        threads_end(tasks->threads, thread_end_ts(tasks->model, task->utid), tid);
        intmap_remove(&tasks->by_tid, (uint32_t)tid);
        task = NULL;
    }
    bool keeps_name = task && task->name.index;
    task = tasks_get(tasks, pid, tid);
    if (!keeps_name && parent->name.index)
        set_name(tasks, task, parent->name);
    if (pid == parent->pid)
        return;
    Upid upid = thread_upid(tasks->model, task->utid);
    if (upid != NO_ROW)
        threads_set_parent(tasks->threads, upid, thread_upid(tasks->model, parent->utid));
    if (shares_maps && task->space->version == task->blank_version) {
        *task->space = space_copy(parent->space);
        map_jit_symbols(tasks, task);
    }
}

static bool apply_fork_or_exit(Tasks *tasks, PerfRecord record, Cursor *cursor)
{
    int32_t pid = (int32_t)cursor_u32(cursor);
    int32_t parent_pid = (int32_t)cursor_u32(cursor);
    int32_t tid = (int32_t)cursor_u32(cursor);
    int32_t parent_tid = (int32_t)cursor_u32(cursor);
    int64_t time = (int64_t)cursor_u64(cursor);
    if (cursor->failed)
        return false;
    if (record.type == RECORD_EXIT) {
        /* Samples still come while it winds down, so it stays until its tid is used again. */
        Task *task = tasks_get(tasks, pid, tid);
        task->has_exited = true;
        thread_set_end_ts(tasks->model, task->utid, time);
    } else if (tid != parent_tid) {
        /* A recorder makes up forks for what was running already, and then lists its maps. */
        bool is_real = !(record.misc & MISC_FORK_SYNTHESIZED);
        start_task(tasks, pid, tid, tasks_get(tasks, parent_pid, parent_tid), is_real);
        if (is_real && time > 0)
            thread_set_start_ts(tasks->model, tasks_get(tasks, pid, tid)->utid, time);
    }
    return true;
}

static void insert_map(Tasks *tasks, AddressSpace *space, PerfMap map, uint64_t size)
{
    map.end = size > UINT64_MAX - map.start ? UINT64_MAX : map.start + size;
    map.row = NO_ROW;
    PerfMap *stored = ARENA_NEW(tasks->pool.arena, PerfMap);
    *stored = map;
    space_insert(&tasks->pool, space, map.start, map.end, stored);
}

static bool apply_mmap(Tasks *tasks, PerfRecord record, Cursor *cursor)
{
    int32_t pid = (int32_t)cursor_u32(cursor);
    int32_t tid = (int32_t)cursor_u32(cursor);
    PerfMap map = {.start = cursor_u64(cursor), .upid = NO_ROW};
    uint64_t size = cursor_u64(cursor);
    map.offset = cursor_u64(cursor);
    uint64_t generation = 0;
    if (record.type == RECORD_MMAP2) {
        Bytes identity = cursor_bytes(cursor, FILE_IDENTITY_SIZE);
        if (record.misc & MISC_MMAP_BUILD_ID && identity.len)
            map.build_id = embedded_hex_id(tasks->embedded,
                                           bytes_slice(identity, BUILD_ID_AT, identity.ptr[0]));
        else if (identity.len)
            generation = load_le64(identity.ptr + GENERATION_AT);
        map.holds_jit_code = cursor_u32(cursor) & PROT_JIT_CODE;
        cursor_u32(cursor); /* Flags. */
    }
    if (cursor->failed)
        return false;

    Bytes path = record_text(cursor->rest);
    CpuMode mode = (CpuMode)(record.misc & MISC_MODE_MASK);
    map.in_kernel = mode == MODE_KERNEL;
    map.path = model_intern(tasks->model,
                            bytes_starts_with(path, KERNEL_PATH) ? BYTES(KERNEL_PATH) : path);
    map.build = embedded_build(tasks->embedded, map.path, map.build_id, generation);
    if (map.in_kernel) {
        insert_map(tasks, &tasks->kernel, map, size);
    } else if (mode != MODE_GUEST_KERNEL && mode != MODE_GUEST_USER) {
        Task *task = tasks_get(tasks, pid, tid);
        map.upid = thread_upid(tasks->model, task->utid);
        insert_map(tasks, task->space, map, size);
    }
    return true;
}

static bool apply_kernel_symbol(Tasks *tasks, Cursor *cursor)
{
    Symbol symbol = {.address = cursor_u64(cursor)};
    symbol.size = cursor_u32(cursor);
    cursor_u16(cursor); /* BPF, or another kind of generated code. */
    uint16_t flags = cursor_u16(cursor);
    symbol.name = record_text(cursor->rest);
    if (!(flags & KSYMBOL_REMOVED))
        embedded_add_kernel_symbol(tasks->embedded, symbol);
    return !cursor->failed;
}

bool tasks_apply(Tasks *tasks, PerfRecord record)
{
    Cursor cursor = cursor_of(record.body);
    switch (record.type) {
    case RECORD_COMM:
        return apply_comm(tasks, &cursor);
    case RECORD_FORK:
    case RECORD_EXIT:
        return apply_fork_or_exit(tasks, record, &cursor);
    case RECORD_KSYMBOL:
        return apply_kernel_symbol(tasks, &cursor);
    default:
        return apply_mmap(tasks, record, &cursor);
    }
}
