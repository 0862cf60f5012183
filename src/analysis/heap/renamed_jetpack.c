#include "analysis/heap/renamed_jetpack.h"

#include "model/heap_graph.h"
#include "model/heap_names.h"

static bool is_in_jetpack(Bytes name)
{
    return bytes_starts_with(name, "androidx.") || bytes_starts_with(name, "android.support.");
}

static bool ends_in_short_name(Bytes name)
{
    size_t dot = bytes_find_last_byte(name, '.');
    Bytes last = dot == BYTES_NOT_FOUND ? name : bytes_skip(name, dot + 1);
    return last.len <= HEAP_LONGEST_R8_NAME && !bytes_is(last, "R");
}

/* Such as "a0.b", where R8 moves classes. Libraries that come obfuscated mostly keep their own
 * packages. Old versions of Android list primitive types as "I", "V" and so on. */
static bool has_only_short_names(Bytes name)
{
    if (name.len == 1 && name.ptr[0] < 'a')
        return false;
    while (name.len > 0)
        if (bytes_cut(&name, '.').len > HEAP_LONGEST_R8_NAME)
            return false;
    return true;
}

/* Layouts and the manifest keep the names of some classes, but not those of their fields. */
static bool are_most_fields_short(Arena *scratch, const Model *model)
{
    bool *is_seen = ARENA_ARRAY(scratch, bool, strpool_id_limit(model->store.strings));
    size_t count = 0, short_count = 0;
    for (RowId row = 0, end = heap_graph_reference_row_count(model); row < end; row++) {
        bool *seen = &is_seen[heap_graph_reference_field_name(model, row).index];
        if (LIKELY(*seen))
            continue;
        *seen = true;
        Bytes field = model_text(model, heap_names_field(model, row));
        /* ART lists fields of its own for every class. */
        if (!is_in_jetpack(field) || bytes_contains(field, ".$"))
            continue;
        count++;
        short_count += ends_in_short_name(field);
    }
    return short_count * 2 > count;
}

bool jetpack_seems_renamed(Arena *scratch, const Model *model)
{
    bool has_jetpack = false, has_view_model = false, has_moved_class = false;
    for (RowId type = 0; type < heap_graph_class_row_count(model); type++) {
        Bytes name = heap_names_split(model_text(model, heap_names_class(model, type))).base;
        if (is_in_jetpack(name) && ends_in_short_name(name))
            return true;
        has_jetpack |= is_in_jetpack(name);
        has_view_model |= bytes_is(name, "androidx.lifecycle.ViewModel");
        has_moved_class |= name.len > 0 && has_only_short_names(name);
    }
    return (has_moved_class && !has_view_model) ||
           (has_jetpack && are_most_fields_short(scratch, model));
}
