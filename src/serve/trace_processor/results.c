#include "serve/trace_processor/results.h"

#include "codec/escape.h"
#include "codec/proto_writer.h"
#include "sql/lang/tokens.h"

enum { RESULT_COLUMN_NAME = 1, RESULT_BATCH = 3 };
enum { BATCH_TYPES = 1, BATCH_INTS, BATCH_REALS, BATCH_BLOB, BATCH_TEXTS, BATCH_IS_LAST };
enum { TYPE_NULL = 1, TYPE_INT, TYPE_REAL, TYPE_TEXT, TYPE_BLOB };

/* The Python package pads every text of a batch to its longest, so batches must stay small. */
enum { BATCH_FULL_BYTES = 64 << 10 };

static bool check_has_statement(Arena *arena, Bytes sql, Error *err)
{
    bool is_closed;
    return tokens_next_statement(arena, &sql, &is_closed).len > 0 ||
           error_set(err, ERROR_USAGE, "there is no SQL to run");
}

/* The trace processor's text is C strings. */
static Bytes up_to_nul(Bytes text)
{
    return bytes_take(text, bytes_find_byte(text, 0));
}

static void write_cell(Out *out, Value value, bool is_terminal)
{
    switch (value.type) {
    case VALUE_NULL:
        out_text(out, "\"[NULL]\"");
        break;
    case VALUE_BLOB:
        out_text(out, "\"<raw bytes>\"");
        break;
    case VALUE_REAL:
        out_printf(out, "%f", value.real);
        break;
    case VALUE_TEXT:
        out_byte(out, '"');
        (is_terminal ? escape_terminal_lines : out_bytes)(out, up_to_nul(value.bytes));
        out_byte(out, '"');
        break;
    default:
        out_int(out, value.integer);
    }
}

static bool write_table(SqlQuery *query, Out *out, bool is_terminal, Error *err)
{
    size_t count = query->column_count;
    for (size_t i = 0; i < count; i++) {
        write_cell(out, value_string(query->columns[i].key), is_terminal);
        out_byte(out, i + 1 < count ? ',' : '\n');
    }
    while (!out->failure && sql_next_row(query, err)) {
        for (size_t i = 0; i < count; i++) {
            write_cell(out, query->row[i], is_terminal);
            out_byte(out, i + 1 < count ? ',' : '\n');
        }
    }
    return err->kind == ERROR_NONE;
}

bool results_write_csv(Arena *arena, SqlEngine *engine, SqlScript script, Out *out,
                       bool is_terminal, Error *err)
{
    if (!check_has_statement(arena, script.text, err))
        return false;
    SqlQuery *query = sql_start(arena, engine, script);
    for (size_t written = 0; sql_next_result(query, err);) {
        /* A script gives its one column this name to run a statement only for its effects. */
        if (query->column_count == 1 &&
            strcmp(query->columns[0].key, "suppress_query_output") == 0) {
            while (sql_next_row(query, err)) {
            }
            continue;
        }
        out_text(out, written++ ? "\n" : "");
        if (!write_table(query, out, is_terminal, err))
            return false;
    }
    return err->kind == ERROR_NONE;
}

/* Whole rows: each cell's type, and its value among the others of that type. */
typedef struct {
    Out *types, *ints, *reals, *texts;
    Out *blobs; /* Already as fields. */
} Batch;

static void add_cell(const Batch *batch, Value value)
{
    switch (value.type) {
    case VALUE_NULL:
        out_byte(batch->types, TYPE_NULL);
        break;
    case VALUE_BLOB:
        out_byte(batch->types, TYPE_BLOB);
        proto_put_bytes(batch->blobs, BATCH_BLOB, value.bytes);
        break;
    case VALUE_REAL:
        out_byte(batch->types, TYPE_REAL);
        out_write(batch->reals, &value.real, sizeof value.real);
        break;
    case VALUE_TEXT:
        out_byte(batch->types, TYPE_TEXT);
        out_bytes(batch->texts, up_to_nul(value.bytes));
        out_byte(batch->texts, 0);
        break;
    default:
        out_byte(batch->types, TYPE_INT);
        proto_write_varint(batch->ints, (uint64_t)value.integer);
    }
}

static size_t batch_size(const Batch *batch)
{
    return batch->types->len + batch->ints->len + batch->reals->len + batch->texts->len +
           batch->blobs->len;
}

static void move_field(Out *out, uint32_t number, Out *contents)
{
    if (contents->len > 0)
        proto_put_bytes(out, number, out_contents(contents));
    contents->len = 0;
}

static void end_batch(const Batch *batch, Out *out, bool is_last)
{
    size_t start = proto_begin(out, RESULT_BATCH);
    move_field(out, BATCH_TYPES, batch->types);
    move_field(out, BATCH_INTS, batch->ints);
    move_field(out, BATCH_REALS, batch->reals);
    move_field(out, BATCH_TEXTS, batch->texts);
    out_bytes(out, out_contents(batch->blobs));
    batch->blobs->len = 0;
    proto_put_int(out, BATCH_IS_LAST, is_last);
    proto_end(out, start);
}

bool results_write_message(Arena *arena, SqlEngine *engine, Bytes sql, Out *out, Error *err)
{
    if (!check_has_statement(arena, sql, err))
        return false;
    const Batch batch = {.types = out_to_memory(arena),
                         .ints = out_to_memory(arena),
                         .reals = out_to_memory(arena),
                         .texts = out_to_memory(arena),
                         .blobs = out_to_memory(arena)};
    SqlQuery *query = sql_start(arena, engine, (SqlScript){.text = sql, .last_result_only = true});
    while (sql_next_result(query, err)) {
        for (size_t i = 0; i < query->column_count; i++)
            proto_put_text(out, RESULT_COLUMN_NAME, query->columns[i].key);
        while (sql_next_row(query, err)) {
            if (batch_size(&batch) >= BATCH_FULL_BYTES)
                end_batch(&batch, out, false);
            for (size_t i = 0; i < query->column_count; i++)
                add_cell(&batch, query->row[i]);
            if (out->len + batch_size(&batch) > RESULTS_MOST_BYTES)
                return error_set(err, ERROR_LIMIT,
                                 "the result is over %s\nAsk for fewer rows or columns at a time.",
                                 units_format(UNIT_BYTES, RESULTS_MOST_BYTES).text);
        }
    }
    end_batch(&batch, out, true);
    return err->kind == ERROR_NONE;
}
