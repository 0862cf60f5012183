#include "cli/options/profile_options.h"
#include "export/exporter.h"
#include "import/part_file.h"

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_OUTPUT, "FILE", "Where to write; its name gives the format"},
    {"to", 0, OPTION_TEXT, "FORMAT|URL", "The format, or a database to send tables to"},
    {"tables", 0, OPTION_TEXT, "NAME,...", "Only these tables"},
    {"sql", 0, OPTION_TEXT, "SQL", "This query's result instead of tables"},
    {"contents", 0, OPTION_FLAG, NULL, "Keep a Java heap's strings and other values in a bundle"},
    {"list", 0, OPTION_FLAG, NULL, "List the formats"},
    {0},
};

static void list_formats(Invocation *call)
{
    static const RowColumn columns[] = {
        {"format", "Format"}, {"endings", "File names"}, {"summary", "For"}};
    RowWriter *rows = rows_begin(call->arena, call->out, call->style, columns, COUNT_OF(columns));
    for (const Exporter *const *each = all_exporters; *each; each++)
        rows_add(rows, (Value[]){value_string((*each)->name), value_string((*each)->endings),
                                 value_string((*each)->summary)});
    rows_end(rows);
}

static const Model *open_one(void *context, Arena *arena, const char *recording, Error *err)
{
    return recording_open(arena, recording, context, err);
}

static const char *output_kind(const Invocation *call)
{
    Export export = {.arena = call->arena, .destination = option_text(call, "output", NULL)};
    Error told_by_run;
    const Exporter *exporter = export_choose(&export, option_text(call, "to", NULL), &told_by_run);
    return exporter ? exporter->name : NULL;
}

static bool run(Invocation *call, Error *err)
{
    if (option_given(call, "list")) {
        list_formats(call);
        return true;
    }
    const char *to = option_text(call, "to", NULL);
    const char *url = to && strstr(to, "://") ? to : NULL;
    if (call->arguments.len == 0 || (!to && !option_given(call, "output")))
        return error_set(err, ERROR_USAGE,
                         "export needs a recording, and -o FILE or --to FORMAT\n"
                         "`sonde export --list` shows the formats.");
    if (url && option_given(call, "output"))
        return error_set(err, ERROR_USAGE, "give -o or a URL, not both");
    const char *kind = output_kind(call);
    if (option_given(call, "with") && kind && strcmp(kind, "bundle") == 0)
        return error_set(err, ERROR_USAGE,
                         "a bundle holds one recording, so it cannot take --with\n"
                         "Make a bundle of each, and open them together.");

    OpenOptions open = open_options_read(call);
    Export export = {
        .arena = call->arena,
        .monitor = call->monitor,
        .destination = url ? url : option_text(call, "output", "-"),
        .tables = option_split(call, "tables"),
        .query = option_text(call, "sql", NULL),
        .with_contents = option_given(call, "contents"),
        .profile_option = profile_options_any_given(call),
        .recordings = call->arguments,
        .open = open_one,
        .open_context = &open,
        .open_file = part_file_open_recording,
    };
    return profile_options_read(call, &export.profile, err) &&
           export_run(&export, url ? NULL : to, err);
}

const Command export_command = {
    .name = "export",
    .group = GROUP_KEEP,
    .summary = "Write a recording in another tool's format",
    .usage = "RECORDING... (-o FILE | --to FORMAT) [options]",
    .examples = "sonde export frames.pftrace -o frames.sqlite\n"
                "sonde export perf.data -o profile.speedscope.json\n"
                "sonde export perf.data --event off-cpu --to pprof -o waits.pb.gz\n"
                "sonde export --list",
    .options = {OPTIONS, format_options, profile_options, companion_options, open_options,
                symbol_options},
    .max_arguments = COMMAND_ANY_NUMBER,
    .output_kind = output_kind,
    .run = run,
};
