#include "model/heap_names.h"

#include "base/out.h"

HeapClassName heap_names_split(Bytes name)
{
    Bytes base = name;
    if (bytes_ends_with(name, ">") && bytes_eat(&base, HEAP_CLASS_OBJECT_PREFIX))
        base.len--;
    size_t start = base.len == name.len ? 0 : strlen(HEAP_CLASS_OBJECT_PREFIX);
    while (bytes_ends_with(base, "[]"))
        base.len -= strlen("[]");
    return (HeapClassName){bytes_take(name, start), base, bytes_skip(name, start + base.len)};
}

StrId heap_names_class(const Model *model, RowId class_id)
{
    StrId original = heap_graph_class_deobfuscated_name(model, class_id);
    return original.index ? original : heap_graph_class_name(model, class_id);
}

StrId heap_names_field(const Model *model, RowId reference)
{
    StrId original = heap_graph_reference_deobfuscated_field_name(model, reference);
    return original.index ? original : heap_graph_reference_field_name(model, reference);
}

static void rename_classes(Model *model, Arena *scratch, const HeapRenamer *renamer)
{
    Out *text = out_to_memory(scratch);
    for (RowId row = 0; row < heap_graph_class_row_count(model); row++) {
        HeapClassName name = heap_names_split(model_text(model, heap_graph_class_name(model, row)));
        Bytes original = renamer->class_name(renamer->context, row, name.base);
        if (original.len == 0)
            continue;
        text->len = 0;
        out_bytes(text, name.prefix);
        out_bytes(text, original);
        out_bytes(text, name.suffix);
        heap_graph_class_set_deobfuscated_name(model, row, model_intern(model, out_contents(text)));
    }
}

static void rename_fields(Model *model, Arena *scratch, const HeapRenamer *renamer)
{
    size_t limit = strpool_id_limit(model->store.strings);
    StrId *originals = ARENA_ARRAY(scratch, StrId, limit);
    bool *asked = ARENA_ARRAY(scratch, bool, limit);
    for (RowId row = 0; row < heap_graph_reference_row_count(model); row++) {
        StrId field = heap_graph_reference_field_name(model, row);
        if (field.index && !asked[field.index]) {
            Bytes original = renamer->field_name(renamer->context, model_text(model, field));
            originals[field.index] = original.len ? model_intern(model, original) : NO_STR;
            asked[field.index] = true;
        }
        if (originals[field.index].index)
            heap_graph_reference_set_deobfuscated_field_name(model, row, originals[field.index]);
    }
}

void heap_names_apply(Model *model, Arena *scratch, const HeapRenamer *renamer)
{
    if (heap_graph_class_row_count(model) == 0)
        return;
    rename_classes(model, scratch, renamer);
    rename_fields(model, scratch, renamer);
}
