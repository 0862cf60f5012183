/* Thread dumps: Android's ANR files, the Play Console's and Crashlytics' copies of them, and a
 * JVM's jstack. Each thread becomes a row of dumped_thread and, for flame graphs, one sample. */
#include "codec/lines.h"
#include "import/text/dump_lines.h"
#include "import/text/dumped_frames.h"
#include "import/text/scan.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/schema_report.h"

typedef struct {
    DumpedThreadRow row;
    int64_t pid, tid; /* The system's; CELL_NULL until the dump gives a tid. */
    int64_t vm_id;    /* The runtime's own number for it. */
    StrId name;
    uint64_t awaited; /* A hash of the object's address, or zero. */
    int64_t owner_vm_id;
} DumpedThread;

typedef struct {
    int64_t from_pid, from_tid, to_pid, to_tid;
} Transaction;

typedef struct {
    Arena *arena;
    Model *model;
    Threads *threads;
    Stacks *stacks;
    VEC(DumpedThread) list;
    VEC(RowId) stack; /* Of the last thread, innermost first. */
    VEC(Transaction) transactions;
    IntMap holders; /* By dump and object: an index in `list`. */
    int64_t dump, pid;
    bool has_main, in_thread, awaits_end, in_summary;
} Reader;

/* The number after `key`, or CELL_NULL. */
static int64_t number_after(Bytes line, const char *key)
{
    int64_t number;
    uint64_t hex;
    line = bytes_skip(line, bytes_find(line, bytes_of(key)));
    if (!bytes_eat(&line, key))
        return CELL_NULL;
    if (bytes_starts_with(line, "0x"))
        return bytes_to_hex(bytes_cut_word(&line), &hex) ? (int64_t)hex : CELL_NULL;
    return dump_lines_number(line, &number) ? number : CELL_NULL;
}

/* "NAME" daemon prio=5 tid=1 STATE, "NAME" sysTid=12, or a JVM's "NAME" #1 ... nid=0x12 */
static bool is_thread_heading(Bytes line)
{
    Bytes after = bytes_skip(line, bytes_find_last_byte(line, '"'));
    return bytes_starts_with(line, "\"") && after.len < line.len && !bytes_contains(after, ":") &&
           (bytes_contains(after, " tid=") || bytes_contains(after, " prio=") ||
            bytes_contains(after, " sysTid="));
}

/* Of Crashlytics' "NAME (STATE):tid=1 systid=12", the length before the bracket; otherwise zero. */
static size_t crashlytics_name_length(Bytes line)
{
    size_t end = MIN_OF(bytes_find(line, BYTES("):tid=")), bytes_find(line, BYTES("):systid=")));
    size_t bracket = bytes_find_last_byte(bytes_take(line, end), '(');
    return end == BYTES_NOT_FOUND || bracket == BYTES_NOT_FOUND ? 0 : bracket;
}

static void end_thread(Reader *reader)
{
    if (reader->in_thread)
        VEC_LAST(&reader->list).row.callsite_id =
            stacks_path(reader->stacks, reader->stack.items, reader->stack.len);
    reader->stack.len = 0;
    reader->in_thread = false;
}

static void begin_thread(Reader *reader, Bytes line)
{
    end_thread(reader);
    size_t quote = bytes_find_last_byte(line, '"');
    Bytes after = bytes_skip(line, quote);
    DumpedThread thread = {.row = dumped_thread_blank(),
                           .pid = reader->pid,
                           .tid = number_after(after, " sysTid="),
                           .vm_id = number_after(after, " tid="),
                           .name = model_intern(reader->model, bytes_slice(line, 1, quote - 1)),
                           .owner_vm_id = CELL_NULL};
    thread.row.dump = reader->dump;
    if (bytes_contains(after, " nid=")) {
        thread.tid = number_after(after, " nid=");
    } else if (thread.vm_id != CELL_NULL) {
        after = bytes_skip(after, bytes_find(after, BYTES("tid=")));
        bytes_cut_word(&after);
        Bytes state = bytes_cut_word(&after);
        thread.row.state = state.len ? model_intern(reader->model, state) : NO_STR;
    }
    VEC_PUSH(reader->arena, &reader->list, thread);
    reader->in_thread = true;
}

/* "- waiting to lock <0x12> (a CLASS) held by thread 5". A thread that waits to be notified has let
 * go of the object, though it is still listed as locked further down. */
static void read_lock(Reader *reader, DumpedThread *thread, Bytes line)
{
    Bytes address = dump_lines_between(line, "<", ">");
    uint64_t object = address.len ? hash_combine(hash_bytes(address), (uint64_t)reader->dump) : 0;
    bool is_blocked = bytes_starts_with(line, "waiting to ");
    if (bytes_starts_with(line, "locked") || bytes_starts_with(line, "<")) {
        if (object && object != thread->awaited)
            intmap_put(reader->arena, &reader->holders, object, reader->list.len - 1);
        return;
    }
    bool is_parked = bytes_starts_with(line, "parking");
    if (thread->row.waits_for ||
        (!is_blocked && !is_parked && !bytes_starts_with(line, "waiting on")))
        return;
    Bytes class = dump_lines_between(line, bytes_contains(line, "(a ") ? "(a " : "> (", ")");
    thread->row.waits_for = is_blocked ? WAITS_FOR_LOCK : WAITS_FOR_NOTIFY;
    thread->row.lock_class = class.len ? model_intern(reader->model, class) : NO_STR;
    thread->awaited = object;
    Bytes owner = bytes_skip(line, bytes_find(line, BYTES("held by ")));
    while (owner.len && !scan_is_digit(owner.ptr[0]))
        owner = bytes_skip(owner, 1);
    if (is_blocked && owner.len)
        dump_lines_number(owner, &thread->owner_vm_id);
}

/* Several reports may be pasted one after another, each with its main thread. */
static void begin_crashlytics_thread(Reader *reader, Bytes line)
{
    end_thread(reader);
    size_t length = crashlytics_name_length(line);
    Bytes after = bytes_skip(line, length);
    DumpedThread thread = {.row = dumped_thread_blank(),
                           .pid = reader->pid,
                           .tid = number_after(after, "systid="),
                           .vm_id = number_after(after, ":tid="),
                           .name =
                               model_intern(reader->model, bytes_trim(bytes_take(line, length))),
                           .owner_vm_id = CELL_NULL};
    reader->dump += thread.vm_id == 1 && reader->has_main;
    reader->has_main |= thread.vm_id == 1;
    thread.row.dump = reader->dump;
    thread.row.state = model_intern(reader->model, dump_lines_between(after, "(", ")"));
    VEC_PUSH(reader->arena, &reader->list, thread);
    reader->in_thread = true;
    bytes_cut(&after, '|');
    read_lock(reader, &VEC_LAST(&reader->list), bytes_trim(after));
}

static bool is_binder_call(const Model *model, RowId frame)
{
    Bytes name = model_text(model, stack_profile_frame_name(model, frame));
    return bytes_starts_with(name, "android.os.BinderProxy.transact") ||
           bytes_starts_with(name, "android::IPCThreadState::waitForResponse");
}

static void read_thread_line(Reader *reader, Bytes line)
{
    DumpedThread *thread = &VEC_LAST(&reader->list);
    RowId frame = dumped_frames_read(reader->model, reader->stacks, line);
    if (frame != NO_ROW) {
        /* Further out, a call has been answered by one back into this thread. */
        enum { INNERMOST_FRAMES = 10 };
        bool is_in_java =
            reader->stack.len &&
            stack_profile_frame_symbol_set_id(reader->model, VEC_LAST(&reader->stack)) != NO_ROW;
        if (!thread->row.waits_for && reader->stack.len < INNERMOST_FRAMES && !is_in_java &&
            is_binder_call(reader->model, frame))
            thread->row.waits_for = WAITS_FOR_BINDER;
        VEC_PUSH(reader->arena, &reader->stack, frame);
    } else if (bytes_eat(&line, "- ")) {
        read_lock(reader, thread, line);
    } else if (bytes_starts_with(line, "| sysTid=")) {
        thread->tid = number_after(line, "sysTid=");
    } else if (bytes_eat(&line, "java.lang.Thread.State:")) {
        thread->row.state = model_intern(reader->model, bytes_cut_word(&line));
    }
}

/* The kernel's "outgoing transaction 9: 0 from 12:13 to 20:21 code 1". */
static void read_transaction(Reader *reader, Bytes line)
{
    Bytes from = dump_lines_between(line, " from ", " to "),
          to = dump_lines_between(line, " to ", " ");
    Transaction call;
    if (bytes_to_int(bytes_cut(&from, ':'), &call.from_pid) && bytes_to_int(from, &call.from_tid) &&
        bytes_to_int(bytes_cut(&to, ':'), &call.to_pid) && bytes_to_int(to, &call.to_tid))
        VEC_PUSH(reader->arena, &reader->transactions, call);
}

static void read_divider(Reader *reader, Bytes line)
{
    end_thread(reader);
    reader->in_summary = reader->has_main = false;
    reader->awaits_end = bytes_starts_with(line, "----- pid ");
    if (bytes_starts_with(line, "----- end "))
        return;
    reader->dump += reader->list.len && VEC_LAST(&reader->list).row.dump == reader->dump;
    reader->pid = MAX_OF(number_after(line, " pid "), 0);
}

static void read_line(void *context, Bytes line)
{
    Reader *reader = context;
    if (bytes_starts_with(line, "----- ") || bytes_starts_with(line, "Full thread dump") ||
        bytes_starts_with(line, "# Crashlytics")) {
        read_divider(reader, line);
    } else if (bytes_starts_with(line, "Found one Java-level deadlock")) {
        end_thread(reader);
        reader->in_summary = true; /* It repeats some of the stacks. */
    } else if (bytes_eat(&line, "Cmd line:") || bytes_eat(&line, "# Application:")) {
        threads_set_process_name(reader->threads, threads_get_process(reader->threads, reader->pid),
                                 model_intern(reader->model, bytes_cut_word(&line)),
                                 PROCESS_NAME_SYSTEM);
    } else if (bytes_eat(&line, "Subject:")) {
        notes_set_text(reader->model, METADATA_ANR_SUBJECT, bytes_trim(line));
    } else if (bytes_eat(&line, "Build fingerprint:")) {
        notes_set_text(reader->model, METADATA_FINGERPRINT, dump_lines_between(line, "'", "'"));
    } else if (bytes_starts_with(line, "outgoing transaction ")) {
        read_transaction(reader, line);
    } else if (is_thread_heading(line) && !reader->in_summary) {
        begin_thread(reader, line);
    } else if (crashlytics_name_length(line)) {
        begin_crashlytics_thread(reader, line);
    } else if (bytes_starts_with(line, "Fatal Exception:")) {
        end_thread(reader); /* A crash's stack follows, which is not this thread's. */
    } else if (reader->in_thread) {
        read_thread_line(reader, line);
    }
}

/* A thread waits for the call that it made last, which the kernel lists first. */
static void link_transactions(Reader *reader)
{
    IntMap by_tid = {0};
    for (size_t at = reader->list.len; at-- > 0;)
        intmap_put(reader->arena, &by_tid,
                   hash_combine((uint64_t)reader->list.items[at].pid,
                                (uint64_t)reader->list.items[at].tid),
                   at);
    for (size_t at = 0; at < reader->transactions.len; at++) {
        Transaction call = reader->transactions.items[at];
        const uint64_t *from =
            intmap_find(&by_tid, hash_combine((uint64_t)call.from_pid, (uint64_t)call.from_tid));
        DumpedThreadRow *row = from ? &reader->list.items[*from].row : NULL;
        if (row && row->waits_for == WAITS_FOR_BINDER && row->blocker_id == NO_ROW)
            row->blocker_id = (RowId)intmap_get(
                &by_tid, hash_combine((uint64_t)call.to_pid, (uint64_t)call.to_tid), NO_ROW);
    }
}

static void link_locks(Reader *reader)
{
    IntMap by_vm_id = {0};
    for (size_t at = 0; at < reader->list.len; at++) {
        const DumpedThread *thread = &reader->list.items[at];
        if (thread->vm_id != CELL_NULL)
            intmap_put(reader->arena, &by_vm_id,
                       hash_combine((uint64_t)thread->row.dump, (uint64_t)thread->vm_id), at);
    }
    for (size_t at = 0; at < reader->list.len; at++) {
        DumpedThread *thread = &reader->list.items[at];
        uint64_t owner = hash_combine((uint64_t)thread->row.dump, (uint64_t)thread->owner_vm_id);
        uint64_t blocker = thread->owner_vm_id != CELL_NULL
                               ? intmap_get(&by_vm_id, owner, NO_ROW)
                               : intmap_get(&reader->holders, thread->awaited, NO_ROW);
        /* To hold an object that another thread waits on is to block nobody, unless that one is
         * parked on a lock of java.util.concurrent. */
        bool is_lock = thread->row.waits_for == WAITS_FOR_LOCK ||
                       bytes_ends_with(model_text(reader->model, thread->row.lock_class), "Sync");
        if (is_lock && blocker != NO_ROW && blocker != at) {
            thread->row.waits_for = WAITS_FOR_LOCK;
            thread->row.blocker_id = (RowId)blocker;
        }
    }
}

/* The first process is the one that did not respond. */
static void store_threads(Reader *reader)
{
    Model *model = reader->model;
    PerfSampleRow sample = perf_sample_blank();
    sample.perf_session_id = sampled_event_get(model, BYTES("threads"), UNIT_COUNT);
    sample.weight = sample.samples = 1;
    for (size_t at = 0; at < reader->list.len; at++) {
        DumpedThread *thread = &reader->list.items[at];
        int64_t tid =
            thread->tid != CELL_NULL ? thread->tid : MAX_OF(thread->vm_id, -1 - (int64_t)at);
        sample.utid = thread->row.utid = threads_get_in(reader->threads, tid, thread->pid);
        sample.callsite_id = thread->row.callsite_id;
        /* The runtime's name is better than the kernel's, which is all that a native dump has. */
        threads_set_name(reader->threads, sample.utid, thread->name,
                         thread->vm_id == CELL_NULL ? THREAD_NAME_OTHER : THREAD_NAME_DESCRIPTOR);
        dumped_thread_append(model, &thread->row);
        perf_sample_append(model, &sample);
    }
    StrId app = process_name(model, thread_upid(model, dumped_thread_utid(model, 0)));
    if (app.index)
        notes_set_text(model, METADATA_APP, model_text(model, app));
}

static bool is_telltale(Bytes line)
{
    return bytes_starts_with(line, "----- pid ") || is_thread_heading(line) ||
           crashlytics_name_length(line);
}

static bool read_thread_dump(Import *import, Error *err)
{
    Reader reader = {.arena = import->scratch,
                     .model = import->model,
                     .threads = threads_new(import->scratch, import->model),
                     .stacks = stacks_new(import->scratch, import->model)};
    threads_treat_zero_as_ordinary(reader.threads);
    if (!dump_lines_read(import, is_telltale, read_line, &reader, err))
        return false;
    end_thread(&reader);
    if (reader.list.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "the dump has no threads\n"
                         "The process may have died or been frozen before Android could ask it.");
    if (reader.awaits_end)
        notes_warn_cut_short(import->model,
                             "the dump is truncated, so some threads may be missing");
    link_locks(&reader);
    link_transactions(&reader);
    store_threads(&reader);
    return true;
}

static Match judge_thread_dump(Bytes head)
{
    for (bool after_heading = false; head.len;) {
        Bytes line = bytes_trim(lines_cut(&head));
        if (bytes_starts_with(line, "----- pid ") ||
            bytes_starts_with(line, "----- Waiting Channels: ") ||
            (after_heading &&
             (bytes_starts_with(line, "at ") || bytes_starts_with(line, "| ") ||
              bytes_starts_with(line, "#") || bytes_starts_with(line, "java.lang.Thread.State"))))
            return MATCH_LIKELY;
        after_heading =
            line.len ? is_thread_heading(line) || crashlytics_name_length(line) : after_heading;
    }
    return MATCH_NONE;
}

static Match match_thread_dump(Bytes head)
{
    return scan_match(head, judge_thread_dump);
}

const Format thread_dump_format = {
    .name = "thread_dump",
    .title = "ANR or thread dump",
    .match = match_thread_dump,
    .read = read_thread_dump,
    .is_report = true,
    .is_telltale = is_telltale,
};
