#include "base/clock.h"

#include "cli/options/trend_options.h"
#include "cli/terminal.h"
#include "serve/trend/server.h"
#include "serve/trend/snapshot.h"

enum { DEFAULT_PORT = 8720, DEFAULT_RATE_LIMIT = 1200, LARGEST_BODY_LIMIT = 256 << 20 };

static const Option OPTIONS[] = {
    {"address", 0, OPTION_TEXT, "ADDRESS",
     "Listen here; any other than the default, 127.0.0.1, needs tokens"},
    {"port", 0, OPTION_INT, "PORT", "Listen on this port; 0 is a free one (default: 8720)",
     .most = UINT16_MAX},
    {"tokens", 0, OPTION_TEXT, "FILE", "Lines of 'read TOKEN' and 'write TOKEN'"},
    {"rate-limit", 0, OPTION_INT, "N", "Requests a minute for each token (default: 1200)",
     .least = 1},
    {"size-limit", 0, OPTION_SIZE, "SIZE", "The largest request (default: 4mb)", 1,
     LARGEST_BODY_LIMIT},
    {"output", 'o', OPTION_OUTPUT, "FILE", "Do not serve: write the dashboard as one HTML file"},
    {"last", 0, OPTION_INT, "N", "With -o, the runs of each series that it holds (default: 120)",
     .least = 1},
    {0},
};

static bool write_snapshot(Invocation *call, const char *path, Error *err)
{
    Client client;
    json_t *selection = trend_options_arguments(call, err);
    if (!selection || !trend_options_connect(call, false, &client, err))
        return false;
    json_object_del(selection, "last");
    Out *out = out_to_file(call->arena, path, err);
    return out &&
           snapshot_write(&client, selection, option_int(call, "last", SNAPSHOT_DEFAULT_RUNS), out,
                          err) &&
           out_finish(out, err);
}

static bool read_tokens(const Invocation *call, Tokens *tokens, Error *err)
{
    const char *path = option_text(call, "tokens", NULL);
    Bytes text;
    if (path && !trend_options_read_file(call, path, &text, err))
        return false;
    if (path && !access_parse_tokens(call->arena, text, tokens, err))
        return error_wrap(err, "%s", path);
    const char *reader = getenv("SONDE_TREND_READ_TOKEN");
    const char *writer = getenv("SONDE_TREND_WRITE_TOKEN");
    /* An empty one is refused as too short: a secret that failed to load must not open the door. */
    if (reader)
        VEC_PUSH(call->arena, &tokens->readers, reader);
    if (writer)
        VEC_PUSH(call->arena, &tokens->writers, writer);
    return true;
}

static bool read_options(const Invocation *call, TrendServerOptions *options, Error *err)
{
    const char *server, *address = option_text(call, "address", "127.0.0.1");
    *options = (TrendServerOptions){
        .address = strcmp(address, "localhost") == 0 ? "127.0.0.1" : address,
        .port = (uint16_t)option_int(call, "port", DEFAULT_PORT),
        .rate_limit = option_int(call, "rate-limit", DEFAULT_RATE_LIMIT),
        .body_limit = (size_t)option_int(call, "size-limit", HTTP_DEFAULT_BODY_LIMIT),
        .monitor = call->monitor};
    if (option_given(call, "series") || option_given(call, "label") || option_given(call, "last"))
        return error_set(err, ERROR_USAGE, "--series, --label and --last go with -o");
    if (!trend_options_source(call, &options->database, &server, err))
        return false;
    return server ? error_set(err, ERROR_USAGE, "a server needs --db; --server goes with -o")
                  : read_tokens(call, &options->tokens, err);
}

static bool run(Invocation *call, Error *err)
{
    if (option_given(call, "output"))
        return write_snapshot(call, option_text(call, "output", ""), err);
    TrendServerOptions options;
    if (!read_options(call, &options, err))
        return false;
    terminal_catch_interrupts();
    Arena *serving = arena_new(call->arena);
    const HttpServer *server = trend_server_start(serving, &options, err);
    if (!server)
        return false;
    out_printf(call->out, strchr(options.address, ':') ? "http://[%s]:%u/\n" : "http://%s:%u/\n",
               options.address, http_port(server));
    out_flush(call->out);
    while (!monitor_stop_requested(call->monitor))
        clock_sleep(NS_PER_SECOND / 10);
    arena_free(serving);
    return true;
}

const Command trend_serve_command = {
    .name = "trend serve",
    .group = GROUP_WATCH,
    .summary = "Serve the team's API and dashboard, or write it as one page",
    .usage = "--db FILE|URL [options]",
    .description =
        "Tokens come from --tokens, or from SONDE_TREND_READ_TOKEN and\n"
        "SONDE_TREND_WRITE_TOKEN. The server speaks plain HTTP: put a TLS proxy in front.",
    .examples = "sonde trend serve --db perf.db\n"
                "sonde trend serve --db postgresql:///perf --tokens /etc/sonde/tokens\n"
                "sonde trend serve --db perf.db -o trends.html",
    .options = {OPTIONS, trend_source_options, trend_series_options},
    .imply = trend_options_imply,
    .run = run,
};
