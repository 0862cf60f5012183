#include "import/hprof/classes.h"

#include <inttypes.h>

#include "base/out.h"
#include "model/heap_names.h"

static const struct {
    uint8_t letter;
    const char *name;
} primitives[HPROF_TYPE_LIMIT] = {
    [HPROF_BOOLEAN] = {'Z', "boolean"}, [HPROF_CHAR] = {'C', "char"},
    [HPROF_FLOAT] = {'F', "float"},     [HPROF_DOUBLE] = {'D', "double"},
    [HPROF_BYTE] = {'B', "byte"},       [HPROF_SHORT] = {'S', "short"},
    [HPROF_INT] = {'I', "int"},         [HPROF_LONG] = {'J', "long"},
};

uint8_t hprof_type_letter(HprofType type)
{
    return primitives[type].letter;
}

Bytes hprof_classes_string(const HprofClasses *classes, uint64_t id)
{
    const uint64_t *index = intmap_find(&classes->string_of_id, id);
    return index ? classes->strings.items[*index] : (Bytes){0};
}

uint32_t hprof_classes_find(HprofClasses *classes, uint64_t id)
{
    const uint64_t *index = intmap_find(&classes->class_of_id, id);
    if (LIKELY(index))
        return (uint32_t)*index;
    intmap_put(classes->arena, &classes->class_of_id, id, classes->all.len);
    VEC_PUSH(classes->arena, &classes->all, (HprofClass){id});
    return (uint32_t)classes->all.len - 1;
}

/* A JVM writes "java/lang/String", "[B" and "[Ljava/lang/String;" where Android writes what
 * source code has. */
static void write_source_name(Out *out, Bytes name)
{
    size_t dimensions = 0;
    while (bytes_eat(&name, "["))
        dimensions++;
    if (dimensions && bytes_ends_with(name, ";") && bytes_eat(&name, "L")) {
        name.len--;
    } else if (dimensions) {
        for (size_t type = HPROF_BOOLEAN; type < HPROF_TYPE_LIMIT && name.len == 1; type++)
            if (name.ptr[0] == primitives[type].letter)
                name = bytes_of(primitives[type].name);
    }
    for (size_t i = 0; i < name.len; i++)
        out_byte(out, name.ptr[i] == '/' ? '.' : name.ptr[i]);
    for (; dimensions > 0; dimensions--)
        out_text(out, "[]");
}

static Out *fresh_text(HprofClasses *classes)
{
    if (!classes->text)
        classes->text = out_to_memory(classes->arena);
    classes->text->len = 0;
    return classes->text;
}

static void set_name(HprofClasses *classes, HprofClass *class, Bytes name)
{
    class->name_text = model_intern(classes->model, name);
    class->name = model_text(classes->model, class->name_text);
}

static void look_up_name(HprofClasses *classes, HprofClass *class)
{
    Bytes name = hprof_classes_string(classes, class->name_id);
    if (!name.ptr || !class->name_id)
        return;
    Out *text = fresh_text(classes);
    write_source_name(text, name);
    set_name(classes, class, out_contents(text));
}

/* A primitive array names only its element's type, so its class is found by name. */
static void note_array_class(HprofClasses *classes, uint32_t index)
{
    Bytes name = classes->all.items[index].name;
    for (size_t type = HPROF_BOOLEAN; type < HPROF_TYPE_LIMIT; type++) {
        Bytes rest = name;
        if (bytes_eat(&rest, primitives[type].name) && bytes_is(rest, "[]"))
            classes->array_classes[type] = index + 1;
    }
}

uint32_t hprof_classes_find_array(HprofClasses *classes, HprofType element)
{
    if (UNLIKELY(classes->array_classes[element] == 0)) {
        HprofClass class = {0};
        set_name(classes, &class,
                 bytes_of(arena_printf(classes->arena, "%s[]", primitives[element].name)));
        VEC_PUSH(classes->arena, &classes->all, class);
        classes->array_classes[element] = (uint32_t)classes->all.len;
    }
    return classes->array_classes[element] - 1;
}

void hprof_classes_read(HprofClasses *classes, const HprofRecord *record)
{
    if (record->kind == RECORD_STRING) {
        intmap_put(classes->arena, &classes->string_of_id, record->id, classes->strings.len);
        VEC_PUSH(classes->arena, &classes->strings, bytes_take(record->data, HEAP_MAX_NAME_LENGTH));
        return;
    }
    uint32_t index = hprof_classes_find(classes, record->id);
    HprofClass *class = &classes->all.items[index];
    if (record->kind == RECORD_CLASS_NAME) {
        class->name_id = record->other_id;
        look_up_name(classes, class);
        note_array_class(classes, index);
    } else if (class->fields.len == 0) {
        class->superclass_id = record->other_id;
        class->loader_id = record->loader_id;
        class->instance_size = record->count;
        class->fields = record->data;
    }
}

StrId hprof_classes_field_name(HprofClasses *classes, const HprofClass *owner, uint64_t name_id)
{
    Bytes name = hprof_classes_string(classes, name_id);
    Out *text = fresh_text(classes);
    out_bytes(text, owner->name);
    out_byte(text, '.');
    out_bytes(text, name.ptr ? name : BYTES("[unknown]"));
    return model_intern(classes->model, out_contents(text));
}

static bool is_renamed_flag(const HprofClasses *classes, const HprofField *field)
{
    return field->type == HPROF_BOOLEAN &&
           hprof_classes_string(classes, field->name_id).len <= HEAP_LONGEST_R8_NAME;
}

static void lay_out_fields(HprofClasses *classes, HprofClass *class)
{
    HprofFields fields = hprof_fields(class->fields, classes->id_size);
    for (HprofField field; hprof_next_field(&fields, &field);) {
        if (field.is_static) {
            class->static_size += field.size;
            continue;
        }
        HprofSlot slot = {hprof_classes_field_name(classes, class, field.name_id), class->own_size,
                          (uint8_t)field.size, field.type == HPROF_OBJECT,
                          is_renamed_flag(classes, &field)};
        if (slot.is_reference || slot.is_renamed_flag ||
            heap_graph_keeps_value(model_text(classes->model, slot.name)))
            VEC_PUSH(classes->arena, &class->slots, slot);
        class->own_size += field.size;
    }
}

static const char *reference_kind(Bytes name)
{
    static const char *const kinds[][2] = {
        {"java.lang.ref.SoftReference", HEAP_KIND_SOFT},
        {"java.lang.ref.WeakReference", HEAP_KIND_WEAK},
        {"java.lang.ref.PhantomReference", HEAP_KIND_PHANTOM},
        {"java.lang.ref.FinalizerReference", HEAP_KIND_FINALIZER},
        {"java.lang.ref.FinalReference", HEAP_KIND_FINAL},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_is(name, kinds[i][0]))
            return kinds[i][1];
    return NULL;
}

static void add_rows(HprofClasses *classes, HprofClass *class, const HprofClass *superclass)
{
    Model *model = classes->model;
    HeapClassRow row = heap_graph_class_blank();
    row.name = class->name_text;
    row.kind = model_intern_cstring(model, reference_kind(class->name));
    StrId ordinary = model_intern(model, BYTES("[unknown class kind]")); /* As Perfetto has it. */
    if (!row.kind.index)
        row.kind = superclass ? heap_graph_class_kind(model, superclass->row) : ordinary;
    if (superclass)
        row.superclass_id = superclass->row;
    class->row = heap_graph_class_append(model, &row);
    if (class->fields.len == 0)
        return;
    Out *text = fresh_text(classes);
    out_text(text, HEAP_CLASS_OBJECT_PREFIX);
    out_bytes(text, class->name);
    out_byte(text, '>');
    row = heap_graph_class_blank();
    row.name = class->object_name_text = model_intern(model, out_contents(text));
    row.kind = ordinary;
    class->object_row = heap_graph_class_append(model, &row);
}

static void resolve_class(HprofClasses *classes, HprofClass *class, const HprofClass *superclass)
{
    if (!class->name.ptr)
        look_up_name(classes, class);
    if (!class->name.ptr) {
        set_name(
            classes, class,
            bytes_of(arena_printf(classes->arena, "[unknown class 0x%" PRIx64 "]", class->id)));
        classes->unnamed_count++;
    }
    if (bytes_is(class->name, "java.lang.Class") && classes->class_object_size == 0)
        classes->class_object_size = class->instance_size;
    if (superclass)
        class->inherits = superclass->own_size ? superclass : superclass->inherits;
    lay_out_fields(classes, class);
    add_rows(classes, class, superclass);
}

void hprof_classes_resolve(HprofClasses *classes)
{
    HprofClass *all = classes->all.items;
    size_t count = classes->all.len;
    uint32_t *superclasses = ARENA_ARRAY(classes->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t id = all[i].superclass_id;
        superclasses[i] = id ? (uint32_t)intmap_get(&classes->class_of_id, id, NO_ROW) : NO_ROW;
    }
    const uint32_t *order = heap_order_classes(classes->arena, superclasses, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t superclass = superclasses[order[i]];
        resolve_class(classes, &all[order[i]], superclass == NO_ROW ? NULL : &all[superclass]);
    }
}
