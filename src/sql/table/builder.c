#include "sql/table/builder.h"

typedef struct {
    Field *field;
    ValueType type;         /* Of the first value that was not null. */
    VEC(uint8_t) row_types; /* Kept only from the first value of another type. */
    Bytes last_text;        /* Runs of one string are common, and skip the hash. */
    StrId last_id;
    const StrPool *strings; /* Unless NULL, these are borrowed. */
} ColumnBuilder;

struct Builder {
    Relation *relation;
    Table *table;
    StrPool *strings;
    VEC(ColumnBuilder) columns;
};

void builder_add_field(Relation *relation, const char *name, FieldType type,
                       const char *declared_type)
{
    Arena *arena = relation->arena;
    Field field = {.name = arena_cstring(arena, bytes_of(name)),
                   .declared_type =
                       declared_type ? arena_cstring(arena, bytes_of(declared_type)) : NULL,
                   .type = type,
                   .column = relation->fields.len};
    VEC_PUSH(arena, &relation->fields, field);
}

Builder *builder_begin(Relation *relation)
{
    Arena *arena = relation->contents;
    Builder *builder = ARENA_NEW(arena, Builder);
    builder->relation = relation;
    builder->strings = strpool_new(arena);
    for (size_t i = 0; i < relation->fields.len; i++)
        if (relation->fields.items[i].source == SOURCE_STORED)
            VEC_PUSH(arena, &builder->columns,
                     (ColumnBuilder){.field = &relation->fields.items[i]});

    TableSpec *spec = ARENA_NEW(arena, TableSpec);
    *spec = (TableSpec){.name = relation->name,
                        .columns = ARENA_ARRAY(arena, ColumnSpec, builder->columns.len),
                        .column_count = builder->columns.len};
    builder->table = table_new(arena, spec);
    return builder;
}

static void note_type(Builder *builder, ColumnBuilder *column, RowId row, Value value)
{
    Arena *arena = builder->relation->contents;
    if (column->type == VALUE_NULL)
        column->type = value.type;
    bool fits =
        value.type == VALUE_NULL || (value.type == column->type && value.type != VALUE_BLOB &&
                                     (value.type != VALUE_INT || value.integer != CELL_NULL));
    if (fits && column->row_types.len == 0)
        return;
    for (RowId earlier = (RowId)column->row_types.len; earlier < row; earlier++) {
        bool is_null = table_get(builder->table, column->field->column, earlier) == CELL_NULL;
        VEC_PUSH(arena, &column->row_types, is_null ? VALUE_NULL : column->type);
    }
    VEC_PUSH(arena, &column->row_types, value.type);
}

static Cell cell_of(Builder *builder, ColumnBuilder *column, Value value)
{
    if (value.type == VALUE_INT)
        return value.integer;
    if (value.type == VALUE_REAL)
        return cell_from_real(value.real);
    if (value.type == VALUE_NULL)
        return CELL_NULL;
    if (!column->last_id.index || !bytes_equal(column->last_text, value.bytes)) {
        column->last_id = strpool_intern(builder->strings, value.bytes);
        column->last_text = strpool_get(builder->strings, column->last_id);
    }
    return cell_from_text(column->last_id);
}

static Cell add_value(Builder *builder, ColumnBuilder *column, RowId row, Value value)
{
    if (value.type == VALUE_INT && column->field->type == FIELD_REAL)
        value = value_real((double)value.integer);
    note_type(builder, column, row, value);
    return cell_of(builder, column, value);
}

void builder_add(Builder *builder, const Value *values)
{
    RowId row = builder->table->row_count;
    Cell *cells = table_add_row(builder->table);
    for (size_t i = 0; i < builder->columns.len; i++)
        cells[i * TABLE_TAIL_STRIDE] =
            add_value(builder, &builder->columns.items[i], row, values[i]);
}

/* Only if that loses nothing. */
static bool convert_to_reals(Table *table, const ColumnBuilder *column)
{
    const int64_t exact_limit = INT64_C(1) << 53;
    size_t number = column->field->column;
    for (RowId row = 0; row < table->row_count; row++) {
        ValueType type = column->row_types.items[row];
        Cell cell = table_get(table, number, row);
        if (type == VALUE_TEXT || type == VALUE_BLOB ||
            (type == VALUE_INT && (cell > exact_limit || cell < -exact_limit)))
            return false;
    }
    for (RowId row = 0; row < table->row_count; row++)
        if (column->row_types.items[row] == VALUE_INT)
            table_set(table, number, row, cell_from_real((double)table_get(table, number, row)));
    return true;
}

void builder_end(Builder *builder)
{
    for (size_t i = 0; i < builder->columns.len; i++) {
        const ColumnBuilder *column = &builder->columns.items[i];
        Field *field = column->field;
        field->strings = column->strings ? column->strings : builder->strings;
        field->row_types = column->row_types.items;
        if (column->row_types.len > 0)
            field->type = convert_to_reals(builder->table, column) ? FIELD_REAL : FIELD_ANY;
        else if (column->type == VALUE_TEXT)
            field->type = FIELD_TEXT;
        else if (column->type != VALUE_NULL || field->type == FIELD_ANY)
            field->type = column->type == VALUE_REAL ? FIELD_REAL : FIELD_INT;
    }
    table_seal(builder->table);
    builder->relation->table = builder->table;
}

/* Adds as many of `count` rows as fit the table's last block, and says how many that is. Column c
 * of them starts at index c * TABLE_TAIL_STRIDE of `*cells`. */
static size_t add_rows(Table *table, size_t count, Cell **cells)
{
    *cells = table_add_row(table);
    size_t added = MIN_OF(count, (size_t)(table->tail_end - table->row_count) + 1);
    table->row_count += (RowId)added - 1;
    return added;
}

void builder_pack(Relation *relation, Cell *const *columns, size_t row_count)
{
    Table *table = builder_begin(relation)->table;
    for (size_t first = 0, count; first < row_count; first += count) {
        Cell *cells;
        count = add_rows(table, row_count - first, &cells);
        for (size_t i = 0; i < relation->fields.len; i++)
            memcpy(cells + i * TABLE_TAIL_STRIDE, columns[i] + first, count * sizeof *cells);
    }
    table_seal(table);
    relation->table = table;
}

/* Whether the cells of `from` mean the same in the column, so that no value need be looked at. */
static bool takes_cells(const Relation *relation, const ColumnBuilder *column, const Field *from)
{
    if (from->type == FIELD_TEXT)
        return from->strings == relation->engine->model->store.strings;
    return from->type == FIELD_REAL ||
           (from->type == FIELD_INT && column->field->type != FIELD_REAL);
}

static void gather_values(Builder *builder, ColumnBuilder *column, BuilderSource source,
                          RowId first, size_t count, Cell *cells)
{
    const Field *field = &source.from->fields.items[source.field];
    for (RowId at = 0; at < count; at++) {
        RowId row = source.rows ? source.rows[at] : first + at;
        cells[at] =
            add_value(builder, column, first + at,
                      row == NO_ROW ? value_null() : relation_value(source.from, field, row));
    }
}

static void gather_cells(BuilderSource source, RowId first, size_t count, Cell *cells)
{
    if (source.integers)
        memcpy(cells, source.integers, count * sizeof *cells);
    else if (!source.rows)
        table_read(source.from->table, source.field, first, count, cells);
    for (size_t at = 0; source.rows && at < count; at++)
        cells[at] = source.rows[at] == NO_ROW
                        ? CELL_NULL
                        : table_get(source.from->table, source.field, source.rows[at]);
}

void builder_gather(Builder *builder, const BuilderSource *sources, size_t count)
{
    static const Field integers = {.type = FIELD_INT};
    if (count == 0)
        return;
    RowId first = builder->table->row_count;
    Cell *cells;
    add_rows(builder->table, count, &cells);
    for (size_t i = 0; i < builder->columns.len; i++, cells += TABLE_TAIL_STRIDE) {
        ColumnBuilder *column = &builder->columns.items[i];
        BuilderSource source = sources[i];
        const Field *field = source.integers ? &integers : &source.from->fields.items[source.field];
        if (!source.integers && !takes_cells(builder->relation, column, field)) {
            gather_values(builder, column, source, first, count, cells);
            continue;
        }
        gather_cells(source, first, count, cells);
        column->strings = field->type == FIELD_TEXT ? field->strings : NULL;
        for (size_t at = 0; at < count && column->type == VALUE_NULL; at++)
            if (cells[at] != CELL_NULL)
                column->type = relation_value_type(field);
    }
}

bool builder_copy(Relation *relation, const Relation *from, Error *err)
{
    Builder *builder = builder_begin(relation);
    BuilderSource *sources = ARENA_ARRAY(relation->contents, BuilderSource, builder->columns.len);
    for (size_t i = 0; i < builder->columns.len; i++)
        sources[i] = (BuilderSource){.from = from, .field = i};
    for (size_t first = 0; first < from->table->row_count; first += BLOCK_ROWS) {
        if (!monitor_continue(relation->engine->options.monitor, err))
            return false;
        builder_gather(builder, sources, MIN_OF(from->table->row_count - first, BLOCK_ROWS));
    }
    builder_end(builder);
    return true;
}

bool builder_run(Relation *relation, sqlite3_stmt *statement, Error *err)
{
    Builder *builder = builder_begin(relation);
    Value *values = ARENA_ARRAY(relation->contents, Value, builder->columns.len);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        if (!connection_row(statement, values, builder->columns.len, err))
            return false;
        builder_add(builder, values);
    }
    if (code != SQLITE_DONE)
        return connection_fail(relation->engine, err);
    builder_end(builder);
    return true;
}
