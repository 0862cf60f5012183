/* After the header come the two pools and then the tables, all aligned to 8 bytes.
 *
 *     pool:   its id limit, its slot count, the slots, each text as the pool holds it
 *     table:  its row count; for each column, every SavedBlock and then every block's data */
#include "store/store_file.h"

#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/out.h"
#include "base/parallel.h"

enum { ALIGNMENT = 8, SEGMENT_SIZE = 4 * 1024 * 1024 };

/* No fuzzer would get past a checksum. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define CHECKS_HEADER false
#else
#define CHECKS_HEADER true
#endif

typedef struct {
    char magic[8];
    uint64_t key, size, checksum;
} Header;

typedef struct {
    Cell base, min, max;
    uint32_t width, may_have_nulls;
} SavedBlock;

static const char magic[8] = "SondeCa";

static size_t block_count(const Table *table)
{
    return ((size_t)table->row_count + BLOCK_ROWS - 1) / BLOCK_ROWS;
}

static size_t saved_data_size(size_t width)
{
    return width ? block_data_size(width) : 0;
}

uint64_t store_file_size(const Store *store)
{
    uint64_t size = 0;
    for (const Table *table = store->tables; table < store->tables + store->table_count; table++)
        for (size_t c = 0; c < table->spec->column_count; c++)
            for (size_t b = 0; b < block_count(table); b++)
                size += sizeof(SavedBlock) + saved_data_size(table->columns[c][b].width);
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

static uint64_t checksum_of(Arena *arena, Bytes file)
{
    size_t count = file.len / SEGMENT_SIZE + 1;
    Checksum checksum = {bytes_skip(file, sizeof(Header)), ARENA_ARRAY(arena, uint64_t, count)};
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

static void write_table(Out *out, const Table *table)
{
    write_u64(out, table->row_count);
    for (size_t c = 0; c < table->spec->column_count; c++) {
        const Block *blocks = table->columns[c];
        for (size_t b = 0; b < block_count(table); b++) {
            SavedBlock saved = {blocks[b].base, blocks[b].min, blocks[b].max, blocks[b].width,
                                blocks[b].may_have_nulls};
            out_write(out, &saved, sizeof saved);
        }
        for (size_t b = 0; b < block_count(table); b++)
            out_write(out, blocks[b].data, saved_data_size(blocks[b].width));
    }
}

static bool finish_header(Arena *arena, int fd, uint64_t key, Error *err)
{
    Bytes file;
    off_t size = lseek(fd, 0, SEEK_CUR);
    if (size < 0)
        return error_errno(err, "cannot measure the cache file");
    if (!file_map_fd(arena, fd, (uint64_t)size, &file, err))
        return false;
    Header header = {.key = key, .size = file.len, .checksum = checksum_of(arena, file)};
    memcpy(header.magic, magic, sizeof magic);
    return pwrite(fd, &header, sizeof header, 0) == sizeof header ||
           error_errno(err, "cannot write the cache file");
}

bool store_file_write(Arena *arena, const Store *store, uint64_t key, const char *path, Error *err)
{
    Arena *scratch = arena_new(arena);
    Out *out = out_to_file(scratch, path, err);
    bool ok = out != NULL;
    if (ok) {
        out_repeat(out, 0, sizeof(Header));
        write_pool(out, store->strings);
        write_pool(out, store->blobs);
        for (size_t i = 0; i < store->table_count; i++)
            write_table(out, &store->tables[i]);
        out_flush(out);
        ok = (out->failure || finish_header(scratch, out->fd, key, err)) && out_finish(out, err);
    }
    arena_free(scratch);
    return ok;
}

static bool read_pool(Cursor *file, StrPool *pool)
{
    uint64_t id_limit = cursor_u64(file), slot_count = cursor_u64(file);
    if (id_limit == 0 || id_limit > slot_count || slot_count > file->rest.len / sizeof(uint64_t))
        return false;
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

static bool read_column(Cursor *file, Block *blocks, size_t count)
{
    Bytes descriptions = cursor_bytes(file, count * sizeof(SavedBlock));
    for (size_t b = 0; b < count && descriptions.ptr; b++) {
        SavedBlock saved;
        memcpy(&saved, descriptions.ptr + b * sizeof saved, sizeof saved);
        if (saved.width > sizeof(Cell))
            return false;
        uint8_t *data = (uint8_t *)cursor_bytes(file, saved_data_size(saved.width)).ptr;
        blocks[b] = block_describe(data, saved.width, saved.base, saved.min, saved.max,
                                   saved.may_have_nulls);
    }
    return !file->failed;
}

static bool read_table(Cursor *file, Table *table)
{
    table->row_count = (RowId)cursor_u64(file);
    if (block_count(table) > file->rest.len / sizeof(SavedBlock))
        return false;
    table_reserve_blocks(table, block_count(table));
    for (size_t c = 0; c < table->spec->column_count; c++)
        if (!read_column(file, table->columns[c], block_count(table)))
            return false;
    return true;
}

static bool read_store(Arena *arena, Bytes contents, uint64_t key, Store *store)
{
    Header header;
    if (contents.len < sizeof header)
        return false;
    memcpy(&header, contents.ptr, sizeof header);
    if (CHECKS_HEADER &&
        (memcmp(header.magic, magic, sizeof magic) != 0 || header.key != key ||
         header.size != contents.len || header.checksum != checksum_of(arena, contents)))
        return false;

    Cursor file = cursor_of(bytes_skip(contents, sizeof header));
    bool ok = read_pool(&file, store->strings) && read_pool(&file, store->blobs);
    for (size_t i = 0; ok && i < store->table_count; i++)
        ok = read_table(&file, &store->tables[i]);
    return ok && file.rest.len == 0;
}

bool store_file_read(Arena *arena, Store *store, uint64_t key, const char *path, Error *err)
{
    Bytes contents;
    return file_map_trusted(arena, path, &contents, err) &&
           (read_store(arena, contents, key, store) ||
            error_set(err, ERROR_CORRUPT, "%s is damaged", path));
}
