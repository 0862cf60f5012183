#include "sql/planner/tally.h"

#include <math.h>

/* From this version on, SQLite keeps integers exact for avg and total too, and makes up for the
 * rounding of reals by Neumaier's method. */
static bool sqlite_compensates(void)
{
    enum { FIRST_VERSION = 3043000 };
    return sqlite3_libversion_number() >= FIRST_VERSION;
}

TallyKind tally_kind(Run *run, const Expr *function)
{
    TallyKind kind = {run, (Function)function->constant, function->args.items[0]->type};
    kind.as_reals = kind.function >= FUNCTION_SUM && kind.function <= FUNCTION_AVG &&
                    (kind.type == TYPE_REAL || kind.type == TYPE_ANY);
    return kind;
}

static inline void add_real(Tally *tally, double real, bool compensates)
{
    double sum = tally->sum + real;
    if (compensates)
        tally->error +=
            fabs(tally->sum) > fabs(real) ? (tally->sum - sum) + real : (real - sum) + tally->sum;
    tally->sum = sum;
}

static double real_to_add(TallyKind kind, Tally *tally, Cell cell)
{
    Typed value = cell_typed(kind.run, kind.type, cell);
    tally->has_real |= value.type == TYPE_REAL;
    if (value.type == TYPE_REAL)
        return real_of(value.cell);
    double real = (double)value.cell;
    if (value.type == TYPE_TEXT)
        run_stop(kind.run, "arithmetic on text");
    else if (kind.type == TYPE_ANY && fabs(tally->sum) + fabs(real) >= 0x1p52)
        run_stop(kind.run, "a very large sum of mixed types");
    return real;
}

static void add_reals(TallyKind kind, Tally *tallies, const uint32_t *groups, const Cell *values,
                      size_t count)
{
    bool compensates = sqlite_compensates();
    for (size_t i = 0; i < count; i++) {
        if (values[i] == CELL_NULL)
            continue;
        Tally *tally = &tallies[groups[i]];
        tally->count++;
        add_real(tally,
                 kind.type == TYPE_REAL ? real_of(values[i]) : real_to_add(kind, tally, values[i]),
                 compensates);
    }
}

static inline void add_magnitude(Tally *tally, uint64_t magnitude)
{
    uint64_t sum = tally->magnitude + magnitude;
    tally->magnitude = sum < magnitude ? UINT64_MAX : sum;
}

static inline void add_integer(Tally *tally, Cell cell)
{
    Cell value = cell == CELL_NULL ? 0 : cell;
    tally->count += cell != CELL_NULL;
    tally->value = wrapping_add(tally->value, value);
    add_magnitude(tally, (uint64_t)(value < 0 ? -value : value));
}

bool tally_add_extreme(TallyKind kind, Tally *tally, Cell value)
{
    if (value == CELL_NULL)
        return tally->count == 0;
    if (tally->count > 0) {
        int order = kind.type == TYPE_INT || value == tally->value
                        ? COMPARE(value, tally->value)
                        : cell_compare(kind.run, cell_typed(kind.run, kind.type, value),
                                       cell_typed(kind.run, kind.type, tally->value));
        if (kind.function == FUNCTION_MIN ? order >= 0 : order <= 0)
            return false;
    }
    tally->count = 1;
    tally->value = value;
    return true;
}

/* Comparing strings is dear, and the same few meet each group again and again. */
static void add_extreme_texts(TallyKind kind, Tally *tallies, const uint32_t *groups,
                              const Cell *values, size_t count)
{
    enum { RECENT = 512 };
    uint64_t seen[RECENT] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t pair = intmap_pair(groups[i], cell_to_text(values[i]).index);
        uint64_t *recent = &seen[hash_u64(pair) % RECENT];
        if (*recent != pair)
            tally_add_extreme(kind, &tallies[groups[i]], values[i]);
        *recent = pair;
    }
}

static void add_extremes(TallyKind kind, Tally *tallies, const uint32_t *groups, const Cell *values,
                         size_t count)
{
    Cell flip = kind.function == FUNCTION_MIN ? -1 : 0;
    for (size_t i = 0; i < count; i++) {
        Tally *tally = &tallies[groups[i]];
        bool is_beaten =
            tally->count > 0 && (kind.type == TYPE_INT ? (values[i] ^ flip) <= (tally->value ^ flip)
                                                       : values[i] == tally->value);
        if (!is_beaten)
            tally_add_extreme(kind, tally, values[i]);
    }
}

/* With one tally, which can then stay in registers. */
static void add_to_one(Function function, Tally *tally, const Cell *values, size_t count)
{
    Tally own = *tally;
    for (size_t i = 0; i < count && function == FUNCTION_COUNT; i++)
        own.count += values[i] != CELL_NULL;
    for (size_t i = 0; i < count && function != FUNCTION_COUNT; i++)
        add_integer(&own, values[i]);
    *tally = own;
}

/* Flipping the bits turns a min into a max. Null is the lowest cell, and must stay so. */
static Cell extreme_integer(Function function, const Cell *values, size_t count)
{
    Cell flip = function == FUNCTION_MIN ? -1 : 0;
    Cell best = CELL_NULL;
    bool has_value = false;
    for (size_t i = 0; i < count; i++) {
        has_value |= values[i] != CELL_NULL;
        best = MAX_OF(best, values[i] == CELL_NULL ? CELL_NULL : values[i] ^ flip);
    }
    return has_value ? best ^ flip : CELL_NULL;
}

void tally_add(TallyKind kind, Tally *tallies, const uint32_t *groups, const Cell *values,
               size_t count)
{
    static const uint32_t first_only[BLOCK_ROWS];
    bool is_extreme = kind.function == FUNCTION_MIN || kind.function == FUNCTION_MAX;
    if (!groups && count > 1 && !kind.as_reals && !is_extreme) {
        add_to_one(kind.function, tallies, values, count);
        return;
    }
    if (!groups && count > 1 && is_extreme && kind.type == TYPE_INT) {
        tally_add_extreme(kind, tallies, extreme_integer(kind.function, values, count));
        return;
    }
    groups = groups ? groups : first_only;
    if (kind.as_reals) {
        add_reals(kind, tallies, groups, values, count);
    } else if (kind.function == FUNCTION_COUNT) {
        for (size_t i = 0; i < count; i++)
            tallies[groups[i]].count += values[i] != CELL_NULL;
    } else if (is_extreme && kind.type == TYPE_TEXT && count > 1) {
        add_extreme_texts(kind, tallies, groups, values, count);
    } else if (is_extreme) {
        add_extremes(kind, tallies, groups, values, count);
    } else {
        for (size_t i = 0; i < count; i++)
            add_integer(&tallies[groups[i]], values[i]);
    }
}

void tally_remove(TallyKind kind, Tally *tally, Cell value)
{
    if (value == CELL_NULL)
        return;
    tally->count--;
    if (kind.as_reals) {
        add_real(tally, -real_to_add(kind, tally, value), sqlite_compensates());
    } else if (kind.function != FUNCTION_COUNT) {
        tally->value = wrapping_sub(tally->value, value);
        /* Once it has been too large, SQLite's sum may have gone wrong for good. */
        if (tally->magnitude < CELL_EXACT_IN_REAL)
            tally->magnitude -= (uint64_t)(value < 0 ? -value : value);
    }
}

void tally_merge(Tally *tally, const Tally *later)
{
    tally->count += later->count;
    tally->value = wrapping_add(tally->value, later->value);
    add_magnitude(tally, later->magnitude);
}

static Cell finish_real(TallyKind kind, const Tally *tally, double sum)
{
    if (kind.function == FUNCTION_SUM && kind.type == TYPE_ANY && !tally->has_real)
        return cell_box(kind.run, (Typed){TYPE_INT, (Cell)sum});
    Cell cell = cell_of_real(kind.function == FUNCTION_AVG ? sum / (double)tally->count : sum);
    if (!isfinite(sum))
        run_stop(kind.run, STOP_FOR_OVERFLOW);
    return cell;
}

bool tally_result(TallyKind kind, const Tally *tally, Cell *result)
{
    if (kind.function == FUNCTION_COUNT) {
        *result = tally->count;
    } else if (tally->count == 0 && kind.function != FUNCTION_TOTAL) {
        *result = CELL_NULL;
    } else if (kind.function == FUNCTION_MIN || kind.function == FUNCTION_MAX) {
        *result = tally->value;
    } else if (kind.as_reals) {
        *result = finish_real(kind, tally, tally->sum + tally->error);
    } else {
        if (kind.function != FUNCTION_SUM && !sqlite_compensates() &&
            tally->magnitude >= CELL_EXACT_IN_REAL)
            return false;
        if (tally->magnitude > INT64_MAX)
            run_stop(kind.run, STOP_FOR_OVERFLOW);
        *result = kind.function == FUNCTION_SUM ? tally->value
                                                : finish_real(kind, tally, (double)tally->value);
    }
    return true;
}
