/* internal_layout: the first row of a chart that is free when each interval starts. */
#include "sql/functions/functions.h"

/* A tournament over the rows: each node holds the earliest time at which one below it is free. */
typedef struct {
    int64_t *free_at; /* The root is at 1, and row r at `width + r`. */
    size_t width, last_row;
    int64_t last_ts;
    bool is_unread; /* The last row has not been asked for. */
} Layout;

static void settle(Layout *layout, size_t node)
{
    layout->free_at[node] = MIN_OF(layout->free_at[2 * node], layout->free_at[2 * node + 1]);
}

static bool widen(Layout *layout)
{
    size_t width = MAX_OF(2 * layout->width, (size_t)2);
    int64_t *free_at = sqlite3_malloc64(2 * width * sizeof *free_at);
    if (!free_at)
        return false;
    for (size_t row = 0; row < width; row++)
        free_at[width + row] =
            row < layout->width ? layout->free_at[layout->width + row] : INT64_MIN;
    sqlite3_free(layout->free_at);
    layout->free_at = free_at;
    layout->width = width;
    for (size_t node = width - 1; node > 0; node--)
        settle(layout, node);
    return true;
}

static void refuse_window(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count, (void)arguments;
    functions_fail(context, "internal_layout needs OVER (ORDER BY ts ROWS BETWEEN UNBOUNDED "
                            "PRECEDING AND CURRENT ROW)");
}

static void place(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Layout *layout = sqlite3_aggregate_context(context, sizeof *layout);
    int64_t ts = sqlite3_value_int64(arguments[0]), dur = sqlite3_value_int64(arguments[1]);
    if (sqlite3_value_type(arguments[0]) != SQLITE_INTEGER ||
        sqlite3_value_type(arguments[1]) != SQLITE_INTEGER || dur < -1) {
        functions_fail(context,
                       "internal_layout takes two integers: a ts, and a dur of -1 or more");
        return;
    }
    if (layout && layout->width > 0 && (layout->is_unread || ts < layout->last_ts)) {
        refuse_window(context, count, arguments);
        return;
    }
    if (!layout || ((layout->width == 0 || layout->free_at[1] > ts) && !widen(layout))) {
        sqlite3_result_error_nomem(context);
        return;
    }
    size_t node = 1;
    while (node < layout->width)
        node = 2 * node + (layout->free_at[2 * node] > ts);
    layout->last_row = node - layout->width;
    layout->last_ts = ts;
    layout->is_unread = true;
    layout->free_at[node] = dur == -1 || ts > INT64_MAX - dur ? INT64_MAX : ts + dur;
    while ((node /= 2) > 0)
        settle(layout, node);
}

static void give_row(sqlite3_context *context)
{
    Layout *layout = sqlite3_aggregate_context(context, 0);
    if (!layout || layout->width == 0)
        return;
    layout->is_unread = false;
    sqlite3_result_int64(context, (int64_t)layout->last_row);
}

static void finish(sqlite3_context *context)
{
    give_row(context);
    Layout *layout = sqlite3_aggregate_context(context, 0);
    if (layout)
        sqlite3_free(layout->free_at);
}

const SqlFunction layout_functions[] = {
    {"internal_layout", 2, 2, "ts, dur",
     "Window function: the first row of a chart, from 0, that earlier intervals leave free", place,
     finish, give_row, refuse_window},
    {0},
};
