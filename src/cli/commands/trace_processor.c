/* The command lines of Perfetto's trace_processor_shell: the old flags, and the newer commands. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/os/console.h"
#include "base/os/file.h"
#include "cli/help/help.h"
#include "cli/options/open_options.h"
#include "cli/shell/sql_shell.h"
#include "cli/terminal.h"
#include "codec/utf8.h"
#include "config.h"
#include "export/exporter.h"
#include "serve/listener.h"
#include "serve/trace_processor/results.h"
#include "serve/trace_processor/server.h"
#include "serve/trace_processor/summary/summary.h"

#define WHAT_IS_LACKING                                                                            \
    "Sonde lacks the trace processor's metrics of the first generation, remote sessions and\n"     \
    "converters. `sonde summary` and `sonde export` do some of their jobs."

#define NO_EFFECT "Accepted, and has no effect"

static const Option OPTIONS[] = {
    {"query-file", 'q', OPTION_TEXT, "FILE", "Run the SQL in a file; - is standard input"},
    {"file", 'f', OPTION_TEXT, "FILE", "The same"},
    {"query-string", 'Q', OPTION_TEXT, "SQL", "Run this SQL"},
    {"interactive", 'i', OPTION_FLAG, NULL, "Open the SQL shell afterwards"},
    {"perf-file", 'p', OPTION_OUTPUT, "FILE", "Write the nanoseconds of loading and of the SQL"},
    {"add-sql-package", 0, OPTION_TEXT, "FOLDER[@NAME]",
     "Offer the .sql files in a folder as modules"},
    {"export", 'e', OPTION_OUTPUT, "FILE", "Write the tables to a SQLite database"},
    {"output", 'o', OPTION_OUTPUT, "FILE", "The same, for `export sqlite`"},
    {"summary", 0, OPTION_FLAG, NULL, "Compute a trace summary"},
    {"summary-spec", 0, OPTION_TEXT, "FILE", "A TraceSummarySpec, as text or binary"},
    {"summary-metrics-v2", 0, OPTION_TEXT, "IDS", "Its metrics to compute, with commas, or all"},
    {"metrics-v2", 0, OPTION_TEXT, "IDS", "The same"},
    {"summary-metadata-query", 0, OPTION_TEXT, "ID", "Its query that gives the metadata"},
    {"metadata-query", 0, OPTION_TEXT, "ID", "The same"},
    {"summary-format", 0, OPTION_TEXT, "FORM", "Print the summary as text (the default) or binary"},
    {"format", 0, OPTION_TEXT, "FORM", "The same"},
    {"httpd", 'D', OPTION_FLAG, NULL, "Serve Perfetto's Python package"},
    {"http-port", 0, OPTION_INT, "PORT", "Listen on this port (default: 9001)", .most = UINT16_MAX},
    {"port", 0, OPTION_INT, "PORT", "The same", .most = UINT16_MAX},
    {"http-ip-address", 0, OPTION_TEXT, "ADDRESS", "Listen on 127.0.0.1 (the default) or ::1"},
    {"ip-address", 0, OPTION_TEXT, "ADDRESS", "The same"},
    {"version", 'v', OPTION_FLAG, NULL, "Print the version"},
    {"no-ftrace-raw", 0, OPTION_FLAG, NULL, NO_EFFECT},
    {"full-sort", 0, OPTION_FLAG, NULL, NO_EFFECT},
    {"extra-checks", 0, OPTION_FLAG, NULL, NO_EFFECT},
    {"dev", 0, OPTION_FLAG, NULL, NO_EFFECT},
    {"wide", 'W', OPTION_FLAG, NULL, NO_EFFECT},
    {0},
};

typedef enum { JOB_SHELL, JOB_QUERY, JOB_EXPORT, JOB_SUMMARY, JOB_SERVE, JOB_HELP } Job;

/* What a command line of either generation asks for. */
typedef struct {
    Job job;
    const char *trace;
    const char *sql, *sql_file;
    const char *database;
    StringList specs;
    const char *metrics, *metadata_query, *summary_form;
} Request;

static const char *either(const Invocation *call, const char *name, const char *other)
{
    return option_text(call, name, option_text(call, other, NULL));
}

static bool take_word(StringList *words, const char *word)
{
    if (words->len == 0 || strcmp(words->items[0], word) != 0)
        return false;
    *words = (StringList){.items = words->items + 1, .len = words->len - 1};
    return true;
}

/* Takes a command's words, if there is one. Otherwise the flags say what to do. */
static bool read_job(const Invocation *call, StringList *words, Request *request, Error *err)
{
    static const char *const lacking[] = {"metrics", "convert", "bundle", "util"};
    for (size_t i = 0; i < COUNT_OF(lacking); i++)
        if (take_word(words, lacking[i]))
            return error_set(err, ERROR_UNSUPPORTED, "there is no `%s` here\n" WHAT_IS_LACKING,
                             lacking[i]);
    if (take_word(words, "export")) {
        request->job = JOB_EXPORT;
        return take_word(words, "sqlite") ||
               error_set(err, ERROR_UNSUPPORTED,
                         "the only format here is sqlite\n`sonde export --list` shows others.");
    }
    if (take_word(words, "server")) {
        request->job = JOB_SERVE;
        return take_word(words, "http") ||
               error_set(err, ERROR_UNSUPPORTED, "the only server here is `server http`");
    }
    request->job = take_word(words, "help") || (words->len == 0 && call->given.len == 0) ? JOB_HELP
                   : take_word(words, "query")                                           ? JOB_QUERY
                   : take_word(words, "interactive")                                     ? JOB_SHELL
                   : take_word(words, "summarize") || option_given(call, "summary") ? JOB_SUMMARY
                   : option_given(call, "httpd")                                    ? JOB_SERVE
                   : request->database                                              ? JOB_EXPORT
                   : request->sql || request->sql_file                              ? JOB_QUERY
                                                                                    : JOB_SHELL;
    return true;
}

static bool check_request(const Invocation *call, const Request *request, Error *err)
{
    Job job = request->job;
    if (!request->trace && job != JOB_SERVE)
        return error_set(err, ERROR_USAGE, "no trace is named");
    if (((request->sql || request->sql_file) && job != JOB_QUERY) ||
        (request->database && job != JOB_EXPORT) ||
        ((request->specs.len || request->metrics || request->metadata_query ||
          request->summary_form) &&
         job != JOB_SUMMARY) ||
        (option_given(call, "httpd") && job != JOB_SERVE))
        return error_set(
            err, ERROR_USAGE,
            "one command line runs SQL, exports, summarizes or serves, but only one of those");
    if (option_given(call, "perf-file") && job != JOB_QUERY)
        return error_set(err, ERROR_USAGE, "--perf-file needs SQL to time");
    if (job == JOB_SUMMARY && !request->metrics && !request->metadata_query)
        return error_set(err, ERROR_USAGE, "nothing is to be summarized\nAdd --metrics-v2 all.");
    if (request->summary_form && strcmp(request->summary_form, "text") != 0 &&
        strcmp(request->summary_form, "binary") != 0)
        return error_set(err, ERROR_USAGE, "a summary's format is text or binary");
    if (request->sql && request->sql_file)
        return error_set(err, ERROR_USAGE, "give the SQL or a file of it, not both");
    if (request->sql_file && strcmp(request->sql_file, "-") == 0 &&
        strcmp(request->trace, "-") == 0)
        return error_set(err, ERROR_USAGE,
                         "the trace and the SQL cannot both come from standard input");
    if (job == JOB_QUERY && !request->sql && !request->sql_file)
        return error_set(err, ERROR_USAGE,
                         "there is no SQL to run\n"
                         "Give it after the trace, with -f FILE, or on standard input.");
    return job != JOB_EXPORT || request->database ||
           error_set(err, ERROR_USAGE, "export needs -o FILE");
}

static bool read_request(const Invocation *call, Request *request, Error *err)
{
    *request = (Request){.sql = option_text(call, "query-string", NULL),
                         .sql_file = either(call, "query-file", "file"),
                         .database = either(call, "export", "output"),
                         .specs = option_all(call, "summary-spec"),
                         .metrics = either(call, "summary-metrics-v2", "metrics-v2"),
                         .metadata_query = either(call, "summary-metadata-query", "metadata-query"),
                         .summary_form = either(call, "summary-format", "format")};
    StringList words = call->arguments;
    if (!read_job(call, &words, request, err))
        return false;
    if (request->job == JOB_HELP)
        return true;
    size_t used = 0;
    if (used < words.len)
        request->trace = words.items[used++];
    if (used < words.len && request->job == JOB_QUERY && !request->sql && !request->sql_file)
        request->sql = words.items[used++];
    while (used < words.len && request->job == JOB_SUMMARY)
        VEC_PUSH(call->arena, &request->specs, words.items[used++]);
    if (used < words.len)
        return error_set(err, ERROR_USAGE, "\"%s\" is not expected after the trace",
                         words.items[used]);
    if (request->job == JOB_QUERY && !request->sql && !request->sql_file &&
        !os_is_terminal(OS_STDIN))
        request->sql_file = "-";
    return check_request(call, request, err);
}

static SqlEngine *open_engine(Invocation *call, const Request *request, Error *err)
{
    const Model *model = open_recording(call, request->trace, err);
    SqlOptions sql = {.monitor = call->monitor, .packages = option_all(call, "add-sql-package")};
    return model ? sql_open(call->arena, model, &sql, err) : NULL;
}

static bool read_spec(Arena *arena, SummaryRequest *summary, const char *path, Error *err)
{
    Bytes contents;
    if (!file_read(arena, path, CONFIG_MAX_SIZE, &contents, err))
        return false;
    Bytes text = utf8_from_saved_text(arena, contents);
    return config_looks_binary(text)
               ? trace_summary_add_spec(arena, summary, path, contents, SPEC_BINARY, err)
               : trace_summary_add_spec(arena, summary, path, text, SPEC_TEXT, err);
}

static bool summarize(Invocation *call, const Request *request, Error *err)
{
    Bytes ids = bytes_of(request->metrics);
    SummaryRequest wanted = {.wants_all_metrics = bytes_is_ignoring_case(ids, "all"),
                             .metadata_query_id = bytes_of(request->metadata_query)};
    while (ids.len > 0)
        VEC_PUSH(call->arena, &wanted.metric_ids, bytes_trim(bytes_cut(&ids, ',')));
    for (size_t i = 0; i < request->specs.len; i++)
        if (!read_spec(call->arena, &wanted, request->specs.items[i], err))
            return false;
    SqlEngine *engine = open_engine(call, request, err);
    const Config *summary =
        engine ? trace_summary_compute(call->arena, engine, &wanted, err) : NULL;
    if (summary)
        out_bytes(call->out, bytes_is(bytes_of(request->summary_form), "binary")
                                 ? config_encode(summary)
                                 : config_print(summary));
    return summary != NULL;
}

static bool run_sql(Invocation *call, const Request *request, Error *err)
{
    SqlScript script = {.text = bytes_of(request->sql)};
    if (request->sql_file) {
        script.name = strcmp(request->sql_file, "-") == 0 ? NULL : request->sql_file;
        if (!sql_shell_read_script(call->arena, request->sql_file, &script.text, err))
            return false;
    }
    int64_t start = clock_monotonic();
    SqlShell shell = {.call = call, .engine = open_engine(call, request, err)};
    if (!shell.engine)
        return false;
    int64_t loaded = clock_monotonic();
    terminal_catch_interrupts();
    if (request->job == JOB_SHELL)
        return sql_shell_interact(&shell, err);

    if (!results_write_csv(call->arena, shell.engine, script, call->out, call->style.width > 0,
                           err))
        return false;
    out_flush(call->out);
    const char *timings = arena_printf(call->arena, "%" PRId64 ",%" PRId64, loaded - start,
                                       clock_monotonic() - loaded);
    const char *path = option_text(call, "perf-file", NULL);
    return (!path || file_write(call->arena, path, bytes_of(timings), err)) &&
           (!option_given(call, "interactive") || sql_shell_interact(&shell, err));
}

static const Model *open_trace(void *options, Arena *arena, const char *trace, Error *err)
{
    return recording_open(arena, trace, options, err);
}

static bool write_database(const Invocation *call, const Request *request, Error *err)
{
    OpenOptions open = open_options_read(call);
    Export export = {.arena = call->arena,
                     .monitor = call->monitor,
                     .destination = request->database,
                     .open = open_trace,
                     .open_context = &open};
    VEC_PUSH(call->arena, &export.recordings, request->trace);
    return export_run(&export, "sqlite", err);
}

static bool serve(const Invocation *call, const Request *request, Error *err)
{
    file_catch_shrinking(NULL); /* A server must outlive the loss of a file in the cache. */
    const char *address = either(call, "http-ip-address", "ip-address");
    int64_t port =
        option_int(call, "http-port", option_int(call, "port", TRACE_SERVER_DEFAULT_PORT));
    TraceServerOptions options = {
        .address = !address || strcmp(address, "localhost") == 0 ? LISTENER_LOOPBACK : address,
        .port = (uint16_t)port,
        .trace = request->trace,
        .open = open_options_read(call),
        .packages = option_all(call, "add-sql-package"),
    };
    Arena *serving = arena_new(call->arena);
    TraceServer *server = trace_server_start(serving, &options, err);
    if (!server)
        return false;
    terminal_catch_interrupts();
    out_printf(call->out, "Serving on %s port %u. Ctrl-C stops the server.\n", options.address,
               trace_server_port(server));
    out_flush(call->out);
    trace_server_watch(server);
    arena_free(serving);
    return true;
}

static bool run(Invocation *call, Error *err)
{
    if (option_given(call, "version")) {
        out_printf(call->out, "sonde " SONDE_VERSION "\nTrace Processor RPC API version: %d\n",
                   TRACE_SERVER_API_VERSION);
        return true;
    }
    Request request;
    if (!read_request(call, &request, err))
        return false;
    switch (request.job) {
    case JOB_HELP:
        help_write_command(call->out, call->style, call->command);
        return true;
    case JOB_EXPORT:
        return write_database(call, &request, err);
    case JOB_SUMMARY:
        return summarize(call, &request, err);
    case JOB_SERVE:
        return serve(call, &request, err);
    default:
        return run_sql(call, &request, err);
    }
}

const Command trace_processor_command = {
    .name = "trace-processor",
    .aliases = "trace_processor_shell trace_processor",
    .group = GROUP_LOOK,
    .summary = "Stand in for Perfetto's trace processor, in scripts and from Python",
    .usage = "[query | export sqlite | summarize | server http] [options] [RECORDING] [SQL]",
    .description =
        "Takes the command lines of trace_processor_shell and prints its CSV. A link to\n"
        "sonde with that name runs this command.\n\n" WHAT_IS_LACKING,
    .examples = "sonde trace-processor -q startup.sql frames.pftrace\n"
                "sonde trace-processor query frames.pftrace \"select count(*) from slice\"\n"
                "sonde trace-processor export sqlite -o frames.sqlite frames.pftrace\n"
                "sonde trace-processor -D --http-port 9001 frames.pftrace",
    .options = {OPTIONS, companion_options, open_options, symbol_options},
    .lacks = WHAT_IS_LACKING,
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
