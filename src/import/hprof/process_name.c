#include "import/hprof/process_name.h"

#include <ctype.h>

RowId hprof_find_process_name(const Model *model)
{
    StrId field = model_find(model, "android.app.ActivityThread$AppBindData.processName");
    RowId count = field.index ? heap_graph_reference_row_count(model) : 0;
    for (RowId row = 0; row < count; row++)
        if (str_same(heap_graph_reference_field_name(model, row), field))
            return heap_graph_follow(model, heap_graph_reference_owned_id(model, row),
                                     model_find(model, "java.lang.String.value"));
    return NO_ROW;
}

Bytes hprof_read_process_name(Arena *arena, const HprofRecord *array)
{
    if (array->kind != RECORD_PRIMITIVE_ARRAY || array->count > HPROF_LONGEST_PROCESS_NAME ||
        (array->type != HPROF_BYTE && array->type != HPROF_CHAR))
        return (Bytes){0};
    size_t size = hprof_type_size(0, array->type), length = array->data.len / size;
    uint8_t *name = ARENA_ARRAY(arena, uint8_t, length + 1);
    Cursor cursor = cursor_of(array->data);
    for (size_t i = 0; i < length; i++) {
        uint64_t letter = cursor_be(&cursor, size);
        if (letter == 0 || letter > 'z' || (!isalnum((int)letter) && !strchr("._:", (int)letter)))
            return (Bytes){0};
        name[i] = (uint8_t)letter;
    }
    return (Bytes){name, length};
}
