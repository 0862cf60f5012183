/* The tools that run SQL, and that look up what there is to query. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/os/thread.h"
#include "base/parallel.h"
#include "codec/escape.h"
#include "serve/mcp/tool.h"

enum { DEFAULT_ROWS = 100, MOST_ROWS = 2000, DEFAULT_SECONDS = 30, MOST_SECONDS = 3600 };
enum { MOST_CELL_BYTES = 1000, ROOM_FOR_NOTES = 500, TIMER_STACK = 256 << 10 };

typedef struct {
    Arena *arena;
    Out *out;
    size_t most_rows, rows;
    bool has_more, has_cut_cells;
} Page;

static Value fit_cell(Page *page, Value value)
{
    bool has_bytes = value.type == VALUE_TEXT || value.type == VALUE_BLOB;
    if (!has_bytes || value.bytes.len <= MOST_CELL_BYTES)
        return value;
    page->has_cut_cells = true;
    if (value.type == VALUE_BLOB)
        return value_string(arena_printf(page->arena, "<%zu bytes>", value.bytes.len));
    Bytes start = tool_shorten(value.bytes, MOST_CELL_BYTES);
    return value_string(arena_printf(page->arena, "%.*s…", BYTES_ARG(start)));
}

/* False, with nothing written, if the row does not fit. */
static bool add_row(Page *page, const SqlQuery *query)
{
    size_t start = page->out->len;
    out_text(page->out, page->rows > 0 ? ",\n" : "\n");
    JsonWriter json = {.out = page->out};
    json_begin_array(&json, NULL);
    for (size_t i = 0; i < query->column_count; i++)
        json_put(&json, NULL, fit_cell(page, query->row[i]));
    json_end_array(&json);
    bool fits = page->rows < page->most_rows && page->out->len <= TOOL_MOST_BYTES - ROOM_FOR_NOTES;
    page->out->len = fits ? page->out->len : start;
    page->rows += fits;
    return fits;
}

/* {"columns": [...], "rows": [[...], ...], "more_rows": false} */
static bool write_page(Page *page, SqlEngine *engine, Bytes sql, Error *err)
{
    SqlQuery *query =
        sql_start(page->arena, engine, (SqlScript){.text = sql, .last_result_only = true});
    bool has_result = sql_next_result(query, err);
    JsonWriter json = {.out = page->out};
    json_begin_object(&json, NULL);
    json_begin_array(&json, "columns");
    for (size_t i = 0; i < query->column_count; i++)
        json_put(&json, NULL, fit_cell(page, value_string(query->columns[i].key)));
    json_end_array(&json);
    json_begin_array(&json, "rows");
    while (has_result && !page->has_more && sql_next_row(query, err))
        page->has_more = !add_row(page, query);
    json_end_array(&json);
    json_put_bool(&json, "more_rows", page->has_more);
    if (page->has_more)
        json_put_string(&json, "note",
                        page->rows == page->most_rows
                            ? "Only the first rows are here. Aggregate, or raise limit."
                            : "Only the first rows fit. Aggregate, or select fewer columns.");
    if (page->has_cut_cells)
        json_put_string(&json, "cut",
                        "Values of over 1,000 bytes are cut. substr() reads the rest.");
    json_end_object(&json);
    sql_next_result(query, err); /* Runs what follows the last query, or repeats a failure. */
    return err->kind == ERROR_NONE;
}

/* Stops a monitor when time is up, unless its arena is freed first. */
typedef struct {
    Lock *lock;
    OsThread thread;
    Monitor *monitor;
    int64_t deadline;
    bool is_wanted; /* Under the lock. */
} Timer;

static void *run_timer(void *context)
{
    Timer *timer = context;
    lock_acquire(timer->lock);
    for (int64_t left; timer->is_wanted && (left = timer->deadline - clock_monotonic()) > 0;)
        lock_wait(timer->lock, left);
    if (timer->is_wanted)
        atomic_store(&timer->monitor->stop_requested, true);
    lock_release(timer->lock);
    return NULL;
}

static void end_timer(void *context)
{
    Timer *timer = context;
    lock_acquire(timer->lock);
    timer->is_wanted = false;
    lock_wake_all(timer->lock);
    lock_release(timer->lock);
    os_thread_join(timer->thread);
}

static bool start_timer(Arena *arena, Monitor *monitor, int64_t deadline, Error *err)
{
    Timer *timer = ARENA_NEW(arena, Timer);
    *timer = (Timer){
        .lock = lock_new(arena), .monitor = monitor, .deadline = deadline, .is_wanted = true};
    if (!os_thread_start(&timer->thread, TIMER_STACK, run_timer, timer))
        return error_set(err, ERROR_LIMIT, "no thread could be started");
    arena_on_free(arena, end_timer, timer);
    return true;
}

/* Calls run one at a time, so the recording's one session need not be held. NULL on failure. */
static SqlEngine *engine_of(const ToolCall *call, OpenRecording *recording, Error *err)
{
    SqlSession *session = sql_sessions_acquire(recording->sessions, "assistant", err);
    if (!session)
        return NULL;
    sql_sessions_release(recording->sessions, session);
    if (!session->engine) {
        sql_session_clear(session);
        if (!(session->arena = arena_new(NULL)))
            guard_escape("out of memory");
        SqlOptions options = {
            .monitor = call->monitor, .sandboxed = true, .packages = call->packages};
        session->engine = sql_open(session->arena, recording->model, &options, err);
    }
    return session->engine;
}

static bool run_query(ToolCall *call, Error *err)
{
    OpenRecording *recording = tool_open(call, call->arena, tool_text(call, "recording"), err);
    SqlEngine *engine = recording ? engine_of(call, recording, err) : NULL;
    int64_t seconds = tool_int(call, "timeout", DEFAULT_SECONDS);
    int64_t deadline = clock_monotonic() + seconds * NS_PER_SECOND;
    if (!engine || !start_timer(call->arena, call->monitor, deadline, err))
        return false;
    Page page = {.arena = call->arena,
                 .out = call->out,
                 .most_rows = (size_t)tool_int(call, "limit", DEFAULT_ROWS)};
    if (write_page(&page, engine, bytes_of(tool_text(call, "sql")), err))
        return true;
    if (err->kind == ERROR_CANCELLED && clock_monotonic() >= deadline)
        error_set(err, ERROR_LIMIT,
                  "the SQL was stopped after %" PRId64 " s\nNarrow it, or raise timeout.", seconds);
    return false;
}

const Tool query_tool = {
    .name = "query",
    .title = "Run SQL on a recording",
    .description =
        "Runs PerfettoSQL (SQLite's dialect, with Perfetto's tables and standard library) on a "
        "recording of any format, and gives the last statement's rows as JSON. If more_rows is "
        "true the result is incomplete: count and add up in SQL, not over the rows that you got. "
        "Times are nanoseconds, and a dur of -1 means unfinished. Join threads on utid and "
        "processes on upid, not on tid or pid. Useful tables: thread_slice (slices with "
        "thread_name and process_name), slice, thread, process, sched, counter, counter_track, "
        "sonde_frame, sonde_launch, sonde_thread_state and sonde_call_tree; the schema tool gives "
        "their columns. Modules need no INCLUDE. What CREATE PERFETTO TABLE makes is there for "
        "later "
        "calls while the recording stays open. SQL cannot change the recording or touch files.",
    .parameters =
        (const Parameter[]){RECORDING_PARAMETER,
                            WITH_PARAMETER,
                            {"sql", PARAMETER_TEXT, "One statement, or several between semicolons",
                             .is_required = true},
                            {"limit", PARAMETER_INT, "The most rows to give. Default: 100",
                             .least = 1, .most = MOST_ROWS},
                            {"timeout", PARAMETER_INT,
                             "Seconds after which to give up. Default: 30", .least = 1,
                             .most = MOST_SECONDS},
                            {0}},
    .run = run_query,
};

/* Each follows a table `wanted`, of one row and the column `text`. */
#define DESCRIBE_SQL                                                                               \
    "SELECT ifnull(role, kind) AS kind, coalesce(member, name, module) AS name, type, "            \
    "description FROM sonde_reference, wanted WHERE lower(name) = text "                           \
    "OR (module = text AND role IS NULL)"
#define SEARCH_SQL                                                                                 \
    "SELECT kind, ifnull(name, module) AS name, max(iif(role IS NULL, description, '')) AS "       \
    "description, group_concat(member, ' ') FILTER (WHERE instr(member, text)) AS "                \
    "matching_columns FROM sonde_reference, wanted GROUP BY module, name, kind "                   \
    "HAVING max(instr(lower(printf('%s %s %s %s', module, name, member, description)), text)) "    \
    "ORDER BY instr(ifnull(name, module), text) = 0, 2"
#define OVERVIEW_SQL                                                                               \
    "SELECT kind, group_concat(ifnull(name, module), ' ') AS names FROM (SELECT *, "               \
    "(row_number() OVER (PARTITION BY kind ORDER BY name, module) - 1) / 20 AS line "              \
    "FROM sonde_reference WHERE role IS NULL AND (module IS NULL OR kind = 'module' "              \
    "OR name GLOB 'sonde_*')) "                                                                    \
    "GROUP BY kind, line"

static bool look_up(ToolCall *call, Error *err)
{
    const char *name = tool_text(call, "name"), *search = tool_text(call, "search");
    if (name && search)
        return error_set(err, ERROR_USAGE, "give name or search, not both");
    Out *sql = out_to_memory(call->arena);
    out_text(sql, "WITH wanted(text) AS (SELECT lower(");
    escape_sql_text(sql, bytes_trim(bytes_of(name ? name : search)));
    out_printf(sql, ")) %s", name ? DESCRIBE_SQL : search ? SEARCH_SQL : OVERVIEW_SQL);

    /* The reference is the same for every recording. */
    Model *empty = model_new(call->arena);
    store_seal(&empty->store);
    SqlOptions options = {.monitor = call->monitor, .sandboxed = true, .packages = call->packages};
    Arena *own = arena_new(call->arena);
    SqlEngine *engine = sql_open(own, empty, &options, err);
    Page page = {.arena = own, .out = call->out, .most_rows = MOST_ROWS};
    if (!engine || !write_page(&page, engine, out_contents(sql), err))
        return false;
    return page.rows > 0 ||
           error_set(err, ERROR_NOT_FOUND, "nothing %s \"%s\"\nSearch for one short word.",
                     name ? "is named" : "mentions", name ? name : search);
}

const Tool schema_tool = {
    .name = "schema",
    .title = "Look up tables and columns",
    .description =
        "Looks up what the query tool can use. With name, it describes a table's columns, a "
        "function's parameters or a module's contents. With search, it finds those that mention a "
        "word. With neither, it lists the core tables and the modules. Every recording has the "
        "same "
        "tables, which are empty if it lacks their data.",
    .parameters =
        (const Parameter[]){
            {"name", PARAMETER_TEXT,
             "A table, view, function, macro or module: \"thread_slice\", \"android.binder\""},
            {"search", PARAMETER_TEXT,
             "Text to find in names, columns and descriptions: \"binder\""},
            {0}},
    .run = look_up,
};
