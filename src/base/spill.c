#include "base/spill.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/file.h"
#include "base/guard.h"
#include "base/home.h"
#include "base/os/file.h"
#include "base/os/memory.h"
#include "base/os/memory_limits.h"
#include "base/os/thread.h"
#include "base/units.h"

#define LIMIT_VARIABLE "SONDE_MEMORY"

enum {
    KIB = 1024,
    ALWAYS_FITS = 4096 * KIB, /* So a short run need not look for the limit. */
};

/* A block is spilled once this much of the limit is held. The rest is for stacks, SQLite and the
 * spilled pages in use. Smaller blocks wait longer: most are scratch that soon comes back, a file
 * for each is slow, and a process can have only some 65,000 mappings. */
static const struct {
    size_t least_size;
    unsigned eighths;
} TIERS[] = {{(size_t)4096 * KIB, 4}, {(size_t)256 * KIB, 5}, {(size_t)32 * KIB, 6}};

/* A limit belongs to the whole process, and so does what counts against it. */
static atomic_size_t held, spilled;
static struct {
    uint64_t size;
    bool is_hard; /* Going past it fails or kills the process, where otherwise the system swaps. */
} limit;

static void find_limit(void)
{
    Error unset;
    int64_t given;
    if (units_parse_size(bytes_of(getenv(LIMIT_VARIABLE)), &given, &unset)) {
        limit.size = (uint64_t)given;
        limit.is_hard = true;
        return;
    }
    uint64_t allowed = os_memory_allowed(), free = os_memory_free();
    limit.is_hard = allowed <= free;
    limit.size = MIN_OF(allowed, free);
}

static bool would_pass(size_t growth, unsigned eighths)
{
    static OsOnce found = OS_ONCE_INIT;
    size_t total = atomic_load_explicit(&held, memory_order_relaxed) + growth;
    if (total < ALWAYS_FITS && !getenv(LIMIT_VARIABLE))
        return false;
    os_once(&found, find_limit);
    return total > limit.size / 8 * eighths;
}

void spill_count_taken(size_t size)
{
    atomic_fetch_add_explicit(&held, size, memory_order_relaxed);
}

void spill_count_returned(size_t size)
{
    atomic_fetch_sub_explicit(&held, size, memory_order_relaxed);
}

bool spill_is_wanted(size_t size, size_t growth)
{
    for (size_t i = 0; i < COUNT_OF(TIERS); i++)
        if (size >= TIERS[i].least_size)
            return would_pass(growth, TIERS[i].eighths);
    return false;
}

bool spill_can_do_without(size_t growth)
{
    return !would_pass(growth, 7) || !limit.is_hard;
}

typedef struct {
    Arena *scratch;
    size_t size;
    void *block;
} Request;

/* A query that runs away must not leave other programs with a full disk. */
static bool leaves_room(const char *folder, size_t size)
{
    enum { PARTS_TAKEN = 9, PARTS_LEFT = 1 };
    uint64_t room = os_disk_free(folder);
    if (room >= size && room - size >= (spilled + size) / PARTS_TAKEN * PARTS_LEFT)
        return true;
    errno = ENOSPC;
    return false;
}

static bool map_new_file(void *context, Error *err)
{
    Request *request = context;
    const char *folder = home_cache_folder(request->scratch);
    if (!folder)
        return error_set(err, ERROR_IO, "there is no home folder");
    if (!file_make_folder(request->scratch, folder, err))
        return false;
    os_make_private(folder);
    int fd = os_create_nameless(request->scratch, folder);
    if (fd >= 0)
        file_close_with(request->scratch, fd);
    if (fd < 0 || !leaves_room(folder, request->size) || !os_reserve_file(fd, request->size))
        return error_errno(err, "%s cannot take the rest", folder);
    request->block = os_map(fd, 0, request->size, OS_MAP_WRITE);
    return request->block || error_errno(err, "a file cannot be mapped");
}

void *spill_allocate(size_t size, Error *err)
{
    Request request = {.scratch = arena_new(NULL), .size = size};
    if (request.scratch)
        guard_run(map_new_file, &request, err);
    else
        error_set(err, ERROR_LIMIT, "there is none left");
    arena_free(request.scratch);
    spilled += request.block ? size : 0;
    return request.block;
}

void spill_free(void *block, size_t size)
{
    os_unmap(block, size);
    spilled -= size;
}
