#include "record/host/linux/binaries.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/maps_line.h"
#include "record/host/linux/proc.h"
#include "symbols/finder.h"

struct Binaries {
    Arena *arena;
    StrPool *identities;
    VEC(LocalBinary *) by_identity;
};

/* A program may be rebuilt, under the same path, during a recording. */
typedef struct {
    uint64_t device, inode, size, seconds, nanoseconds;
} Identity;

Binaries *binaries_new(Arena *arena)
{
    Binaries *binaries = ARENA_NEW(arena, Binaries);
    *binaries = (Binaries){.arena = arena, .identities = strpool_new(arena)};
    return binaries;
}

/* JIT compilers make thousands of such mappings, and each would cost a reading of all maps. */
static bool is_shared_memory(Bytes path)
{
    return bytes_starts_with(path, "/memfd:") || bytes_starts_with(path, "/dev/");
}

/* The link by which /proc still reaches a file that was replaced while the process ran. Only root
 * may follow those of map_files, so the program's own comes first. */
static void find_deleted(Arena *arena, int32_t pid, const char *path, char link[PATH_MAX])
{
    char target[PATH_MAX];
    snprintf(link, PATH_MAX, "/proc/%d/exe", pid);
    ssize_t size = readlink(link, target, sizeof target);
    if (size > 0 && bytes_is((Bytes){(const uint8_t *)target, (size_t)size}, path))
        return;
    link[0] = '\0';
    Arena *scratch = arena_new(arena);
    for (Bytes lines = proc_read(scratch, "/proc/%d/maps", pid); lines.len && !link[0];) {
        MapsLine map;
        if (maps_line_parse(arena_cstring(scratch, bytes_cut(&lines, '\n')), &map) &&
            strcmp(map.path, path) == 0)
            snprintf(link, PATH_MAX, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, map.start,
                     map.end);
    }
    arena_free(scratch);
}

LocalBinary *binaries_open(Binaries *binaries, int32_t pid, const char *path)
{
    bool is_vdso = strcmp(path, "[vdso]") == 0;
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "/proc/%d/root%s", pid, path);
    if (bytes_ends_with(bytes_of(path), BINARIES_DELETED) && !is_shared_memory(bytes_of(path)))
        find_deleted(binaries->arena, pid, path, inside);
    struct stat file = {0};
    bool is_inside = path[0] == '/' && stat(inside, &file) == 0;
    if (path[0] == '/' && !is_inside)
        stat(path, &file);
    if (!is_vdso && !S_ISREG(file.st_mode))
        return NULL;

    Identity identity = {file.st_dev, file.st_ino, (uint64_t)file.st_size,
                         (uint64_t)file.st_mtim.tv_sec, (uint64_t)file.st_mtim.tv_nsec};
    StrId id =
        strpool_intern(binaries->identities, (Bytes){(const uint8_t *)&identity, sizeof identity});
    if (id.index >= binaries->by_identity.len) {
        Error ignored;
        LocalBinary *local = ARENA_NEW(binaries->arena, LocalBinary);
        local->path = arena_cstring(binaries->arena, bytes_of(path));
        local->binary = is_vdso ? binary_own_vdso(binaries->arena)
                                : binary_open(binaries->arena, is_inside ? inside : path, &ignored);
        VEC_EXTEND_TO(binaries->arena, &binaries->by_identity, id.index + 1);
        binaries->by_identity.items[id.index] = local->binary ? local : NULL;
    }
    return binaries->by_identity.items[id.index];
}

uint64_t binaries_load_bias(const LocalBinary *local, uint64_t offset)
{
    const Binary *binary = local->binary;
    uint64_t bias = 0;
    for (size_t i = 0; i < binary->segments.len; i++)
        if (i == 0 || binary->segments.items[i].offset <= offset)
            bias = binary->segments.items[i].address - binary->segments.items[i].offset;
    return bias;
}

static void read_symbols(Arena *arena, LocalBinary *local)
{
    const Binary *binary = local->binary;
    FoundLibrary found = {0};
    /* The finder adds the separate debug files of a stripped one. */
    if (!binary->has_symbol_table && binary->build_id.len) {
        Error ignored;
        Finder *finder = finder_new(arena, ARENA_NEW(arena, SymbolOptions),
                                    (Origin){binary->machine, true}, NULL, &ignored);
        LibraryQuery query = {bytes_of(local->path), binary->build_id};
        found = finder ? finder_find(finder, arena, &query) : found;
    }
    if (found.files.len) {
        local->symbols = found_symbols(arena, &found);
    } else {
        binary_read_symbols(arena, binary, &local->symbols);
        symbol_table_finish(&local->symbols);
    }
    local->symbols_read = true;
}

const Symbol *binaries_symbol(Binaries *binaries, LocalBinary *local, uint64_t address)
{
    if (!local->symbols_read)
        read_symbols(binaries->arena, local);
    return symbol_table_find(&local->symbols, address);
}

size_t binaries_raw_build_id(Bytes hex, uint8_t *raw, size_t size)
{
    size_t count = 0;
    for (uint64_t byte; count < size && bytes_to_hex(bytes_slice(hex, 2 * count, 2), &byte);)
        raw[count++] = (uint8_t)byte;
    return count;
}
