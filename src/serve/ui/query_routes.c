/* SQL, in a session that the request names. */

#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/os/thread.h"
#include "serve/ui/routes.h"

#define WATCH_PERIOD (20 * NS_PER_MS)

typedef struct Request {
    const View *view;
    bool (*function)(const View *view, SqlSession *session, Error *err);
    SqlSession *session;
    atomic_bool answered;
} Request;

/* A query is cancelled by hanging up, which closing or reloading the tab does too. */
static void *watch(void *context)
{
    Request *request = context;
    while (!atomic_load(&request->answered)) {
        if (http_client_left(request->view->call) ||
            monitor_stop_requested(&request->view->recording->monitor))
            atomic_store(&request->session->monitor.stop_requested, true);
        clock_sleep(WATCH_PERIOD);
    }
    return NULL;
}

static bool run_in_session(void *context, Error *err)
{
    const Request *request = context;
    SqlSession *session = request->session;
    OpenRecording *recording = request->view->recording;
    if (!session->engine) {
        sql_session_clear(session);
        if (!(session->arena = arena_new(NULL)))
            return error_set(err, ERROR_LIMIT, "out of memory");
        SqlOptions options = {&session->monitor, .sandboxed = true};
        session->engine = sql_open(session->arena, recording->model, &options, err);
    }
    return session->engine && request->function(request->view, session, err);
}

static bool run_watched(Request *request, Error *err)
{
    OsThread watcher;
    atomic_store(&request->session->monitor.stop_requested, false);
    if (!os_thread_start(&watcher, 0, watch, request))
        return error_set(err, ERROR_LIMIT, "no thread could be started");
    bool ok = guard_run(run_in_session, request, err);
    atomic_store(&request->answered, true);
    os_thread_join(watcher);
    return ok;
}

static bool with_session(const View *view, Error *err)
{
    Request *request = view->context;
    SqlSessions *sessions = view->recording->sessions;
    const char *name = http_param(view->call, "session", "");
    request->view = view;
    request->session = sql_sessions_acquire(sessions, *name ? name : "default", err);
    if (!request->session)
        return false;
    bool ok = run_watched(request, err);
    sql_sessions_release(sessions, request->session);
    return ok;
}

static const char *why_sessions_end(const View *view)
{
    return view->entry.state == LIBRARY_UNFINISHED
               ? "an unfinished recording is read afresh for each query"
               : "Sonde ended this tab's SQL session to make room for other recordings or tabs";
}

static bool run_query(const View *view, SqlSession *session, Error *err)
{
    HttpCall *call = view->call;
    session->lost_tables |= !session->result_arena && http_param_flag(call, "made_tables");
    session->result = NULL;
    if (session->result_arena)
        arena_free(session->result_arena);
    session->result_arena = NULL;
    session->result_arena = arena_new(session->arena);
    session->result = result_start(session->result_arena, session->engine, call->body, err);
    if (session->result && result_write_page(session->result, 0, &call->json, err))
        return true;

    if (session->lost_tables && strstr(err->message, "no such "))
        (void)error_hint(err, "What you created earlier is gone, since %s. History has its SQL.",
                         why_sessions_end(view));
    /* Wrong SQL is an answer to the request, not a failure of it. */
    call->out->len = 0;
    call->json = (JsonWriter){call->out};
    json_begin_object(&call->json, NULL);
    json_put_string(&call->json, "error", err->message);
    json_end_object(&call->json);
    return true;
}

static bool has_result(const View *view, const SqlSession *session, Error *err)
{
    if (!session->result_arena)
        return error_set(err, ERROR_NOT_FOUND, "the result is gone, since %s\nRun the query again.",
                         why_sessions_end(view));
    return session->result ||
           error_set(err, ERROR_NOT_FOUND, "the result is gone\nRun the query again.");
}

static bool turn_page(const View *view, SqlSession *session, Error *err)
{
    int64_t offset = 0;
    if (!http_param_int(view->call, "offset", &offset, err) || !has_result(view, session, err))
        return false;
    if (offset < 0 || offset % RESULT_PAGE_ROWS != 0)
        return error_set(err, ERROR_USAGE, "offset must be a multiple of %d", RESULT_PAGE_ROWS);
    return result_write_page(session->result, (size_t)offset / RESULT_PAGE_ROWS, &view->call->json,
                             err);
}

static bool download_csv(const View *view, SqlSession *session, Error *err)
{
    HttpCall *call = view->call;
    if (!has_result(view, session, err))
        return false;
    for (bool more = true; more;) {
        if (!result_fetch(session->result, &more, err))
            return false;
    }
    /* The session may drop its file before the reply has been sent. */
    int csv = result_csv(session->result, err);
    call->file = csv < 0 ? -1 : file_open(call->arena, os_path_of_open(call->arena, csv), err);
    call->content_type = "text/csv; charset=utf-8";
    call->download_name = "query.csv";
    return call->file >= 0;
}

/* An array with an item for each row. */
static bool list_reference(const View *view, SqlSession *session, const char *sql,
                           void (*write_row)(JsonWriter *json, const Value *row), Error *err)
{
    JsonWriter *json = &view->call->json;
    Arena *scratch = arena_new(session->arena);
    SqlQuery *query = sql_start(scratch, session->engine, (SqlScript){bytes_of(sql)});
    json_begin_array(json, NULL);
    while (sql_next_result(query, err)) {
        while (sql_next_row(query, err))
            write_row(json, query->row);
    }
    json_end_array(json);
    arena_free(scratch);
    return err->kind == ERROR_NONE;
}

static void write_name(JsonWriter *json, const Value *row)
{
    json_put(json, NULL, row[0]);
}

static bool list_names(const View *view, SqlSession *session, Error *err)
{
    return list_reference(view, session,
                          "select name from sonde_reference where name is not null union "
                          "select member from sonde_reference where role = 'column'",
                          write_name, err);
}

static void write_schema_entry(JsonWriter *json, const Value *row)
{
    json_begin_object(json, NULL);
    json_put(json, "kind", row[0]);
    json_put(json, "module", row[1]);
    json_put(json, "name", row[2]);
    json_begin_array(json, "columns");
    for (Bytes columns = row[3].bytes; columns.len > 0;)
        json_put_text(json, NULL, bytes_cut(&columns, ','));
    json_end_array(json);
    json_end_object(json);
}

static bool list_schema(const View *view, SqlSession *session, Error *err)
{
    return list_reference(view, session,
                          "select kind, ifnull(module, ''), ifnull(name, ''), "
                          "ifnull(group_concat(member) filter (where role = 'column'), '') "
                          "from sonde_reference group by 1, 2, 3",
                          write_schema_entry, err);
}

#define SESSION_ROUTE(name)                                                                        \
    static bool name##_route(HttpCall *call, Error *err)                                           \
    {                                                                                              \
        Request request = {.function = (name)};                                                    \
        return ui_with_recording(call, call->wildcards[0], with_session, &request, err);           \
    }

SESSION_ROUTE(run_query)
SESSION_ROUTE(turn_page)
SESSION_ROUTE(download_csv)
SESSION_ROUTE(list_names)
SESSION_ROUTE(list_schema)

const HttpRoute query_routes[] = {
    {"POST", "/api/recordings/*/query", run_query_route},
    {"GET", "/api/recordings/*/query", turn_page_route},
    {"GET", "/api/recordings/*/query/csv", download_csv_route},
    {"GET", "/api/recordings/*/names", list_names_route},
    {"GET", "/api/recordings/*/schema", list_schema_route},
    {0},
};
