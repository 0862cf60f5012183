#include "record/request/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_lock.h"

enum { PRIVATE_MODE = 0600, USUAL_MODE = 0666 };

bool record_output_check(Arena *arena, const char *path, Error *err)
{
    if (strcmp(path, "-") == 0 || !*path)
        return error_set(err, ERROR_USAGE, "a recording needs a file, not standard output");
    if (file_is_folder(path))
        return error_set(err, ERROR_USAGE, "%s is a folder\nGive the name of a file.", path);
    const char *needed = file_exists(path) ? path : dirname(arena_cstring(arena, bytes_of(path)));
    return access(needed, W_OK) == 0 || error_errno(err, "cannot write %s", path);
}

static bool is_empty(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

static void remove_if_empty(void *context)
{
    const RecordOutput *output = context;
    if (is_empty(output->working_path))
        unlink(output->working_path);
}

/* The name itself, then NAME.unfinished, NAME.unfinished-2 and so on. */
static const char *candidate(Arena *arena, const char *path, unsigned number)
{
    if (number == 0)
        return path;
    return number == 1 ? arena_printf(arena, "%s.unfinished", path)
                       : arena_printf(arena, "%s.unfinished-%u", path, number);
}

static bool claim(Arena *arena, RecordOutput *output, RecordOutputKind kind, mode_t mode,
                  Error *err)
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
            unlink(path);
        int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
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
    struct stat earlier;
    output->has_earlier_file = stat(path, &earlier) == 0;
    if (output->has_earlier_file && !S_ISREG(earlier.st_mode))
        return output;

    /* Through a link, the target is replaced and the link stays. */
    struct stat link;
    char target[PATH_MAX];
    if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && realpath(path, target))
        output->path = arena_cstring(arena, bytes_of(target));
    mode_t mode = kind == OUTPUT_STREAMED    ? PRIVATE_MODE
                  : output->has_earlier_file ? earlier.st_mode & USUAL_MODE
                                             : USUAL_MODE;
    return claim(arena, output, kind, mode, err) ? output : NULL;
}

bool record_output_restore(Arena *arena, const RecordOutput *output, Error *err)
{
    const char *path = output->working_path;
    struct stat held, named;
    if (output->held < 0 || fstat(output->held, &held) != 0 ||
        (stat(path, &named) == 0 && named.st_dev == held.st_dev && named.st_ino == held.st_ino))
        return true;
    Bytes contents;
    Replacement *copy = NULL;
    if (file_map_fd(arena, output->held, (uint64_t)held.st_size, &contents, err) &&
        file_make_folder(arena, file_parent(arena, path), err))
        copy = file_replace_begin(arena, path, err);
    bool ok = copy &&
              ((fchmod(copy->fd, PRIVATE_MODE) == 0 && file_write_all(copy->fd, contents)) ||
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
    if (fsync(fd) == 0 && rename(output->working_path, output->path) == 0)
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
