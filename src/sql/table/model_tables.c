#include "sql/table/model_tables.h"

#include "model/raw_events.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"
#include "model/schema_report.h"
#include "model/schema_symbols.h"
#include "model/whole.h"

static const char *const own_table_names[TABLE_COUNT] = {
    [TABLE_warning] = "sonde_warning",
    [TABLE_data_loss] = "sonde_data_loss",
    [TABLE_perf_event] = "sonde_perf_event",
    [TABLE_added_name] = "sonde_added_name",
    [TABLE_stated_figure] = "sonde_stated_figure",
    [TABLE_dumped_thread] = "sonde_dumped_thread",
    [TABLE_sample_task] = "_sample_task",
    [TABLE_sample_counter] = "_sample_counter",
    [TABLE_out_of_memory] = "sonde_out_of_memory",
    [TABLE_heap_dump] = "sonde_heap_dump",
    [TABLE_heap_graph_field_value] = "sonde_heap_graph_field_value",
    [TABLE_track_state] = "state",
    [TABLE_sched_wakeup] = "_sched_wakeup",
    [TABLE_listing] = "_listing",
    [TABLE_frame_timeline] = "_frame_timeline", /* The prelude shows it as Perfetto's two. */
};

static const struct {
    TableId table;
    const char *names; /* With a space between them. */
} own_columns[] = {
    {TABLE_track, "is_counter is_state unit utid upid cpu"},
    {TABLE_stack_profile_mapping, "kind address_kind upid"},
    {TABLE_perf_sample, "weight samples comm"},
    {TABLE_heap_profile_allocation, "dump_id"},
};

/* Enumerations are stored as numbers, which are no promise, and shown as words. */
static const struct {
    TableId table;
    const char *column;
    const char *words[FIELD_MAX_WORDS];
} worded_columns[] = {
    {TABLE_stack_profile_mapping,
     "kind",
     {[MAPPING_NATIVE] = "native",
      [MAPPING_KERNEL] = "kernel",
      [MAPPING_JIT] = "jit",
      [MAPPING_DEX] = "dex"}},
    {TABLE_stack_profile_mapping,
     "address_kind",
     {[ADDRESS_NONE] = "none",
      [ADDRESS_FILE_OFFSET] = "file_offset",
      [ADDRESS_ELF_VIRTUAL] = "elf_virtual",
      [ADDRESS_UNWINDSTACK] = "unwindstack",
      [ADDRESS_ABSOLUTE] = "absolute",
      [ADDRESS_MACHO] = "macho"}},
    {TABLE_perf_event,
     "kind",
     {[EVENT_ON_CPU] = "on_cpu", [EVENT_OFF_CPU] = "off_cpu", [EVENT_OTHER] = "other"}},
    {TABLE_stated_figure,
     "topic",
     {[TOPIC_BENCHMARK] = "benchmark",
      [TOPIC_FRAMES] = "frames",
      [TOPIC_FRAME_STAGE] = "frame_stage",
      [TOPIC_MEMORY] = "memory",
      [TOPIC_MAPPING] = "mapping",
      [TOPIC_OBJECTS] = "objects"}},
    {TABLE_dumped_thread,
     "waits_for",
     {[WAITS_FOR_NOTHING] = "nothing",
      [WAITS_FOR_LOCK] = "lock",
      [WAITS_FOR_NOTIFY] = "notify",
      [WAITS_FOR_BINDER] = "binder"}},
    {TABLE_added_name,
     "kind",
     {[ADDED_FRAME] = "native_frame",
      [ADDED_JAVA_METHOD] = "java_method",
      [ADDED_JAVA_CLASS] = "java_class",
      [ADDED_JAVA_FIELD] = "java_field",
      [ADDED_JAVA_TEXT] = "java_text"}},
};

/* Perfetto's columns that repeat another, or that are constant in one machine's model. */
static const struct {
    TableId table;
    const char *name, *same_as;
    Cell constant;
} extra_fields[] = {
    {TABLE_process, "upid", "id"},
    {TABLE_process, "machine_id"},
    {TABLE_thread, "utid", "id"},
    {TABLE_thread, "machine_id"},
    {TABLE_metadata, "machine_id"},
    {TABLE_metadata, "trace_id"},
    {TABLE_stats, "machine_id"},
    {TABLE_stats, "trace_id"},
    {TABLE_listing, "machine_id"},
    {TABLE_cpu, "ucpu", "id"},
    {TABLE_cpu, "machine_id"},
    {TABLE_sched, "ucpu", "cpu"},
    {TABLE_sched, "ts_end", SPAN_END_FIELD},
    {TABLE_thread_state, "ucpu", "cpu"},
    {TABLE_track, "machine_id"},
    {TABLE_slice, "thread_instruction_count", NULL, CELL_NULL},
    {TABLE_slice, "thread_instruction_delta", NULL, CELL_NULL},
    {TABLE_slice, "cat", "category"},
    {TABLE_slice, "slice_id", "id"},
    {TABLE_clock_snapshot, "machine_id"},
    {TABLE_ftrace_event, "ucpu", "cpu"},
    {TABLE_stack_profile_frame, "mapping_id", "mapping"},
};

#define STORED_NAME(name) #name,

const char *model_tables_name(TableId table)
{
    static const char *const stored_names[] = {MODEL_TABLES(STORED_NAME)};
    return own_table_names[table] ? own_table_names[table] : stored_names[table];
}

static Field *field_named(Relation *relation, const char *name)
{
    return &relation->fields.items[relation_find_field(relation, name)];
}

static void give_word(const Relation *relation, const Field *field, RowId row,
                      sqlite3_context *context)
{
    uint64_t code = (uint64_t)relation_cell(relation, field, row);
    if (code < FIELD_MAX_WORDS)
        sqlite3_result_text(context, field->words[code], -1, SQLITE_STATIC);
}

static void show_as_words(Relation *relation, Field *field, const char *const *words)
{
    Out *doc = out_to_memory(relation->arena);
    out_printf(doc, "%s: %s", field->doc, words[0]);
    for (size_t i = 1; i < FIELD_MAX_WORDS && words[i]; i++)
        out_printf(doc, ", %s", words[i]);
    field->doc = out_cstring(doc);
    field->declared_type = "TEXT";
    field->type = FIELD_ANY;
    field->compute = give_word;
    field->words = words;
}

static void mark_as_own(Relation *relation, Bytes names)
{
    while (names.len > 0) {
        const char *name = arena_cstring(relation->arena, bytes_cut_word(&names));
        field_named(relation, name)->name = arena_printf(relation->arena, "sonde_%s", name);
    }
}

/* Perfetto's table functions lack the columns that repeat another. */
static void add_extra_fields(Relation *relation, TableId table)
{
    for (size_t i = 0; i < COUNT_OF(extra_fields); i++) {
        const char *same_as = extra_fields[i].same_as;
        if (extra_fields[i].table != table || (same_as && relation->walk) ||
            relation_find_field(relation, extra_fields[i].name) != SIZE_MAX)
            continue;
        Field field = {.source = SOURCE_CONSTANT, .constant = extra_fields[i].constant};
        field.doc = field.constant == CELL_NULL                     ? "Always null"
                    : strcmp(extra_fields[i].name, WHOLE_FILE) == 0 ? "Its file, in an archive"
                                                                    : "Its machine";
        if (same_as && strcmp(same_as, SPAN_END_FIELD) == 0) {
            relation_span_end(relation, &field);
            field.doc = "ts + dur";
        } else if (same_as) {
            field = *field_named(relation, same_as);
            field.doc = strcmp(same_as, "cpu") == 0
                            ? "Its row of cpu, which on the first machine is the same as cpu"
                            : arena_printf(relation->arena, "The same as %s", same_as);
        }
        field.name = extra_fields[i].name;
        /* `SELECT *` gives what it does in Perfetto, which has no such column. */
        field.hidden = strcmp(field.name, "mapping_id") == 0;
        VEC_PUSH(relation->arena, &relation->fields, field);
    }
}

/* Null for what is not about a machine, or not about a file. */
static void give_owner(const Relation *relation, const Field *field, RowId row,
                       sqlite3_context *context)
{
    const Model *model = relation->engine->model;
    bool (*is_about)(Bytes) =
        strcmp(field->name, WHOLE_FILE) == 0 ? whole_is_about_file : whole_is_about_machine;
    if (is_about(model_text(model, metadata_name(model, row))))
        sqlite3_result_int64(context, whole_cell(relation->table, field->name, row));
}

static void show_owner(Field *field)
{
    field->declared_type = relation_declared_type(field);
    field->type = FIELD_ANY;
    field->source = SOURCE_STORED;
    field->compute = give_owner;
}

static bool load_ftrace_events(Relation *relation, Error *err)
{
    SqlEngine *engine = relation->engine;
    const Model *raw = raw_events_of(engine->model, engine->options.monitor, err);
    if (!raw)
        return false;
    relation_show(relation, &raw->store.tables[TABLE_ftrace_event], raw->store.strings);
    engine->args_version += engine->args != raw;
    engine->args = raw;
    return true;
}

void model_tables_set_up(Relation *relation, TableId table)
{
    const Store *store = &relation->engine->model->store;
    relation->table = &store->tables[table];
    relation->is_shared = true;
    relation_add_spec(relation, relation->table->spec, store->strings);
    if (table == TABLE_ftrace_event)
        relation->load = load_ftrace_events;

    for (size_t i = 0; i < COUNT_OF(worded_columns); i++)
        if (worded_columns[i].table == table)
            show_as_words(relation, field_named(relation, worded_columns[i].column),
                          worded_columns[i].words);
    for (size_t i = 0; i < COUNT_OF(own_columns); i++)
        if (own_columns[i].table == table)
            mark_as_own(relation, bytes_of(own_columns[i].names));
    add_extra_fields(relation, table);
    if (table == TABLE_metadata) {
        show_owner(field_named(relation, WHOLE_MACHINE));
        show_owner(field_named(relation, WHOLE_FILE));
    }
}
