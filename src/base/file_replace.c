/* Files that appear whole or not at all, and no more widely readable than what they came from. */

#include "base/arena_sources.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"

static ArenaSources *root_sources(Arena *arena)
{
    while (arena_parent(arena))
        arena = arena_parent(arena);
    return arena_sources(arena);
}

void file_note_source(Arena *arena, int fd)
{
    root_sources(arena)->withheld |= os_excluded_from_open(fd);
}

void file_note_source_at(Arena *arena, const char *path)
{
    root_sources(arena)->withheld |= os_excluded_from(path);
}

static void close_replacement(void *context)
{
    const Replacement *replacement = context;
    if (replacement->fd >= 0)
        os_close(replacement->fd);
}

static void open_beside(Replacement *replacement)
{
    replacement->temporary_path =
        file_scratch(replacement->scratch, file_parent(replacement->scratch, replacement->path));
    arena_on_free(replacement->scratch, close_replacement, replacement);
    if (replacement->temporary_path)
        replacement->fd = os_open(replacement->temporary_path, OS_CREATE);
}

Replacement *file_replace_begin(Arena *arena, const char *path, Error *err)
{
    Replacement *replacement = ARENA_NEW(arena, Replacement);
    *replacement = (Replacement){.fd = -1, .scratch = arena_new(arena)};

    if (file_is_special(path)) {
        replacement->path = arena_cstring(arena, bytes_of(path));
        arena_on_free(replacement->scratch, close_replacement, replacement);
        replacement->fd = os_open(path, OS_WRITE);
    } else {
        /* Through a link, the target is replaced and the link stays. */
        const char *target = os_resolve(arena, path);
        replacement->path = target ? target : arena_cstring(arena, bytes_of(path));
        open_beside(replacement);
    }
    if (replacement->fd >= 0)
        return replacement;
    error_errno(err, "cannot write %s", path);
    return NULL;
}

bool file_replace_commit(Replacement *replacement, Error *err)
{
    const char *temporary = replacement->temporary_path;
    OsExcluded excluded = root_sources(replacement->scratch)->withheld;
    bool ok = file_check_mapped(arena_parent(replacement->scratch), err);
    if ((replacement->fd >= 0 && !os_close(replacement->fd)) ||
        (ok && temporary && !os_replace(temporary, replacement->path, excluded)))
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
    /* These are small files that matter, so they must survive a power cut too. */
    if (ok && (!file_write_all(replacement->fd, contents) || !os_sync(replacement->fd)))
        ok = error_errno(err, "cannot write %s", path);
    ok = ok && file_replace_commit(replacement, err);
    arena_free(scratch);
    return ok;
}

void file_create_private(Arena *arena, const char *path)
{
    int fd = root_sources(arena)->withheld ? os_open(path, OS_CREATE_PRIVATE) : -1;
    if (fd >= 0)
        os_close(fd);
}
