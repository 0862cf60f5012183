#include "import/perfetto/kernel/ftrace_raw.h"

#include "codec/perfetto/ftrace_catalog.h"
#include "codec/perfetto/ftrace_fields.h"
#include "import/message.h"
#include "import/perfetto/proto_schema.h"
#include "model/trackers.h"

enum { MAX_FIELD_NUMBER = 255, MOST_WAITING_ROWS = 256 };

typedef struct {
    StrId key;
    CatalogType type;
} FieldLayout;

typedef struct {
    StrId name;
    VEC(FieldLayout) fields; /* By number. */
} EventLayout;

struct RawEvents {
    Arena *arena;
    Model *model;
    IntMap layouts; /* By event id. */
    ArgList args;
    ArgBatch batch;
    FtraceEventRow waiting[MOST_WAITING_ROWS]; /* For the ids of their args. */
    size_t waiting_count;
};

RawEvents *raw_events_new(Arena *arena, Model *model)
{
    RawEvents *raw = ARENA_NEW(arena, RawEvents);
    raw->arena = arena;
    raw->model = model;
    raw->batch.arena = arena;
    return raw;
}

static void set_field(RawEvents *raw, EventLayout *layout, uint32_t number, Bytes name,
                      CatalogType type)
{
    if (number > MAX_FIELD_NUMBER)
        return;
    VEC_EXTEND_TO(raw->arena, &layout->fields, number + 1);
    layout->fields.items[number] = (FieldLayout){model_intern(raw->model, name), type};
}

static EventLayout *layout_of(RawEvents *raw, uint32_t id)
{
    uint64_t *slot = intmap_slot(raw->arena, &raw->layouts, id, NULL);
    if (LIKELY(*slot))
        return (EventLayout *)(uintptr_t)*slot;
    EventLayout *layout = ARENA_NEW(raw->arena, EventLayout);
    *slot = (uintptr_t)layout;
    CatalogEntry entry = ftrace_catalog_find(id);
    if (!entry.name.len)
        entry.name = bytes_of(arena_printf(raw->arena, "event_%u", id));
    layout->name = model_intern(raw->model, entry.name);
    for (CatalogField field = {0}; ftrace_catalog_next_field(&entry, &field);)
        set_field(raw, layout, field.number, field.name, field.type);
    return layout;
}

void raw_events_describe(RawEvents *raw, uint32_t id, Bytes descriptor)
{
    EventLayout *layout = layout_of(raw, id);
    layout->name = model_intern(raw->model, proto_find(descriptor, DESCRIPTOR_NAME).bytes);
    Message field;
    for (ProtoReader all = proto_reader(descriptor);
         message_next(&all, DESCRIPTOR_FIELDS, &field);) {
        uint64_t type = message_uint(&field, DECLARED_TYPE);
        set_field(raw, layout, message_u32(&field, DECLARED_NUMBER),
                  message_bytes(&field, DECLARED_NAME),
                  type == WIRE_INT64 || type == WIRE_INT32 ? CATALOG_SIGNED : CATALOG_UNSIGNED);
    }
}

static FieldLayout field_of(RawEvents *raw, EventLayout *layout, uint32_t number)
{
    if (UNLIKELY(number >= layout->fields.len || !layout->fields.items[number].key.index))
        set_field(raw, layout, number, bytes_of(arena_printf(raw->arena, "field_%u", number)),
                  CATALOG_SIGNED);
    return layout->fields.items[number];
}

void raw_events_flush(RawEvents *raw)
{
    arg_batch_store(&raw->batch, raw->model->store.blobs);
    for (size_t i = 0; i < raw->waiting_count; i++)
        ftrace_event_append(raw->model, &raw->waiting[i]);
    raw->waiting_count = 0;
}

static void add_row(RawEvents *raw, const Item *item, StrId name, Utid utid, int64_t flags)
{
    FtraceEventRow *row = &raw->waiting[raw->waiting_count++];
    *row = (FtraceEventRow){item->ts, name, item->cpu, utid, NO_ROW, flags};
    arg_batch_add(&raw->batch, raw->args.items, raw->args.len, &row->arg_set_id);
    raw->args.len = 0;
    if (raw->waiting_count == MOST_WAITING_ROWS)
        raw_events_flush(raw);
}

/* Before traces could describe new events, each such event carried its own names. */
static void add_self_named(RawEvents *raw, const Item *item, Bytes event, Utid utid)
{
    Model *model = raw->model;
    Message field;
    for (ProtoReader all = proto_reader(event); message_next(&all, GENERIC_FIELDS, &field);) {
        StrId key = model_intern(model, message_bytes(&field, GENERIC_FIELD_NAME));
        int64_t number = message_int(
            &field, message_has(&field, GENERIC_SIGNED) ? GENERIC_SIGNED : GENERIC_UNSIGNED);
        VEC_PUSH(raw->arena, &raw->args,
                 message_has(&field, GENERIC_TEXT)
                     ? arg_text(key, model_intern(model, message_bytes(&field, GENERIC_TEXT)))
                     : arg_int(key, number));
    }
    add_row(raw, item, model_intern(model, proto_find(event, GENERIC_NAME).bytes), utid, 0);
}

static Arg arg_of(RawEvents *raw, FieldLayout layout, const ProtoField *field,
                  const Sequence *sequence)
{
    if (field->type == PROTO_BYTES)
        return arg_text(layout.key, model_intern(raw->model, field->bytes));
    /* The entry's cached id belongs to another model's strings. */
    const Interned *symbol = layout.type == CATALOG_SYMBOL
                                 ? sequence_find(sequence, INTERNED_KERNEL_SYMBOLS, field->value)
                                 : NULL;
    if (symbol)
        return arg_text(layout.key,
                        model_intern(raw->model, proto_find(symbol->message, ENTRY_TEXT).bytes));
    return layout.type == CATALOG_SIGNED ? arg_int(layout.key, (int64_t)field->value)
                                         : arg_unsigned(layout.key, field->value);
}

void raw_events_add(RawEvents *raw, const Item *item, Utid utid, const Sequence *sequence)
{
    Bytes event = {item->message.ptr, item->message.len};
    if (item->id == FTRACE_GENERIC) {
        add_self_named(raw, item, event, utid);
        return;
    }
    EventLayout *layout = layout_of(raw, item->id);
    ProtoReader reader = proto_reader(event);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.number <= MAX_FIELD_NUMBER)
            VEC_PUSH(raw->arena, &raw->args,
                     arg_of(raw, field_of(raw, layout, field.number), &field, sequence));
    add_row(raw, item, layout->name, utid, 0);
}

static void push_int(RawEvents *raw, const EventLayout *layout, uint32_t number, int64_t value)
{
    VEC_PUSH(raw->arena, &raw->args, arg_int(layout->fields.items[number].key, value));
}

static void push_text(RawEvents *raw, const EventLayout *layout, uint32_t number, Bytes value)
{
    VEC_PUSH(raw->arena, &raw->args,
             arg_text(layout->fields.items[number].key,
                      value.ptr ? model_intern(raw->model, value) : NO_STR));
}

void raw_events_add_switch(RawEvents *raw, const Item *item, const RawThread *prev)
{
    const EventLayout *layout = layout_of(raw, FTRACE_SCHED_SWITCH);
    push_text(raw, layout, SWITCH_PREV_COMM, prev->name);
    push_int(raw, layout, SWITCH_PREV_TID, prev->tid);
    push_int(raw, layout, SWITCH_PREV_PRIORITY, prev->priority);
    push_int(raw, layout, SWITCH_PREV_BITS, item->compact.bits);
    push_text(raw, layout, SWITCH_NEXT_COMM, item_name(item));
    push_int(raw, layout, SWITCH_NEXT_TID, item->tid);
    push_int(raw, layout, SWITCH_NEXT_PRIORITY, item->compact.priority);
    add_row(raw, item, layout->name, prev->utid, 0);
}

void raw_events_add_waking(RawEvents *raw, const Item *item, Utid waker)
{
    const EventLayout *layout = layout_of(raw, FTRACE_SCHED_WAKING);
    push_text(raw, layout, WAKE_COMM, item_name(item));
    push_int(raw, layout, WAKE_TID, item->tid);
    push_int(raw, layout, WAKE_PRIORITY, item->compact.priority);
    push_int(raw, layout, WAKE_TARGET_CPU, item->id);
    add_row(raw, item, layout->name, waker, item->compact.bits);
}
