#include "cli/options/trend_options.h"

#include "base/file.h"
#include "codec/utf8.h"
#include "trend/budgets.h"
#include "trend/schema.h"

enum { DEFAULT_RETRIES = 5 };

const Option trend_source_options[] = {
    {"db", 0, OPTION_TEXT, "FILE|URL", "A SQLite file or a postgresql:// address"},
    {"server", 0, OPTION_TEXT, "URL", "A trend server instead; its token is SONDE_TREND_TOKEN"},
    {"token-file", 0, OPTION_TEXT, "FILE", "Read the server's token from this file"},
    {"retries", 0, OPTION_INT, "N", "How often to try the server again (default: 5)"},
    {0},
};

const Option trend_series_options[] = {
    {"series", 0, OPTION_TEXT, "NAME", "The series; when choosing, * stands for anything"},
    {"label", 0, OPTION_TEXT, "KEY=VALUE", "Such as device=pixel8; each set is judged apart"},
    {0},
};

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void trend_options_imply(Invocation *call)
{
    static const char *const STAND_INS[][2] = {{"db", "SONDE_TREND_DB"},
                                               {"server", "SONDE_TREND_SERVER"}};
    bool is_named = option_given(call, "db") || option_given(call, "server");
    for (size_t i = 0; !is_named && i < COUNT_OF(STAND_INS); i++)
        if (environment(STAND_INS[i][1]))
            option_imply(call, STAND_INS[i][0], environment(STAND_INS[i][1]));
}

bool trend_options_source(const Invocation *call, const char **db, const char **server, Error *err)
{
    *db = option_text(call, "db", NULL);
    *server = option_text(call, "server", NULL);
    if (*db && *server)
        return error_set(err, ERROR_USAGE, "give --db or --server, not both");
    if (*db)
        file_note_source_at(call->arena, *db);
    return (*db && **db) || *server ||
           error_set(err, ERROR_USAGE, "where are the trends?\nGive --db FILE or --server URL.");
}

bool trend_options_read_file(const Invocation *call, const char *path, Bytes *text, Error *err)
{
    if (!file_read(call->arena, path, BUDGETS_MOST_BYTES, text, err))
        return false;
    *text = utf8_from_saved_text(call->arena, *text);
    return bytes_find_byte(*text, '\0') == BYTES_NOT_FOUND ||
           error_set(err, ERROR_USAGE, "%s is not text\nSave it as plain UTF-8.", path);
}

bool trend_options_connect(const Invocation *call, bool create, Client *client, Error *err)
{
    *client = (Client){call->arena, call->monitor};
    const char *db, *server;
    if (!trend_options_source(call, &db, &server, err))
        return false;
    if (db)
        return (client->db = schema_open(call->arena, db, create, err)) != NULL;

    const char *path = option_text(call, "token-file", NULL);
    Bytes token = bytes_of(environment("SONDE_TREND_TOKEN"));
    if (path && !trend_options_read_file(call, path, &token, err))
        return false;
    client->remote =
        remote_open(call->arena, server, token.len ? names_clean(call->arena, token) : NULL,
                    option_int(call, "retries", DEFAULT_RETRIES), call->monitor, err);
    return client->remote != NULL;
}

const char *trend_options_labels(const Invocation *call, Error *err)
{
    return names_join_labels(call->arena, option_all(call, "label"), err);
}

json_t *trend_options_arguments(const Invocation *call, Error *err)
{
    static const char *const PASSED_ON[] = {"series", "figure", "last", "commit", "note"};
    Arena *arena = call->arena;
    json_t *arguments = message_new(arena);
    for (size_t i = 0; i < COUNT_OF(PASSED_ON); i++)
        message_set(arena, arguments, PASSED_ON[i], option_text(call, PASSED_ON[i], NULL));
    if (option_given(call, "threshold"))
        json_object_set_new(arguments, "threshold", json_real(option_real(call, "threshold", 0)));
    const char *labels = trend_options_labels(call, err);
    const char *path = option_text(call, "budgets", NULL);
    Bytes budgets = BYTES("");
    if (!labels || (path && !trend_options_read_file(call, path, &budgets, err)))
        return NULL;
    Rules rules = {0};
    Error told_by_the_check;
    if (path && budgets_parse(arena, budgets, &rules, &told_by_the_check) && rules.len == 0) {
        error_set(err, ERROR_USAGE, "%s has no rules, so it would check nothing", path);
        error_hint(err, "Write a budget in it, such as: frame time p90 <= 16.7ms");
        return NULL;
    }
    message_set(arena, arguments, "labels", labels);
    message_set(arena, arguments, "budgets", arena_cstring(arena, budgets));
    return arguments;
}
