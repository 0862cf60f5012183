#include "analysis/heap/object_view.h"

#include <inttypes.h>

#include "analysis/heap/paths.h"
#include "model/heap_names.h"

enum { PREVIEW_LENGTH = 80 };

typedef struct {
    Arena *arena;
    const JavaHeap *heap;
    HeapValues values;
    bool has_values;
    Section *section;
    Sheet *fields;
} Viewer;

static const char *type_name(JavaType type)
{
    static const char *const names[] = {
        ['Z'] = "boolean", ['C'] = "char",  ['F'] = "float", ['D'] = "double",
        ['B'] = "byte",    ['S'] = "short", ['I'] = "int",   ['J'] = "long"};
    return names[type];
}

static bool write_boxed(Out *out, const HeapValues *values, RowId object)
{
    FieldWalk walk = values_fields(values, object);
    const uint8_t *at;
    const HeapField *field = values_next_field(&walk, &at);
    if (!field || field->type == JAVA_REFERENCE || !bytes_starts_with(field->name, "java.") ||
        !bytes_ends_with(field->name, ".value"))
        return false;
    values_write_primitive(out, at, field->type, field->size);
    return true;
}

Value object_preview(Arena *arena, const HeapValues *values, RowId object)
{
    Out *out = out_to_memory(arena);
    HeapData data = values->contents->objects[object];
    RowId constant = values_follow(values, object, "java.lang.Enum.name");
    JavaText text = values_text(values, constant == NO_ROW ? object : constant);
    if (text.array != NO_ROW) {
        out_text(out, constant == NO_ROW ? "\"" : "");
        values_write_text(out, text, PREVIEW_LENGTH);
        out_text(out, constant == NO_ROW ? "\"" : "");
    } else if (data.element) {
        out_printf(out, "length %" PRIu32, data.length);
    } else if (values_is_bitmap(values, object)) {
        out_printf(out, "%" PRId64 " x %" PRId64,
                   values_int(values, object, HEAP_FIELD_BITMAP_WIDTH, 0),
                   values_int(values, object, HEAP_FIELD_BITMAP_HEIGHT, 0));
    } else if (!write_boxed(out, values, object)) {
        return value_null();
    }
    return value_text(out_contents(out));
}

static void add_reference(const Viewer *viewer, RowId owner, RowId reference)
{
    const Model *model = viewer->heap->model;
    RowId owned = heap_graph_reference_owned_id(model, reference);
    if (owned == NO_ROW)
        return;
    Arena *scratch = arena_new(viewer->arena);
    Retained retained = java_heap_retained(viewer->heap, owned - viewer->heap->graph.first);
    document_row(
        viewer->fields,
        (Value[]){heap_path_field(model, (PathStep){.object = owner, .reference = reference}),
                  value_int(owned), value_text(java_heap_class_name(model, owned)),
                  value_int(retained_total(retained)),
                  viewer->has_values ? object_preview(scratch, &viewer->values, owned)
                                     : value_null()});
    arena_free(scratch);
}

static void add_primitive(const Viewer *viewer, Bytes name, const uint8_t *at, JavaType type,
                          size_t size)
{
    Arena *scratch = arena_new(viewer->arena);
    Out *text = out_to_memory(scratch);
    if (type == JAVA_REFERENCE)
        out_text(text, "null");
    else
        values_write_primitive(text, at, type, size);
    document_row(viewer->fields,
                 (Value[]){value_text(name), value_null(), value_string(type_name(type)),
                           value_null(), value_text(out_contents(text))});
    arena_free(scratch);
}

/* The model has the references that are set, in the same order as the fields. */
static void add_fields(const Viewer *viewer, RowId object)
{
    const Model *model = viewer->heap->model;
    RowId reference = heap_graph_object_reference_set_id(model, object);
    FieldWalk walk = values_fields(&viewer->values, object);
    const uint8_t *at;
    for (const HeapField *field; (field = values_next_field(&walk, &at));) {
        if (heap_graph_is_reference_of(model, reference, object) &&
            bytes_equal(model_text(model, heap_graph_reference_field_name(model, reference)),
                        field->name))
            add_reference(viewer, object, reference++);
        else
            add_primitive(viewer, heap_field_label(model, object, field->name), at, field->type,
                          field->size);
    }
}

static void add_references(const Viewer *viewer, RowId object, size_t most)
{
    const Model *model = viewer->heap->model;
    size_t count = 0;
    for (RowId row = heap_graph_object_reference_set_id(model, object);
         heap_graph_is_reference_of(model, row, object); row++)
        if (count++ < most)
            add_reference(viewer, object, row);
    if (count > most)
        document_note(viewer->section, "The first %zu of %zu references; --top 0 shows all.", most,
                      count);
}

static void add_elements(const Viewer *viewer, HeapData data, size_t most)
{
    if (!data.at) {
        document_note(viewer->section, "The dump left out this array's elements.");
        return;
    }
    for (size_t i = 0; i < MIN_OF((size_t)data.length, most); i++)
        add_primitive(viewer, bytes_of(arena_printf(viewer->arena, "[%zu]", i)),
                      data.at + i * data.element_size, data.element, data.element_size);
    if (data.length > most)
        document_note(viewer->section, "The first %zu elements; --top 0 shows all.", most);
}

static void add_meaning(const Viewer *viewer, RowId object)
{
    const HeapValues *values = &viewer->values;
    HeapData data = values->contents->objects[object];
    JavaText text = values_text(values, object);
    if (data.element)
        document_fact(viewer->section, (RowColumn){"length", "Length", UNIT_COUNT},
                      value_int(data.length));
    if (data.element == 'C')
        text = (JavaText){object, values_elements(values, object), TEXT_UTF16_BIG};
    if (text.array != NO_ROW) {
        Out *out = out_to_memory(viewer->arena);
        values_write_text(out, text, SIZE_MAX);
        document_fact(viewer->section, (RowColumn){"text", "Text"}, value_text(out_contents(out)));
    }
    if (!values_is_bitmap(values, object))
        return;
    DumpedPictures dumped = values_dumped_pictures(viewer->arena, values);
    JavaPicture picture = values_picture(values, &dumped, object);
    document_fact(viewer->section, (RowColumn){"width", "Width"}, value_int(picture.width));
    document_fact(viewer->section, (RowColumn){"height", "Height"}, value_int(picture.height));
    document_fact(viewer->section, (RowColumn){"has_pixels", "Pixels in the dump"},
                  value_bool(picture.array != NO_ROW));
}

Document *object_view(Arena *arena, const JavaHeap *heap, const HeapContents *contents,
                      RowId object, size_t most)
{
    static const RowColumn columns[] = {{"field", "Field"},
                                        {"object_id", "Object"},
                                        {"type", "Type"},
                                        {"retained_bytes", "Retained", UNIT_BYTES},
                                        {"value", "Value"}};
    const Model *model = heap->model;
    const char *absence = heap_contents_absence(contents);
    Document *document = document_new(arena);
    Section *section =
        document_section(document, "object", arena_printf(arena, "Object %" PRIu32, object));
    Viewer viewer = {.arena = arena,
                     .heap = heap,
                     .values = {model, contents},
                     .has_values = !absence,
                     .section = section};
    uint32_t number = object - heap->graph.first;
    document_fact(section, (RowColumn){"object_id", ""}, value_int(object));
    document_fact(section, (RowColumn){"class", "Class"},
                  value_text(java_heap_class_name(model, object)));
    document_fact(section, (RowColumn){"self_bytes", "Self", UNIT_BYTES},
                  value_int(heap_graph_object_self_size(model, object)));
    document_fact(section, (RowColumn){"retained_bytes", "Retained", UNIT_BYTES},
                  value_int(retained_total(java_heap_retained(heap, number))));
    document_fact(section, (RowColumn){"is_reachable", "Reachable"},
                  value_bool(java_heap_is_reachable(heap, number)));
    if (!absence)
        add_meaning(&viewer, object);

    viewer.fields = document_table(section, "fields", NULL, columns, COUNT_OF(columns));
    if (absence || contents->objects[object].element == JAVA_REFERENCE)
        add_references(&viewer, object, most);
    else if (contents->objects[object].element)
        add_elements(&viewer, contents->objects[object], most);
    else
        add_fields(&viewer, object);
    if (absence)
        document_note(section, "Only references are shown: %s.", absence);
    return document;
}
