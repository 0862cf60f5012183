/* Making, listing and removing folders. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *file_join(Arena *arena, const char *folder, const char *name)
{
    const char *separator = bytes_ends_with(bytes_of(folder), "/") ? "" : "/";
    return arena_printf(arena, "%s%s%s", folder, separator, name);
}

const char *file_parent(Arena *arena, const char *path)
{
    Bytes whole = bytes_of(path);
    Bytes folder = bytes_take(whole, whole.len - bytes_basename(whole).len);
    return folder.len ? arena_cstring(arena, folder) : ".";
}

bool file_make_folder(Arena *arena, const char *path, Error *err)
{
    char *prefix = arena_cstring(arena, bytes_of(path));
    for (size_t end = 1, len = strlen(path); end <= len; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        prefix[end] = '\0';
        if (mkdir(prefix, 0777) != 0) {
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

bool file_list(Arena *arena, const char *folder, StringList *names, Error *err)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_errno(err, "cannot list %s", folder);
    size_t first = names->len;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            VEC_PUSH(arena, names, arena_cstring(arena, bytes_of(entry->d_name)));
    closedir(listing);
    if (names->len > first)
        qsort(names->items + first, names->len - first, sizeof *names->items, compare_names);
    return true;
}

static bool is_real_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The longest path that the system accepts bounds the depth of both walks. */

bool file_list_tree(Arena *arena, const char *folder, StringList *paths, Error *err)
{
    StringList names = {0};
    if (!file_list(arena, folder, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        const char *path = file_join(arena, folder, names.items[i]);
        struct stat status;
        if (is_real_folder(path)) {
            if (!file_list_tree(arena, path, paths, err))
                return false;
        } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            VEC_PUSH(arena, paths, path);
        }
    }
    return true;
}

bool file_remove_tree(Arena *arena, const char *path, Error *err)
{
    if (!is_real_folder(path))
        return unlink(path) == 0 || errno == ENOENT || error_errno(err, "cannot remove %s", path);

    StringList names = {0};
    if (!file_list(arena, path, &names, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (!file_remove_tree(arena, file_join(arena, path, names.items[i]), err))
            return false;
    return rmdir(path) == 0 || error_errno(err, "cannot remove %s", path);
}
