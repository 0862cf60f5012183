/* Who may use the trend server, and how often. Any thread may ask. */
#pragma once

#include "base/vec.h"
#include "serve/http.h"

enum { ACCESS_SHORTEST_TOKEN = 16 };

/* A token for writing also reads. With no token at all, everyone may do everything. */
typedef struct {
    StringList readers, writers;
} Tokens;

/* Adds the lines "read TOKEN" and "write TOKEN" of a file. Messages never repeat a token. */
bool access_parse_tokens(Arena *arena, Bytes text, Tokens *tokens, Error *err);
/* Refuses weak tokens, and an address other than loopback without both kinds. */
bool access_check_tokens(const Tokens *tokens, const char *address, Error *err);

typedef struct Access Access;

/* Each token may make `rate_limit` requests a minute, and so may all callers without one. */
Access *access_new(Arena *arena, Tokens tokens, int64_t rate_limit);

typedef enum { NEED_NOTHING, NEED_READ, NEED_WRITE } Need;

/* On failure it sets the call's status. */
bool access_admit(Access *access, HttpCall *call, Need need, Error *err);
