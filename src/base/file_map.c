/* Mapping files that another program may shorten at any moment.
 *
 * Touching a page past a file's new end raises SIGBUS, on any thread and perhaps deep inside
 * another library, so there is nowhere safe to jump to. The handler puts zeros in place of the lost
 * pages and returns. Readers take any bytes, so they come to an end of their own, and
 * file_check_mapped then turns their result into an error.
 *
 * Without the handler, only what no other program can reach is mapped. */
#include <errno.h>
#include <stdio.h>

#include "base/arena_sources.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/os/file.h"
#include "base/os/memory.h"
#include "base/os/thread.h"
#include "base/units.h"

enum { COPY_CHUNK = 256 * 1024, COPY_TO_DISK_FROM = 4 * 1024 * 1024, NAME_SIZE = 512 };

typedef enum {
    MAPPING_FREE,
    MAPPING_CLAIMED, /* Being filled in or taken down. */
    MAPPING_LIVE,
    MAPPING_RETIRED, /* Its file shrank, and arenas still point to its name. */
} MappingState;

/* The handler walks these without a lock, so they are used again but never freed. */
typedef struct Mapping {
    _Atomic MappingState state;
    _Atomic(uint8_t *) start;
    atomic_size_t size;
    atomic_bool has_shrunk;
    Arena *arena;
    FileLossHandler on_loss; /* Or NULL, to carry on with zeros. */
    char name[NAME_SIZE];
    struct Mapping *next;
} Mapping;

/* A signal's handler belongs to the whole process, and so does what it needs. */
static _Atomic(Mapping *) mappings;
static atomic_bool is_catching;
static _Atomic(FileLossHandler) loss_handler;

static Mapping *find_mapping(const void *address)
{
    for (Mapping *mapping = mappings; mapping; mapping = mapping->next) {
        uint8_t *start = mapping->start;
        if (mapping->state == MAPPING_LIVE &&
            (uintptr_t)address - (uintptr_t)start < mapping->size && start == mapping->start)
            return mapping;
    }
    return NULL;
}

static bool mend(void *address)
{
    Mapping *mapping = find_mapping(address);
    if (!mapping)
        return false;
    if (mapping->on_loss)
        mapping->on_loss(mapping->name);
    mapping->has_shrunk = true;
    for (Arena *arena = mapping->arena; arena; arena = arena_parent(arena))
        arena_sources(arena)->shrunk = mapping->name;
    return os_zero_lost_pages(address, mapping->start + mapping->size);
}

static void install_handler(void)
{
    is_catching = os_catch_lost_pages(mend);
}

void file_catch_shrinking(FileLossHandler on_loss)
{
    static OsOnce once = OS_ONCE_INIT;
    os_once(&once, install_handler);
    loss_handler = on_loss;
}

bool file_fail_shrunk(const char *name, Error *err)
{
    return error_set(err, ERROR_IO,
                     "%s shrank while it was being read\n"
                     "Try again once nothing is writing it.",
                     name);
}

bool file_check_mapped(Arena *arena, Error *err)
{
    const char *name = arena_sources(arena)->shrunk;
    return !name || file_fail_shrunk(name, err);
}

static void release_mapping(void *context)
{
    Mapping *mapping = context;
    mapping->state = MAPPING_CLAIMED;
    if (mapping->start)
        os_unmap(mapping->start, mapping->size);
    mapping->start = NULL;
    mapping->state = mapping->has_shrunk ? MAPPING_RETIRED : MAPPING_FREE;
}

static Mapping *claim_mapping(void)
{
    for (Mapping *mapping = mappings; mapping; mapping = mapping->next) {
        MappingState wanted = MAPPING_FREE;
        if (mapping->state == wanted &&
            atomic_compare_exchange_strong(&mapping->state, &wanted, MAPPING_CLAIMED))
            return mapping;
    }
    Mapping *mapping = calloc(1, sizeof *mapping);
    if (!mapping)
        guard_escape("out of memory");
    mapping->state = MAPPING_CLAIMED;
    mapping->next = mappings;
    while (!atomic_compare_exchange_weak(&mappings, &mapping->next, mapping))
        continue;
    return mapping;
}

typedef struct {
    int fd;
    uint64_t size;
    const char *name;
} OpenFile;

static bool map_pages(Arena *arena, OpenFile file, FileLossHandler on_loss, Bytes *contents,
                      Error *err)
{
    Mapping *mapping = claim_mapping();
    arena_on_free(arena, release_mapping, mapping);
    void *start = os_map(file.fd, 0, file.size, OS_MAP_READ);
    if (!start && errno == ENOMEM)
        return error_set(err, ERROR_LIMIT,
                         "out of memory, mapping a file of %s\n"
                         "%s, or use a shorter recording.",
                         units_format(UNIT_BYTES, (double)file.size).text, os_memory_advice());
    if (!start)
        return error_errno(err, "cannot map it into memory");
    mapping->arena = arena;
    mapping->on_loss = on_loss;
    snprintf(mapping->name, sizeof mapping->name, "%s", file.name);
    mapping->size = file.size;
    mapping->start = start;
    mapping->state = MAPPING_LIVE;
    *contents = (Bytes){start, file.size};
    return true;
}

static bool read_exactly(OpenFile file, uint64_t offset, uint8_t *buffer, size_t size, Error *err)
{
    int64_t count = file_read_at(file.fd, offset, buffer, size);
    if (count < 0)
        return error_errno(err, "cannot read it");
    return (size_t)count == size || file_fail_shrunk(file.name, err);
}

static bool read_whole(Arena *arena, OpenFile file, Bytes *contents, Error *err)
{
    uint8_t *copy = arena_alloc(arena, 1, file.size);
    *contents = (Bytes){copy, file.size};
    return read_exactly(file, 0, copy, file.size, err);
}

/* A copy on disk takes memory only for the pages in use, as the file itself would. */
static bool map_copy(Arena *arena, OpenFile file, Bytes *contents, Error *err)
{
    Arena *scratch = arena_new(arena);
    uint8_t *chunk = arena_alloc(scratch, 1, COPY_CHUNK);
    OpenFile copy = {.fd = file_temporary(scratch, err), .size = file.size, .name = file.name};
    bool ok = copy.fd >= 0;
    for (uint64_t done = 0; ok && done < file.size; done += COPY_CHUNK) {
        size_t size = (size_t)MIN_OF(file.size - done, (uint64_t)COPY_CHUNK);
        ok = read_exactly(file, done, chunk, size, err) &&
             file_write_all(copy.fd, (Bytes){chunk, size});
    }
    ok = ok && map_pages(arena, copy, NULL, contents, err);
    arena_free(scratch);
    return ok;
}

static bool is_nameless(int fd)
{
    OsStatus status;
    return os_status_of_open(fd, &status) && status.is_nameless;
}

static bool map_untrusted(Arena *arena, OpenFile file, Bytes *contents, Error *err)
{
    if (is_catching || is_nameless(file.fd))
        return map_pages(arena, file, NULL, contents, err);
    Error no_room;
    return (file.size >= COPY_TO_DISK_FROM && map_copy(arena, file, contents, &no_room)) ||
           read_whole(arena, file, contents, err);
}

static bool map_trusted(Arena *arena, OpenFile file, Bytes *contents, Error *err)
{
    FileLossHandler on_loss = loss_handler;
    return on_loss ? map_pages(arena, file, on_loss, contents, err)
                   : read_whole(arena, file, contents, err);
}

bool file_map_fd(Arena *arena, int fd, uint64_t size, Bytes *contents, Error *err)
{
    *contents = BYTES("");
    OpenFile file = {.fd = fd, .size = size, .name = "the file"};
    return size == 0 || map_untrusted(arena, file, contents, err);
}

static bool map_path(Arena *arena, const char *path,
                     bool (*map)(Arena *, OpenFile, Bytes *, Error *), Bytes *contents, Error *err)
{
    /* Recordings name the paths that are mapped, and opening a pipe could wait for ever. */
    Arena *scratch = arena_new(arena);
    OpenFile file = {.fd = os_open(path, OS_READ_AT_ONCE), .name = path};
    OsStatus status;
    bool ok = file.fd >= 0 || error_errno(err, "cannot open %s", path);
    if (ok) {
        file_close_with(scratch, file.fd);
        *contents = BYTES("");
        ok = (os_status_of_open(file.fd, &status) && status.kind == OS_KIND_FILE) ||
             error_set(err, ERROR_IO, "it is not a regular file");
        file.size = ok ? status.size : 0;
        ok = (ok && (file.size == 0 || map(arena, file, contents, err))) ||
             error_wrap(err, "%s", path);
    }
    arena_free(scratch);
    return ok;
}

bool file_map(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    return map_path(arena, path, map_untrusted, contents, err);
}

bool file_map_trusted(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    return map_path(arena, path, map_trusted, contents, err);
}

bool file_can_map_trusted(void)
{
    return loss_handler != NULL;
}

void file_forget_pages(Bytes mapped)
{
    size_t page = os_page_size();
    mapped = bytes_skip(mapped, -(uintptr_t)mapped.ptr % page);
    /* What was read instead of mapped would be lost for good. */
    if (mapped.len >= page && find_mapping(mapped.ptr))
        os_forget_pages((void *)mapped.ptr, mapped.len / page * page);
}
