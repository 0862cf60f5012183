#include "trend/client.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/home.h"

enum { MOST_KEPT_BYTES = 256 << 20 };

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

static const json_t *add_run(const Client *client, Bytes run, Error *err)
{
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
        unlink(path);
        return true;
    }
    if (err->kind != ERROR_USAGE && err->kind != ERROR_LIMIT)
        return error_hint(err, "The run is kept in %s, and the next `sonde trend add` sends it.",
                          path);
    const char *aside = arena_printf(client->arena, "%s.refused", path);
    return rename(path, aside) == 0 ? error_hint(err, "The run is set aside as %s.", aside) : false;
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
        bool failed = is_waiting && !send_kept(client, path, run, &answer, err);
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
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(arena, &paths,
                 arena_printf(arena, "%s/%lld-%016llx.json", outbox, (long long)clock_wall(),
                              (unsigned long long)hash_bytes(runs[i])));
        if (!file_write(arena, paths.items[i], runs[i], err))
            return false;
    }
    /* Oldest first, since runs of the same second are ordered as they arrive. */
    if (!send_backlog(client, outbox, backlog, err))
        return count > 0 ? error_hint(err, "The new run is kept there too.") : false;
    for (size_t i = 0; i < count; i++)
        if (!send_kept(client, paths.items[i], runs[i], &answers[i], err))
            return false;
    return true;
}
