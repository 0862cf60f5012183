/* The layout of a cache file. A fuzzing build does not check its checksums.
 *
 * The layout follows the tables' declarations, so samples would soon be stale. Instead the input
 * changes a file that this build wrote: it is a list of a place, a length and that many bytes. */
#include "base/cursor.h"
#include "base/file.h"
#include "fuzz.h"
#include "model/schema_core.h"
#include "store/store_file.h"

enum { ROWS = BLOCK_ROWS + 1, CUT_HERE = 0xff };

static Bytes write_cache(Arena *arena, Error *err)
{
    Model *model = model_new(arena);
    for (int64_t tid = 0; tid < ROWS; tid++)
        thread_append(model,
                      &(ThreadRow){.tid = tid * tid, .name = model_intern(model, BYTES("a"))});
    store_seal(&model->store);
    const char *folder = fuzz_folder(arena, err);
    const char *path = folder ? file_join(arena, folder, "cache") : NULL;
    Bytes file = {0};
    if (path && store_file_write(arena, &model->store, 0, path, err))
        file_read(arena, path, SIZE_MAX, &file, err);
    return file;
}

static void read_every_block(const Store *store)
{
    Cell cells[BLOCK_ROWS];
    for (const Table *table = store->tables; table < store->tables + store->table_count; table++)
        for (size_t column = 0; column < table->spec->column_count; column++)
            for (RowId row = 0; row < table->row_count; row += BLOCK_ROWS)
                table_read_block(table, column, row, cells);
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static Bytes original;
    static Arena *for_ever;
    if (!for_ever) {
        Bytes written = write_cache(arena, err);
        original = arena_copy(for_ever = arena_new(NULL), written);
    }
    Bytes file = arena_copy(arena, original);
    for (Cursor changes = cursor_of(data); changes.rest.len && file.len;) {
        size_t at = cursor_u16(&changes) % file.len;
        uint8_t length = cursor_u8(&changes);
        Bytes change = bytes_take(cursor_bytes(&changes, length), file.len - at);
        if (length == CUT_HERE)
            file.len = at;
        else if (change.len)
            memcpy((uint8_t *)file.ptr + at, change.ptr, change.len);
    }
    const char *path = fuzz_path(arena, file, err);
    Store *store = &model_new(arena)->store;
    if (!path || !store_file_read(arena, store, 0, path, (StoreRepair){0}, err))
        return false;
    read_every_block(store);
    return true;
}
