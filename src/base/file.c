/* Opening, reading and writing single files. */
#include "base/file.h"

#include "base/os/file.h"
#include "base/os/system.h"
#include "base/out.h"
#include "base/path.h"
#include "base/units.h"

static void close_descriptor(void *fd)
{
    os_close((int)(intptr_t)fd);
}

void file_close_with(Arena *arena, int fd)
{
    arena_on_free(arena, close_descriptor, (void *)(intptr_t)fd);
}

int file_open(Arena *arena, const char *path, Error *err)
{
    int fd = os_open(path, OS_READ);
    if (fd < 0)
        error_errno(err, "cannot open %s", path);
    else
        file_close_with(arena, fd);
    return fd;
}

static bool keep_temporary(Arena *arena, const char *folder, int fd, Error *err)
{
    if (fd < 0) {
        error_errno(err, "cannot make a temporary file in %s", folder);
        return error_hint(err, "Set TMPDIR to a folder that you can write to.");
    }
    file_close_with(arena, fd);
    return true;
}

int file_temporary(Arena *arena, Error *err)
{
    const char *folder = os_temporary_folder(arena);
    int fd = os_create_nameless(arena, folder);
    return keep_temporary(arena, folder, fd, err) ? fd : -1;
}

const char *file_temporary_named(Arena *arena, int *fd, Error *err)
{
    const char *folder = os_temporary_folder(arena);
    const char *path = file_scratch(arena, folder);
    *fd = path ? os_open(path, OS_CREATE_PRIVATE) : -1;
    return keep_temporary(arena, folder, *fd, err) ? path : NULL;
}

static bool read_to_end(int fd, const char *path, size_t limit, Out *out, Error *err)
{
    enum { LEAST_ROOM = 4096 };
    for (;;) {
        uint8_t *room = out_reserve(out, LEAST_ROOM);
        int64_t count = os_read(fd, room, out->cap - out->len);
        if (count == 0)
            return true;
        if (count < 0)
            return error_errno(err, "cannot read %s", path);
        out->len += (size_t)count;
        if (out->len > limit)
            return error_set(err, ERROR_LIMIT, "%s is larger than the limit of %s", path,
                             units_format(UNIT_BYTES, (double)limit).text);
    }
}

bool file_read(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err)
{
    Arena *scratch = arena_new(arena);
    bool is_standard_input = strcmp(path, "-") == 0;
    int fd = is_standard_input ? OS_STDIN : file_open(scratch, path, err);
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
        int64_t count = os_read_at(fd, offset + done, (uint8_t *)buffer + done, size - done);
        if (count == 0)
            break;
        if (count < 0)
            return -1;
        done += (size_t)count;
    }
    return (int64_t)done;
}

bool file_write_all(int fd, Bytes data)
{
    while (data.len) {
        int64_t count = os_write(fd, data);
        if (count < 0)
            return false;
        data = bytes_skip(data, (size_t)count);
    }
    return true;
}

bool file_exists(const char *path)
{
    OsStatus status;
    return os_status(path, &status);
}

bool file_is_regular(const char *path)
{
    OsStatus status;
    return os_status(path, &status) && status.kind == OS_KIND_FILE;
}

bool file_is_special(const char *path)
{
    OsStatus status;
    return os_status(path, &status) && status.kind != OS_KIND_FILE;
}

uint64_t file_size(const char *path)
{
    OsStatus status;
    return os_status(path, &status) ? status.size : 0;
}

bool file_is_same(const char *path, const char *other)
{
    OsStatus a, b;
    return os_status(path, &a) && os_status(other, &b) && a.device == b.device &&
           a.inode == b.inode;
}
