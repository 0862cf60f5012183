/* Java heap dumps from Android and from JVMs. The file is walked twice: once to number the
 * objects and learn the classes, and once to write rows. Nothing of an object is kept between the
 * two but its id and class, and pages that were read are given back. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "import/format.h"
#include "import/hprof/contents.h"
#include "import/hprof/process_name.h"
#include "model/heap_ids.h"
#include "model/notes.h"
#include "model/stats.h"
#include "model/threads.h"

enum { PROGRESS_STEP = 8 * 1024 * 1024 };

static const Stat stat_skipped = {"hprof_skipped_bytes", SEVERITY_DATA_LOSS,
                                  "bytes of the heap dump that made no sense"};
static const Stat stat_unnamed = {"hprof_class_errors", SEVERITY_ERROR,
                                  "classes that the heap dump does not name"};

typedef struct {
    uint64_t id;
    HeapRootKind kind;
} Root;

/* From here on, the reader meets the objects from this one on. */
typedef struct {
    HprofReader reader;
    uint32_t object;
} Bookmark;

typedef struct {
    Import *import;
    Model *model;
    Arena *arena;
    HprofClasses classes;
    /* A type is an index of classes.all, doubled, plus one for a class's own object. */
    HeapIds ids;
    VEC(Root) listed_roots;
    HeapRoots roots;
    HeapObjectRow blank;
    VEC(StrId) index_names; /* "[0]", "[1]" and so on, each made on first use. */
    VEC(Bookmark) bookmarks;
    bool is_blank;

    HeapContents *contents; /* If that is wanted in place of rows. */
    uint32_t located;
} Hprof;

static void note_record(Hprof *hprof, const HprofRecord *record)
{
    HprofClasses *classes = &hprof->classes;
    uint32_t type;
    switch (record->kind) {
    case RECORD_STRING:
    case RECORD_CLASS_NAME:
        hprof->is_blank |= hprof_is_blank_mark(record);
        hprof_classes_read(classes, record);
        return;
    case RECORD_ROOT:
        VEC_PUSH(hprof->arena, &hprof->listed_roots, (Root){record->id, record->root});
        return;
    case RECORD_CLASS:
        hprof_classes_read(classes, record);
        type = hprof_classes_find(classes, record->id) * 2 + 1;
        break;
    case RECORD_INSTANCE:
    case RECORD_OBJECT_ARRAY:
        type = hprof_classes_find(classes, record->other_id) * 2;
        break;
    case RECORD_PRIMITIVE_ARRAY:
        type = hprof_classes_find_array(classes, record->type) * 2;
        break;
    default:
        return;
    }
    heap_ids_add(hprof->arena, &hprof->ids, record->id, type);
}

static const HprofClass *class_of(const Hprof *hprof, uint32_t object)
{
    return &hprof->classes.all.items[hprof->ids.types.items[object] / 2];
}

static void refer(Hprof *hprof, HeapObjectRow *owner, uint32_t owned, StrId field)
{
    StrId type = NO_STR;
    if (owned != NO_ROW) {
        const HprofClass *class = class_of(hprof, owned);
        type = hprof->ids.types.items[owned] % 2 ? class->object_name_text : class->name_text;
    }
    heap_add_reference(hprof->model, owner, owned, field, type);
}

/* An instance holds its own class's fields first, then each superclass's. */
static void add_fields(Hprof *hprof, HeapObjectRow *owner, const HprofClass *class, Bytes data)
{
    for (; class && class->own_size <= data.len; class = class->inherits) {
        for (size_t i = 0; i < class->slots.len; i++) {
            const HprofSlot *slot = &class->slots.items[i];
            if (UNLIKELY(!slot->is_reference)) {
                if (slot->is_renamed_flag && !data.ptr[slot->offset])
                    continue;
                Cursor value = cursor_of(bytes_skip(data, slot->offset));
                heap_graph_field_value_append(
                    hprof->model,
                    &(HeapFieldValueRow){heap_graph_object_row_count(hprof->model), slot->name,
                                         (int64_t)cursor_be(&value, slot->size)});
                continue;
            }
            uint64_t id = hprof_load_id(data.ptr + slot->offset, slot->size);
            if (id)
                refer(hprof, owner, heap_ids_find(&hprof->ids, id), slot->name);
        }
        data = bytes_skip(data, class->own_size);
    }
}

static void add_statics(Hprof *hprof, HeapObjectRow *owner, const HprofClass *class)
{
    HprofFields fields = hprof_fields(class->fields, hprof->classes.id_size);
    for (HprofField field; hprof_next_field(&fields, &field) && field.is_static;) {
        bool refers = field.type == HPROF_OBJECT && field.value;
        uint32_t owned = refers ? heap_ids_find(&hprof->ids, field.value) : NO_ROW;
        if (owned != NO_ROW)
            refer(hprof, owner, owned,
                  hprof_classes_field_name(&hprof->classes, class, field.name_id));
    }
}

static StrId index_name(Hprof *hprof, uint32_t index)
{
    VEC_EXTEND_TO(hprof->arena, &hprof->index_names, (size_t)index + 1);
    StrId *name = &hprof->index_names.items[index];
    if (!name->index) {
        char text[sizeof "[4294967295]"];
        snprintf(text, sizeof text, "[%" PRIu32 "]", index);
        *name = model_intern_cstring(hprof->model, text);
    }
    return *name;
}

static void add_elements(Hprof *hprof, HeapObjectRow *owner, const HprofRecord *array)
{
    size_t id_size = hprof->classes.id_size;
    for (uint32_t i = 0; i < array->count; i++) {
        uint64_t id = hprof_load_id(array->data.ptr + i * id_size, id_size);
        uint32_t owned = id ? heap_ids_find(&hprof->ids, id) : NO_ROW;
        if (owned != NO_ROW)
            refer(hprof, owner, owned, index_name(hprof, i));
    }
}

/* Sizes are the dump's own, as the trace processor and ahat take them: a JVM's leave out headers.
 */
static void add_object(Hprof *hprof, const HprofRecord *record)
{
    uint32_t object = heap_graph_object_row_count(hprof->model);
    if (heap_ids_find(&hprof->ids, record->id) != object)
        return;
    const HprofClass *class = class_of(hprof, object);
    HeapObjectRow row = hprof->blank;
    row.type_id = class->row;
    row.self_size = class->instance_size;
    row.root_type = heap_roots_name(&hprof->roots, object);
    if (record->kind == RECORD_INSTANCE) {
        add_fields(hprof, &row, class, record->data);
    } else if (record->kind == RECORD_OBJECT_ARRAY) {
        row.self_size += (int64_t)record->data.len;
        add_elements(hprof, &row, record);
    } else if (record->kind == RECORD_PRIMITIVE_ARRAY) {
        row.self_size += (int64_t)(record->count * hprof_type_size(0, record->type));
    } else {
        row.type_id = class->object_row;
        row.self_size = (int64_t)hprof->classes.class_object_size + class->static_size;
        add_statics(hprof, &row, class);
    }
    heap_graph_object_append(hprof->model, &row);
}

static void locate_object(Hprof *hprof, const HprofRecord *record)
{
    if (record->kind >= RECORD_CLASS && heap_ids_find(&hprof->ids, record->id) == hprof->located)
        hprof->contents->objects[hprof->located++] = hprof_data(record, hprof->classes.id_size);
}

static void write_record(Hprof *hprof, const HprofRecord *record)
{
    if (hprof->contents)
        locate_object(hprof, record);
    else if (record->kind == RECORD_HEAP_NAME)
        hprof->blank.heap_type =
            model_intern(hprof->model, hprof_classes_string(&hprof->classes, record->other_id));
    else if (record->kind >= RECORD_CLASS)
        add_object(hprof, record);
}

static bool walk(Hprof *hprof, HprofReader *reader, bool writing, Error *err)
{
    size_t forgotten = 0;
    for (HprofRecord record; hprof_next(reader, &record);) {
        if (writing)
            write_record(hprof, &record);
        else
            note_record(hprof, &record);
        if (LIKELY(reader->at - forgotten < PROGRESS_STEP))
            continue;
        file_forget_pages(bytes_slice(reader->file, forgotten, reader->at - forgotten));
        forgotten = reader->at;
        if (writing)
            VEC_PUSH(hprof->arena, &hprof->bookmarks,
                     (Bookmark){*reader, heap_graph_object_row_count(hprof->model)});
        if (!import_progress(hprof->import, (reader->at + (writing ? reader->file.len : 0)) / 2,
                             err))
            return false;
    }
    return true;
}

/* Returns whether the dump is whole. */
static bool state_damage(const Hprof *hprof, const HprofReader *reader)
{
    Model *model = hprof->model;
    bool is_cut = reader->at < reader->file.len || reader->at < reader->segment_end;
    if (is_cut)
        stats_add(model, &stat_truncated_bytes, (int64_t)(reader->file.len - reader->at));
    if (is_cut || reader->awaits_end)
        notes_warn_cut_short(
            model, "the heap dump is truncated: objects and roots are missing, so retained "
                   "sizes are too low and live objects may seem unreachable");
    if (reader->skipped_bytes) {
        stats_add(model, &stat_skipped, (int64_t)reader->skipped_bytes);
        notes_warn(model,
                   "%" PRIu64 " bytes of the heap dump are corrupt; their objects are missing",
                   reader->skipped_bytes);
    }
    if (hprof->classes.unnamed_count)
        stats_add(model, &stat_unnamed, (int64_t)hprof->classes.unnamed_count);
    if (reader->has_more_dumps)
        notes_warn(model, "the file holds several heap dumps; only the first was read");
    return !is_cut && !reader->awaits_end && !reader->skipped_bytes;
}

static bool explain_no_objects(const HprofReader *reader, Error *err)
{
    if (reader->at < reader->file.len || reader->segment_end)
        return error_set(err, ERROR_CORRUPT,
                         "the heap dump is truncated or corrupt before its first object\n"
                         "Dump again, and copy the file only when it has stopped growing.");
    return error_set(err, ERROR_UNSUPPORTED,
                     "the hprof file holds no heap dump, or is truncated before it\n"
                     "Make one with `am dumpheap` or `jcmd PID GC.heap_dump`.");
}

static void link_loaders(Hprof *hprof)
{
    for (size_t i = 0; i < hprof->classes.all.len; i++) {
        const HprofClass *class = &hprof->classes.all.items[i];
        RowId loader = class->loader_id ? heap_ids_find(&hprof->ids, class->loader_id) : NO_ROW;
        if (loader == NO_ROW)
            continue;
        heap_graph_class_set_classloader_id(hprof->model, class->row, loader);
        heap_graph_class_set_classloader_id(hprof->model, class->object_row, loader);
    }
}

static void index_objects(Hprof *hprof)
{
    hprof_classes_resolve(&hprof->classes);
    heap_ids_index(hprof->arena, &hprof->ids);
    link_loaders(hprof);
    hprof->roots =
        heap_roots_new(hprof->arena, hprof->model, hprof->ids.types.len, HEAP_FROM_HPROF);
    for (size_t i = 0; i < hprof->listed_roots.len; i++) {
        Root root = hprof->listed_roots.items[i];
        heap_roots_mark(&hprof->roots, heap_ids_find(&hprof->ids, root.id), root.kind);
    }
}

/* Reads one object again, once all have rows. `reader` is at the start of the file. */
static bool find_record(Hprof *hprof, HprofReader reader, RowId object, HprofRecord *record)
{
    if (object == NO_ROW)
        return false;
    for (size_t i = 0; i < hprof->bookmarks.len && hprof->bookmarks.items[i].object <= object; i++)
        reader = hprof->bookmarks.items[i].reader;
    while (hprof_next(&reader, record))
        if (record->kind >= RECORD_CLASS && heap_ids_find(&hprof->ids, record->id) == object)
            return true;
    return false;
}

static void name_process(Hprof *hprof, HprofReader start, Upid upid)
{
    HprofRecord array;
    if (!find_record(hprof, start, hprof_find_process_name(hprof->model), &array))
        return;
    Bytes name = hprof_read_process_name(hprof->arena, &array);
    if (name.len == 0)
        return;
    process_set_name(hprof->model, upid, model_intern(hprof->model, name));
    notes_set_text(hprof->model, METADATA_APP, bytes_cut(&name, ':'));
}

static bool read_hprof(Import *import, Error *err)
{
    Model *model = import->model;
    Arena *arena = arena_new(import->scratch);
    Bytes file;
    HprofReader start;
    if (!input_map(arena, &import->input, &file, err) || !hprof_open(&start, file, err))
        return false;
    Hprof hprof = {import, model, arena, .classes = {arena, model, start.id_size},
                   .blank = heap_graph_object_blank()};
    HprofReader reader = start;
    if (!walk(&hprof, &reader, false, err))
        return false;
    if (hprof.ids.types.len == 0)
        return explain_no_objects(&reader, err);
    index_objects(&hprof);

    HeapDumpRow dump = heap_dump_blank();
    dump.upid = hprof.blank.upid = threads_get_process(threads_new(arena, model), 0);
    dump.ts = hprof.blank.graph_sample_ts =
        start.time_ms > 0 && start.time_ms < INT64_MAX / NS_PER_MS ? start.time_ms * NS_PER_MS : 0;
    dump.first_object_id = 0;
    dump.is_complete = state_damage(&hprof, &reader);
    hprof.blank.reachable = 1;
    reader = start;
    if (!walk(&hprof, &reader, true, err))
        return false;
    name_process(&hprof, start, dump.upid);
    arena_free(arena);
    heap_finish_dump(import->scratch, model, dump, HEAP_FROM_HPROF);
    return true;
}

/* Numbers the classes and objects just as read_hprof did. */
static bool read_contents(Import *import, HeapContents *contents, Error *err)
{
    Model *model = import->model;
    HprofReader start;
    if (!input_map(model->arena, &import->input, &contents->file, err) ||
        !hprof_open(&start, contents->file, err))
        return false;
    Hprof hprof = {.import = import,
                   .model = model,
                   .arena = import->scratch,
                   .classes = {.arena = import->scratch, .model = model, .id_size = start.id_size},
                   .contents = contents};
    HprofReader reader = start;
    if (!walk(&hprof, &reader, false, err))
        return false;
    index_objects(&hprof);
    contents->write_blank = hprof_write_blank;
    contents->is_blank = hprof.is_blank;
    contents->layouts = hprof_layouts(model->arena, &hprof.classes);
    contents->objects = ARENA_ARRAY(model->arena, HeapData, hprof.ids.types.len);
    contents->object_count = hprof.ids.types.len;
    contents->class_count = heap_graph_class_row_count(model);
    return walk(&hprof, &start, true, err);
}

static Match match_hprof(Bytes head)
{
    return bytes_starts_with(head, HPROF_MAGIC) ? MATCH_CERTAIN : MATCH_NONE;
}

const Format hprof_format = {.name = "hprof",
                             .title = "Java heap dump (hprof)",
                             .match = match_hprof,
                             .read = read_hprof,
                             .read_heap_contents = read_contents};
