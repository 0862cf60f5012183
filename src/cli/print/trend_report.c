#include "cli/print/trend_report.h"

#include "codec/escape.h"
#include "trend/measure.h"
#include "trend/steps.h"

enum { MOST_FIGURES = 4, MOST_FURTHER_HEADLINES = 4, MOST_SETTLED_CHANGES = 3, PERCENT = 100 };

/* A line of a change's table, or of the budgets'. */
typedef struct {
    const char *name, *before, *after, *change;
} Line;

/* Text and Markdown tell the same story in different marks. */
typedef struct {
    void (*heading)(const TrendReport *report, int depth, const char *text);
    void (*table)(const TrendReport *report, Line titles, const Line *lines, size_t count);
    void (*remark)(const TrendReport *report, const char *text);
} Layout;

/* A figure that a run left out is known only to be small. */
static const char *describe_level(Arena *arena, const json_t *move, const char *side)
{
    if (message_has(move, side))
        return trend_text_amount(arena, move, message_number(move, side));
    if (!message_has(move, "bound"))
        return "missing";
    double bound = message_number(move, "bound");
    return bound == 0 ? "none"
                      : arena_printf(arena, "at most %s", trend_text_amount(arena, move, bound));
}

static Line describe_move(Arena *arena, const json_t *move)
{
    return (Line){
        .name = trend_text_figure(arena, move),
        .before = describe_level(arena, move, "before"),
        .after = describe_level(arena, move, "after"),
        .change = message_has(move, "relative")
                      ? arena_printf(arena, "%+.1f%%", PERCENT * message_number(move, "relative"))
                      : ""};
}

/* The `most` largest, and then a few headline figures, which large functions must not hide. */
static void write_moves(const TrendReport *report, const Layout *layout, const char *title,
                        const json_t *moves, size_t most)
{
    size_t count = json_array_size(moves), shown = 0;
    Line *lines = ARENA_ARRAY(report->arena, Line, count + 1);
    for (size_t i = 0; i < count; i++) {
        const json_t *move = json_array_get(moves, i);
        if (i < most || (shown - most < MOST_FURTHER_HEADLINES &&
                         !measure_is_detail(message_text(move, "kind"))))
            lines[shown++] = describe_move(report->arena, move);
    }
    lines[shown] = (Line){arena_printf(report->arena, "and %zu more", count - shown), "", "", ""};
    if (count > 0)
        layout->table(report, (Line){title, "Before", "After", "Change"}, lines,
                      shown + (count > shown));
}

typedef struct {
    const char *status, *title;
    bool takes_noun; /* The title is an adjective. */
    bool stands;     /* It fails the check, or may come to. */
    const char *advice;
} Telling;

static const Telling TELLINGS[] = {
    {"regression", "Regression", .stands = true},
    {"missing", "No longer measured", .stands = true,
     .advice = "If that is meant, run: sonde trend accept"},
    {"changed", "Change", .stands = true,
     .advice = "Nothing says which way is better. Add a run with --higher-is-better or "
               "--lower-is-better."},
    {"unconfirmed", "Unconfirmed", .takes_noun = true, .stands = true,
     .advice =
         "It does not fail the check yet. More commits, or more runs of this one, will settle it."},
    {"accepted", "Accepted", .takes_noun = true},
    {"recovered", "Recovered", .takes_noun = true},
    {"improvement", "Improvement"},
};

static size_t rank_of(const json_t *change)
{
    size_t rank = 0;
    while (rank + 1 < COUNT_OF(TELLINGS) && !message_is(change, "status", TELLINGS[rank].status))
        rank++;
    return rank;
}

static const char *noun_of(const json_t *move)
{
    bool higher = json_is_true(json_object_get(move, "higher_is_better"));
    if (!message_has(move, "after"))
        return "loss of a figure";
    if (!higher && !json_is_true(json_object_get(move, "lower_is_better")))
        return "change";
    return (message_number(move, "change") > 0) == higher ? "improvement" : "regression";
}

static void write_change(const TrendReport *report, const Layout *layout, const json_t *change)
{
    Arena *arena = report->arena;
    const json_t *to = json_object_get(change, "to");
    const char *note = message_text(change, "note"), *commit = trend_text_run(arena, to);
    const Telling *telling = &TELLINGS[rank_of(change)];
    const char *title = telling->takes_noun
                            ? arena_printf(arena, "%s %s", telling->title,
                                           noun_of(message_item(change, "figures", 0)))
                            : telling->title;
    const char *place =
        message_has(change, "gradual")
            ? arena_printf(arena, "around %s (a drift over many commits", commit)
            : arena_printf(arena, "at %s (%s..%s", commit,
                           trend_text_run(arena, json_object_get(change, "from")), commit);
    layout->heading(report, 1,
                    arena_printf(arena, "%s %s, %.10s)%s%s", title, place, message_text(to, "time"),
                                 *note ? ": " : "", note));
    write_moves(report, layout, "Figure", json_object_get(change, "figures"),
                report->all ? SIZE_MAX : MOST_FIGURES);
    write_moves(report, layout, "Explained by", json_object_get(change, "explained_by"), SIZE_MAX);
    if (telling->advice)
        layout->remark(report, telling->advice);
}

typedef struct {
    const json_t *change;
    size_t age;
} Listed;

/* Those that stand come first, the largest of them first. The rest stay newest first. */
static int compare_listed(const void *left, const void *right)
{
    const Listed *a = left, *b = right;
    size_t a_rank = rank_of(a->change), b_rank = rank_of(b->change);
    int order = 0;
    if (TELLINGS[a_rank].stands || TELLINGS[b_rank].stands)
        order = a_rank != b_rank
                    ? COMPARE(a_rank, b_rank)
                    : COMPARE(message_number(message_item(b->change, "figures", 0), "effect"),
                              message_number(message_item(a->change, "figures", 0), "effect"));
    return order ? order : COMPARE(a->age, b->age);
}

static void write_changes(const TrendReport *report, const Layout *layout, const json_t *series)
{
    VEC(Listed) shown = {0};
    for (size_t i = 0; i < message_count(series, "changes"); i++) {
        const json_t *change = message_item(series, "changes", i);
        if (report->all || i < MOST_SETTLED_CHANGES || TELLINGS[rank_of(change)].stands)
            VEC_PUSH(report->arena, &shown, (Listed){.change = change, .age = i});
    }
    VEC_SORT(&shown, compare_listed);
    for (size_t i = 0; i < shown.len; i++)
        write_change(report, layout, shown.items[i].change);
}

static const char *describe_limit(Arena *arena, const json_t *budget)
{
    if (message_has(budget, "threshold"))
        return arena_printf(arena, "threshold %g%%", PERCENT * message_number(budget, "threshold"));
    bool is_most = message_has(budget, "at_most");
    double limit = message_number(budget, is_most ? "at_most" : "at_least");
    return arena_printf(arena, "%s %s", is_most ? "at most" : "at least",
                        trend_text_amount(arena, budget, limit));
}

static void write_unmatched(const TrendReport *report, const Layout *layout, const json_t *item,
                            const char *complaint)
{
    const char *near = message_text(item, "near");
    layout->remark(report,
                   arena_printf(report->arena,
                                "Line %.0f of the budgets checks nothing: %s \"%s\".%s%s%s",
                                message_number(item, "line"), complaint, message_text(item, "name"),
                                *near ? " Did you mean \"" : "", near, *near ? "\"?" : ""));
}

static void write_budgets(const TrendReport *report, const Layout *layout, const json_t *series)
{
    Arena *arena = report->arena;
    size_t count = message_count(series, "budgets"), shown = 0, kept = 0;
    Line *lines = ARENA_ARRAY(arena, Line, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *budget = message_item(series, "budgets", i);
        bool is_kept = message_is(budget, "status", "kept");
        kept += is_kept;
        if (report->all || !is_kept || !message_has(budget, "value"))
            lines[shown++] =
                (Line){trend_text_figure(arena, budget), describe_limit(arena, budget),
                       message_has(budget, "value")
                           ? trend_text_amount(arena, budget, message_number(budget, "value"))
                       : is_kept ? "none or small"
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
    for (size_t i = 0; i < count; i++)
        if (message_is(message_item(series, "budgets", i), "status", "missing"))
            write_unmatched(report, layout, message_item(series, "budgets", i),
                            "the newest commit has no figure");
}

static void write_series(const TrendReport *report, const Layout *layout, const json_t *series)
{
    Arena *arena = report->arena;
    double commits = message_number(series, "commit_count");
    bool is_young =
        message_is(series, "verdict", "too little data") && commits < STEPS_LEAST_POINTS;
    layout->heading(
        report, 0,
        arena_printf(arena, "%s: %s (%.0f commit%s%s%s)", trend_text_series(arena, series),
                     message_text(series, "verdict"), commits, commits == 1 ? "" : "s",
                     trend_text_scope(arena, series),
                     is_young ? arena_printf(arena, "; a figure needs %d", STEPS_LEAST_POINTS)
                              : ""));
    write_changes(report, layout, series);
    write_budgets(report, layout, series);
}

static void write_answer(const TrendReport *report, const Layout *layout, const json_t *answer)
{
    for (size_t i = 0; i < message_count(answer, "series"); i++) {
        out_text(report->out, i > 0 ? "\n" : "");
        write_series(report, layout, message_item(answer, "series", i));
    }
    for (size_t i = 0; i < message_count(answer, "unmatched_sections"); i++)
        write_unmatched(report, layout, message_item(answer, "unmatched_sections", i),
                        "no series matches the section");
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

static void text_remark(const TrendReport *report, const char *text)
{
    out_byte(report->out, '\n');
    escape_terminal(report->out, bytes_of(text));
    out_byte(report->out, '\n');
}

void trend_report_text(const TrendReport *report, const json_t *answer)
{
    write_answer(report, &(Layout){text_heading, text_table, text_remark}, answer);
}

static void markdown_heading(const TrendReport *report, int depth, const char *text)
{
    out_text(report->out, depth > 0 ? "\n#### " : "### ");
    escape_markdown(report->out, bytes_of(text));
    out_byte(report->out, '\n');
}

static void write_markdown_row(const TrendReport *report, Line line)
{
    const char *const cells[] = {line.name, line.before, line.after, line.change};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        out_text(report->out, i > 0 ? " | " : "| ");
        escape_markdown(report->out, bytes_of(cells[i]));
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

static void markdown_remark(const TrendReport *report, const char *text)
{
    out_byte(report->out, '\n');
    escape_markdown(report->out, bytes_of(text));
    out_byte(report->out, '\n');
}

void trend_report_markdown(const TrendReport *report, const json_t *answer)
{
    write_answer(report, &(Layout){markdown_heading, markdown_table, markdown_remark}, answer);
}

static const RowColumn COLUMNS[] = {
    {"series"},   {"labels"},  {"role"},  {"status"},  {"from"},     {"to"},    {"kind"},
    {"name"},     {"measure"}, {"unit"},  {"per"},     {"before"},   {"after"}, {"change"},
    {"relative"}, {"p_value"}, {"value"}, {"at_most"}, {"at_least"}, {"near"},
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
    add_rows(rows, answer, NULL, "unmatched_sections", "section");
    rows_end(rows);
}
