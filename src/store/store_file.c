/* After the header comes the data of every block, and then the directory, which holds the two pools
 * and the tables. All are aligned to 8 bytes.
 *
 *     pool:   its id limit, its slot count, the slots, each text as the pool holds it
 *     table:  its row count; the number of its base plus one, or 0; each column's SavedBlocks
 *
 * The header has the checksum of the directory, and the directory that of each block. */
#include "store/store_file.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/os/file.h"
#include "base/out.h"
#include "base/parallel.h"

enum {
    ALIGNMENT = 8,
    SEGMENT_SIZE = 4 * 1024 * 1024,
    /* A smaller file is read at once, so that it does not hold on to a descriptor. */
    READ_BY_BLOCK_FROM = 4 * 1024 * 1024,
};

/* No fuzzer would get past a checksum. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define HAS_CHECKSUMS false
#else
#define HAS_CHECKSUMS true
#endif

typedef struct {
    char magic[8];
    uint64_t key, size, directory_offset, checksum;
} Header;

typedef struct {
    Cell base, min, max;
    uint64_t checksum;
    uint64_t offset : 56, width : 6, may_have_nulls : 1, is_in_base : 1;
} SavedBlock;

static const char magic[8] = "SondeCa";

/* One more than the place of the table's base in the store's, or zero. */
static uint64_t base_number(const Store *store, const Table *table)
{
    for (size_t i = 0; store->base && i < store->base->table_count; i++)
        if (table->base == &store->base->tables[i])
            return i + 1;
    return 0;
}

static size_t saved_data_size(size_t width)
{
    return width ? block_data_size(width) : 0;
}

static size_t rows_in_block(RowId row_count, size_t index)
{
    return MIN_OF(row_count - index * BLOCK_ROWS, (size_t)BLOCK_ROWS);
}

/* What follows the last cell is never used, and need not be the same each time. */
static uint64_t checksum_of_cells(const uint8_t *data, size_t width, size_t count)
{
    return hash_bytes((Bytes){data, width * count});
}

uint64_t store_file_size(const Store *store)
{
    uint64_t size = 0;
    for (const Table *table = store->tables; table < store->tables + store->table_count; table++) {
        bool has_base = base_number(store, table) != 0;
        for (size_t c = 0; c < table->spec->column_count; c++) {
            for (size_t b = 0; b < table_block_count(table); b++) {
                const Block *block = &table->columns[c][b];
                bool is_in_base = has_base && block->home == BLOCK_IN_BASE;
                size += sizeof(SavedBlock) + (is_in_base ? 0 : saved_data_size(block->width));
            }
        }
    }
    return size;
}

typedef struct {
    Bytes body;
    uint64_t *hashes;
} Checksum;

static bool hash_segment(void *context, size_t index, Error *err)
{
    (void)err;
    const Checksum *checksum = context;
    Bytes segment = bytes_slice(checksum->body, index * SEGMENT_SIZE, SEGMENT_SIZE);
    checksum->hashes[index] = hash_bytes(segment);
    file_forget_pages(segment);
    return true;
}

static uint64_t checksum_of(Arena *arena, Bytes directory)
{
    size_t count = directory.len / SEGMENT_SIZE + 1;
    Checksum checksum = {directory, ARENA_ARRAY(arena, uint64_t, count)};
    Error never;
    parallel_for(count, hash_segment, &checksum, &never);
    return hash_bytes((Bytes){(const uint8_t *)checksum.hashes, count * sizeof(uint64_t)});
}

static void write_u64(Out *out, uint64_t value)
{
    out_write(out, &value, sizeof value);
}

static void write_pool(Out *out, const StrPool *pool)
{
    write_u64(out, pool->texts.len);
    write_u64(out, pool->slot_count);
    write_u64(out, pool->appended_count);
    out_write(out, pool->slots, pool->slot_count * sizeof *pool->slots);
    size_t total = 0;
    for (uint32_t id = 1; id < pool->texts.len; id++) {
        Bytes text = strpool_get(pool, (StrId){id});
        size_t size = sizeof(uint32_t) + text.len + 1;
        out_write(out, text.ptr - sizeof(uint32_t), size);
        total += size;
    }
    out_repeat(out, 0, -total % ALIGNMENT);
}

/* Returns their descriptions, and adds their size to `offset`. */
static Bytes write_blocks(Arena *arena, Out *out, const Table *table, bool has_base,
                          uint64_t *offset)
{
    size_t count = table_block_count(table), total = count * table->spec->column_count;
    SavedBlock *all = ARENA_ARRAY(arena, SavedBlock, total);
    for (size_t i = 0; i < total && !out->failure; i++) {
        const Block *block = &table->columns[i / count][i % count];
        all[i] = (SavedBlock){.base = block->base,
                              .min = block->min,
                              .max = block->max,
                              .offset = *offset,
                              .width = block->width,
                              .may_have_nulls = block->may_have_nulls,
                              .is_in_base = has_base && block->home == BLOCK_IN_BASE};
        size_t size = saved_data_size(block->width);
        if (size == 0 || all[i].is_in_base)
            continue;
        const uint8_t *data = block_data(block);
        out_write(out, data, size);
        all[i].checksum =
            checksum_of_cells(data, block->width, rows_in_block(table->row_count, i % count));
        *offset += size;
    }
    return (Bytes){(const uint8_t *)all, total * sizeof *all};
}

/* Returns where the directory starts. */
static uint64_t write_body(Arena *arena, Out *out, const Store *store)
{
    uint64_t offset = sizeof(Header);
    Bytes *descriptions = ARENA_ARRAY(arena, Bytes, store->table_count);
    for (size_t i = 0; i < store->table_count; i++)
        descriptions[i] = write_blocks(arena, out, &store->tables[i],
                                       base_number(store, &store->tables[i]) != 0, &offset);
    write_pool(out, store->strings);
    write_pool(out, store->blobs);
    for (size_t i = 0; i < store->table_count; i++) {
        write_u64(out, store->tables[i].row_count);
        write_u64(out, base_number(store, &store->tables[i]));
        out_bytes(out, descriptions[i]);
    }
    return offset;
}

static bool finish_header(Arena *arena, int fd, Header header, Error *err)
{
    int64_t size = os_position(fd);
    if (size < 0)
        return error_errno(err, "cannot measure the cache file");
    Bytes file;
    if (!file_map_fd(arena, fd, (uint64_t)size, &file, err))
        return false;
    header.size = file.len;
    header.checksum = checksum_of(arena, bytes_skip(file, header.directory_offset));
    memcpy(header.magic, magic, sizeof magic);
    return (os_seek(fd, 0) &&
            file_write_all(fd, (Bytes){(const uint8_t *)&header, sizeof header})) ||
           error_errno(err, "cannot write the cache file");
}

bool store_file_write(Arena *arena, const Store *store, uint64_t key, const char *path, Error *err)
{
    Arena *scratch = arena_new(arena);
    Out *out = out_to_file(scratch, path, err);
    bool ok = out != NULL;
    if (ok) {
        out_repeat(out, 0, sizeof(Header));
        Header header = {.key = key, .directory_offset = write_body(scratch, out, store)};
        out_flush(out);
        ok = (out->failure || finish_header(scratch, out->fd, header, err)) && out_finish(out, err);
    }
    arena_free(scratch);
    return ok;
}

/* A file that is being read. */
typedef struct {
    const char *path;
    uint64_t size, data_end;
    const uint8_t *contents; /* All of it, or NULL if each block is read from `fd` into `room`. */
    int fd;
    uint8_t *room;
    Lock *lock; /* Guards `room`, and the publishing of blocks. */

    StoreRepair repair;
    Lock *repair_lock; /* Guards these two. */
    Arena *repair_arena;
    const Store *remade;
} StoreFile;

typedef struct {
    BlockSource source; /* First, so that a source is its SavedTable. */
    StoreFile *file;
    Block **columns;
    size_t number;
    RowId row_count;
    size_t block_count;
    const uint8_t *descriptions;
} SavedTable;

static SavedBlock saved_block(const SavedTable *table, size_t column, size_t index)
{
    SavedBlock saved;
    memcpy(&saved, table->descriptions + (column * table->block_count + index) * sizeof saved,
           sizeof saved);
    return saved;
}

/* One block on its way from the file. */
typedef struct {
    const SavedTable *table;
    size_t column, index;
    SavedBlock saved;
    const uint8_t *data;
} Fetch;

static bool is_sound(const Fetch *fetch)
{
    size_t count = rows_in_block(fetch->table->row_count, fetch->index);
    return !HAS_CHECKSUMS ||
           checksum_of_cells(fetch->data, fetch->saved.width, count) == fetch->saved.checksum;
}

static void free_repair_arena(void *context)
{
    arena_free(((StoreFile *)context)->repair_arena);
}

/* The block's description is in use by now, so its cells are packed again to match. */
static bool take_remade_block(void *context, Error *err)
{
    Fetch *fetch = context;
    StoreFile *file = fetch->table->file;
    if (!file->remade && file->repair.remake) {
        arena_free(file->repair_arena);
        if (!(file->repair_arena = arena_new(NULL)))
            return error_set(err, ERROR_LIMIT, "out of memory");
        file->remade = file->repair.remake(file->repair.context, file->repair_arena, err);
    }
    if (!file->remade)
        return false;

    Cell cells[BLOCK_ROWS];
    size_t count = table_read_block(&file->remade->tables[fetch->table->number], fetch->column,
                                    (RowId)(fetch->index * BLOCK_ROWS), cells);
    SavedBlock saved = fetch->saved;
    uint8_t *data = arena_alloc(file->repair_arena, 1, block_data_size(saved.width));
    Block block =
        block_describe(data, saved.width, saved.base, saved.min, saved.max, saved.may_have_nulls);
    block_encode(&block, cells, count);
    fetch->data = data;
    return is_sound(fetch);
}

static void repair_block(Fetch *fetch)
{
    StoreFile *file = fetch->table->file;
    Error err;
    error_set(&err, ERROR_CORRUPT, "what it held came out differently");
    lock_acquire(file->repair_lock);
    bool ok = guard_run(take_remade_block, fetch, &err);
    lock_release(file->repair_lock);
    if (!ok)
        guard_escape("%s is damaged, and %s\nOpen the recording again.", file->path, err.message);
}

static const uint8_t *fetch_block(const BlockSource *source, size_t column, size_t index)
{
    const SavedTable *table = (const SavedTable *)source;
    StoreFile *file = table->file;
    Block *block = &table->columns[column][index];
    Fetch fetch = {.table = table,
                   .column = column,
                   .index = index,
                   .saved = saved_block(table, column, index)};
    uint8_t buffer[BLOCK_ROWS * sizeof(Cell) + BLOCK_PADDING];
    size_t size = block_data_size(fetch.saved.width);
    fetch.data = file->contents ? file->contents + fetch.saved.offset : buffer;
    bool is_read =
        file->contents || file_read_at(file->fd, fetch.saved.offset, buffer, size) == (int64_t)size;
    if (!is_read || !is_sound(&fetch))
        repair_block(&fetch);

    lock_acquire(file->lock);
    if (!block->data && fetch.data == buffer) {
        block_publish(block, memcpy(file->room, buffer, size));
        file->room += size;
    } else if (!block->data) {
        block_publish(block, fetch.data);
    }
    lock_release(file->lock);
    return block->data;
}

static bool read_pool(Cursor *file, StrPool *pool)
{
    uint64_t id_limit = cursor_u64(file), slot_count = cursor_u64(file);
    uint64_t appended = cursor_u64(file);
    if (id_limit <= appended || id_limit - appended > slot_count || appended > file->rest.len ||
        slot_count > file->rest.len / sizeof(uint64_t))
        return false;
    pool->appended_count = appended;
    /* The slots are copied, since the pool frees them when it grows. */
    Bytes slots = cursor_bytes(file, slot_count * sizeof(uint64_t));
    if (!slots.ptr)
        return false;
    pool->slots = memcpy(arena_alloc(pool->arena, 1, slots.len), slots.ptr, slots.len);
    pool->slot_count = slot_count;

    size_t before = file->rest.len;
    VEC_RESERVE(pool->arena, &pool->texts, id_limit);
    while (pool->texts.len < id_limit && !file->failed) {
        uint64_t len = cursor_u32(file);
        VEC_PUSH(pool->arena, &pool->texts, cursor_bytes(file, len + 1).ptr);
    }
    cursor_bytes(file, (file->rest.len - before) % ALIGNMENT);
    return !file->failed;
}

/* Blocks lie one after the other, so that together they fit in `room`. */
static bool read_column(const SavedTable *from, Table *table, size_t column, uint64_t *offset)
{
    for (size_t b = 0; b < from->block_count; b++) {
        SavedBlock saved = saved_block(from, column, b);
        if (saved.width > sizeof(Cell) || saved.offset != *offset ||
            (saved.is_in_base && !table->base))
            return false;
        if (saved.is_in_base)
            continue;
        Block *block = &table->columns[column][b];
        *block = block_describe(NULL, saved.width, saved.base, saved.min, saved.max,
                                saved.may_have_nulls);
        block_borrow(block, BLOCK_IN_FILE, &from->source, column, b);
        *offset += saved_data_size(saved.width);
    }
    return true;
}

static bool read_table(Cursor *directory, SavedTable *from, Store *store, uint64_t *offset)
{
    Table *table = &store->tables[from->number];
    uint64_t row_count = cursor_u64(directory), base = cursor_u64(directory);
    if (row_count > NO_ROW - BLOCK_ROWS || base > (store->base ? store->base->table_count : 0))
        return false;
    if (base)
        *table = *table_fork(table->pool->arena, table->spec, &store->base->tables[base - 1]);
    if (base && table->row_count != row_count)
        return false;
    from->row_count = table->row_count = (RowId)row_count;
    from->block_count = table_block_count(table);
    from->descriptions =
        cursor_bytes(directory, from->block_count * table->spec->column_count * sizeof(SavedBlock))
            .ptr;
    if (directory->failed || !from->descriptions)
        return false;
    from->columns = table->columns;
    table_reserve_blocks(table, from->block_count);
    for (size_t c = 0; c < table->spec->column_count; c++)
        if (!read_column(from, table, c, offset))
            return false;
    return true;
}

/* NULL if the file does not reach that far. */
static const uint8_t *read_part(Arena *arena, const StoreFile *file, uint64_t offset, uint64_t size)
{
    if (offset > file->size || size > file->size - offset)
        return NULL;
    if (file->contents)
        return file->contents + offset;
    uint8_t *copy = arena_alloc(arena, 1, size);
    return file_read_at(file->fd, offset, copy, size) == (int64_t)size ? copy : NULL;
}

static bool read_directory(Arena *arena, StoreFile *file, uint64_t key, Bytes *directory)
{
    Header header;
    const uint8_t *start = read_part(arena, file, 0, sizeof header);
    if (!start)
        return false;
    memcpy(&header, start, sizeof header);
    if (HAS_CHECKSUMS && (memcmp(header.magic, magic, sizeof magic) != 0 || header.key != key ||
                          header.size != file->size))
        return false;
    file->data_end = header.directory_offset;
    directory->len = file->size - file->data_end;
    directory->ptr = read_part(arena, file, file->data_end, directory->len);
    return directory->ptr && (!HAS_CHECKSUMS || header.checksum == checksum_of(arena, *directory));
}

static bool read_store(Arena *arena, StoreFile *file, uint64_t key, Store *store)
{
    Bytes contents;
    if (!read_directory(arena, file, key, &contents))
        return false;
    Cursor directory = cursor_of(contents);
    uint64_t offset = sizeof(Header);
    SavedTable *tables = ARENA_ARRAY(arena, SavedTable, store->table_count);
    bool ok = read_pool(&directory, store->strings) && read_pool(&directory, store->blobs);
    for (size_t i = 0; ok && i < store->table_count; i++) {
        tables[i] = (SavedTable){.source.fetch = fetch_block, .file = file, .number = i};
        ok = read_table(&directory, &tables[i], store, &offset);
    }
    if (!ok || directory.rest.len != 0 || offset != file->data_end)
        return false;
    /* It takes memory only as it fills. Setting it aside now means that no fetch can run out. */
    if (!file->contents)
        file->room = arena_alloc(arena, 1, file->data_end);
    return true;
}

static bool open_file(Arena *arena, StoreFile *file, Error *err)
{
    file->size = file_size(file->path);
    if (file->size >= READ_BY_BLOCK_FROM && !file_can_map_trusted())
        return (file->fd = file_open(arena, file->path, err)) >= 0;
    Bytes contents;
    if (!file_map_trusted(arena, file->path, &contents, err))
        return false;
    file->contents = contents.ptr;
    file->size = contents.len;
    return true;
}

bool store_file_read(Arena *arena, Store *store, uint64_t key, const char *path, StoreRepair repair,
                     Error *err)
{
    StoreFile *file = ARENA_NEW(arena, StoreFile);
    *file = (StoreFile){.path = arena_cstring(arena, bytes_of(path)),
                        .lock = lock_new(arena),
                        .repair = repair,
                        .repair_lock = lock_new(arena)};
    arena_on_free(arena, free_repair_arena, file);
    return open_file(arena, file, err) && (read_store(arena, file, key, store) ||
                                           error_set(err, ERROR_CORRUPT, "%s is damaged", path));
}
