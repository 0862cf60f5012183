/* Opening, reading and writing single files. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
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

static int make_temporary(Arena *arena, char **path, Error *err)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    *path = file_join(arena, folder, "sonde-XXXXXX");
    int fd = mkostemp(*path, O_CLOEXEC);
    if (fd < 0) {
        error_errno(err, "cannot make a temporary file in %s", folder);
        error_hint(err, "Set TMPDIR to a folder that you can write to.");
        return -1;
    }
    file_close_with(arena, fd);
    return fd;
}

int file_temporary(Arena *arena, Error *err)
{
    char *path;
    int fd = make_temporary(arena, &path, err);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static void remove_named(void *path)
{
    unlink(path);
}

const char *file_temporary_named(Arena *arena, int *fd, Error *err)
{
    char *path;
    *fd = make_temporary(arena, &path, err);
    if (*fd < 0)
        return NULL;
    arena_on_free(arena, remove_named, path);
    return path;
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

static void unmap(void *mapping)
{
    const Bytes *bytes = mapping;
    munmap((void *)bytes->ptr, bytes->len);
}

bool file_map_fd(Arena *arena, int fd, uint64_t size, Bytes *contents, Error *err)
{
    *contents = BYTES("");
    if (size == 0)
        return true;
    Bytes *mapping = ARENA_NEW(arena, Bytes);
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED && errno == ENOMEM)
        return error_set(err, ERROR_LIMIT,
                         "out of memory, mapping a file of %s\n"
                         "Raise the limit (ulimit -v), or use a shorter recording.",
                         units_format(UNIT_BYTES, (double)size).text);
    if (start == MAP_FAILED)
        return error_errno(err, "cannot map it into memory");
    *contents = *mapping = (Bytes){start, size};
    arena_on_free(arena, unmap, mapping);
    return true;
}

bool file_map(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    /* Recordings name the paths that are mapped, and opening a pipe could wait for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path);
    struct stat status;
    bool ok = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
                  ? file_map_fd(arena, fd, (uint64_t)status.st_size, contents, err)
                  : error_set(err, ERROR_IO, "it is not a regular file");
    close(fd);
    return ok || error_wrap(err, "%s", path);
}

void file_forget_pages(Bytes mapped)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    mapped = bytes_skip(mapped, -(uintptr_t)mapped.ptr % page);
    if (mapped.len >= page)
        madvise((void *)mapped.ptr, mapped.len / page * page, MADV_DONTNEED);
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

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
