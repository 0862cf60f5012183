/* `args`: the model's packed sets, with a row for each value. Made only when SQL reads it. */
#include <stdio.h>

#include "model/args.h"
#include "sql/table/native.h"

// clang-format off
#define ARGS_COLUMNS(X, T) \
    X(T, arg_set_id,   Ref,  COL_SORTED,   "Its set") \
    X(T, flat_key,     Text, COL_PLAIN,    "The key without array indexes") \
    X(T, key,          Text, COL_PLAIN,    "The key") \
    X(T, int_value,    Int,  COL_NULLABLE, "The value, if an integer, a bool or a pointer") \
    X(T, string_value, Text, COL_NULLABLE, "The value, if text") \
    X(T, real_value,   Real, COL_NULLABLE, "The value, if a real") \
    X(T, value_type,   Text, COL_PLAIN,    "int, uint, pointer, bool, real, string or null")
// clang-format on

TABLE_DECLARE(arg_row, ArgRow, ARGS_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(arg_row, ARGS_COLUMNS, "The arguments of slices, counters and events")

enum { NUMBER_TEXT_SIZE = 40 };

/* The pool of value_type holds the names in the order of ArgType. */
static StrId type_name_id(ArgType type)
{
    return (StrId){(uint32_t)type + 1};
}

/* With 15 digits if those read back as the same number, as a recent SQLite does. */
static void write_real(char text[NUMBER_TEXT_SIZE], double real)
{
    double read_back;
    sqlite3_snprintf(NUMBER_TEXT_SIZE, text, "%!.15g", real);
    if (!bytes_to_real(bytes_of(text), &read_back) || read_back == real)
        return;
    /* An older SQLite can get the last digit wrong. */
    int length = snprintf(text, NUMBER_TEXT_SIZE, "%.17g", real);
    char *point = strpbrk(text, ".,"); /* The host program may have set a locale. */
    if (point)
        *point = '.';
    else if (!strchr(text, 'e'))
        memcpy(text + length, ".0", sizeof ".0");
}

static void display_value(const Relation *relation, const Field *field, RowId id,
                          sqlite3_context *context)
{
    (void)field;
    ArgRow row = arg_row_row(relation->table, id);
    char text[NUMBER_TEXT_SIZE];
    ArgType type = (ArgType)(row.value_type.index - 1);
    switch (type) {
    case ARG_INT:
        sqlite3_snprintf(sizeof text, text, "%lld", (sqlite3_int64)row.int_value);
        break;
    case ARG_UINT:
    case ARG_POINTER:
        sqlite3_snprintf(sizeof text, text, type == ARG_UINT ? "%llu" : "0x%llx",
                         (sqlite3_uint64)row.int_value);
        break;
    case ARG_BOOL:
        sqlite3_snprintf(sizeof text, text, "%s", row.int_value ? "true" : "false");
        break;
    case ARG_REAL:
        if (__builtin_isnan(row.real_value))
            return;
        write_real(text, row.real_value);
        break;
    default:
        connection_result(
            context,
            value_string((const char *)model_text(relation->engine->args, row.string_value).ptr));
        return;
    }
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

static ArgRow row_of_arg(ArgSetId set, const Arg *arg)
{
    ArgRow row = arg_row_blank();
    row.arg_set_id = set;
    row.key = arg->key;
    row.flat_key = arg->flat_key.index ? arg->flat_key : arg->key;
    row.value_type = type_name_id(arg->type);
    if (arg->type == ARG_TEXT)
        row.string_value = arg->text;
    else if (arg->type == ARG_REAL)
        row.real_value = arg->real;
    else if (arg->type != ARG_NULL)
        row.int_value = arg->integer;
    return row;
}

/* An import leaves sets that no row has, such as a
 * slice's before its end added to them. */
static void flag_used_sets(const Model *model, bool *is_used)
{
    Cell cells[BLOCK_ROWS];
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const Table *table = &model->store.tables[id];
        for (size_t column = 0; column < table->spec->column_count; column++) {
            Bytes name = bytes_of(table->spec->columns[column].name);
            if (!bytes_ends_with(name, "arg_set_id") && !bytes_is(name, "details_id"))
                continue;
            for (RowId first = 0; first < table->row_count; first += BLOCK_ROWS)
                for (size_t i = table_read_block(table, column, first, cells); i-- > 0;)
                    if (cell_to_ref(cells[i]) < args_id_limit(model))
                        is_used[cell_to_ref(cells[i])] = true;
        }
    }
}

static bool load_args(Relation *relation, Error *err)
{
    const Model *model = relation->engine->args;
    Table *table = table_new(relation->contents, &arg_row_spec);
    Arena *scratch = arena_new(relation->contents);
    bool *is_used = ARENA_ARRAY(scratch, bool, args_id_limit(model));
    flag_used_sets(relation->engine->model, is_used);
    if (model != relation->engine->model)
        flag_used_sets(model, is_used);
    for (ArgSetId set = 0; set < args_id_limit(model); set++) {
        if (set % BLOCK_ROWS == 0 && !monitor_continue(relation->engine->options.monitor, err))
            return false;
        if (!is_used[set])
            continue;
        Arg arg;
        for (ArgReader reader = args_read(model, set); args_next(&reader, &arg);) {
            ArgRow row = row_of_arg(set, &arg);
            arg_row_append(table, &row);
        }
    }
    arena_free(scratch);
    table_seal(table);
    relation->table = table;
    for (Field *field = relation->fields.items; strcmp(field->name, "value_type") != 0; field++)
        field->strings = model->store.strings;
    return true;
}

void native_set_up_args(Relation *relation)
{
    relation_add_spec(relation, &arg_row_spec, relation->engine->model->store.strings);
    StrPool *type_names = strpool_new(relation->arena);
    for (ArgType type = ARG_INT; type <= ARG_NULL; type++)
        strpool_intern(type_names, bytes_of(args_type_name(type)));
    VEC_LAST(&relation->fields).strings = type_names;
    VEC_PUSH(relation->arena, &relation->fields,
             (Field){.name = "display_value",
                     .doc = "The value as text, up to any NUL",
                     .declared_type = "TEXT",
                     .type = FIELD_ANY,
                     .source = SOURCE_CONSTANT,
                     .compute = display_value});
    relation->load = load_args;
    relation->version = &relation->engine->args_version;
}
