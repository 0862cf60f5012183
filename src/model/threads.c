#include "model/threads.h"

#include "base/intmap.h"
#include "model/threads_recent.h"

enum {
    /* How many living threads that share a tid are searched for one in a given process. */
    MAX_HOLDERS_SEARCHED = 32,
    UIDS_PER_ANDROID_USER = 100000,
};

typedef struct {
    Upid upid;
    StrId name;
    Utid earlier_holder; /* Of the same tid. */
    /* Threads known to share a process that is itself unknown form a ring. */
    Utid sibling;
    Utid next_member;   /* Of its process. */
    Upid waiting_child; /* A process it created while its own was unknown. */
    uint8_t name_source;
    bool ended;
} ThreadInfo;

typedef struct {
    int64_t pid;
    Utid first_member;
    Upid next_waiting;
    uint8_t name_source;
    bool gone; /* It ended, or its pid was given to another. */
} ProcessInfo;

struct Threads {
    Arena *arena;
    Model *model;
    IntMap utid_of_tid, upid_of_pid;
    IntMap outer_ids; /* By a process and an id in its pid namespace. */
    VEC(ThreadInfo) threads;
    VEC(ProcessInfo) processes;
    /* Every kernel event asks for a thread, and nearly always this has the answer. */
    RecentThread recent[RECENT_THREAD_COUNT];
    size_t version;
};

static void forget_recent(Threads *threads, int64_t tid)
{
    threads->recent[(uint64_t)tid % RECENT_THREAD_COUNT].tid = (uint32_t)tid + 1;
    threads->version++;
}

static Utid add_thread(Threads *threads, int64_t ts, int64_t tid)
{
    ThreadRow row = thread_blank();
    row.tid = tid;
    row.start_ts = ts;
    Utid utid = thread_append(threads->model, &row);
    ThreadInfo info = {
        .upid = NO_ROW,
        .earlier_holder = threads_find(threads, tid),
        .sibling = utid,
        .waiting_child = NO_ROW,
    };
    VEC_EXTEND_TO(threads->arena, &threads->threads, (size_t)utid + 1);
    threads->threads.items[utid] = info;
    intmap_put(threads->arena, &threads->utid_of_tid, (uint64_t)tid, utid);
    forget_recent(threads, tid);
    return utid;
}

static void join_process(Threads *threads, Utid first, Upid upid)
{
    Model *model = threads->model;
    Utid utid = first;
    do {
        ThreadInfo *info = &threads->threads.items[utid];
        info->upid = upid;
        info->next_member = threads->processes.items[upid].first_member;
        threads->processes.items[upid].first_member = utid;
        thread_set_upid(model, utid, upid);
        thread_set_is_main_thread(model, utid,
                                  thread_tid(model, utid) == threads->processes.items[upid].pid);
        for (Upid child = info->waiting_child; child != NO_ROW;
             child = threads->processes.items[child].next_waiting)
            process_set_parent_upid(model, child, upid);
        utid = info->sibling;
    } while (utid != first);
}

Utid threads_get_member(Threads *threads, int64_t tid, Upid upid)
{
    Utid utid = threads_find(threads, tid);
    for (size_t searched = 0; utid != NO_ROW && searched < MAX_HOLDERS_SEARCHED; searched++) {
        const ThreadInfo *info = &threads->threads.items[utid];
        if (info->upid == upid && !info->ended)
            return utid;
        if (info->upid == NO_ROW && !info->ended) {
            join_process(threads, utid, upid);
            return utid;
        }
        utid = info->earlier_holder;
    }
    utid = add_thread(threads, CELL_NULL, tid);
    join_process(threads, utid, upid);
    return utid;
}

Threads *threads_new(Arena *arena, Model *model)
{
    Threads *threads = ARENA_NEW(arena, Threads);
    threads->arena = arena;
    threads->model = model;
    forget_recent(threads, 0);
    Utid idle = threads_get_in(threads, 0, 0);
    thread_set_is_idle(model, idle, 1);
    threads_name_idle(threads);
    return threads;
}

RecentThread *threads_recent(Threads *threads)
{
    return threads->recent;
}

const size_t *threads_version(const Threads *threads)
{
    return &threads->version;
}

void threads_name_idle(Threads *threads)
{
    threads_set_name(threads, IDLE_UTID, model_intern(threads->model, BYTES("swapper")),
                     THREAD_NAME_FIXED);
}

void threads_treat_zero_as_ordinary(Threads *threads)
{
    intmap_remove(&threads->utid_of_tid, 0);
    forget_recent(threads, 0);
    intmap_remove(&threads->upid_of_pid, 0);
    threads->threads.items[IDLE_UTID].name = NO_STR;
    thread_set_name(threads->model, IDLE_UTID, NO_STR);
}

bool threads_is_alive(const Threads *threads, Utid utid)
{
    const ThreadInfo *info = &threads->threads.items[utid];
    return !info->ended && (info->upid == NO_ROW || !threads->processes.items[info->upid].gone);
}

Utid threads_earlier_holder(const Threads *threads, Utid utid)
{
    return threads->threads.items[utid].earlier_holder;
}

Upid threads_process_of(const Threads *threads, Utid utid)
{
    return threads->threads.items[utid].upid;
}

__attribute__((noinline)) static Utid search_holder(Threads *threads, int64_t tid)
{
    uint64_t *holder = intmap_find(&threads->utid_of_tid, (uint64_t)tid);
    if (!holder)
        return NO_ROW;
    while (*holder != NO_ROW && UNLIKELY(!threads_is_alive(threads, (Utid)*holder)))
        *holder = threads->threads.items[*holder].earlier_holder;
    if (tid == (uint32_t)tid && *holder != NO_ROW)
        threads->recent[tid % RECENT_THREAD_COUNT] = (RecentThread){
            .tid = (uint32_t)tid, .utid = (Utid)*holder, .kernel_name = RECENT_NO_NAME};
    return (Utid)*holder;
}

static inline Utid find_holder(Threads *threads, int64_t tid)
{
    const RecentThread *recent = recent_thread(threads->recent, tid);
    return LIKELY(recent) ? recent->utid : search_holder(threads, tid);
}

Utid threads_find(Threads *threads, int64_t tid)
{
    return find_holder(threads, tid);
}

Utid threads_get(Threads *threads, int64_t tid)
{
    Utid utid = find_holder(threads, tid);
    return LIKELY(utid != NO_ROW) ? utid : add_thread(threads, CELL_NULL, tid);
}

Upid threads_get_bare_process(Threads *threads, int64_t pid)
{
    const uint64_t *known = intmap_find(&threads->upid_of_pid, (uint64_t)pid);
    if (LIKELY(known))
        return (Upid)*known;
    ProcessRow row = process_blank();
    row.pid = pid;
    Upid upid = process_append(threads->model, &row);
    VEC_EXTEND_TO(threads->arena, &threads->processes, (size_t)upid + 1);
    threads->processes.items[upid] =
        (ProcessInfo){.pid = pid, .first_member = NO_ROW, .next_waiting = NO_ROW};
    intmap_put(threads->arena, &threads->upid_of_pid, (uint64_t)pid, upid);
    return upid;
}

Upid threads_get_process(Threads *threads, int64_t pid)
{
    RowId known = process_row_count(threads->model);
    Upid upid = threads_get_bare_process(threads, pid);
    if (upid == known)
        threads_get_member(threads, pid, upid);
    return upid;
}

__attribute__((noinline)) static Utid search_in(Threads *threads, int64_t tid, int64_t pid)
{
    Utid utid = find_holder(threads, tid);
    Upid upid = utid == NO_ROW ? NO_ROW : threads_process_of(threads, utid);
    if (upid == NO_ROW || threads->processes.items[upid].pid != pid)
        return threads_get_member(threads, tid, threads_get_process(threads, pid));
    RecentThread *recent = recent_thread(threads->recent, tid);
    if (recent && pid == (uint32_t)pid)
        recent->pid = (uint32_t)pid;
    return utid;
}

Utid threads_get_in(Threads *threads, int64_t tid, int64_t pid)
{
    const RecentThread *recent = recent_thread(threads->recent, tid);
    return LIKELY(recent && recent->pid == pid && pid) ? recent->utid
                                                       : search_in(threads, tid, pid);
}

__attribute__((noinline)) static Utid search_named(Threads *threads, int64_t tid, StrId name)
{
    Utid utid = threads_get(threads, tid);
    threads_set_name(threads, utid, name, THREAD_NAME_KERNEL_EVENT);
    RecentThread *recent = recent_thread(threads->recent, tid);
    if (recent && name.index)
        recent->kernel_name = name;
    return utid;
}

Utid threads_get_named(Threads *threads, int64_t tid, StrId name)
{
    const RecentThread *recent = recent_thread(threads->recent, tid);
    return LIKELY(recent && str_same(recent->kernel_name, name)) ? recent->utid
                                                                 : search_named(threads, tid, name);
}

Utid threads_start(Threads *threads, int64_t ts, int64_t tid, Utid creator)
{
    Utid utid = add_thread(threads, ts, tid);
    if (creator == NO_ROW)
        return utid;
    ThreadInfo *source = &threads->threads.items[creator];
    if (source->upid != NO_ROW) {
        join_process(threads, utid, source->upid);
    } else {
        threads->threads.items[utid].sibling = source->sibling;
        source->sibling = utid;
    }
    return utid;
}

static void release_pid(Threads *threads, int64_t pid)
{
    const uint64_t *holder = intmap_find(&threads->upid_of_pid, (uint64_t)pid);
    if (!holder)
        return;
    ProcessInfo *process = &threads->processes.items[*holder];
    process->gone = true;
    for (Utid utid = process->first_member; utid != NO_ROW;
         utid = threads->threads.items[utid].next_member)
        forget_recent(threads, thread_tid(threads->model, utid));
    intmap_remove(&threads->upid_of_pid, (uint64_t)pid);
}

Upid threads_start_process(Threads *threads, int64_t ts, int64_t pid, Utid creator)
{
    release_pid(threads, pid);
    intmap_remove(&threads->utid_of_tid, (uint64_t)pid);
    forget_recent(threads, pid);
    add_thread(threads, ts, pid);
    Upid upid = threads_get_process(threads, pid);
    process_set_start_ts(threads->model, upid, ts);
    if (creator == NO_ROW)
        return upid;
    ThreadInfo *source = &threads->threads.items[creator];
    if (source->upid != NO_ROW) {
        process_set_parent_upid(threads->model, upid, source->upid);
    } else {
        threads->processes.items[upid].next_waiting = source->waiting_child;
        source->waiting_child = upid;
    }
    return upid;
}

void threads_end(Threads *threads, int64_t ts, int64_t tid)
{
    Utid utid = threads_find(threads, tid);
    if (utid == NO_ROW || utid == IDLE_UTID)
        return;
    ThreadInfo *info = &threads->threads.items[utid];
    info->ended = true;
    forget_recent(threads, tid);
    thread_set_end_ts(threads->model, utid, ts);
    if (info->upid != NO_ROW && threads->processes.items[info->upid].pid == tid) {
        process_set_end_ts(threads->model, info->upid, ts);
        release_pid(threads, tid);
    }
}

void threads_set_name(Threads *threads, Utid utid, StrId name, ThreadNameSource source)
{
    ThreadInfo *info = &threads->threads.items[utid];
    if (source < info->name_source || name.index == 0)
        return;
    info->name_source = (uint8_t)source;
    if (!str_same(info->name, name)) {
        info->name = name;
        threads->version++;
        RecentThread *recent = recent_thread(threads->recent, thread_tid(threads->model, utid));
        if (recent)
            recent->kernel_name = RECENT_NO_NAME;
        thread_set_name(threads->model, utid, name);
    }
}

void threads_set_process_name(Threads *threads, Upid upid, StrId name, ProcessNameSource source)
{
    ProcessInfo *info = &threads->processes.items[upid];
    if (source < info->name_source || name.index == 0)
        return;
    info->name_source = (uint8_t)source;
    process_set_name(threads->model, upid, name);
}

void threads_set_parent(Threads *threads, Upid upid, Upid parent)
{
    if (process_parent_upid(threads->model, upid) == NO_ROW)
        process_set_parent_upid(threads->model, upid, parent);
}

void threads_set_uid(Threads *threads, Upid upid, int64_t uid)
{
    process_set_uid(threads->model, upid, uid);
    process_set_android_appid(threads->model, upid, uid % UIDS_PER_ANDROID_USER);
    process_set_android_user_id(threads->model, upid, uid / UIDS_PER_ANDROID_USER);
}

void threads_note_namespace(Threads *threads, uint32_t pid, uint32_t inner_id, uint32_t outer_id)
{
    intmap_put(threads->arena, &threads->outer_ids, intmap_pair(pid, inner_id), outer_id);
}

uint32_t threads_outer_id(const Threads *threads, uint32_t pid, uint32_t inner_id)
{
    return (uint32_t)intmap_get(&threads->outer_ids, intmap_pair(pid, inner_id), 0);
}
