#include "trend/remote.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/web_client.h"
#include "trend/api.h"

enum {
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
    WebClient *client;
    const char *url;
    int64_t retries;
    Monitor *monitor;
    WebAnswer answer;
};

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
    const WebClientOptions options = {.content_type = "application/json",
                                      .bearer_token = token,
                                      .may_use_proxy = true,
                                      .most_seconds = ANSWER_SECONDS,
                                      .most_answer_bytes = MOST_ANSWER_BYTES};
    Remote *remote = ARENA_NEW(arena, Remote);
    *remote = (Remote){.arena = arena,
                       .client = web_client_open(arena, &options, err),
                       .url = arena_cstring(arena, address),
                       .retries = retries,
                       .monitor = monitor};
    return remote->client ? remote : NULL;
}

const char *remote_url(const Remote *remote)
{
    return remote->url;
}

/* Only a refusal in Sonde's own words is final: another may come from a proxy set up wrongly. */
static bool refuse(const Remote *remote, long status, Error *err)
{
    const json_t *body = message_parse(remote->arena, remote->answer.body, err);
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

static bool attempt(Remote *remote, WebRequest request, bool *may_pass, Error *err)
{
    if (!web_client_post(remote->client, request, &remote->answer, err)) {
        *may_pass = !remote->answer.is_hopeless;
        return error_wrap(err, "reaching %s", remote->url);
    }
    long status = remote->answer.status;
    *may_pass = status == STATUS_TOO_MANY || status >= STATUS_SERVER_FAULT;
    /* A proxy's login page must not pass for an acknowledgement. */
    return (status == STATUS_OK && bytes_starts_with(remote->answer.body, "{\"version\":")) ||
           refuse(remote, status, err);
}

/* What the last answer's Retry-After asks for, or zero. */
static int64_t requested_pause(const Remote *remote)
{
    return MIN_OF(remote->answer.retry_after_seconds, LONGEST_REQUESTED_SECONDS) * NS_PER_SECOND;
}

bool remote_ask(Remote *remote, const char *operation, Bytes request, Bytes *answer, Error *err)
{
    const char *url = arena_printf(remote->arena, "%s" API_PREFIX "%s", remote->url, operation);
    WebRequest post = {.url = url, .body = request};
    bool may_pass;
    for (int64_t tries = 0, pause = FIRST_PAUSE; !attempt(remote, post, &may_pass, err); tries++) {
        if (!may_pass || tries >= remote->retries)
            return false;
        if (tries == 0)
            monitor_info(remote->monitor, "%s; trying again", err->message);
        /* Clients that failed together should not come back together. */
        uint64_t jitter = hash_u64((uint64_t)clock_monotonic()) % (uint64_t)pause;
        clock_sleep(MAX_OF(pause / 2, requested_pause(remote)) + (int64_t)jitter);
        pause = MIN_OF(2 * pause, LONGEST_PAUSE);
    }
    *answer = remote->answer.body;
    return true;
}
