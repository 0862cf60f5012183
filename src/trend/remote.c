#include "trend/remote.h"

#include <curl/curl.h>

#include "base/clock.h"
#include "base/dynlib.h"
#include "base/guard.h"
#include "base/hash.h"
#include "trend/api.h"

// clang-format off
#define CURL_FUNCTIONS(X) \
    X(curl_slist_append) X(curl_slist_free_all) X(curl_easy_init) X(curl_easy_setopt) \
    X(curl_easy_perform) X(curl_easy_getinfo) X(curl_easy_strerror) X(curl_easy_cleanup)
// clang-format on
#undef curl_easy_getinfo
#undef curl_easy_setopt
DYNLIB_DECLARE(Libcurl, CURL_FUNCTIONS);

enum {
    CONNECT_SECONDS = 10,
    ANSWER_SECONDS = 300,
    LONGEST_REQUESTED_SECONDS = 60,
    MOST_ANSWER_BYTES = 1 << 30,
    STATUS_OK = 200,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_TOO_LARGE = 413,
    STATUS_TOO_MANY = 429,
    STATUS_SERVER_FAULT = 500,
};

#define FIRST_PAUSE (500 * NS_PER_MS)
#define LONGEST_PAUSE (30 * NS_PER_SECOND)

struct Remote {
    Arena *arena;
    Libcurl curl;
    CURL *handle;
    struct curl_slist *headers;
    const char *url;
    int64_t retries;
    Monitor *monitor;
    Out *answer;
    Bytes piece;
};

static bool append_piece(void *context, Error *err)
{
    Remote *remote = context;
    out_bytes(remote->answer, remote->piece);
    return remote->answer->len <= MOST_ANSWER_BYTES || error_set(err, ERROR_LIMIT, "too long");
}

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    Remote *remote = context;
    Error told_by_libcurl;
    remote->piece = (Bytes){(const uint8_t *)data, size * count};
    return guard_run(append_piece, remote, &told_by_libcurl) ? remote->piece.len : 0;
}

static void close_remote(void *context)
{
    Remote *remote = context;
    remote->curl.curl_easy_cleanup(remote->handle);
    remote->curl.curl_slist_free_all(remote->headers);
}

static void configure(Remote *remote, const char *token)
{
    const Libcurl *curl = &remote->curl;
    CURL *handle = remote->handle;
    remote->headers = curl->curl_slist_append(NULL, "Content-Type: application/json");
    if (token && remote->headers)
        curl->curl_slist_append(remote->headers,
                                arena_printf(remote->arena, "Authorization: Bearer %s", token));
    curl->curl_easy_setopt(handle, CURLOPT_HTTPHEADER, remote->headers);
    curl->curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl->curl_easy_setopt(handle, CURLOPT_WRITEDATA, remote);
    curl->curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl->curl_easy_setopt(handle, CURLOPT_TIMEOUT, (long)ANSWER_SECONDS);
    curl->curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* A proxy could read the token of a plain request, so only TLS goes through one. */
    if (!bytes_starts_with(bytes_of(remote->url), "https:"))
        curl->curl_easy_setopt(handle, CURLOPT_PROXY, "");
    const char *authorities = getenv("CURL_CA_BUNDLE");
    if (authorities && *authorities)
        curl->curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
}

Remote *remote_open(Arena *arena, const char *url, const char *token, int64_t retries,
                    Monitor *monitor, Error *err)
{
    Bytes address = bytes_trim(bytes_of(url));
    while (bytes_ends_with(address, "/"))
        address.len--;
    if ((!bytes_starts_with(address, "http://") && !bytes_starts_with(address, "https://")) ||
        strpbrk(url, "@?#")) {
        error_set(err, ERROR_USAGE, "--server takes an address such as https://perf.example.com");
        error_hint(err, "A token goes in SONDE_TREND_TOKEN, not in the address.");
        return NULL;
    }
    Remote *remote = ARENA_NEW(arena, Remote);
    *remote = (Remote){.arena = arena,
                       .url = arena_cstring(arena, address),
                       .retries = retries,
                       .monitor = monitor,
                       .answer = out_to_memory(arena)};
    if (!DYNLIB_LOAD(&remote->curl, CURL_FUNCTIONS, SONDE_LIBCURL, err))
        return NULL;
    arena_on_free(arena, close_remote, remote);
    if (!(remote->handle = remote->curl.curl_easy_init())) {
        error_set(err, ERROR_IO, "libcurl could not start");
        return NULL;
    }
    configure(remote, token);
    return remote;
}

const char *remote_url(const Remote *remote)
{
    return remote->url;
}

/* Only a refusal in Sonde's own words is final: another may come from a proxy set up wrongly. */
static bool refuse(const Remote *remote, long status, Error *err)
{
    const json_t *body = message_parse(remote->arena, out_contents(remote->answer), err);
    const char *reason = message_text(body, "error");
    if (!*reason)
        return error_set(err, ERROR_IO,
                         "%s answered with status %ld\nCheck that it is a Sonde trend server.",
                         remote->url, status);
    ErrorKind kind = status == STATUS_BAD_REQUEST ? ERROR_USAGE
                     : status == STATUS_TOO_LARGE ? ERROR_LIMIT
                     : status == STATUS_UNAUTHORIZED || status == STATUS_FORBIDDEN
                         ? ERROR_PERMISSION
                         : ERROR_IO;
    return error_set(err, kind, "%s: %s", remote->url, reason);
}

static bool attempt(Remote *remote, bool *may_pass, Error *err)
{
    remote->answer->len = 0;
    CURLcode code = remote->curl.curl_easy_perform(remote->handle);
    if (code != CURLE_OK) {
        *may_pass = code != CURLE_URL_MALFORMAT && code != CURLE_PEER_FAILED_VERIFICATION;
        return error_set(err, ERROR_IO, "reaching %s: %s", remote->url,
                         remote->curl.curl_easy_strerror(code));
    }
    long status = 0;
    remote->curl.curl_easy_getinfo(remote->handle, CURLINFO_RESPONSE_CODE, &status);
    *may_pass = status == STATUS_TOO_MANY || status >= STATUS_SERVER_FAULT;
    /* A proxy's login page must not pass for an acknowledgement. */
    return (status == STATUS_OK &&
            bytes_starts_with(out_contents(remote->answer), "{\"version\":")) ||
           refuse(remote, status, err);
}

/* What the last answer's Retry-After asks for, or zero. */
static int64_t requested_pause(const Remote *remote)
{
    curl_off_t seconds = 0;
    remote->curl.curl_easy_getinfo(remote->handle, CURLINFO_RETRY_AFTER, &seconds);
    return MAX_OF(0, MIN_OF(seconds, LONGEST_REQUESTED_SECONDS)) * NS_PER_SECOND;
}

bool remote_ask(Remote *remote, const char *operation, Bytes request, Bytes *answer, Error *err)
{
    const char *url = arena_printf(remote->arena, "%s" API_PREFIX "%s", remote->url, operation);
    remote->curl.curl_easy_setopt(remote->handle, CURLOPT_URL, url);
    remote->curl.curl_easy_setopt(remote->handle, CURLOPT_POSTFIELDS, request.ptr);
    remote->curl.curl_easy_setopt(remote->handle, CURLOPT_POSTFIELDSIZE, (long)request.len);
    bool may_pass;
    for (int64_t tries = 0, pause = FIRST_PAUSE; !attempt(remote, &may_pass, err); tries++) {
        if (!may_pass || tries >= remote->retries)
            return false;
        if (tries == 0)
            monitor_info(remote->monitor, "%s; trying again", err->message);
        /* Clients that failed together should not come back together. */
        uint64_t jitter = hash_u64((uint64_t)clock_monotonic()) % (uint64_t)pause;
        clock_sleep(MAX_OF(pause / 2, requested_pause(remote)) + (int64_t)jitter);
        pause = MIN_OF(2 * pause, LONGEST_PAUSE);
    }
    *answer = out_contents(remote->answer);
    return true;
}
