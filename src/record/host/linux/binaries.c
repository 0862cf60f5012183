#include "record/host/linux/binaries.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "symbols/elf_file.h"

struct Binaries {
    Arena *arena;
    StrPool *keys; /* A file's Identity, or a build id and a path. */
    VEC(LocalBinary *) by_key;
    uint32_t count;
};

/* A program may be rebuilt, under the same path, during a recording. */
typedef struct {
    uint64_t device, inode, size, seconds, nanoseconds;
} Identity;

Binaries *binaries_new(Arena *arena)
{
    Binaries *binaries = ARENA_NEW(arena, Binaries);
    *binaries = (Binaries){.arena = arena, .keys = strpool_new(arena)};
    return binaries;
}

/* Valid until the next call. */
static LocalBinary **slot_of(Binaries *binaries, Bytes key, bool *is_new)
{
    uint32_t id = strpool_intern(binaries->keys, key).index;
    *is_new = id >= binaries->by_key.len;
    VEC_EXTEND_TO(binaries->arena, &binaries->by_key, id + 1);
    return &binaries->by_key.items[id];
}

/* Package managers put a new file in an old one's place, which leaves a mapping of it whole. */
static bool is_packaged(const char *path)
{
    static const char *const folders[] = {"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib",
                                          "/bin/",    "/sbin/",    "/nix/",      "/snap/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (bytes_starts_with(bytes_of(path), folders[i]))
            return true;
    return false;
}

static bool holds_names_or_rules(const ElfSection *section)
{
    static const char *const prefixes[] = {".eh_frame",  ".debug_frame", ".zdebug_frame",
                                           ".gnu_debug", ".plt",         ".got"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (bytes_starts_with(section->name, prefixes[i]))
            return true;
    return section->type != ELF_SECTION_PROGBITS;
}

/* Any other file may be overwritten where it is, as `cp` does, so its tables are copied. */
static const Binary *read_binary(Arena *arena, const char *reachable, const char *path)
{
    Error ignored;
    if (is_packaged(path))
        return binary_open(arena, reachable, &ignored);
    Arena *scratch = arena_new(arena);
    const Binary *whole = binary_open(scratch, reachable, &ignored);
    const Binary *copy =
        whole ? binary_parse(arena, elf_excerpt(arena, whole->data, holds_names_or_rules)) : NULL;
    arena_free(scratch);
    return copy;
}

static LocalBinary *new_local(Binaries *binaries, const char *path, const Binary *binary)
{
    if (!binary || binary->segments.len == 0)
        return NULL;
    LocalBinary *local = ARENA_NEW(binaries->arena, LocalBinary);
    *local = (LocalBinary){.path = arena_cstring(binaries->arena, bytes_of(path)),
                           .number = ++binaries->count,
                           .binary = binary};
    return local;
}

/* NULL unless the file at `reachable` may be the one that was mapped. */
static LocalBinary *open_at(Binaries *binaries, const char *reachable, const MappedFile *mapped)
{
    struct stat file;
    if (stat(reachable, &file) != 0 || !S_ISREG(file.st_mode) ||
        (mapped->inode && file.st_ino != mapped->inode))
        return NULL;
    Identity identity = {.device = file.st_dev,
                         .inode = file.st_ino,
                         .size = (uint64_t)file.st_size,
                         .seconds = (uint64_t)file.st_mtim.tv_sec,
                         .nanoseconds = (uint64_t)file.st_mtim.tv_nsec};
    bool is_new;
    LocalBinary **slot =
        slot_of(binaries, (Bytes){(const uint8_t *)&identity, sizeof identity}, &is_new);
    if (is_new || !*slot)
        *slot = new_local(binaries, mapped->path,
                          read_binary(binaries->arena, reachable, mapped->path));
    bool is_other_build = *slot && mapped->build_id.len &&
                          !build_id_matches(mapped->build_id, (*slot)->binary->build_id);
    return is_other_build ? NULL : *slot;
}

static Bytes without_deleted(Bytes path)
{
    return bytes_ends_with(path, BINARIES_DELETED)
               ? bytes_take(path, path.len - strlen(BINARIES_DELETED))
               : path;
}

/* These links of /proc reach a file even when it has no name left, but may by now lead to
 * another. */
static LocalBinary *open_link(Binaries *binaries, const char *link, const MappedFile *mapped)
{
    char target[PATH_MAX];
    ssize_t size = readlink(link, target, sizeof target);
    if (size <= 0 || !bytes_equal(without_deleted((Bytes){(const uint8_t *)target, (size_t)size}),
                                  without_deleted(bytes_of(mapped->path))))
        return NULL;
    return open_at(binaries, link, mapped);
}

/* Only root may follow the links of map_files. */
static LocalBinary *search(Binaries *binaries, Arena *scratch, const MappedFile *mapped)
{
    const char *inside = arena_printf(scratch, "/proc/%d/root%s", mapped->pid, mapped->path);
    const char *program = arena_printf(scratch, "/proc/%d/exe", mapped->pid);
    const char *range = arena_printf(scratch, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                                     mapped->pid, mapped->start, mapped->end);
    LocalBinary *local = open_at(binaries, inside, mapped);
    local = local ? local : open_link(binaries, program, mapped);
    local = local ? local : open_link(binaries, range, mapped);
    local = local ? local : open_at(binaries, mapped->path, mapped);
    if (local || !mapped->inode)
        return local;
    /* A layered file system may show other inode numbers than the kernel reports. */
    struct statfs system;
    MappedFile by_path = *mapped;
    by_path.inode = 0;
    bool is_layered = statfs(inside, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
    return is_layered ? open_at(binaries, inside, &by_path) : NULL;
}

LocalBinary *binaries_open(Binaries *binaries, const MappedFile *mapped)
{
    /* A process of another width has another vdso. */
    bool is_own_vdso = strcmp(mapped->path, "[vdso]") == 0 &&
                       (mapped->start > UINT32_MAX) == (UINTPTR_MAX > UINT32_MAX);
    if (!is_own_vdso && mapped->path[0] != '/')
        return NULL;
    Arena *scratch = arena_new(binaries->arena);
    Bytes key =
        bytes_of(arena_printf(scratch, "%.*s %s", BYTES_ARG(mapped->build_id), mapped->path));
    bool is_new, names_one_build = is_own_vdso || mapped->build_id.len;
    LocalBinary *local = names_one_build ? *slot_of(binaries, key, &is_new) : NULL;
    if (!local)
        local = is_own_vdso ? new_local(binaries, mapped->path, binary_own_vdso(binaries->arena))
                            : search(binaries, scratch, mapped);
    if (names_one_build)
        *slot_of(binaries, key, &is_new) = local;
    arena_free(scratch);
    return local;
}

const FoundLibrary *binaries_files(Binaries *binaries, LocalBinary *local)
{
    Arena *arena = binaries->arena;
    const Binary *binary = local->binary;
    if (local->files.files.len)
        return &local->files;
    VEC_PUSH(arena, &local->files.files, (SymbolFile){.binary = binary, .name = local->path});
    if (binary->has_symbol_table || !binary->build_id.len)
        return &local->files;

    Error ignored;
    Finder *finder =
        finder_new(arena, ARENA_NEW(arena, SymbolOptions),
                   (Origin){.machine = binary->machine, .is_this_machine = true}, NULL, &ignored);
    LibraryQuery query = {.path = bytes_of(local->path), .build_id = binary->build_id};
    FoundLibrary found = finder ? finder_find(finder, arena, &query) : (FoundLibrary){0};
    for (size_t i = 0; i < found.files.len; i++)
        if (found.files.items[i].binary->has_symbol_table)
            VEC_PUSH(arena, &local->files.files, found.files.items[i]);
    return &local->files;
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

const Symbol *binaries_symbol(Binaries *binaries, LocalBinary *local, uint64_t address)
{
    if (!local->symbols_read)
        local->symbols = found_symbols(binaries->arena, binaries_files(binaries, local));
    local->symbols_read = true;
    return symbol_table_find(&local->symbols, address);
}

size_t binaries_raw_build_id(Bytes hex, uint8_t *raw, size_t size)
{
    size_t count = 0;
    for (uint64_t byte; count < size && bytes_to_hex(bytes_slice(hex, 2 * count, 2), &byte);)
        raw[count++] = (uint8_t)byte;
    return count;
}
