/* Reaches the operations of trend/api.h, in a database or through a server. */
#pragma once

#include "trend/api.h"
#include "trend/remote.h"
#include "trend/scope.h"

/* One of `db` and `remote` is set. */
typedef struct {
    Arena *arena;
    Monitor *monitor;
    Database *db;
    Remote *remote;
} Client;

/* The answer's text lives as long as the client's arena. */
bool client_ask_text(const Client *client, const char *operation, const json_t *arguments,
                     Bytes *answer, Error *err);
/* NULL on failure. */
const json_t *client_ask(const Client *client, const char *operation, const json_t *arguments,
                         Error *err);

/* SCOPE_NONE if there is no such series. `labels` are in their stored form. */
bool client_ask_scope(const Client *client, const char *series, const char *labels, Scope *scope,
                      Error *err);

/* Stores runs, given as the JSON of run_write or choices_join, and fills `answers`. Those for a
 * server are first saved in an outbox, and leave it when acknowledged; older ones waiting there are
 * sent too. */
bool client_add_runs(const Client *client, const Bytes *runs, size_t count, const json_t **answers,
                     Error *err);
/* Only saves them in the outbox, for a server that has just failed with `err`. Returns false. */
bool client_keep_runs(const Client *client, const Bytes *runs, size_t count, Error *err);
