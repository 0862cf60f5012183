/* Writes one Java heap dump. Classes and names come after the objects that use them, so the
 * packets are walked twice: to number the objects and learn the classes, then to write rows. */
#include "codec/perfetto/profile_fields.h"
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "model/heap_ids.h"
#include "model/heap_import.h"
#include "model/heap_names.h"

enum {
    OBJECT_ID = 1,
    OBJECT_TYPE,
    OBJECT_SIZE,
    OBJECT_FIELDS,
    OBJECT_REFERENCES,
    OBJECT_REFERENCE_BASE,
    OBJECT_ID_DELTA,
    OBJECT_REGISTRY_SIZE,
    OBJECT_HEAP,
    OBJECT_INTERNAL_REFERENCES,
    OBJECT_BITMAP_ID,
    OBJECT_BITMAP_SOURCE,
    OBJECT_BITMAP_WIDTH,
    OBJECT_BITMAP_HEIGHT,
};

enum {
    TYPE_ID = 1,
    TYPE_LOCATION,
    TYPE_NAME,
    TYPE_SIZE,
    TYPE_SUPER,
    TYPE_FIELDS,
    TYPE_KIND,
    TYPE_LOADER
};
enum { KIND_NO_REFERENCES = 2, KIND_STRING, KIND_ARRAY };
enum { HEAP_APP = 1, HEAP_ZYGOTE, HEAP_BOOT_IMAGE, HEAP_TYPE_COUNT };

static const char *const kind_names[] = {
    "KIND_UNKNOWN", "KIND_NORMAL",  "KIND_NOREFERENCES", "KIND_STRING",
    "KIND_ARRAY",   "KIND_CLASS",   "KIND_CLASSLOADER",  "KIND_DEXCACHE",
    HEAP_KIND_SOFT, HEAP_KIND_WEAK, HEAP_KIND_FINALIZER, HEAP_KIND_PHANTOM};
static const char *const heap_names[HEAP_TYPE_COUNT] = {NULL, "HEAP_TYPE_APP", "HEAP_TYPE_ZYGOTE",
                                                        "HEAP_TYPE_BOOT_IMAGE"};

typedef struct {
    StrId name, type;
} Field;

typedef struct Type {
    Bytes message; /* Empty if the dump lost it. */
    int64_t size;
    bool has_fields;
    VEC(Field) fields;
    const struct Type *inherits; /* The nearest superclass that declares fields. */
} Type;

typedef struct {
    Arena *arena;
    Model *model;
    HeapIds ids; /* A type is an index of `types`. */
    HeapRoots roots;
    VEC(Type) types;
    VEC(Bytes) root_lists;
    IntMap type_of_id, fields, locations;
    RowId first_object, first_class;
    StrId heap_types[HEAP_TYPE_COUNT];

    /* An object's id and heap are given as changes from the one before. */
    uint64_t id, heap;
} Graph;

static uint32_t find_type(Graph *graph, uint64_t id)
{
    uint64_t *slot = intmap_slot(graph->arena, &graph->type_of_id, id, NULL);
    if (*slot == 0) {
        VEC_PUSH(graph->arena, &graph->types, (Type){0});
        *slot = graph->types.len;
    }
    return (uint32_t)*slot - 1;
}

static void read_object(Graph *graph, Message *object, Bytes bytes)
{
    message_read(object, bytes);
    uint64_t delta = message_uint(object, OBJECT_ID_DELTA);
    graph->id = delta ? graph->id + delta : message_uint(object, OBJECT_ID);
    if (message_has(object, OBJECT_HEAP))
        graph->heap = message_uint(object, OBJECT_HEAP);
}

static StrId intern_name(const Graph *graph, Bytes name)
{
    return model_intern(graph->model, bytes_take(name, HEAP_MAX_NAME_LENGTH));
}

/* A field is "Class.field", perhaps after its type and a space. */
static void read_name(Graph *graph, const ProtoField *entry)
{
    uint64_t iid = proto_find(entry->bytes, ENTRY_IID).value;
    Bytes text = proto_find(entry->bytes, ENTRY_TEXT).bytes;
    if (entry->number == GRAPH_LOCATIONS) {
        intmap_put(graph->arena, &graph->locations, iid, intern_name(graph, text).index);
        return;
    }
    StrId type = bytes_contains(text, " ") ? intern_name(graph, bytes_cut(&text, ' ')) : NO_STR;
    intmap_put(graph->arena, &graph->fields, iid,
               intmap_pair(intern_name(graph, text).index, type.index));
}

static Field find_field(const Graph *graph, uint64_t id)
{
    uint64_t both = intmap_get(&graph->fields, id, 0);
    return (Field){{(uint32_t)(both >> 32)}, {(uint32_t)both}};
}

static void gather(Graph *graph, Bytes packet)
{
    ProtoReader reader = proto_reader(packet);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.type != PROTO_BYTES)
            continue;
        if (field.number == GRAPH_OBJECTS) {
            Message object;
            read_object(graph, &object, field.bytes);
            heap_ids_add(graph->arena, &graph->ids, graph->id,
                         find_type(graph, message_uint(&object, OBJECT_TYPE)));
        } else if (field.number == GRAPH_TYPES) {
            uint32_t type = find_type(graph, proto_find(field.bytes, TYPE_ID).value);
            graph->types.items[type].message = field.bytes;
        } else if (field.number == GRAPH_ROOTS) {
            VEC_PUSH(graph->arena, &graph->root_lists, field.bytes);
        } else if (field.number == GRAPH_FIELDS || field.number == GRAPH_LOCATIONS) {
            read_name(graph, &field);
        }
    }
}

static RowId find_object(Graph *graph, uint64_t id)
{
    uint32_t object = id ? heap_ids_find(&graph->ids, id) : NO_ROW;
    return object == NO_ROW ? NO_ROW : graph->first_object + object;
}

/* Returns the index of its superclass, or NO_ROW. */
static uint32_t add_class(Graph *graph, Type *type)
{
    Message message;
    message_read(&message, type->message);
    uint64_t kind = message_uint(&message, TYPE_KIND), id;
    HeapClassRow row = heap_graph_class_blank();
    if (type->message.len)
        row.name = intern_name(graph, message_bytes(&message, TYPE_NAME));
    if (message_has(&message, TYPE_LOCATION))
        row.location.index =
            (uint32_t)intmap_get(&graph->locations, message_uint(&message, TYPE_LOCATION), 0);
    row.kind =
        model_intern_cstring(graph->model, kind_names[kind < COUNT_OF(kind_names) ? kind : 0]);
    row.classloader_id = find_object(graph, message_uint(&message, TYPE_LOADER));
    heap_graph_class_append(graph->model, &row);

    type->size = message_int(&message, TYPE_SIZE);
    type->has_fields = kind < KIND_NO_REFERENCES || kind > KIND_ARRAY;
    for (MessageInts ids = message_ints(type->message, TYPE_FIELDS); message_next_int(&ids, &id);)
        VEC_PUSH(graph->arena, &type->fields, find_field(graph, id));
    id = message_uint(&message, TYPE_SUPER);
    return id ? (uint32_t)intmap_get(&graph->type_of_id, id, 0) - 1 : NO_ROW;
}

static void add_classes(Graph *graph)
{
    Type *types = graph->types.items;
    uint32_t *superclasses = ARENA_ARRAY(graph->arena, uint32_t, graph->types.len);
    for (size_t i = 0; i < graph->types.len; i++)
        superclasses[i] = add_class(graph, &types[i]);
    const uint32_t *order = heap_order_classes(graph->arena, superclasses, graph->types.len);
    for (size_t i = 0; i < graph->types.len; i++) {
        uint32_t type = order[i], above = superclasses[type];
        if (above == NO_ROW)
            continue;
        types[type].inherits = types[above].fields.len ? &types[above] : types[above].inherits;
        heap_graph_class_set_superclass_id(graph->model, graph->first_class + type,
                                           graph->first_class + above);
    }
}

static void mark_roots(Graph *graph, Bytes list)
{
    enum { IDS = 1, KIND = 2 };
    uint64_t kind = proto_find(list, KIND).value, id;
    for (MessageInts ids = message_ints(list, IDS); message_next_int(&ids, &id);)
        heap_roots_mark(&graph->roots, heap_ids_find(&graph->ids, id),
                        kind < ROOT_KIND_COUNT ? (HeapRootKind)kind : ROOT_UNKNOWN);
}

/* From Android 12 on, an instance's fields are those of its class, then of each superclass. */
static void add_references(Graph *graph, HeapObjectRow *row, const Message *object, Bytes bytes,
                           const Type *type)
{
    MessageInts own_fields = message_ints(bytes, OBJECT_FIELDS);
    bool names_fields = message_has(object, OBJECT_FIELDS);
    type = type->has_fields ? type : NULL;
    size_t next = 0;
    uint64_t id, field_id, base = message_uint(object, OBJECT_REFERENCE_BASE);
    for (MessageInts ids = message_ints(bytes, OBJECT_REFERENCES); message_next_int(&ids, &id);) {
        if (type && next == type->fields.len) {
            type = type->inherits;
            next = 0;
        }
        Field field = type ? type->fields.items[next++] : (Field){0};
        if (names_fields && message_next_int(&own_fields, &field_id))
            field = find_field(graph, field_id);
        heap_add_reference(graph->model, row, id ? find_object(graph, base + id) : NO_ROW,
                           field.name, field.type);
    }
    if (!message_has(object, OBJECT_INTERNAL_REFERENCES))
        return;
    StrId internal = model_intern(graph->model, BYTES("runtimeInternalObjects"));
    for (MessageInts ids = message_ints(bytes, OBJECT_INTERNAL_REFERENCES);
         message_next_int(&ids, &id);)
        heap_add_reference(graph->model, row, find_object(graph, id), internal, NO_STR);
}

static void add_value(Model *model, const Message *object, uint32_t number, const char *field)
{
    if (message_has(object, number))
        heap_graph_field_value_append(model,
                                      &(HeapFieldValueRow){heap_graph_object_row_count(model),
                                                           model_intern_cstring(model, field),
                                                           message_int(object, number)});
}

static void add_object(Graph *graph, HeapObjectRow row, Bytes bytes)
{
    Model *model = graph->model;
    Message object;
    read_object(graph, &object, bytes);
    uint32_t number = heap_graph_object_row_count(model) - graph->first_object;
    if (heap_ids_find(&graph->ids, graph->id) != number)
        return;
    const Type *type = &graph->types.items[graph->ids.types.items[number]];
    row.type_id = graph->first_class + graph->ids.types.items[number];
    row.self_size = message_int(&object, OBJECT_SIZE);
    row.self_size = MAX_OF(row.self_size ? row.self_size : type->size, 0);
    row.heap_type = graph->heap < HEAP_TYPE_COUNT ? graph->heap_types[graph->heap] : NO_STR;
    /* The collector never frees what a process shares with the zygote. */
    if (graph->heap == HEAP_ZYGOTE || graph->heap == HEAP_BOOT_IMAGE)
        heap_roots_mark(&graph->roots, number, ROOT_VM_INTERNAL);
    row.root_type = heap_roots_name(&graph->roots, number);
    if (message_has(&object, OBJECT_REFERENCES) || message_has(&object, OBJECT_INTERNAL_REFERENCES))
        add_references(graph, &row, &object, bytes, type);
    add_value(model, &object, OBJECT_REGISTRY_SIZE, HEAP_FIELD_REGISTRY_SIZE);
    RowId values_before = heap_graph_field_value_row_count(model);
    add_value(model, &object, OBJECT_BITMAP_ID, HEAP_FIELD_BITMAP_ID);
    add_value(model, &object, OBJECT_BITMAP_SOURCE, HEAP_FIELD_BITMAP_SOURCE);
    add_value(model, &object, OBJECT_BITMAP_WIDTH, HEAP_FIELD_BITMAP_WIDTH);
    add_value(model, &object, OBJECT_BITMAP_HEIGHT, HEAP_FIELD_BITMAP_HEIGHT);
    if (heap_graph_field_value_row_count(model) > values_before)
        row.object_data_id = heap_graph_object_row_count(model);
    heap_graph_object_append(model, &row);
}

/* For a class's own object, the class of its instances; otherwise NO_ROW. */
static RowId class_described_by(const Model *model, const IntMap *classes, RowId object)
{
    HeapClassRow row = heap_graph_class_row(model, heap_graph_object_type_id(model, object));
    HeapClassName name = heap_names_split(model_text(model, row.name));
    if (name.prefix.len == 0 || !bytes_is(name.suffix, ">"))
        return NO_ROW;
    StrId base = strpool_find(model->store.strings, name.base);
    return base.index
               ? (RowId)intmap_get(classes, intmap_pair(base.index, row.location.index), NO_ROW)
               : NO_ROW;
}

/* Android 11 gives a superclass only as a field of the class's own object. */
static void link_old_superclasses(const Graph *graph, RowId first_reference)
{
    Model *model = graph->model;
    StrId field = model_find(model, "java.lang.Class.superClass");
    IntMap classes = {0};
    for (RowId row = graph->first_class; field.index && row < heap_graph_class_row_count(model);
         row++) {
        HeapClassRow class = heap_graph_class_row(model, row);
        if (class.superclass_id != NO_ROW)
            return;
        intmap_put(graph->arena, &classes, intmap_pair(class.name.index, class.location.index),
                   row);
    }
    for (RowId row = first_reference; field.index && row < heap_graph_reference_row_count(model);
         row++) {
        RowId owned = heap_graph_reference_owned_id(model, row);
        if (!str_same(heap_graph_reference_field_name(model, row), field) || owned == NO_ROW)
            continue;
        RowId class =
            class_described_by(model, &classes, heap_graph_reference_owner_id(model, row));
        if (class != NO_ROW)
            heap_graph_class_set_superclass_id(model, class,
                                               class_described_by(model, &classes, owned));
    }
}

void heap_graph_write(TraceContext *trace, const HeapGraphPackets *dump)
{
    Model *model = trace->model;
    RowId first_reference = heap_graph_reference_row_count(model);
    Graph graph = {arena_new(trace->arena), model,
                   .first_object = heap_graph_object_row_count(model),
                   .first_class = heap_graph_class_row_count(model)};
    for (size_t i = 0; i < dump->packets.len; i++)
        gather(&graph, dump->packets.items[i]);
    heap_ids_index(graph.arena, &graph.ids);
    add_classes(&graph);
    graph.roots = heap_roots_new(graph.arena, model, graph.ids.types.len, HEAP_FROM_TRACE);
    for (size_t i = 0; i < graph.root_lists.len; i++)
        mark_roots(&graph, graph.root_lists.items[i]);
    for (size_t i = 0; i < HEAP_TYPE_COUNT; i++)
        graph.heap_types[i] = model_intern_cstring(model, heap_names[i]);

    HeapObjectRow blank = heap_graph_object_blank();
    blank.upid = dump->upid;
    blank.graph_sample_ts = dump->ts;
    blank.reachable = 1;
    graph.id = graph.heap = 0;
    Bytes object;
    for (size_t i = 0; i < dump->packets.len; i++)
        for (ProtoReader all = proto_reader(dump->packets.items[i]);
             message_next_bytes(&all, GRAPH_OBJECTS, &object);)
            add_object(&graph, blank, object);
    link_old_superclasses(&graph, first_reference);
    arena_free(graph.arena);

    HeapDumpRow row = heap_dump_blank();
    row.ts = dump->ts;
    row.upid = dump->upid;
    row.is_complete = dump->is_complete;
    row.first_object_id = graph.first_object;
    for (size_t i = 0; i < dump->packets.len; i++) {
        ProtoField allocated = proto_find(dump->packets.items[i], GRAPH_ALLOCATED);
        if (allocated.number)
            row.allocated_bytes = (int64_t)allocated.value;
    }
    heap_finish_dump(trace->arena, model, row, HEAP_FROM_TRACE);
}
