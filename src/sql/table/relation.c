#include "sql/table/relation.h"

Relation *relation_new(SqlEngine *engine, const char *name)
{
    Arena *arena = arena_new(engine->arena);
    Relation *relation = ARENA_NEW(arena, Relation);
    *relation = (Relation){.engine = engine,
                           .arena = arena,
                           .name = arena_cstring(arena, bytes_of(name)),
                           .contents = arena_new(arena)};
    return relation;
}

static FieldType type_of_kind(ColumnKind kind)
{
    if (kind == COLUMN_TEXT)
        return FIELD_TEXT;
    return kind == COLUMN_REAL ? FIELD_REAL : FIELD_INT;
}

void relation_add_spec(Relation *relation, const TableSpec *spec, const StrPool *strings)
{
    bool has_id = false;
    for (size_t i = 0; i < spec->column_count; i++)
        has_id |= strcmp(spec->columns[i].name, "id") == 0;
    if (!has_id)
        VEC_PUSH(relation->arena, &relation->fields,
                 (Field){.name = "id", .doc = "Row number", .source = SOURCE_ROW_ID});

    relation->doc = spec->doc;
    for (size_t i = 0; i < spec->column_count; i++) {
        const ColumnSpec *column = &spec->columns[i];
        Bytes name = bytes_of(column->name);
        bool is_duration =
            column->kind == COLUMN_INT && (bytes_is(name, "dur") || bytes_ends_with(name, "_dur"));
        VEC_PUSH(relation->arena, &relation->fields,
                 (Field){.name = column->name,
                         .doc = column->doc,
                         .declared_type = is_duration ? "DURATION" : NULL,
                         .type = type_of_kind(column->kind),
                         .column = i,
                         .strings = strings});
    }
}

void relation_show(Relation *relation, const Table *table, const StrPool *strings)
{
    relation->table = table;
    relation->is_shared = true;
    for (size_t i = 0; i < relation->fields.len; i++)
        relation->fields.items[i].strings = strings;
}

size_t relation_find_field(const Relation *relation, const char *name)
{
    for (size_t i = 0; i < relation->fields.len; i++)
        if (strcasecmp(relation->fields.items[i].name, name) == 0)
            return i;
    return SIZE_MAX;
}

static const Field *stored_integer(const Relation *relation, const char *name)
{
    size_t at = relation_find_field(relation, name);
    const Field *field = at == SIZE_MAX ? NULL : &relation->fields.items[at];
    return field && field->type == FIELD_INT && field->source == SOURCE_STORED ? field : NULL;
}

bool relation_span_end(const Relation *relation, Field *end)
{
    const Field *ts = stored_integer(relation, "ts");
    const Field *dur = stored_integer(relation, "dur");
    if (!ts || !dur)
        return false;
    *end = (Field){.name = SPAN_END_FIELD,
                   .declared_type = "",
                   .hidden = true,
                   .source = SOURCE_SPAN_END,
                   .column = ts->column,
                   .dur_column = dur->column};
    return true;
}

const char *relation_declared_type(const Field *field)
{
    static const char *const names[] = {
        [FIELD_INT] = "INTEGER", [FIELD_REAL] = "DOUBLE", [FIELD_TEXT] = "TEXT", [FIELD_ANY] = ""};
    return field->declared_type ? field->declared_type : names[field->type];
}

static bool load(void *context, Error *err)
{
    Relation *relation = context;
    Arena *fresh = arena_new(relation->arena);
    arena_free(relation->contents);
    relation->contents = fresh;
    return relation->load(relation, err);
}

bool relation_make_current(Relation *relation, Error *err)
{
    /* A scan under way keeps the rows that it began with. */
    if (relation_is_current(relation) || (relation->facts && relation->running_scans > 0))
        return true;
    if (relation->is_loading)
        return error_set(err, ERROR_CORRUPT, "%s is defined in terms of itself", relation->name);

    relation->facts = NULL;
    memset(&relation->orderings, 0, sizeof relation->orderings);
    relation->is_loading = true;
    bool ok = !relation->load || guard_run(load, relation, err);
    relation->is_loading = false;
    if (!ok)
        return false;
    relation->load_count++;
    relation->loaded_version = relation->version ? *relation->version : 0;
    relation->facts = ARENA_ARRAY(relation->contents, FieldFacts, relation->fields.len);
    return true;
}

void relation_keys(const Relation *relation, const Field *field, const RowId *rows, RowId first,
                   size_t count, Cell *keys)
{
    if (field->source != SOURCE_STORED) {
        for (size_t i = 0; i < count; i++)
            keys[i] = relation_cell(relation, field, rows ? rows[i] : first + (RowId)i);
    } else if (rows) {
        for (size_t i = 0; i < count; i++)
            keys[i] = table_get(relation->table, field->column, rows[i]);
    } else {
        table_read(relation->table, field->column, first, count, keys);
    }
    if (field->type == FIELD_REAL)
        for (size_t i = 0; i < count; i++)
            keys[i] = key_of_cell(FIELD_REAL, keys[i]);
}

Value relation_value(const Relation *relation, const Field *field, RowId row)
{
    Cell cell = relation_cell(relation, field, row);
    ValueType type = cell == CELL_NULL ? VALUE_NULL : VALUE_INT;
    if (field->type == FIELD_ANY)
        type = field->row_types[row];
    else if (type != VALUE_NULL)
        type = relation_value_type(field);

    if (type == VALUE_TEXT || type == VALUE_BLOB)
        return (Value){.type = type, .bytes = strpool_get(field->strings, cell_to_text(cell))};
    return (Value){.type = type, .integer = cell}; /* A real has the bits of its cell. */
}

KeyRange relation_block_range(const Relation *relation, const Field *field, size_t block)
{
    const KeyRange everything = {CELL_NULL + 1, INT64_MAX};
    if (field->source != SOURCE_STORED && field->source != SOURCE_SPAN_END)
        return everything;
    const Block *cells = &relation->table->columns[field->column][block];
    if (field->source == SOURCE_STORED)
        return field->type == FIELD_REAL && cells->min < 0 ? everything
                                                           : (KeyRange){cells->min, cells->max};
    const Block *durs = &relation->table->columns[field->dur_column][block];
    if (cells->max == CELL_NULL || durs->max == CELL_NULL)
        return everything;
    return (KeyRange){span_end_of(cells->min, durs->min), span_end_of(cells->max, durs->max)};
}

static bool blocks_ascend(Relation *relation, size_t field, size_t count)
{
    Fact *fact = &relation->facts[field].blocks_ascend;
    KeyRange last = {CELL_NULL, CELL_NULL};
    for (size_t block = 0; *fact == FACT_UNKNOWN && block < count; block++) {
        KeyRange range = relation_block_range(relation, &relation->fields.items[field], block);
        if (range.low < last.low || range.high < last.high)
            *fact = FACT_NO;
        last = range;
    }
    *fact = *fact == FACT_NO ? FACT_NO : FACT_YES;
    return *fact == FACT_YES;
}

void relation_find_blocks(Relation *relation, size_t field, KeyRange range, size_t *first,
                          size_t *end)
{
    const Field *described = &relation->fields.items[field];
    *first = 0;
    *end = ((size_t)relation->table->row_count + BLOCK_ROWS - 1) >> BLOCK_SHIFT;
    if (!blocks_ascend(relation, field, *end))
        return;
    for (size_t above = *end; *first < above;) {
        size_t middle = *first + (above - *first) / 2;
        if (relation_block_range(relation, described, middle).high < range.low)
            *first = middle + 1;
        else
            above = middle;
    }
    for (size_t below = *first; below < *end;) {
        size_t middle = below + (*end - below) / 2;
        if (relation_block_range(relation, described, middle).low > range.high)
            *end = middle;
        else
            below = middle + 1;
    }
}

static bool keys_ascend(const Relation *relation, const Field *field)
{
    Cell keys[BLOCK_ROWS];
    Cell last = CELL_NULL;
    size_t row_count = relation->table->row_count;
    for (size_t first = 0; first < row_count; first += BLOCK_ROWS) {
        size_t count = MIN_OF(row_count - first, (size_t)BLOCK_ROWS);
        relation_keys(relation, field, NULL, (RowId)first, count, keys);
        bool descends = false;
        for (size_t i = 0; i < count; i++) {
            descends |= keys[i] < last;
            last = keys[i];
        }
        if (descends)
            return false;
    }
    return true;
}

bool relation_is_sorted(Relation *relation, size_t field)
{
    const Field *described = &relation->fields.items[field];
    if (described->source == SOURCE_ROW_ID || described->source == SOURCE_CONSTANT)
        return true;
    if (described->type == FIELD_TEXT || described->type == FIELD_ANY)
        return false;
    Fact *fact = &relation->facts[field].is_sorted;
    if (*fact == FACT_UNKNOWN)
        *fact = keys_ascend(relation, described) ? FACT_YES : FACT_NO;
    return *fact == FACT_YES;
}
