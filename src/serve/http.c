#include "serve/http.h"

#include <microhttpd.h>

#include "base/dynlib.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "codec/escape.h"
#include "serve/listener.h"

#define MHD_FUNCTIONS(X)                                                                           \
    X(MHD_start_daemon)                                                                            \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_set_connection_option)                                                                   \
    X(MHD_get_connection_info)                                                                     \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_create_response_from_fd64)                                                               \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)
DYNLIB_DECLARE(Microhttpd, MHD_FUNCTIONS);

enum {
    MOST_CONNECTIONS = 128,
    IDLE_SECONDS = 120,
    CONNECTION_MEMORY = 256 << 10, /* Bounds an address and its headers. */
    THREAD_STACK = 8 << 20,        /* As the main thread has; SQLite's parser needs it. */
    TOKEN_BYTES = 16,
};

#define OWN_CONTENT_ONLY                                                                           \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "              \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static const char *const SAFETY_HEADERS[][2] = {
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    /* Not no-referrer, under which a browser sends "Origin: null" for the page's own forms. */
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

struct HttpServer {
    Microhttpd mhd;
    HttpOptions options;
    struct MHD_Daemon *daemon;
    uint16_t port;
    bool loopback;
};

/* One request, from its headers to the end of its reply. */
typedef struct HttpExchange {
    HttpCall call;
    const HttpServer *server;
    struct MHD_Connection *connection;
    const HttpRoute *route;
    Out *body;
    Bytes received; /* The piece of the body in hand. */
    bool failed;
    Error error;
} HttpExchange;

static const char *look_up(const HttpCall *call, enum MHD_ValueKind kind, const char *name)
{
    const HttpExchange *exchange = call->exchange;
    return exchange->server->mhd.MHD_lookup_connection_value(exchange->connection, kind, name);
}

const char *http_header(const HttpCall *call, const char *name)
{
    return look_up(call, MHD_HEADER_KIND, name);
}

const char *http_param(const HttpCall *call, const char *name, const char *fallback)
{
    const char *value = look_up(call, MHD_GET_ARGUMENT_KIND, name);
    return value ? value : fallback;
}

bool http_param_int(const HttpCall *call, const char *name, int64_t *value, Error *err)
{
    const char *text = http_param(call, name, NULL);
    return !text || bytes_to_int(bytes_of(text), value) ||
           error_set(err, ERROR_USAGE, "%s must be a whole number, not \"%s\"", name, text);
}

bool http_param_flag(const HttpCall *call, const char *name)
{
    Bytes text = bytes_of(http_param(call, name, NULL));
    return text.len > 0 && !bytes_is(text, "0") && !bytes_is_ignoring_case(text, "false");
}

static OsSocket connection_fd(const HttpCall *call)
{
    const HttpExchange *exchange = call->exchange;
    const union MHD_ConnectionInfo *info = exchange->server->mhd.MHD_get_connection_info(
        exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info->connect_fd;
}

PeerUser http_client_user(const HttpCall *call)
{
    return os_peer_user(connection_fd(call));
}

bool http_client_left(const HttpCall *call)
{
    return os_peer_has_left(connection_fd(call));
}

bool http_same_secret(Bytes given, Bytes secret)
{
    volatile uint8_t difference = given.len != secret.len;
    for (size_t i = 0; i < MIN_OF(given.len, secret.len); i++)
        difference |= given.ptr[i] ^ secret.ptr[i];
    return difference == 0;
}

const char *http_new_token(Arena *arena, Error *err)
{
    uint8_t random[TOKEN_BYTES];
    if (!os_random(random, sizeof random)) {
        error_errno(err, "making a token");
        return NULL;
    }
    Out *token = out_to_memory(arena);
    out_hex(token, (Bytes){random, sizeof random});
    return out_cstring(token);
}

/* Any port passes, so that the server can be reached through a tunnel. */
static bool names_this_machine(Bytes host)
{
    size_t colon = bytes_find_last_byte(host, ':');
    int64_t port;
    if (colon != BYTES_NOT_FOUND && bytes_to_int(bytes_skip(host, colon + 1), &port))
        host = bytes_take(host, colon);
    return bytes_is(host, "127.0.0.1") || bytes_is(host, "[::1]") ||
           bytes_is_ignoring_case(host, "localhost");
}

static bool check_caller(HttpExchange *exchange, Error *err)
{
    HttpCall *call = &exchange->call;
    Bytes host = bytes_of(http_header(call, "Host"));
    if (exchange->server->loopback && !names_this_machine(host))
        return error_set(err, ERROR_PERMISSION,
                         "this server answers only as 127.0.0.1 or localhost");

    Bytes origin = bytes_of(http_header(call, "Origin"));
    bool is_invited = bytes_is(origin, exchange->server->options.other_origin) && origin.len > 0;
    if (origin.ptr && !is_invited &&
        !((bytes_eat(&origin, "http://") || bytes_eat(&origin, "https://")) &&
          bytes_equal(origin, host)))
        return error_set(err, ERROR_PERMISSION, "requests from other sites are refused");

    const char *token = exchange->server->options.token;
    if (!token)
        return true;
    Bytes rest = bytes_skip(bytes_of(call->path), 1);
    size_t slash = bytes_find_byte(rest, '/');
    if (slash == BYTES_NOT_FOUND || !http_same_secret(bytes_take(rest, slash), bytes_of(token))) {
        error_set(err, ERROR_PERMISSION, "the address lacks this server's token");
        return error_hint(err, "Open the whole address that it printed, with its last slash.");
    }
    call->path = (const char *)rest.ptr + slash;
    return true;
}

static bool matches(HttpCall *call, const char *pattern)
{
    const char *path = call->path;
    size_t count = 0;
    for (; *pattern; pattern++) {
        size_t len = *pattern == '*' ? strcspn(path, "/") : *pattern == *path;
        if (len == 0)
            return false;
        if (*pattern == '*' && count < HTTP_MOST_WILDCARDS)
            call->wildcards[count++] = arena_cstring(call->arena, bytes_take(bytes_of(path), len));
        path += len;
    }
    return *path == '\0';
}

static bool find_route(HttpExchange *exchange, Error *err)
{
    HttpCall *call = &exchange->call;
    const char *method = strcmp(call->method, "HEAD") == 0 ? "GET" : call->method;
    for (const HttpRoute *const *list = exchange->server->options.routes; *list; list++) {
        for (const HttpRoute *route = *list; route->method; route++) {
            if (!matches(call, route->path))
                continue;
            bool found = strcmp(route->method, method) == 0;
            call->status = found ? MHD_HTTP_OK : MHD_HTTP_METHOD_NOT_ALLOWED;
            exchange->route = route;
            if (found)
                return true;
        }
    }
    return error_set(err, ERROR_NOT_FOUND, "there is no %s %s", call->method, call->path);
}

static bool begin(void *context, Error *err)
{
    HttpExchange *exchange = context;
    HttpCall *call = &exchange->call;
    const HttpOptions *options = &exchange->server->options;
    if (!check_caller(exchange, err) || (options->admit && !options->admit(call, err)) ||
        !find_route(exchange, err))
        return false;
    if (options->keeps_idle_connections)
        exchange->server->mhd.MHD_set_connection_option(exchange->connection,
                                                        MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    return !exchange->route->uploads || (call->upload = file_temporary(call->arena, err)) >= 0;
}

static bool receive(void *context, Error *err)
{
    HttpExchange *exchange = context;
    if (exchange->route->uploads)
        return file_write_all(exchange->call.upload, exchange->received) ||
               error_errno(err, "storing the upload");
    size_t limit = exchange->server->options.body_limit;
    if (exchange->received.len > limit - exchange->body->len)
        return error_set(err, ERROR_LIMIT, "a request's body may have %zu bytes at most", limit);
    out_bytes(exchange->body, exchange->received);
    return true;
}

static bool handle(void *context, Error *err)
{
    HttpExchange *exchange = context;
    HttpCall *call = &exchange->call;
    call->body = out_contents(exchange->body);
    if (call->upload >= 0 && !os_seek(call->upload, 0))
        return error_errno(err, "reading the upload");
    return exchange->route->handle(call, err);
}

static unsigned status_of(ErrorKind kind)
{
    enum { TOO_LARGE = 413, UNPROCESSABLE = 422 }; /* Their names differ between releases. */
    static const unsigned STATUSES[] = {
        [ERROR_NONE] = MHD_HTTP_INTERNAL_SERVER_ERROR, [ERROR_USAGE] = MHD_HTTP_BAD_REQUEST,
        [ERROR_NOT_FOUND] = MHD_HTTP_NOT_FOUND,        [ERROR_PERMISSION] = MHD_HTTP_FORBIDDEN,
        [ERROR_IO] = MHD_HTTP_INTERNAL_SERVER_ERROR,   [ERROR_CORRUPT] = UNPROCESSABLE,
        [ERROR_UNSUPPORTED] = UNPROCESSABLE,           [ERROR_LIMIT] = TOO_LARGE,
        [ERROR_CANCELLED] = MHD_HTTP_CONFLICT,
    };
    return STATUSES[kind];
}

static void put_failure(HttpCall *call, const Error *error)
{
    if (call->status == MHD_HTTP_OK)
        call->status = status_of(error->kind);
    call->out->len = 0;
    call->file = -1;
    call->download_name = NULL;
    call->content_type = "application/json";
    call->json = (JsonWriter){call->out};
    json_begin_object(&call->json, NULL);
    json_put_string(&call->json, "error", error->message);
    json_end_object(&call->json);
}

static struct MHD_Response *make_response(const Microhttpd *mhd, const HttpCall *call)
{
    if (call->file < 0)
        return mhd->MHD_create_response_from_buffer(call->out->len, call->out->data,
                                                    MHD_RESPMEM_PERSISTENT);
    OsStatus status;
    int copy = os_status_of_open(call->file, &status) ? os_duplicate(call->file) : -1;
    struct MHD_Response *response =
        copy < 0 ? NULL : mhd->MHD_create_response_from_fd64(status.size, copy);
    if (!response && copy >= 0)
        os_close(copy);
    return response;
}

static bool reply(void *context, Error *err)
{
    HttpExchange *exchange = context;
    HttpCall *call = &exchange->call;
    const Microhttpd *mhd = &exchange->server->mhd;
    if (exchange->failed)
        put_failure(call, &exchange->error);
    Out *disposition = out_to_memory(call->arena);
    out_text(disposition, "attachment; filename*=UTF-8''");
    escape_url(disposition, bytes_of(call->download_name));
    const char *saved_as = out_cstring(disposition);

    struct MHD_Response *response = make_response(mhd, call);
    if (!response)
        return error_set(err, ERROR_LIMIT, "no memory for a reply");
    const HttpOptions *options = &exchange->server->options;
    mhd->MHD_add_response_header(response, "Content-Type", call->content_type);
    mhd->MHD_add_response_header(response, "Content-Security-Policy",
                                 options->content_policy ? options->content_policy
                                                         : OWN_CONTENT_ONLY);
    if (options->other_origin) {
        mhd->MHD_add_response_header(response, "Access-Control-Allow-Origin",
                                     options->other_origin);
        mhd->MHD_add_response_header(response, "Access-Control-Allow-Private-Network", "true");
    }
    if (call->download_name)
        mhd->MHD_add_response_header(response, "Content-Disposition", saved_as);
    if (call->header.name)
        mhd->MHD_add_response_header(response, call->header.name, call->header.value);
    for (size_t i = 0; i < COUNT_OF(SAFETY_HEADERS); i++)
        mhd->MHD_add_response_header(response, SAFETY_HEADERS[i][0], SAFETY_HEADERS[i][1]);
    bool queued = mhd->MHD_queue_response(exchange->connection, call->status, response) == MHD_YES;
    mhd->MHD_destroy_response(response);
    return queued || error_set(err, ERROR_IO, "the connection is closed");
}

typedef struct {
    HttpCall call;
    HttpExchange *exchange;
} Opening;

static bool open_exchange(void *context, Error *err)
{
    (void)err;
    Opening *opening = context;
    HttpExchange *exchange = ARENA_NEW(opening->call.arena, HttpExchange);
    HttpCall *call = &exchange->call;
    *call = opening->call;
    call->exchange = exchange;
    call->upload = call->file = -1;
    call->status = MHD_HTTP_OK;
    call->content_type = "application/json";
    call->json.out = call->out = out_to_memory(call->arena);
    exchange->body = out_to_memory(call->arena);
    opening->exchange = exchange;
    return true;
}

static enum MHD_Result send_reply(HttpExchange *exchange)
{
    Error ignored;
    return !exchange->call.hangs_up && guard_run(reply, exchange, &ignored) ? MHD_YES : MHD_NO;
}

/* Called once with the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state)
{
    (void)version;
    const HttpServer *server = context;
    HttpExchange *exchange = *state;
    if (!exchange) {
        Opening opening = {{arena_new(NULL), server->options.context, method, url}};
        Error ignored;
        if (!opening.call.arena)
            return MHD_NO;
        if (!guard_run(open_exchange, &opening, &ignored)) {
            arena_free(opening.call.arena);
            return MHD_NO;
        }
        *state = exchange = opening.exchange;
        exchange->server = server;
        exchange->connection = connection;
        exchange->failed = !guard_run(begin, exchange, &exchange->error);
        return exchange->failed ? send_reply(exchange) : MHD_YES;
    }
    /* After a failure the rest of the body is dropped, since no reply can be sent before it. */
    exchange->received = (Bytes){(const uint8_t *)data, *size};
    *size = 0;
    bool ended = exchange->received.len == 0;
    exchange->failed =
        exchange->failed || !guard_run(ended ? handle : receive, exchange, &exchange->error);
    return ended ? send_reply(exchange) : MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    const HttpExchange *exchange = *state;
    if (exchange && exchange->call.on_sent)
        exchange->call.on_sent(exchange->call.context,
                               reason == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    if (exchange)
        arena_free(exchange->call.arena);
    *state = NULL;
}

static void stop(void *context)
{
    const HttpServer *server = context;
    if (server->daemon)
        server->mhd.MHD_stop_daemon(server->daemon);
}

HttpServer *http_start(Arena *arena, const HttpOptions *options, Error *err)
{
    HttpServer *server = ARENA_NEW(arena, HttpServer);
    server->options = *options;
    const char *address = options->address ? options->address : LISTENER_LOOPBACK;
    server->port = options->port;
    server->options.body_limit =
        options->body_limit ? options->body_limit : HTTP_DEFAULT_BODY_LIMIT;
    server->loopback = listener_is_loopback(address);
    arena_on_free(arena, stop, server);

    /* Sonde binds the socket itself, to say why that failed. It does so before the library loads,
     * so that a client that has just started us waits for its answer: Perfetto's Python package
     * sleeps for a second if it is refused. */
    OsSocket listener;
    if (!os_listen(address, &server->port, &listener, err))
        return NULL;
    if (!DYNLIB_LOAD(&server->mhd, MHD_FUNCTIONS, SONDE_LIBMICROHTTPD, err)) {
        os_close_socket(listener);
        return NULL;
    }
    server->daemon = server->mhd.MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_AUTO |
            MHD_USE_ITC,
        0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY, MHD_OPTION_THREAD_STACK_SIZE,
        (size_t)THREAD_STACK, MHD_OPTION_END);
    if (!server->daemon)
        error_set(err, ERROR_IO, "the HTTP server did not start");
    return server->daemon ? server : NULL;
}

uint16_t http_port(const HttpServer *server)
{
    return server->port;
}
