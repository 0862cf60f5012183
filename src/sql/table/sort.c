#include "sql/table/sort.h"

#include <assert.h>

#include "base/intmap.h"
#include "base/parallel.h"

enum {
    INSERTION_SORT_LIMIT = 48,
    SMALL_DIGIT_BITS = 8,
    DIGIT_BITS = 11,
    SINGLE_PASS_BITS = 17, /* Ids and ranks nearly always fit, and then one pass does it. */
    PIVOT_SAMPLES = BLOCK_ROWS / 2,
    ROWS_WORTH_A_THREAD = 32 * BLOCK_ROWS,
};

typedef struct {
    Bytes text;
    uint32_t number;
} NumberedText;

static int compare_texts(const void *a, const void *b)
{
    return bytes_compare(((const NumberedText *)a)->text, ((const NumberedText *)b)->text);
}

/* Replaces string ids by their alphabetical ranks, comparing each distinct string only. */
static void rank_texts(Arena *arena, const StrPool *strings, Cell *keys, size_t count)
{
    IntMap numbers = {0};
    VEC(NumberedText) texts = {0};
    for (size_t i = 0; i < count; i++) {
        if (keys[i] == CELL_NULL)
            continue;
        const uint64_t *known = intmap_find(&numbers, (uint64_t)keys[i]);
        uint32_t number = (uint32_t)(known ? *known : texts.len);
        if (!known) {
            intmap_put(arena, &numbers, (uint64_t)keys[i], number);
            VEC_PUSH(arena, &texts,
                     (NumberedText){strpool_get(strings, cell_to_text(keys[i])), number});
        }
        keys[i] = number;
    }
    VEC_SORT(&texts, compare_texts);
    uint32_t *ranks = ARENA_ARRAY(arena, uint32_t, texts.len);
    for (size_t rank = 0; rank < texts.len; rank++)
        ranks[texts.items[rank].number] = (uint32_t)rank;
    for (size_t i = 0; i < count; i++)
        if (keys[i] != CELL_NULL)
            keys[i] = ranks[keys[i]];
}

static void *uncleared(Arena *arena, size_t count, size_t size)
{
    return arena_resize(arena, NULL, 0, count * size);
}

/* Turns keys into unsigned numbers that ascend in the wanted order, as small as they can be. */
static uint64_t *number_keys(Cell *keys, size_t count, bool descending, uint64_t *highest)
{
    Cell low = INT64_MAX;
    Cell high = CELL_NULL;
    for (size_t i = 0; i < count; i++) {
        low = MIN_OF(low, keys[i] == CELL_NULL ? INT64_MAX : keys[i]);
        high = MAX_OF(high, keys[i]);
    }
    uint64_t null_place = (uint64_t)low - 1;
    *highest = high == CELL_NULL ? 0 : (uint64_t)high - null_place;
    uint64_t *numbers = (uint64_t *)keys;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = keys[i] == CELL_NULL ? 0 : (uint64_t)keys[i] - null_place;
        numbers[i] = descending ? *highest - number : number;
    }
    return numbers;
}

static void insertion_sort(uint64_t *keys, RowId *rows, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        RowId row = rows[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
            rows[at] = rows[at - 1];
        }
        keys[at] = key;
        rows[at] = row;
    }
}

/* One digit of a radix sort. Each part counts, and then moves, its own stretch of the rows. */
typedef struct {
    uint64_t *keys, *next_keys; /* The last pass has no use for the second. */
    RowId *rows, *next_rows;
    size_t count, part_count, digits;
    unsigned shift;
    RowId *starts; /* For each part, for each digit. */
    Monitor *monitor;
} Pass;

static inline bool is_stopped_at(const Pass *pass, size_t row)
{
    return UNLIKELY(row % ROWS_WORTH_A_THREAD == 0) && monitor_stop_requested(pass->monitor);
}

static bool count_digits(void *context, size_t part, Error *err)
{
    (void)err;
    const Pass pass = *(const Pass *)context;
    RowId *counts = memset(pass.starts + part * pass.digits, 0, pass.digits * sizeof *counts);
    size_t end = pass.count * (part + 1) / pass.part_count;
    for (size_t i = pass.count * part / pass.part_count; i < end; i++)
        counts[(pass.keys[i] >> pass.shift) & (pass.digits - 1)]++;
    return true;
}

static bool move_rows(void *context, size_t part, Error *err)
{
    (void)err;
    const Pass pass = *(const Pass *)context;
    RowId *starts = pass.starts + part * pass.digits;
    size_t end = pass.count * (part + 1) / pass.part_count;
    for (size_t i = pass.count * part / pass.part_count; i < end && !is_stopped_at(&pass, i); i++) {
        RowId at = starts[(pass.keys[i] >> pass.shift) & (pass.digits - 1)]++;
        pass.next_rows[at] = pass.rows[i];
        if (pass.next_keys)
            pass.next_keys[at] = pass.keys[i];
    }
    return true;
}

static void for_each_part(Pass *pass, bool (*job)(void *context, size_t part, Error *err))
{
    Error never;
    if (pass->part_count == 1)
        job(pass, 0, &never);
    else
        parallel_for(pass->part_count, job, pass, &never);
}

static void radix_sort(Arena *arena, Monitor *monitor, uint64_t *keys, uint64_t highest,
                       RowId *rows, size_t count)
{
    unsigned bits = 64 - (unsigned)__builtin_clzll(highest);
    unsigned digit_bits = count >> DIGIT_BITS ? DIGIT_BITS : SMALL_DIGIT_BITS;
    if (bits <= SINGLE_PASS_BITS && highest <= count)
        digit_bits = bits;
    Pass pass = {.keys = keys,
                 .next_keys = bits > digit_bits ? uncleared(arena, count, sizeof *keys) : NULL,
                 .rows = rows,
                 .next_rows = uncleared(arena, count, sizeof *rows),
                 .count = count,
                 .part_count = count / ROWS_WORTH_A_THREAD,
                 .digits = (size_t)1 << digit_bits,
                 .monitor = monitor};
    pass.part_count = pass.part_count > 1 ? MIN_OF(pass.part_count, parallel_width()) : 1;
    pass.starts = uncleared(arena, pass.part_count * pass.digits, sizeof *pass.starts);

    for (; pass.shift < bits; pass.shift += digit_bits) {
        if (pass.shift + digit_bits >= bits)
            pass.next_keys = NULL;
        for_each_part(&pass, count_digits);
        RowId start = 0;
        for (size_t digit = 0; digit < pass.digits; digit++) {
            for (size_t part = 0; part < pass.part_count; part++) {
                RowId length = pass.starts[part * pass.digits + digit];
                pass.starts[part * pass.digits + digit] = start;
                start += length;
            }
        }
        for_each_part(&pass, move_rows);
        if (monitor_stop_requested(monitor))
            return;
        const Pass last = pass;
        pass.keys = last.next_keys;
        pass.next_keys = last.keys;
        pass.rows = last.next_rows;
        pass.next_rows = last.rows;
    }
    if (pass.rows != rows)
        memcpy(rows, pass.rows, count * sizeof *rows);
}

static bool ascends(const uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (keys[i] < keys[i - 1])
            return false;
    return true;
}

static void sort_by_numbers(Arena *scratch, Monitor *monitor, uint64_t *numbers, uint64_t highest,
                            RowId *rows, size_t count)
{
    if (count <= INSERTION_SORT_LIMIT)
        insertion_sort(numbers, rows, count);
    else if (!ascends(numbers, count))
        radix_sort(scratch, monitor, numbers, highest, rows, count);
}

void sort_by_keys(Arena *arena, Monitor *monitor, Cell *keys, bool descending, RowId *rows,
                  size_t count)
{
    Arena *scratch = arena_new(arena);
    uint64_t highest;
    uint64_t *numbers = number_keys(keys, count, descending, &highest);
    sort_by_numbers(scratch, monitor, numbers, highest, rows, count);
    arena_free(scratch);
}

void sort_items_by_keys(Arena *arena, Monitor *monitor, Cell *keys, void *items, size_t count,
                        size_t size)
{
    Arena *scratch = arena_new(arena);
    RowId *order = ARENA_ARRAY(scratch, RowId, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (RowId)i;
    sort_by_keys(scratch, monitor, keys, false, order, count);
    const uint8_t *unsorted = memcpy(arena_alloc(scratch, count, size), items, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy((uint8_t *)items + i * size, unsorted + order[i] * size, size);
    arena_free(scratch);
}

void sort_rows(Arena *arena, Relation *relation, const SortKey *keys, size_t key_count, RowId *rows,
               size_t count)
{
    for (size_t i = key_count; i-- > 0 && count > 1;) {
        Arena *scratch = arena_new(arena);
        const Field *field = &relation->fields.items[keys[i].field];
        Cell *cells = uncleared(scratch, count, sizeof *cells);
        relation_keys(relation, field, rows, 0, count, cells);
        if (field->type == FIELD_TEXT && !keys[i].only_grouped)
            rank_texts(scratch, field->strings, cells, count);
        sort_by_keys(scratch, NULL, cells, keys[i].descending, rows, count);
        arena_free(scratch);
    }
}

void sort_by_id(Arena *arena, RowId *rows, size_t count)
{
    Arena *scratch = arena_new(arena);
    uint64_t *numbers = ARENA_ARRAY(scratch, uint64_t, count);
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = rows[i];
        highest = MAX_OF(highest, numbers[i]);
    }
    sort_by_numbers(scratch, NULL, numbers, highest, rows, count);
    arena_free(scratch);
}

static int compare_cells(const void *a, const void *b)
{
    return COMPARE(*(const Cell *)a, *(const Cell *)b);
}

void sort_cells(Cell *cells, size_t count)
{
    if (count > 1)
        qsort(cells, count, sizeof *cells, compare_cells);
}

/* Moves the cells that are at most `pivot` to the front, without a branch, and counts them. */
static size_t partition(Cell *cells, size_t count, Cell pivot)
{
    size_t low = 0;
    for (size_t i = 0; i < count; i++) {
        Cell cell = cells[i];
        cells[i] = cells[low];
        cells[low] = cell;
        low += cell <= pivot;
    }
    return low;
}

Cell sort_nth(Cell *cells, size_t count, size_t nth)
{
    for (uint64_t round = 0;; round++) {
        assert(count > 0 && nth < count);
        Cell pivot = cells[hash_u64(round) % count];
        size_t low = partition(cells, count, pivot);
        if (nth >= low) {
            cells += low;
            count -= low;
            nth -= low;
        } else if (low < count) {
            count = low;
        } else { /* The pivot is the greatest, and its equals must be told apart. */
            count = pivot == INT64_MIN ? 0 : partition(cells, count, pivot - 1);
            if (nth >= count)
                return pivot;
        }
    }
}

size_t sort_select_first(Arena *arena, const Relation *relation, SortKey key, size_t wanted,
                         RowId *rows, size_t count)
{
    const Field *field = &relation->fields.items[key.field];
    if (field->type == FIELD_TEXT || count < PIVOT_SAMPLES || wanted > count / 8)
        return count;

    /* A pivot from a sample. If it keeps too few, the caller only sorts the rest sooner. */
    Cell keys[BLOCK_ROWS];
    Cell flip = key.descending ? -1 : 0;
    for (size_t i = 0; i < PIVOT_SAMPLES; i++)
        keys[i] = relation_key(relation, field, rows[i * count / PIVOT_SAMPLES]) ^ flip;
    sort_cells(keys, PIVOT_SAMPLES);
    Cell pivot = keys[4 + 2 * wanted * PIVOT_SAMPLES / count];

    /* From the back, so that the rows which stay behind close up towards the end. */
    RowList first = {0};
    size_t rest_start = count;
    for (size_t end = count; end > 0;) {
        size_t batch = MIN_OF(end, (size_t)BLOCK_ROWS);
        end -= batch;
        relation_keys(relation, field, rows + end, 0, batch, keys);
        for (size_t i = batch; i-- > 0;) {
            if ((keys[i] ^ flip) <= pivot)
                VEC_PUSH(arena, &first, rows[end + i]);
            else
                rows[--rest_start] = rows[end + i];
        }
    }
    for (size_t i = 0; i < first.len; i++)
        rows[i] = first.items[first.len - 1 - i];
    VEC_RELEASE(arena, &first);
    return rest_start;
}
