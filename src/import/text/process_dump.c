#include "import/text/process_dump.h"

#include <ctype.h>

#include "codec/lines.h"

typedef enum { LIST_NONE, LIST_PROCESSES, LIST_TOYBOX_THREADS, LIST_TOOLBOX_THREADS } List;

typedef struct {
    Trackers *trackers;
    List list;
    bool is_toybox;
    IntMap processes;     /* The pids of the list of processes. */
    int64_t last_process; /* In toolbox's list of threads. */
} Snapshot;

typedef struct {
    int64_t pid;
    int64_t other; /* The second number: the parent, or in toybox's list of threads the tid. */
    Bytes rest;
} Row;

/* What follows the sizes, the wait channel, which may be blank, the PC and the state's letter. */
static Bytes after_state(Bytes rest)
{
    for (Bytes word; (word = bytes_cut_word(&rest)).len;)
        if (word.len == 1 && isalpha(word.ptr[0]))
            break;
    return bytes_trim(rest);
}

static void name_process(Snapshot *snapshot, const Row *row)
{
    Threads *threads = snapshot->trackers->threads;
    Bytes name = after_state(row->rest);
    /* Toybox has another column after the name, and puts a kernel thread's in brackets. */
    size_t bracket = bytes_starts_with(name, "[") ? bytes_find_byte(name, ']') : BYTES_NOT_FOUND;
    if (snapshot->is_toybox)
        name = bracket != BYTES_NOT_FOUND ? bytes_take(name, bracket + 1) : bytes_cut_word(&name);
    Upid upid = threads_get_process(threads, row->pid);
    if (name.len)
        threads_set_process_name(threads, upid, model_intern(snapshot->trackers->model, name),
                                 PROCESS_NAME_SYSTEM);
    threads_set_parent(threads, upid, threads_get_process(threads, row->other));
    intmap_put(snapshot->trackers->arena, &snapshot->processes, (uint64_t)row->pid, true);
}

static void name_thread(const Snapshot *snapshot, int64_t tid, int64_t pid, Bytes name)
{
    Threads *threads = snapshot->trackers->threads;
    threads_set_name(threads, threads_get_in(threads, tid, pid),
                     name.len ? model_intern(snapshot->trackers->model, name) : NO_STR,
                     THREAD_NAME_PROCESS_TREE);
}

/* Toolbox lists a process and then its other threads, which look like its children. */
static void read_toolbox_thread(Snapshot *snapshot, const Row *row)
{
    if (row->other == snapshot->last_process &&
        !intmap_find(&snapshot->processes, (uint64_t)row->pid)) {
        name_thread(snapshot, row->pid, row->other, after_state(row->rest));
    } else {
        name_process(snapshot, row);
        snapshot->last_process = row->pid;
    }
}

/* False if the heading belongs to the next snapshot. */
static bool read_heading(Snapshot *snapshot, Bytes heading)
{
    bool is_toybox = bytes_contains(heading, " COMM");
    if (bytes_contains(heading, " TID ")) {
        snapshot->list = LIST_TOYBOX_THREADS;
    } else if (snapshot->list == LIST_NONE) {
        snapshot->list = LIST_PROCESSES;
        snapshot->is_toybox = is_toybox;
    } else if (snapshot->list == LIST_PROCESSES && !is_toybox) {
        snapshot->list = LIST_TOOLBOX_THREADS;
    } else {
        return false;
    }
    return true;
}

/* False if the line belongs to the next snapshot. */
static bool read_line(Snapshot *snapshot, Bytes line)
{
    Row row = {.rest = line};
    bytes_cut_word(&row.rest);
    Bytes pid = bytes_cut_word(&row.rest);
    if (bytes_is(pid, "PID"))
        return read_heading(snapshot, line);
    if (!bytes_to_int(pid, &row.pid) || !bytes_to_int(bytes_cut_word(&row.rest), &row.other) ||
        row.pid <= 0)
        return true;
    if (snapshot->list == LIST_PROCESSES)
        name_process(snapshot, &row);
    else if (snapshot->list == LIST_TOOLBOX_THREADS)
        read_toolbox_thread(snapshot, &row);
    else if (snapshot->list == LIST_TOYBOX_THREADS && row.other > 0)
        name_thread(snapshot, row.other, row.pid, bytes_trim(row.rest));
    return true;
}

void process_dump_read_snapshot(Trackers *trackers, Bytes *rest)
{
    Snapshot snapshot = {.trackers = trackers, .last_process = -1};
    for (Bytes ahead = *rest; ahead.len && read_line(&snapshot, lines_cut(&ahead));)
        *rest = ahead;
    intmap_release(trackers->arena, &snapshot.processes);
}
