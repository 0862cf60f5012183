#include "import/hprof/contents.h"

#include "import/hprof/process_name.h"

#define BLANK_MARK "sonde: contents removed"

static JavaType java_type(HprofType type)
{
    return type == HPROF_OBJECT ? JAVA_REFERENCE : hprof_type_letter(type);
}

/* Where the value of the static field that was just read begins. */
static uint32_t static_offset(Bytes data, const HprofFields *fields, const HprofField *field)
{
    return (uint32_t)(data.len - fields->cursor.rest.len - field->size);
}

HeapLayout *hprof_layouts(Arena *arena, HprofClasses *classes)
{
    HeapLayout *layouts =
        ARENA_ARRAY(arena, HeapLayout, heap_graph_class_row_count(classes->model));
    for (size_t i = 0; i < classes->all.len; i++) {
        const HprofClass *class = &classes->all.items[i];
        HeapLayout *own = &layouts[class->row];
        own->inherits = class->inherits ? class->inherits->row : NO_ROW;
        if (class->fields.len == 0)
            continue;
        HeapLayout *statics = &layouts[class->object_row];
        *statics = (HeapLayout){.size = (uint32_t) class->fields.len, .inherits = NO_ROW};
        HprofFields fields = hprof_fields(class->fields, classes->id_size);
        for (HprofField each; hprof_next_field(&fields, &each);) {
            HeapField field = {
                .name = model_text(classes->model,
                                   hprof_classes_field_name(classes, class, each.name_id)),
                .type = java_type(each.type),
                .size = (uint8_t)each.size,
                .offset =
                    each.is_static ? static_offset(class->fields, &fields, &each) : own->size};
            HeapLayout *layout = each.is_static ? statics : own;
            VEC_PUSH(arena, &layout->fields, field);
            own->size += each.is_static ? 0 : field.size;
        }
    }
    return layouts;
}

HeapData hprof_data(const HprofRecord *record, size_t id_size)
{
    if (record->kind != RECORD_OBJECT_ARRAY && record->kind != RECORD_PRIMITIVE_ARRAY)
        return (HeapData){.at = record->data.ptr, .length = (uint32_t)record->data.len};
    HprofType type = record->kind == RECORD_OBJECT_ARRAY ? HPROF_OBJECT : record->type;
    return (HeapData){.at = record->data.len || !record->count ? record->data.ptr : NULL,
                      .length = record->count,
                      .element = java_type(type),
                      .element_size = (uint8_t)hprof_type_size(id_size, type)};
}

bool hprof_is_blank_mark(const HprofRecord *record)
{
    return record->kind == RECORD_STRING && bytes_is(record->data, BLANK_MARK);
}

static void write_mark(Out *out, size_t id_size)
{
    const uint8_t head[] = {
        HPROF_TAG_STRING, 0, 0, 0, 0, 0, 0, 0, (uint8_t)(id_size + strlen(BLANK_MARK))};
    out_write(out, head, sizeof head);
    out_repeat(out, 0, id_size);
    out_text(out, BLANK_MARK);
}

/* Copies ranges of the file in order, with zeros between them. */
typedef struct {
    Out *out;
    const uint8_t *done;
    IntMap names;                /* The ids of the strings that name classes, fields and heaps. */
    const uint8_t *process_name; /* The elements of the one array that is kept, or NULL. */
} Copier;

static void keep(Copier *copier, const uint8_t *from, const uint8_t *to)
{
    out_repeat(copier->out, 0, (size_t)(from - copier->done));
    out_write(copier->out, from, (size_t)(to - from));
    copier->done = to;
}

static void keep_slots(Copier *copier, const HprofClass *class, Bytes data)
{
    for (; class && class->own_size <= data.len; class = class->inherits) {
        for (size_t i = 0; i < class->slots.len; i++) {
            const HprofSlot *slot = &class->slots.items[i];
            keep(copier, data.ptr + slot->offset, data.ptr + slot->offset + slot->size);
        }
        data = bytes_skip(data, class->own_size);
    }
}

static void keep_all_but_constants(Copier *copier, Bytes data, size_t id_size)
{
    const uint8_t *from = data.ptr;
    HprofFields fields = hprof_fields(data, id_size);
    for (HprofField field; hprof_next_field(&fields, &field) && field.is_static;) {
        if (field.type == HPROF_OBJECT)
            continue;
        keep(copier, from, data.ptr + static_offset(data, &fields, &field));
        from = copier->done + field.size;
    }
    keep(copier, from, data.ptr + data.len);
}

static void copy_record(Copier *copier, const HprofClasses *classes, const HprofRecord *record,
                        Bytes whole)
{
    bool has_values = record->kind == RECORD_CLASS || record->kind == RECORD_INSTANCE ||
                      record->kind == RECORD_PRIMITIVE_ARRAY ||
                      (record->kind == RECORD_STRING && !intmap_find(&copier->names, record->id));
    keep(copier, whole.ptr, has_values ? record->data.ptr : whole.ptr + whole.len);
    const uint64_t *class = intmap_find(&classes->class_of_id, record->other_id);
    if (record->kind == RECORD_CLASS)
        keep_all_but_constants(copier, record->data, classes->id_size);
    else if (record->kind == RECORD_INSTANCE && class)
        keep_slots(copier, &classes->all.items[*class], record->data);
    else if (record->kind == RECORD_PRIMITIVE_ARRAY && record->data.ptr == copier->process_name &&
             hprof_read_process_name(classes->arena, record).len > 0)
        keep(copier, record->data.ptr, record->data.ptr + record->data.len);
}

/* A JVM lists every symbol that it has loaded, and so the program's string constants too. */
static void note_names(Arena *arena, IntMap *names, const HprofRecord *record, size_t id_size)
{
    if (record->kind == RECORD_CLASS_NAME || record->kind == RECORD_HEAP_NAME)
        intmap_put(arena, names, record->other_id, 1);
    if (record->kind != RECORD_CLASS)
        return;
    HprofFields fields = hprof_fields(record->data, id_size);
    for (HprofField field; hprof_next_field(&fields, &field);)
        intmap_put(arena, names, field.name_id, 1);
}

bool hprof_write_blank(Arena *scratch, const Model *model, const HeapContents *contents, Out *out,
                       Error *err)
{
    Bytes file = contents->file;
    HprofReader start;
    if (!hprof_open(&start, file, err))
        return false;
    HprofClasses classes = {
        .arena = scratch, .model = model_new(scratch), .id_size = start.id_size};
    HprofReader reader = start;
    IntMap names = {0};
    for (HprofRecord record; hprof_next(&reader, &record);) {
        note_names(scratch, &names, &record, start.id_size);
        if (record.kind == RECORD_STRING || record.kind == RECORD_CLASS_NAME ||
            record.kind == RECORD_CLASS)
            hprof_classes_read(&classes, &record);
    }
    hprof_classes_resolve(&classes);

    RowId name = hprof_find_process_name(model);
    Copier copier = {.out = out,
                     .done = file.ptr,
                     .names = names,
                     .process_name = name == NO_ROW ? NULL : contents->objects[name].at};
    keep(&copier, file.ptr, file.ptr + start.at);
    write_mark(out, start.id_size);
    reader = start;
    HprofRecord record;
    for (HprofReader before = reader; hprof_next(&reader, &record); before = reader) {
        if (reader.has_more_dumps) {
            file.len = before.at;
            break;
        }
        if (reader.skipped_bytes == before.skipped_bytes)
            copy_record(&copier, &classes, &record,
                        bytes_slice(file, before.at, reader.at - before.at));
    }
    file.len = MIN_OF(file.len, reader.file.len);
    /* Zeros would read as records of no length, and so hide that the file was cut short. */
    size_t end = MIN_OF(
        file.len, MAX_OF(reader.at + 1, (size_t)MIN_OF(reader.segment_end, (uint64_t)file.len)));
    keep(&copier, file.ptr + end, file.ptr + end);
    return true;
}
