#include "sql/planner/key_table.h"

#include "base/guard.h"
#include "base/hash.h"
#include "sql/planner/cells.h"

enum {
    FIRST_SIZE = 64,
    LEAST_DIRECT_LIMIT = 1 << 16,
    MOST_CACHED_KEYS = 1 << 15,
    FETCHED_ROWS = 32
};

KeyTable key_table_new(Arena *arena, size_t width, size_t scale)
{
    return (KeyTable){.arena = arena,
                      .width = width,
                      .direct_limit = width == 1 ? LEAST_DIRECT_LIMIT + 2 * scale : 0,
                      .slots = ARENA_ARRAY(arena, uint32_t, FIRST_SIZE),
                      .slot_count = FIRST_SIZE};
}

void key_table_mark_real(KeyTable *table, size_t column)
{
    table->reals |= UINT64_C(1) << column;
    table->direct_limit = 0;
}

/* Null and -1 are common, and come before zero. */
static inline uint64_t direct_place(Cell key)
{
    if (key == CELL_NULL)
        return 0;
    return key < -1 ? UINT64_MAX : (uint64_t)key + 2;
}

static inline Cell comparable(const KeyTable *table, size_t column, Cell cell)
{
    return UNLIKELY(cell == CELL_NEGATIVE_ZERO) && column < KEY_TABLE_MAX_REALS &&
                   table->reals >> column & 1
               ? 0
               : cell;
}

static inline uint64_t mix(uint64_t hash, Cell cell)
{
    return hash_u64(hash + (uint64_t)cell);
}

static inline uint64_t hash_of(const KeyTable *table, Cell *const *columns, size_t row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < table->width; i++)
        hash = mix(hash, comparable(table, i, columns[i][row]));
    return hash;
}

/* A lookup in a large table misses the cache twice: for the slot, and for its key. Asking for those
 * of the next few rows all at once lets the waits overlap. GCC would drop a call of this. */
static inline __attribute__((always_inline)) void
fetch_ahead(const KeyTable *table, Cell *const *columns, size_t first, size_t end)
{
    const uint32_t *slots[FETCHED_ROWS];
    size_t count = MIN_OF(end - first, (size_t)FETCHED_ROWS);
    for (size_t i = 0; i < count; i++) {
        slots[i] = &table->slots[hash_of(table, columns, first + i) & (table->slot_count - 1)];
        __builtin_prefetch(slots[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (*slots[i])
            __builtin_prefetch(&table->keys.items[(*slots[i] - 1) * table->width]);
}

static inline bool wants_fetch(const KeyTable *table, size_t row)
{
    return table->hashed_count > MOST_CACHED_KEYS && row % FETCHED_ROWS == 0;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline uint32_t *probe(const KeyTable *table, Cell *const *columns, size_t row)
{
    size_t width = table->width;
    uint64_t hash = hash_of(table, columns, row);
    for (size_t mask = table->slot_count - 1, at = hash & mask;; at = (at + 1) & mask) {
        if (table->slots[at] == 0)
            return &table->slots[at];
        size_t same = 0;
        size_t first = (table->slots[at] - 1) * width;
        while (same < width && comparable(table, same, table->keys.items[first + same]) ==
                                   comparable(table, same, columns[same][row]))
            same++;
        if (same == width)
            return &table->slots[at];
    }
}

static inline uint64_t hash_of_known(const KeyTable *table, size_t number)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < table->width; i++)
        hash = mix(hash, comparable(table, i, table->keys.items[number * table->width + i]));
    return hash;
}

static void grow_slots(KeyTable *table)
{
    size_t count = table->slot_count * 4;
    uint32_t *slots = ARENA_ARRAY(table->arena, uint32_t, count);
    for (size_t number = 0; number < table->count; number++) {
        if (number + FETCHED_ROWS < table->count)
            __builtin_prefetch(&slots[hash_of_known(table, number + FETCHED_ROWS) & (count - 1)]);
        if (direct_place(table->keys.items[number * table->width]) < table->direct_limit)
            continue;
        uint64_t hash = hash_of_known(table, number);
        while (slots[hash & (count - 1)])
            hash++;
        slots[hash & (count - 1)] = (uint32_t)number + 1;
    }
    arena_release(table->arena, table->slots, table->slot_count * sizeof *slots);
    table->slots = slots;
    table->slot_count = count;
}

static void grow_direct(KeyTable *table, size_t place)
{
    size_t size = MIN_OF(MAX_OF(place * 4, (size_t)FIRST_SIZE), table->direct_limit);
    uint32_t *direct = ARENA_ARRAY(table->arena, uint32_t, size);
    if (table->direct)
        memcpy(direct, table->direct, table->direct_size * sizeof *direct);
    arena_release(table->arena, table->direct, table->direct_size * sizeof *direct);
    table->direct = direct;
    table->direct_size = size;
}

static uint32_t add_one(KeyTable *table, Cell *const *columns, size_t row)
{
    uint64_t place = table->width == 1 ? direct_place(columns[0][row]) : UINT64_MAX;
    bool is_direct = place < table->direct_limit;
    if (is_direct && place >= table->direct_size)
        grow_direct(table, place);
    if (!is_direct && table->hashed_count * 2 >= table->slot_count)
        grow_slots(table);
    uint32_t *slot = is_direct ? &table->direct[place] : probe(table, columns, row);
    if (*slot)
        return *slot - 1;
    if (table->count == NO_KEY - 1)
        guard_escape("more than four billion distinct keys");
    VEC_RESERVE(table->arena, &table->keys, table->width);
    for (size_t i = 0; i < table->width; i++)
        table->keys.items[table->keys.len++] = columns[i][row];
    table->hashed_count += !is_direct;
    *slot = (uint32_t)++table->count;
    return *slot - 1;
}

void key_table_add(KeyTable *table, Cell *const *columns, size_t count, uint32_t *numbers)
{
    if (table->width == 0) {
        table->count |= count > 0;
        memset(numbers, 0, count * sizeof *numbers);
        return;
    }
    const Cell *keys = columns[0];
    for (size_t i = 0; i < count; i++) {
        uint64_t place = direct_place(keys[i]);
        uint32_t known = 0;
        if (place < table->direct_size) {
            known = table->direct[place];
        } else if (place >= table->direct_limit) {
            if (wants_fetch(table, i))
                fetch_ahead(table, columns, i, count);
            known = *probe(table, columns, i);
        }
        numbers[i] = known ? known - 1 : add_one(table, columns, i);
    }
}

bool key_table_add_many(Run *run, KeyTable *table, Cell *const *columns, size_t count,
                        uint32_t *numbers)
{
    Cell **rest = ARENA_ARRAY(table->arena, Cell *, table->width);
    for (size_t first = 0; first < count && !run_is_stopped(run); first += BLOCK_ROWS) {
        for (size_t i = 0; i < table->width; i++)
            rest[i] = columns[i] + first;
        key_table_add(table, rest, MIN_OF(count - first, (size_t)BLOCK_ROWS), numbers + first);
    }
    return !run_is_stopped(run);
}

void key_table_find(const KeyTable *table, Cell *const *columns, size_t count, uint32_t *numbers)
{
    const uint32_t *direct = table->direct;
    size_t direct_size = table->direct_size;
    for (size_t i = 0; i < count; i++) {
        if (table->width == 0) {
            numbers[i] = (uint32_t)table->count - 1;
            continue;
        }
        uint64_t place = direct_place(columns[0][i]);
        if (place < direct_size) {
            numbers[i] = direct[place] - 1;
            continue;
        }
        if (wants_fetch(table, i))
            fetch_ahead(table, columns, i, count);
        numbers[i] = place < table->direct_limit ? NO_KEY : *probe(table, columns, i) - 1;
    }
}

size_t key_table_filter(const KeyTable *table, const Block *block, RowId first, size_t count,
                        RowId *rows)
{
    const uint32_t *direct = table->direct;
    uint64_t size = table->direct_size;
    Cell cells[BLOCK_ROWS];
    block_unpack(block, first & (BLOCK_ROWS - 1), count, cells);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = (uint64_t)cells[i] + 2;
        rows[kept] = first + (RowId)i;
        kept += place < size && place > 0 && direct[place];
    }
    return kept;
}

void key_table_read(const KeyTable *table, size_t column, size_t first, size_t count, Cell *cells)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = table->keys.items[(first + i) * table->width + column];
}
