#include "base/os/memory_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/os/memory.h"

#ifdef __linux__

enum { TEXT_SIZE = 4096 };

/* Empty on failure. It allocates nothing, since arenas ask in the middle of allocating. */
static Bytes read_start(const char *path, char buffer[TEXT_SIZE])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, buffer, TEXT_SIZE);
    if (fd >= 0)
        close(fd);
    return (Bytes){(const uint8_t *)buffer, (size_t)MAX_OF(size, 0)};
}

/* The number after `label`, on the first line that starts with it. */
static uint64_t read_number(const char *path, const char *label, uint64_t fallback)
{
    char buffer[TEXT_SIZE];
    int64_t number;
    for (Bytes text = read_start(path, buffer); text.len;) {
        Bytes line = bytes_cut(&text, '\n');
        if (bytes_eat(&line, label))
            return bytes_to_int(bytes_cut_word(&line), &number) ? (uint64_t)number : fallback;
    }
    return fallback;
}

typedef struct {
    const char *root, *limit_file;
    const char *used_label; /* In memory.stat: what cannot be dropped, in all groups below too. */
} CgroupVersion;

static uint64_t read_cgroup(const CgroupVersion *version, Bytes group, const char *file,
                            const char *label, uint64_t fallback)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%.*s/%s", version->root, BYTES_ARG(group), file);
    return read_number(path, label, fallback);
}

/* The groups above it bind too. A container has only its own, at the root. */
static uint64_t room_in_cgroup(const CgroupVersion *version, Bytes group)
{
    uint64_t room = UINT64_MAX;
    for (;;) {
        uint64_t limit = read_cgroup(version, group, version->limit_file, "", UINT64_MAX);
        /* The first version writes "no limit" as a number just below 2 to the 63rd. */
        if (limit < INT64_MAX / 2) {
            uint64_t used = read_cgroup(version, group, "memory.stat", version->used_label, 0);
            room = MIN_OF(room, limit - MIN_OF(used, limit));
        }
        size_t slash = bytes_find_last_byte(group, '/');
        if (slash == BYTES_NOT_FOUND)
            return room;
        group = bytes_take(group, slash);
    }
}

uint64_t os_memory_allowed(void)
{
    static const CgroupVersion first = {.root = "/sys/fs/cgroup/memory",
                                        .limit_file = "memory.limit_in_bytes",
                                        .used_label = "total_rss "};
    static const CgroupVersion second = {
        .root = "/sys/fs/cgroup", .limit_file = "memory.max", .used_label = "anon "};
    char buffer[TEXT_SIZE];
    uint64_t allowed = os_data_limit();
    for (Bytes text = read_start("/proc/self/cgroup", buffer); text.len;) {
        Bytes line = bytes_cut(&text, '\n'); /* NUMBER:CONTROLLERS:GROUP */
        bytes_cut(&line, ':');
        Bytes controllers = bytes_cut(&line, ':');
        if (controllers.len && !bytes_contains(controllers, "memory"))
            continue;
        uint64_t room = room_in_cgroup(controllers.len ? &first : &second, line);
        allowed = MIN_OF(allowed, room);
    }
    return allowed;
}

uint64_t os_memory_free(void)
{
    uint64_t kibibytes = read_number("/proc/meminfo", "MemAvailable:", 0);
    return kibibytes ? kibibytes * 1024 : UINT64_MAX;
}

#else

uint64_t os_memory_allowed(void)
{
    return os_data_limit();
}

/* macOS compresses what other programs hold, so little is ever free and nearly all can be had. */
uint64_t os_memory_free(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * os_page_size() : UINT64_MAX;
}

#endif

uint64_t os_disk_free(const char *folder)
{
    struct statvfs disk;
    bool is_known = statvfs(folder, &disk) == 0 && disk.f_blocks > 0;
    return is_known ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

bool os_reserve_file(int fd, uint64_t size)
{
#ifdef F_PREALLOCATE
    fstore_t store = {
        .fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = (off_t)size};
    return fcntl(fd, F_PREALLOCATE, &store) != -1 && ftruncate(fd, (off_t)size) == 0;
#else
    int failure;
    while ((failure = posix_fallocate(fd, 0, (off_t)size)) == EINTR)
        continue;
    errno = failure;
    return failure == 0;
#endif
}
