#include "serve/ui/result.h"

#include "base/clock.h"
#include "base/file.h"

/* A page shows the start of a longer cell; the CSV has all of it. */
enum { LONGEST_CELL = 2000 };

struct Result {
    Arena *arena;
    SqlQuery *query;
    const RowColumn *columns;
    size_t column_count;
    bool *numeric; /* By column: whether its last value that was not null was a number. */
    bool has_row;  /* The query's row is still to be stored. */
    int64_t elapsed;
    Error failure; /* After which nothing more is fetched. */

    Out *page, *cell, *csv;
    RowWriter *csv_rows;
    int pages_fd;
    VEC(uint64_t) page_ends;
};

static bool next_row(Result *result, Error *err)
{
    *err = (Error){0};
    result->has_row = sql_next_row(result->query, err);
    return err->kind == ERROR_NONE;
}

static void copy_columns(Result *result)
{
    const SqlQuery *query = result->query;
    RowColumn *columns = ARENA_ARRAY(result->arena, RowColumn, query->column_count);
    for (size_t i = 0; i < query->column_count; i++)
        columns[i].key = arena_cstring(result->arena, bytes_of(query->columns[i].key));
    result->columns = columns;
    result->column_count = query->column_count;
    result->numeric = ARENA_ARRAY(result->arena, bool, query->column_count);
}

Result *result_start(Arena *arena, SqlEngine *engine, Bytes sql, Error *err)
{
    Result *result = ARENA_NEW(arena, Result);
    result->arena = arena;
    result->page = out_to_memory(arena);
    result->cell = out_to_memory(arena);
    result->pages_fd = file_temporary(arena, err);
    int csv_fd = result->pages_fd < 0 ? -1 : file_temporary(arena, err);
    if (csv_fd < 0)
        return NULL;
    result->csv = out_to_fd(arena, csv_fd, "a temporary file");

    int64_t start = clock_monotonic();
    SqlScript script = {arena_copy(arena, sql), .last_result_only = true};
    result->query = sql_start(arena, engine, script);
    *err = (Error){0};
    if (sql_next_result(result->query, err)) {
        copy_columns(result);
        result->csv_rows = rows_begin(arena, result->csv, (OutputStyle){OUTPUT_CSV},
                                      result->columns, result->column_count);
        next_row(result, err);
    }
    result->elapsed = clock_monotonic() - start;
    return err->kind == ERROR_NONE ? result : NULL;
}

static void put_cell(Result *result, JsonWriter *json, size_t column, Value value)
{
    if (value.type == VALUE_NULL) {
        json_put(json, NULL, value);
        return;
    }
    result->numeric[column] = value.type != VALUE_TEXT && value.type != VALUE_BLOB;
    result->cell->len = 0;
    if (result->numeric[column])
        json_put(&(JsonWriter){result->cell}, NULL, value);
    else if (value.type == VALUE_BLOB)
        out_hex(result->cell, bytes_take(value.bytes, LONGEST_CELL / 2));
    else
        out_bytes(result->cell, bytes_take(value.bytes, LONGEST_CELL));
    if (!result->numeric[column] && value.bytes.len > LONGEST_CELL)
        out_text(result->cell, "…");
    json_put_text(json, NULL, out_contents(result->cell));
}

static bool fetch_page(Result *result, Error *err)
{
    JsonWriter json = {result->page};
    result->page->len = 0;
    for (size_t count = 0; count < RESULT_PAGE_ROWS && result->has_row; count++) {
        json_begin_array(&json, NULL);
        for (size_t i = 0; i < result->column_count; i++)
            put_cell(result, &json, i, result->query->row[i]);
        json_end_array(&json);
        rows_add(result->csv_rows, result->query->row);
        if (!next_row(result, err))
            return false;
    }
    /* Statements may follow the last one that had a result. */
    if (!result->has_row && !sql_next_result(result->query, err) && err->kind != ERROR_NONE)
        return false;

    uint64_t end = (result->page_ends.len ? VEC_LAST(&result->page_ends) : 0) + result->page->len;
    if (end > RESULT_MOST_BYTES) {
        error_set(err, ERROR_LIMIT, "the result is larger than 4 GiB");
        return error_hint(err, "`sonde query --format csv` writes one of any size.");
    }
    VEC_PUSH(result->arena, &result->page_ends, end);
    return file_write_all(result->pages_fd, out_contents(result->page)) ||
           error_errno(err, "storing the result");
}

bool result_fetch(Result *result, bool *more, Error *err)
{
    int64_t start = clock_monotonic();
    if (result->failure.kind == ERROR_NONE && (result->has_row || result->page_ends.len == 0))
        fetch_page(result, &result->failure);
    result->elapsed += clock_monotonic() - start;
    *more = result->has_row;
    *err = result->failure;
    return err->kind == ERROR_NONE;
}

bool result_write_page(Result *result, size_t page, JsonWriter *json, Error *err)
{
    for (bool more = true; more && result->page_ends.len <= page;) {
        if (!result_fetch(result, &more, err))
            return false;
    }
    if (page >= result->page_ends.len)
        return error_set(err, ERROR_NOT_FOUND, "the result has fewer rows");

    json_begin_object(json, NULL);
    json_begin_array(json, "columns");
    for (size_t i = 0; i < result->column_count; i++) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", result->columns[i].key);
        json_put_bool(json, "numeric", result->numeric[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_put_int(json, "offset", (int64_t)page * RESULT_PAGE_ROWS);
    json_put_bool(json, "more", result->has_row || page + 1 < result->page_ends.len);
    json_put_int(json, "elapsed_ns", result->elapsed);

    uint64_t start = page ? result->page_ends.items[page - 1] : 0;
    size_t size = result->page_ends.items[page] - start;
    json_begin_array(json, "rows");
    if (file_read_at(result->pages_fd, start, out_reserve(json->out, size), size) != (int64_t)size)
        return error_errno(err, "reading the stored result");
    json->out->len += size;
    json_end_array(json);
    json_end_object(json);
    return true;
}

int result_csv(Result *result, Error *err)
{
    return out_finish(result->csv, err) ? result->csv->fd : -1;
}
