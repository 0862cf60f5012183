#include "store/cache.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/home.h"
#include "base/os/file.h"
#include "base/units.h"

#define ENTRY_ENDING ".tables"

typedef struct {
    const char *path;
    int64_t used;
    int64_t size;
} Entry;

uint64_t cache_key(const Input *input, const char *version)
{
    OsStatus status;
    if (!os_status_of_open(input->fd, &status) || status.is_nameless)
        return 0;
    /* The change time catches an edit that put the modification time back. */
    const int64_t facts[] = {
        (int64_t)status.device,
        (int64_t)status.inode,
        (int64_t)status.size,
        status.modified_ns,
        status.changed_ns,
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
    os_touch(path);
    return true;
}

static int compare_newest_first(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return COMPARE(b->used, a->used);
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
        OsStatus status;
        if (bytes_ends_with(name, ENTRY_ENDING) && os_status(path, &status))
            VEC_PUSH(arena, &entries, (Entry){path, status.modified_ns, (int64_t)status.size});
    }

    VEC_SORT(&entries, compare_newest_first);
    for (size_t i = 0; i < entries.len; i++) {
        if (entries.items[i].size > budget)
            os_remove(entries.items[i].path);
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
        os_make_private(folder); /* A recording may be readable by its owner alone. */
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
        os_touch(entry_path(scratch, folder, key));
        trim(scratch, folder, size_limit());
    }
    arena_free(scratch);
}
