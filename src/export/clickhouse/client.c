#include "export/clickhouse/client.h"

#include <curl/curl.h>

#include "base/dynlib.h"
#include "base/file.h"
#include "codec/escape.h"

// clang-format off
#define CURL_FUNCTIONS(X) \
    X(curl_easy_init) X(curl_easy_cleanup) X(curl_easy_setopt) X(curl_easy_perform) \
    X(curl_easy_getinfo) X(curl_easy_strerror) X(curl_url) X(curl_url_cleanup) X(curl_url_set) \
    X(curl_url_get) X(curl_free)
// clang-format on
/* These two are also macros that check their arguments. */
#undef curl_easy_setopt
#undef curl_easy_getinfo
DYNLIB_DECLARE(Curl, CURL_FUNCTIONS);

#define URL_FORM "clickhouse://[USER[:PASSWORD]@]HOST[:PORT][/DATABASE][?secure=true]"

enum {
    CONNECT_SECONDS = 10,
    SILENT_SECONDS = 300,
    HTTP_OK = 200,
    MAX_ANSWER_SIZE = 1024 * 1024,
    MAX_MESSAGE_SIZE = 400,
};

struct ClickHouse {
    Curl curl;
    CURL *handle;
    Arena *arena;
    const Monitor *monitor;
    const char *address; /* Without the password, so it may be shown. */
    const char *database;

    uint8_t *answer;
    size_t answer_size;
    int upload_fd;
    uint64_t uploaded;
};

static size_t take_answer(char *data, size_t size, size_t count, void *context)
{
    ClickHouse *server = context;
    if (size * count > MAX_ANSWER_SIZE - server->answer_size)
        return 0;
    memcpy(server->answer + server->answer_size, data, size * count);
    server->answer_size += size * count;
    return size * count;
}

static size_t give_upload(char *buffer, size_t size, size_t count, void *context)
{
    ClickHouse *server = context;
    int64_t got = file_read_at(server->upload_fd, server->uploaded, buffer, size * count);
    server->uploaded += got > 0 ? (uint64_t)got : 0;
    return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

static int check_for_stop(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                          curl_off_t sent)
{
    (void)to_get;
    (void)got;
    (void)to_send;
    (void)sent;
    return monitor_stop_requested(((ClickHouse *)context)->monitor);
}

static const char *url_part(ClickHouse *server, CURLU *url, CURLUPart part, const char *fallback)
{
    char *text = NULL;
    unsigned flags = part == CURLUPART_PORT ? 0 : CURLU_URLDECODE;
    if (server->curl.curl_url_get(url, part, &text, flags) != CURLUE_OK)
        return fallback;
    const char *copy = arena_cstring(server->arena, bytes_of(text));
    server->curl.curl_free(text);
    return copy;
}

static bool read_url(ClickHouse *server, CURLU *url, const char *text, Error *err)
{
    const Curl *curl = &server->curl;
    if (!strstr(text, "://") ||
        curl->curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
        return error_set(err, ERROR_USAGE, "ClickHouse needs an address\nUse --to " URL_FORM);
    const char *query = url_part(server, url, CURLUPART_QUERY, "");
    bool is_secure = strcmp(query, "secure=true") == 0 || strcmp(query, "secure=1") == 0;
    Bytes path = bytes_skip(bytes_of(url_part(server, url, CURLUPART_PATH, "/")), 1);
    Bytes database = bytes_cut(&path, '/');
    if ((*query && !is_secure) || path.len > 0)
        return error_set(err, ERROR_USAGE, "the address has more than Sonde knows\nUse " URL_FORM);

    server->database = database.len ? arena_cstring(server->arena, database) : "default";
    server->address =
        arena_printf(server->arena, "%s://%s:%s", is_secure ? "https" : "http",
                     url_part(server, url, CURLUPART_HOST, ""),
                     url_part(server, url, CURLUPART_PORT, is_secure ? "8443" : "8123"));
    const char *password = url_part(server, url, CURLUPART_PASSWORD, getenv("CLICKHOUSE_PASSWORD"));
    curl->curl_easy_setopt(server->handle, CURLOPT_USERNAME,
                           url_part(server, url, CURLUPART_USER, "default"));
    curl->curl_easy_setopt(server->handle, CURLOPT_PASSWORD, password ? password : "");
    return true;
}

static void close_server(void *context)
{
    ClickHouse *server = context;
    server->curl.curl_easy_cleanup(server->handle);
}

static void configure(ClickHouse *server)
{
    __typeof__(server->curl.curl_easy_setopt) set = server->curl.curl_easy_setopt;
    set(server->handle, CURLOPT_PROXY, "");
    set(server->handle, CURLOPT_NOSIGNAL, 1L);
    set(server->handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    set(server->handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(server->handle, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    set(server->handle, CURLOPT_POST, 1L);
    set(server->handle, CURLOPT_WRITEFUNCTION, take_answer);
    set(server->handle, CURLOPT_WRITEDATA, server);
    set(server->handle, CURLOPT_READFUNCTION, give_upload);
    set(server->handle, CURLOPT_READDATA, server);
    set(server->handle, CURLOPT_XFERINFOFUNCTION, check_for_stop);
    set(server->handle, CURLOPT_XFERINFODATA, server);
    set(server->handle, CURLOPT_NOPROGRESS, 0L);
}

ClickHouse *clickhouse_open(Arena *arena, const char *url, const Monitor *monitor, Error *err)
{
    ClickHouse *server = ARENA_NEW(arena, ClickHouse);
    *server = (ClickHouse){
        .arena = arena, .monitor = monitor, .answer = arena_alloc(arena, MAX_ANSWER_SIZE, 1)};
    if (!DYNLIB_LOAD(&server->curl, CURL_FUNCTIONS, SONDE_LIBCURL, err))
        return NULL;
    arena_on_free(arena, close_server, server);
    server->handle = server->curl.curl_easy_init();
    CURLU *parsed = server->curl.curl_url();
    bool ok = server->handle && parsed ? read_url(server, parsed, url, err)
                                       : error_set(err, ERROR_LIMIT, "libcurl could not start");
    server->curl.curl_url_cleanup(parsed);
    if (ok)
        configure(server);
    return ok ? server : NULL;
}

const char *clickhouse_database(const ClickHouse *server)
{
    return server->database;
}

static bool perform(ClickHouse *server, const char *url, const char *body, uint64_t size,
                    Error *err)
{
    const Curl *curl = &server->curl;
    curl->curl_easy_setopt(server->handle, CURLOPT_URL, url);
    curl->curl_easy_setopt(server->handle, CURLOPT_POSTFIELDS, body);
    curl->curl_easy_setopt(server->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    server->answer_size = 0;
    CURLcode code = curl->curl_easy_perform(server->handle);
    long status = 0;
    curl->curl_easy_getinfo(server->handle, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_OK && status == HTTP_OK)
        return true;
    if (!monitor_continue(server->monitor, err))
        return false;
    Bytes answer =
        bytes_trim((Bytes){server->answer, MIN_OF(server->answer_size, (size_t)MAX_MESSAGE_SIZE)});
    if (status > HTTP_OK)
        return error_set(err, ERROR_IO, "ClickHouse at %s refused, with status %ld: %.*s",
                         server->address, status, BYTES_ARG(answer));
    error_set(err, ERROR_IO, "reaching ClickHouse at %s: %s", server->address,
              curl->curl_easy_strerror(code));
    return error_hint(err, "Check that it runs and that this is its HTTP port, usually 8123.");
}

bool clickhouse_run(ClickHouse *server, const char *sql, Bytes *answer, Error *err)
{
    if (!perform(server, server->address, sql, strlen(sql), err))
        return false;
    if (answer)
        *answer = (Bytes){server->answer, server->answer_size};
    return true;
}

bool clickhouse_upload(ClickHouse *server, const char *sql, int fd, uint64_t size, Error *err)
{
    Arena *scratch = arena_new(server->arena);
    Out *url = out_to_memory(scratch);
    out_printf(url, "%s/?query=", server->address);
    escape_url(url, bytes_of(sql));
    server->upload_fd = fd;
    server->uploaded = 0;
    bool ok = perform(server, out_cstring(url), NULL, size, err);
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
