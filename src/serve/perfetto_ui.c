#include "serve/perfetto_ui.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/units.h"
#include "codec/escape.h"
#include "import/perf/plain_copy.h"
#include "serve/http.h"

enum { MAX_NAME = 100, STATUS_NO_CONTENT = 204 };

#define POLL_PAUSE (20 * NS_PER_MS)
#define RELAY_POLICY                                                                               \
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "                  \
    "connect-src 'self'; frame-ancestors 'none'"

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

struct PerfettoHandover {
    Input file;
    const char *name, *page, *url;
    atomic_uint transfers; /* Under way. */
    atomic_bool was_fetched;
};

static bool send_page(HttpCall *call, Error *err)
{
    (void)err;
    call->content_type = "text/html; charset=utf-8";
    out_text(call->out, ((PerfettoHandover *)call->context)->page);
    return true;
}

static void end_transfer(void *context, bool is_whole)
{
    PerfettoHandover *handover = context;
    if (is_whole)
        handover->was_fetched = true;
    handover->transfers--;
}

static bool send_file(HttpCall *call, Error *err)
{
    PerfettoHandover *handover = call->context;
    if (strcmp(call->wildcards[0], handover->name) != 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no such file");
    call->content_type = "application/octet-stream";
    call->file = handover->file.fd;
    if (strcmp(call->method, "GET") == 0) {
        handover->transfers++;
        call->on_sent = end_transfer;
    }
    return true;
}

/* A browser asks this before it lets a page reach the local network. */
static bool allow_fetch(HttpCall *call, Error *err)
{
    (void)err;
    call->status = STATUS_NO_CONTENT;
    return true;
}

static const HttpRoute ROUTES[] = {
    {"GET", "/", send_page},
    {"GET", "/*", send_file},
    {"OPTIONS", "/*", allow_fetch},
    {0},
};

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
    char *name = arena_cstring(arena, bytes_take(path_last_name(path), MAX_NAME));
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

static bool start_server(Arena *arena, PerfettoHandover *handover, const char *ui,
                         HttpOptions options, Error *err)
{
    static const HttpRoute *const routes[] = {ROUTES, NULL};
    options.routes = routes;
    options.content_policy = RELAY_POLICY;
    options.context = handover;
    if (!(options.token = http_new_token(arena, err)))
        return false;
    HttpServer *server = http_start(arena, &options, err);
    if (!server && options.port == PERFETTO_UI_PORT) {
        options.port = 0;
        server = http_start(arena, &options, err);
    }
    if (!server)
        return false;

    handover->url =
        arena_printf(arena, "http://127.0.0.1:%u/%s/", http_port(server), options.token);
    if (http_port(server) == PERFETTO_UI_PORT)
        handover->url = arena_printf(arena, "%s%s#!/?url=%s%s", ui,
                                     bytes_ends_with(bytes_of(ui), "/") ? "" : "/", handover->url,
                                     handover->name);
    return true;
}

PerfettoHandover *perfetto_handover_start(Arena *arena, const Input *file, const char *ui,
                                          uint16_t port, Error *err)
{
    HttpOptions options = {.port = port, .other_origin = origin_of(arena, ui)};
    if (!options.other_origin) {
        error_set(err, ERROR_USAGE, "%s is not an address like " PERFETTO_UI_ORIGIN, ui);
        return NULL;
    }
    PerfettoHandover *handover = ARENA_NEW(arena, PerfettoHandover);
    handover->file = *file;
    handover->name = plain_name(arena, file->name);
    handover->page =
        arena_printf(arena, relay_page, as_json(arena, ui), as_json(arena, handover->name));
    /* The UI unpacks gzip and zip itself. */
    bool ok = (compress_detect(file->head) != COMPRESSION_ZSTD ||
               input_unpack(arena, &handover->file, NULL, err)) &&
              perf_plain_copy(arena, &handover->file, err) &&
              start_server(arena, handover, ui, options, err);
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
        if (handover->transfers == 0 && !handover->was_fetched &&
            clock_monotonic() - start > timeout)
            return error_set(err, ERROR_IO,
                             "the browser did not fetch the trace within %s\nTry again, and allow "
                             "the page to reach the local network if the browser asks.",
                             units_format(UNIT_NS, (double)timeout).text);
        clock_sleep(POLL_PAUSE);
    }
    return true;
}
