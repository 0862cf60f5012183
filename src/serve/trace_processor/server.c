#include "serve/trace_processor/server.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/lock.h"
#include "codec/proto_writer.h"
#include "config.h"
#include "export/exporter.h"
#include "serve/http.h"
#include "serve/listener.h"
#include "serve/trace_processor/metatrace.h"
#include "serve/trace_processor/results.h"
#include "serve/trace_processor/session.h"
#include "serve/trace_processor/summary/summary.h"

#define WATCH_PERIOD (50 * NS_PER_MS)

enum { MOST_BODY_BYTES = 1 << 30 };

enum { QUERY_SQL = 1 };
enum { EXPORT_FORMAT = 1, EXPORT_FORMAT_SQLITE = 3 };
enum { STATUS_TRACE_NAME = 1, STATUS_VERSION = 2, STATUS_API_VERSION = 3 };
/* Where a reply has its error. */
enum { REPLY_ERROR = 2, SUMMARY_ERROR = 3 };

struct TraceServer {
    HttpServer *http;
    Monitor *monitor;
    Lock *turn; /* Held by the request that has the session. */
    TraceSession *session;
    Metatrace metatrace; /* Under `turn`. */

    Lock *lock;
    const HttpCall *running; /* Under `lock`: the request whose turn it is. */
    bool is_stopping;        /* Under `lock`. */
    Monitor query_monitor;
};

static void set_running(TraceServer *server, const HttpCall *call)
{
    lock_acquire(server->lock);
    server->running = call;
    atomic_store(&server->query_monitor.stop_requested, server->is_stopping);
    lock_release(server->lock);
}

/* Runs `function` on the call, when no other has the session. */
static bool take_turn(HttpCall *call, GuardedFunction function, Error *err)
{
    TraceServer *server = call->context;
    call->content_type = "application/x-protobuf";
    lock_acquire(server->turn);
    set_running(server, call);
    bool ok = guard_run(function, call, err);
    set_running(server, NULL);
    lock_release(server->turn);
    return ok;
}

static TraceSession *session_of(const HttpCall *call)
{
    return ((const TraceServer *)call->context)->session;
}

static Metatrace *metatrace_of(const HttpCall *call)
{
    return &((TraceServer *)call->context)->metatrace;
}

/* Clients do not look at the status, so a failure is an answer with its reason in this field. */
static bool answer_failure(HttpCall *call, uint32_t field, const char *reason)
{
    call->content_type = "application/x-protobuf";
    call->out->len = 0;
    proto_put_text(call->out, field, reason);
    return true;
}

static bool write_status(void *context, Error *err)
{
    (void)err;
    const HttpCall *call = context;
    if (session_of(call)->name)
        proto_put_text(call->out, STATUS_TRACE_NAME, session_of(call)->name);
    proto_put_text(call->out, STATUS_VERSION, "sonde " SONDE_VERSION);
    proto_put_int(call->out, STATUS_API_VERSION, TRACE_SERVER_API_VERSION);
    return true;
}

static bool add_piece(void *context, Error *err)
{
    const HttpCall *call = context;
    return trace_session_append(session_of(call), call->body, err);
}

static bool end_trace(void *context, Error *err)
{
    return trace_session_finish(session_of(context), err);
}

static bool reset_sql(void *context, Error *err)
{
    (void)err;
    trace_session_reset_sql(session_of(context));
    return true;
}

static bool run_query(void *context, Error *err)
{
    const HttpCall *call = context;
    SqlEngine *engine = trace_session_engine(session_of(call), err);
    if (!engine)
        return false;
    /* A query must end before its engine can, and the call outlives its turn. */
    Arena *scratch = arena_new(session_of(call)->engine_arena);
    Bytes sql = proto_find(call->body, QUERY_SQL).bytes;
    int64_t start = clock_monotonic();
    bool ok = results_write_message(scratch, engine, sql, call->out, err);
    arena_free(scratch);
    metatrace_add_query(metatrace_of(call), start, clock_monotonic(), sql);
    return ok;
}

static bool enable_metatrace(void *context, Error *err)
{
    (void)err;
    metatrace_start(metatrace_of(context));
    return true;
}

static bool read_metatrace(void *context, Error *err)
{
    enum { METATRACE = 1 };
    const HttpCall *call = context;
    Metatrace *metatrace = metatrace_of(call);
    if (!metatrace->packets)
        return error_set(err, ERROR_USAGE, "the metatrace was not enabled");
    proto_put_bytes(call->out, METATRACE, out_contents(metatrace->packets));
    metatrace_stop(metatrace);
    return true;
}

static void drop_metatrace(void *metatrace)
{
    metatrace_stop(metatrace);
}

#define SESSION_ROUTE(name)                                                                        \
    static bool name##_route(HttpCall *call, Error *err)                                           \
    {                                                                                              \
        return take_turn(call, name, err) || answer_failure(call, REPLY_ERROR, err->message);      \
    }

SESSION_ROUTE(write_status)
SESSION_ROUTE(add_piece)
SESSION_ROUTE(end_trace)
SESSION_ROUTE(reset_sql)
SESSION_ROUTE(run_query)
SESSION_ROUTE(enable_metatrace)
SESSION_ROUTE(read_metatrace)

static const Model *lend_model(void *session, Arena *arena, const char *name, Error *err)
{
    (void)arena;
    (void)name;
    return trace_session_model(session, err);
}

static bool write_database(void *context, Error *err)
{
    HttpCall *call = context;
    if (proto_find(call->body, EXPORT_FORMAT).value != EXPORT_FORMAT_SQLITE)
        return error_set(err, ERROR_UNSUPPORTED, "Sonde exports only the format sqlite here");
    int replaced;
    Arena *scratch = arena_new(call->arena); /* What borrows the model ends with the turn. */
    Export export = {.arena = scratch,
                     .monitor = &((TraceServer *)call->context)->query_monitor,
                     .destination = file_temporary_named(scratch, &replaced, err),
                     .open = lend_model,
                     .open_context = session_of(call)};
    VEC_PUSH(scratch, &export.recordings, "the trace");
    bool ok = export.destination && export_run(&export, "sqlite", err) &&
              (call->file = file_open(call->arena, export.destination, err)) >= 0;
    arena_free(scratch);
    return ok;
}

/* The Python package would save any reply as the database, so a failure gets none. */
static bool export_route(HttpCall *call, Error *err)
{
    TraceServer *server = call->context;
    call->hangs_up = !take_turn(call, write_database, err);
    if (call->hangs_up) {
        lock_acquire(server->turn);
        monitor_warn(server->monitor, "an export failed: %s", err->message);
        lock_release(server->turn);
    }
    return true;
}

static bool metrics_route(HttpCall *call, Error *err)
{
    (void)err;
    return answer_failure(call, REPLY_ERROR,
                          "Sonde does not have the trace processor's metrics\n"
                          "Query a module's tables instead, or use `sonde summary`.");
}

static bool read_summary_request(Arena *arena, Bytes body, SummaryRequest *request, Error *err)
{
    enum { BINARY_SPECS = 1, TEXT_SPECS, COMPUTATION };
    enum { METRIC_IDS = 1, METADATA_QUERY, ALL_METRICS };
    Bytes computation = proto_find(body, COMPUTATION).bytes;
    request->metadata_query_id = proto_find(computation, METADATA_QUERY).bytes;
    request->wants_all_metrics = proto_find(computation, ALL_METRICS).value != 0;
    ProtoField field;
    for (ProtoReader reader = proto_reader(computation); proto_next(&reader, &field);)
        if (field.number == METRIC_IDS)
            VEC_PUSH(arena, &request->metric_ids, field.bytes);
    for (ProtoReader reader = proto_reader(body); proto_next(&reader, &field);)
        if ((field.number == BINARY_SPECS || field.number == TEXT_SPECS) &&
            !trace_summary_add_spec(
                arena, request, arena_printf(arena, "spec %zu", request->specs.len + 1),
                field.bytes, field.number == TEXT_SPECS ? SPEC_TEXT : SPEC_BINARY, err))
            return false;
    return true;
}

static bool summarize(void *context, Error *err)
{
    enum { FORMAT = 4, FORMAT_TEXT = 1 };
    enum { BINARY_SUMMARY = 1, TEXT_SUMMARY };
    const HttpCall *call = context;
    SqlEngine *engine = trace_session_engine(session_of(call), err);
    SummaryRequest request = {0};
    if (!engine || !read_summary_request(call->arena, call->body, &request, err))
        return false;
    Arena *scratch = arena_new(session_of(call)->engine_arena);
    const Config *summary = trace_summary_compute(scratch, engine, &request, err);
    if (summary && proto_find(call->body, FORMAT).value == FORMAT_TEXT)
        proto_put_bytes(call->out, TEXT_SUMMARY, config_print(summary));
    else if (summary)
        proto_put_bytes(call->out, BINARY_SUMMARY, config_encode(summary));
    arena_free(scratch);
    return summary != NULL;
}

static bool summary_route(HttpCall *call, Error *err)
{
    return take_turn(call, summarize, err) || answer_failure(call, SUMMARY_ERROR, err->message);
}

static bool perfetto_ui_route(HttpCall *call, Error *err)
{
    (void)call;
    return error_set(err, ERROR_UNSUPPORTED,
                     "Sonde does not have the interface that Perfetto UI and --remote use\n"
                     "`sonde open` shows a recording in Perfetto UI.");
}

#define EITHER_METHOD(path, handler)                                                               \
    {"GET", path, handler},                                                                        \
    {                                                                                              \
        "POST", path, handler                                                                      \
    }

static const HttpRoute ROUTES[] = {
    {"POST", "/parse", add_piece_route},
    {"POST", "/query", run_query_route},
    {"POST", "/export", export_route},
    {"POST", "/compute_metric", metrics_route},
    {"POST", "/trace_summary", summary_route},
    {"POST", "/rpc", perfetto_ui_route},
    {"GET", "/websocket", perfetto_ui_route},
    EITHER_METHOD("/status", write_status_route),
    EITHER_METHOD("/notify_eof", end_trace_route),
    EITHER_METHOD("/restore_initial_tables", reset_sql_route),
    EITHER_METHOD("/enable_metatrace", enable_metatrace_route),
    EITHER_METHOD("/disable_and_read_metatrace", read_metatrace_route),
    {0},
};

/* A browser sends no Origin when a page loads an image, but does send one of the others. */
static bool admit(HttpCall *call, Error *err)
{
    if (http_header(call, "Origin") || http_header(call, "Sec-Fetch-Site") ||
        http_header(call, "Referer"))
        return error_set(err, ERROR_PERMISSION, "this server is for programs, not web pages");
    return http_client_user(call) != PEER_OTHER_USER ||
           error_set(err, ERROR_PERMISSION, "this server answers only the user who started it");
}

TraceServer *trace_server_start(Arena *arena, const TraceServerOptions *options, Error *err)
{
    if (options->address && !listener_is_loopback(options->address)) {
        error_set(err, ERROR_USAGE,
                  "this server has no password, so it listens only on 127.0.0.1 or ::1\n"
                  "To reach it from another machine, forward its port with ssh -L.");
        return NULL;
    }
    TraceServer *server = ARENA_NEW(arena, TraceServer);
    server->monitor = options->open.monitor;
    arena_on_free(arena, drop_metatrace, &server->metatrace);
    server->turn = lock_new(arena);
    server->lock = lock_new(arena);
    SqlOptions sql = {
        .monitor = &server->query_monitor, .sandboxed = true, .packages = options->packages};
    server->session = trace_session_new(arena, &options->open, &sql);
    if (options->trace && !trace_session_open(server->session, options->trace, err))
        return NULL;

    static const HttpRoute *const routes[] = {ROUTES, NULL};
    HttpOptions http = {.address = options->address,
                        .port = options->port,
                        .routes = routes,
                        .admit = admit,
                        .body_limit = MOST_BODY_BYTES,
                        .keeps_idle_connections = true,
                        .context = server};
    server->http = http_start(arena, &http, err);
    return server->http ? server : NULL;
}

uint16_t trace_server_port(const TraceServer *server)
{
    return http_port(server->http);
}

void trace_server_watch(TraceServer *server)
{
    for (bool stops = false; !stops;) {
        clock_sleep(WATCH_PERIOD);
        lock_acquire(server->lock);
        server->is_stopping = stops = monitor_stop_requested(server->monitor);
        if (stops || (server->running && http_client_left(server->running)))
            atomic_store(&server->query_monitor.stop_requested, true);
        lock_release(server->lock);
    }
}
