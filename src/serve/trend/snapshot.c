#include "serve/trend/snapshot.h"

#include "base/embedded.h"

extern const EmbeddedFile web_files[];

/* An answer may come from another machine, so it is not trusted to be safe in a script element.
 * In JSON a < can only be within a string, where its escape means the same. */
static void write_answer(Bytes answer, Out *out)
{
    for (size_t at; (at = bytes_find_byte(answer, '<')) != BYTES_NOT_FOUND;) {
        out_bytes(out, bytes_take(answer, at));
        out_text(out, "\\u003c");
        answer = bytes_skip(answer, at + 1);
    }
    out_bytes(out, answer);
}

/* The page parses an element only when it needs it. */
static bool embed(const Client *client, const char *operation, const json_t *arguments,
                  const char *id, Bytes *answer, Out *out, Error *err)
{
    if (!client_ask_text(client, operation, arguments, answer, err))
        return false;
    out_printf(out, "<script id=\"%s\" type=\"application/json\">", id);
    write_answer(*answer, out);
    out_text(out, "</script>\n");
    return true;
}

static bool embed_stacks(const Client *client, const json_t *series, Out *out, Error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < message_count(series, "runs"); i++) {
        const json_t *run = message_item(series, "runs", i);
        if (!json_is_true(json_object_get(run, "has_stacks")))
            continue;
        Client inner = *client;
        inner.arena = arena_new(client->arena);
        json_t *arguments = message_new(inner.arena);
        json_object_set(arguments, "run", json_object_get(run, "run"));
        const char *id = arena_printf(inner.arena, "stacks-%.0f", message_number(run, "run"));
        Bytes answer;
        ok = embed(&inner, "stacks", arguments, id, &answer, out, err);
        arena_free(inner.arena);
    }
    return ok;
}

bool snapshot_write(const Client *client, json_t *selection, int64_t last, Out *out, Error *err)
{
    out_text(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<title>Trends · Sonde</title>\n<link rel=\"icon\" href=\"data:,\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    out_printf(out, "<style>%s</style>\n<body><noscript>This page needs JavaScript.</noscript>\n",
               (const char *)embedded_find(web_files, BYTES("trend.css"))->contents.ptr);
    Bytes answer;
    if (!embed(client, "series", selection, "series", &answer, out, err) ||
        !embed(client, "check", selection, "check", &answer, out, err))
        return false;
    json_object_set_new(selection, "last", json_integer(last));
    const json_t *history = embed(client, "history", selection, "history", &answer, out, err)
                                ? message_parse(client->arena, answer, err)
                                : NULL;
    for (size_t i = 0; i < message_count(history, "series"); i++)
        if (!embed_stacks(client, message_item(history, "series", i), out, err))
            return false;
    out_printf(out, "<script>%s</script>\n</body>\n</html>\n",
               (const char *)embedded_find(web_files, BYTES("trend.js"))->contents.ptr);
    return history != NULL;
}
