/* Descriptors. */
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PRIVATE_MODE = 0600, USUAL_MODE = 0666 };

/* macOS refuses a single read or write of 2 GiB or more. */
#define MOST_AT_ONCE ((size_t)1 << 30)

int os_open(const char *path, OsOpenMode mode)
{
    static const int flags[] = {
        [OS_READ] = O_RDONLY,
        [OS_READ_AT_ONCE] = O_RDONLY | O_NONBLOCK | O_NOCTTY,
        [OS_WRITE] = O_WRONLY,
        [OS_UPDATE] = O_RDWR,
        [OS_CREATE] = O_RDWR | O_CREAT | O_EXCL,
        [OS_CREATE_PRIVATE] = O_RDWR | O_CREAT | O_EXCL,
        [OS_UPDATE_OR_CREATE_PRIVATE] = O_RDWR | O_CREAT,
    };
    return open(path, flags[mode] | O_CLOEXEC, mode == OS_CREATE ? USUAL_MODE : PRIVATE_MODE);
}

int os_create_like(const char *path, const char *model)
{
    struct stat status;
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                stat(model, &status) == 0 ? status.st_mode & USUAL_MODE : USUAL_MODE);
}

int os_create_nameless(Arena *arena, const char *folder)
{
    char *path = arena_printf(arena, "%s/sonde-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int os_duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

const char *os_path_of_open(Arena *arena, int fd)
{
    return arena_printf(arena, "/dev/fd/%d", fd);
}

bool os_close(int fd)
{
    return close(fd) == 0;
}

int64_t os_read(int fd, void *buffer, size_t size)
{
    ssize_t count;
    do {
        count = read(fd, buffer, MIN_OF(size, MOST_AT_ONCE));
    } while (count < 0 && errno == EINTR);
    return count;
}

int64_t os_read_at(int fd, uint64_t offset, void *buffer, size_t size)
{
    ssize_t count;
    do {
        count = pread(fd, buffer, MIN_OF(size, MOST_AT_ONCE), (off_t)offset);
    } while (count < 0 && errno == EINTR);
    return count;
}

int64_t os_write(int fd, Bytes data)
{
    ssize_t count;
    do {
        count = write(fd, data.ptr, MIN_OF(data.len, MOST_AT_ONCE));
    } while (count < 0 && errno == EINTR);
    return count;
}

int64_t os_position(int fd)
{
    return lseek(fd, 0, SEEK_CUR);
}

bool os_seek(int fd, uint64_t position)
{
    return lseek(fd, (off_t)position, SEEK_SET) >= 0;
}

bool os_resize(int fd, uint64_t size)
{
    return ftruncate(fd, (off_t)size) == 0;
}

bool os_sync(int fd)
{
    return fsync(fd) == 0 || errno == EINVAL;
}

OsLockResult os_try_lock(int fd)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return OS_LOCK_TAKEN;
    return errno == EWOULDBLOCK ? OS_LOCK_BUSY : OS_LOCK_UNSUPPORTED;
}
