#include "cli/options/overwrite.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/options/file_kind.h"
#include "library/library.h"
#include "record/request/request.h"

/* The FileKind that each output has, unless its command's `output_kind` says. One that is missing
 * here replaces nothing. */
static const struct {
    const char *command, *option, *kind;
} OUTPUTS[] = {
    {"cpu", "output", "perf"},
    {"cpu", "folded", "folded"},
    {"record", "output", "proto"},
    {"heap", "output", "proto"},
    {"instruments", "output", "xctrace"},
    {"stat", "output", "report"},
    {"report", "output", "report"},
    {"diff", "output", "html"},
    {"bench", "output", "html"},
    {"explain", "output", "html"},
    {"trace-processor", "export", "sqlite"},
    {"trace-processor", "output", "sqlite"},
    {"trace-processor", "perf-file", "timings"},
    {"trend check", "markdown", "markdown"},
    {"trend serve", "output", "dashboard"},
};

/* NULL if the command is going to refuse its options. */
static const char *output_kind(const Invocation *call, const Option *option)
{
    if (call->command->output_kind)
        return call->command->output_kind(call);
    for (size_t i = 0; i < COUNT_OF(OUTPUTS); i++)
        if (strcmp(OUTPUTS[i].command, call->command->name) == 0 &&
            strcmp(OUTPUTS[i].option, option->name) == 0)
            return OUTPUTS[i].kind;
    return "";
}

static bool has_shape(const Option *option, const char *shape)
{
    return bytes_starts_with(bytes_of(option->value), shape);
}

/* Also if the file is yet to be made. */
static bool is_same_place(Arena *arena, const char *path, const char *other)
{
    return file_is_same(path, other) ||
           (bytes_equal(path_last_name(path), path_last_name(other)) &&
            file_is_same(file_parent(arena, path), file_parent(arena, other)));
}

static bool is_recording(Arena *arena, const char *name, const char *path)
{
    Error found_when_opened;
    const char *file =
        file_exists(path) ? library_resolve_part(arena, name, &found_when_opened).path : NULL;
    return file && file_is_same(file, path);
}

static bool check_is_no_input(const Invocation *call, const Option *output, const char *path,
                              Error *err)
{
    /* A recorder's arguments are categories, not files. */
    for (size_t i = 0; !call->command->takes_program && i < call->arguments.len; i++)
        if (is_recording(call->arena, call->arguments.items[i], path))
            return error_set(err, ERROR_USAGE, "%s is the recording itself", path);
    for (size_t i = 0; i < call->program.len; i++)
        if (file_is_same(call->program.items[i], path))
            return error_set(err, ERROR_USAGE, "%s is part of the command to run", path);
    for (size_t i = 0; i < call->given.len; i++) {
        const Option *option = call->given.items[i].option;
        const char *other = call->given.items[i].text;
        if (has_shape(option, "RECORDING") && is_recording(call->arena, other, path))
            return error_set(err, ERROR_USAGE, "%s is the recording itself", path);
        if (option != output && (has_shape(option, "FILE") || has_shape(option, "PATH")) &&
            is_same_place(call->arena, path, other))
            return error_set(err, ERROR_USAGE, "%s is given to --%s as well", path, option->name);
    }
    return true;
}

static bool check_kind(const Invocation *call, const char *kind, const char *path, Error *err)
{
    Arena *scratch = arena_new(call->arena);
    FileKind found = file_kind_of(scratch, path);
    bool ok =
        (*kind && strcmp(found.name, kind) == 0) ||
        error_set(err, ERROR_IO, "%s is %s, and an output replaces only a file of its own kind",
                  path, found.title);
    arena_free(scratch);
    return ok;
}

static bool check_output(const Invocation *call, const Option *output, Error *err)
{
    const char *path = option_text(call, output->name, NULL);
    const char *kind = output_kind(call, output);
    if (kind && strcmp(kind, "xctrace") == 0)
        path = record_instruments_export_path(call->arena, path);
    if (strcmp(path, "-") == 0 || file_is_special(path))
        return true;
    if (!check_is_no_input(call, output, path, err))
        return error_hint(err, "Choose another name for --%s.", output->name);
    return !kind || file_size(path) == 0 || option_given(call, "force") ||
           check_kind(call, kind, path, err) ||
           error_hint(err, "Choose another name for --%s, or add --force.", output->name);
}

bool overwrite_check(const Invocation *call, Error *err)
{
    for (size_t i = 0; i < call->given.len; i++) {
        const Option *option = call->given.items[i].option;
        if (option->kind == OPTION_OUTPUT && !check_output(call, option, err))
            return false;
    }
    return true;
}
