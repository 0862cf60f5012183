#include "cli/record/recording_flow.h"

#include <libgen.h>
#include <sys/stat.h>

#include <unistd.h>

#include "analysis/summary/summary.h"
#include "base/file.h"
#include "cli/terminal.h"
#include "codec/escape.h"

const Option recording_options[] = {
    {"output", 'o', OPTION_OUTPUT, "FILE", "Write the recording here instead of into the library"},
    {"name", 0, OPTION_TEXT, "TEXT", "A label for the recording in the library"},
    {"no-summary", 0, OPTION_FLAG, NULL, "Do not print the summary at the end"},
    {0},
};

static void write_words(Out *out, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        out_byte(out, ' ');
        escape_shell(out, bytes_of(words[i]));
    }
}

/* A command line that would make the same recording. */
static const char *command_line(const Invocation *call)
{
    Out *out = out_to_memory(call->arena);
    out_printf(out, "sonde %s", call->command->name);
    write_words(out, call->arguments.items, call->arguments.len);
    for (size_t i = 0; i < call->given.len; i++) {
        const GivenOption *given = &call->given.items[i];
        out_printf(out, " --%s", given->option->name);
        if (given->option->kind != OPTION_FLAG && given->text) {
            out_byte(out, '=');
            escape_shell(out, bytes_of(given->text));
        }
    }
    if (call->program.len)
        out_text(out, " --");
    write_words(out, call->program.items, call->program.len);
    return out_cstring(out);
}

bool recording_flow_check_output(Arena *arena, const char *path, Error *err)
{
    if (strcmp(path, "-") == 0 || !*path)
        return error_set(err, ERROR_USAGE, "a recording needs a file, not standard output");
    if (file_is_folder(path))
        return error_set(err, ERROR_USAGE, "%s is a folder\nGive the name of a file.", path);
    const char *needed = file_exists(path) ? path : dirname(arena_cstring(arena, bytes_of(path)));
    return access(needed, W_OK) == 0 || error_errno(err, "cannot write %s", path);
}

bool recording_flow_begin(RecordingFlow *flow, const char *file_name, Error *err)
{
    Invocation *call = flow->call;
    terminal_catch_interrupts();
    flow->meta.name = option_text(call, "name", NULL);
    flow->meta.command = command_line(call);
    flow->path = option_text(call, "output", NULL);
    if (flow->path && flow->meta.name)
        return error_set(err, ERROR_USAGE,
                         "--name labels a recording in the library, which -o bypasses\n"
                         "Give only one of them.");
    if (flow->path)
        return recording_flow_check_output(call->arena, flow->path, err);

    flow->entry = library_begin(call->arena, &flow->meta, file_name, err);
    if (!flow->entry)
        return false;
    flow->path = flow->entry->path;
    return true;
}

void recording_flow_note_host(RecordingFlow *flow, const HostResult *result)
{
    flow->meta.duration_ns = result->elapsed_ns;
    if (result->command_status != 0)
        monitor_warn(flow->call->monitor, "the command exited with status %d",
                     result->command_status);
}

void recording_flow_note_device(RecordingFlow *flow, const AndroidResult *result)
{
    flow->meta.device = result->device;
    flow->meta.duration_ns = result->elapsed_ns;
}

const Model *recording_flow_open(RecordingFlow *flow, Error *err)
{
    if (!flow->model)
        flow->model = open_recording(flow->call, flow->entry ? flow->entry->id : flow->path, err);
    return flow->model;
}

static bool print_summary(RecordingFlow *flow, Error *err)
{
    Invocation *call = flow->call;
    const Model *model = recording_flow_open(flow, err);
    if (!model)
        return false;
    SummaryOptions options = {.app = flow->app, .rows = SUMMARY_DEFAULT_ROWS};
    Document *summary = summary_build(call->arena, model, &options, err);
    if (!summary && options.app) {
        monitor_warn(call->monitor, "%s is not in the recording", options.app);
        options.app = NULL;
        summary = summary_build(call->arena, model, &options, err);
    }
    if (!summary)
        return false;
    document_write(summary, call->out, call->style);
    out_flush(call->out);
    return true;
}

static bool commit_entry(RecordingFlow *flow, Error *err)
{
    Arena *arena = flow->call->arena;

    flow->entry->meta = flow->meta;
    if (!flow->meta.device)
        flow->entry->meta.device = library_host_name(arena);
    return library_commit(arena, flow->entry, err) ||
           error_hint(err, "The recording is at %s.", flow->path);
}

bool recording_flow_finish(RecordingFlow *flow, Error *err)
{
    Monitor *monitor = flow->call->monitor;
    monitor_progress_end(monitor);
    /* The Ctrl-C that ended the recording must not cancel reading it. */
    atomic_store(&monitor->stop_requested, false);
    if (flow->entry && !commit_entry(flow, err))
        return false;

    struct stat status;
    if (stat(flow->path, &status) != 0)
        return error_errno(err, "reading %s", flow->path);
    UnitText size = units_format(UNIT_BYTES, (double)status.st_size);
    if (flow->entry)
        monitor_info(monitor, "Saved %s in the library as %s.", size.text, flow->entry->id);
    else
        monitor_info(monitor, "Saved %s as %s.", size.text, flow->path);

    Error failure;
    if (!flow->is_quiet && !option_given(flow->call, "no-summary") &&
        !print_summary(flow, &failure) && failure.kind != ERROR_CANCELLED)
        monitor_warn(monitor, "no summary: %s", failure.message);
    return true;
}
