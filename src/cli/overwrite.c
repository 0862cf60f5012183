#include "cli/overwrite.h"

#include <sys/stat.h>

#include "base/file.h"

static bool names_file(const Option *option)
{
    Bytes value = bytes_of(option->value ? option->value : "");
    return bytes_starts_with(value, "FILE") || bytes_starts_with(value, "PATH") ||
           bytes_starts_with(value, "RECORDING");
}

static bool is_output(const Option *option)
{
    return names_file(option) &&
           (strcmp(option->name, "output") == 0 || strcmp(option->name, "folded") == 0);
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

static bool has_file(StringList words, const char *path)
{
    for (size_t i = 0; i < words.len; i++)
        if (file_is_same(words.items[i], path))
            return true;
    return false;
}

static bool check_output(const Invocation *call, const GivenOption *output, Error *err)
{
    const char *path = output->text;
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    /* A recorder's arguments are categories, not files. */
    if (!call->command->takes_program && has_file(call->arguments, path))
        return error_set(err, ERROR_USAGE, "%s is the recording itself", path);
    if (has_file(call->program, path))
        return error_set(err, ERROR_USAGE, "%s is part of the command to run", path);
    for (size_t i = 0; i < call->given.len; i++) {
        const GivenOption *other = &call->given.items[i];
        if (other->option != output->option && names_file(other->option) &&
            is_same_place(call->arena, path, other->text))
            return error_set(err, ERROR_USAGE, "%s is given to --%s as well", path,
                             other->option->name);
    }
    return true;
}

bool overwrite_check(const Invocation *call, Error *err)
{
    for (size_t i = 0; i < call->given.len; i++) {
        const GivenOption *given = &call->given.items[i];
        if (is_output(given->option) && !check_output(call, given, err))
            return error_hint(err, "Choose another name for --%s.", given->option->name);
    }
    return true;
}
