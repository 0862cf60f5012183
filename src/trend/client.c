#include "trend/client.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/home.h"
#include "base/os/file.h"
#include "trend/choices.h"
#include "trend/run.h"

enum { MOST_KEPT_BYTES = 256 << 20, TELLING_RUNS = 20 };

static bool ask_with_text(const Client *client, const char *operation, Bytes request, Bytes *answer,
                          Error *err)
{
    if (client->remote) {
        bool ok = remote_ask(client->remote, operation, request, answer, err);
        *answer = ok ? arena_copy(client->arena, *answer) : BYTES("");
        return ok;
    }
    Out *out = out_to_memory(client->arena);
    Arena *scratch = arena_new(client->arena);
    const json_t *arguments = message_parse(scratch, request, err);
    bool ok = arguments && api_run(scratch, client->db, api_find(operation), arguments, out, err);
    arena_free(scratch);
    *answer = out_contents(out);
    return ok;
}

bool client_ask_text(const Client *client, const char *operation, const json_t *arguments,
                     Bytes *answer, Error *err)
{
    size_t size = json_dumpb(arguments, NULL, 0, JSON_COMPACT);
    char *request = arena_alloc(client->arena, size + 1, 1);
    json_dumpb(arguments, request, size, JSON_COMPACT);
    return ask_with_text(client, operation, bytes_of(request), answer, err);
}

const json_t *client_ask(const Client *client, const char *operation, const json_t *arguments,
                         Error *err)
{
    Bytes answer;
    return client_ask_text(client, operation, arguments, &answer, err)
               ? message_parse(client->arena, answer, err)
               : NULL;
}

/* `*found` is NULL if there is no such series. */
static bool find_series(const Client *client, const char *name, const char *labels,
                        const json_t **found, Error *err)
{
    json_t *arguments = message_new(client->arena);
    message_set(client->arena, arguments, "series", name);
    const json_t *answer = client_ask(client, "series", arguments, err);
    name = names_clean(client->arena, bytes_of(name));
    *found = NULL;
    for (size_t i = 0; i < message_count(answer, "series"); i++) {
        const json_t *series = message_item(answer, "series", i);
        if (message_is(series, "name", name) && message_is(series, "labels", labels))
            *found = series;
    }
    return answer != NULL;
}

static Scope scope_of(const json_t *series)
{
    return !series || message_has(series, "scope") ? scope_read(series)
                                                   : (Scope){.kind = SCOPE_UNKNOWN};
}

bool client_ask_scope(const Client *client, const char *series, const char *labels, Scope *scope,
                      Error *err)
{
    const json_t *found;
    bool ok = find_series(client, series, labels, &found, err);
    *scope = scope_of(found);
    return ok;
}

static const json_t *add_one_of(const Client *client, const json_t *choices, Error *err)
{
    Run first;
    const json_t *series, *history = NULL;
    if (!run_read(client->arena, message_item(choices, "choices", 0), &first, err) ||
        !find_series(client, first.series, first.labels, &series, err))
        return NULL;
    if (scope_of(series).kind == SCOPE_UNKNOWN) {
        json_t *arguments = message_new(client->arena);
        json_object_set(arguments, "series_id", json_object_get(series, "id"));
        json_object_set_new(arguments, "last", json_integer(TELLING_RUNS));
        if (!(history = client_ask(client, "history", arguments, err)))
            return NULL;
    }
    const json_t *run = choices_pick(client->arena, choices, scope_of(series),
                                     message_item(history, "series", 0), err);
    return run ? client_ask(client, "runs", run, err) : NULL;
}

static const json_t *add_run(const Client *client, Bytes run, Error *err)
{
    const json_t *message = message_parse(client->arena, run, err);
    if (message_has(message, "choices"))
        return add_one_of(client, message, err);
    Bytes answer;
    return ask_with_text(client, "runs", run, &answer, err)
               ? message_parse(client->arena, answer, err)
               : NULL;
}

/* Each server has its own, so that no run is ever sent to another. NULL on failure. */
static const char *open_outbox(const Client *client, Error *err)
{
    const char *home = home_data_folder(client->arena);
    if (!home) {
        error_set(err, ERROR_NOT_FOUND, "there is no home folder\nSet SONDE_HOME.");
        return NULL;
    }
    uint64_t server = hash_bytes(bytes_of(remote_url(client->remote)));
    const char *folder =
        arena_printf(client->arena, "%s/trend-outbox/%016llx", home, (unsigned long long)server);
    return file_make_folder(client->arena, folder, err) ? folder : NULL;
}

/* One that the server will never take is set aside, so that it blocks no other. Another client
 * may be sending the same file, which does no harm. */
static bool send_kept(const Client *client, const char *path, Bytes run, const json_t **answer,
                      Error *err)
{
    if ((*answer = add_run(client, run, err)) != NULL) {
        os_remove(path);
        return true;
    }
    if (err->kind != ERROR_USAGE && err->kind != ERROR_LIMIT)
        return error_hint(err, "The run is kept in %s, and the next `sonde trend add` sends it.",
                          path);
    const char *aside = arena_printf(client->arena, "%s.refused", path);
    return os_rename(path, aside) ? error_hint(err, "The run is set aside as %s.", aside) : false;
}

static bool send_backlog(const Client *client, const char *outbox, StringList names, Error *err)
{
    size_t sent = 0;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = file_join(client->arena, outbox, names.items[i]);
        Arena *scratch = arena_new(client->arena);
        Bytes run;
        const json_t *answer;
        bool is_waiting = bytes_ends_with(bytes_of(path), ".json") &&
                          file_read(scratch, path, MOST_KEPT_BYTES, &run, err);
        Client inner = *client;
        inner.arena = scratch;
        bool failed = is_waiting && !send_kept(&inner, path, run, &answer, err);
        arena_free(scratch);
        if (failed && file_exists(path))
            return false;
        if (failed)
            monitor_warn(client->monitor, "%s", err->message);
        sent += is_waiting && !failed;
    }
    if (sent > 0)
        monitor_info(client->monitor, "Sent %zu earlier run%s.", sent, sent == 1 ? "" : "s");
    return true;
}

static bool save_runs(Arena *arena, const char *outbox, const Bytes *runs, size_t count,
                      StringList *paths, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        const char *path =
            arena_printf(arena, "%s/%lld-%016llx.json", outbox, (long long)clock_wall(),
                         (unsigned long long)hash_bytes(runs[i]));
        VEC_PUSH(arena, paths, path);
        if (!file_write(arena, path, runs[i], err))
            return false;
    }
    return true;
}

bool client_keep_runs(const Client *client, const Bytes *runs, size_t count, Error *err)
{
    Error lost;
    StringList paths = {0};
    const char *outbox = open_outbox(client, &lost);
    if (!outbox || !save_runs(client->arena, outbox, runs, count, &paths, &lost))
        return error_hint(err, "The run could not be kept either: %s", lost.message);
    return error_hint(err, "The run is kept in %s, and the next `sonde trend add` sends it.",
                      outbox);
}

bool client_add_runs(const Client *client, const Bytes *runs, size_t count, const json_t **answers,
                     Error *err)
{
    Arena *arena = client->arena;
    const char *outbox = client->remote ? open_outbox(client, err) : NULL;
    if (!outbox) {
        if (client->remote)
            monitor_warn(client->monitor, "a failed upload cannot be kept: %s", err->message);
        for (size_t i = 0; i < count; i++)
            if (!(answers[i] = add_run(client, runs[i], err)))
                return false;
        return true;
    }

    StringList backlog = {0}, paths = {0};
    if (!file_list(arena, outbox, &backlog, err))
        return false;
    if (!save_runs(arena, outbox, runs, count, &paths, err))
        return false;
    /* Oldest first, since runs of the same second are ordered as they arrive. */
    if (!send_backlog(client, outbox, backlog, err))
        return count > 0 ? error_hint(err, "The new run is kept there too.") : false;
    for (size_t i = 0; i < count; i++)
        if (!send_kept(client, paths.items[i], runs[i], &answers[i], err))
            return false;
    return true;
}
