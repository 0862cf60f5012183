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

typedef struct {
    uint8_t *data;
    Cell base;
    uint64_t mask;      /* The low `width` bytes. */
    uint64_t null_code; /* The stored value that means null. */
    /* No cell but null lies outside these, so a scan can skip the block. They may be loose. */
    Cell min, max;
    uint8_t width;
    bool may_have_nulls;
} Block;

/* Recycles the data of blocks that had to widen. */
typedef struct {
    Arena *arena;
    void *free_lists[sizeof(Cell) + 1];
} BlockPool;

static inline Cell block_get(const Block *block, size_t index)
{
    uint64_t code = load_le64(block->data + index * block->width) & block->mask;
    return code == block->null_code ? CELL_NULL : wrapping_add(block->base, (int64_t)code);
}

static inline size_t block_data_size(size_t width)
{
    return BLOCK_ROWS * width + BLOCK_PADDING;
}

/* A view of plain cells that are still being written. */
Block block_over(Cell *cells);
/* Describes data that block_pack laid out. */
Block block_describe(uint8_t *data, size_t width, Cell base, Cell min, Cell max, bool has_nulls);
/* Packs `count` cells, at most BLOCK_ROWS. */
Block block_pack(BlockPool *pool, const Cell *cells, size_t count);
void block_unpack(const Block *block, size_t first, size_t count, Cell *cells);
/* Widens the block if it must, which can happen at most eight times. */
void block_set(BlockPool *pool, Block *block, size_t index, Cell cell);
/* Hands a packed block's data to the pool. */
void block_recycle(BlockPool *pool, const Block *block);
