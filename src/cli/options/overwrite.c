#include "cli/options/overwrite.h"

#include <sys/stat.h>

#include "base/file.h"
#include "library/library.h"

static bool has_shape(const Option *option, const char *shape)
{
    return bytes_starts_with(bytes_of(option->value), shape);
}

static const char *folder_of(Arena *arena, Bytes path)
{
    return arena_printf(arena, "%.*s.", (int)(path.len - bytes_basename(path).len), path.ptr);
}

/* Also if the file is yet to be made. */
static bool is_same_place(Arena *arena, const char *path, const char *other)
{
    Bytes a = bytes_of(path), b = bytes_of(other);
    return file_is_same(path, other) || (bytes_equal(bytes_basename(a), bytes_basename(b)) &&
                                         file_is_same(folder_of(arena, a), folder_of(arena, b)));
}

static bool is_recording(Arena *arena, const char *name, const char *path)
{
    Error found_when_opened;
    const char *file = file_exists(path) ? library_resolve(arena, name, &found_when_opened) : NULL;
    return file && file_is_same(file, path);
}

static bool check_output(const Invocation *call, const GivenOption *output, Error *err)
{
    const char *path = output->text;
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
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
        if (option != output->option && (has_shape(option, "FILE") || has_shape(option, "PATH")) &&
            is_same_place(call->arena, path, other))
            return error_set(err, ERROR_USAGE, "%s is given to --%s as well", path, option->name);
    }
    return true;
}

bool overwrite_check(const Invocation *call, Error *err)
{
    for (size_t i = 0; i < call->given.len; i++) {
        const GivenOption *given = &call->given.items[i];
        if (given->option->kind == OPTION_OUTPUT && !check_output(call, given, err))
            return error_hint(err, "Choose another name for --%s.", given->option->name);
    }
    return true;
}
