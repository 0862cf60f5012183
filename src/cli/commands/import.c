#include "base/path.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "import/detect.h"
#include "import/part_file.h"
#include "library/library.h"
#include "record/android/android.h"

static const Option OPTIONS[] = {
    {"name", 0, OPTION_TEXT, "TEXT", "A label for the recording"},
    {"device", 0, OPTION_TEXT, "SERIAL", "The files are on this Android device"},
    {0},
};

/* The name of the format. The input itself stays as it came, packed or not. */
static const char *format_of(const Invocation *call, Input input, Error *err)
{
    const char *name = input.name;
    Arena *scratch = arena_new(call->arena);
    const Format *format = detect_format(scratch, &input, call->monitor, err);
    arena_free(scratch);
    if (!format)
        error_wrap(err, "reading %s", name);
    return format ? format->name : NULL;
}

static LibraryEntry *import_file(const Invocation *call, Arena *arena, const char *name,
                                 LibraryMeta meta, Error *err)
{
    Input input;
    if (!part_file_open(arena, name, &input, call->monitor, err))
        return NULL;
    meta.kind = format_of(call, input, err);
    return meta.kind ? library_import(arena, &input, &meta, call->monitor, err) : NULL;
}

static LibraryEntry *import_from_device(const Invocation *call, Arena *arena, const char *path,
                                        LibraryMeta meta, Error *err)
{
    LibraryEntry *entry = library_begin(arena, &meta, "recording", err);
    AndroidResult result;
    Input input;
    if (!entry ||
        !android_fetch(arena, option_text(call, "device", NULL), path, entry->path, call->monitor,
                       &result, err) ||
        !input_open(arena, entry->path, &input, err))
        return NULL;
    entry->meta.device = result.device;
    /* The device may no longer have it, so it is kept whatever it holds. */
    entry->meta.kind = format_of(call, input, err);
    if (!entry->meta.kind)
        monitor_warn(call->monitor, "%s", err->message);
    return library_commit(arena, entry, err) ? entry : NULL;
}

static bool import_one(const Invocation *call, const char *name, Error *err)
{
    Arena *arena = arena_new(call->arena);
    LibraryMeta meta = {
        .name = option_text(call, "name", NULL),
        .target = arena_cstring(arena, path_last_name(name)),
        .command = arena_printf(arena, "sonde import %s", name),
    };
    const LibraryEntry *entry = (option_given(call, "device") ? import_from_device : import_file)(
        call, arena, name, meta, err);
    if (entry) {
        out_printf(call->out, "%s\n", entry->id);
        out_flush(call->out);
    }
    arena_free(arena);
    return entry != NULL;
}

static bool run(Invocation *call, Error *err)
{
    terminal_catch_interrupts();
    for (size_t i = 0; i < call->arguments.len; i++) {
        if (!monitor_continue(call->monitor, err))
            return false;
        Error failure;
        if (!import_one(call, call->arguments.items[i], &failure)) {
            terminal_print_error(&failure);
            call->exit_code = failure.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
        }
    }
    return true;
}

const Command import_command = {
    .name = "import",
    .group = GROUP_KEEP,
    .summary = "Copy recordings into the library",
    .usage = "FILE... [options]",
    .description = "Prints the id of each. With --device it also finishes, fetches and tidies up\n"
                   "a recording that Sonde had to leave on the device.",
    .examples = "sonde import frames.pftrace --name before-fix\n"
                "sonde import --device emulator-5554 /data/local/traces/trace.perfetto-trace",
    .options = {OPTIONS},
    .min_arguments = 1,
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
