/* Making, listing and removing folders. */
#include <errno.h>

#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"

bool file_is_folder(const char *path)
{
    OsStatus status;
    return os_status(path, &status) && status.kind == OS_KIND_FOLDER;
}

char *file_join(Arena *arena, const char *folder, const char *name)
{
    size_t len = strlen(folder);
    bool has_separator = len > 0 && os_is_separator(folder[len - 1]);
    return arena_printf(arena, "%s%s%s", folder, has_separator ? "" : OS_SEPARATOR, name);
}

Bytes path_last_name(const char *path)
{
    const char *first = path + os_root_length(path), *name = path + strlen(path);
    while (name > first && !os_is_separator(name[-1]))
        name--;
    return bytes_of(name);
}

bool path_is_one_name(const char *name)
{
    return path_last_name(name).len == strlen(name);
}

const char *file_parent(Arena *arena, const char *path)
{
    Bytes folder = bytes_take(bytes_of(path), strlen(path) - path_last_name(path).len);
    return folder.len ? arena_cstring(arena, folder) : ".";
}

bool file_make_folder(Arena *arena, const char *path, Error *err)
{
    char *prefix = arena_cstring(arena, bytes_of(path));
    for (size_t end = os_root_length(path) + 1, len = strlen(path); end <= len; end++) {
        if (!os_is_separator(path[end]) && path[end] != '\0')
            continue;
        prefix[end] = '\0';
        if (!os_make_folder(prefix)) {
            int cause = errno;
            if (!file_is_folder(prefix)) {
                errno = cause;
                return error_errno(err, "cannot make the folder %s", prefix);
            }
        }
        prefix[end] = path[end];
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

typedef struct {
    Arena *arena;
    StringList *names;
} Listing;

static void add_name(void *context, const char *name)
{
    const Listing *listing = context;
    VEC_PUSH(listing->arena, listing->names, arena_cstring(listing->arena, bytes_of(name)));
}

bool file_list(Arena *arena, const char *folder, StringList *names, Error *err)
{
    size_t first = names->len;
    if (!os_list_folder(arena, folder, add_name, &(Listing){arena, names}))
        return error_errno(err, "cannot list %s", folder);
    if (names->len > first)
        qsort(names->items + first, names->len - first, sizeof *names->items, compare_names);
    return true;
}

static bool is_real_folder(const char *path)
{
    OsStatus status;
    return os_status_of_link(path, &status) && status.kind == OS_KIND_FOLDER;
}

/* The longest path that the system accepts bounds the depth of both walks. */

bool file_list_tree(Arena *arena, const char *folder, StringList *paths, Error *err)
{
    StringList names = {0};
    if (!file_list(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = file_join(arena, folder, names.items[i]);
        if (is_real_folder(path)) {
            if (!file_list_tree(arena, path, paths, err))
                return false;
        } else if (file_is_regular(path)) {
            VEC_PUSH(arena, paths, path);
        }
    }
    return true;
}

bool file_remove_tree(Arena *arena, const char *path, Error *err)
{
    if (!is_real_folder(path))
        return os_remove(path) || errno == ENOENT || error_errno(err, "cannot remove %s", path);

    StringList names = {0};
    if (!file_list(arena, path, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (!file_remove_tree(arena, file_join(arena, path, names.items[i]), err))
            return false;
    return os_remove_folder(path) || error_errno(err, "cannot remove %s", path);
}
