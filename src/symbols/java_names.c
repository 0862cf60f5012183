#include "symbols/java_names.h"

#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "model/schema_report.h"
#include "model/schema_trace.h"

typedef struct {
    Model *model;
    JavaMapping *mapping;
    const KeptNames *kept;
    Arena *arena;
    Out *text;
    StrId *results[ADDED_KIND_COUNT]; /* By recorded name; NO_STR until it is looked up. */
    size_t from_mapping;
} Restorer;

static Bytes look_up(Restorer *restorer, AddedKind kind, Bytes recorded)
{
    if (restorer->mapping) {
        restorer->text->len = 0;
        java_mapping_restore(restorer->mapping, kind, recorded, restorer->text);
        if (!bytes_equal(out_contents(restorer->text), recorded)) {
            restorer->from_mapping++;
            return out_contents(restorer->text);
        }
    }
    return kept_names_java(restorer->kept, kind, recorded);
}

static StrId restore(Restorer *restorer, AddedKind kind, StrId recorded)
{
    if (recorded.index == 0)
        return recorded;
    StrId *result = &restorer->results[kind][recorded.index];
    if (result->index == 0) {
        Model *model = restorer->model;
        *result = model_intern(model, look_up(restorer, kind, model_text(model, recorded)));
        if (!str_same(*result, recorded))
            added_name_append(model, &(AddedNameRow){kind, NO_ROW, recorded, *result});
    }
    return *result;
}

static void restore_cell(Restorer *restorer, AddedKind kind, Table *table, size_t from, size_t to,
                         RowId row)
{
    StrId recorded = cell_to_text(table_get(table, from, row));
    StrId name = restore(restorer, kind, recorded);
    if (!str_same(name, recorded))
        table_set(table, to, row, cell_from_text(name));
}

static void restore_column(Restorer *restorer, AddedKind kind, Table *table, size_t from, size_t to)
{
    for (RowId row = 0; row < table->row_count; row++)
        restore_cell(restorer, kind, table, from, to, row);
}

/* Compilers give native functions dotted names too, such as "a.cold". */
static bool may_be_java(const Model *model, RowId mapping)
{
    return mapping == NO_ROW ||
           (stack_profile_mapping_kind(model, mapping) != MAPPING_KERNEL &&
            !bytes_ends_with(model_text(model, stack_profile_mapping_name(model, mapping)), ".so"));
}

/* A thread dump's frames have lines, which tell a method from its namesakes. The mapping names no
 * files, so a frame that was retraced has none. */
static void retrace(Restorer *restorer, RowId id)
{
    Model *model = restorer->model;
    FrameRow frame = stack_profile_frame_row(model, id);
    if (frame.symbol_set_id == NO_ROW || !may_be_java(model, frame.mapping))
        return;
    JavaPlace recorded = {.name = model_text(model, frame.name),
                          .line = stack_profile_symbol_line_number(model, frame.symbol_set_id)};
    JavaPlaces places = java_mapping_retrace(restorer->mapping, restorer->arena, recorded);
    SymbolRow symbol = {.symbol_set_id = stack_profile_symbol_row_count(model)};
    for (size_t at = 0; at < places.len; at++) {
        symbol.name = model_intern(model, places.items[at].name);
        symbol.line_number = places.items[at].line;
        symbol.inlined = at + 1 < places.len;
        stack_profile_symbol_append(model, &symbol);
        stack_profile_frame_set_symbol_set_id(model, id, symbol.symbol_set_id);
        stack_profile_frame_set_deobfuscated_name(model, id, symbol.name);
    }
}

size_t java_names_restore(Model *model, JavaMapping *mapping, const KeptNames *kept)
{
    Restorer restorer = {model, mapping, kept, arena_new(model->arena)};
    restorer.text = out_to_memory(restorer.arena);
    for (size_t kind = ADDED_JAVA_METHOD; kind < ADDED_KIND_COUNT; kind++)
        restorer.results[kind] =
            ARENA_ARRAY(restorer.arena, StrId, strpool_id_limit(model->store.strings));

    for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++)
        if (may_be_java(model, stack_profile_frame_mapping(model, frame)))
            restore_cell(&restorer, ADDED_JAVA_METHOD, stack_profile_frame_table(model),
                         stack_profile_frame_column_name,
                         stack_profile_frame_column_deobfuscated_name, frame);
    if (mapping && dumped_thread_row_count(model))
        for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++)
            retrace(&restorer, frame);
    restore_column(&restorer, ADDED_JAVA_CLASS, heap_graph_class_table(model),
                   heap_graph_class_column_name, heap_graph_class_column_deobfuscated_name);
    restore_column(&restorer, ADDED_JAVA_FIELD, heap_graph_reference_table(model),
                   heap_graph_reference_column_field_name,
                   heap_graph_reference_column_deobfuscated_field_name);
    /* These have no second column; added_name has what they held. */
    restore_column(&restorer, ADDED_JAVA_CLASS, heap_graph_reference_table(model),
                   heap_graph_reference_column_field_type_name,
                   heap_graph_reference_column_field_type_name);
    restore_column(&restorer, ADDED_JAVA_FIELD, heap_graph_field_value_table(model),
                   heap_graph_field_value_column_field_name,
                   heap_graph_field_value_column_field_name);
    restore_column(&restorer, ADDED_JAVA_CLASS, dumped_thread_table(model),
                   dumped_thread_column_lock_class, dumped_thread_column_lock_class);
    restore_column(&restorer, ADDED_JAVA_TEXT, slice_table(model), slice_column_name,
                   slice_column_name);

    arena_free(restorer.arena);
    return restorer.from_mapping;
}
