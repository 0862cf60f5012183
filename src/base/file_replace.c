/* Files that appear whole or not at all, and no more widely readable than what they came from. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena_sources.h"
#include "base/file.h"

enum { PERMISSIONS = S_IRWXU | S_IRWXG | S_IRWXO, READ_AND_WRITE_FOR_ALL = 0666 };

static ArenaSources *root_sources(Arena *arena)
{
    while (arena_parent(arena))
        arena = arena_parent(arena);
    return arena_sources(arena);
}

/* A group keeps its access only where both the source and the copy have the user's own group. */
static bool is_shared_with_own_group(const struct stat *status)
{
    return (status->st_mode & S_IRGRP) && status->st_gid == getegid();
}

static void note_source(Arena *arena, const struct stat *status)
{
    /* The mode of a pipe or a nameless temporary file says nothing about what passes through. */
    if (S_ISREG(status->st_mode) && status->st_nlink > 0 && !(status->st_mode & S_IROTH))
        root_sources(arena)->withheld |= S_IRWXO | (is_shared_with_own_group(status) ? 0 : S_IRWXG);
}

void file_note_source(Arena *arena, int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0)
        note_source(arena, &status);
}

void file_note_source_at(Arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        note_source(arena, &status);
}

static void withhold_access(Arena *arena, const char *path)
{
    unsigned withheld = root_sources(arena)->withheld;
    struct stat status;
    if (!withheld || stat(path, &status) != 0)
        return;
    withheld |= is_shared_with_own_group(&status) ? 0 : S_IRWXG;
    chmod(path, (mode_t)(status.st_mode & PERMISSIONS & ~withheld));
}

static void close_replacement(void *context)
{
    const Replacement *replacement = context;
    if (replacement->fd >= 0)
        close(replacement->fd);
}

static void open_beside(Replacement *replacement)
{
    replacement->temporary_path =
        file_scratch(replacement->scratch, file_parent(replacement->scratch, replacement->path));
    arena_on_free(replacement->scratch, close_replacement, replacement);
    if (replacement->temporary_path)
        replacement->fd = open(replacement->temporary_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                               READ_AND_WRITE_FOR_ALL);
}

Replacement *file_replace_begin(Arena *arena, const char *path, Error *err)
{
    Replacement *replacement = ARENA_NEW(arena, Replacement);
    *replacement = (Replacement){.fd = -1, .scratch = arena_new(arena)};

    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        replacement->path = arena_cstring(arena, bytes_of(path));
        arena_on_free(replacement->scratch, close_replacement, replacement);
        replacement->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        /* Through a link, the target is replaced and the link stays. */
        char target[PATH_MAX];
        replacement->path = arena_cstring(arena, bytes_of(realpath(path, target) ? target : path));
        open_beside(replacement);
        if (exists && replacement->fd >= 0)
            fchmod(replacement->fd, old.st_mode & PERMISSIONS);
    }
    if (replacement->fd >= 0)
        return replacement;
    error_errno(err, "cannot write %s", path);
    return NULL;
}

bool file_replace_commit(Replacement *replacement, Error *err)
{
    const char *temporary = replacement->temporary_path;
    if (temporary)
        withhold_access(replacement->scratch, temporary);
    bool ok = file_check_mapped(arena_parent(replacement->scratch), err);
    if (close(replacement->fd) != 0 ||
        (ok && temporary && rename(temporary, replacement->path) != 0))
        ok = error_errno(err, "cannot write %s", replacement->path);
    replacement->fd = -1;
    arena_free(replacement->scratch);
    replacement->scratch = NULL;
    replacement->temporary_path = NULL;
    return ok;
}

bool file_write(Arena *arena, const char *path, Bytes contents, Error *err)
{
    Arena *scratch = arena_new(arena);
    Replacement *replacement = file_replace_begin(scratch, path, err);
    bool ok = replacement != NULL;
    /* These are small files that matter, so they must survive a power cut too. Devices and
     * pipes cannot be synchronised, and say so with EINVAL. */
    if (ok && (!file_write_all(replacement->fd, contents) ||
               (fsync(replacement->fd) != 0 && errno != EINVAL)))
        ok = error_errno(err, "cannot write %s", path);
    ok = ok && file_replace_commit(replacement, err);
    arena_free(scratch);
    return ok;
}

void file_create_private(Arena *arena, const char *path)
{
    int fd = root_sources(arena)->withheld
                 ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)
                 : -1;
    if (fd >= 0)
        close(fd);
}
