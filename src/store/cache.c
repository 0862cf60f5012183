#include "store/cache.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/home.h"
#include "base/units.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

#define ENTRY_ENDING ".tables"

typedef struct {
    const char *path;
    struct timespec used;
    int64_t size;
} Entry;

uint64_t cache_key(const Input *input, const char *version)
{
    struct stat status;
    if (fstat(input->fd, &status) != 0 || status.st_nlink == 0)
        return 0;
    /* The change time catches an edit that put the modification time back. */
    const int64_t facts[] = {
        (int64_t)status.st_dev,
        (int64_t)status.st_ino,
        status.st_size,
        status.st_mtim.tv_sec,
        status.st_mtim.tv_nsec,
        status.st_ctim.tv_sec,
        status.st_ctim.tv_nsec,
        (int64_t)hash_bytes(input->head),
        (int64_t)hash_bytes(bytes_of(version)),
    };
    return hash_bytes((Bytes){(const uint8_t *)facts, sizeof facts}) | 1;
}

static const char *entry_path(Arena *arena, const char *folder, uint64_t key)
{
    return arena_printf(arena, "%s/%016" PRIx64 ENTRY_ENDING, folder, key);
}

bool cache_load(Arena *arena, uint64_t key, Store *store, StoreRepair repair)
{
    const char *folder = home_cache_folder(arena);
    if (!folder)
        return false;
    Error ignored;
    const char *path = entry_path(arena, folder, key);
    if (!store_file_read(arena, store, key, path, repair, &ignored))
        return false;
    utimes(path, NULL);
    return true;
}

static int compare_newest_first(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->used.tv_sec != b->used.tv_sec)
        return COMPARE(b->used.tv_sec, a->used.tv_sec);
    return COMPARE(b->used.tv_nsec, a->used.tv_nsec);
}

/* Touches only files that the cache itself made. */
static void trim(Arena *arena, const char *folder, int64_t budget)
{
    Error ignored;
    StringList names = {0};
    VEC(Entry) entries = {0};
    file_list(arena, folder, &names, &ignored);
    for (size_t i = 0; i < names.len; i++) {
        Bytes name = bytes_of(names.items[i]);
        const char *path = file_join(arena, folder, names.items[i]);
        struct stat status;
        if (bytes_ends_with(name, ENTRY_ENDING) && stat(path, &status) == 0)
            VEC_PUSH(arena, &entries, (Entry){path, status.st_mtim, status.st_size});
    }

    VEC_SORT(&entries, compare_newest_first);
    for (size_t i = 0; i < entries.len; i++) {
        if (entries.items[i].size > budget)
            unlink(entries.items[i].path);
        else
            budget -= entries.items[i].size;
    }
}

static int64_t size_limit(void)
{
    Error ignored;
    int64_t limit;
    return units_parse_size(bytes_of(getenv("SONDE_CACHE_SIZE")), &limit, &ignored)
               ? limit
               : CACHE_DEFAULT_SIZE;
}

bool cache_save(Arena *arena, uint64_t key, const Store *store)
{
    Error ignored;
    Arena *scratch = arena_new(arena);
    const char *folder = home_cache_folder(scratch);
    bool ok = folder && file_make_folder(scratch, folder, &ignored);
    if (ok) {
        chmod(folder, S_IRWXU); /* A recording may be readable by its owner alone. */
        ok = store_file_size(store) <= (uint64_t)size_limit() &&
             store_file_write(scratch, store, key, entry_path(scratch, folder, key), &ignored);
    }
    arena_free(scratch);
    return ok;
}

void cache_trim(Arena *arena, uint64_t key)
{
    Arena *scratch = arena_new(arena);
    const char *folder = home_cache_folder(scratch);
    if (folder) {
        utimes(entry_path(scratch, folder, key), NULL);
        trim(scratch, folder, size_limit());
    }
    arena_free(scratch);
}
