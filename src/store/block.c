#include "store/block.h"

#include <assert.h>

#include "store/block_packing.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

enum { FULL_WIDTH = sizeof(Cell) };

/* What a block of width zero reads, and never writes. */
static const uint8_t no_data[BLOCK_PADDING];

static uint64_t mask_of(size_t width)
{
    return width == FULL_WIDTH ? UINT64_MAX : (UINT64_C(1) << 8 * width) - 1;
}

Block block_describe(uint8_t *data, size_t width, Cell base, Cell min, Cell max, bool has_nulls)
{
    /* Full-width cells are stored as they are, and a constant block has its null as its base.
     * Between the two, the highest code is kept for null. */
    uint64_t mask = mask_of(width);
    uint64_t null_code = width == 0 || width == FULL_WIDTH ? (uint64_t)CELL_NULL : mask;
    return (Block){.data = width ? data : (uint8_t *)no_data,
                   .base = base,
                   .mask = mask,
                   .null_code = null_code,
                   .min = min,
                   .max = max,
                   .width = (uint8_t)width,
                   .may_have_nulls = has_nulls};
}

void block_borrow(Block *block, BlockHome home, const BlockSource *source, size_t column,
                  size_t index)
{
    assert(column <= UINT8_MAX);
    block->home = (uint8_t)home;
    block->column = (uint8_t)column;
    block->index = (uint32_t)index;
    block->source = source;
}

const uint8_t *block_fetch(const Block *block)
{
    return block->source->fetch(block->source, block->column, block->index);
}

Block block_over(Cell *cells)
{
    return block_describe((uint8_t *)cells, FULL_WIDTH, 0, CELL_NULL + 1, INT64_MAX, true);
}

/* The fewest bytes that hold every distance from `min` to `max`, and a null. */
static size_t width_for(Cell min, Cell max)
{
    uint64_t highest_code = (uint64_t)max - (uint64_t)min + 1;
    return FULL_WIDTH - (size_t)__builtin_clzll(highest_code) / 8;
}

static uint8_t *take_data(BlockPool *pool, size_t width)
{
    void *data = pool->free_lists[width];
    if (!data)
        return arena_alloc(pool->arena, 1, block_data_size(width));
    memcpy(&pool->free_lists[width], data, sizeof(void *));
    return data;
}

void block_recycle(BlockPool *pool, const Block *block)
{
    if (block->width == 0 || block->home != BLOCK_OWN)
        return;
    memcpy(block->data, &pool->free_lists[block->width], sizeof(void *));
    pool->free_lists[block->width] = block->data;
}

void block_pool_move(BlockPool *from, BlockPool *to)
{
    for (size_t width = 1; width <= FULL_WIDTH; width++)
        while (from->free_lists[width])
            block_recycle(to, &(Block){.data = take_data(from, width), .width = (uint8_t)width});
}

/* A register of cells: GCC would compare a larger vector one lane at a time. Only AVX2 and NEON
 * compare 64-bit lanes, so on x86 the loops that use these are compiled twice and chosen at run
 * time. */
#ifdef __x86_64__
#define REGISTER_SIZE 32
#else
#define REGISTER_SIZE 16
#endif
typedef Cell Lanes __attribute__((vector_size(REGISTER_SIZE), aligned(8), may_alias));
typedef uint64_t CodeLanes __attribute__((vector_size(REGISTER_SIZE), aligned(8), may_alias));
enum { LANE_COUNT = sizeof(Lanes) / sizeof(Cell) };

#define BLEND(mask, chosen, otherwise) (((mask) & (chosen)) | (~(mask) & (otherwise)))

#ifdef __x86_64__
#define WIDE __attribute__((target("avx2"))) static
#define HAS_WIDE_LANES __builtin_cpu_supports("avx2")
#else
#define WIDE static
#define HAS_WIDE_LANES true
#endif

typedef struct {
    /* Subtracting one turns null, the lowest cell, into the highest. */
    Cell below_min, max;
    bool has_nulls;
} Extent;

WIDE Extent find_extent_wide(const Cell *cells, size_t count)
{
    enum { CHAINS = 2 }; /* So that one comparison need not wait for the one before. */
    const Lanes none = {0};
    Lanes low[CHAINS] = {none + INT64_MAX, none + INT64_MAX};
    Lanes high[CHAINS] = {none + CELL_NULL, none + CELL_NULL}, nulls = none;
    for (size_t i = 0; i < count; i += (size_t)CHAINS * LANE_COUNT) {
#pragma GCC unroll 2
        for (size_t chain = 0; chain < CHAINS; chain++) {
            Lanes lanes = *(const Lanes *)(cells + i + chain * LANE_COUNT);
            Lanes below = (Lanes)((CodeLanes)lanes - 1);
            low[chain] = BLEND(below < low[chain], below, low[chain]);
            high[chain] = BLEND(lanes > high[chain], lanes, high[chain]);
            nulls |= lanes == CELL_NULL;
        }
    }
    Extent found = {INT64_MAX, CELL_NULL};
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        found.below_min = MIN_OF(found.below_min, MIN_OF(low[0][lane], low[1][lane]));
        found.max = MAX_OF(found.max, MAX_OF(high[0][lane], high[1][lane]));
        found.has_nulls |= nulls[lane] != 0;
    }
    return found;
}

static Extent find_extent(const Cell *cells, size_t count)
{
    if (count == BLOCK_ROWS && HAS_WIDE_LANES)
        return find_extent_wide(cells, count);
    Extent found = {INT64_MAX, CELL_NULL};
    for (size_t i = 0; i < count; i++) {
        found.below_min = MIN_OF(found.below_min, wrapping_sub(cells[i], 1));
        found.max = MAX_OF(found.max, cells[i]);
        found.has_nulls |= cells[i] == CELL_NULL;
    }
    return found;
}

/* Each store runs into the next cells' bytes, which are written afterwards. */
#ifdef __x86_64__
WIDE inline void store_codes(uint8_t *at, const CodeLanes *codes, size_t width)
{
    /* In each half, the bytes of the second code move down to follow those of the first. */
    const __m256i places = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    __m256i is_second = _mm256_cmpgt_epi8(places, _mm256_set1_epi8((char)(width - 1)));
    __m256i gaps = _mm256_and_si256(is_second, _mm256_set1_epi8((char)(FULL_WIDTH - width)));
    __m256i joined = _mm256_shuffle_epi8((__m256i)*codes, _mm256_add_epi8(places, gaps));
    _mm_storeu_si128((__m128i *)at, _mm256_castsi256_si128(joined));
    _mm_storeu_si128((__m128i *)(at + 2 * width), _mm256_extracti128_si256(joined, 1));
}
#elif defined __aarch64__
WIDE inline void store_codes(uint8_t *at, const CodeLanes *codes, size_t width)
{
    /* The bytes of the second code move down to follow those of the first. */
    const uint8x16_t places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8x16_t is_second = vcgeq_u8(places, vdupq_n_u8((uint8_t)width));
    uint8x16_t gaps = is_second & vdupq_n_u8((uint8_t)(FULL_WIDTH - width));
    vst1q_u8(at, vqtbl1q_u8((uint8x16_t)*codes, places + gaps));
}
#else
WIDE inline void store_codes(uint8_t *at, const CodeLanes *codes, size_t width)
{
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        uint64_t code = (*codes)[lane];
        memcpy(at + lane * width, &code, sizeof code);
    }
}
#endif

/* Returns how many cells it wrote. Stores for the last few would run past the padding. */
WIDE size_t encode_wide(const Block *block, const Cell *cells)
{
    enum { COUNT = BLOCK_ROWS - 8 };
    uint8_t *at = block->data;
    const size_t width = block->width;
    const uint64_t base = (uint64_t)block->base, null_code = block->null_code;
    for (size_t i = 0; i < COUNT; i += LANE_COUNT, at += LANE_COUNT * width) {
        Lanes lanes = *(const Lanes *)(cells + i);
        CodeLanes codes =
            BLEND((CodeLanes)(lanes == CELL_NULL), null_code, (CodeLanes)lanes - base);
        store_codes(at, &codes, width);
    }
    return COUNT;
}

void block_encode(const Block *block, const Cell *cells, size_t count)
{
    size_t width = block->width;
    size_t done = count == BLOCK_ROWS && HAS_WIDE_LANES ? encode_wide(block, cells) : 0;
    for (size_t i = done; i < count; i++) {
        uint64_t code =
            cells[i] == CELL_NULL ? block->null_code : (uint64_t)cells[i] - (uint64_t)block->base;
        memcpy(block->data + i * width, &code, sizeof code);
    }
    memset(block->data + count * width, 0, (BLOCK_ROWS - count) * width + BLOCK_PADDING);
}

/* Its data, if it needs any, is still to be written. */
static Block block_for(BlockPool *pool, Extent found)
{
    Cell max = found.max;
    bool has_nulls = found.has_nulls;
    if (max == CELL_NULL)
        return block_describe(NULL, 0, CELL_NULL, INT64_MAX, CELL_NULL, true);
    Cell min = found.below_min + 1;
    if (min == max && !has_nulls)
        return block_describe(NULL, 0, min, min, max, false);

    size_t width = width_for(min, max);
    return block_describe(take_data(pool, width), width, width == FULL_WIDTH ? 0 : min, min, max,
                          has_nulls);
}

Block block_pack(BlockPool *pool, const Cell *cells, size_t count)
{
    Block block = block_for(pool, find_extent(cells, count));
    if (block.width)
        block_encode(&block, cells, count);
    return block;
}

/* The compiler makes vector code of the loops over narrow cells. */
WIDE Extent find_narrow_extent(const NarrowCell *cells)
{
    NarrowCell min = NARROW_NULL, above_max = 0, highest = 0;
    for (size_t i = 0; i < BLOCK_ROWS; i++) {
        NarrowCell cell = cells[i], above = cell + 1;
        min = MIN_OF(min, cell);
        above_max = MAX_OF(above_max, above);
        highest = MAX_OF(highest, cell);
    }
    return (Extent){.below_min = (Cell)min - 1,
                    .max = above_max ? (Cell)above_max - 1 : CELL_NULL,
                    .has_nulls = highest == NARROW_NULL};
}

/* A null comes out as all ones. */
static inline uint32_t narrow_code(NarrowCell cell, NarrowCell base)
{
    return (cell - base) | -(uint32_t)(cell == NARROW_NULL);
}

WIDE void encode_narrow(uint8_t *restrict data, size_t width, NarrowCell base,
                        const NarrowCell *restrict cells)
{
    if (width == 1) {
        for (size_t i = 0; i < BLOCK_ROWS; i++)
            data[i] = (uint8_t)narrow_code(cells[i], base);
    } else if (width == 2) {
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            uint16_t code = (uint16_t)narrow_code(cells[i], base);
            memcpy(data + i * sizeof code, &code, sizeof code);
        }
    } else {
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            uint32_t code = narrow_code(cells[i], base);
            memcpy(data + i * width, &code, sizeof code);
        }
    }
    memset(data + BLOCK_ROWS * width, 0, BLOCK_PADDING);
}

Block block_pack_narrow(BlockPool *pool, const NarrowCell *cells, size_t count)
{
    if (count == BLOCK_ROWS && HAS_WIDE_LANES) {
        Block block = block_for(pool, find_narrow_extent(cells));
        if (block.width)
            encode_narrow(block.data, block.width, (NarrowCell)block.base, cells);
        return block;
    }
    Cell wide[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++)
        wide[i] = cells[i] == NARROW_NULL ? CELL_NULL : cells[i];
    return block_pack(pool, wide, count);
}

/* The bytes after each code come along, and must be masked. */
#ifdef __x86_64__
WIDE inline void load_codes(const uint8_t *at, CodeLanes *codes, size_t width)
{
    /* In each half, the bytes of the second code move up to a lane of their own. */
    const __m256i places =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7));
    long long moves = (long long)width * 0x0101010101010101;
    __m256i joined = _mm256_loadu2_m128i((const __m128i *)(at + 2 * width), (const __m128i *)at);
    *codes = (CodeLanes)_mm256_shuffle_epi8(
        joined, _mm256_add_epi8(places, _mm256_setr_epi64x(0, moves, 0, moves)));
}
#elif defined __aarch64__
WIDE inline void load_codes(const uint8_t *at, CodeLanes *codes, size_t width)
{
    /* The bytes of the second code move up to a lane of their own. */
    const uint8x8_t first = {0, 1, 2, 3, 4, 5, 6, 7};
    uint8x16_t places = vcombine_u8(first, first + vdup_n_u8((uint8_t)width));
    *codes = (CodeLanes)vqtbl1q_u8(vld1q_u8(at), places);
}
#else
WIDE inline void load_codes(const uint8_t *at, CodeLanes *codes, size_t width)
{
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        (*codes)[lane] = load_le64(at + lane * width);
}
#endif

/* Returns how many cells it read. Loads for the last few could run past the data. */
WIDE size_t unpack_wide(const Block *block, size_t first, size_t count, Cell *cells)
{
    enum { REACH = 12 };
    const size_t width = block->width;
    const uint64_t base = (uint64_t)block->base, mask = block->mask, null_code = block->null_code;
    const uint8_t *at = block->data + first * width;
    size_t done = 0;
    for (; done + REACH <= count; done += LANE_COUNT, at += LANE_COUNT * width) {
        CodeLanes codes = {0};
        if (width)
            load_codes(at, &codes, width);
        codes &= mask;
        *(CodeLanes *)(cells + done) =
            BLEND((CodeLanes)(codes == null_code), (uint64_t)CELL_NULL, codes + base);
    }
    return done;
}

void block_unpack(const Block *block, size_t first, size_t count, Cell *cells)
{
    /* A copy, so that the compiler need not reload it after each store. */
    const Block local = block_copy(block);
    for (size_t i = HAS_WIDE_LANES ? unpack_wide(block, first, count, cells) : 0; i < count; i++)
        cells[i] = block_get_copied(&local, first + i);
}

static bool can_hold(const Block *block, Cell cell)
{
    if (block->width == 0)
        return cell == block->base;
    return block->width == FULL_WIDTH || cell == CELL_NULL ||
           (uint64_t)cell - (uint64_t)block->base < block->mask;
}

/* Always adds a byte, so that no order of updates makes a block repack again and again. */
static void widen(BlockPool *pool, Block *block, size_t index, Cell cell)
{
    Cell cells[BLOCK_ROWS];
    block_unpack(block, 0, BLOCK_ROWS, cells);
    cells[index] = cell;

    size_t width = MAX_OF(width_for(block->min, block->max), block->width + 1U);
    uint64_t slack = mask_of(width) - 1 - ((uint64_t)block->max - (uint64_t)block->min);
    Cell base = block->min;
    if (cell == block->min) /* The next update may well be lower still. */
        base = (Cell)((uint64_t)base - slack / 2);

    Block wider = block_describe(take_data(pool, width), width, width == FULL_WIDTH ? 0 : base,
                                 block->min, block->max, block->may_have_nulls);
    block_encode(&wider, cells, BLOCK_ROWS);
    block_recycle(pool, block);
    *block = wider;
}

static void make_own(BlockPool *pool, Block *block)
{
    const uint8_t *data = block_data(block);
    size_t width = block->width;
    if (width && block->home != BLOCK_OWN)
        block->data = memcpy(take_data(pool, width), data, block_data_size(width));
    block->home = BLOCK_OWN;
}

void block_set(BlockPool *pool, Block *block, size_t index, Cell cell)
{
    if (UNLIKELY(block->home != BLOCK_OWN))
        make_own(pool, block);
    if (cell == CELL_NULL) {
        block->may_have_nulls = true;
    } else {
        block->min = MIN_OF(block->min, cell);
        block->max = MAX_OF(block->max, cell);
    }
    if (!can_hold(block, cell)) {
        widen(pool, block, index, cell);
    } else if (block->width) {
        uint8_t *at = block->data + index * block->width;
        uint64_t code =
            cell == CELL_NULL ? block->null_code : (uint64_t)cell - (uint64_t)block->base;
        uint64_t word = (load_le64(at) & ~block->mask) | code;
        memcpy(at, &word, sizeof word);
    }
}
