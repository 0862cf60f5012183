/* A run of one column's cells, each kept as its distance from a base in 0 to 8 bytes.
 * Neighbouring rows have close times, ids and states, so most cells take one to three. */
#pragma once

#include "base/arena.h"

/* Every value is stored as a cell: an integer, a row id, a string id or a double's bits. */
typedef int64_t Cell;
#define CELL_NULL INT64_MIN

enum {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    BLOCK_SHIFT = 5, /* So that small inputs fill several blocks, and cost little. */
#else
    BLOCK_SHIFT = 11,
#endif
    BLOCK_ROWS = 1 << BLOCK_SHIFT,
    BLOCK_PADDING = 8, /* Cells are read with 8-byte loads. */
};

typedef enum {
    BLOCK_OWN,
    BLOCK_IN_FILE, /* Its data is read-only, and belongs to the file that it was read from. */
    BLOCK_IN_BASE, /* The same, but it belongs to the table that this one was forked from. */
} BlockHome;

/* Supplies the data of a table's blocks as they are first read. */
typedef struct BlockSource {
    /* Also publishes it in the table's own Block. Any thread may call it. It fails as allocation
     * does: see base/guard.h. */
    const uint8_t *(*fetch)(const struct BlockSource *source, size_t column, size_t index);
} BlockSource;

/* Another thread may be fetching its data, so read that with block_data, and copy the whole with
 * block_copy. */
typedef struct {
    uint8_t *data; /* NULL until it has been fetched. */
    Cell base;
    uint64_t mask;      /* The low `width` bytes. */
    uint64_t null_code; /* The stored value that means null. */
    /* No cell but null lies outside these, so a scan can skip the block. They may be loose. */
    Cell min, max;
    uint8_t width;
    bool may_have_nulls;
    uint8_t home; /* A BlockHome. */
    /* Where to fetch its data. */
    uint8_t column;
    uint32_t index;
    const BlockSource *source;
} Block;

/* Recycles the data of blocks that had to widen. */
typedef struct {
    Arena *arena;
    void *free_lists[sizeof(Cell) + 1];
} BlockPool;

/* NULL if it has not been fetched yet. */
static inline uint8_t *block_peek(const Block *block)
{
    return __atomic_load_n(&block->data, __ATOMIC_ACQUIRE);
}

/* For a BlockSource, which must do it only once for a block. */
static inline void block_publish(Block *block, const uint8_t *data)
{
    __atomic_store_n(&block->data, (uint8_t *)data, __ATOMIC_RELEASE);
}

__attribute__((cold, returns_nonnull)) const uint8_t *block_fetch(const Block *block);

static inline const uint8_t *block_data(const Block *block)
{
    const uint8_t *data = block_peek(block);
    return LIKELY(data != NULL) ? data : block_fetch(block);
}

/* A copy that has its data, for a loop to read with block_get_copied. */
static inline Block block_copy(const Block *block)
{
    block_data(block);
    return *block;
}

static inline Cell block_decode(const Block *block, const uint8_t *data, size_t index)
{
    uint64_t code = load_le64(data + index * block->width) & block->mask;
    return code == block->null_code ? CELL_NULL : wrapping_add(block->base, (int64_t)code);
}

static inline Cell block_get(const Block *block, size_t index)
{
    return block_decode(block, block_data(block), index);
}

static inline Cell block_get_copied(const Block *copy, size_t index)
{
    return block_decode(copy, copy->data, index);
}

static inline size_t block_data_size(size_t width)
{
    return BLOCK_ROWS * width + BLOCK_PADDING;
}

/* A view of plain cells that are still being written. */
Block block_over(Cell *cells);
/* Describes data that block_pack laid out. */
Block block_describe(uint8_t *data, size_t width, Cell base, Cell min, Cell max, bool has_nulls);
/* Marks a block as read-only, with the place to fetch its data from if it has none. */
void block_borrow(Block *block, BlockHome home, const BlockSource *source, size_t column,
                  size_t index);
/* Packs `count` cells, at most BLOCK_ROWS. */
Block block_pack(BlockPool *pool, const Cell *cells, size_t count);
/* Writes `count` cells, which must fit, into the data of a block that is not constant. */
void block_encode(const Block *block, const Cell *cells, size_t count);
void block_unpack(const Block *block, size_t first, size_t count, Cell *cells);
/* Widens the block if it must, which can happen at most eight times. */
void block_set(BlockPool *pool, Block *block, size_t index, Cell cell);
/* Hands a packed block's data to the pool. */
void block_recycle(BlockPool *pool, const Block *block);
