#include <math.h>

#include "cli/options/trend_options.h"
#include "cli/print/trend_text.h"
#include "trend/measure.h"

enum { SPARKLINE_RUNS = 30, MOST_DETAILS = 8, BAR_HEIGHTS = 8 };

static const Option OPTIONS[] = {
    {"figure", 0, OPTION_TEXT, "PATTERN", "Only these: NAME or KIND:NAME, where * is anything"},
    {"last", 0, OPTION_INT, "N", "Only the newest N runs (default: 30 in a table)", .least = 1},
    {0},
};

typedef struct {
    const json_t *figure;
    bool is_detail;
    double newest, least, most; /* The first is NaN if the newest run lacks it. */
} Summary;

static Summary summarize(const json_t *figure)
{
    Summary summary = {figure,
                       measure_is_detail(message_text(figure, "kind")) &&
                           !json_is_true(json_object_get(figure, "watched")),
                       NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < message_count(figure, "values"); i++) {
        const json_t *value = message_item(figure, "values", i);
        summary.newest = json_is_number(value) ? json_number_value(value) : NAN;
        summary.least = fmin(summary.least, summary.newest);
        summary.most = fmax(summary.most, summary.newest);
    }
    return summary;
}

/* Headline figures first, as they were added. Then each kind, the largest first. */
static int compare_summaries(const void *left, const void *right)
{
    const Summary *a = left, *b = right;
    int order = COMPARE(a->is_detail, b->is_detail);
    if (!order && a->is_detail)
        order = strcmp(message_text(a->figure, "kind"), message_text(b->figure, "kind"));
    if (!order && a->is_detail)
        order = COMPARE(fmax(b->newest, -1), fmax(a->newest, -1));
    return order ? order
                 : COMPARE(message_number(a->figure, "id"), message_number(b->figure, "id"));
}

/* A run without the figure is a dot, not the lowest bar. */
static const char *sparkline(Arena *arena, const Summary *summary)
{
    static const char *const BARS[BAR_HEIGHTS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    Out *out = out_to_memory(arena);
    double range = summary->most - summary->least;
    for (size_t i = 0; i < message_count(summary->figure, "values"); i++) {
        const json_t *value = message_item(summary->figure, "values", i);
        double height = range > 0 ? (json_number_value(value) - summary->least) / range : 0.5;
        height = fmin(fmax(height * BAR_HEIGHTS, 0), BAR_HEIGHTS - 1);
        out_text(out, json_is_number(value) ? BARS[(size_t)height] : "·");
    }
    return out_cstring(out);
}

static void print_sparklines(Invocation *call, const json_t *series)
{
    static const RowColumn COLUMNS[] = {{"Figure"}, {"Newest"}, {"Least"}, {"Most"}, {"Runs"}};
    Arena *arena = call->arena;
    VEC(Summary) all = {0};
    for (size_t i = 0; i < message_count(series, "figures"); i++)
        VEC_PUSH(arena, &all, summarize(message_item(series, "figures", i)));
    VEC_SORT(&all, compare_summaries);

    size_t rank = 0, hidden = 0;
    RowWriter *rows = rows_begin(arena, call->out, call->style, COLUMNS, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < all.len; i++) {
        const Summary *own = &all.items[i];
        bool continues = i > 0 && own[-1].is_detail &&
                         message_is(own[-1].figure, "kind", message_text(own->figure, "kind"));
        rank = continues ? rank + 1 : 0;
        if (rank >= MOST_DETAILS && !option_given(call, "figure")) {
            hidden++;
            continue;
        }
        const char *newest =
            isnan(own->newest) ? "missing" : trend_text_amount(arena, own->figure, own->newest);
        rows_add(rows, (Value[]){value_string(trend_text_figure(arena, own->figure)),
                                 value_string(newest),
                                 value_string(trend_text_amount(arena, own->figure, own->least)),
                                 value_string(trend_text_amount(arena, own->figure, own->most)),
                                 value_string(sparkline(arena, own))});
    }
    rows_end(rows);
    if (hidden > 0)
        out_printf(call->out, "and %zu more, which --figure '*' shows\n", hidden);
}

static void print_tables(Invocation *call, const json_t *answer)
{
    Arena *arena = call->arena;
    for (size_t i = 0, printed = 0; i < message_count(answer, "series"); i++) {
        const json_t *series = message_item(answer, "series", i);
        size_t runs = message_count(series, "runs");
        if (message_count(series, "figures") == 0)
            continue;
        const char *title = arena_printf(
            arena, "%s: %zu of %.0f runs, %s to %s%s", trend_text_series(arena, series), runs,
            message_number(series, "run_count"),
            trend_text_run(arena, message_item(series, "runs", 0)),
            trend_text_run(arena, message_item(series, "runs", runs - 1)),
            trend_text_scope(arena, series));
        out_text(call->out, printed++ > 0 ? "\n" : "");
        rows_write_heading(call->out, call->style, bytes_of(title));
        out_byte(call->out, '\n');
        print_sparklines(call, series);
    }
}

static void add_rows(RowWriter *rows, const json_t *series, const json_t *figure)
{
    for (size_t i = 0; i < message_count(series, "runs"); i++) {
        const json_t *run = message_item(series, "runs", i);
        const json_t *value = message_item(figure, "values", i);
        if (!json_is_number(value))
            continue;
        rows_add(rows,
                 (Value[]){trend_text_cell(series, "name"), trend_text_cell(series, "labels"),
                           value_int((int64_t)message_number(run, "run")),
                           trend_text_cell(run, "commit"), trend_text_cell(run, "time"),
                           trend_text_cell(figure, "kind"), trend_text_cell(figure, "name"),
                           trend_text_cell(figure, "measure"), trend_text_cell(figure, "unit"),
                           trend_text_cell(figure, "per"), value_real(json_number_value(value)),
                           trend_text_cell(series, "scope"), trend_text_cell(series, "app")});
    }
}

static void print_rows(Invocation *call, const json_t *answer)
{
    static const RowColumn COLUMNS[] = {{"series"}, {"labels"}, {"run"},     {"commit"}, {"time"},
                                        {"kind"},   {"name"},   {"measure"}, {"unit"},   {"per"},
                                        {"value"},  {"scope"},  {"app"}};
    RowWriter *rows = rows_begin(call->arena, call->out, call->style, COLUMNS, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < message_count(answer, "series"); i++) {
        const json_t *series = message_item(answer, "series", i);
        for (size_t f = 0; f < message_count(series, "figures"); f++)
            add_rows(rows, series, message_item(series, "figures", f));
    }
    rows_end(rows);
}

static bool run(Invocation *call, Error *err)
{
    Client client;
    json_t *arguments = trend_options_arguments(call, err);
    if (!arguments || !trend_options_connect(call, false, &client, err))
        return false;
    bool is_table = call->style.format == OUTPUT_TABLE;
    if (is_table && !option_given(call, "last"))
        json_object_set_new(arguments, "last", json_integer(SPARKLINE_RUNS));
    const json_t *answer = client_ask(&client, "history", arguments, err);
    if (answer)
        (is_table ? print_tables : print_rows)(call, answer);
    return answer != NULL;
}

const Command trend_show_command = {
    .name = "trend show",
    .group = GROUP_WATCH,
    .summary = "Print series with sparklines, or their values as CSV or JSON",
    .usage = "--db FILE|--server URL [options]",
    .examples = "sonde trend show --db perf.db\n"
                "sonde trend show --db perf.db --series nightly --figure 'function_self:render*'\n"
                "sonde trend show --db perf.db --series nightly --format csv",
    .options = {trend_source_options, trend_series_options, OPTIONS, format_options},
    .imply = trend_options_imply,
    .run = run,
};
