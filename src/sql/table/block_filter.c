#include "sql/table/block_filter.h"

enum { VECTOR_SIZE = 16 };

typedef struct {
    const uint8_t *data;
    uint32_t low, spread; /* In the block's own codes. */
    RowId first;
    size_t count;
} Search;

/* Most vectors hold no match in a search that is worth making, and are passed over whole. */
#define DEFINE_SEARCH(name, Code)                                                                  \
    static size_t name(Search search, RowId *rows)                                                 \
    {                                                                                              \
        typedef Code Codes __attribute__((vector_size(VECTOR_SIZE)));                              \
        typedef uint64_t Halves __attribute__((vector_size(VECTOR_SIZE)));                         \
        enum { LANES = VECTOR_SIZE / sizeof(Code) };                                               \
        size_t kept = 0;                                                                           \
        for (size_t at = 0; at < search.count; at += LANES) {                                      \
            size_t end = MIN_OF(at + LANES, search.count);                                         \
            if (end - at == LANES) {                                                               \
                Codes codes;                                                                       \
                memcpy(&codes, search.data + at * sizeof(Code), sizeof codes);                     \
                Halves hits = (Halves)(codes - (Code)search.low <= (Code)search.spread);           \
                if (!(hits[0] | hits[1]))                                                          \
                    continue;                                                                      \
            }                                                                                      \
            for (size_t i = at; i < end; i++) {                                                    \
                Code code;                                                                         \
                memcpy(&code, search.data + i * sizeof code, sizeof code);                         \
                rows[kept] = search.first + (RowId)i;                                              \
                kept += (Code)(code - search.low) <= search.spread;                                \
            }                                                                                      \
        }                                                                                          \
        return kept;                                                                               \
    }

DEFINE_SEARCH(search_bytes, uint8_t)
DEFINE_SEARCH(search_pairs, uint16_t)
DEFINE_SEARCH(search_quads, uint32_t)

size_t block_filter(const Block *block, KeyRange range, RowId first, size_t count, RowId *rows)
{
    if (range.low == CELL_NULL)
        return SIZE_MAX;
    if (!block->may_have_nulls && range.low <= block->min && block->max <= range.high) {
        for (size_t i = 0; i < count; i++)
            rows[i] = first + (RowId)i;
        return count;
    }
    Cell low = MAX_OF(range.low, block->min);
    Cell high = MIN_OF(range.high, block->max);
    if (low > high)
        return 0;
    uint64_t low_code = (uint64_t)wrapping_sub(low, block->base);
    uint64_t high_code = (uint64_t)wrapping_sub(high, block->base);
    if (low_code > high_code || high_code > block->mask ||
        (low_code <= block->null_code && block->null_code <= high_code))
        return SIZE_MAX;

    Search search = {.data = block_data(block) + (size_t)(first & (BLOCK_ROWS - 1)) * block->width,
                     .low = (uint32_t)low_code,
                     .spread = (uint32_t)(high_code - low_code),
                     .first = first,
                     .count = count};
    switch (block->width) {
    case sizeof(uint8_t):
        return search_bytes(search, rows);
    case sizeof(uint16_t):
        return search_pairs(search, rows);
    case sizeof(uint32_t):
        return search_quads(search, rows);
    default:
        return SIZE_MAX;
    }
}
