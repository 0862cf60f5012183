#include "cli/print/report_output.h"

#include <math.h>

#include "codec/escape.h"
#include "codec/utf8.h"

enum { FIGURES_FOR_PROGRAMS = 4, FIGURES_FOR_PEOPLE = 6 };
enum { MOST_COLUMNS = 1 + REPORT_KEY_COUNT + FIGURES_FOR_PEOPLE };

static const RowColumn FIGURE_COLUMNS[FIGURES_FOR_PROGRAMS] = {
    {"samples"}, {"weight"}, {"total_samples"}, {"total_weight"}};

static int64_t least_weight(const ReportOutput *report, const ProfileMeasure *measure)
{
    const double largest = 0x1p62;
    double least = ceil(report->least_share * (double)measure->weight);
    return report->least_share > 0 ? (int64_t)MAX_OF(0, MIN_OF(least, largest)) : INT64_MIN;
}

/* How many of the rows, which are heaviest first, to print. */
static size_t count_shown(const ReportOutput *report, const ProfileMeasure *measure,
                          ReportRows rows)
{
    int64_t least = least_weight(report, measure);
    size_t most = MIN_OF(report->top, rows.len);
    size_t shown = 0;
    while (shown < most &&
           (report->order == REPORT_BY_SELF ? rows.items[shown].weight
                                            : rows.items[shown].total_weight) >= least)
        shown++;
    return shown;
}

static void print_heading(const ReportOutput *report, const ProfileMeasure *measure, bool first)
{
    Out *out = report->out;
    out_text(out, first ? "" : "\n");
    escape_terminal(out, profile_text(report->profile, measure->name));
    out_printf(out, ": %s", units_format(measure->unit, (double)measure->weight).text);
    if (measure->is_sampled)
        out_printf(out, " in %s sample%s", units_format(UNIT_COUNT, (double)measure->samples).text,
                   measure->samples == 1 ? "" : "s");
    if (measure->caveat)
        out_printf(out, "\n%s", measure->caveat);
    out_text(out, "\n\n");
}

static void print_table(const ReportOutput *report, const ProfileMeasure *measure)
{
    const char *samples = report->show_samples ? "Samples" : "";
    const char *weight = measure->unit == UNIT_NS      ? "Time"
                         : measure->unit == UNIT_BYTES ? "Size"
                                                       : "Count";
    /* Without a key of functions, totals only repeat the self figures. */
    bool totals = false;
    RowColumn columns[MOST_COLUMNS];
    for (size_t i = 0; i < report->keys.len; i++) {
        columns[FIGURES_FOR_PEOPLE + i] = report_key_column(report->keys.items[i]);
        totals |= report->keys.items[i] >= REPORT_DSO;
    }
    columns[0] = (RowColumn){"share", "Self", UNIT_SHARE};
    columns[1] = (RowColumn){"weight", weight, measure->unit};
    columns[2] = (RowColumn){"samples", samples, UNIT_COUNT};
    columns[3] = (RowColumn){"total_share", totals ? "Total" : "", UNIT_SHARE};
    columns[4] = (RowColumn){"total_weight", totals ? weight : "", measure->unit};
    columns[5] = (RowColumn){"total_samples", totals ? samples : "", UNIT_COUNT};

    ReportRows rows =
        report_rows(report->arena, report->profile, measure, &report->keys, report->order);
    size_t shown = count_shown(report, measure, rows);
    RowWriter *writer = rows_begin(report->arena, report->out, report->style, columns,
                                   FIGURES_FOR_PEOPLE + report->keys.len);
    for (size_t place = 0; place < shown; place++) {
        const ReportRow *row = &rows.items[place];
        Value values[MOST_COLUMNS] = {
            value_share((double)row->weight, (double)measure->weight),
            value_int(row->weight),
            value_int(row->samples),
            value_share((double)row->total_weight, (double)measure->weight),
            value_int(row->total_weight),
            value_int(row->total_samples),
        };
        for (size_t i = 0; i < report->keys.len; i++) {
            Value value = report_key_value(report->profile, row, report->keys.items[i]);
            /* Beside a function, a library's folder only takes the room that the name needs. */
            if (report->keys.items[i] == REPORT_DSO && report_has_key(&report->keys, REPORT_SYMBOL))
                value.bytes = bytes_basename(value.bytes);
            values[FIGURES_FOR_PEOPLE + i] = value;
        }
        rows_add(writer, values);
    }
    rows_end(writer);
    bool by_count = shown == report->top;
    if (shown < rows.len)
        out_printf(report->out, "\n%s more rows; %s shows all.\n",
                   units_format(UNIT_COUNT, (double)(rows.len - shown)).text,
                   by_count ? "--top 0" : "--percent-limit 0");
}

/* Starts rows of the event, `count` columns of the caller's, and the figures. */
static RowWriter *begin_for_programs(const ReportOutput *report, RowColumn *columns, size_t count)
{
    columns[0] = (RowColumn){"event"};
    memcpy(columns + 1 + count, FIGURE_COLUMNS, sizeof FIGURE_COLUMNS);
    return rows_begin(report->arena, report->out, report->style, columns,
                      1 + count + FIGURES_FOR_PROGRAMS);
}

static void put_figures(Value *values, Amount self, Amount total)
{
    values[0] = value_int(self.samples);
    values[1] = value_int(self.weight);
    values[2] = value_int(total.samples);
    values[3] = value_int(total.weight);
}

static void print_rows_for_programs(const ReportOutput *report)
{
    const Profile *profile = report->profile;
    const ReportKeys *keys = &report->keys;
    RowColumn columns[MOST_COLUMNS];
    for (size_t i = 0; i < keys->len; i++)
        columns[1 + i] = report_key_column(keys->items[i]);
    RowWriter *writer = begin_for_programs(report, columns, keys->len);
    for (size_t at = 0; at < profile->measures.len; at++) {
        const ProfileMeasure *measure = &profile->measures.items[at];
        if (measure->entries.len == 0)
            continue;
        ReportRows rows = report_rows(report->arena, profile, measure, keys, report->order);
        size_t shown = count_shown(report, measure, rows);
        for (size_t place = 0; place < shown; place++) {
            const ReportRow *row = &rows.items[place];
            Value values[MOST_COLUMNS] = {value_text(profile_text(profile, measure->name))};
            for (size_t i = 0; i < keys->len; i++)
                values[1 + i] = report_key_value(profile, row, keys->items[i]);
            put_figures(values + 1 + keys->len, (Amount){row->samples, row->weight},
                        (Amount){row->total_samples, row->total_weight});
            rows_add(writer, values);
        }
    }
    rows_end(writer);
}

void report_print_rows(const ReportOutput *report)
{
    if (report->style.format != OUTPUT_TABLE) {
        print_rows_for_programs(report);
        return;
    }
    size_t printed = 0;
    for (size_t i = 0; i < report->profile->measures.len; i++) {
        const ProfileMeasure *measure = &report->profile->measures.items[i];
        if (measure->entries.len > 0) {
            print_heading(report, measure, printed++ == 0);
            print_table(report, measure);
        }
    }
}

static void print_graph_line(const ReportOutput *report, const ProfileMeasure *measure,
                             const GraphLine *line, Bytes indent, Out *text)
{
    const ProfileFunction *function = &report->profile->functions.items[line->function];
    double whole = measure->weight ? (double)measure->weight : 1;
    text->len = 0;
    out_printf(
        text, "%6s  %*s  %6s  ", units_format(UNIT_SHARE, (double)line->total.weight / whole).text,
        measure->unit == UNIT_COUNT ? 14 : 9,
        units_format(measure->unit, (double)line->total.weight).text,
        line->self.weight ? units_format(UNIT_SHARE, (double)line->self.weight / whole).text : "");
    if (report->show_samples)
        out_printf(text, "%9s  ", units_format(UNIT_COUNT, (double)line->total.samples).text);
    out_bytes(text, indent);
    escape_terminal(text, profile_text(report->profile, function->name));

    Bytes shown = out_contents(text);
    bool cut = report->style.width > 1 && utf8_width(shown) > report->style.width;
    out_bytes(report->out, cut ? utf8_take_width(shown, report->style.width - 1) : shown);
    out_text(report->out, cut ? "…\n" : "\n");
}

/* An only child stays under its parent, so that a long chain does not walk off the screen. */
static void print_tree(const ReportOutput *report, const ProfileMeasure *measure, GraphKind kind)
{
    Graph graph =
        graph_build(report->arena, report->profile, measure, kind, least_weight(report, measure));
    out_printf(report->out, "%6s  %*s  %6s  %s%s\n", "Total", measure->unit == UNIT_COUNT ? 14 : 9,
               "", "Self", report->show_samples ? "  Samples  " : "",
               kind == GRAPH_CALLER ? "Function, then what it calls"
                                    : "Function, then its callers");
    Out *indent = out_to_memory(report->arena);
    Out *text = out_to_memory(report->arena);
    /* By depth: the length that lines continue from. */
    size_t *indents = ARENA_ARRAY(report->arena, size_t, graph.lines.len + 1);
    for (size_t i = 0; i < graph.lines.len; i++) {
        const GraphLine *line = &graph.lines.items[i];
        bool branches = line->depth == 0 || !line->is_first || !line->is_last;
        size_t own = indents[line->depth];
        indent->len = own;
        out_text(indent, !branches ? "" : line->is_last ? "└ " : "├ ");
        print_graph_line(report, measure, line, out_contents(indent), text);
        indent->len = own;
        out_text(indent, !branches ? "" : line->is_last ? "  " : "│ ");
        indents[line->depth + 1] = indent->len;
    }
    if (graph.pruned > 0)
        out_printf(report->out,
                   "\n%s branches below %g%% are left out; see --percent-limit and "
                   "--full-callgraph.\n",
                   units_format(UNIT_COUNT, (double)graph.pruned).text, report->least_share * 100);
}

static void add_graph_rows(const ReportOutput *report, const ProfileMeasure *measure,
                           GraphKind kind, RowWriter *writer)
{
    const Profile *profile = report->profile;
    Graph graph = graph_build(report->arena, profile, measure, kind, least_weight(report, measure));
    for (size_t i = 0; i < graph.lines.len; i++) {
        const GraphLine *line = &graph.lines.items[i];
        const ProfileFunction *function = &profile->functions.items[line->function];
        Value values[MOST_COLUMNS] = {
            value_text(profile_text(profile, measure->name)),
            value_int(line->depth),
            value_text(profile_text(profile, function->library)),
            value_text(profile_text(profile, function->name)),
        };
        put_figures(values + 4, line->self, line->total);
        rows_add(writer, values);
    }
}

void report_print_graph(const ReportOutput *report, GraphKind kind)
{
    RowColumn columns[MOST_COLUMNS] = {[1] = {"depth"}, {"dso"}, {"symbol"}};
    RowWriter *writer =
        report->style.format == OUTPUT_TABLE ? NULL : begin_for_programs(report, columns, 3);
    size_t printed = 0;
    for (size_t i = 0; i < report->profile->measures.len; i++) {
        const ProfileMeasure *measure = &report->profile->measures.items[i];
        if (measure->entries.len == 0)
            continue;
        if (writer) {
            add_graph_rows(report, measure, kind, writer);
        } else {
            print_heading(report, measure, printed++ == 0);
            print_tree(report, measure, kind);
        }
    }
    if (writer)
        rows_end(writer);
}
