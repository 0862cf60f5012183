/* Opening, reading and writing single files. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/out.h"
#include "base/units.h"

/* macOS refuses a single read or write of 2 GiB or more. */
#define MOST_AT_ONCE ((size_t)1 << 30)

static void close_descriptor(void *fd)
{
    close((int)(intptr_t)fd);
}

void file_close_with(Arena *arena, int fd)
{
    arena_on_free(arena, close_descriptor, (void *)(intptr_t)fd);
}

int file_open(Arena *arena, const char *path, Error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_errno(err, "cannot open %s", path);
    else
        file_close_with(arena, fd);
    return fd;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool keep_temporary(Arena *arena, int fd, Error *err)
{
    if (fd < 0) {
        error_errno(err, "cannot make a temporary file in %s", temporary_folder());
        return error_hint(err, "Set TMPDIR to a folder that you can write to.");
    }
    file_close_with(arena, fd);
    return true;
}

int file_temporary(Arena *arena, Error *err)
{
    char *path = file_join(arena, temporary_folder(), "sonde-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return keep_temporary(arena, fd, err) ? fd : -1;
}

const char *file_temporary_named(Arena *arena, int *fd, Error *err)
{
    const char *path = file_scratch(arena, temporary_folder());
    *fd = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    return keep_temporary(arena, *fd, err) ? path : NULL;
}

static bool read_to_end(int fd, const char *path, size_t limit, Out *out, Error *err)
{
    enum { LEAST_ROOM = 4096 };
    for (;;) {
        uint8_t *room = out_reserve(out, LEAST_ROOM);
        ssize_t count = read(fd, room, MIN_OF(out->cap - out->len, MOST_AT_ONCE));
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR)
            return error_errno(err, "cannot read %s", path);
        out->len += (size_t)MAX_OF(count, 0);
        if (out->len > limit)
            return error_set(err, ERROR_LIMIT, "%s is larger than the limit of %s", path,
                             units_format(UNIT_BYTES, (double)limit).text);
    }
}

bool file_read(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err)
{
    Arena *scratch = arena_new(arena);
    bool is_standard_input = strcmp(path, "-") == 0;
    int fd = is_standard_input ? STDIN_FILENO : file_open(scratch, path, err);
    Out *out = out_to_memory(arena);
    bool ok =
        fd >= 0 && read_to_end(fd, is_standard_input ? "standard input" : path, limit, out, err);
    arena_free(scratch);
    *contents = out_contents(out);
    return ok;
}

int64_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (uint8_t *)buffer + done, MIN_OF(size - done, MOST_AT_ONCE),
                              (off_t)(offset + done));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        done += (size_t)MAX_OF(count, 0);
    }
    return (int64_t)done;
}

bool file_write_all(int fd, Bytes data)
{
    while (data.len) {
        ssize_t count = write(fd, data.ptr, MIN_OF(data.len, MOST_AT_ONCE));
        if (count < 0 && errno != EINTR)
            return false;
        data = bytes_skip(data, (size_t)MAX_OF(count, 0));
    }
    return true;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

uint64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
