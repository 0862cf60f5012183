#include "cli/print/trend_report.h"

#include "codec/escape.h"
#include "trend/steps.h"

enum { MOST_FIGURES = 4, MOST_SETTLED_CHANGES = 3, PERCENT = 100 };

/* A line of a change's table, or of the budgets'. */
typedef struct {
    const char *name, *before, *after, *change;
} Line;

/* Text and Markdown tell the same story in different marks. */
typedef struct {
    void (*heading)(const TrendReport *report, int depth, const char *text);
    void (*table)(const TrendReport *report, Line titles, const Line *lines, size_t count);
} Layout;

static Line describe_move(Arena *arena, const json_t *move)
{
    bool has_before = message_has(move, "before"), has_after = message_has(move, "after");
    return (Line){
        trend_text_figure(arena, move),
        has_before ? trend_text_amount(arena, move, message_number(move, "before")) : "missing",
        has_after ? trend_text_amount(arena, move, message_number(move, "after")) : "missing",
        message_has(move, "relative")
            ? arena_printf(arena, "%+.1f%%", PERCENT * message_number(move, "relative"))
            : ""};
}

static void write_moves(const TrendReport *report, const Layout *layout, const char *title,
                        const json_t *moves, size_t most)
{
    size_t count = json_array_size(moves), shown = MIN_OF(count, most);
    Line *lines = ARENA_ARRAY(report->arena, Line, shown + 1);
    for (size_t i = 0; i < shown; i++)
        lines[i] = describe_move(report->arena, json_array_get(moves, i));
    lines[shown] = (Line){arena_printf(report->arena, "and %zu more", count - shown), "", "", ""};
    if (count > 0)
        layout->table(report, (Line){title, "Before", "After", "Change"}, lines,
                      shown + (count > shown));
}

static void write_change(const TrendReport *report, const Layout *layout, const json_t *change)
{
    Arena *arena = report->arena;
    const json_t *to = json_object_get(change, "to");
    const char *note = message_text(change, "note"), *commit = trend_text_run(arena, to);
    const char *title = message_is(change, "status", "regression")    ? "Regression"
                        : message_is(change, "status", "improvement") ? "Improvement"
                        : message_is(change, "status", "accepted")    ? "Accepted regression"
                                                                      : "Recovered regression";
    layout->heading(report, 1,
                    arena_printf(arena, "%s at %s (%s..%s, %.10s)%s%s", title, commit,
                                 trend_text_run(arena, json_object_get(change, "from")), commit,
                                 message_text(to, "time"), *note ? ": " : "", note));
    write_moves(report, layout, "Figure", json_object_get(change, "figures"),
                report->all ? SIZE_MAX : MOST_FIGURES);
    write_moves(report, layout, "Explained by", json_object_get(change, "explained_by"), SIZE_MAX);
}

static void write_budgets(const TrendReport *report, const Layout *layout, const json_t *series)
{
    Arena *arena = report->arena;
    size_t count = message_count(series, "budgets"), shown = 0, kept = 0;
    Line *lines = ARENA_ARRAY(arena, Line, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *budget = message_item(series, "budgets", i);
        bool is_kept = message_is(budget, "status", "kept");
        bool is_most = message_has(budget, "at_most");
        double limit = message_number(budget, is_most ? "at_most" : "at_least");
        kept += is_kept;
        if (report->all || !is_kept)
            lines[shown++] =
                (Line){trend_text_figure(arena, budget),
                       arena_printf(arena, "%s %s", is_most ? "at most" : "at least",
                                    trend_text_amount(arena, budget, limit)),
                       message_has(budget, "value")
                           ? trend_text_amount(arena, budget, message_number(budget, "value"))
                           : "",
                       message_text(budget, "status")};
    }
    if (count > 0)
        layout->heading(report, 1,
                        arena_printf(arena, "Budgets at %s: %zu of %zu kept",
                                     trend_text_run(arena, json_object_get(series, "newest")), kept,
                                     count));
    if (shown > 0)
        layout->table(report, (Line){"Figure", "Budget", "Value", "Status"}, lines, shown);
}

static void write_series(const TrendReport *report, const Layout *layout, const json_t *series)
{
    Arena *arena = report->arena;
    double commits = message_number(series, "commit_count");
    bool is_young = message_is(series, "verdict", "too little data");
    layout->heading(
        report, 0,
        arena_printf(arena, "%s: %s (%.0f commit%s%s)", trend_text_series(arena, series),
                     message_text(series, "verdict"), commits, commits == 1 ? "" : "s",
                     is_young ? arena_printf(arena, "; a figure needs %d", STEPS_LEAST_POINTS)
                              : ""));
    for (size_t i = 0; i < message_count(series, "changes"); i++) {
        const json_t *change = message_item(series, "changes", i);
        if (report->all || i < MOST_SETTLED_CHANGES || message_is(change, "status", "regression"))
            write_change(report, layout, change);
    }
    write_budgets(report, layout, series);
}

static void write_answer(const TrendReport *report, const Layout *layout, const json_t *answer)
{
    for (size_t i = 0; i < message_count(answer, "series"); i++) {
        out_text(report->out, i > 0 ? "\n" : "");
        write_series(report, layout, message_item(answer, "series", i));
    }
}

static void text_heading(const TrendReport *report, int depth, const char *text)
{
    out_text(report->out, depth > 0 ? "\n" : "");
    rows_write_heading(report->out, report->style, bytes_of(text));
    out_byte(report->out, '\n');
}

static void text_table(const TrendReport *report, Line titles, const Line *lines, size_t count)
{
    const RowColumn columns[] = {{titles.name}, {titles.before}, {titles.after}, {titles.change}};
    out_byte(report->out, '\n');
    RowWriter *rows =
        rows_begin(report->arena, report->out, report->style, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++)
        rows_add(rows, (Value[]){value_string(lines[i].name), value_string(lines[i].before),
                                 value_string(lines[i].after), value_string(lines[i].change)});
    rows_end(rows);
}

void trend_report_text(const TrendReport *report, const json_t *answer)
{
    write_answer(report, &(Layout){text_heading, text_table}, answer);
}

/* A name must become neither markup, a link nor a mention. Forges find mentions after undoing
 * escapes, so a word joiner follows @ and #. */
static void write_markdown_text(const TrendReport *report, const char *text)
{
    Out *line = out_to_memory(report->arena);
    escape_terminal(line, bytes_of(text));
    for (const char *at = out_cstring(line); *at; at++) {
        if (strchr("\\`*_[]<>|~&!$#", *at))
            out_byte(report->out, '\\');
        out_byte(report->out, (uint8_t)*at);
        if (*at == '@' || *at == '#' || (*at == ':' && at[1] == '/'))
            out_text(report->out, "&#8288;");
    }
}

static void markdown_heading(const TrendReport *report, int depth, const char *text)
{
    out_text(report->out, depth > 0 ? "\n#### " : "### ");
    write_markdown_text(report, text);
    out_byte(report->out, '\n');
}

static void write_markdown_row(const TrendReport *report, Line line)
{
    const char *const cells[] = {line.name, line.before, line.after, line.change};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        out_text(report->out, i > 0 ? " | " : "| ");
        write_markdown_text(report, cells[i]);
    }
    out_text(report->out, " |\n");
}

static void markdown_table(const TrendReport *report, Line titles, const Line *lines, size_t count)
{
    out_byte(report->out, '\n');
    write_markdown_row(report, titles);
    out_text(report->out, "|---|--:|--:|--:|\n");
    for (size_t i = 0; i < count; i++)
        write_markdown_row(report, lines[i]);
}

void trend_report_markdown(const TrendReport *report, const json_t *answer)
{
    write_answer(report, &(Layout){markdown_heading, markdown_table}, answer);
}

static const RowColumn COLUMNS[] = {
    {"series"},   {"labels"},  {"role"},  {"status"},  {"from"},     {"to"},    {"kind"},
    {"name"},     {"measure"}, {"unit"},  {"per"},     {"before"},   {"after"}, {"change"},
    {"relative"}, {"p_value"}, {"value"}, {"at_most"}, {"at_least"},
};

/* `change` is NULL for budgets. The columns after `to` are the items' own fields. */
static void add_rows(RowWriter *rows, const json_t *series, const json_t *change, const char *key,
                     const char *role)
{
    enum { OWN_FROM = 6 };
    const json_t *parent = change ? change : series;
    for (size_t i = 0; i < message_count(parent, key); i++) {
        const json_t *item = message_item(parent, key, i);
        const json_t *to = json_object_get(parent, change ? "to" : "newest");
        Value cells[COUNT_OF(COLUMNS)] = {
            trend_text_cell(series, "name"),
            trend_text_cell(series, "labels"),
            value_string(role),
            trend_text_cell(change ? change : item, "status"),
            trend_text_cell(json_object_get(change, "from"), "commit"),
            trend_text_cell(to, "commit")};
        for (size_t column = OWN_FROM; column < COUNT_OF(COLUMNS); column++)
            cells[column] = trend_text_cell(item, COLUMNS[column].key);
        rows_add(rows, cells);
    }
}

void trend_report_rows(const TrendReport *report, const json_t *answer)
{
    RowWriter *rows =
        rows_begin(report->arena, report->out, report->style, COLUMNS, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < message_count(answer, "series"); i++) {
        const json_t *series = message_item(answer, "series", i);
        for (size_t c = 0; c < message_count(series, "changes"); c++) {
            add_rows(rows, series, message_item(series, "changes", c), "figures", "figure");
            add_rows(rows, series, message_item(series, "changes", c), "explained_by", "cause");
        }
        add_rows(rows, series, NULL, "budgets", "budget");
    }
    rows_end(rows);
}
