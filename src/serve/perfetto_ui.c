/* This is no serve/http.h server, since its whole purpose is to answer another origin. */
#include "serve/perfetto_ui.h"

#include <ctype.h>
#include <fcntl.h>
#include <microhttpd.h>

#include "base/clock.h"
#include "base/dynlib.h"
#include "base/units.h"
#include "codec/escape.h"
#include "serve/http.h"
#include "serve/listener.h"

#define HTTP_FUNCTIONS(X)                                                                          \
    X(MHD_start_daemon)                                                                            \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_run_wait)                                                                                \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_create_response_from_fd64)                                                               \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)
DYNLIB_DECLARE(Http, HTTP_FUNCTIONS);

enum { POLL_MS = 100, IDLE_SECONDS = 30, MAX_NAME = 100 };

/* A window may be opened only on a click. The UI answers PING once it can take a trace. */
static const char relay_page[] =
    "<!doctype html><html lang=en><meta charset=utf-8><title>Open in Perfetto UI</title>"
    "<style>:root{color-scheme:light dark}body{font:16px system-ui;margin:20vh auto;"
    "max-width:32em;text-align:center}button{font:inherit;padding:.6em 1.2em}</style>"
    "<p id=note></p><button disabled>Open in Perfetto UI</button><script>"
    "const ui = %s, title = %s, note = document.getElementById('note');"
    "const button = document.querySelector('button');"
    "note.textContent = title;"
    "fetch(location.pathname + title).then(reply => reply.arrayBuffer()).then(buffer => {"
    "  button.disabled = false;"
    "  button.onclick = () => {"
    "    const tab = window.open(ui), origin = new URL(ui).origin;"
    "    const timer = setInterval(() => tab.postMessage('PING', origin), 100);"
    "    onmessage = event => {"
    "      if (event.source !== tab || event.data !== 'PONG') return;"
    "      clearInterval(timer);"
    "      onmessage = null;"
    "      tab.postMessage({perfetto: {buffer, title}}, origin);"
    "    };"
    "  };"
    "}, () => { note.textContent = 'The trace is no longer served. Run sonde open again.'; });"
    "</script>";

/* The callbacks run on the waiting thread and do not allocate from the arena. */
struct PerfettoHandover {
    Http http;
    struct MHD_Daemon *daemon;
    Input file;
    const char *origin, *host, *page_path, *file_path, *page, *url;
    unsigned transfers; /* Under way. */
    bool was_fetched;
};

static enum MHD_Result reply(const PerfettoHandover *handover, struct MHD_Connection *connection,
                             unsigned status, const char *type, struct MHD_Response *response)
{
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Access-Control-Allow-Origin", handover->origin},
        {"Access-Control-Allow-Private-Network", "true"},
        {"Cache-Control", "no-cache"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
    };
    if (!response)
        return MHD_NO;
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        handover->http.MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = handover->http.MHD_queue_response(connection, status, response);
    handover->http.MHD_destroy_response(response);
    return result;
}

static enum MHD_Result reply_text(const PerfettoHandover *handover,
                                  struct MHD_Connection *connection, unsigned status,
                                  const char *text)
{
    return reply(handover, connection, status, "text/html; charset=utf-8",
                 handover->http.MHD_create_response_from_buffer(strlen(text), (void *)text,
                                                                MHD_RESPMEM_PERSISTENT));
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  __attribute__((unused)) const char *version,
                                  __attribute__((unused)) const char *upload,
                                  __attribute__((unused)) size_t *upload_size, void **request)
{
    PerfettoHandover *handover = context;
    /* Another site's name can be made to resolve to 127.0.0.1. */
    const char *host =
        handover->http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    bool is_local = bytes_is(bytes_of(host), handover->host);
    bool is_get = strcmp(method, "GET") == 0;
    bool is_file = is_local && strcmp(path, handover->file_path) == 0;
    if (is_local && is_get && strcmp(path, handover->page_path) == 0)
        return reply_text(handover, connection, MHD_HTTP_OK, handover->page);
    if (is_file && strcmp(method, "OPTIONS") == 0)
        return reply_text(handover, connection, MHD_HTTP_NO_CONTENT, "");
    if (!is_file || !(is_get || strcmp(method, "HEAD") == 0))
        return reply_text(handover, connection, MHD_HTTP_NOT_FOUND, "Not found\n");

    int fd = fcntl(handover->file.fd, F_DUPFD_CLOEXEC, 0); /* The response closes it. */
    if (fd < 0)
        return MHD_NO;
    handover->transfers += is_get;
    *request = is_get ? handover : NULL;
    return reply(handover, connection, MHD_HTTP_OK, "application/octet-stream",
                 handover->http.MHD_create_response_from_fd64(handover->file.size, fd));
}

static void on_completed(void *context, __attribute__((unused)) struct MHD_Connection *connection,
                         void **request, enum MHD_RequestTerminationCode how)
{
    PerfettoHandover *handover = context;
    if (!*request)
        return;
    handover->transfers--;
    handover->was_fetched |= how == MHD_REQUEST_TERMINATED_COMPLETED_OK;
}

static void stop_daemon(void *context)
{
    PerfettoHandover *handover = context;
    handover->http.MHD_stop_daemon(handover->daemon);
}

static bool start_daemon(Arena *arena, PerfettoHandover *handover, uint16_t *port, Error *err)
{
    if (!DYNLIB_LOAD(&handover->http, HTTP_FUNCTIONS, SONDE_LIBMICROHTTPD, err))
        return false;
    int fd = listener_open(LISTENER_LOOPBACK, port, err);
    if (fd < 0 && *port == PERFETTO_UI_PORT) {
        *port = 0;
        fd = listener_open(LISTENER_LOOPBACK, port, err);
    }
    if (fd < 0)
        return false;
    handover->daemon = handover->http.MHD_start_daemon(
        MHD_USE_AUTO, 0, NULL, NULL, on_request, handover, MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, handover, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!handover->daemon)
        return error_set(err, ERROR_IO, "the server on 127.0.0.1:%u did not start", *port);
    arena_on_free(arena, stop_daemon, handover);
    return true;
}

/* The scheme, host and port of an address that is plain enough to go into a header, or NULL. */
static const char *origin_of(Arena *arena, const char *address)
{
    Bytes rest = bytes_of(address);
    for (size_t i = 0; i < rest.len; i++)
        if (!isalnum(rest.ptr[i]) && !strchr(":/.-_~[]", rest.ptr[i]))
            return NULL;
    if (!bytes_eat(&rest, "https://") && !bytes_eat(&rest, "http://"))
        return NULL;
    size_t scheme_length = strlen(address) - rest.len;
    size_t host_length = bytes_cut(&rest, '/').len;
    return host_length
               ? arena_cstring(arena, bytes_take(bytes_of(address), scheme_length + host_length))
               : NULL;
}

/* The UI shows this name, and it needs no escaping in an address. */
static const char *plain_name(Arena *arena, const char *path)
{
    char *name = arena_cstring(arena, bytes_take(bytes_basename(bytes_of(path)), MAX_NAME));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(".-", *at))
            *at = '_';
    return name;
}

static const char *as_json(Arena *arena, const char *text)
{
    Out *out = out_to_memory(arena);
    escape_json(out, bytes_of(text));
    return out_cstring(out);
}

static bool choose_addresses(Arena *arena, PerfettoHandover *handover, const char *ui,
                             uint16_t port, Error *err)
{
    const char *token = http_new_token(arena, err);
    if (!token)
        return false;
    const char *name = plain_name(arena, handover->file.name);
    handover->host = arena_printf(arena, "127.0.0.1:%u", port);
    handover->page_path = arena_printf(arena, "/%s/", token);
    handover->file_path = arena_printf(arena, "%s%s", handover->page_path, name);
    handover->page = arena_printf(arena, relay_page, as_json(arena, ui), as_json(arena, name));
    if (port == PERFETTO_UI_PORT)
        handover->url = arena_printf(arena, "%s%s#!/?url=http://%s%s", ui,
                                     bytes_ends_with(bytes_of(ui), "/") ? "" : "/", handover->host,
                                     handover->file_path);
    else
        handover->url = arena_printf(arena, "http://%s%s", handover->host, handover->page_path);
    return true;
}

PerfettoHandover *perfetto_handover_start(Arena *arena, const Input *file, const char *ui,
                                          uint16_t port, Error *err)
{
    PerfettoHandover *handover = ARENA_NEW(arena, PerfettoHandover);
    handover->file = *file;
    handover->origin = origin_of(arena, ui);
    if (!handover->origin) {
        error_set(err, ERROR_USAGE, "%s is not an address like " PERFETTO_UI_ORIGIN, ui);
        return NULL;
    }
    /* The UI unpacks gzip and zip itself. */
    bool ok = (compress_detect(file->head) != COMPRESSION_ZSTD ||
               input_unpack(arena, &handover->file, NULL, err)) &&
              start_daemon(arena, handover, &port, err) &&
              choose_addresses(arena, handover, ui, port, err);
    return ok ? handover : NULL;
}

const char *perfetto_handover_url(const PerfettoHandover *handover)
{
    return handover->url;
}

bool perfetto_handover_wait(PerfettoHandover *handover, int64_t timeout, const Monitor *monitor,
                            Error *err)
{
    int64_t start = clock_monotonic();
    while (!handover->was_fetched) {
        if (!monitor_continue(monitor, err))
            return false;
        if (handover->transfers == 0 && clock_monotonic() - start > timeout)
            return error_set(err, ERROR_IO,
                             "the browser did not fetch the trace within %s\nTry again, and allow "
                             "the page to reach the local network if the browser asks.",
                             units_format(UNIT_NS, (double)timeout).text);
        handover->http.MHD_run_wait(handover->daemon, POLL_MS);
    }
    return true;
}
