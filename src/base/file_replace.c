/* Files that appear whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* The temporary files that exist now, where a signal handler can reach them. Any more than these
 * at once go unlisted. */
static _Atomic(const char *) unfinished[16];

static void relist(const char *from, const char *to)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        const char *expected = from;
        if (atomic_compare_exchange_strong(&unfinished[i], &expected, to))
            return;
    }
}

void file_remove_unfinished(void)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        const char *path = atomic_exchange(&unfinished[i], NULL);
        if (path)
            unlink(path);
    }
}

static void abandon(void *context)
{
    const Replacement *replacement = context;
    if (replacement->fd < 0)
        return;
    close(replacement->fd);
    if (replacement->temporary_path != replacement->path)
        unlink(replacement->temporary_path);
    relist(replacement->temporary_path, NULL);
}

static void open_beside(Arena *arena, Replacement *replacement)
{
    Bytes path = bytes_of(replacement->path);
    Bytes folder = bytes_take(path, path.len - bytes_basename(path).len);
    unsigned attempt = 0;
    do {
        replacement->temporary_path = arena_printf(arena, "%.*s.sonde-%ld-%u.tmp",
                                                   BYTES_ARG(folder), (long)getpid(), attempt++);
        relist(NULL, replacement->temporary_path);
        replacement->fd =
            open(replacement->temporary_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (replacement->fd < 0)
            relist(replacement->temporary_path, NULL);
    } while (replacement->fd < 0 && errno == EEXIST);
}

Replacement *file_replace_begin(Arena *arena, const char *path, Error *err)
{
    Replacement *replacement = ARENA_NEW(arena, Replacement);
    replacement->fd = -1;
    arena_on_free(arena, abandon, replacement);

    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        replacement->path = replacement->temporary_path = arena_cstring(arena, bytes_of(path));
        replacement->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        /* Through a link, the target is replaced and the link stays. */
        char target[PATH_MAX];
        replacement->path = arena_cstring(arena, bytes_of(realpath(path, target) ? target : path));
        open_beside(arena, replacement);
        if (exists && replacement->fd >= 0)
            fchmod(replacement->fd, old.st_mode & 0777);
    }
    if (replacement->fd >= 0)
        return replacement;
    error_errno(err, "cannot write %s", path);
    return NULL;
}

bool file_replace_commit(Replacement *replacement, Error *err)
{
    bool is_direct = replacement->temporary_path == replacement->path;
    bool ok = close(replacement->fd) == 0 &&
              (is_direct || rename(replacement->temporary_path, replacement->path) == 0);
    replacement->fd = -1;
    relist(replacement->temporary_path, NULL);
    if (ok)
        return true;
    error_errno(err, "cannot write %s", replacement->path);
    if (!is_direct)
        unlink(replacement->temporary_path);
    return false;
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
