#include "record/host/linux/ftrace/bundler.h"

#include "codec/perfetto/ftrace_catalog.h"
#include "codec/perfetto/ftrace_fields.h"
#include "store/strpool.h"

enum { PAGES_PER_BUNDLE = 32 };

typedef struct {
    const char *event;
    uint32_t times; /* The list of its timestamps, each counted from the one before. */
    const char *fields[COMPACT_FIELD_LIMIT];
} CompactForm;

static const CompactForm compact_forms[] = {
    {"sched_switch",
     COMPACT_SWITCH_TS,
     {[COMPACT_SWITCH_PREV_STATE] = "prev_state",
      [COMPACT_SWITCH_TID] = "next_pid",
      [COMPACT_SWITCH_PRIORITY] = "next_prio",
      [COMPACT_SWITCH_COMM] = "next_comm"}},
    {"sched_waking",
     COMPACT_WAKING_TS,
     {[COMPACT_WAKING_TID] = "pid",
      [COMPACT_WAKING_TARGET_CPU] = "target_cpu",
      [COMPACT_WAKING_PRIORITY] = "prio",
      [COMPACT_WAKING_COMM] = "comm",
      [COMPACT_WAKING_FLAGS] = "common_flags"}},
};

/* These are written as Perfetto's own messages, since their fields have the catalog's names on
 * every kernel. Any other event is written with its names. */
static const char *const catalogued_events[] = {
    "print",
    "cpu_frequency",
    "cpu_frequency_limits",
    "cpu_idle",
    "sched_wakeup",
    "softirq_entry",
    "softirq_exit",
    "softirq_raise",
    "irq_handler_entry",
    "irq_handler_exit",
    "mm_vmscan_direct_reclaim_begin",
    "mm_vmscan_direct_reclaim_end",
    "mm_vmscan_kswapd_wake",
    "mm_vmscan_kswapd_sleep",
    "suspend_resume",
    "sched_wakeup_new",
    "task_newtask",
    "task_rename",
    "sched_process_exec",
    "sched_process_exit",
    "sched_process_fork",
    "sched_process_free",
    "rss_stat",
    "oom_score_adj_update",
    "mark_victim",
    "sched_migrate_task",
};

typedef struct {
    Field field;
    uint32_t number;
} Column;

/* How to write one kind of event. */
typedef struct Plan {
    const char *name;
    uint32_t number;        /* In an FtraceEvent. */
    uint32_t compact_times; /* Zero unless it is compact. */
    Field pid;
    Field subject; /* The thread that it starts or renames. */
    VEC(Column) columns;
    /* Of a switch alone. */
    struct Plan *in_full;
    Field leaving, arriving;
} Plan;

struct Bundler {
    Arena *arena;
    TraceFile *file;
    IntMap strings;
    VEC(Plan *) plans; /* By event id. */
    BundlerNews news;

    /* The bundle being made. */
    size_t pages;
    bool follows_loss;
    uint64_t previous_end;
    Out *events;
    Out *lists[COMPACT_FIELD_LIMIT];
    uint64_t list_times[COMPACT_FIELD_LIMIT];
    Arena *names_arena;
    StrPool *names;
};

Bundler *bundler_new(Arena *arena, TraceFile *file, IntMap strings)
{
    Bundler *bundler = ARENA_NEW(arena, Bundler);
    *bundler = (Bundler){.arena = arena, .file = file, .strings = strings};
    bundler->events = out_to_memory(arena);
    for (size_t i = 0; i < COMPACT_FIELD_LIMIT; i++)
        bundler->lists[i] = out_to_memory(arena);
    return bundler;
}

static void plan_column(Arena *arena, Plan *plan, const EventFormat *format, const char *name,
                        uint32_t number)
{
    Field field = format_field(format, name);
    /* Kernels 6.13 to 6.18 leave out the pid of task_rename. */
    if (field.kind == FIELD_ABSENT && strcmp(name, "pid") == 0)
        field = plan->pid;
    if (field.kind != FIELD_ABSENT)
        VEC_PUSH(arena, &plan->columns, (Column){field, number});
}

static void plan_compact(Arena *arena, Plan *plan, const EventFormat *format,
                         const CompactForm *form)
{
    plan->compact_times = form->times;
    for (uint32_t number = 0; number < COMPACT_FIELD_LIMIT; number++)
        if (form->fields[number])
            plan_column(arena, plan, format, form->fields[number], number);
}

static void plan_catalogued(Arena *arena, Plan *plan, const EventFormat *format)
{
    plan->number = ftrace_catalog_id(bytes_of(plan->name));
    CatalogEntry entry = ftrace_catalog_find(plan->number);
    for (CatalogField field = {0}; ftrace_catalog_next_field(&entry, &field);)
        /* A marker's address would tell where the kernel is loaded. */
        if (plan->number != FTRACE_PRINT || field.number != PRINT_ADDRESS)
            plan_column(arena, plan, format, arena_cstring(arena, field.name), field.number);
}

static void plan_event(Arena *arena, Plan *plan, const EventFormat *format)
{
    for (size_t i = 0; i < COUNT_OF(compact_forms); i++) {
        if (strcmp(plan->name, compact_forms[i].event) == 0) {
            plan_compact(arena, plan, format, &compact_forms[i]);
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(catalogued_events); i++) {
        if (strcmp(plan->name, catalogued_events[i]) == 0) {
            plan_catalogued(arena, plan, format);
            return;
        }
    }
    plan->number = FTRACE_GENERIC;
    for (size_t i = 0; i < format->fields.len; i++)
        if (!bytes_starts_with(format->fields.items[i].name, "common_"))
            VEC_PUSH(arena, &plan->columns, (Column){.field = format->fields.items[i]});
}

void bundler_add_event(Bundler *bundler, const char *name, EventFormat format)
{
    Plan *plan = ARENA_NEW(bundler->arena, Plan);
    *plan = (Plan){.name = name, .pid = format_field(&format, "common_pid")};
    plan_event(bundler->arena, plan, &format);
    if (strcmp(name, "task_newtask") == 0 || strcmp(name, "task_rename") == 0)
        plan->subject = plan->columns.len ? plan->columns.items[0].field : plan->pid;
    if (plan->compact_times == COMPACT_SWITCH_TS) {
        plan->leaving = format_field(&format, "prev_pid");
        plan->arriving = format_field(&format, "next_pid");
        plan->in_full = ARENA_NEW(bundler->arena, Plan);
        *plan->in_full = (Plan){.name = name, .pid = plan->pid};
        plan_catalogued(bundler->arena, plan->in_full, &format);
    }
    VEC_EXTEND_TO(bundler->arena, &bundler->plans, (size_t)format.id + 1);
    bundler->plans.items[format.id] = plan;
}

static void add_compact(Bundler *bundler, const Plan *plan, uint64_t timestamp, Bytes record)
{
    uint64_t *before = &bundler->list_times[plan->compact_times];
    proto_write_varint(bundler->lists[plan->compact_times], timestamp - *before);
    *before = timestamp;
    for (size_t i = 0; i < plan->columns.len; i++) {
        const Column *column = &plan->columns.items[i];
        uint64_t value = (uint64_t)field_integer(&column->field, record);
        if (column->field.kind != FIELD_INTEGER) {
            Bytes name = field_text(&column->field, record, &bundler->strings);
            value = strpool_intern(bundler->names, name).index - 1;
        }
        proto_write_varint(bundler->lists[column->number], value);
    }
}

static void put_value(Bundler *bundler, uint32_t number, const Field *field, Bytes record)
{
    if (field->kind == FIELD_INTEGER)
        proto_put_int(bundler->events, number, field_integer(field, record));
    else
        proto_put_bytes(bundler->events, number, field_text(field, record, &bundler->strings));
}

static void put_generic_field(Bundler *bundler, const Field *field, Bytes record)
{
    size_t entry = proto_begin(bundler->events, GENERIC_FIELDS);
    proto_put_bytes(bundler->events, GENERIC_FIELD_NAME, field->name);
    uint32_t integer = field->is_signed ? GENERIC_SIGNED : GENERIC_UNSIGNED;
    put_value(bundler, field->kind == FIELD_INTEGER ? integer : GENERIC_TEXT, field, record);
    proto_end(bundler->events, entry);
}

static void add_full(Bundler *bundler, const Plan *plan, uint64_t timestamp, Bytes record)
{
    Out *out = bundler->events;
    size_t event = proto_begin(out, BUNDLE_EVENT);
    proto_put_int(out, KERNEL_EVENT_TIMESTAMP, (int64_t)timestamp);
    proto_put_int(out, KERNEL_EVENT_TID, field_integer(&plan->pid, record));
    size_t body = proto_begin(out, plan->number);
    if (plan->number == FTRACE_GENERIC)
        proto_put_text(out, GENERIC_NAME, plan->name);
    for (size_t i = 0; i < plan->columns.len; i++) {
        const Column *column = &plan->columns.items[i];
        if (plan->number == FTRACE_GENERIC)
            put_generic_field(bundler, &column->field, record);
        else
            put_value(bundler, column->number, &column->field, record);
    }
    proto_end(out, body);
    proto_end(out, event);
}

/* A compact switch does not say which thread leaves. So after a switch that the kernel left out,
 * it would credit the wrong thread, and no reader could tell. */
static const Plan *plan_of_switch(const Plan *plan, CpuStream *stream, Bytes record)
{
    bool follows =
        !stream->has_switched || stream->running == field_integer(&plan->leaving, record);
    stream->has_switched = true;
    stream->running = field_integer(&plan->arriving, record);
    return follows ? plan : plan->in_full;
}

static void add_record(Bundler *bundler, CpuStream *stream, uint64_t timestamp, Bytes record)
{
    Cursor header = cursor_of(record);
    size_t id = cursor_u16(&header);
    const Plan *plan = id < bundler->plans.len ? bundler->plans.items[id] : NULL;
    if (!plan)
        return;
    bundler->news.events++;
    if (plan->in_full)
        plan = plan_of_switch(plan, stream, record);
    if (plan->compact_times)
        add_compact(bundler, plan, timestamp, record);
    else
        add_full(bundler, plan, timestamp, record);
    if (plan->subject.kind != FIELD_ABSENT)
        VEC_PUSH(bundler->arena, &bundler->news.new_processes,
                 (int32_t)field_integer(&plan->subject, record));
}

void bundler_add_page(Bundler *bundler, CpuStream *stream, Page page)
{
    /* A bundle can say only that events were lost before it. */
    if (page.follows_loss || bundler->pages == PAGES_PER_BUNDLE)
        bundler_flush(bundler, stream);
    if (bundler->pages++ == 0) {
        bundler->follows_loss = page.follows_loss;
        bundler->previous_end = stream->last_timestamp;
        bundler->names_arena = arena_new(bundler->arena);
        bundler->names = strpool_new(bundler->names_arena);
    }
    for (Bytes record; page_next(&page, &record);) {
        add_record(bundler, stream, page.timestamp, record);
        stream->last_timestamp = page.timestamp;
    }
    bundler->news.malformed_pages += page.entries.failed;
}

static void put_compact(Bundler *bundler, Out *out)
{
    size_t compact = proto_begin(out, BUNDLE_COMPACT_SCHED);
    for (uint32_t id = 1; id < strpool_id_limit(bundler->names); id++)
        proto_put_bytes(out, COMPACT_COMMS, strpool_get(bundler->names, (StrId){id}));
    for (uint32_t number = 0; number < COMPACT_FIELD_LIMIT; number++) {
        if (bundler->lists[number]->len)
            proto_put_bytes(out, number, out_contents(bundler->lists[number]));
        bundler->lists[number]->len = 0;
        bundler->list_times[number] = 0;
    }
    proto_end(out, compact);
}

void bundler_flush(Bundler *bundler, CpuStream *stream)
{
    if (bundler->pages == 0)
        return;
    Out *out = trace_file_begin(bundler->file, PACKET_FTRACE_EVENTS, 0);
    proto_put_int(out, BUNDLE_CPU, stream->cpu);
    if (bundler->follows_loss)
        proto_put_int(out, BUNDLE_LOST_EVENTS, true);
    proto_put_int(out, BUNDLE_PREVIOUS_END_TS, (int64_t)bundler->previous_end);
    out_bytes(out, out_contents(bundler->events));
    if (strpool_id_limit(bundler->names) > 1)
        put_compact(bundler, out);
    trace_file_end(bundler->file);
    bundler->events->len = 0;
    bundler->pages = 0;
    arena_free(bundler->names_arena);
}

BundlerNews *bundler_news(Bundler *bundler)
{
    return &bundler->news;
}
