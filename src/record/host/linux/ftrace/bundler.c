#include "record/host/linux/ftrace/bundler.h"

#include "record/host/linux/ftrace/messages.h"
#include "store/strpool.h"

enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT = 4,
    BUNDLE_PREVIOUS_END = 10,
};
enum { EVENT_TIMESTAMP = 1, EVENT_PID = 2, EVENT_GENERIC = 327 };
enum { GENERIC_NAME = 1, GENERIC_FIELD = 2 };
enum { GENERIC_FIELD_NAME = 1, GENERIC_TEXT = 3, GENERIC_SIGNED = 4, GENERIC_UNSIGNED = 5 };
/* The fields of a compact block are numbered below the limit. All but the names are packed lists.
 */
enum { COMPACT_NAMES = 5, COMPACT_LIMIT = 13 };
enum { PAGES_PER_BUNDLE = 32 };

typedef struct {
    const char *event;
    uint32_t times; /* The list of its timestamps, each counted from the one before. */
    const char *fields[COMPACT_LIMIT];
} CompactForm;

static const CompactForm compact_forms[] = {
    {"sched_switch", 1, {[2] = "prev_state", "next_pid", "next_prio", [6] = "next_comm"}},
    {"sched_waking", 7, {[8] = "pid", "target_cpu", "prio", "comm", "common_flags"}},
};

typedef struct {
    Field field;
    uint32_t number;
} Column;

/* How to write one kind of event. */
typedef struct {
    const char *name;
    uint32_t number;        /* In an FtraceEvent. */
    uint32_t compact_times; /* Zero unless it is compact. */
    Field pid;
    Field subject; /* The thread that it starts or renames. */
    VEC(Column) columns;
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
    Out *lists[COMPACT_LIMIT];
    uint64_t list_times[COMPACT_LIMIT];
    Arena *names_arena;
    StrPool *names;
};

Bundler *bundler_new(Arena *arena, TraceFile *file, IntMap strings)
{
    Bundler *bundler = ARENA_NEW(arena, Bundler);
    *bundler = (Bundler){.arena = arena, .file = file, .strings = strings};
    bundler->events = out_to_memory(arena);
    for (size_t i = 0; i < COMPACT_LIMIT; i++)
        bundler->lists[i] = out_to_memory(arena);
    return bundler;
}

static void plan_columns(Arena *arena, Plan *plan, const EventFormat *format,
                         const char *const *names, uint32_t count)
{
    for (uint32_t number = 0; number < count; number++) {
        Field field = names[number] ? format_field(format, names[number]) : (Field){0};
        /* Kernels 6.13 to 6.18 leave out the pid of task_rename. */
        if (field.kind == FIELD_ABSENT && names[number] && strcmp(names[number], "pid") == 0)
            field = plan->pid;
        if (field.kind != FIELD_ABSENT)
            VEC_PUSH(arena, &plan->columns, (Column){field, number});
    }
}

static void plan_event(Arena *arena, Plan *plan, const EventFormat *format)
{
    for (size_t i = 0; i < COUNT_OF(compact_forms); i++) {
        if (strcmp(plan->name, compact_forms[i].event) == 0) {
            plan->compact_times = compact_forms[i].times;
            plan_columns(arena, plan, format, compact_forms[i].fields, COMPACT_LIMIT);
            return;
        }
    }
    const EventMessage *message = messages_find(plan->name);
    plan->number = message ? message->number : EVENT_GENERIC;
    if (message)
        plan_columns(arena, plan, format, message->fields, MESSAGE_MAX_FIELDS);
    for (size_t i = 0; !message && i < format->fields.len; i++)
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
    size_t entry = proto_begin(bundler->events, GENERIC_FIELD);
    proto_put_bytes(bundler->events, GENERIC_FIELD_NAME, field->name);
    uint32_t integer = field->is_signed ? GENERIC_SIGNED : GENERIC_UNSIGNED;
    put_value(bundler, field->kind == FIELD_INTEGER ? integer : GENERIC_TEXT, field, record);
    proto_end(bundler->events, entry);
}

static void add_full(Bundler *bundler, const Plan *plan, uint64_t timestamp, Bytes record)
{
    Out *out = bundler->events;
    size_t event = proto_begin(out, BUNDLE_EVENT);
    proto_put_int(out, EVENT_TIMESTAMP, (int64_t)timestamp);
    proto_put_int(out, EVENT_PID, field_integer(&plan->pid, record));
    size_t body = proto_begin(out, plan->number);
    if (plan->number == EVENT_GENERIC)
        proto_put_text(out, GENERIC_NAME, plan->name);
    for (size_t i = 0; i < plan->columns.len; i++) {
        const Column *column = &plan->columns.items[i];
        if (plan->number == EVENT_GENERIC)
            put_generic_field(bundler, &column->field, record);
        else
            put_value(bundler, column->number, &column->field, record);
    }
    proto_end(out, body);
    proto_end(out, event);
}

static void add_record(Bundler *bundler, uint64_t timestamp, Bytes record)
{
    Cursor header = cursor_of(record);
    size_t id = cursor_u16(&header);
    const Plan *plan = id < bundler->plans.len ? bundler->plans.items[id] : NULL;
    if (!plan)
        return;
    bundler->news.events++;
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
        add_record(bundler, page.timestamp, record);
        stream->last_timestamp = page.timestamp;
    }
    bundler->news.malformed_pages += page.entries.failed;
}

static void put_compact(Bundler *bundler, Out *out)
{
    size_t compact = proto_begin(out, BUNDLE_COMPACT);
    for (uint32_t id = 1; id < strpool_id_limit(bundler->names); id++)
        proto_put_bytes(out, COMPACT_NAMES, strpool_get(bundler->names, (StrId){id}));
    for (uint32_t number = 0; number < COMPACT_LIMIT; number++) {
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
    proto_put_int(out, BUNDLE_PREVIOUS_END, (int64_t)bundler->previous_end);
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
