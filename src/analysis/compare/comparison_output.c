/* A comparison for people and for programs. */
#include <math.h>

#include "analysis/compare/comparison.h"

static const char *const verdict_names[] = {"worse", "better", "unchanged", "too little data"};

static Value mean_frames(Runs runs)
{
    double sum = 0;
    for (size_t i = 0; i < runs.len; i++)
        sum += (double)runs.items[i]->frame_count;
    return sum > 0 ? value_real(sum / (double)runs.len) : value_null();
}

static void add_totals(const Comparison *comparison, Section *section)
{
    static const char *const bases[] = {"run", "second", "frame"};
    static const RowColumn counts[] = {{"worse", "Worse", UNIT_COUNT},
                                       {"better", "Better", UNIT_COUNT},
                                       {"unchanged", "Unchanged", UNIT_COUNT},
                                       {"too_little_data", "Too little data", UNIT_COUNT}};
    document_fact(section, (RowColumn){"runs_before", "Runs before"},
                  value_int((int64_t)comparison->before.len));
    document_fact(section, (RowColumn){"runs_after", "Runs after"},
                  value_int((int64_t)comparison->after.len));
    document_fact(section, (RowColumn){"app", "App"}, value_string(comparison->app));
    app_add_facts(&comparison->choice, section);
    document_fact(section, (RowColumn){"frames_before", "Frames a run before", UNIT_COUNT},
                  mean_frames(comparison->before));
    document_fact(section, (RowColumn){"frames_after", "Frames a run after", UNIT_COUNT},
                  mean_frames(comparison->after));
    document_fact(section, (RowColumn){"per", "Sums are per"},
                  value_string(bases[comparison->basis]));
    document_fact(section, (RowColumn){"threshold", "", UNIT_SHARE},
                  value_real(comparison->threshold));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        document_fact(section, counts[i], value_int((int64_t)comparison->verdict_counts[i]));
    for (size_t i = 0; i < comparison->notes.len; i++)
        document_note(section, "%s", comparison->notes.items[i]);
}

static const char *signed_amount(Arena *arena, Unit unit, double value)
{
    return arena_printf(arena, "%s%s", value > 0 ? "+" : "", units_format(unit, value).text);
}

static void add_shown_row(Arena *arena, Sheet *sheet, const Change *change)
{
    Unit unit = change->figure->unit;
    double difference = change->after - change->before;
    const char *relative = change->before > 0
                               ? arena_printf(arena, "%+.0f%%", difference / change->before * 100)
                           : difference > 0 ? "new"
                                            : NULL;
    const char *interval =
        isnan(change->low)
            ? NULL
            : arena_printf(arena, "%s to %s", signed_amount(arena, unit, change->low),
                           signed_amount(arena, unit, change->high));
    document_row(sheet, (Value[]){value_real(change->before), value_real(change->after),
                                  value_string(signed_amount(arena, unit, difference)),
                                  value_string(relative), value_string(interval),
                                  value_string(verdict_names[change->verdict]),
                                  value_text(change->figure->name)});
}

/* Rows with a verdict of change come before larger ones without, so that none is crowded out. */
static void add_table(Arena *arena, Document *document, const Change *changes, size_t count,
                      size_t most)
{
    const Figure *first = changes[0].figure;
    const RowColumn columns[] = {{"before", "Before", first->unit},
                                 {"after", "After", first->unit},
                                 {"change", "Change"},
                                 {"relative", "%"},
                                 {"interval", "95% interval"},
                                 {"verdict", "Verdict"},
                                 {"name", "Name"}};
    Section *section =
        document_section(document, figures_kind_name(first->kind), figures_kind_title(first->kind));
    const char *measure = first->measure.len ? (const char *)first->measure.ptr : NULL;
    Sheet *sheet = document_table(section, measure ? measure : units_name(first->unit), measure,
                                  columns, COUNT_OF(columns));

    size_t changed = 0;
    for (size_t i = 0; i < count; i++)
        changed += changes[i].verdict <= VERDICT_BETTER;
    size_t room_for_changed = most, room_for_others = most - MIN_OF(changed, most);
    for (size_t i = 0; i < count; i++) {
        size_t *room = changes[i].verdict <= VERDICT_BETTER ? &room_for_changed : &room_for_others;
        if (*room == 0)
            continue;
        --*room;
        add_shown_row(arena, sheet, &changes[i]);
    }
}

static bool share_a_table(const Figure *a, const Figure *b)
{
    return a->kind == b->kind && a->unit == b->unit && bytes_equal(a->measure, b->measure);
}

Document *comparison_document(Arena *arena, const Comparison *comparison, size_t most)
{
    Document *document = document_new(arena);
    add_totals(comparison, document_section(document, "comparison", "Comparison"));
    const Change *changes = comparison->changes.items;
    for (size_t first = 0, end = 0; first < comparison->changes.len; first = end) {
        while (end < comparison->changes.len &&
               share_a_table(changes[first].figure, changes[end].figure))
            end++;
        add_table(arena, document, changes + first, end - first, most);
    }
    return document;
}

static Value known(double value)
{
    return isfinite(value) ? value_real(value) : value_null();
}

void comparison_write_rows(Arena *arena, const Comparison *comparison, Out *out, OutputStyle style)
{
    static const RowColumn columns[] = {{"kind"},   {"measure"}, {"name"},    {"unit"},
                                        {"before"}, {"after"},   {"change"},  {"relative"},
                                        {"low"},    {"high"},    {"q_value"}, {"verdict"}};
    Document *document = document_new(arena);
    Section *section = document_section(document, "comparison", "Comparison");
    add_totals(comparison, section);
    Sheet *sheet = document_table(section, "changes", NULL, columns, COUNT_OF(columns));
    RowWriter *rows = style.format == OUTPUT_CSV
                          ? rows_begin(arena, out, style, columns, COUNT_OF(columns))
                          : NULL;

    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        const Figure *figure = change->figure;
        double difference = change->after - change->before;
        const Value values[] = {value_string(figures_kind_name(figure->kind)),
                                figure->measure.len ? value_text(figure->measure) : value_null(),
                                value_text(figure->name),
                                value_string(units_name(figure->unit)),
                                known(change->before),
                                known(change->after),
                                known(difference),
                                value_share(difference, change->before),
                                known(change->low),
                                known(change->high),
                                known(change->q_value),
                                value_string(verdict_names[change->verdict])};
        if (rows)
            rows_add(rows, values);
        else
            document_row(sheet, values);
    }
    if (rows)
        rows_end(rows);
    else
        document_write(document, out, style);
}
