/* The kernel's events, from their printed fields. */
#include "import/text/ftrace_text.h"
#include "model/stats.h"

static const Stat stat_ignored = {"systrace_events_ignored", SEVERITY_INFO,
                                  "kernel events of kinds that Sonde does not read from text",
                                  false};

typedef struct {
    FtraceText *ftrace;
    Trackers *trackers;
    const FtraceLine *line;
    Utid utid;
    bool failed; /* A field was missing. */
} Event;

/* What follows "name=", to the end of the line. A NULL pointer if there is no such field. */
static Bytes after_name(Bytes fields, const char *name)
{
    for (Bytes rest = fields; rest.len; bytes_cut(&rest, ' ')) {
        Bytes value = rest;
        if (bytes_eat(&value, name) && bytes_eat(&value, "="))
            return value;
    }
    return (Bytes){0};
}

static Bytes word_field(const Event *event, const char *name)
{
    Bytes value = after_name(event->line->fields, name);
    return bytes_cut_word(&value);
}

static int64_t number_of(Event *event, Bytes text)
{
    int64_t value = 0;
    uint64_t bits = 0;
    if (bytes_starts_with(text, "0x") && bytes_to_hex(text, &bits))
        return (int64_t)bits;
    event->failed |= !bytes_to_int(text, &value);
    return value;
}

static int64_t number_field(Event *event, const char *name)
{
    return number_of(event, word_field(event, name));
}

/* A name may hold spaces, so it runs to the field that is known to follow it. */
static Bytes name_field(const Event *event, const char *name, const char *next)
{
    Bytes value = after_name(event->line->fields, name);
    return bytes_take(value, bytes_find(value, bytes_of(next)));
}

static StrId intern(const Event *event, Bytes text)
{
    return text.len ? model_intern(event->trackers->model, text) : NO_STR;
}

typedef struct {
    Bytes name;
    int64_t tid, priority;
} TaskField;

static Utid thread_of(const Event *event, TaskField task)
{
    Utid utid = threads_get_task(event->trackers->threads, task.tid);
    threads_set_name(event->trackers->threads, utid, intern(event, task.name),
                     THREAD_NAME_KERNEL_EVENT);
    return utid;
}

/* trace-cmd's own way to print a task: "name:tid [priority]". Leaves what follows in `rest`. */
static TaskField short_task(Event *event, Bytes *rest)
{
    size_t bracket = bytes_find(*rest, BYTES(" ["));
    Bytes task = bytes_trim(bytes_take(*rest, bracket));
    size_t colon = bytes_find_last_byte(task, ':');
    *rest = bytes_skip(bytes_skip(*rest, bracket), 2);
    int64_t tid = number_of(event, bytes_skip(bytes_skip(task, colon), 1));
    return (TaskField){bytes_take(task, colon), tid, number_of(event, bytes_cut(rest, ']'))};
}

static void on_switch(Event *event)
{
    TaskField prev, next;
    Bytes state = word_field(event, "prev_state");
    if (state.len) {
        prev = (TaskField){name_field(event, "prev_comm", " prev_pid="),
                           number_field(event, "prev_pid"), 0};
        next = (TaskField){name_field(event, "next_comm", " next_pid="),
                           number_field(event, "next_pid"), number_field(event, "next_prio")};
    } else {
        Bytes rest = event->line->fields;
        prev = short_task(event, &rest);
        state = bytes_cut_word(&rest);
        bytes_cut_word(&rest); /* The arrow. */
        next = short_task(event, &rest);
    }
    if (event->failed)
        return;
    Sched *sched = event->trackers->sched;
    int64_t bits;
    SchedSwitch change = {event->line->ts, (uint32_t)event->line->cpu, (int32_t)next.priority,
                          .prev = thread_of(event, prev)};
    change.next = thread_of(event, next);
    change.prev_state = bytes_to_int(state, &bits)
                            ? sched_state_name_of_bits(sched, (uint16_t)bits)
                            : sched_state_name(sched, task_state_from_text(state));
    sched_switch(sched, &change);
}

static TaskField woken_task(Event *event)
{
    Bytes rest = event->line->fields;
    if (!word_field(event, "pid").len)
        return short_task(event, &rest);
    return (TaskField){name_field(event, "comm", " pid="), number_field(event, "pid"), 0};
}

static void on_waking(Event *event)
{
    TaskField task = woken_task(event);
    if (!event->failed)
        sched_waking(event->trackers->sched, event->line->ts, thread_of(event, task), event->utid,
                     event->line->irq_context);
}

static void on_wakeup(Event *event)
{
    SchedWakeup wakeup = {
        .ts = event->line->ts,
        .irq_context = event->line->irq_context,
        .cpu = (uint32_t)event->line->cpu,
        .tid = (uint32_t)woken_task(event).tid,
        .waker = event->utid,
    };
    if (!event->failed)
        sched_wakeup(event->trackers->sched, &wakeup);
}

static void on_blocked_reason(Event *event)
{
    int64_t tid = number_field(event, "pid");
    bool io_wait = number_field(event, "iowait");
    Bytes caller = word_field(event, "caller");
    if (!event->failed)
        sched_blocked_reason(event->trackers->sched, threads_get(event->trackers->threads, tid),
                             io_wait, intern(event, bytes_cut(&caller, '+')));
}

static void on_new_task(Event *event)
{
    int64_t tid = number_field(event, "pid");
    uint64_t flags;
    event->failed |= !bytes_to_hex(word_field(event, "clone_flags"), &flags);
    if (!event->failed)
        trackers_new_task(event->trackers, event->line->ts, event->utid, tid,
                          intern(event, name_field(event, "comm", " clone_flags=")), flags);
}

static void on_rename(Event *event)
{
    int64_t tid = word_field(event, "pid").len ? number_field(event, "pid") : event->line->tid;
    if (!event->failed)
        trackers_rename_task(event->trackers, tid,
                             intern(event, name_field(event, "newcomm", " oom_score_adj=")));
}

static void on_free(Event *event)
{
    int64_t tid = number_field(event, "pid");
    if (!event->failed)
        threads_end(event->trackers->threads, event->line->ts, tid);
}

/* trace-cmd names the writer first: "print: tracing_mark_write: B|...". */
static void on_marker(Event *event)
{
    Bytes text = event->line->fields;
    size_t colon = bytes_find(text, BYTES(": "));
    if (bytes_is(event->line->event, "print") && colon < bytes_find_byte(text, '|'))
        text = bytes_trim(bytes_skip(text, colon + 1));
    if (!bytes_starts_with(text, "trace_event_clock_sync:"))
        atrace_write(event->ftrace->trackers->atrace, event->line->ts, event->line->tid, text);
}

static void count_on_cpu(Event *event, const TrackKind *kind, const char *field)
{
    int64_t cpu = number_field(event, "cpu_id");
    int64_t value = number_field(event, field);
    event->failed |= cpu < 0 || cpu >= SCHED_MAX_CPUS;
    if (!event->failed)
        trackers_count(event->trackers, event->line->ts, (TrackKey){kind, .owner = (uint32_t)cpu},
                       (double)value);
}

static void on_frequency(Event *event)
{
    count_on_cpu(event, &track_kind_cpu_frequency, "state");
}

static void on_idle(Event *event)
{
    count_on_cpu(event, &track_kind_cpu_idle, "state");
}

static void on_frequency_limits(Event *event)
{
    bool is_short = word_field(event, "max").len;
    count_on_cpu(event, &track_kind_cpu_max_frequency, is_short ? "max" : "max_freq");
    count_on_cpu(event, &track_kind_cpu_min_frequency, is_short ? "min" : "min_freq");
}

static void on_clock(Event *event)
{
    Bytes rest = event->line->fields;
    bool is_rate = bytes_is(event->line->event, "clock_set_rate");
    TrackKey key = {is_rate ? &track_kind_clock_frequency : &track_kind_clock_state,
                    .label = intern(event, bytes_cut_word(&rest))};
    int64_t state = number_field(event, "state");
    if (!event->failed)
        trackers_count(event->trackers, event->line->ts, key, (double)state);
}

static void on_work(Event *event)
{
    Bytes rest = event->line->fields;
    SliceEvent slice = {event->line->ts, tracks_of_thread(event->trackers->tracks, event->utid),
                        .category = intern(event, BYTES("workqueue"))};
    if (bytes_ends_with(event->line->event, "_end")) {
        slices_end(event->trackers->slices, &slice);
        return;
    }
    rest = bytes_skip(rest, bytes_find(rest, BYTES("function ")));
    bytes_cut_word(&rest);
    slice.name = intern(event, bytes_trim(rest));
    slices_begin(event->trackers->slices, &slice);
}

static void on_binder_transaction(Event *event)
{
    BinderTransaction sent = {
        .id = (int32_t)number_field(event, "transaction"),
        .target_node = (int32_t)number_field(event, "dest_node"),
        .to_pid = (uint32_t)number_field(event, "dest_proc"),
        .to_tid = (uint32_t)number_field(event, "dest_thread"),
        .code = (uint32_t)number_field(event, "code"),
        .flags = (uint32_t)number_field(event, "flags"),
        .is_reply = number_field(event, "reply"),
    };
    if (!event->failed)
        binder_transaction(event->ftrace->binder, event->line->ts, event->utid, &sent);
}

static void on_binder_received(Event *event)
{
    int32_t id = (int32_t)number_field(event, "transaction");
    if (!event->failed)
        binder_received(event->ftrace->binder, event->line->ts, event->utid, id);
}

static void on_binder_buffer(Event *event)
{
    uint64_t data_size = (uint64_t)number_field(event, "data_size");
    uint64_t offsets_size = (uint64_t)number_field(event, "offsets_size");
    if (!event->failed)
        binder_buffer(event->ftrace->binder, event->utid, data_size, offsets_size);
}

static void on_binder_return(Event *event)
{
    uint32_t command = (uint32_t)number_field(event, "cmd");
    if (!event->failed)
        binder_return(event->ftrace->binder, event->line->ts, event->utid, command);
}

static void on_binder_lock(Event *event)
{
    BinderLock state = bytes_is(event->line->event, "binder_lock")     ? BINDER_LOCK_WAITING
                       : bytes_is(event->line->event, "binder_locked") ? BINDER_LOCK_HELD
                                                                       : BINDER_LOCK_NONE;
    binder_lock(event->ftrace->binder, event->line->ts, event->utid, state);
}

/* The most frequent come first. */
static const struct {
    const char *name;
    void (*apply)(Event *event);
} handlers[] = {
    {"sched_switch", on_switch},
    {"tracing_mark_write", on_marker},
    {"sched_waking", on_waking},
    {"sched_wakeup", on_wakeup},
    {"cpu_idle", on_idle},
    {"cpu_frequency", on_frequency},
    {"sched_blocked_reason", on_blocked_reason},
    {"print", on_marker},
    {"0", on_marker},
    {"binder_transaction", on_binder_transaction},
    {"binder_transaction_received", on_binder_received},
    {"binder_transaction_alloc_buf", on_binder_buffer},
    {"binder_return", on_binder_return},
    {"binder_lock", on_binder_lock},
    {"binder_locked", on_binder_lock},
    {"binder_unlock", on_binder_lock},
    {"workqueue_execute_start", on_work},
    {"workqueue_execute_end", on_work},
    {"cpu_frequency_limits", on_frequency_limits},
    {"clock_set_rate", on_clock},
    {"clock_enable", on_clock},
    {"clock_disable", on_clock},
    {"sched_wakeup_new", on_wakeup},
    {"task_newtask", on_new_task},
    {"task_rename", on_rename},
    {"sched_process_free", on_free},
};

bool ftrace_apply(FtraceText *ftrace, const FtraceLine *line, Utid utid)
{
    Event event = {ftrace, ftrace->trackers, line, utid, false};
    for (size_t index = 0; index < COUNT_OF(handlers); index++) {
        if (bytes_is(line->event, handlers[index].name)) {
            handlers[index].apply(&event);
            return !event.failed;
        }
    }
    stats_add(ftrace->trackers->model, &stat_ignored, 1);
    return true;
}
