#include "export/clickhouse/client.h"

#include <stdlib.h>

#include "base/web_client.h"
#include "codec/escape.h"

#define URL_FORM "clickhouse://[USER[:PASSWORD]@]HOST[:PORT][/DATABASE][?secure=true]"

enum { HTTP_OK = 200, MAX_ANSWER_SIZE = 1024 * 1024, MAX_MESSAGE_SIZE = 400 };

struct ClickHouse {
    Arena *arena;
    WebClient *client;
    const char *address; /* Without the password, so it may be shown. */
    const char *database;
    WebAnswer answer;
};

static const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

static bool read_url(ClickHouse *server, const char *text, WebAddress *url, Error *err)
{
    if (!web_address_parse(server->arena, text, url, err))
        return err->kind == ERROR_USAGE &&
               error_set(err, ERROR_USAGE, "ClickHouse needs an address\nUse --to " URL_FORM);
    Bytes query = bytes_of(url->query), path = bytes_skip(bytes_of(url->path), 1);
    bool is_secure = bytes_is(query, "secure=true") || bytes_is(query, "secure=1");
    Bytes database = bytes_cut(&path, '/');
    if ((query.len > 0 && !is_secure) || path.len > 0)
        return error_set(err, ERROR_USAGE, "the address has more than Sonde knows\nUse " URL_FORM);

    server->database = database.len ? arena_cstring(server->arena, database) : "default";
    server->address =
        arena_printf(server->arena, "%s://%s:%s", is_secure ? "https" : "http",
                     or_else(url->host, ""), or_else(url->port, is_secure ? "8443" : "8123"));
    return true;
}

ClickHouse *clickhouse_open(Arena *arena, const char *url, const Monitor *monitor, Error *err)
{
    ClickHouse *server = ARENA_NEW(arena, ClickHouse);
    server->arena = arena;
    WebAddress address;
    if (!read_url(server, url, &address, err))
        return NULL;
    const WebClientOptions options = {
        .user = or_else(address.user, "default"),
        .password = or_else(address.password, or_else(getenv("CLICKHOUSE_PASSWORD"), "")),
        .most_answer_bytes = MAX_ANSWER_SIZE,
        .monitor = monitor,
    };
    server->client = web_client_open(arena, &options, err);
    return server->client ? server : NULL;
}

const char *clickhouse_database(const ClickHouse *server)
{
    return server->database;
}

static bool perform(ClickHouse *server, WebRequest request, Error *err)
{
    WebAnswer *answer = &server->answer;
    bool is_whole = web_client_post(server->client, request, answer, err);
    if (is_whole && answer->status == HTTP_OK)
        return true;
    if (!is_whole && err->kind == ERROR_CANCELLED)
        return false;
    /* A server that refuses an upload may hang up before all of it is sent. */
    Bytes reason = bytes_trim(bytes_take(answer->body, MAX_MESSAGE_SIZE));
    if (is_whole || answer->status > HTTP_OK)
        return error_set(err, ERROR_IO, "ClickHouse at %s refused, with status %ld: %.*s",
                         server->address, answer->status, BYTES_ARG(reason));
    error_wrap(err, "reaching ClickHouse at %s", server->address);
    return error_hint(err, "Check that it runs and that this is its HTTP port, usually 8123.");
}

bool clickhouse_run(ClickHouse *server, const char *sql, Bytes *answer, Error *err)
{
    if (!perform(server, (WebRequest){.url = server->address, .body = bytes_of(sql)}, err))
        return false;
    if (answer)
        *answer = server->answer.body;
    return true;
}

bool clickhouse_upload(ClickHouse *server, const char *sql, int fd, uint64_t size, Error *err)
{
    Arena *scratch = arena_new(server->arena);
    Out *url = out_to_memory(scratch);
    out_printf(url, "%s/?query=", server->address);
    escape_url(url, bytes_of(sql));
    bool ok =
        perform(server, (WebRequest){.url = out_cstring(url), .file = fd, .file_size = size}, err);
    arena_free(scratch);
    return ok;
}

void clickhouse_escape(Out *out, Bytes text, uint8_t quote)
{
    static const char escapes[UINT8_MAX + 1] = {
        ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n',  ['\r'] = 'r',
        ['\b'] = 'b', ['\f'] = 'f', ['\\'] = '\\', ['\''] = '\''};
    out_repeat(out, quote, quote != 0);
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.ptr[i];
        if (escapes[byte] || byte == quote)
            out_byte(out, '\\');
        out_byte(out, escapes[byte] ? (uint8_t)escapes[byte] : byte);
    }
    out_repeat(out, quote, quote != 0);
}
