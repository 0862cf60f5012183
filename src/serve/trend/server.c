#include "serve/trend/server.h"

#include "base/guard.h"
#include "base/os/thread.h"
#include "serve/pages.h"
#include "trend/api.h"
#include "trend/schema.h"

enum { MOST_CONNECTIONS = 8, STATUS_UNAVAILABLE = 503 };

typedef struct {
    Arena *arena; /* NULL while it is closed. */
    Database *db;
    bool in_use;
} Connection;

typedef struct {
    TrendServerOptions options;
    Access *access;
    OsMutex lock; /* Over `in_use` and the monitor. */
    OsCondition freed;
    Connection connections[MOST_CONNECTIONS];
} Server;

typedef struct {
    HttpCall *call;
    const ApiOperation *operation;
    const json_t *arguments;
    Connection *connection;
} Job;

static void disconnect(Connection *connection)
{
    if (connection->arena)
        arena_free(connection->arena);
    connection->arena = NULL;
    connection->db = NULL;
}

static Connection *take_connection(Server *server)
{
    os_mutex_lock(&server->lock);
    size_t at = 0;
    while (server->connections[at].in_use) {
        at = (at + 1) % MOST_CONNECTIONS;
        if (at == 0)
            os_condition_wait(&server->freed, &server->lock);
    }
    server->connections[at].in_use = true;
    os_mutex_unlock(&server->lock);
    return &server->connections[at];
}

static bool work(void *context, Error *err)
{
    const Job *job = context;
    const Server *server = job->call->context;
    Connection *connection = job->connection;
    if (!connection->arena) {
        if (!(connection->arena = arena_new(NULL)))
            return error_set(err, ERROR_IO, "out of memory");
        connection->db = schema_open(connection->arena, server->options.database, false, err);
        if (!connection->db) {
            err->kind = ERROR_IO;
            return false;
        }
    }
    job->call->out->len = 0;
    return api_run(job->call->arena, connection->db, job->operation, job->arguments, job->call->out,
                   err);
}

/* A connection that has been idle may have been closed by the database, so one that fails is
 * replaced. Running a job again is safe, as a run is stored only once. */
static bool work_or_disconnect(Job *job, Error *err)
{
    if (guard_run(work, job, err))
        return true;
    if (err->kind == ERROR_IO || err->kind == ERROR_LIMIT)
        disconnect(job->connection);
    return false;
}

static bool run_job(Job job, Error *err)
{
    Server *server = job.call->context;
    job.connection = take_connection(server);
    bool was_open = job.connection->db != NULL;
    bool ok = work_or_disconnect(&job, err) ||
              (was_open && err->kind == ERROR_IO && work_or_disconnect(&job, err));
    bool is_unavailable = !ok && err->kind == ERROR_IO;

    os_mutex_lock(&server->lock);
    if (is_unavailable)
        monitor_warn(server->options.monitor, "%s", err->message);
    job.connection->in_use = false;
    os_condition_wake_one(&server->freed);
    os_mutex_unlock(&server->lock);
    if (!is_unavailable)
        return ok;
    job.call->status = STATUS_UNAVAILABLE;
    return error_set(err, ERROR_IO, "the database failed\nThe server's log says why.");
}

static const ApiOperation *operation_at(const char *path)
{
    Bytes rest = bytes_of(path);
    if (bytes_is(rest, "/health"))
        return api_find("health");
    return bytes_eat(&rest, API_PREFIX) ? api_find((const char *)rest.ptr) : NULL;
}

static bool answer(HttpCall *call, Error *err)
{
    const ApiOperation *operation = operation_at(call->path);
    bool is_post = strcmp(call->method, "POST") == 0;
    if (!operation || (operation->writes && !is_post))
        return error_set(err, ERROR_NOT_FOUND, "there is no %s %s", call->method, call->path);
    json_t *arguments =
        is_post ? message_parse(call->arena, call->body, err) : message_new(call->arena);
    for (const char *const *name = api_parameters; !is_post && *name; name++)
        message_set(call->arena, arguments, *name, http_param(call, *name, NULL));
    return arguments && run_job((Job){call, operation, arguments}, err);
}

/* The page and the health route hold no data, and need no token. */
static bool admit(HttpCall *call, Error *err)
{
    const Server *server = call->context;
    const ApiOperation *operation = operation_at(call->path);
    Need need = !operation || operation == api_find("health") ? NEED_NOTHING
                : operation->writes                           ? NEED_WRITE
                                                              : NEED_READ;
    if (need == NEED_NOTHING && strcmp(call->method, "POST") == 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no POST %s", call->path);
    return access_admit(server->access, call, need, err);
}

static bool send_page(HttpCall *call, Error *err)
{
    (void)err;
    return pages_send_document(call, "trend", "Trends · Sonde");
}

static void disconnect_all(void *context)
{
    Server *server = context;
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        disconnect(&server->connections[i]);
}

HttpServer *trend_server_start(Arena *arena, const TrendServerOptions *options, Error *err)
{
    static const HttpRoute ROUTES[] = {
        {"GET", "/", send_page},          {"GET", "/assets/*", pages_send_asset},
        {"GET", "/health", answer},       {"GET", API_PREFIX "*", answer},
        {"POST", API_PREFIX "*", answer}, {0},
    };
    static const HttpRoute *const LISTS[] = {ROUTES, NULL};
    if (!access_check_tokens(&options->tokens, options->address, err))
        return NULL;
    Arena *scratch = arena_new(arena);
    bool usable = schema_open(scratch, options->database, true, err) != NULL;
    arena_free(scratch);
    if (!usable)
        return NULL;

    json_object_seed(0); /* Before threads race to do it. */
    Server *server = ARENA_NEW(arena, Server);
    *server = (Server){*options, access_new(arena, options->tokens, options->rate_limit),
                       OS_MUTEX_INIT, OS_CONDITION_INIT};
    arena_on_free(arena, disconnect_all, server);
    HttpOptions http = {.address = options->address,
                        .port = options->port,
                        .routes = LISTS,
                        .admit = admit,
                        .body_limit = options->body_limit,
                        .context = server};
    return http_start(arena, &http, err);
}
