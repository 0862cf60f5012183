#include "serve/trend/access.h"

#include <ctype.h>
#include <math.h>

#include "base/clock.h"
#include "base/os/thread.h"
#include "codec/lines.h"
#include "serve/listener.h"
#include "trend/names.h"

enum { STATUS_UNAUTHORIZED = 401, STATUS_TOO_MANY = 429 };

typedef struct {
    const char *token; /* NULL for the callers without one. */
    Need allowed;
    double spent; /* Requests, less those that time has paid back. */
    int64_t last_request;
} Caller;

struct Access {
    VEC(Caller) callers;
    double rate_limit;
    OsMutex lock;
};

bool access_parse_tokens(Arena *arena, Bytes text, Tokens *tokens, Error *err)
{
    for (size_t number = 1; text.len > 0; number++) {
        Bytes line = bytes_of(names_clean(arena, lines_cut(&text)));
        Bytes role = bytes_cut_word(&line), token = bytes_cut_word(&line);
        if (role.len == 0 || role.ptr[0] == '#')
            continue;
        bool writes = bytes_is_ignoring_case(role, "write");
        if ((!writes && !bytes_is_ignoring_case(role, "read")) || token.len == 0)
            return error_set(err, ERROR_USAGE, "line %zu is neither read TOKEN nor write TOKEN",
                             number);
        VEC_PUSH(arena, writes ? &tokens->writers : &tokens->readers, arena_cstring(arena, token));
    }
    return tokens->readers.len + tokens->writers.len > 0 ||
           error_set(err, ERROR_USAGE, "it holds no token");
}

static bool are_strong(StringList tokens)
{
    for (size_t i = 0; i < tokens.len; i++) {
        size_t length = 0;
        while (isgraph((unsigned char)tokens.items[i][length]))
            length++;
        if (length < ACCESS_SHORTEST_TOKEN || tokens.items[i][length] != '\0')
            return false;
    }
    return true;
}

bool access_check_tokens(const Tokens *tokens, const char *address, Error *err)
{
    if (!are_strong(tokens->readers) || !are_strong(tokens->writers))
        return error_set(err, ERROR_USAGE,
                         "a token needs at least %d ASCII characters and no space\n"
                         "`openssl rand -hex 16` makes one.",
                         ACCESS_SHORTEST_TOKEN);
    for (size_t r = 0; r < tokens->readers.len; r++)
        for (size_t w = 0; w < tokens->writers.len; w++)
            if (strcmp(tokens->readers.items[r], tokens->writers.items[w]) == 0)
                return error_set(err, ERROR_USAGE,
                                 "the tokens for reading and writing must differ");
    if (listener_is_loopback(address) || (tokens->readers.len > 0 && tokens->writers.len > 0))
        return true;
    error_set(err, ERROR_USAGE, "serving on %s needs a token for reading and one for writing",
              address);
    return error_hint(err, "Set SONDE_TREND_READ_TOKEN and SONDE_TREND_WRITE_TOKEN, or use "
                           "--tokens FILE.");
}

Access *access_new(Arena *arena, Tokens tokens, int64_t rate_limit)
{
    Access *access = ARENA_NEW(arena, Access);
    *access = (Access){.rate_limit = (double)rate_limit, .lock = OS_MUTEX_INIT};
    bool is_open = tokens.readers.len + tokens.writers.len == 0;
    VEC_PUSH(arena, &access->callers, (Caller){NULL, is_open ? NEED_WRITE : NEED_NOTHING});
    for (size_t i = 0; i < tokens.readers.len; i++)
        VEC_PUSH(arena, &access->callers, (Caller){tokens.readers.items[i], NEED_READ});
    for (size_t i = 0; i < tokens.writers.len; i++)
        VEC_PUSH(arena, &access->callers, (Caller){tokens.writers.items[i], NEED_WRITE});
    return access;
}

static Caller *identify(const Access *access, const HttpCall *call)
{
    Bytes header = bytes_of(http_header(call, "Authorization"));
    bool is_bearer = bytes_is_ignoring_case(bytes_cut_word(&header), "Bearer");
    Caller *caller = &access->callers.items[0];
    for (size_t i = 1; is_bearer && i < access->callers.len; i++)
        if (http_same_secret(bytes_trim(header), bytes_of(access->callers.items[i].token)))
            caller = &access->callers.items[i];
    return caller;
}

/* Zero if the request may pass, or else the seconds until one will. */
static double spend(Access *access, Caller *caller)
{
    os_mutex_lock(&access->lock);
    int64_t now = clock_monotonic();
    double minutes = (double)(now - caller->last_request) / NS_PER_MINUTE;
    caller->spent = MAX_OF(0, caller->spent - minutes * access->rate_limit);
    caller->last_request = now;
    double excess = MAX_OF(0, caller->spent + 1 - access->rate_limit);
    caller->spent += excess == 0;
    os_mutex_unlock(&access->lock);
    return ceil(excess / access->rate_limit * NS_PER_MINUTE / NS_PER_SECOND);
}

bool access_admit(Access *access, HttpCall *call, Need need, Error *err)
{
    if (need == NEED_NOTHING)
        return true;
    Caller *caller = identify(access, call);
    double wait = spend(access, caller);
    if (wait > 0) {
        call->status = STATUS_TOO_MANY;
        call->header.name = "Retry-After";
        call->header.value = arena_printf(call->arena, "%.0f", wait);
        return error_set(err, ERROR_LIMIT,
                         "the limit is %.0f requests a minute\nWait, or raise --rate-limit.",
                         access->rate_limit);
    }
    if (caller->allowed >= need)
        return true;
    if (caller->token)
        return error_set(err, ERROR_PERMISSION, "this token may only read\nUse one for writing.");
    call->status = STATUS_UNAUTHORIZED;
    call->header.name = "WWW-Authenticate";
    call->header.value = "Bearer";
    return error_set(err, ERROR_PERMISSION,
                     "the token is missing or wrong\nCommands take it from SONDE_TREND_TOKEN.");
}
