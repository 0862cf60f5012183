/* Aggregate and window functions. SQLite zeroes their state and frees it after `finish`. */
#include <math.h>

#include "sql/functions/functions.h"

typedef struct {
    double *values;
    size_t len, cap;
    double share;
    bool is_sorted, is_discrete;
} Sample;

static size_t position_in(const Sample *sample, double value)
{
    size_t first = 0;
    for (size_t end = sample->len; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (sample->values[middle] <= value)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static void add_to_sample(sqlite3_context *context, sqlite3_value *argument, double share,
                          bool is_discrete)
{
    Sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    int type = sqlite3_value_type(argument);
    if (!sample || type == SQLITE_NULL)
        return;
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        functions_fail(context, "a percentile needs numbers, not text");
        return;
    }
    if (sample->len == sample->cap) {
        size_t cap = 2 * sample->cap + 64;
        double *values = sqlite3_realloc64(sample->values, cap * sizeof *values);
        if (!values) {
            sqlite3_result_error_nomem(context);
            return;
        }
        sample->values = values;
        sample->cap = cap;
    }
    /* Once sorted, as a moving window is after its first row, it is kept so. */
    double value = sqlite3_value_double(argument);
    size_t at = sample->is_sorted ? position_in(sample, value) : sample->len;
    memmove(sample->values + at + 1, sample->values + at, (sample->len++ - at) * sizeof value);
    sample->values[at] = value;
    sample->share = share;
    sample->is_discrete = is_discrete;
}

static void add_with_share(sqlite3_context *context, sqlite3_value **arguments, double whole,
                           bool is_discrete)
{
    int type = sqlite3_value_numeric_type(arguments[1]);
    double share = sqlite3_value_double(arguments[1]) / whole;
    if ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) && share >= 0 && share <= 1)
        add_to_sample(context, arguments[0], share, is_discrete);
    else
        functions_fail(context, "a percentile's second argument must be from 0 to %g", whole);
}

static void percentile(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    add_with_share(context, arguments, 100, false);
}

static void percentile_cont(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    add_with_share(context, arguments, 1, false);
}

static void percentile_disc(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    add_with_share(context, arguments, 1, true);
}

static void median(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    add_to_sample(context, arguments[0], 0.5, false);
}

static int compare_reals(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* NULL if it has no values. */
static Sample *sorted_sample(sqlite3_context *context)
{
    Sample *sample = sqlite3_aggregate_context(context, 0);
    if (!sample || sample->len == 0)
        return NULL;
    if (!sample->is_sorted)
        qsort(sample->values, sample->len, sizeof *sample->values, compare_reals);
    sample->is_sorted = true;
    return sample;
}

static void remove_from_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Sample *sample = sorted_sample(context);
    if (!sample || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    size_t after = position_in(sample, sqlite3_value_double(arguments[0]));
    if (after > 0)
        memmove(sample->values + after - 1, sample->values + after,
                (sample->len-- - after) * sizeof *sample->values);
}

static void give_percentile(sqlite3_context *context)
{
    const Sample *sample = sorted_sample(context);
    if (!sample)
        return;
    double place = sample->share * (double)(sample->len - 1);
    double below = sample->values[(size_t)place];
    double above = sample->values[(size_t)ceil(place)];
    bool is_exact = sample->is_discrete || below == above;
    sqlite3_result_double(context,
                          is_exact ? below : below + (above - below) * (place - floor(place)));
}

static void finish_percentile(sqlite3_context *context)
{
    give_percentile(context);
    Sample *sample = sqlite3_aggregate_context(context, 0);
    if (sample)
        sqlite3_free(sample->values);
}

/* One value that was chosen among the rows. */
typedef struct {
    sqlite3_value *value;
    int64_t rank;        /* Its row's number, or its time. */
    int64_t added, gone; /* Rows that entered and left the window. */
} Choice;

static void set_choice(sqlite3_context *context, Choice *choice, sqlite3_value *value, int64_t rank)
{
    sqlite3_value_free(choice->value);
    choice->value = sqlite3_value_dup(value);
    choice->rank = rank;
    if (!choice->value)
        sqlite3_result_error_nomem(context);
}

static void last_non_null(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Choice *choice = sqlite3_aggregate_context(context, sizeof *choice);
    if (!choice)
        return;
    choice->added++;
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        set_choice(context, choice, arguments[0], choice->added);
}

static void forget_oldest(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    Choice *choice = sqlite3_aggregate_context(context, 0);
    if (choice && ++choice->gone >= choice->rank) {
        sqlite3_value_free(choice->value);
        choice->value = NULL;
    }
}

static void value_at_max_ts(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Choice *choice = sqlite3_aggregate_context(context, sizeof *choice);
    int64_t ts = sqlite3_value_int64(arguments[0]);
    if (choice && (!choice->value || ts >= choice->rank))
        set_choice(context, choice, arguments[1], ts);
}

static void give_choice(sqlite3_context *context)
{
    const Choice *choice = sqlite3_aggregate_context(context, 0);
    if (choice && choice->value)
        sqlite3_result_value(context, choice->value);
}

static void finish_choice(sqlite3_context *context)
{
    give_choice(context);
    Choice *choice = sqlite3_aggregate_context(context, 0);
    if (choice)
        sqlite3_value_free(choice->value);
}

static void string_agg(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes part = functions_text(arguments[0]);
    sqlite3_str **text = part.ptr ? sqlite3_aggregate_context(context, sizeof(void *)) : NULL;
    if (!text)
        return;
    Bytes separator = *text ? functions_text(arguments[1]) : BYTES("");
    if (!*text)
        *text = sqlite3_str_new(sqlite3_context_db_handle(context));
    sqlite3_str_append(*text, separator.ptr ? (const char *)separator.ptr : "", (int)separator.len);
    sqlite3_str_append(*text, (const char *)part.ptr, (int)part.len);
}

static void finish_string_agg(sqlite3_context *context)
{
    sqlite3_str **text = sqlite3_aggregate_context(context, 0);
    if (text)
        functions_give_text(context, *text);
}

#define PERCENTILE_ENDING finish_percentile, give_percentile, remove_from_sample

const SqlFunction aggregate_functions[] = {
    {"percentile", 2, 2, "value, percent",
     "Aggregate: a percentile from 0 to 100, interpolated between values", percentile,
     PERCENTILE_ENDING},
    {"percentile_cont", 2, 2, "value, share", "Aggregate: the same, from 0 to 1", percentile_cont,
     PERCENTILE_ENDING},
    {"percentile_disc", 2, 2, "value, share", "Aggregate: the same, but the value just below",
     percentile_disc, PERCENTILE_ENDING},
    {"median", 1, 1, "value", "Aggregate: the 50th percentile", median, PERCENTILE_ENDING},
    {"last_non_null", 1, 1, "value", "Window function: the last value that is not null",
     last_non_null, finish_choice, give_choice, forget_oldest},
    {"value_at_max_ts", 2, 2, "ts, value", "Aggregate: the value in the latest row",
     value_at_max_ts, finish_choice},
    {"string_agg", 2, 2, "value, separator", "Aggregate: the same as group_concat", string_agg,
     finish_string_agg, .in_sqlite_since = 3044000},
    {0},
};
