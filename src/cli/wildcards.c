#include "cli/wildcards.h"

#include "base/file.h"
#include "base/os/file.h"
#include "codec/wildcard.h"

/* `folder` is empty, or ends as a folder's name does in a path. */
static void expand_below(Arena *arena, const char *folder, const char *rest, StringList *paths)
{
    size_t start = strcspn(rest, "*?"), end = start;
    if (!rest[start]) {
        const char *path = arena_printf(arena, "%s%s", folder, rest);
        if (file_exists(path))
            VEC_PUSH(arena, paths, path);
        return;
    }
    while (start > 0 && !os_is_separator(rest[start - 1]))
        start--;
    while (rest[end] && !os_is_separator(rest[end]))
        end++;
    folder = arena_printf(arena, "%s%.*s", folder, (int)start, rest);
    Bytes pattern = bytes_slice(bytes_of(rest), start, end - start);
    StringList names = {0};
    Error ignored;
    file_list(arena, *folder ? folder : ".", &names, &ignored);
    for (size_t i = 0; i < names.len; i++)
        if ((names.items[i][0] != '.' || pattern.ptr[0] == '.') &&
            wildcard_match_any_case(pattern, bytes_of(names.items[i])))
            expand_below(arena, arena_printf(arena, "%s%s", folder, names.items[i]), rest + end,
                         paths);
}

static void expand(Arena *arena, const char *pattern, StringList *paths)
{
    size_t root = os_root_length(pattern), before = paths->len;
    if (strpbrk(pattern + root, "*?"))
        expand_below(arena, arena_printf(arena, "%.*s", (int)root, pattern), pattern + root, paths);
    if (paths->len == before)
        VEC_PUSH(arena, paths, pattern);
}

static bool is_for_files(const char *shape, size_t position)
{
    return strstr(shape, "RECORDING...") || strstr(shape, "FILE...") ||
           strstr(shape, "BEFORE...") || (position == 0 && strstr(shape, "RECORDING"));
}

StringList wildcards_in_word(Arena *arena, const char *shape, size_t position, const char *word)
{
    StringList words = {0};
    if (!OS_SHELL_EXPANDS_WILDCARDS && is_for_files(shape, position))
        expand(arena, word, &words);
    else
        VEC_PUSH(arena, &words, word);
    return words;
}
