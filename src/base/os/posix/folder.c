/* Names in folders. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"

bool os_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool os_remove(const char *path)
{
    return unlink(path) == 0;
}

bool os_remove_folder(const char *path)
{
    return rmdir(path) == 0;
}

bool os_make_folder(const char *path)
{
    return mkdir(path, S_IRWXU | S_IRWXG | S_IRWXO) == 0;
}

bool os_make_private_folder(const char *path)
{
    return mkdir(path, S_IRWXU) == 0;
}

bool os_make_unique_folder(char *pattern)
{
    return mkdtemp(pattern) != NULL;
}

static const char *next_name(DIR *listing)
{
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

/* The limit on open descriptors bounds the depth. */
static void empty_folder(int parent, const char *path, const char *kept)
{
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        if (fd >= 0)
            close(fd);
        return;
    }
    for (const char *name; (name = next_name(listing));) {
        if (strcmp(name, kept) != 0 && unlinkat(fd, name, 0) != 0) {
            empty_folder(fd, name, "");
            unlinkat(fd, name, AT_REMOVEDIR);
        }
    }
    closedir(listing);
}

void os_empty_folder(const char *path, const char *kept)
{
    empty_folder(AT_FDCWD, path, kept);
}

static void close_listing(void *listing)
{
    closedir(listing);
}

bool os_list_folder(Arena *arena, const char *path, void (*visit)(void *context, const char *name),
                    void *context)
{
    Arena *scratch = arena_new(arena);
    DIR *listing = opendir(path);
    if (!listing)
        return false;
    arena_on_free(scratch, close_listing, listing);
    for (const char *name; (name = next_name(listing));)
        visit(context, name);
    arena_free(scratch);
    return true;
}

const char *os_resolve(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_cstring(arena, bytes_of(resolved)) : NULL;
}

const char *os_path_for_others(Arena *arena, const char *path)
{
    return path[0] == '/' ? path : arena_printf(arena, "./%s", path);
}

bool os_is_remote(const char *path)
{
    (void)path;
    return false;
}

bool os_is_separator(char character)
{
    return character == '/';
}

size_t os_root_length(const char *path)
{
    return path[0] == '/';
}
