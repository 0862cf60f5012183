#include "record/request/output.h"

#include <errno.h>

#include "base/file.h"
#include "base/file_lock.h"
#include "base/os/file.h"
#include "base/path.h"

bool record_output_check(Arena *arena, const char *path, Error *err)
{
    if (strcmp(path, "-") == 0 || !*path)
        return error_set(err, ERROR_USAGE, "a recording needs a file, not standard output");
    if (file_is_folder(path))
        return error_set(err, ERROR_USAGE, "%s is a folder\nGive the name of a file.", path);
    const char *needed = file_exists(path) ? path : file_parent(arena, path);
    return os_can_write(needed) || error_errno(err, "cannot write %s", path);
}

static bool is_empty(const char *path)
{
    OsStatus status;
    return os_status_of_link(path, &status) && status.kind == OS_KIND_FILE && status.size == 0;
}

static void remove_if_empty(void *context)
{
    const RecordOutput *output = context;
    if (is_empty(output->working_path))
        os_remove(output->working_path);
}

/* The name itself, then NAME.unfinished, NAME.unfinished-2 and so on. */
static const char *candidate(Arena *arena, const char *path, unsigned number)
{
    if (number == 0)
        return path;
    return number == 1 ? arena_printf(arena, "%s.unfinished", path)
                       : arena_printf(arena, "%s.unfinished-%u", path, number);
}

static bool claim(Arena *arena, RecordOutput *output, RecordOutputKind kind, Error *err)
{
    for (unsigned number = 0;; number++) {
        const char *path = candidate(arena, output->path, number);
        if (file_is_locked(path))
            return error_set(err, ERROR_IO,
                             "another recording is being written to %s\n"
                             "Wait for it to end, or choose another -o.",
                             output->name);
        if (number == 0 && kind == OUTPUT_FETCHED)
            continue;
        if (number > 0 && is_empty(path))
            os_remove(path);
        int fd = kind == OUTPUT_STREAMED ? os_open(path, OS_CREATE_PRIVATE)
                                         : os_create_like(path, output->path);
        if (fd < 0 && errno == EEXIST)
            continue;
        if (fd < 0)
            return error_errno(err, "cannot write %s", path);
        file_close_with(arena, fd);
        output->held = kind == OUTPUT_STREAMED ? fd : -1;
        output->working_path = path;
        file_lock(arena, path);
        arena_on_free(arena, remove_if_empty, output);
        return true;
    }
}

RecordOutput *record_output_begin(Arena *arena, const char *path, RecordOutputKind kind, Error *err)
{
    if (!record_output_check(arena, path, err))
        return NULL;
    RecordOutput *output = ARENA_NEW(arena, RecordOutput);
    *output = (RecordOutput){.name = path, .path = path, .working_path = path, .held = -1};
    output->has_earlier_file = file_exists(path);
    if (file_is_special(path))
        return output;

    /* Through a link, the target is replaced and the link stays. */
    OsStatus link;
    bool is_link = os_status_of_link(path, &link) && link.kind == OS_KIND_LINK;
    const char *target = is_link ? os_resolve(arena, path) : NULL;
    if (target)
        output->path = target;
    return claim(arena, output, kind, err) ? output : NULL;
}

bool record_output_restore(Arena *arena, const RecordOutput *output, Error *err)
{
    const char *path = output->working_path;
    OsStatus held, named;
    if (output->held < 0 || !os_status_of_open(output->held, &held) ||
        (os_status(path, &named) && named.device == held.device && named.inode == held.inode))
        return true;
    os_remove(path); /* The copy would take on the permissions of whatever is there now. */
    Bytes contents;
    Replacement *copy = NULL;
    if (file_map_fd(arena, output->held, held.size, &contents, err) &&
        file_make_folder(arena, file_parent(arena, path), err))
        copy = file_replace_begin(arena, path, err);
    bool ok = copy &&
              ((os_make_private(copy->temporary_path) && file_write_all(copy->fd, contents)) ||
               error_errno(err, "cannot write %s", path)) &&
              file_replace_commit(copy, err);
    return ok || error_hint(err, "It was removed during the recording, which is lost.");
}

bool record_output_commit(Arena *arena, const RecordOutput *output, Error *err)
{
    if (output->working_path == output->path)
        return true;
    /* The new data must be on the disk before the old is given up. */
    int fd = file_open(arena, output->working_path, err);
    if (fd < 0)
        return false;
    if (os_sync(fd) && os_rename(output->working_path, output->path))
        return true;
    (void)error_errno(err, "cannot write %s", output->name);
    return error_hint(err, "The recording is at %s.", output->working_path);
}

bool record_output_explain(const RecordOutput *output, Error *err)
{
    if (output->has_earlier_file && output->working_path != output->path)
        return error_hint(err, "The earlier %s is unchanged.", output->name);
    return false;
}
