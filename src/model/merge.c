#include "model/merge.h"

#include "codec/wildcard.h"
#include "model/args.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "model/whole.h"

enum { MAX_FURTHER_COLUMNS = 2, GPUS_PER_MACHINE = 256, PROGRESS_STEP = 1 << 16 };

typedef enum {
    COPY_AS_IT_IS,
    COPY_TEXT,
    COPY_TIME,
    COPY_DURATION, /* From the row's `ts`. */
    COPY_ARGS,
    COPY_ROW,    /* Of another table. */
    COPY_NUMBER, /* That each part counts from zero, and that groups rows. */
    COPY_NOTHING,
    COPY_MACHINE,
    COPY_FILE,
    COPY_CPU,
} Copy;

typedef struct {
    Copy copy;
    TableId target;
} Rule;

#define ANY_TABLE TABLE_COUNT

/* The first that fits a column applies. As a target, ANY_TABLE is the column's own. */
static const struct {
    TableId table;
    const char *pattern;
    Rule rule;
} rules[] = {
    {ANY_TABLE, "ts", {COPY_TIME}},
    {ANY_TABLE, "start_ts", {COPY_TIME}},
    {ANY_TABLE, "end_ts", {COPY_TIME}},
    {ANY_TABLE, "graph_sample_ts", {COPY_TIME}},
    {ANY_TABLE, "dur", {COPY_DURATION}},
    {ANY_TABLE, WHOLE_MACHINE, {COPY_MACHINE}},
    {TABLE_metadata, WHOLE_FILE, {COPY_FILE}},
    {TABLE_stats, WHOLE_FILE, {COPY_FILE}},
    {ANY_TABLE, WHOLE_CPU, {COPY_CPU}},
    {ANY_TABLE, "*arg_set_id", {COPY_ARGS}},
    {TABLE_listing, "details_id", {COPY_ARGS}},
    {ANY_TABLE, "*utid", {COPY_ROW, TABLE_thread}},
    {ANY_TABLE, "*upid", {COPY_ROW, TABLE_process}},
    {ANY_TABLE, "track_id", {COPY_ROW, TABLE_track}},
    {ANY_TABLE, "slice_*", {COPY_ROW, TABLE_slice}},
    {ANY_TABLE, "*callsite_id", {COPY_ROW, TABLE_stack_profile_callsite}},
    {ANY_TABLE, "frame_id", {COPY_ROW, TABLE_stack_profile_frame}},
    {ANY_TABLE, "mapping", {COPY_ROW, TABLE_stack_profile_mapping}},
    {ANY_TABLE, "symbol_set_id", {COPY_ROW, TABLE_stack_profile_symbol}},
    {ANY_TABLE, "perf_session_id", {COPY_ROW, TABLE_perf_event}},
    {ANY_TABLE, "thread_state_id", {COPY_ROW, TABLE_thread_state}},
    {ANY_TABLE, "sample_id", {COPY_ROW, TABLE_perf_sample}},
    {ANY_TABLE, "counter_id", {COPY_ROW, TABLE_counter}},
    {ANY_TABLE, "async_context_id", {COPY_ROW, TABLE_stack_sample_async_context}},
    {ANY_TABLE, "object_data_id", {COPY_ROW, TABLE_heap_graph_object}},
    {ANY_TABLE, "dump_id", {COPY_ROW, TABLE_heap_dump}},
    {ANY_TABLE, "*object_id", {COPY_ROW, TABLE_heap_graph_object}},
    {ANY_TABLE, "own*_id", {COPY_ROW, TABLE_heap_graph_object}},
    {ANY_TABLE, "classloader_id", {COPY_ROW, TABLE_heap_graph_object}},
    {ANY_TABLE, "type_id", {COPY_ROW, TABLE_heap_graph_class}},
    {ANY_TABLE, "reference_set_id", {COPY_ROW, TABLE_heap_graph_reference}},
    {ANY_TABLE, "parent_id", {COPY_ROW, ANY_TABLE}},
    {ANY_TABLE, "waker_id", {COPY_ROW, ANY_TABLE}},
    {ANY_TABLE, "blocker_id", {COPY_ROW, ANY_TABLE}},
    {ANY_TABLE, "superclass_id", {COPY_ROW, ANY_TABLE}},
    {TABLE_track, "track_group_id", {COPY_NUMBER}},
    {TABLE_clock_snapshot, "snapshot_id", {COPY_NUMBER}},
    {TABLE_dumped_thread, "dump", {COPY_NUMBER}},
};

static const ColumnSpec machine_column = {WHOLE_MACHINE, COLUMN_INT, COL_NULLABLE, "Its machine"};
static const ColumnSpec file_column = {WHOLE_FILE, COLUMN_INT, COL_NULLABLE, "Its file"};
static const ColumnSpec cpu_column = {WHOLE_CPU, COLUMN_INT, COL_NULLABLE, "Its row of cpu"};

static const ColumnSpec *const further_columns[TABLE_COUNT][MAX_FURTHER_COLUMNS] = {
    [TABLE_process] = {&machine_column},
    [TABLE_thread] = {&machine_column},
    [TABLE_cpu] = {&machine_column},
    [TABLE_track] = {&machine_column},
    [TABLE_clock_snapshot] = {&machine_column},
    [TABLE_listing] = {&machine_column},
    [TABLE_metadata] = {&machine_column, &file_column},
    [TABLE_stats] = {&machine_column, &file_column},
    [TABLE_sched] = {&cpu_column},
    [TABLE_thread_state] = {&cpu_column},
    [TABLE_ftrace_event] = {&cpu_column},
};

typedef struct {
    const WholePart *part;
    const Model *model;       /* The part's, or that of its raw events. */
    RowId *rows[TABLE_COUNT]; /* What each became; NO_ROW if it was left out. */
    StrId *strings;           /* Likewise, filled on first use. */
    IntMap arg_sets;
    RowId next;
    Cell next_key;
    Cell last_ts, last_placed_ts;
} Source;

typedef struct {
    Arena *arena;
    Model *into;
    Source *sources;
    size_t count;
    ArgList args;
    Monitor *monitor;
} Merge;

static Rule rule_of(TableId table, const ColumnSpec *column)
{
    if (column->kind == COLUMN_TEXT || column->kind == COLUMN_REAL)
        return (Rule){.copy = column->kind == COLUMN_TEXT ? COPY_TEXT : COPY_AS_IT_IS};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        Rule rule = rules[i].rule;
        if ((rules[i].table == table || rules[i].table == ANY_TABLE) &&
            (rule.copy != COPY_ROW || column->kind == COLUMN_REF) &&
            wildcard_match(bytes_of(rules[i].pattern), bytes_of(column->name)))
            return (Rule){rule.copy, rule.target == ANY_TABLE ? table : rule.target};
    }
    return (Rule){.copy = column->kind == COLUMN_REF ? COPY_NOTHING : COPY_AS_IT_IS};
}

bool merge_knows_reference(TableId table, const char *column)
{
    return rule_of(table, &(ColumnSpec){.name = column, .kind = COLUMN_REF}).copy != COPY_NOTHING;
}

static size_t column_named(const TableSpec *spec, const char *name)
{
    size_t column = 0;
    while (column < spec->column_count && strcmp(spec->columns[column].name, name) != 0)
        column++;
    return column;
}

static Cell moved_row(const Source *source, TableId table, Cell row)
{
    bool is_known = row >= 0 && row < source->part->model->store.tables[table].row_count;
    return is_known ? cell_from_ref(source->rows[table][row]) : CELL_NULL;
}

static StrId copy_text(Merge *merge, Source *source, StrId text)
{
    StrId *copy = &source->strings[text.index];
    if (text.index && !copy->index)
        *copy = model_intern(merge->into, model_text(source->model, text));
    return *copy;
}

/* A track's dimensions and some slices' args name threads, processes and GPUs by their ids. */
static void move_ids(const Source *source, Bytes key, Arg *arg)
{
    Cell moved = bytes_ends_with(key, "utid")   ? moved_row(source, TABLE_thread, arg->integer)
                 : bytes_ends_with(key, "upid") ? moved_row(source, TABLE_process, arg->integer)
                 : bytes_is(key, "track_id")    ? moved_row(source, TABLE_track, arg->integer)
                 : bytes_is(key, WHOLE_CPU)     ? moved_row(source, TABLE_cpu, arg->integer)
                 : bytes_is(key, "ugpu")
                     ? wrapping_add(arg->integer, (int64_t)source->part->machine * GPUS_PER_MACHINE)
                     : CELL_NULL;
    arg->integer = moved == CELL_NULL ? arg->integer : moved;
}

static ArgSetId copy_args(Merge *merge, Source *source, ArgSetId set)
{
    const uint64_t *known = intmap_find(&source->arg_sets, set);
    if (known)
        return (ArgSetId)*known;
    merge->args.len = 0;
    Arg arg;
    for (ArgReader reader = args_read(source->model, set); args_next(&reader, &arg);) {
        if (arg.type == ARG_TEXT)
            arg.text = copy_text(merge, source, arg.text);
        else if (arg.type == ARG_INT || arg.type == ARG_UINT)
            move_ids(source, model_text(source->model, arg.key), &arg);
        arg.key = copy_text(merge, source, arg.key);
        arg.flat_key = copy_text(merge, source, arg.flat_key);
        VEC_PUSH(merge->arena, &merge->args, arg);
    }
    ArgSetId copy = args_store(merge->into, merge->args.items, merge->args.len);
    intmap_put(merge->arena, &source->arg_sets, set, copy);
    return copy;
}

/* The time of each row in turn. A clock that was set back must not put them out of order. */
static Cell place_in_order(Source *source, Cell ts)
{
    Cell placed = placement_convert(source->part, ts);
    if (ts >= source->last_ts)
        placed = MAX_OF(placed, source->last_placed_ts);
    source->last_ts = ts;
    return source->last_placed_ts = placed;
}

static void rewind_sources(Merge *merge)
{
    for (Source *source = merge->sources; source < merge->sources + merge->count; source++) {
        source->next = 0;
        source->last_ts = source->last_placed_ts = INT64_MIN;
    }
}

/* Numbering: which row of the result each row becomes. */

static Cell order_key(Source *source, TableId id, Rule rule)
{
    const Table *table = &source->model->store.tables[id];
    if (source->next == table->row_count)
        return INT64_MAX;
    Cell first = table_get(table, 0, source->next);
    return rule.copy == COPY_TIME ? place_in_order(source, first)
                                  : moved_row(source, rule.target, first);
}

/* One machine follows another, so that the first keeps the ids that the commands print for it. */
static bool comes_before(const Source *a, const Source *b)
{
    return a->part->machine != b->part->machine ? a->part->machine < b->part->machine
                                                : a->next_key < b->next_key;
}

/* For a table in the order of its first column, a time or a row that is itself in such order. */
static void number_in_order(Merge *merge, TableId id, Rule rule)
{
    Source *const end = merge->sources + merge->count;
    rewind_sources(merge);
    for (Source *source = merge->sources; source < end; source++)
        source->next_key = order_key(source, id, rule);
    for (RowId number = 0;; number++) {
        Source *least = NULL;
        for (Source *source = merge->sources; source < end; source++)
            if (source->next < source->model->store.tables[id].row_count &&
                (!least || comes_before(source, least)))
                least = source;
        if (!least)
            return;
        least->rows[id][least->next++] = number;
        least->next_key = order_key(least, id, rule);
    }
}

static bool is_left_out(const Source *source, TableId id, RowId row, bool is_first_of_file)
{
    const Model *model = source->model;
    if (id == TABLE_stats)
        return bytes_is(model_text(model, stats_name(model, row)), stat_other_machines.name);
    if (id != TABLE_metadata)
        return false;
    Bytes name = model_text(model, metadata_name(model, row));
    return (!is_first_of_file && !whole_is_about_machine(name)) ||
           bytes_is(name, METADATA_START_TS) || bytes_is(name, METADATA_END_TS) ||
           bytes_is(name, METADATA_TRACE_CLOCK) || bytes_is(name, METADATA_MACHINE_ID);
}

/* A thread is the one with its tid in an earlier file, unless their processes differ. */
typedef struct {
    IntMap known;        /* By machine and the system's id. */
    VEC(Cell) processes; /* Of each row so far. */
} Identities;

static RowId identify(Merge *merge, Identities *identities, Source *source, TableId id, RowId row)
{
    Cell own_id = table_get(&source->model->store.tables[id], 0, row);
    Cell process = id == TABLE_thread ? moved_row(source, TABLE_process,
                                                  cell_from_ref(thread_upid(source->model, row)))
                                      : CELL_NULL;
    uint64_t key = hash_combine(source->part->machine, (uint64_t)own_id);
    RowId same = (RowId)intmap_get(&identities->known, key, NO_ROW);
    /* A later holder of the id in this file is another. */
    intmap_remove(&identities->known, key);
    if (same != NO_ROW && (process == CELL_NULL || identities->processes.items[same] == CELL_NULL ||
                           identities->processes.items[same] == process))
        return same;
    VEC_PUSH(merge->arena, &identities->processes, process);
    return (RowId)identities->processes.len - 1;
}

static void number_identities(Merge *merge, TableId id)
{
    Identities identities = {0};
    for (Source *source = merge->sources; source < merge->sources + merge->count; source++) {
        const Table *table = &source->model->store.tables[id];
        for (RowId row = 0; row < table->row_count; row++)
            source->rows[id][row] = identify(merge, &identities, source, id, row);
        for (RowId row = table->row_count; row-- > 0;)
            intmap_put(merge->arena, &identities.known,
                       hash_combine(source->part->machine, (uint64_t)table_get(table, 0, row)),
                       source->rows[id][row]);
    }
}

static void number_in_turn(Merge *merge, TableId id)
{
    RowId number = 0;
    for (Source *source = merge->sources; source < merge->sources + merge->count; source++) {
        bool is_first = source == merge->sources || source[-1].part->file != source->part->file;
        for (RowId row = 0; row < source->model->store.tables[id].row_count; row++)
            source->rows[id][row] = is_left_out(source, id, row, is_first) ? NO_ROW : number++;
    }
}

static bool is_in_order(TableId id, const TableSpec *spec)
{
    Rule rule = rule_of(id, &spec->columns[0]);
    return spec->columns[0].flags & COL_SORTED &&
           (rule.copy == COPY_TIME || (rule.copy == COPY_ROW && rule.target < id));
}

static void number_rows(Merge *merge, TableId id)
{
    const TableSpec *spec = merge->into->store.tables[id].spec;
    for (Source *source = merge->sources; source < merge->sources + merge->count; source++)
        source->rows[id] =
            ARENA_ARRAY(merge->arena, RowId, source->model->store.tables[id].row_count);
    if (id == TABLE_process || id == TABLE_thread || id == TABLE_cpu)
        number_identities(merge, id);
    else if (is_in_order(id, spec))
        number_in_order(merge, id, rule_of(id, &spec->columns[0]));
    else
        number_in_turn(merge, id);
}

/* Copying */

typedef struct {
    TableId id;
    Table *into;
    Rule *rules;
    size_t ts_column, cpu_column;
    bool is_in_order;
    Cell first_number, next_number;
} TableCopy;

static Cell copy_cell(Merge *merge, TableCopy *copy, Source *source, size_t column)
{
    const Table *table = &source->model->store.tables[copy->id];
    Rule rule = copy->rules[column];
    if (rule.copy == COPY_MACHINE || rule.copy == COPY_FILE)
        return rule.copy == COPY_MACHINE ? source->part->machine : source->part->file;
    Cell cell = table_get(table, rule.copy == COPY_CPU ? copy->cpu_column : column, source->next);
    if (cell == CELL_NULL)
        return CELL_NULL;
    switch (rule.copy) {
    case COPY_TEXT:
        return cell_from_text(copy_text(merge, source, cell_to_text(cell)));
    case COPY_TIME:
        return column == 0 && copy->is_in_order ? place_in_order(source, cell)
                                                : placement_convert(source->part, cell);
    case COPY_DURATION: {
        if (cell <= 0 || copy->ts_column >= table->spec->column_count)
            return cell;
        Cell ts = table_get(table, copy->ts_column, source->next);
        return span_length((TimeSpan){placement_convert(source->part, ts),
                                      placement_convert(source->part, wrapping_add(ts, cell))});
    }
    case COPY_ARGS:
        return cell_from_ref(copy_args(merge, source, cell_to_ref(cell)));
    case COPY_ROW:
        return moved_row(source, rule.target, cell);
    case COPY_CPU:
        return moved_row(source, TABLE_cpu, cell);
    case COPY_NUMBER:
        copy->next_number = MAX_OF(copy->next_number, copy->first_number + cell + 1);
        return copy->first_number + cell;
    case COPY_NOTHING:
        return CELL_NULL;
    default:
        return cell;
    }
}

/* Copies the source's rows for as long as they come next in the result. */
static void copy_run(Merge *merge, TableCopy *copy, Source *source, RowId most)
{
    Table *into = copy->into;
    RowId count = source->model->store.tables[copy->id].row_count;
    for (; source->next < count && into->row_count < most; source->next++) {
        RowId row = source->rows[copy->id][source->next];
        if (row == NO_ROW)
            continue;
        if (row > into->row_count)
            return;
        if (source->next == 0)
            copy->first_number = copy->next_number;
        Cell *cells = row == into->row_count ? table_add_row(into) : NULL;
        for (size_t column = 0; column < into->spec->column_count; column++)
            if (cells)
                cells[column * TABLE_TAIL_STRIDE] = copy_cell(merge, copy, source, column);
            else if (table_get(into, column, row) == CELL_NULL)
                table_set(into, column, row, copy_cell(merge, copy, source, column));
    }
}

static bool copy_rows(Merge *merge, TableId id, Error *err)
{
    Table *into = &merge->into->store.tables[id];
    const TableSpec *spec = into->spec;
    TableCopy copy = {.id = id,
                      .into = into,
                      .rules = ARENA_ARRAY(merge->arena, Rule, spec->column_count),
                      .ts_column = column_named(spec, "ts"),
                      .cpu_column = column_named(spec, "cpu"),
                      .is_in_order = is_in_order(id, spec)};
    for (size_t column = 0; column < spec->column_count; column++)
        copy.rules[column] = rule_of(id, &spec->columns[column]);
    rewind_sources(merge);
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (Source *source = merge->sources; source < merge->sources + merge->count; source++) {
            copy_run(merge, &copy, source, into->row_count + PROGRESS_STEP);
            has_more |= source->next < source->model->store.tables[id].row_count;
        }
        if (!monitor_continue(merge->monitor, err))
            return false;
    }
    return true;
}

static Source source_of(Arena *arena, const WholePart *part, const Model *model)
{
    return (Source){.part = part,
                    .model = model,
                    .strings = ARENA_ARRAY(arena, StrId, strpool_id_limit(model->store.strings))};
}

static bool read_raw_events(const void *context, Model *into, Monitor *monitor, Error *err)
{
    const Merge *first = context;
    Arena *scratch = arena_new(into->arena);
    Merge merge = {.arena = scratch,
                   .into = into,
                   .sources = ARENA_ARRAY(scratch, Source, first->count),
                   .count = first->count,
                   .monitor = monitor};
    for (size_t i = 0; i < first->count; i++) {
        const Model *own = first->sources[i].model;
        Model *raw = model_new(scratch);
        if (own->read_raw_events && !own->read_raw_events(own->source, raw, monitor, err))
            return false;
        merge.sources[i] = source_of(scratch, first->sources[i].part, raw);
        memcpy(merge.sources[i].rows, first->sources[i].rows, sizeof merge.sources[i].rows);
    }
    *ftrace_event_table(into) = *table_new(into->arena, ftrace_event_table(first->into)->spec);
    number_rows(&merge, TABLE_ftrace_event);
    bool ok = copy_rows(&merge, TABLE_ftrace_event, err);
    arena_free(scratch);
    return ok;
}

static const TableSpec *widen(Arena *arena, TableId id, const TableSpec *narrow)
{
    TableSpec *spec = ARENA_NEW(arena, TableSpec);
    ColumnSpec *columns =
        ARENA_ARRAY(arena, ColumnSpec, narrow->column_count + MAX_FURTHER_COLUMNS);
    memcpy(columns, narrow->columns, narrow->column_count * sizeof *columns);
    *spec = *narrow;
    spec->columns = columns;
    for (size_t i = 0; i < MAX_FURTHER_COLUMNS && further_columns[id][i]; i++)
        columns[spec->column_count++] = *further_columns[id][i];
    return spec;
}

static void set_owner(Table *table, RowId row, int64_t machine)
{
    table_set(table, column_named(table->spec, WHOLE_MACHINE), row, machine);
    table_set(table, column_named(table->spec, WHOLE_FILE), row, 0);
}

void merge_count(Model *merged, const Stat *stat, int64_t value)
{
    stats_set_at(merged, stat, STAT_NO_INDEX, value);
    set_owner(stats_table(merged), stats_row_count(merged) - 1, 0);
}

void merge_note(Model *merged, const char *name, int64_t machine, StrId text, int64_t number)
{
    MetadataRow note = {.name = model_intern_cstring(merged, name),
                        .key_type = model_intern(merged, BYTES("single")),
                        .int_value = text.index ? CELL_NULL : number,
                        .str_value = text};
    set_owner(metadata_table(merged), metadata_append(merged, &note), machine);
}

/* The times at which the recorder started, stopped and so on. */
static void place_noted_times(Merge *merge, const Source *source)
{
    const Model *model = source->model;
    for (RowId row = 0; row < metadata_row_count(model); row++) {
        Bytes name = model_text(model, metadata_name(model, row));
        int64_t ts = metadata_int_value(model, row);
        RowId copy = source->rows[TABLE_metadata][row];
        if (copy != NO_ROW && ts != CELL_NULL &&
            (bytes_ends_with(name, "ed_ns") || bytes_ends_with(name, "_start_ns")))
            metadata_set_int_value(merge->into, copy, placement_convert(source->part, ts));
    }
}

static void note_times(Merge *merge)
{
    TimeSpan all = {INT64_MAX, INT64_MIN};
    for (Source *source = merge->sources; source < merge->sources + merge->count; source++) {
        place_noted_times(merge, source);
        if (notes_int(source->model, METADATA_START_TS, CELL_NULL) == CELL_NULL)
            continue;
        TimeSpan own = notes_bounds(source->model);
        all.start = MIN_OF(all.start, placement_convert(source->part, own.start));
        all.end = MAX_OF(all.end, placement_convert(source->part, own.end));
    }
    if (all.start <= all.end) {
        merge_note(merge->into, METADATA_START_TS, 0, NO_STR, all.start);
        merge_note(merge->into, METADATA_END_TS, 0, NO_STR, all.end);
    }
}

Model *merge_parts(Arena *arena, WholeParts parts, Monitor *monitor, Error *err)
{
    Model *into = model_new(arena);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (further_columns[id][0])
            into->store.tables[id] =
                *table_new(arena, widen(arena, id, into->store.tables[id].spec));
    Merge *merge = ARENA_NEW(arena, Merge);
    *merge = (Merge){.arena = arena,
                     .into = into,
                     .sources = ARENA_ARRAY(arena, Source, parts.len),
                     .count = parts.len,
                     .monitor = monitor};
    for (size_t i = 0; i < parts.len; i++)
        merge->sources[i] = source_of(arena, &parts.items[i], parts.items[i].model);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        number_rows(merge, id);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (!copy_rows(merge, id, err))
            return NULL;
    note_times(merge);
    into->read_raw_events = read_raw_events;
    into->source = merge;
    return into;
}
